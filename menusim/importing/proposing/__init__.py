"""Proposes a mapping from the files. A proposal only fills in the mapping, and says where it had to guess."""

import json
from contextlib import suppress

from pydantic import BaseModel, Field

from menusim.core.errors import InputError
from menusim.importing.effects import idle_fields
from menusim.importing.files import Tables
from menusim.importing.mapping import Columns, Mapping
from menusim.importing.origins import FIELDS, is_unstamped, origins_of, stamped
from menusim.importing.patterns import filled
from menusim.importing.proposing.draft import Draft
from menusim.importing.proposing.evidence import price_evidence
from menusim.importing.proposing.menu import propose_menu_columns
from menusim.importing.proposing.pick_one import propose_pick_one_columns
from menusim.importing.proposing.respondents import propose_respondent_columns, propose_variables, variables_on_offer
from menusim.importing.proposing.rows import propose_holdouts, propose_rows
from menusim.study.menu import Menu

ANSWER_FIELDS = ("chosen", "picks", "choice", "would_buy")
MOST_RIVALS = 3
LONGEST_VALUE = 80


class Proposal(BaseModel):
    mapping: Mapping
    source: str | None = Field(description="The survey tool or package whose layout was recognised")
    doubts: list[str] = Field(description="Guesses that a person should check")
    changes: list[str] = Field([], description="Where these files needed something else than the saved mapping had")
    answer_values: list[str] = Field(description="The values that the columns of choices hold")
    feature_offers: dict[str, str] = Field({}, description="Columns that vary by task, as entries for 'features'")


def propose_mapping(tables: Tables, given: Mapping, menu: Menu | None) -> Proposal:
    """What a person decided in `given` stays as it is."""
    accepted = {name for name, origin in origins_of(given).items() if origin == "guessed"}
    draft = _best_draft(tables, given.model_copy(update=_resized_lists(tables, given, menu, accepted)), menu)
    idle = idle_fields(draft.mapping, tables).keys()
    mapping = draft.mapping.without(idle if is_unstamped(given) else idle - draft.given)
    mapping = stamped(mapping, draft.given - accepted, draft.guessed | accepted, draft.spare)
    return Proposal(
        mapping=mapping,
        source=draft.source,
        doubts=draft.doubts,
        changes=_changes(given, mapping),
        answer_values=draft.answer_values,
        feature_offers=draft.feature_offers,
    )


def with_origins(mapping: Mapping, tables: Tables, menu: Menu | None) -> Mapping:
    """Works out what a person decided in a mapping that does not record it, from the files that it was made for."""
    if mapping.proposed is not None:
        return mapping
    draft = _drafted(Draft(tables, Mapping(kind=mapping.kind), menu))
    values = dict(mapping)
    if mapping.variables is not None:
        # Nobody chose those that were proposed before they were known to be personal.
        values["variables"] = tuple(filter(variables_on_offer(draft).__contains__, mapping.variables))
    edited = {name for name in FIELDS if values[name] != getattr(draft.mapping, name)} - {"price_levels"}
    return stamped(mapping.model_copy(update=values), edited, draft.guessed, draft.spare)


def _best_draft(tables: Tables, given: Mapping, menu: Menu | None) -> Draft:
    draft = _drafted(Draft(tables, given, menu))
    rivals = [_drafted(Draft(tables, given, menu, each)) for each in draft.rival_ticks[:MOST_RIVALS]]
    return max([draft, *rivals], key=price_evidence) if rivals else draft


def _resized_lists(tables: Tables, given: Mapping, menu: Menu | None, accepted: set[str]) -> dict[str, object]:
    """An accepted guess that lists a column for each task follows the same columns into more tasks, or fewer."""
    listing = [name for name in ANSWER_FIELDS if name in accepted and any(map(_is_list, _columns_in(given, name)))]
    if not listing:
        return {}
    fresh = _best_draft(tables, given.without(listing), menu).mapping

    def goes_on(old: Columns, new: Columns) -> bool:
        names = [filled(new, task=task) for task in fresh.tasks] if isinstance(new, str) else new
        return old == new or (_is_list(old) and all(one == other for one, other in zip(old, names, strict=False)))

    def is_resized(name: str) -> bool:
        old, new = _columns_in(given, name), _columns_in(fresh, name)
        return bool(fresh.tasks) and len(old) == len(new) and all(map(goes_on, old, new))

    resized = {name: getattr(fresh, name) for name in listing if is_resized(name)}
    if "picks" in resized:
        pairs = zip(given.picks, fresh.picks, strict=True)
        resized["picks"] = tuple(old.model_copy(update={"columns": new.columns}) for old, new in pairs)
    return resized


def _columns_in(mapping: Mapping, field: str) -> list[Columns]:
    value = getattr(mapping, field)
    return [each.columns for each in value] if field == "picks" else [value] if isinstance(value, str | tuple) else []


def _is_list(columns: Columns) -> bool:
    return isinstance(columns, tuple)


def _drafted(draft: Draft) -> Draft:
    # What cannot be read is reported, with its place, when the mapping is applied.
    with suppress(InputError):
        propose_rows(draft)
        propose_respondent_columns(draft)
        (propose_menu_columns if draft.mapping.kind == "menu" else propose_pick_one_columns)(draft)
        propose_variables(draft)
        propose_holdouts(draft)
    return draft


def _changes(saved: Mapping, mapping: Mapping) -> list[str]:
    before, after = (each.model_dump(mode="json") for each in (saved, mapping))
    changed = [name for name in FIELDS if name in saved.model_fields_set and before[name] != after[name]]
    return [f"The mapping's '{name}' {_change(before[name], after[name])}." for name in changed]


def _change(before: object, after: object) -> str:
    if isinstance(before, list | dict) and isinstance(after, list | dict):
        gained, lost = (
            [each for each in one if each not in other] for one, other in ((after, before), (before, after))
        )
        if gained or lost:
            return " and ".join(f"{verb} {_shown(each)}" for verb, each in (("gains", gained), ("loses", lost)) if each)
    return f"is now {_shown(after)}, where it was {_shown(before)}"


def _shown(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= LONGEST_VALUE else f"{text[:LONGEST_VALUE]}…"

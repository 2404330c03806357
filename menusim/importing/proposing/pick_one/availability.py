"""Proposes the columns that say which concepts were on offer, by their name or by what was never chosen."""

import re
from collections.abc import Mapping

import numpy as np

from menusim.core.arrays import Bools
from menusim.core.names import quoted
from menusim.importing import vocabulary
from menusim.importing.answers import CHOSEN, is_flag
from menusim.importing.pick_one.attribute_columns import is_none_name
from menusim.importing.pick_one.concepts import Concepts
from menusim.importing.pick_one.never_chosen import is_ruled_out, never_chosen_note
from menusim.importing.proposing.draft import Draft
from menusim.tables.cells import BLANK_FLAG, flag_of

# The share of the concepts marked as not on offer that may have been chosen, by slips.
MOST_SLIPS = 0.02
_OF_ONE_CONCEPT = re.compile(r"(.*[^\W\d_])([\s_.-]?)(\d\d?)")


def propose_shown(draft: Draft, attributes: Mapping[str, str]) -> None:
    """Among the columns of `attributes`, and any others of yeses and noes."""
    if draft.mapping.shown is None and "shown" not in draft.given:
        columns = _other_flags(draft) | dict(attributes)
        _by_name(draft, columns)
        if draft.mapping.shown is None and draft.mapping.design_rules is None:
            _by_choices(draft, columns)
    if listed := draft.mapping.attributes:
        draft.set(attributes={name: each for name, each in listed.items() if each != draft.mapping.shown})


def _other_flags(draft: Draft) -> dict[str, str]:
    """Those that do not look like attributes: ticks on most rows, or the column of a single concept."""
    if draft.tables.design is not None or draft.mapping.rows == "respondent" or draft.mapping.attribute_level:
        return {}
    names = [name for name in draft.answers() if draft.holds_flags(name)]
    if draft.mapping.rows == "option":
        table = draft.table
        return {name: name for name in names if not table.codes[:, table.header.index(name)].all()}
    matches = [match for name in names if (match := _OF_ONE_CONCEPT.fullmatch(name)) and draft.is_about_tasks(name)]
    numbers = concepts.names.distinct() if matches and (concepts := draft.concepts()) else []
    return {each[1]: f"{each[1]}{each[2]}{{concept}}" for each in matches if each[3] in numbers}


def _noes(concepts: Concepts, name: str) -> Bools:
    """Among ticks, a blank is a no."""
    flags = concepts.attributes[name].lookup(flag_of)
    if (flags == 0).any():
        return np.asarray(flags == 0)
    return np.asarray((flags == BLANK_FLAG) & ~concepts.names.lookup(is_none_name, bool))


def _by_name(draft: Draft, columns: Mapping[str, str]) -> None:
    """An attribute may be called availability too, but then its noes get chosen."""
    for name in filter(vocabulary.AVAILABLE.fullmatch, columns):
        found = draft.choices(attributes={**(draft.mapping.attributes or {}), name: columns[name]})
        if found is None or not all(map(is_flag, found.concepts.attributes[name].distinct())):
            continue
        hidden = _noes(found.concepts, name)
        slips = 0 if found.chosen is None else (found.chosen.codes[hidden] == CHOSEN).sum()
        if found.chosen is None or not hidden.any() or slips <= MOST_SLIPS * hidden.sum() + 1 < hidden.sum():
            draft.set(shown=columns[name])
            return


def _by_choices(draft: Draft, columns: Mapping[str, str]) -> None:
    """Whatever a column of yeses and noes is called, it says what was on offer if only its yeses are ever chosen."""
    stated = (draft.mapping.attributes or {}) if "attributes" in draft.given else {}
    table = draft.tables.design or draft.table
    names = [
        name
        for name, column in columns.items()
        if name not in stated and not is_none_name(name)
        if vocabulary.AVAILABLE.fullmatch(name) or all(map(is_flag, draft.texts(column, table)))
    ]
    found = draft.choices(attributes={**columns, **(draft.mapping.attributes or {})}) if names else None
    if found is None or found.chosen is None:
        return
    task, chosen = draft.frame().task_of_row[found.concepts.rows], found.chosen.codes == CHOSEN
    for name in names:
        column = found.concepts.attributes[name]
        are_flags = all(map(is_flag, column.distinct()))
        if are_flags and is_ruled_out(_noes(found.concepts, name), chosen, task):
            doubt = (
                f"A concept is only ever chosen where {quoted(name)} says yes, so it is taken to say what was on "
                "offer. If it is an attribute, empty 'shown', and add it to any list of 'attributes'."
            )
            draft.set(doubt, shown=columns[name])
            return
        if (are_flags or vocabulary.AVAILABLE.fullmatch(name)) and (
            note := never_chosen_note(name, column, chosen, task)
        ):
            draft.set(note, shown=None)

"""Proposes the columns of a pick-one study's concepts and choices."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import multimode

import numpy as np

from menusim.core.names import name_key, quoted
from menusim.core.wording import listed
from menusim.importing import vocabulary
from menusim.importing.columns import column_of
from menusim.importing.labels import labels_in
from menusim.importing.pick_one.attribute_columns import is_none_name, share_differing
from menusim.importing.proposing.answers import only_ticks, propose_answers
from menusim.importing.proposing.draft import Draft, are_whole, without_gaps
from menusim.importing.proposing.families import ItemFinder, families, has_gaps
from menusim.importing.proposing.pick_one.attributes import propose_constants, propose_level_codes
from menusim.importing.proposing.pick_one.availability import propose_shown
from menusim.importing.proposing.pick_one.choices import propose_choice_columns, propose_choices
from menusim.importing.proposing.pick_one.dual_response import propose_dual_response
from menusim.importing.proposing.pick_one.side_by_side import side_by_side
from menusim.importing.proposing.rows import choice_column
from menusim.importing.vocabulary import LOGITR
from menusim.tables.cells import UNKNOWN_FLAG, flag_of
from menusim.tables.table import Table

# A column of yeses and noes may hold something else in this share of the tasks.
MOST_SLIPS = 0.02
_LIGHTHOUSE = re.compile(r"(.+)_(Random|Fixed)(\d+)", re.I)


def propose_pick_one_columns(draft: Draft) -> None:
    if draft.mapping.rows == "task":
        name = choice_column(draft)
        is_sure = name == draft.find(vocabulary.CHOSEN)
        draft.set(None if is_sure else f"{quoted(name or '')} is taken as the choice.", choice=name)
    if draft.table.format == "cho":
        _cho(draft)
    elif draft.tables.design is not None:
        _with_design(draft, draft.tables.design)
    elif draft.mapping.rows == "option":
        _long(draft)
    else:
        _wide(draft)


def _finish(draft: Draft, columns: dict[str, str], codes_are_sure: bool | None) -> None:
    """`columns` could be attributes. With None for `codes_are_sure`, numbers are amounts."""
    propose_shown(draft, columns)
    if (concepts := draft.concepts()) is None:
        return
    draft.claimed |= {table.header[at] for table, at in draft.places() if table is draft.table}
    propose_constants(draft, concepts)
    if codes_are_sure is not None:
        propose_level_codes(draft, concepts, codes_are_sure)
    propose_dual_response(draft, int(np.bincount(draft.frame().task_of_row[concepts.rows]).max()))


def _cho(draft: Draft) -> None:
    columns = [name for name in draft.table.header if name.startswith("attribute")]
    draft.set(attributes=_named(draft, columns), level_codes=True, choice="choice", none="none option")
    if draft.texts("would buy"):
        draft.set(
            "The third number of an answer is taken as 1 for would buy, and 0 or 2 for not.", would_buy="would buy"
        )
    draft.claimed |= {*columns, "choice"}


def _named(draft: Draft, columns: Sequence[str]) -> dict[str, str]:
    """A file of labels also names attributes that the export only numbers."""
    labelled = list(labels_in(draft.tables.labels))
    names = list(map(ItemFinder(labelled).named_in, columns))
    if not any(names) and len(labelled) == len(columns):
        return dict(zip(labelled, columns, strict=True))
    return {name if name and names.count(name) == 1 else each: each for name, each in zip(names, columns, strict=True)}


def _concept_names(draft: Draft) -> list[str]:
    """Their own, or else the numbers up to the size of the largest task."""
    if (concepts := draft.concepts()) is None:
        return []
    names = [name for name in concepts.names.labels[1] if not is_none_name(name)]
    most = int(np.bincount(draft.frame().task_of_row[concepts.rows]).max())
    if len(names) > most and not any(map(str.isdecimal, names)):
        return names
    return sorted(names, key=int) if are_whole(names, 0, most) and all(map(str.isdecimal, names)) else names[:most]


def _long(draft: Draft) -> None:
    table = draft.table
    is_own_layout = all(map(draft.has, ("respondent", "task", "concept"))) and not draft.tables.labels
    third = table.header[2] if len(table.header) > 3 else ""
    if draft.mapping.option is None and third in draft.unclaimed() and _is_counting(draft, third):
        draft.set(f"{quoted(third)} is taken as the concept.", option=third)
    answer = draft.mapping.choice or draft.mapping.chosen or draft.find(vocabulary.CHOSEN)
    guess = "" if answer else only_ticks(draft) or table.header[-1]
    doubt = None if answer else f"{quoted(guess)} is taken as the answer."
    answer = draft.find([answer]) if isinstance(answer, str) else guess
    if answer is None:
        return
    is_own_layout &= name_key(answer) == "chosen" or (doubt is not None and len(draft.texts(answer)) > 2)
    draft.claimed.add(answer)
    if draft.given.isdisjoint({"choice", "chosen"}):
        _propose_long_answer(draft, answer, doubt, is_own_layout)
    if draft.mapping.chosen:
        propose_answers(draft, {answer: ""})
    elif draft.mapping.choice:
        propose_choices(draft, [answer], _concept_names(draft))
    if not is_own_layout and draft.mapping.weight in draft.differing([draft.mapping.weight or ""]):
        draft.set(weight=None)
    columns = draft.differing(draft.answers())
    if not is_own_layout:
        outcomes = [quoted(name) for name in columns if vocabulary.OUTCOME_WORD.search(name)]
        doubt = f"{listed(outcomes)} is taken as an attribute. If respondents gave it, take it off the list."
        draft.set(doubt if outcomes else None, attributes=_named(draft, columns))
    has_amounts = is_own_layout or (draft.source == LOGITR and not draft.tables.labels)
    _finish(draft, {name: name for name in columns}, None if has_amounts else False)


def _is_counting(draft: Draft, name: str) -> bool:
    texts = draft.texts(name)
    return len(texts) > 1 and are_whole(texts, 1, len(texts))


def _propose_long_answer(draft: Draft, answer: str, doubt: str | None, is_own_layout: bool) -> None:
    """Whether the column marks the chosen concept's row, or names that concept."""
    task, column = draft.frame().task_of_row, column_of(draft.table, draft.table.header.index(answer))
    marks, texts = np.bincount(task, column.lookup(lambda text: flag_of(text) not in (0, -1))), draft.texts(answer)
    are_flags = (column.lookup(flag_of) == UNKNOWN_FLAG).sum() <= MOST_SLIPS * len(marks)
    if is_own_layout or are_flags or (marks.max() > 1 and share_differing(column, task)):
        draft.set(doubt, chosen=answer)
        if (marks == 0).any() and not is_own_layout and "0" in texts:
            draft.set("A task in which no concept is marked is taken as a choice of none.", none=True)
    else:
        draft.source = draft.source or "ChoiceModelR"
        draft.set(doubt, choice=answer)


def _wide(draft: Draft) -> None:
    """Each concept's levels are in columns of the responses."""
    found = side_by_side(draft)
    if found is not None:
        draft.claimed |= found.columns
        draft.set(found.doubt, **found.fields)
        draft.set(tasks=_with_further_choices(draft, without_gaps(found.tasks)))
    draft.complete_tasks()
    if names := _concept_names(draft) or (found.concepts if found else []):
        propose_choice_columns(draft, names)
    _finish(draft, found.fields.get("attributes", {}) if found else {}, None if found and found.has_labels else False)


def _with_design(draft: Draft, design: Table) -> None:
    if draft.mapping.option is None:
        draft.set(option=draft.find(["choice"], design))
    mapping = draft.mapping
    keys = (mapping.design_version, mapping.design_task, mapping.option, *vocabulary.TASK, "choice", "holdout_task")
    taken = {draft.find([name], design) for name in keys if name}
    attributes = _named(draft, [name for name in design.header if name and name not in taken])
    draft.set(attributes=attributes)
    screens = draft.screens()
    if not screens:
        return
    if mapping.rows == "respondent":
        _propose_tasks(draft, list(screens))
    propose_choice_columns(draft, _concept_names(draft) or [str(at + 1) for at in range(max(screens.values()))])
    _finish(draft, attributes, codes_are_sure=draft.source is not None)


def _propose_tasks(draft: Draft, screens: list[tuple[str, str]]) -> None:
    if _propose_lighthouse_tasks(draft):
        return
    sizes = Counter(version for version, _ in screens if version != "0")
    size = max(multimode(sizes.values() or [0]))
    usual = next((version for version, count in sizes.items() if count == size), "0")
    random = [task for version, task in screens if version == usual]
    fixed = tuple(task for version, task in screens if version == "0" != usual)
    tasks = [str(number + 1) for number in range(len(random) + len(fixed))]
    if sorted([*random, *fixed]) != sorted(tasks) and fixed:
        fixed = tuple(tasks[len(random) :])
        draft.set("The fixed tasks are taken to come after the others.", fixed_tasks=fixed)
    draft.set(tasks=_with_further_choices(draft, tuple(tasks)), fixed_tasks=fixed, holdout_tasks=fixed)
    for family in families(draft.unclaimed(), ["task"]):
        numbers = family.parts("task")
        # Columns that say which of the design's tasks came in each turn.
        if numbers == draft.mapping.tasks and re.fullmatch(r"task[\W_]*\{task\}", family.pattern, re.I):
            codes = {code for name in family.members for code in draft.codes(name)}
            if (
                len(codes) >= len(tasks)
                and codes <= {task for _, task in screens}
                and len(draft.unclaimed()) >= 2 * len(tasks)
            ):
                draft.set(task=family.pattern)
                draft.claimed |= set(family.members)


def _with_further_choices(draft: Draft, tasks: tuple[str, ...]) -> tuple[str, ...]:
    """With any that has a column of choices and shows nothing, so that the reader names what is missing."""
    asked = (
        each.parts("task")
        for each in families(draft.unclaimed(), ["task"])
        if vocabulary.CHOSEN_WORD.search(each.pattern)
    )
    return min((each for each in asked if each == tasks or has_gaps(tasks, each)), key=len, default=tasks)


def _propose_lighthouse_tasks(draft: Draft) -> bool:
    found = [match for name in draft.table.header if (match := _LIGHTHOUSE.fullmatch(name))]
    if not found:
        return False
    exercises = list(dict.fromkeys(each[1] for each in found))
    exercise = next((each for each in exercises if (draft.mapping.version or "").endswith(f"_{each}")), exercises[0])
    random, fixed = (
        [each[3] for each in found if each[1] == exercise and each[2].title() == kind] for kind in ("Random", "Fixed")
    )
    held = tuple(f"Fixed{number}" for number in sorted(fixed, key=int))
    tasks = (*(f"Random{number}" for number in without_gaps(random)), *held)
    others = [quoted(each) for each in exercises if each != exercise]
    doubt = f"The exercise {quoted(exercise)} is taken, and not {listed(others)}." if others else None
    draft.set(doubt, choice=f"{exercise}_{{task}}")
    draft.set(tasks=tasks, fixed_tasks=held, holdout_tasks=held)
    if draft.has(f"{exercise}_{tasks[0]}_none"):
        draft.set(would_buy=f"{exercise}_{{task}}_none")
    return True

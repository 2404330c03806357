"""Proposes the columns of a pick-one study's concepts and choices."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import mode

import numpy as np

from menusim.core.names import id_key, name_key, quoted
from menusim.core.wording import listed
from menusim.importing import vocabulary
from menusim.importing.canonical import differs_within_tasks
from menusim.importing.columns import column_of
from menusim.importing.frame import Frame
from menusim.importing.levels import labels_in
from menusim.importing.pick_one_study import REQUIRED_COLUMNS
from menusim.importing.proposing.answers import only_ticks, propose_answers
from menusim.importing.proposing.choices import propose_choice_columns, propose_choices
from menusim.importing.proposing.draft import Draft, are_whole
from menusim.importing.proposing.families import ItemFinder, families
from menusim.importing.proposing.respondents import is_counting
from menusim.study.pick_one.study import MAX_CONCEPTS
from menusim.tables.cells import flag_of
from menusim.tables.table import Table

MOST_LEVEL_CODES = 100
_SCRIPTED = re.compile(r"([FK])-(\d+)-(\d+)-\d+")
_QUALTRICS = re.compile(r"(.+)\.(\d+)\.(\d+)_CBCONJOINT")
_LIGHTHOUSE = re.compile(r"(.+)_((?:Random|Fixed)\d+)")
# A placeholder, with the word or letter that says what it counts.
_PLACE = re.compile(r"(?:(?<![^\W_])(?:[a-z]|alt|choice|concept|option|profile|task))?\{\w+\}", re.I)


def propose_profile_columns(draft: Draft) -> None:
    if draft.table.format == "cho":
        _cho(draft)
    elif draft.tables.design is not None:
        _with_design(draft, draft.tables.design)
    elif draft.mapping.rows == "option":
        _long(draft)
    else:
        _wide(draft)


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


def _propose_level_codes(draft: Draft, values: dict[str, list[str]], is_sure: bool) -> None:
    """`values` are each attribute's distinct texts."""
    labels = {name_key(name): each for name, each in labels_in(draft.tables.labels).items()}
    coded, unsure = [], []
    for name, texts in values.items():
        own = labels.get(name_key(name), [])
        # Without labels, codes are known by counting from 1 with no gaps.
        highest = MOST_LEVEL_CODES if own else min(len(set(texts) - {"0"}), MOST_LEVEL_CODES)
        if are_whole(texts, 0, highest) and not set(texts) <= set(own):
            coded.append(name)
            unsure += [] if own or are_whole(texts, 0, 1) else [name]
    if len(coded) < len(values) or not (unsure or labels):
        # Zeros and ones are a yes-or-no attribute, unless every other column holds codes.
        coded = [name for name in coded if name in unsure or labels.get(name_key(name))]
    if coded:
        doubt = f"The numbers of {listed([*map(quoted, unsure)])} are taken as level codes, not amounts."
        draft.set(None if is_sure or not unsure else doubt, level_codes=len(coded) == len(values) or tuple(coded))


def _propose_attributes(draft: Draft, table: Table, columns: Sequence[str], codes_are_sure: bool | None) -> None:
    """With None for `codes_are_sure`, numbers are amounts."""
    outcomes = [quoted(name) for name in columns if vocabulary.OUTCOME_WORD.search(name) and table is draft.table]
    doubt = f"{listed(outcomes)} is taken as an attribute. If respondents gave it, take it off the list."
    draft.set(doubt if outcomes else None, attributes=_named(draft, columns))
    if codes_are_sure is not None:
        named = (draft.mapping.attributes or {}).items()
        values = {name: draft.texts(column, table) for name, column in named if isinstance(column, str)}
        _propose_level_codes(draft, values, codes_are_sure)


def _long(draft: Draft) -> None:
    table = draft.table
    is_own_layout = all(table.find(name) is not None for name in REQUIRED_COLUMNS[:3]) and not draft.tables.labels
    third = table.header[2] if len(table.header) > 3 else ""
    if draft.mapping.option is None and third in draft.unclaimed() and is_counting(draft, third):
        draft.set(f"{quoted(third)} is taken as the concept.", option=third)
    if name := draft.find(["would_buy"]):
        draft.set(would_buy=name)
        draft.claimed.add(name)
    answer = draft.mapping.choice or draft.mapping.chosen or draft.find(vocabulary.CHOSEN)
    guess = "" if answer else only_ticks(draft) or table.header[-1]
    doubt = None if answer else f"{quoted(guess)} is taken as the answer."
    answer = draft.find([answer]) if isinstance(answer, str) else guess
    if answer is None:
        return
    is_own_layout &= name_key(answer) == "chosen" or (doubt is not None and len(draft.texts(answer)) > 2)
    draft.claimed.add(answer)
    frame, column = Frame(draft.tables, draft.mapping), column_of(table, table.header.index(answer))
    marks = np.bincount(frame.task_of_row, column.lookup(lambda text: flag_of(text) not in (0, -1)))
    sizes, texts = np.bincount(frame.task_of_row), draft.texts(answer)
    if draft.given & {"choice", "chosen"}:
        pass
    elif (
        all(flag_of(text) >= 0 for text in texts)
        or (differs_within_tasks(frame, column) and marks.max() > 1)
        or is_own_layout
    ):
        draft.set(doubt, chosen=answer)
        if (marks == 0).any() and not is_own_layout and "0" in texts:
            draft.set("A task in which no concept is marked is taken as a choice of none.", none=True)
    else:
        draft.source = draft.source or "ChoiceModelR"
        draft.set(doubt, choice=answer)
        propose_choices(draft, [answer], int(sizes.max()))
    if draft.mapping.chosen:
        propose_answers(draft, {answer: ""})
    if not is_own_layout:
        attributes = [
            name
            for name in draft.unclaimed()
            if not vocabulary.SYSTEM.fullmatch(name_key(name))
            and differs_within_tasks(frame, column_of(table, table.header.index(name)))
        ]
        if draft.mapping.weight and differs_within_tasks(frame, frame.column(draft.mapping.weight, "weight")):
            attributes = sorted([*attributes, draft.mapping.weight], key=table.header.index)
            draft.set(weight=None)
        has_amounts = draft.source == "cbcTools or logitr" and not draft.tables.labels
        _propose_attributes(draft, table, attributes, None if has_amounts else False)
        draft.claimed |= set(attributes)


def _wide(draft: Draft) -> None:
    """Each concept's levels are in columns of the responses."""
    header, by_respondent = draft.table.header, draft.mapping.rows == "respondent"
    if found := [match for name in header if (match := _SCRIPTED.fullmatch(name))]:
        letter, tasks, concepts = found[0][1], [each[2] for each in found], [each[3] for each in found]
        draft.set(attribute_name=f"{letter}-{{task}}-{{attribute}}")
        draft.set(attribute_level=f"{letter}-{{task}}-{{concept}}-{{attribute}}")
    elif found := [match for name in header if (match := _QUALTRICS.fullmatch(name))]:
        tasks, concepts = [each[2] for each in found], [each[3] for each in found]
        draft.set(attributes={each[1]: f"{each[1]}.{{task}}.{{concept}}_CBCONJOINT" for each in found})
    elif not by_respondent and (patterns := _named_after_choices(draft)):
        draft.set(attributes={_attribute_name(each): each for each in patterns}, choice=draft.find(vocabulary.CHOSEN))
        draft.claimed |= {name for names in patterns.values() for name in names}
        return
    else:
        groups = [
            each
            for each in families(draft.unclaimed(), ["task", "concept"][not by_respondent :])
            if each.task_comes_first or not by_respondent
        ]
        shapes = Counter((each.parts("task"), each.parts("concept")) for each in groups)
        if not shapes:
            return
        shape = max(shapes, key=lambda each: shapes[each] * max(len(each[0]), 1) * len(each[1]))
        groups = [each for each in groups if (each.parts("task"), each.parts("concept")) == shape]
        tasks, concepts = list(shape[0]), list(shape[1])
        attributes = {_attribute_name(each.pattern): each.pattern for each in groups}
        if len(attributes) < len(groups):
            attributes = {each.pattern: each.pattern for each in groups}
        draft.set(f"Columns such as {quoted(groups[0].pattern)} are taken as attributes.", attributes=attributes)
        draft.claimed |= {name for each in groups for name in each.members}
        values = [sorted({text for name in each.members for text in draft.texts(name)}) for each in groups]
        _propose_level_codes(draft, dict(zip(attributes, values, strict=True)), is_sure=False)
    if by_respondent:
        draft.set(tasks=tuple(sorted(set(tasks), key=int)))
    propose_choice_columns(draft, len(set(concepts)))


def _attribute_name(pattern: str) -> str:
    return re.sub(r"[\s_.-]{2,}", "_", _PLACE.sub("_", pattern)).strip(" _.-") or pattern


def _named_after_choices(draft: Draft) -> dict[str, list[str]]:
    """Patterns and their columns, where concepts have names such as A or bus that the choices give."""
    concepts = [text for text in draft.texts(draft.find(vocabulary.CHOSEN) or "") if not text.isdecimal()]
    finder, patterns = ItemFinder(concepts[:MAX_CONCEPTS]), defaultdict(list)
    for name in draft.unclaimed():
        if match := finder.search(name):
            patterns[f"{name[: match.start()]}{{concept}}{name[match.end() :]}"].append(name)
    return {pattern: names for pattern, names in patterns.items() if len(names) > 1}


def _with_design(draft: Draft, design: Table) -> None:
    mapping = draft.mapping
    keys = (mapping.design_version, mapping.design_task, mapping.option, *vocabulary.TASK)
    taken = {draft.find([name], design) for name in keys if name} | {draft.find(["choice"], design)}
    if mapping.option is None:
        draft.set(option=draft.find(["choice"], design))
    attributes = [name for name in design.header if name and name not in taken and name_key(name) != "holdout_task"]
    _propose_attributes(draft, design, attributes, codes_are_sure=draft.source is not None)
    if mapping.design_task is None:
        return
    (task_column,) = design.require(mapping.design_task)
    versions = [""] * len(design)
    if mapping.design_version:
        versions = column_of(design, *design.require(mapping.design_version)).lookup(id_key, object).tolist()
    screens = Counter(zip(versions, column_of(design, task_column).lookup(id_key, object).tolist(), strict=True))
    if mapping.rows == "respondent":
        _propose_tasks(draft, design, list(screens))
    propose_choice_columns(draft, max(screens.values()))


def _propose_tasks(draft: Draft, design: Table, screens: list[tuple[str, str]]) -> None:
    if found := [match for name in draft.table.header if (match := _LIGHTHOUSE.fullmatch(name))]:
        tasks = [each[2] for each in found if each[1] == found[0][1]]
        tasks.sort(key=lambda task: (task.startswith("F"), len(task), task))
        fixed = tuple(task for task in tasks if task.startswith("Fixed"))
        draft.set(tasks=tuple(tasks), fixed_tasks=fixed, holdout_tasks=fixed, choice=f"{found[0][1]}_{{task}}")
        if draft.find([f"{found[0][1]}_{tasks[0]}_none"]):
            draft.set(would_buy=f"{found[0][1]}_{{task}}_none")
        return
    sizes = Counter(version for version, _ in screens if version != "0")
    size = mode(sizes.values() or [0])
    usual = next((version for version, count in sizes.items() if count == size), "0")
    random = [task for version, task in screens if version == usual]
    fixed = tuple(task for version, task in screens if version == "0" != usual)
    tasks = [str(number + 1) for number in range(len(random) + len(fixed))]
    if sorted([*random, *fixed]) != sorted(tasks) and fixed:
        fixed = tuple(tasks[len(random) :])
        draft.set("The fixed tasks are taken to come after the others.", fixed_tasks=fixed)
    draft.set(tasks=tuple(tasks), fixed_tasks=fixed, holdout_tasks=fixed)
    if (flags := design.find("holdout_task")) is not None:
        (task_column,) = design.require(draft.mapping.design_task or "")
        held = {design.cell(row, task_column) for row in range(len(design)) if flag_of(design.cell(row, flags)) == 1}
        draft.set(holdout_tasks=tuple(task for task in tasks if task in held))
    for family in families(draft.unclaimed(), ["task"]):
        # Columns that say which of the design's tasks came in each turn.
        if family.parts("task") == draft.mapping.tasks and re.fullmatch(r"task[\W_]*\{task\}", family.pattern, re.I):
            codes = {code for name in family.members for code in draft.codes(name)}
            if (
                len(codes) >= len(tasks)
                and codes <= {task for _, task in screens}
                and len(draft.unclaimed()) >= 2 * len(tasks)
            ):
                draft.set(task=family.pattern)
                draft.claimed |= set(family.members)

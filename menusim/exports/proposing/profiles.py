"""Proposes the columns of a pick-one study's concepts and choices."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from menusim.exports import vocabulary
from menusim.exports.canonical import differs_within_tasks
from menusim.exports.columns import column_of, id_key
from menusim.exports.frame import Frame
from menusim.exports.proposing.answers import propose_answers
from menusim.exports.proposing.draft import Draft, are_whole
from menusim.exports.proposing.families import families
from menusim.exports.proposing.respondents import is_counting
from menusim.profiles.reading import REQUIRED_COLUMNS
from menusim.reading.cells import flag_of
from menusim.reading.names import name_key, quoted
from menusim.reading.table import Table

MOST_LEVEL_CODES = 100
_SCRIPTED = re.compile(r"([FK])-(\d+)-(\d+)-\d+")
_QUALTRICS = re.compile(r"(.+)\.(\d+)\.(\d+)_CBCONJOINT")
_LIGHTHOUSE = re.compile(r"(.+)_((?:Random|Fixed)\d+)")
_NONE = re.compile(r"\b(none|neither|nothing|would(n't| not))\b", re.I)
_LAST_WORD = re.compile(r"(?:^|[\s_#])([A-Za-z]|\d{1,3})$")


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
    labels = draft.tables.labels
    if labels and len(set(labels.header)) == len(columns) and not any(draft.find([name], labels) for name in columns):
        return dict(zip(labels.header, columns, strict=True))
    return {name: name for name in columns}


def _propose_level_codes(draft: Draft, table: Table, columns: Sequence[str], is_sure: bool) -> None:
    values = [draft.texts(name, table) for name in columns]
    # Codes count from 1 without gaps. Zeros and ones alone are yes-or-no attributes.
    are_codes = all(are_whole(texts, 0, min(len(set(texts) - {"0"}), MOST_LEVEL_CODES)) for texts in values)
    if are_codes and not all(are_whole(texts, 0, 1) for texts in values):
        doubt = "The attributes' numbers are taken as level codes, not amounts."
        draft.set(None if is_sure or draft.tables.labels else doubt, level_codes=True)


def _long(draft: Draft) -> None:
    table = draft.table
    is_own_layout = all(table.find(name) is not None for name in REQUIRED_COLUMNS[:3]) and not draft.tables.labels
    if draft.mapping.option is None and len(table.header) > 3 and is_counting(draft, table.header[2]):
        draft.set(f"{quoted(table.header[2])} is taken as the concept.", option=table.header[2])
    if name := draft.find(["would_buy"]):
        draft.set(would_buy=name)
        draft.claimed.add(name)
    answer = draft.mapping.choice or draft.mapping.chosen or draft.find(vocabulary.CHOSEN)
    doubt = None if answer else f"{quoted(table.header[-1])} is taken as the answer."
    answer = draft.find([answer]) if isinstance(answer, str) else table.header[-1]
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
        _propose_choices(draft, [answer], int(sizes.max()))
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
        draft.set(attributes=_named(draft, attributes))
        draft.claimed |= set(attributes)
        if draft.source != "cbcTools or logitr":
            _propose_level_codes(draft, table, attributes, is_sure=False)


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
        attributes = {
            re.sub(
                r"[\W_]*[a-z]?\{\w+\}[\W_]*$|^([a-z]?\{\w+\}[\W_]*)+",
                "",
                re.sub(r"[\W_]+[a-z]?\{task\}", "", each.pattern),
            )
            or each.pattern: each.pattern
            for each in groups
        }
        draft.set(f"Columns such as {quoted(groups[0].pattern)} are taken as attributes.", attributes=attributes)
        draft.claimed |= {name for each in groups for name in each.members}
    if by_respondent:
        draft.set(tasks=tuple(sorted(set(tasks), key=int)))
    _propose_choice_columns(draft, len(set(concepts)))


def _with_design(draft: Draft, design: Table) -> None:
    mapping = draft.mapping
    keys = (mapping.design_version, mapping.design_task, mapping.option, *vocabulary.TASK)
    taken = {draft.find([name], design) for name in keys if name} | {draft.find(["choice"], design)}
    if mapping.option is None:
        draft.set(option=draft.find(["choice"], design))
    attributes = [name for name in design.header if name and name not in taken and name_key(name) != "holdout_task"]
    draft.set(attributes=_named(draft, attributes))
    _propose_level_codes(draft, design, attributes, is_sure=draft.source is not None)
    if mapping.design_task is None:
        return
    (task_column,) = design.require(mapping.design_task)
    versions = [""] * len(design)
    if mapping.design_version:
        versions = column_of(design, *design.require(mapping.design_version)).lookup(id_key, object).tolist()
    screens = Counter(zip(versions, column_of(design, task_column).lookup(id_key, object).tolist(), strict=True))
    if mapping.rows == "respondent":
        _propose_tasks(draft, design, list(screens))
    _propose_choice_columns(draft, max(screens.values()))


def _propose_tasks(draft: Draft, design: Table, screens: list[tuple[str, str]]) -> None:
    if found := [match for name in draft.table.header if (match := _LIGHTHOUSE.fullmatch(name))]:
        tasks = [each[2] for each in found if each[1] == found[0][1]]
        tasks.sort(key=lambda task: (task.startswith("F"), len(task), task))
        fixed = tuple(task for task in tasks if task.startswith("Fixed"))
        draft.set(tasks=tuple(tasks), fixed_tasks=fixed, holdout_tasks=fixed, choice=f"{found[0][1]}_{{task}}")
        if draft.find([f"{found[0][1]}_{tasks[0]}_none"]):
            draft.set(would_buy=f"{found[0][1]}_{{task}}_none")
        return
    first = next((version for version, _ in screens if version != "0"), "0")
    random = [task for version, task in screens if version == first]
    fixed = tuple(task for version, task in screens if version == "0" != first)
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


def _propose_choice_columns(draft: Draft, concepts: int) -> None:
    mapping = draft.mapping
    if mapping.choice is None and "choice" not in draft.given:
        _guess_choice_columns(draft, concepts, max(len(mapping.tasks), 1))
    if draft.mapping.choice is not None:
        frame = Frame(draft.tables, draft.mapping)
        names = frame.names(draft.mapping.choice, "choice")
        draft.claimed |= {
            *names,
            *(frame.names(draft.mapping.would_buy, "would_buy") if draft.mapping.would_buy else ()),
        }
        _propose_choices(draft, names, concepts)


def _guess_choice_columns(draft: Draft, concepts: int, count: int) -> None:
    def holds_choices(name: str) -> bool:
        codes = draft.codes(name)
        are_labels = all(_concept_of(text, concepts) for text in draft.texts(name))
        return bool(codes) and (are_whole(codes, 1, concepts + 1) or are_labels)

    def is_second_answer(name: str) -> bool:
        return are_whole(draft.codes(name), 0, 2) or all(flag_of(text) >= 0 for text in draft.texts(name))

    names = [name for name in draft.unclaimed() if not vocabulary.SYSTEM.fullmatch(name_key(name))]
    if count == 1 and draft.mapping.rows == "task":
        draft.set(choice=draft.find(vocabulary.CHOSEN), would_buy=draft.find(["would_buy"]))
        if draft.mapping.choice:
            return
    numbered = [
        each
        for each in families(names, ["task"])
        if len(each.members) == count and all(map(holds_choices, each.members))
    ]
    if numbered and not (concepts > 2 and len(numbered) > 1 and is_second_answer(next(iter(numbered[1].members)))):
        family = max(numbered, key=lambda each: bool(vocabulary.CHOSEN_WORD.search(each.pattern)))
        is_sure = len(numbered) == 1 and bool(
            vocabulary.CHOSEN_WORD.search(family.pattern) or family.pattern == "C{task}"
        )
        columns = sorted(family.members, key=lambda name: int(family.members[name]["task"]))
        choice = family.pattern if family.parts("task") == draft.mapping.tasks else tuple(columns)
        draft.set(None if is_sure else f"{_span(columns)} taken as the choices.", choice=choice)
        return
    for start in range(len(names) - count + 1):
        firsts, seconds = (names[start + shift : start + 2 * count : 2] for shift in (0, 1))
        is_dual = concepts > 2 and len(seconds) == count and all(map(is_second_answer, seconds))
        if is_dual and all(map(holds_choices, firsts)) and not all(map(is_second_answer, firsts)):
            doubt = f"{_span(firsts)} taken as the choices, each followed by whether the respondent would buy."
            draft.set(doubt, choice=tuple(firsts), would_buy=tuple(seconds))
            return
        run = names[start : start + count]
        if (
            all(map(holds_choices, run))
            and len({frozenset(draft.table.label_codes.get(name, {})) for name in run}) == 1
        ):
            draft.set(f"{_span(run)} taken as the choices.", choice=tuple(run) if draft.mapping.tasks else run[0])
            return


def _span(names: Sequence[str]) -> str:
    return f"{quoted(names[0])} is" if len(names) == 1 else f"{quoted(names[0])} to {quoted(names[-1])} are"


def _concept_of(label: str, concepts: int) -> str | None:
    """What a label such as "Option B" or "None of these" stands for."""
    if _NONE.search(label):
        return "none"
    if not (match := _LAST_WORD.search(label)):
        return None
    number = int(match[1]) if match[1].isdigit() else ord(match[1].upper()) - ord("A") + 1
    return str(number) if 1 <= number <= concepts else None


def _propose_choices(draft: Draft, names: Sequence[str], concepts: int) -> None:
    draft.note_missing(names)
    pairs = {pair for name in names for pair in zip(draft.texts(name), draft.codes(name), strict=True)}
    draft.answer_values = sorted({text for text, _ in pairs})[: concepts + 10]
    known = set(map(id_key, draft.texts(draft.mapping.option, draft.tables.design))) if draft.mapping.option else set()
    choices = {
        text: concept
        for text, code in sorted(pairs)
        if not text.isdecimal() and id_key(text) not in known
        if (concept := _concept_of(text, concepts) or (code if code.isdecimal() else None))
    }
    draft.set(choices=choices)
    meanings = {draft.mapping.choices.get(text, code) for text, code in pairs}
    if "none" in meanings:
        draft.set(none=True)
    elif str(concepts + 1) in meanings:
        doubt = f"The choice {concepts + 1}, after the last concept, is taken as a none option."
        draft.set(None if draft.source else doubt, none=True)

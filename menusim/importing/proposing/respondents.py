"""Proposes what a row holds, and the columns that both kinds of study share."""

import re

import numpy as np

from menusim.core.arrays import Ints
from menusim.core.names import name_key, quoted
from menusim.core.numbers import readings
from menusim.importing import vocabulary
from menusim.importing.personal import personal_columns
from menusim.importing.proposing.draft import Draft, are_whole
from menusim.tables.cells import flag_of
from menusim.tables.table import Table

LIGHTHOUSE_COMPLETE = "5"
COMPLETE = ("complete", "completed", "qualified")
# The response types that are no real respondent's, as labels and as codes.
QUALTRICS_TESTS = re.compile(r".*(preview|test|spam).*|1|2|8|9|12|17|40", re.I)
# A column of words with more values than this is free text, and makes no segments.
MOST_CATEGORIES = 100
# Ids come early, and a row for each item needs few columns.
FIRST_COLUMNS, MOST_LONG_COLUMNS = 4, 40
ROW_IDS = ("id", "record", "case", "serial", "uuid")
ITEM_COLUMN = re.compile(r"(price|chosen)([\s_.-]*[_.-][\s_]*)(.+)", re.I)


def propose_rows(draft: Draft) -> None:
    table, design = draft.table, draft.tables.design
    draft.source = _source(draft)
    task = draft.find(vocabulary.TASK)
    _propose_respondent(draft, task)
    is_menu = draft.menu is not None or _looks_like_menu(draft)
    draft.set(kind="menu" if is_menu else "pick-one")
    options = vocabulary.ITEM + vocabulary.CONCEPT if draft.mapping.kind == "menu" else vocabulary.CONCEPT
    option = draft.find(options, design) or _column_of_items(draft, design or table)
    respondent = draft.find([draft.mapping.respondent or ""])
    guessed_task = None if task or not respondent else _column_of_tasks(draft, respondent)
    if task is None and (respondent is None or not _repeats(draft, respondent)):
        draft.set(rows="respondent")
    elif design is not None and respondent and task and _repeats(draft, respondent, task):
        draft.set(rows="option")
    elif design is not None or (sum(bool(ITEM_COLUMN.fullmatch(name)) for name in table.header) > 1 and is_menu):
        draft.set(rows="task")
    elif option or guessed_task or (respondent and task and _repeats(draft, respondent, task)):
        draft.set(rows="option")
    else:
        draft.set(rows="task")
    if draft.mapping.rows != "respondent":
        _propose_task(draft, task, guessed_task)
    if design is not None:
        _propose_version(draft, design)
    if design is not None or draft.mapping.rows == "option":
        draft.set(option=option)


def _propose_respondent(draft: Draft, task: str | None) -> None:
    table = draft.table
    name = draft.find(vocabulary.RESPONDENT) or draft.find(["V1"] if table.descriptions else [])
    draft.set(respondent=name)
    # Beside a column of tasks, a bare 'id' that never repeats is the row's own.
    is_row_id = name and task and name_key(name) in ROW_IDS and not _repeats(draft, name) and len(draft.texts(task)) > 1
    if name and not is_row_id:
        return
    firsts = [each for each in table.header[: FIRST_COLUMNS if task else 1] if each and each != task]
    found = next((each for each in firsts if _repeats(draft, each) and _in_runs(draft, each)), None)
    if found := found or (task if task and not name and _in_runs(draft, task) else None):
        draft.set(f"{quoted(found)} is taken as the respondent's id.", respondent=found)


def _column_of_items(draft: Draft, table: Table) -> str | None:
    """Every row names one item of the menu."""
    if draft.menu is None or any(map(ITEM_COLUMN.fullmatch, table.header)) or len(table.header) > MOST_LONG_COLUMNS:
        return None
    names = set(map(name_key, draft.menu.names))

    def holds_items(name: str) -> bool:
        texts = draft.texts(name, table)
        is_full = table.codes[:, table.header.index(name)].all()
        return bool(is_full) and len(texts) > 1 and all(name_key(text) in names for text in texts)

    return draft.only(holds_items, table)


def _column_of_tasks(draft: Draft, respondent: str) -> str | None:
    """The first column whose values come in runs within an interview, as a task's number does over its options."""
    if not _repeats(draft, respondent):
        return None
    people = len(draft.texts(respondent))
    for name in filter(None, draft.table.header[:FIRST_COLUMNS]):
        runs = _runs(draft, respondent, name)
        if runs > people and _repeats(draft, respondent, name) and _in_runs(draft, respondent, name):
            return name
    return None


def _propose_version(draft: Draft, design: Table) -> None:
    version = (
        next((name for name in draft.table.header if name.startswith("sys_CBCVersion")), None)
        or draft.find(vocabulary.VERSION)
        or draft.find(vocabulary.VERSION, draft.tables.demographics)
        or draft.only(vocabulary.VERSION_WORD.search)
    )
    design_version = draft.find(vocabulary.VERSION, design)
    if not (version and design_version) and (own_id := draft.find(vocabulary.RESPONDENT, design)):
        version, design_version = draft.mapping.respondent, own_id  # Each respondent has their own design.
    draft.set(version=version, design_version=design_version, design_task=draft.find(vocabulary.TASK, design))


def _source(draft: Draft) -> str | None:
    table = draft.table
    if table.format == "cho":
        return "Sawtooth .cho"
    if draft.find(["sys_RespNum"]):
        return "Sawtooth Lighthouse"
    if table.format != "spss" and table.descriptions:
        return "Qualtrics"
    return "cbcTools or logitr" if draft.find(["altID"]) or draft.find(["obsID"]) else None


def _looks_like_menu(draft: Draft) -> bool:
    table = draft.tables.design or draft.table
    if draft.find(vocabulary.CONCEPT, table):
        return False
    if draft.find(vocabulary.ITEM, table) and draft.find(vocabulary.PRICE, table):
        return True
    kinds = [
        match[1].lower() for name in {*table.header, *draft.table.header} if (match := ITEM_COLUMN.fullmatch(name))
    ]
    return min(kinds.count("price"), kinds.count("chosen")) > 1


def _groups(draft: Draft, *names: str) -> Ints:
    """[row]: equal where these columns are."""
    groups = np.zeros(len(draft.table), np.int64)
    for name in names:
        groups = groups * len(draft.table.values) + draft.table.codes[:, draft.table.header.index(name)]
    return groups


def _repeats(draft: Draft, *names: str) -> bool:
    """Whether most rows share these columns' values with another row. A few repeats are faults, not a layout."""
    return len(np.unique(_groups(draft, *names))) <= len(draft.table) * 2 / 3


def describes_respondents(draft: Draft, name: str) -> bool:
    """Whether each respondent has one value on all their rows."""
    who = draft.find([draft.mapping.respondent or ""])
    return who is not None and len(np.unique(_groups(draft, who, name))) == len(np.unique(_groups(draft, who)))


def _runs(draft: Draft, *names: str) -> int:
    return int(np.count_nonzero(np.diff(_groups(draft, *names)))) + 1


def _in_runs(draft: Draft, *names: str) -> bool:
    """Whether the columns change only to values that they have not had, as an id does."""
    return _runs(draft, *names) == len(np.unique(_groups(draft, *names))) > 1


def _propose_task(draft: Draft, task: str | None, guess: str | None) -> None:
    if task is not None:
        draft.set(task=task)
    elif draft.mapping.rows == "option":
        draft.set(guess and f"{quoted(guess)} is taken as the task.", task=guess or "task")
    else:
        draft.set("No column names the task, so each respondent's rows are numbered in order.", task=None)


def propose_respondent_columns(draft: Draft) -> None:
    demographics = draft.tables.demographics

    def anywhere(name: str) -> str | None:
        return draft.find([name]) or draft.find([name], demographics)

    draft.set(sample=anywhere("sample"), weight=anywhere("weight"))
    if (name := draft.find(vocabulary.HOLDOUT)) and (name == draft.find(["holdout_task"]) or draft.holds_flags(name)):
        draft.set(holdout_task=name)
    is_interview = draft.mapping.rows == "respondent"
    draft.set(seconds=draft.find(vocabulary.DURATION if is_interview else ["seconds"]))
    if status := anywhere("sys_RespStatus"):
        draft.set(finished=status, finished_values=(LIGHTHOUSE_COMPLETE,))
    elif (
        is_interview
        and (name := draft.find(vocabulary.FINISHED))
        and 1 in map(flag_of, draft.texts(name) + draft.codes(name))
    ):
        draft.set(finished=name)
    _propose_status(draft)
    if demographics is not None:
        if name := draft.find([draft.mapping.respondent or "respondent", *vocabulary.RESPONDENT], demographics):
            draft.set(demographics_id=name)
        else:
            first = demographics.header[0]
            draft.set(f"{quoted(first)} is taken as the id in {demographics.file}.", demographics_id=first)


def _propose_status(draft: Draft) -> None:
    if draft.mapping.rows != "respondent" or (status := draft.find(["status"])) is None:
        return
    texts = draft.texts(status)
    if draft.source == "Qualtrics":
        if tests := tuple(text for text in texts if QUALTRICS_TESTS.fullmatch(text)):
            draft.set(leave_out={status: tests})
    elif draft.mapping.finished is None and (done := tuple(text for text in texts if name_key(text) in COMPLETE)):
        draft.set(finished=status, finished_values=done)


def propose_variables(draft: Draft) -> None:
    """In the product's own layouts every other column counts. An export also has bookkeeping and free text."""
    mapping, demographics = draft.mapping, draft.tables.demographics
    if mapping.rows != "respondent" and draft.source is None:
        return
    taken = {
        name_key(name or "") for name in (mapping.demographics_id, mapping.sample, mapping.weight, mapping.version)
    }
    variables = []
    for table, names in ((draft.table, draft.unclaimed()), (demographics, demographics and demographics.header)):
        if table is None or not names:
            continue
        personal = {table.header[at] for at in personal_columns(table)}
        for name in names:
            if not name or name in personal or name_key(name) in taken or vocabulary.SYSTEM.fullmatch(name_key(name)):
                continue
            texts = draft.texts(name, table) if table.header.count(name) == 1 else []
            if len(texts) > 1 and (
                len(texts) <= MOST_CATEGORIES or all(readings(each).point is not None for each in texts)
            ):
                variables.append(name)
    draft.set(variables=tuple(dict.fromkeys(variables)))


def is_counting(draft: Draft, name: str) -> bool:
    """Whether a column holds 1, 2, ... up to some number."""
    texts = draft.texts(name)
    return len(texts) > 1 and are_whole(texts, 1, len(texts))

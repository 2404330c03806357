"""Proposes what a row holds, and the columns that both kinds of study share."""

import re

import numpy as np

from menusim.exports import vocabulary
from menusim.exports.columns import column_of, first_of_groups
from menusim.exports.personal import personal_columns
from menusim.exports.proposing.draft import Draft, are_whole
from menusim.reading.cells import flag_of
from menusim.reading.names import name_key, quoted
from menusim.reading.numbers import readings

LIGHTHOUSE_COMPLETE = "5"
# A column of words with more values than this is free text, and makes no segments.
MOST_CATEGORIES = 100
ITEM_COLUMN = re.compile(r"(price|chosen)([\s_.-]*[_.-][\s_]*)(.+)", re.I)


def propose_rows(draft: Draft) -> None:
    table, design = draft.table, draft.tables.design
    draft.source = _source(draft)
    respondent = draft.find(vocabulary.RESPONDENT) or draft.find(["V1"] if table.descriptions else [])
    draft.set(respondent=respondent)
    if respondent is None and _repeats(draft, table.header[0]) and _in_runs(draft):
        draft.set(f"{quoted(table.header[0])} is taken as the respondent's id.", respondent=table.header[0])
    task = draft.find(vocabulary.TASK)
    is_menu = draft.menu is not None or _looks_like_menu(draft)
    draft.set(kind="menu" if is_menu else "pick-one")
    options = vocabulary.ITEM + vocabulary.CONCEPT if draft.mapping.kind == "menu" else vocabulary.CONCEPT
    option = draft.find(options, design)
    respondent = draft.find([draft.mapping.respondent or ""])
    if task is None and (respondent is None or not _repeats(draft, respondent)):
        draft.set(rows="respondent")
    elif design is not None or (sum(bool(ITEM_COLUMN.fullmatch(name)) for name in table.header) > 1 and is_menu):
        draft.set(rows="task")
    elif option or (respondent and _repeats(draft, respondent, task or table.header[min(1, len(table.header) - 1)])):
        draft.set(rows="option")
    else:
        draft.set(rows="task")
    if draft.mapping.rows != "respondent":
        _propose_task(draft, task)
    if design is not None:
        version = next((name for name in table.header if name.startswith("sys_CBCVersion")), None)
        version = version or draft.find(vocabulary.VERSION) or draft.find(vocabulary.VERSION, draft.tables.demographics)
        draft.set(version=version, design_version=draft.find(vocabulary.VERSION, design))
        draft.set(design_task=draft.find(vocabulary.TASK, design))
    if design is not None or draft.mapping.rows == "option":
        draft.set(option=option)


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


def _repeats(draft: Draft, *names: str) -> bool:
    """Whether most rows share these columns' values with another row. A few repeats are faults, not a layout."""
    groups = np.zeros(len(draft.table), np.int64)
    for name in names:
        groups = groups * len(draft.table.values) + draft.table.codes[:, draft.table.header.index(name)]
    return len(np.unique(groups)) <= len(groups) * 2 / 3


def _in_runs(draft: Draft) -> bool:
    """Whether the first column changes only to values that it has not had, as an id does."""
    positions = column_of(draft.table, 0).numbered()[0]
    return bool(np.count_nonzero(np.diff(positions)) + 1 == len(first_of_groups(positions)) > 1)


def _propose_task(draft: Draft, task: str | None) -> None:
    header = draft.table.header
    if task is not None:
        draft.set(task=task)
    elif draft.mapping.rows == "option" and len(header) > 1:
        draft.set(f"{quoted(header[1])} is taken as the task.", task=header[1])
    else:
        draft.set("No column names the task, so each respondent's rows are numbered in order.", task=None)


def propose_respondent_columns(draft: Draft) -> None:
    demographics = draft.tables.demographics

    def anywhere(name: str) -> str | None:
        return draft.find([name]) or draft.find([name], demographics)

    draft.set(sample=anywhere("sample"), weight=anywhere("weight"), holdout_task=draft.find(["holdout_task"]))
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
    if demographics is not None:
        if name := draft.find([draft.mapping.respondent or "respondent", *vocabulary.RESPONDENT], demographics):
            draft.set(demographics_id=name)
        else:
            first = demographics.header[0]
            draft.set(f"{quoted(first)} is taken as the id in {demographics.file}.", demographics_id=first)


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

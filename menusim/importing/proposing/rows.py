"""Proposes the kind of study, what a row holds, and the columns of ids."""

import re

import numpy as np

from menusim.core.arrays import Ints
from menusim.core.names import id_key, name_key, quoted
from menusim.importing import vocabulary
from menusim.importing.columns import column_of
from menusim.importing.mapping import Rows
from menusim.importing.own_layout import preset_for
from menusim.importing.proposing.draft import Draft
from menusim.importing.vocabulary import ITEM_COLUMN, LIGHTHOUSE, LOGITR, QUALTRICS
from menusim.study.pick_one.study import MAX_CONCEPTS
from menusim.tables.cells import flag_of
from menusim.tables.table import Table

# Ids come early, and a row for each item needs few columns.
FIRST_COLUMNS, MOST_LONG_COLUMNS = 4, 40
ROW_IDS = ("id", "record", "case", "serial", "uuid")


def propose_rows(draft: Draft) -> None:
    table, design = draft.table, draft.tables.design
    draft.source = _source(draft)
    preset = None if design else preset_for(table)
    if preset and draft.given.isdisjoint({"rows", "respondent", "task"}) and (preset.kind == "menu" or not draft.menu):
        draft.set(kind=preset.kind, rows=preset.rows)
        draft.set(**{field: draft.find([getattr(preset, field) or ""]) for field in ("respondent", "task", "option")})
        return
    task = draft.find(vocabulary.TASK)
    _propose_respondent(draft, task)
    if design is not None:
        _propose_version(draft, design)
    draft.set(kind="menu" if draft.menu is not None or _looks_like_menu(draft) else "pick-one")
    options = vocabulary.ITEM + vocabulary.CONCEPT if draft.mapping.kind == "menu" else vocabulary.CONCEPT
    option = draft.find(options, design) or _column_of_items(draft, design or table)
    respondent = draft.find([draft.mapping.respondent or ""])
    guessed_task = None if task or not respondent else _column_of_tasks(draft, respondent, option)
    draft.set(rows=_rows(draft, respondent, task, option or guessed_task))
    if design is not None or draft.mapping.rows == "option":
        draft.set(option=option)
    if task is not None or draft.mapping.rows == "respondent":
        draft.set(task=task if draft.mapping.rows != "respondent" else None)
    elif draft.mapping.rows == "option":
        draft.set(guessed_task and f"{quoted(guessed_task)} is taken as the task.", task=guessed_task)
    elif draft.has_repeated_ids:
        draft.set("No column names the task, so each respondent's rows are numbered in order.", task=None)


def propose_holdouts(draft: Draft) -> None:
    """The tasks that the design holds out in every version. Call it once the tasks are known."""
    design, mapping = draft.tables.design, draft.mapping
    if design is None or mapping.design_task is None or (at := design.find("holdout_task")) is None:
        return
    tasks = column_of(design, *design.require(mapping.design_task)).lookup(id_key, object)
    is_held = column_of(design, at).lookup(flag_of) == 1
    held = {*tasks[is_held]} - {*tasks[~is_held]}
    draft.set(holdout_tasks=tuple(task for task in draft.frame().task.distinct() if id_key(task) in held))


def _rows(draft: Draft, respondent: str | None, task: str | None, option: str | None) -> Rows:
    """`option` is a column which suggests that a task has several rows."""
    table, has_design = draft.table, draft.tables.design is not None
    has_options = not has_design and option is not None and _repeats(draft, option)
    is_wide_menu = draft.mapping.kind == "menu" and sum(bool(ITEM_COLUMN.fullmatch(each)) for each in table.header) > 1
    if task is None and (respondent is None or not _repeats(draft, respondent)):
        has_answer = not has_design and choice_column(draft) is not None
        if has_answer and has_options and respondent is None:
            return "option"
        has_items = draft.menu is not None and not has_design and all(map(draft.has, draft.menu.names))
        is_one_task = has_answer or has_items or (is_wide_menu and not has_design and not _has_task_numbers(table))
        return "task" if is_one_task else "respondent"
    ids = [name for name in (respondent, task) if name]
    if has_design:
        return "option" if len(ids) == 2 and _repeats(draft, *ids) else "task"
    if is_wide_menu:
        return "task"
    has_runs = task is not None and _repeats(draft, *ids) and (respondent or _runs(draft, task) <= len(table) / 2)
    return "option" if option or has_runs or (task is None and _has_one_yes_each(draft, ids[0])) else "task"


def choice_column(draft: Draft) -> str | None:
    """The one that is named like a choice, or whose values are each in the names of other columns, as bus is."""
    if (found := draft.find(vocabulary.CHOSEN)) or draft.menu is not None:
        return found
    words = {word for name in draft.table.header for word in re.split(r"[\W_]+", name.casefold()) if word != name}

    def names_columns(name: str) -> bool:
        texts = draft.texts(name)
        return 1 < len(texts) <= MAX_CONCEPTS and all(text.casefold() in words and text.isalpha() for text in texts)

    return draft.only(names_columns)


def _has_one_yes_each(draft: Draft, respondent: str) -> bool:
    if (name := draft.find(vocabulary.CHOSEN)) is None or not draft.holds_flags(name):
        return False
    people, answers = (column_of(draft.table, draft.table.header.index(each)) for each in (respondent, name))
    return bool(np.bincount(people.numbered()[0], answers.lookup(flag_of) == 1).max() == 1)


def _has_task_numbers(table: Table) -> bool:
    """Whether every column of prices has a number beside its item."""
    rests = [match[3] for name in table.header if (match := ITEM_COLUMN.fullmatch(name))]
    return all(re.search(r"\d", rest) and not rest.isdecimal() for rest in rests)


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
    elif task and not name:
        draft.set("No column holds the respondent's id, so each task is taken as another person's.", respondent=None)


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


def _column_of_tasks(draft: Draft, respondent: str, option: str | None) -> str | None:
    """The first column whose values come in runs within an interview, as a task's number does over its options."""
    # Where nobody has an option twice, each has one task.
    if not _repeats(draft, respondent) or (option and draft.has(option) and not _has_twins(draft, respondent, option)):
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
    design_version = draft.find(vocabulary.VERSION, design) or draft.only(vocabulary.VERSION_WORD.search, design)
    if not (version and design_version) and (own_id := draft.find(vocabulary.RESPONDENT, design)):
        version, design_version = draft.mapping.respondent, own_id  # Each respondent has their own design.
    draft.set(version=version, design_version=design_version, design_task=draft.find(vocabulary.TASK, design))


def _source(draft: Draft) -> str | None:
    table = draft.table
    if table.format == "cho":
        return "Sawtooth .cho"
    if draft.has("sys_RespNum"):
        return LIGHTHOUSE
    has_own_columns = draft.has("Status") and sum(map(draft.has, ("ResponseId", "StartDate", "Finished"))) > 1
    if has_own_columns or (table.format != "spss" and table.descriptions):
        return QUALTRICS
    return LOGITR if draft.has("altID") or draft.has("obsID") else None


def _looks_like_menu(draft: Draft) -> bool:
    """A menu has an answer for each price, or a design that needs no row for each concept."""
    design = draft.tables.design
    table = design or draft.table
    if draft.find(vocabulary.CONCEPT, table):
        return False
    if draft.find(vocabulary.ITEM, table) and draft.find(vocabulary.PRICE, table):
        return True
    prices = [name for name in table.header if vocabulary.PRICE_WORD.search(name)]
    if design is not None:
        return max(draft.screens().values(), default=0) == 1
    kinds = [match[1].lower() for name in table.header if (match := ITEM_COLUMN.fullmatch(name))]
    ticks = [name for name in table.header if vocabulary.CHOSEN_WORD.search(name) and name not in prices]
    ticks = ticks or _ticks_beside(draft, prices)
    has_one_choice = draft.find(vocabulary.CHOSEN) is not None
    return min(kinds.count("price"), kinds.count("chosen")) > 1 or (
        len(prices) > 1 and 3 * len(ticks) > 2 * len(prices) and not has_one_choice
    )


def _ticks_beside(draft: Draft, prices: list[str]) -> list[str]:
    """Numbered columns of yeses and noes that end in the same item's name as one of the prices."""

    def last_word(name: str) -> str:
        return re.split(r"[\W_]+", name)[-1]

    items = {word for word in map(last_word, prices) if len(word) > 1 and word.isalpha()}
    names = [name for name in draft.table.header if last_word(name) in items and name not in prices]
    ticks = [name for name in names if not vocabulary.SHOWN_WORD.search(name) and draft.holds_flags(name)]
    return ticks if ticks and choice_column(draft) is None and all(re.search(r"\d", name) for name in ticks) else []


def _groups(draft: Draft, *names: str) -> Ints:
    """[row]: equal where these columns are."""
    groups = np.zeros(len(draft.table), np.int64)
    for name in names:
        groups = groups * len(draft.table.values) + draft.table.codes[:, draft.table.header.index(name)]
    return groups


def _repeats(draft: Draft, *names: str) -> bool:
    """Whether most rows share these columns' values with another row. A few repeats are faults, not a layout."""
    return len(np.unique(_groups(draft, *names))) <= len(draft.table) * 2 / 3


def _has_twins(draft: Draft, *names: str) -> bool:
    return len(np.unique(_groups(draft, *names))) < len(draft.table)


def _runs(draft: Draft, *names: str) -> int:
    return int(np.count_nonzero(np.diff(_groups(draft, *names)))) + 1


def _in_runs(draft: Draft, *names: str) -> bool:
    """Whether the columns change only to values that they have not had, as an id does."""
    return _runs(draft, *names) == len(np.unique(_groups(draft, *names))) > 1

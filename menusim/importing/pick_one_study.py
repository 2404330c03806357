"""Reads a pick-one study from a table with a row for each concept."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from menusim.core.arrays import Bools, Ints
from menusim.core.errors import InputError
from menusim.core.names import header_key, quoted
from menusim.core.numbers import DecimalMark
from menusim.importing.concept_columns import ConceptColumns
from menusim.importing.respondents import SHARED_COLUMNS, Interviews
from menusim.study.pick_one.study import (
    MAX_CONCEPTS,
    MAX_VALUES,
    NO_CONCEPT,
    NOT_ASKED,
    Attribute,
    PickOneStudy,
    PickOneTasks,
)
from menusim.tables.cells import BLANK_FLAG, Cells
from menusim.tables.sources import Source
from menusim.tables.table import Table, read_table

REQUIRED_COLUMNS = ("respondent", "task", "concept", "chosen")
# Optional columns whose names are also those of common attributes.
ALSO_ATTRIBUTES = ("weight", "seconds")


@dataclass(frozen=True, eq=False)
class ProfileReading:
    study: PickOneStudy
    notes: tuple[str, ...]  # what in the file was left out or assumed
    rows: Ints  # each task's first row in the file


def read_profiles(source: Source, decimal_mark: DecimalMark | None = None) -> ProfileReading:
    """Raises `InputError` with every problem found. `decimal_mark` settles numbers such as 1.250."""
    return profiles_from(read_table(source, REQUIRED_COLUMNS), decimal_mark)


def profiles_from(
    table: Table,
    decimal_mark: DecimalMark | None = None,
    *,
    levels: Mapping[str, Sequence[str]] | None = None,
    variables: Sequence[str] | None = None,
) -> ProfileReading:
    """A column in `levels` is categorical even if it holds numbers, and its levels start in the given order.

    `variables` describe respondents. By default those are the columns that never differ within a respondent.
    """
    if table.find("concept") is None and table.find("item") is not None:
        raise InputError(table.header_problem("These look like answers to a menu. Give the menu file too."))
    table.require(*REQUIRED_COLUMNS)
    interviews, columns = _start(table, decimal_mark)
    columns.discover(levels or {}, variables)
    return _finish(interviews, columns, answers=True)


def profiles_like(
    table: Table, attributes: Sequence[Attribute], none_option: bool, decimal_mark: DecimalMark | None = None
) -> PickOneStudy:
    """Tasks with the attributes of an earlier study. Their choices are not read, and need not be there."""
    table.require(*REQUIRED_COLUMNS[:3])
    interviews, columns = _start(table, decimal_mark, [each.name for each in attributes])
    columns.expect(attributes, none_option)
    return _finish(interviews, columns, answers=False).study


def _start(
    table: Table, decimal_mark: DecimalMark | None, attributes: Sequence[str] = ()
) -> tuple[Interviews, ConceptColumns]:
    cells = Cells(table, decimal_mark)
    interviews = Interviews(cells)
    columns = ConceptColumns(cells, interviews)
    claimed = [
        column
        for name in ALSO_ATTRIBUTES
        if (column := table.find(name)) is not None
        and (name in map(header_key, attributes) or columns.differs_in_most_tasks(column))
    ]
    for column in claimed:
        columns.notes.append(f"{quoted(table.header[column])} differs between concepts, so it is an attribute.")
    interviews.table = replace(
        table, header=tuple("" if at in claimed else name for at, name in enumerate(table.header))
    )
    reserved = {interviews.table.find(name) for name in (*SHARED_COLUMNS, *REQUIRED_COLUMNS, "would_buy")}
    columns.candidates = [column for column in range(len(table.header)) if column not in reserved]
    return interviews, columns


def _finish(interviews: Interviews, columns: ConceptColumns, answers: bool) -> ProfileReading:
    cells, table, task_of_row = columns.cells, columns.cells.table, interviews.task_of_row
    count = len(interviews.task_ids)
    _check_concepts(interviews, columns, answers)
    flags = _choices(interviews) if answers else np.zeros(len(table), dtype=bool)
    would_buy = _second_answers(interviews, columns.is_none) if answers else np.full(count, NOT_ASKED)
    respondents = interviews.respondents(columns.variables)
    holdout, seconds = interviews.task_holdouts(), interviews.task_seconds()
    cells.check()

    rows = np.flatnonzero(~columns.is_none)
    rows = rows[np.argsort(task_of_row[rows], kind="stable")]
    task = task_of_row[rows]
    place = np.arange(len(rows)) - np.searchsorted(task, task)
    shape = (count, int(place.max()) + 1)
    if shape[0] * shape[1] * len(columns.attributes) > MAX_VALUES:
        message = f"Tasks times concepts times attributes is over {MAX_VALUES:,}. Import fewer respondents."
        raise InputError(table.problem(message))
    values = np.full((*shape, len(columns.attributes)), np.nan)
    for index, of_rows in enumerate(columns.values):
        values[task, place, index] = of_rows[rows]
    concepts, none = np.full(shape, NO_CONCEPT, dtype=np.int32), np.full(count, NO_CONCEPT, dtype=np.int32)
    concepts[task, place] = columns.concept_of_row[rows]
    none[task_of_row[columns.is_none]] = columns.concept_of_row[columns.is_none]
    chosen = np.zeros(shape, dtype=bool)
    chosen[task, place] = flags[rows]
    tasks = PickOneTasks(
        interviews.respondent_of_task,
        interviews.task_ids,
        holdout,
        seconds,
        values,
        concepts,
        none,
        chosen,
        would_buy.astype(np.int8),
    )
    study = PickOneStudy(tuple(columns.attributes), tuple(columns.concept_names), respondents, tasks)
    return ProfileReading(study, (*columns.notes, *interviews.notes), table.row_numbers[interviews.first_row_of_task])


def _report_tasks(interviews: Interviews, bad: Bools, column: int, message: str) -> None:
    """Once for each bad task, at its first row. `message` completes a sentence about the task."""
    rows = np.zeros(len(interviews.task_of_row), dtype=bool)
    rows[interviews.first_row_of_task[bad]] = True
    interviews.cells.report(rows, [column], lambda _, row: f"In {interviews.describe(row)}, {message}")


def _check_concepts(interviews: Interviews, columns: ConceptColumns, answers: bool) -> None:
    table, task_of_row, column = columns.cells.table, interviews.task_of_row, columns.concept_column
    pairs = task_of_row * len(columns.concept_names) + columns.concept_of_row
    _, first_rows, pair_of_row = np.unique(pairs, return_index=True, return_inverse=True)
    earlier = first_rows[pair_of_row]
    columns.cells.report(
        earlier != np.arange(len(table)),
        [column],
        lambda text, row: (
            f"This repeats concept {quoted(text)} in {interviews.describe(row)}, from row "
            f"{table.row_numbers[earlier[row]]}. Remove one row, or give each task its own number."
        ),
    )
    columns.cells.check()
    sizes, nones = np.bincount(task_of_row), np.bincount(task_of_row, columns.is_none)
    if sizes.max() > MAX_CONCEPTS:
        message = f"there are more than {MAX_CONCEPTS} concepts. Give each task its own number."
        _report_tasks(interviews, sizes > MAX_CONCEPTS, column, message)
    _report_tasks(
        interviews, nones > 1, column, "more than one concept has no attributes. Keep one as the none option."
    )
    too_few = sizes - nones < 1
    if answers and table.find("would_buy") is None:
        too_few |= sizes < 2
    _report_tasks(interviews, too_few, column, "there is nothing to choose between. Add its other concepts.")


def _choices(interviews: Interviews) -> Bools:
    (column,) = interviews.table.require("chosen")
    earlier_problems = len(interviews.cells.problems)
    chosen = interviews.cells.flags([column])[:, 0] == 1
    if len(interviews.cells.problems) == earlier_problems:
        counts = np.bincount(interviews.task_of_row, chosen)
        remedy = "Mark one with 1, or remove the task. If 'none of these' was an answer, add a concept named none."
        _report_tasks(interviews, counts == 0, column, f"no concept is chosen. {remedy}")
        _report_tasks(interviews, counts > 1, column, "more than one concept is chosen. Keep one, or remove the task.")
    return np.asarray(chosen)


def _second_answers(interviews: Interviews, is_none: Bools) -> Ints:
    """A yes on any row of a task counts, so the column may repeat the answer or mark the chosen concept."""
    task_of_row = interviews.task_of_row
    if (column := interviews.table.find("would_buy")) is None:
        return np.full(len(interviews.task_ids), NOT_ASKED)
    flags = interviews.cells.flags([column])[:, 0]
    asked, yes = (np.bincount(task_of_row, each) > 0 for each in (flags != BLANK_FLAG, flags == 1))
    both = asked & (np.bincount(task_of_row, is_none) > 0)
    _report_tasks(interviews, both, column, "there is both a none option and a second question. Remove one of them.")
    _report_tasks(
        interviews, ~asked & (np.bincount(task_of_row) < 2), column, "there is nothing to choose between. Remove it."
    )
    return np.where(asked, yes, NOT_ASKED)

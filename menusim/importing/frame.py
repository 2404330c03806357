"""An export's responses with a row for each task, or each option, however the file holds them."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property

import numpy as np

from menusim.core.arrays import Bools, Ints
from menusim.core.errors import InputError, Problem
from menusim.core.names import name_key, quoted, respelled
from menusim.core.wording import counted
from menusim.importing.columns import (
    NO_ROW,
    Column,
    column_of,
    counting_column,
    first_of_groups,
    interleaved,
    listed_column,
    places_in_groups,
)
from menusim.importing.files import Tables
from menusim.importing.mapping import Columns, Mapping, mapping_error
from menusim.importing.patterns import filled, for_each_task
from menusim.importing.personal import personal_columns, pseudonym
from menusim.tables.cells import flag_of
from menusim.tables.sources import MAX_CELLS, MAX_ROWS
from menusim.tables.table import Table

# Whether to keep an SPSS value's label. Otherwise the cell gets the code behind it.
LabelTest = Callable[[str], bool]


def any_label(_: str) -> bool:
    return True


def no_label(_: str) -> bool:
    return False


class Frame:
    """Faults in cells are collected. Those in the tasks that are `kept` become its `problems`."""

    def __init__(self, tables: Tables, mapping: Mapping) -> None:
        self.tables, self.mapping, self.table = tables, mapping, tables.responses
        self.notes: list[str] = []
        self.used: set[tuple[Table, int]] = set()
        self.personal = cache(personal_columns)
        self._faults: list[tuple[Column, Bools, Callable[[str, int], str]]] = []
        self.problems: list[Problem] = []
        self._cells_made = 0
        if mapping.rows == "respondent" and not mapping.tasks:
            raise mapping_error("A row holds a whole interview, so list its tasks, such as 1, 2, 3.", "tasks")
        self.task_names = mapping.tasks if mapping.rows == "respondent" else ()
        self.repeats = max(len(self.task_names), 1)
        if len(self) > MAX_ROWS:
            raise InputError(self.table.problem(f"There are more than {MAX_ROWS:,} tasks. Import fewer respondents."))
        self.source_rows = np.arange(len(self)) // self.repeats
        self.beside = Column(np.zeros(len(self), np.int32), [""], lambda row: (self.table, row // self.repeats, None))

    def __len__(self) -> int:
        return len(self.table) * self.repeats

    def read(self, table: Table, name: str, keep_label: LabelTest = any_label) -> Column:
        (at,) = table.require(name)
        self.used.add((table, at))
        column = column_of(table, at)
        codes, missing = table.label_codes.get(table.header[at], {}), {*self.mapping.missing}
        if not missing and (not codes or keep_label is any_label):
            return column

        def cell(text: str) -> str | None:
            if text in missing or codes.get(text) in missing:
                return ""
            return None if keep_label(text) else codes.get(text)

        return column.convert(cell)

    def make_room(self, cells: int) -> None:
        self._cells_made += cells
        if self._cells_made > 2 * MAX_CELLS:
            raise InputError(self.table.problem("The mapping makes too large a table. Import fewer respondents."))

    def names(self, columns: Columns, field: str, **parts: str) -> list[str]:
        return [filled(name, **parts) for name in for_each_task(columns, self.task_names, field)]

    def has(self, columns: Columns, field: str, **parts: str) -> bool:
        return any(self.table.find(name) is not None for name in self.names(columns, field, **parts))

    def column(
        self, columns: Columns, field: str, keep_label: LabelTest = any_label, optional: bool = False, **parts: str
    ) -> Column:
        """An `optional` column is empty in the tasks that lack it."""
        self.make_room(len(self))
        nothing = Column(np.zeros(len(self.table), np.int32), [""], lambda row: (self.table, row, None))
        found = [
            nothing if optional and self.table.find(name) is None else self.read(self.table, name, keep_label)
            for name in self.names(columns, field, **parts)
        ]
        return found[0] if len(found) == 1 else interleaved(found)

    def about_respondent(self, name: str, field: str, keep_label: LabelTest = any_label) -> Column:
        """From the responses or, if they lack the column, from the demographics."""
        demographics = self.tables.demographics
        if demographics is None or self.has(name, field) or demographics.find(name) is None:
            return self.column(name, field, keep_label)
        self.make_room(len(self))
        return self.read(demographics, name, keep_label).take(self.demographic_rows)

    @cached_property
    def has_personal_ids(self) -> bool:
        ids = ((self.table, self.mapping.respondent), (self.tables.demographics, self.mapping.demographics_id))
        return any(table and name and table.find(name) in self.personal(table) for table, name in ids)

    def ids(self, table: Table, name: str) -> Column:
        column = self.read(table, name)
        return column.convert(pseudonym) if self.has_personal_ids else column

    @cached_property
    def respondent(self) -> Column:
        if self.mapping.respondent is not None:
            ids = self.ids(self.table, self.mapping.respondent)
            return ids if self.repeats == 1 else ids.take(self.source_rows)
        if self.mapping.rows != "respondent":
            raise mapping_error("No column holds the respondent's id. Add 'respondent', or map one.", "respondent")
        return counting_column(self.source_rows, self.beside)

    @cached_property
    def task(self) -> Column:
        if self.task_names:
            return listed_column(self.task_names, np.arange(len(self)) % self.repeats, self.beside)
        if self.mapping.task is not None:
            return self.column(self.mapping.task, "task")
        if self.mapping.rows == "option":
            raise mapping_error("No column holds the task's id. Add 'task', or map one.", "task")
        return counting_column(places_in_groups(self.respondent.numbered()[0]), self.beside)

    @cached_property
    def task_of_row(self) -> Ints:
        if self.mapping.rows != "option":
            return np.arange(len(self))
        tasks, names = self.task.numbered()
        return np.unique(self.respondent.numbered()[0] * len(names) + tasks, return_inverse=True)[1]

    def in_task(self, rows: Bools) -> Bools:
        """[row]: whether any row of the same task is among `rows`."""
        if self.mapping.rows != "option" or rows.all():
            return rows
        return np.asarray((np.bincount(self.task_of_row, rows) > 0)[self.task_of_row])

    @cached_property
    def demographic_rows(self) -> Ints:
        table = self.tables.demographics
        if table is None or self.mapping.demographics_id is None:
            raise mapping_error("Name the column of the demographics that holds the id.", "demographics_id")
        ids = self.ids(table, self.mapping.demographics_id)
        positions, keys = ids.numbered()
        firsts = first_of_groups(positions)
        repeated = (firsts[positions] != np.arange(len(ids))) & ~ids.blank
        if repeated.any():
            raise InputError(ids.problems(repeated, lambda text, _: f"{quoted(text)} has an earlier row. Keep one."))
        row_of = dict(zip(respelled(keys, self.respondent.distinct()), firsts.tolist(), strict=True))
        rows = self.respondent.lookup(lambda text: row_of.get(text, NO_ROW))
        absent = self.respondent.take(np.flatnonzero(rows == NO_ROW)).distinct()
        if (rows == NO_ROW).all():
            message = f"No id here is in the responses, which have {quoted(self.respondent.text(0))}. Check the column."
            raise InputError(table.header_problem(message, table.find(self.mapping.demographics_id)))
        if absent:
            self.notes.append(
                f"{table.file} has no row for {counted(len(absent), 'respondent')}, such as {quoted(absent[0])}."
            )
        return rows

    @cached_property
    def finished(self) -> Bools:
        if self.mapping.finished is None:
            return np.ones(len(self), dtype=bool)
        return self._has_one_of(self.mapping.finished, "finished", self.mapping.finished_values)

    def _has_one_of(self, name: str, field: str, values: Sequence[str]) -> Bools:
        """[row]: whether the respondent has one of the values on any row. With none given, a yes counts."""
        keys = set(map(name_key, values))

        def matches(text: str) -> bool:
            return name_key(text) in keys if keys else flag_of(text) == 1

        people, found = self.respondent.numbered()[0], self.about_respondent(name, field, matches).lookup(matches, bool)
        return np.asarray((np.bincount(people, found) > 0)[people])

    def _people_in(self, rows: Bools) -> int:
        return len(self.respondent.take(np.flatnonzero(rows)).numbered()[1])

    def report(self, column: Column, bad: Bools, message: Callable[[str, int], str]) -> None:
        if bad.any():
            self._faults.append((column, bad, message))

    def kept(self, answered: Bools) -> Bools:
        """[row]: what goes into the study, given the rows of the tasks that were answered."""
        wanted = self.finished | self.mapping.keep_unfinished
        if not wanted.all():
            self.notes.append(f"Left out {counted(self._people_in(~wanted), 'unfinished interview')}.")
        for name, values in self.mapping.leave_out.items():
            texts = (values,) if isinstance(values, str) else values
            if (unwanted := wanted & self._has_one_of(name, "leave_out", texts)).any():
                who = counted(self._people_in(unwanted), "interview")
                self.notes.append(f"Left out {who} whose {quoted(name)} is {' or '.join(map(quoted, texts))}.")
                wanted &= ~unwanted
        kept = answered & wanted
        if (skipped := wanted & ~answered).any():
            people, _ = self.respondent.numbered()
            silent = len(np.setdiff1d(people[skipped], people[kept]))
            ending = f", and with them {counted(silent, 'respondent')} who answered none" if silent else ""
            self.notes.append(
                f"Left out {counted(len(np.unique(self.task_of_row[skipped])), 'unanswered task')}{ending}."
            )
        self.problems = [each for column, bad, message in self._faults for each in column.problems(bad & kept, message)]
        if not kept.any():
            why = "No task has an answer" if wanted.any() else "Every interview is unfinished or left out"
            raise InputError(self.table.problem(f"{why}. Check the columns that the mapping names."))
        return np.asarray(kept)

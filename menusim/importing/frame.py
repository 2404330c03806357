"""An export's responses with a row for each task, or each option, however the file holds them."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from menusim.core.arrays import Bools, Ints
from menusim.core.errors import InputError
from menusim.core.names import id_key, quoted, respelled
from menusim.core.pseudonyms import pseudonym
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
from menusim.importing.personal import personal_columns
from menusim.tables.sources import MAX_CELLS, MAX_ROWS
from menusim.tables.table import Table

# Whether to keep an SPSS value's label. Otherwise the cell gets the code behind it.
LabelTest = Callable[[str], bool]


def any_label(_: str) -> bool:
    return True


def no_label(_: str) -> bool:
    return False


class Frame:
    """Finds the columns that a mapping names. It never changes, so the proposal and the reader can both ask it."""

    def __init__(self, tables: Tables, mapping: Mapping, secret: str | None) -> None:
        self.tables, self.mapping, self.table = tables, mapping, tables.responses
        self.secret = secret
        self.task_names = mapping.tasks if mapping.rows == "respondent" else ()
        self.repeats = max(len(self.task_names), 1)
        if len(self) > MAX_ROWS:
            raise InputError(self.table.problem(f"There are more than {MAX_ROWS:,} tasks. Import fewer respondents."))
        self.source_rows = np.arange(len(self)) // self.repeats
        self.beside = Column(np.zeros(len(self), np.int32), [""], lambda row: (self.table, row // self.repeats, None))

    def __len__(self) -> int:
        return len(self.table) * self.repeats

    def read(self, table: Table, name: str, field: str, keep_label: LabelTest = any_label) -> Column:
        (at,) = table.require(name)
        column = replace(column_of(table, at), sources={(table, at): field})
        codes, missing = table.label_codes.get(table.header[at], {}), {*self.mapping.missing}
        user_missing = table.user_missing.get(table.header[at], ())
        if not (missing or user_missing) and (not codes or keep_label is any_label):
            return column

        def cell(text: str) -> str | None:
            if text in missing or codes.get(text) in missing:
                return ""
            # SPSS files often mark an answer such as "None of these" as missing. It stays if the field knows it.
            if text in user_missing and (keep_label is any_label or not keep_label(text)):
                return ""
            return None if keep_label(text) else codes.get(text)

        return column.convert(cell)

    def check_room(self, columns: int, rows: int | None = None) -> None:
        """Before that many columns are made."""
        if columns * (rows or len(self)) > MAX_CELLS:
            raise InputError(self.table.problem("The mapping makes too large a table. Import fewer respondents."))

    def names(self, columns: Columns, field: str, **parts: str) -> list[str]:
        return [filled(name, **parts) for name in for_each_task(columns, self.task_names, field)]

    def found(self, columns: Columns, field: str, **parts: str) -> Bools:
        """[task name]: whether the responses have its column."""
        return np.array([self.table.find(name) is not None for name in self.names(columns, field, **parts)])

    def column(
        self, columns: Columns, field: str, keep_label: LabelTest = any_label, optional: bool = False, **parts: str
    ) -> Column:
        """An `optional` column is empty in the tasks that lack it."""
        names = self.names(columns, field, **parts)
        if not optional:
            self.table.require(*dict.fromkeys(names))
        nothing = Column(np.zeros(len(self.table), np.int32), [""], lambda row: (self.table, row, None))
        found = [
            nothing if self.table.find(name) is None else self.read(self.table, name, field, keep_label)
            for name in names
        ]
        return found[0] if len(found) == 1 else interleaved(found)

    def constant(self, value: str | float) -> Column:
        return Column(np.ones(len(self), np.int32), ["", value], self.beside.origin)

    def about_respondent(self, name: str, field: str, keep_label: LabelTest = any_label) -> Column:
        """From the responses or, if they lack the column, from the demographics."""
        demographics = self.tables.demographics
        if demographics is None or self.found(name, field).any() or demographics.find(name) is None:
            return self.column(name, field, keep_label)
        return self.read(demographics, name, field, keep_label).take(self.demographic_rows)

    @cached_property
    def id_columns(self) -> dict[Table, int | None]:
        """For each table that is about respondents, the column of their ids."""
        tables, mapping = self.tables, self.mapping
        named = (
            (tables.responses, mapping.respondent),
            (tables.demographics, mapping.demographics_id),
            (tables.design if mapping.designs_are_personal else None, mapping.design_version),
        )
        return {table: table.find(name) if name else None for table, name in named if table is not None}

    @cached_property
    def personal(self) -> dict[Table, dict[int, str]]:
        """For each of those, why some of its columns are personal."""
        return {table: personal_columns(table, at) for table, at in self.id_columns.items()}

    @cached_property
    def has_personal_ids(self) -> bool:
        return any(at in self.personal[table] for table, at in self.id_columns.items())

    def ids(self, table: Table, name: str, field: str) -> Column:
        column = self.read(table, name, field)
        return column.convert(lambda text: pseudonym(text, self.secret)) if self.has_personal_ids else column

    @cached_property
    def respondent(self) -> Column:
        """Without an id, each row is a respondent or, where a row is an option, each task."""
        mapping = self.mapping
        if mapping.respondent is not None:
            ids = self.ids(self.table, mapping.respondent, "respondent")
            return ids if self.repeats == 1 else ids.take(self.source_rows)
        if mapping.rows != "option":
            return counting_column(self.source_rows, self.beside)
        if mapping.task is not None:
            return counting_column(np.cumsum(np.diff(self.task.labels[0], prepend=0) != 0), self.beside)
        if mapping.option is None:
            raise mapping_error("No column holds the respondent's id. Add 'respondent', or map one.", "respondent")
        return counting_column(_rounds(self.column(mapping.option, "option").numbered(id_key)[0]), self.beside)

    @cached_property
    def task(self) -> Column:
        if self.task_names:
            return listed_column(self.task_names, np.arange(len(self)) % self.repeats, self.beside)
        if self.mapping.task is not None:
            return self.column(self.mapping.task, "task")
        if self.mapping.rows == "option":
            return self.constant("1")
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
    def demographic_ids(self) -> Column:
        table = self.tables.demographics
        if table is None or self.mapping.demographics_id is None:
            raise mapping_error("Name the column of the demographics that holds the id.", "demographics_id")
        return self.ids(table, self.mapping.demographics_id, "demographics_id")

    @cached_property
    def demographic_rows(self) -> Ints:
        """[row]: the respondent's row in the demographics, or NO_ROW."""
        ids = self.demographic_ids
        positions, keys = ids.numbered()
        firsts = first_of_groups(positions)
        repeated = (firsts[positions] != np.arange(len(ids))) & ~ids.blank
        if repeated.any():
            raise InputError(ids.problems(repeated, lambda text, _: f"{quoted(text)} has an earlier row. Keep one."))
        row_of = dict(zip(respelled(keys, self.respondent.distinct()), firsts.tolist(), strict=True))
        rows = self.respondent.lookup(lambda text: row_of.get(text, NO_ROW))
        if (rows == NO_ROW).all():
            message = f"No id here is in the responses, which have {quoted(self.respondent.text(0))}. Check the column."
            raise InputError(ids.header_problem(message))
        return rows


def _rounds(options: Ints) -> Ints:
    """[row]: numbers the stretches of rows in which no option comes twice."""
    rounds, seen, count = [], set[int](), 0
    for option in options.tolist():
        if option in seen:
            seen, count = set(), count + 1
        seen.add(option)
        rounds.append(count)
    return np.array(rounds)

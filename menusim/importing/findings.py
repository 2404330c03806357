"""What one reading finds out besides the study: problems, notes, and the fate of each column and row."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

import numpy as np

from menusim.core.arrays import Bools, Ints
from menusim.core.errors import InputError, Problem, in_file_order
from menusim.core.numbers import DecimalMark
from menusim.importing.columns import Column, Message, Place, cells_of
from menusim.importing.ledger import RowEntry
from menusim.tables.cells import Cells
from menusim.tables.table import Table

ROWS_IN_ENTRY = 10


class Findings:
    """The only thing that the steps of a reading write to. Problems are collected, to be reported together."""

    def __init__(self) -> None:
        self.problems: list[Problem] = []
        self.notes: list[str] = []
        self.uses: dict[Place, str] = {}  # the field of the mapping that a column fills
        self.left_out: dict[Place, str] = {}  # why, where a step knows
        self.rows: list[RowEntry] = []
        self._suspects: list[tuple[Column, Bools, Message, Ints | None]] = []

    def use(self, column: Column) -> Column:
        self.uses = column.sources | self.uses
        return column

    def leave_out(self, places: Iterable[Place], why: str) -> None:
        for place in places:
            self.uses.pop(place, None)
            self.left_out[place] = why

    def has_fate(self, place: Place) -> bool:
        return place in self.uses or place in self.left_out

    def count_rows(
        self, table: Table, rows: Ints, fate: str, used: bool = False, unit: Literal["row", "task"] = "row"
    ) -> None:
        """`rows` has the table's row for each thing that is counted."""
        firsts = [] if used else table.row_numbers[np.unique(rows)[:ROWS_IN_ENTRY]].tolist()
        if len(rows):
            self.rows.append(
                RowEntry(file=table.file, count=len(rows), unit=unit, used=used, fate=fate, first_rows=firsts)
            )

    def report(self, column: Column, bad: Bools, message: Message) -> None:
        self.problems += column.problems(bad, message)

    def suspect(self, column: Column, bad: Bools, message: Message, causes: Ints | None = None) -> None:
        """A fault that counts only in rows of the frame that are kept. Rows with equal `causes` get one message."""
        if bad.any():
            self._suspects.append((column, bad, message, causes))

    def confirm(self, kept: Bools) -> None:
        for column, bad, message, causes in self._suspects:
            rows = np.flatnonzero(bad & kept)
            if causes is not None:
                rows = rows[np.unique(causes[rows], return_index=True)[1]]
            self.report(column, np.bincount(rows, minlength=len(kept)) > 0, message)
        self._suspects = []

    @contextmanager
    def cells(self, columns: Sequence[Column], decimal_mark: DecimalMark | None = None) -> Iterator[Cells]:
        """For reading flags and numbers from these columns, by position."""
        cells = cells_of(columns, decimal_mark)
        yield cells
        self.problems += cells.problems

    def check(self) -> None:
        """A cell that one step could not read reaches the next one empty, so only its first problem is told."""
        firsts: dict[object, Problem] = {}
        for problem in self.problems:
            firsts.setdefault(
                (problem.file, problem.row, problem.column) if problem.value is not None else problem, problem
            )
        if firsts:
            raise InputError(in_file_order(firsts.values()))

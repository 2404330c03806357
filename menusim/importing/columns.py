"""Columns that can be rearranged and recoded, and still know which cell of which file each entry came from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from menusim.core.arrays import Array, Bools, Ints
from menusim.core.errors import Problem
from menusim.core.numbers import DecimalMark
from menusim.tables.cells import Cells
from menusim.tables.sources import Cell, cell_text
from menusim.tables.table import EMPTY, Origin, Table

NO_ROW = -1

Place = tuple[Table, int]  # a column of a file
Message = Callable[[str, int], str]  # about a cell, from its text and its row


@dataclass(frozen=True, eq=False)
class Column:
    codes: Ints
    values: Sequence[Cell]  # the first is ""
    origin: Origin
    # The columns of the files that it was read from, each with the field of the mapping that names it.
    sources: dict[Place, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def _present(self) -> list[int]:
        return np.flatnonzero(np.bincount(self.codes)).tolist()

    @property
    def blank(self) -> Bools:
        return np.asarray(self.codes == EMPTY)

    @cached_property
    def labels(self) -> tuple[Ints, list[str]]:
        """Each row's position among the distinct texts, which are in order of first appearance."""
        first_row = np.full(max(self._present, default=0) + 1, len(self))
        np.minimum.at(first_row, self.codes, np.arange(len(self)))
        texts: dict[str, int] = {}
        positions = np.zeros(len(first_row), np.int32)
        for code in sorted(self._present, key=first_row.__getitem__):
            positions[code] = texts.setdefault(cell_text(self.values[code]), len(texts))
        return positions.take(self.codes), list(texts)

    def cells(self) -> list[Cell]:
        """The distinct cells that are not empty. A workbook's numbers are not text."""
        return [self.values[code] for code in self._present if code != EMPTY]

    def distinct(self) -> list[str]:
        """The texts of the cells that are not empty."""
        return list(dict.fromkeys(map(cell_text, self.cells())))

    def text(self, row: int) -> str:
        return cell_text(self.values[self.codes[row]])

    def lookup(self, meaning: Callable[[str], Any], dtype: DTypeLike = np.intp) -> Array:
        """[row]: what each cell's text means."""
        meanings = np.zeros(max(self._present, default=0) + 1, dtype)
        meanings[self._present] = [meaning(cell_text(self.values[code])) for code in self._present]
        return meanings.take(self.codes)

    def numbered(self, key: Callable[[str], str] = str) -> tuple[Ints, list[str]]:
        """Each row's position among the distinct keys."""
        keys: dict[str, int] = {}
        return self.lookup(lambda text: keys.setdefault(key(text), len(keys))), list(keys)

    def convert(self, change: Callable[[str], Cell | None]) -> "Column":
        """`change` returns None to keep a cell as it is."""
        values: dict[Cell, int] = {"": EMPTY}
        recode = np.zeros(max(self._present, default=0) + 1, np.int32)
        for code in self._present:
            changed = change(cell_text(self.values[code]))
            recode[code] = values.setdefault(self.values[code] if changed is None else changed, len(values))
        return Column(recode.take(self.codes), list(values), self.origin, self.sources)

    def take(self, rows: Ints) -> "Column":
        """NO_ROW gives an empty cell."""
        codes = self.codes.take(rows)
        codes[rows == NO_ROW] = EMPTY
        origin = self.origin
        return Column(codes, self.values, lambda row: origin(max(int(rows[row]), 0)), self.sources)

    def head(self, rows: int) -> "Column":
        return replace(self, codes=self.codes[:rows])

    def emptied(self, rows: Bools) -> "Column":
        return replace(self, codes=np.where(rows, EMPTY, self.codes)) if rows.any() else self

    def with_text(self, text: str, rows: Bools) -> "Column":
        codes = np.where(rows, len(self.values), self.codes.astype(np.int32))
        return replace(self, codes=codes, values=[*self.values, text])

    def problems(self, bad: Bools, message: Message) -> list[Problem]:
        if not bad.any():
            return []
        cells = cells_of([self])
        cells.report(bad, [0], message)
        return cells.problems

    def header_problem(self, message: str) -> Problem:
        table, _, column = self.origin(0)
        return table.header_problem(message, column)


def column_of(table: Table, column: int) -> Column:
    return Column(table.codes[:, column], table.values, lambda row: (table, row, column))


def listed_column(texts: Sequence[Cell], positions: Ints | Bools, beside: Column) -> Column:
    """A column that no file holds: `texts` by position. Its problems are placed where those of `beside` are."""
    codes = np.array([EMPTY if text == "" else code for code, text in enumerate(texts, 1)], np.int32)
    return Column(codes.take(positions), ["", *texts], beside.origin)


def _shared_values(columns: Sequence[Column]) -> tuple[Array, list[Cell]]:
    """[column, row]: the codes of all the columns, in one list of values."""
    values: list[Cell] = []
    offsets: dict[int, int] = {}
    codes = np.empty((len(columns), len(columns[0])), np.int32)
    for column, out in zip(columns, codes, strict=True):
        if id(column.values) not in offsets:
            offsets[id(column.values)] = len(values)
            values += column.values
        np.add(column.codes, offsets[id(column.values)], out=out, dtype=np.int32)
        out *= column.codes != EMPTY
    return codes, values


def interleaved(columns: Sequence[Column]) -> Column:
    """The first row of each column, then the second of each, and so on."""
    codes, values = _shared_values(columns)
    origins = [column.origin for column in columns]
    sources = {place: use for column in columns for place, use in column.sources.items()}
    return Column(codes.T.ravel(), values, lambda row: origins[row % len(origins)](row // len(origins)), sources)


def table_of(columns: dict[str, Column]) -> Table:
    codes, values = _shared_values(list(columns.values()))
    like = next(iter(columns.values())).origin(0)[0]
    return Table(
        like.file,
        tuple(columns),
        codes.T,
        values,
        like.row_numbers,
        like.header_row,
        delimiter=like.delimiter,
        origins=[column.origin for column in columns.values()],
    )


def cells_of(columns: Sequence[Column], decimal_mark: DecimalMark | None = None) -> Cells:
    return Cells(table_of({str(at): column for at, column in enumerate(columns)}), decimal_mark)


def first_of_groups(groups: Ints, among: Bools | None = None) -> Ints:
    """For each group, its first row of those in `among`, or NO_ROW."""
    rows = np.arange(len(groups)) if among is None else np.flatnonzero(among)
    firsts = np.full(int(groups.max(initial=0)) + 1, len(groups))
    np.minimum.at(firsts, groups[rows], rows)
    return np.where(firsts == len(groups), NO_ROW, firsts)


def places_in_groups(groups: Ints) -> Ints:
    """How many earlier rows have the same group."""
    order = np.argsort(groups, kind="stable")
    places = np.empty(len(groups), np.intp)
    places[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return places


def differs_in_groups(values: Array, given: Bools, groups: Ints) -> Bools:
    """[row]: whether its value is given, and is not the first one given in its group."""
    return np.asarray(given & (values != values[first_of_groups(groups, given)[groups]]))


def counting_column(places: Ints, beside: Column) -> Column:
    return listed_column([str(number + 1) for number in range(int(places.max()) + 1)], places, beside)

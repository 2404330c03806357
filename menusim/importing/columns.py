"""Columns that can be rearranged and recoded, and still know which cell of which file each entry came from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from menusim.core.arrays import Array, Bools, Ints
from menusim.core.errors import Problem
from menusim.tables.cells import Cells
from menusim.tables.sources import Cell, cell_text
from menusim.tables.table import EMPTY, Origin, Table

NO_ROW = -1


@dataclass(frozen=True, eq=False)
class Column:
    codes: Ints
    values: Sequence[Cell]  # the first is ""
    origin: Origin

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def _present(self) -> list[int]:
        return np.flatnonzero(np.bincount(self.codes)).tolist()

    @property
    def blank(self) -> Bools:
        return np.asarray(self.codes == EMPTY)

    def distinct(self) -> list[str]:
        """The texts of the cells that are not empty."""
        return list(dict.fromkeys(cell_text(self.values[code]) for code in self._present if code != EMPTY))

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
        return Column(recode.take(self.codes), list(values), self.origin)

    def take(self, rows: Ints) -> "Column":
        """NO_ROW gives an empty cell."""
        codes = self.codes.take(rows)
        codes[rows == NO_ROW] = EMPTY
        origin = self.origin
        return Column(codes, self.values, lambda row: origin(max(int(rows[row]), 0)))

    def head(self, rows: int) -> "Column":
        return replace(self, codes=self.codes[:rows])

    def emptied(self, rows: Bools) -> "Column":
        return replace(self, codes=np.where(rows, EMPTY, self.codes)) if rows.any() else self

    def problems(self, bad: Bools, message: Callable[[str, int], str]) -> list[Problem]:
        if not bad.any():
            return []
        cells = Cells(table_of({"": self}))
        cells.report(bad, [0], message)
        return cells.problems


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
    return Column(codes.T.ravel(), values, lambda row: origins[row % len(origins)](row // len(origins)))


def table_of(columns: dict[str, Column], like: Table | None = None, row_numbers: Ints | None = None) -> Table:
    codes, values = _shared_values(list(columns.values()))
    like = like or next(iter(columns.values())).origin(0)[0]
    return Table(
        like.file,
        tuple(columns),
        codes.T,
        values,
        like.row_numbers if row_numbers is None else row_numbers,
        like.header_row,
        delimiter=like.delimiter,
        origins=[column.origin for column in columns.values()],
    )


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


def counting_column(places: Ints, beside: Column) -> Column:
    return listed_column([str(number + 1) for number in range(int(places.max()) + 1)], places, beside)

"""The one reader that turns any uploaded file into a table.

A survey file repeats a few hundred values millions of times. So a table holds each distinct value once, and an array
of their codes. Whatever interprets cells works on the distinct values, and spreads the result with one lookup.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, islice

import numpy as np

from menusim.arrays import Ints
from menusim.errors import InputError, Problem
from menusim.reading.names import header_key, quoted, suggestion
from menusim.reading.sources import Cell, File, Sheet, Source, open_source, sheets_of

MAX_ROWS = 12_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 100_000_000
HEADER_SEARCH_ROWS = 50
CELLS_IN_CHUNK = 20_000
EMPTY = 0
# Invisible characters, and the apostrophe that keeps a spreadsheet from running a cell as a formula.
_NOT_CONTENT = re.compile(r"[\ufeff\u200b\u2060\x00\x1a]|^'(?=[=+\-@])")


@dataclass(frozen=True, eq=False)
class Table:
    file: str
    header: tuple[str, ...]  # "" over a column without a name
    codes: Ints  # [row, column]: positions in `values`
    values: list[Cell]  # distinct and trimmed. The first is ""
    row_numbers: Ints  # as a spreadsheet shows them
    header_row: int
    delimiter: str | None
    sheet: str | None

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def _keys(self) -> list[str]:
        return [header_key(name) for name in self.header]

    def find(self, name: str) -> int | None:
        matches = [column for column, key in enumerate(self._keys) if key == header_key(name)]
        if len(matches) > 1:
            raise InputError(self.header_problem("Two columns have this name. Remove or rename one.", matches[1]))
        return matches[0] if matches else None

    def require(self, *names: str) -> list[int]:
        columns = [self.find(name) for name in names]
        if None in columns:
            raise InputError([self.missing(name) for name in names if self.find(name) is None])
        return [column for column in columns if column is not None]

    def missing(self, name: str) -> Problem:
        hint = suggestion(name, self.header)
        return self.header_problem(f"The column {quoted(name)} is missing. Add it, or correct its header.{hint}")

    def text(self, code: int) -> str:
        return cell_text(self.values[code])

    def cell(self, row: int, column: int | None) -> str:
        return "" if column is None else self.text(self.codes[row, column])

    def problem(self, message: str, row: int | None = None, column: int | None = None) -> Problem:
        return Problem(
            message,
            self.file,
            None if row is None else int(self.row_numbers[row]),
            None if column is None else self.header[column],
        )

    def header_problem(self, message: str, column: int | None = None) -> Problem:
        return Problem(message, self.file, self.header_row, None if column is None else self.header[column])


def cell_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else f"{cell:.15g}"


def read_table(source: Source, expected: Sequence[str] = ()) -> Table:
    """The `expected` column names pick out the sheet, the delimiter and the header row. They need not all be there."""
    file = open_source(source)
    sheet, header_row = _locate_header(file, {header_key(name) for name in expected})
    rows = islice(sheet.rows(), header_row - 1, None)
    header = [cell_text(_trim(cell)) for cell in next(rows)]
    while not header[-1]:
        header.pop()
    if len(header) > MAX_COLUMNS:
        raise file.error(f"There are more than {MAX_COLUMNS:,} columns. Remove those that the study does not use.")
    codes, values = _encode(file, chain([header], rows), len(header), header_row, sheet)
    # Files that were joined end to end repeat their header.
    has_data = codes.any(axis=1) & (codes != codes[0]).any(axis=1)
    kept = np.flatnonzero(has_data)
    if not len(kept):
        raise file.error("There are no rows under the header. Export the file again.", header_row)
    codes = codes[1:] if has_data[1:].all() else codes[kept]
    return Table(file.name, tuple(header), codes, values, kept + header_row, header_row, sheet.delimiter, sheet.name)


def _locate_header(file: File, expected: set[str]) -> tuple[Sheet, int]:
    """The first row that holds the most expected names or, failing that, the most cells."""
    candidates = []
    for sheet in sheets_of(file):
        scores = []
        # Text split at the wrong delimiter may be malformed. The right one reports its faults when it is read.
        with suppress(*([InputError] if sheet.delimiter else [])):
            for row in islice(sheet.rows(), HEADER_SEARCH_ROWS):
                cells = [text for cell in row[: MAX_COLUMNS + 1] if (text := cell_text(_trim(cell)))]
                matches = len(expected & {header_key(text[:100]) for text in cells})
                scores.append((matches, 0 if matches else len(cells)))
        if scores and max(scores) > (0, 0):
            candidates.append((max(scores), sheet, scores.index(max(scores)) + 1))
    if not candidates:
        raise file.error("No header row was found. Put the column names in the first row, without stray quotes.")
    best = max(score for score, _, _ in candidates)
    winners = [(sheet, row) for score, sheet, row in candidates if score == best]
    if len(winners) > 1 and winners[0][0].name and best[0]:
        names = " and ".join(quoted(sheet.name or "") for sheet, _ in winners)
        raise file.error(f"The sheets {names} have the same columns. Join them, or hide all but one.")
    return winners[0]


def _encode(
    file: File, rows: Iterator[Sequence[Cell]], width: int, first_row: int, sheet: Sheet
) -> tuple[Ints, list[Cell]]:
    code_of: defaultdict[Cell, int] = defaultdict(count(1).__next__, {"": EMPTY})
    most_rows = min(MAX_ROWS, MAX_CELLS // width)
    chunks, done = [], 0
    while chunk := list(islice(rows, CELLS_IN_CHUNK // width)):
        if set(map(len, chunk)) != {width}:
            chunk = [_fit(file, row, width, number, sheet) for number, row in enumerate(chunk, first_row + done)]
        done += len(chunk)
        if done > most_rows + 1:
            raise file.error(f"There are more than {most_rows:,} rows, the limit for {width:,} columns. Use fewer.")
        chunks.append(np.fromiter(map(code_of.__getitem__, chain.from_iterable(chunk)), np.int32, len(chunk) * width))
    trimmed: dict[Cell, int] = {}
    recode = np.array([trimmed.setdefault(_trim(cell), len(trimmed)) for cell in code_of], dtype=np.int32)
    if len(trimmed) < len(recode):
        for codes in chunks:
            codes[:] = recode[codes]
    return np.concatenate(chunks).reshape(done, width), list(trimmed)


def _fit(file: File, row: Sequence[Cell], width: int, number: int, sheet: Sheet) -> Sequence[Cell]:
    if any(_trim(cell) != "" for cell in row[width:]):
        remedy = f"Put quotes around any value that contains {sheet.delimiter!r}." if sheet.delimiter else ""
        raise file.error(f"The row has more cells than the header has names. {remedy or 'Name every column.'}", number)
    return [*row[:width], *[""] * (width - len(row))]


def _trim(cell: Cell) -> Cell:
    if not isinstance(cell, str) or cell.isalnum() & cell.isascii():
        return cell
    return unicodedata.normalize("NFC", _NOT_CONTENT.sub("", cell.strip()).strip())

"""The one reader that turns any uploaded file into a table.

A survey file repeats a few hundred values millions of times. So a table holds each distinct value once, and an array
of their codes. Whatever interprets cells works on the distinct values, and spreads the result with one lookup.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, count, islice
from operator import itemgetter
from struct import Struct

import numpy as np

from menusim.core.arrays import Ints
from menusim.core.errors import InputError, Problem
from menusim.core.names import header_key, name_key, quoted, suggestion
from menusim.core.numbers import readings
from menusim.tables.formats import sheets_of
from menusim.tables.headers import column_names, locate_header, trimmed
from menusim.tables.sources import Cell, File, Format, Sheet, Source, cell_text, open_source

CELLS_IN_CHUNK = 20_000
EMPTY = 0
LONGEST_VALUE = 200

# For a row of a column that was made from other tables: the table, row and column that its cell came from.
Origin = Callable[[int], tuple["Table", int, int | None]]


@dataclass(frozen=True, eq=False)
class Table:
    file: str
    header: tuple[str, ...]  # "" over a column without a name
    codes: Ints  # [row, column]: positions in `values`
    values: Sequence[Cell]  # trimmed. The first is "", and no other cell is empty
    row_numbers: Ints  # as a spreadsheet shows them
    header_row: int | None
    format: Format = "text"
    delimiter: str | None = None
    sheet: str | None = None
    sheets: Sequence[str] = ()
    # By column name: its question's text, and the code behind each of its value labels.
    descriptions: Mapping[str, str] = field(default_factory=dict)
    label_codes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    origins: Sequence[Origin] = ()
    code_page: str | None = None  # unless the file was in Unicode
    user_missing: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by column name, as in `Sheet`

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def _columns_by_key(self) -> dict[tuple[bool, str], list[int]]:
        columns = defaultdict(list)
        for column, name in enumerate(self.header):
            columns[True, name_key(name)].append(column)
            # Punctuation tells Q1_11 from Q11_1.
            if not any(map(str.isdigit, name)):
                columns[False, header_key(name)].append(column)
        return dict(columns)

    @property
    def notes(self) -> list[str]:
        """What had to be assumed to read the file."""
        remedy = "If its names look wrong, set the encoding, or save it as CSV (UTF-8)."
        return [f"{quoted(self.file)} was read as {self.code_page} text. {remedy}"] if self.code_page else []

    def find(self, name: str) -> int | None:
        columns = self._columns_by_key
        matches = columns.get((True, name_key(name))) or columns.get((False, header_key(name)), [])
        if len(matches) > 1:
            raise InputError(self.header_problem("Two columns have this name. Remove or rename one.", matches[1]))
        return matches[0] if matches else None

    def require(self, *names: str) -> list[int]:
        columns = [self.find(name) for name in names]
        if None in columns:
            raise InputError([self.missing(name) for name in names if self.find(name) is None])
        return [column for column in columns if column is not None]

    def missing(self, name: str) -> Problem:
        # The next column of a family is no misspelling of this one.
        stem = re.sub(r"\d", "", name)
        hint = suggestion(name, (each for each in self.header if re.sub(r"\d", "", each) != stem))
        return self.header_problem(f"The column {quoted(name)} is missing. Add it, or correct its header.{hint}")

    def text(self, code: int) -> str:
        return cell_text(self.values[code])

    def cell(self, row: int, column: int | None) -> str:
        return "" if column is None else self.text(self.codes[row, column])

    def problem(self, message: str, row: int | None = None, column: int | None = None) -> Problem:
        if self.origins:
            table, source_row, source_column = self.origins[column or 0](row or 0)
            return table.problem(
                message, None if row is None else source_row, None if column is None else source_column
            )
        return Problem(
            message,
            self.file,
            None if row is None else int(self.row_numbers[row]),
            None if column is None else self.header[column],
            value=None if row is None or column is None else self.cell(row, column)[:LONGEST_VALUE],
        )

    def header_problem(self, message: str, column: int | None = None) -> Problem:
        if self.origins and column is not None:
            table, _, source_column = self.origins[column](0)
            return table.header_problem(message, source_column)
        return Problem(message, self.file, self.header_row, None if column is None else self.header[column])


def read_table(
    source: Source,
    expected: Sequence[str] = (),
    sheet_name: str | None = None,
    taken: Collection[str | None] = (),
    encoding: str | None = None,
) -> Table:
    """The `expected` column names pick out the sheet, the delimiter and the header row. They need not all be there.

    Sheets that are `taken` are passed over, if there are others.
    """
    file = open_source(source, encoding)
    sheets = sheets_of(file)
    names = list(dict.fromkeys(sheet.name for sheet in sheets if sheet.name))
    if sheet_name and len(names) > 1:
        if sheet_name not in names:
            raise file.error(f"There is no sheet {quoted(sheet_name)}. Choose from {', '.join(map(quoted, names))}.")
        sheets = [sheet for sheet in sheets if sheet.name == sheet_name]
    sheets = [sheet for sheet in sheets if sheet.name not in taken] or sheets
    sheet, header_row, *_ = locate_header(file, sheets, expected)
    sheet.check()
    file, rows = sheet.file, sheet.rows()
    *_, above, first = [(), *islice(rows, header_row)]
    header = column_names(first, above)
    if all(readings(name) != (None, None) for name in header if name):
        raise file.error("There are no column names above the numbers. Add a row of names.", header_row)
    width = len(header)
    file.check_shape(0, width)
    codes, cells = _encode(file, chain([first], rows), width, header_row, sheet)
    values = _trim(codes, cells)
    # Files that were joined end to end repeat their header.
    has_data = codes.any(axis=1) & (codes != codes[0]).any(axis=1)
    descriptions = sheet.descriptions
    if extra_rows := _question_rows(codes, values):
        descriptions = {name: cell_text(values[code]) for name, code in zip(header, codes[1], strict=True)}
        for row in extra_rows:
            has_data &= (codes != codes[row]).any(axis=1)
    kept = np.flatnonzero(has_data)
    if not len(kept):
        raise file.error("There are no rows under the header. Export the file again.", header_row)
    has_header = sheet.row_numbers is None
    return Table(
        file.name,
        tuple(header),
        codes[kept[0] :] if has_data[kept[0] :].all() else np.asfortranarray(codes[kept]),
        values,
        kept + header_row if has_header else np.array(sheet.row_numbers)[kept - 1],
        header_row if has_header else None,
        sheet.format,
        sheet.delimiter,
        sheet.name,
        names,
        descriptions,
        sheet.label_codes,
        code_page=sheet.code_page,
        user_missing=sheet.user_missing,
    )


def _question_rows(codes: Ints, values: Sequence[Cell]) -> list[int]:
    """Qualtrics puts the questions' texts under the header and then, in newer files, their ids."""
    texts = [[cell_text(values[code]) for code in row] for row in codes[1:3].tolist()]
    if len(texts) == 2 and any(text.startswith('{"ImportId"') for text in texts[1]):
        return [1, 2]
    return [1] if texts and "responseid" in map(header_key, texts[0]) else []


def _encode(
    file: File, rows: Iterator[Sequence[Cell]], width: int, first_row: int, sheet: Sheet
) -> tuple[Ints, list[Cell]]:
    """Each column's codes are adjacent in memory."""
    packed = Struct("=i").pack
    code_of: defaultdict[Cell, bytes] = defaultdict(map(packed, count(1)).__next__, {"": packed(EMPTY)})
    chunks, done, short_rows = [], 0, []
    while chunk := list(islice(rows, CELLS_IN_CHUNK // width)):
        if set(map(len, chunk)) != {width}:
            numbered = list(enumerate(chunk, first_row + done))
            short_rows += [number for number, row in numbered if len(row) < width and any(map(trimmed, row))]
            chunk = [_fit(file, row, width, number, sheet) for number, row in numbered]
        done += len(chunk)
        file.check_shape(done - 1, width)
        # One getter looks up a whole chunk without returning to Python. Given two keys or more, it returns a tuple.
        joined = b"".join(itemgetter("", *chain.from_iterable(chunk))(code_of))
        chunks.append(np.frombuffer(joined, np.int32)[1:].reshape(-1, width))
    # Some programs leave out empty cells at the end of every row. A lone short row has lost something.
    if len(short_rows) == 1 and done > 20:
        message = "The row has fewer cells than every other. Complete or remove it, or export the whole file again."
        raise file.error(message, short_rows[0])
    return np.concatenate(chunks, out=np.empty((done, width), np.int32, order="F")), list(code_of)


def _trim(codes: Ints, cells: Sequence[Cell]) -> list[Cell]:
    """Cells that are equal once trimmed get one code, in place."""
    distinct: dict[Cell, int] = {}
    recode = np.array([distinct.setdefault(trimmed(cell), len(distinct)) for cell in cells], dtype=np.int32)
    if len(distinct) < len(recode):
        for column in codes.T:
            column[:] = recode[column]
    return list(distinct)


def _fit(file: File, row: Sequence[Cell], width: int, number: int, sheet: Sheet) -> Sequence[Cell]:
    if any(trimmed(cell) != "" for cell in row[width:]):
        remedy = f"Put quotes around any value that contains {sheet.delimiter!r}." if sheet.delimiter else ""
        raise file.error(f"The row has more cells than the header has names. {remedy or 'Name every column.'}", number)
    return [*row[:width], *[""] * (width - len(row))]

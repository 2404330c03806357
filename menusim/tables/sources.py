"""Files as bytes, and the rows that a format finds in them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Literal

from menusim.core.arrays import Ints
from menusim.core.errors import InputError, Problem

MAX_FILE_BYTES = 300 * 2**20
MAX_UNPACKED_BYTES = 600 * 2**20
MAX_ROWS = 12_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 100_000_000

# A workbook's numbers stay numbers, so that 1.234 in one is never ambiguous.
Cell = str | float
Format = Literal["text", "workbook", "spss", "cho"]


@dataclass(frozen=True)
class File:
    name: str
    data: bytes

    def error(self, message: str, row: int | None = None) -> InputError:
        return InputError(Problem(message, self.name, row))

    def check_shape(self, rows: int, columns: int) -> None:
        if columns > MAX_COLUMNS:
            raise self.error(f"There are more than {MAX_COLUMNS:,} columns. Remove those that the study does not use.")
        if rows > (limit := most_rows(columns)):
            raise self.error(f"There are more than {limit:,} rows, the limit for {columns:,} columns. Use fewer.")


def most_rows(columns: int) -> int:
    return min(MAX_ROWS, MAX_CELLS // max(columns, 1))


Source = File | str | PathLike[str]


@dataclass(frozen=True)
class Sheet:
    """One way to see a file as rows: a workbook's sheet, or text split at one delimiter."""

    format: Format
    rows: Callable[[], Iterator[Sequence[Cell]]]
    name: str | None = None
    delimiter: str | None = None
    # Formats that have no header row of their own put one first, and give the place of each later row here.
    row_numbers: Sequence[int] | None = None
    descriptions: Mapping[str, str] = field(default_factory=dict)
    label_codes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    # A faster way than `rows`. From the header's row and width, it gives codes and their cells, or else None.
    scan: Callable[[int, int], tuple[Ints, list[Cell]] | None] = lambda *_: None


def cell_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else f"{cell:.15g}"


def open_source(source: Source) -> File:
    if isinstance(source, File):
        file = source
    else:
        path = Path(source)
        try:
            with path.open("rb") as stream:
                check_size(path.name, path.stat().st_size)
                file = File(path.name, stream.read(MAX_FILE_BYTES + 1))
        except OSError as error:
            raise InputError(Problem(f"{error.strerror}. Check the path.", str(path))) from error
    check_size(file.name, len(file.data))
    if not file.data:
        raise file.error("The file is empty. Export it again.")
    return file


def check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        message = f"The file is larger than the limit of {MAX_FILE_BYTES // 2**20} MB. Remove unused columns."
        raise InputError(Problem(message, name))

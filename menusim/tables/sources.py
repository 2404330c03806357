"""Files as bytes, and the rows that a format finds in them."""

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import filterfalse, islice
from os import PathLike
from pathlib import Path
from typing import Literal

import webencodings
from rs_chardet import detect_rs_enc_name

from menusim.core.errors import InputError, Problem

MAX_FILE_BYTES = 300 * 2**20
MAX_UNPACKED_BYTES = 600 * 2**20
MAX_ROWS = 12_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 100_000_000
LINES_FOR_DETECTOR = 2_000
# Those that a form offers. Any label of the WHATWG Encoding Standard is understood.
CODE_PAGES = {
    "windows-1252": "Western European",
    "windows-1250": "Central European",
    "windows-1251": "Cyrillic",
    "windows-1254": "Turkish",
    "windows-1253": "Greek",
    "windows-1257": "Baltic",
    "windows-1255": "Hebrew",
    "windows-1256": "Arabic",
    "windows-874": "Thai",
    "shift_jis": "Japanese",
    "gbk": "Simplified Chinese",
    "big5": "Traditional Chinese",
    "euc-kr": "Korean",
    "macintosh": "Western European, from an older Mac",
}
ALIASES = {"cp932": "shift_jis", "cp936": "gbk", "cp949": "euc-kr", "cp950": "big5", "latin-1": "latin1"}

# A workbook's numbers stay numbers, so that 1.234 in one is never ambiguous.
Cell = str | float
Format = Literal["text", "workbook", "spss", "cho"]


@dataclass(frozen=True)
class File:
    name: str
    data: bytes
    encoding: str | None = None  # the user's word for its code page. A file in Unicode needs none, and ignores it

    def decode(self) -> tuple[str, str | None]:
        """The file as text, and its code page unless it is in Unicode."""
        # The detector is slow, and learns nothing from lines of ASCII.
        lines = islice(filterfalse(bytes.isascii, io.BytesIO(self.data)), LINES_FOR_DETECTOR)
        guess = detect_rs_enc_name(b"".join(lines))
        try:
            text, used = webencodings.decode(self.data, guess if guess == "UTF-8" else self.encoding or guess, "strict")
        except UnicodeError as error:
            expected = f"{self.encoding} text" if self.encoding else "text"
            raise self.error(f"This is neither {expected} nor a workbook. Save it as CSV (UTF-8) or Excel.") from error
        return text, None if used.name.startswith("utf") else used.name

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

    file: File
    format: Format
    rows: Callable[[], Iterator[Sequence[Cell]]]
    name: str | None = None
    delimiter: str | None = None
    code_page: str | None = None
    # Formats that have no header row of their own put one first, and give the place of each later row here.
    row_numbers: Sequence[int] | None = None
    descriptions: Mapping[str, str] = field(default_factory=dict)
    label_codes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    # By column name: the cells that SPSS marks as user-missing. "None of these" is often one of them.
    user_missing: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Raises for a fault that matters only if this is the sheet that is read.
    check: Callable[[], None] = lambda: None


def cell_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else f"{cell:.15g}"


def known_encoding(label: str) -> str:
    """The standard name of an encoding that a user typed."""
    if not (encoding := webencodings.lookup(label) or webencodings.lookup(ALIASES.get(label.lower(), ""))):
        raise ValueError(f"{label!r} is not a known encoding. Use a name such as {', '.join(list(CODE_PAGES)[:3])}")
    return str(encoding.name)


def open_source(source: Source, encoding: str | None = None) -> File:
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
    return replace(file, encoding=encoding) if encoding else file


def check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        message = f"The file is larger than the limit of {MAX_FILE_BYTES // 2**20} MB. Remove unused columns."
        raise InputError(Problem(message, name))

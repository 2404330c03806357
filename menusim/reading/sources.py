"""Files as bytes, and the rows that they hold. A new file format adds its sheets here."""

import csv
import io
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path

import charset_normalizer
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from menusim.errors import InputError, Problem

MAX_FILE_BYTES = 300 * 2**20
MAX_UNPACKED_BYTES = 600 * 2**20
DELIMITERS = ",;\t|"
ZIP_SIGNATURE = b"PK\x03\x04"
OLD_EXCEL_SIGNATURE = b"\xd0\xcf\x11\xe0"

# A workbook's numbers stay numbers, so that 1.234 in one is never ambiguous.
Cell = str | float


@dataclass(frozen=True)
class File:
    name: str
    data: bytes

    def error(self, message: str, row: int | None = None) -> InputError:
        return InputError(Problem(message, self.name, row))


Source = File | str | PathLike[str]


@dataclass(frozen=True)
class Sheet:
    """One way to see a file as rows: a workbook's sheet, or text split at one delimiter."""

    rows: Callable[[], Iterator[Sequence[Cell]]]
    name: str | None = None
    delimiter: str | None = None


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


def sheets_of(file: File) -> list[Sheet]:
    if file.data.startswith((ZIP_SIGNATURE, OLD_EXCEL_SIGNATURE)):
        return _workbook_sheets(file)
    text = charset_normalizer.from_bytes(file.data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10).best()
    if text is None:
        raise file.error("This is neither text nor a workbook. Save it as CSV (UTF-8) or Excel.")
    encoding = "utf_8_sig" if text.encoding == "utf_8" else text.encoding
    return [Sheet(partial(_text_rows, file, encoding, delimiter), delimiter=delimiter) for delimiter in DELIMITERS]


def _text_rows(file: File, encoding: str, delimiter: str) -> Iterator[Sequence[Cell]]:
    lines = io.TextIOWrapper(io.BytesIO(file.data), encoding, newline="")
    # Strict, because a quote that is never closed would otherwise swallow the rows after it.
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    done = 0
    try:
        for done, row in enumerate(reader, 1):  # noqa: B007
            yield row
    except csv.Error as error:
        message = f'The row cannot be split into cells ({error}). Look for a stray or unclosed quotation mark (").'
        raise file.error(message, done + 1) from error


def _workbook_sheets(file: File) -> list[Sheet]:
    try:
        if file.data.startswith(ZIP_SIGNATURE):
            _check_unpacked_size(file)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(file.data))
    except (CalamineError, zipfile.BadZipFile) as error:
        raise _unreadable_workbook(file) from error
    return [
        Sheet(partial(_workbook_rows, file, workbook, sheet.name), name=sheet.name)
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]


def _check_unpacked_size(file: File) -> None:
    with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise file.error(f"Unpacked, the workbook is over {MAX_UNPACKED_BYTES // 2**20} MB. Save it as CSV.")


def _workbook_rows(file: File, workbook: CalamineWorkbook, name: str) -> Iterator[Sequence[Cell]]:
    try:
        for row in workbook.get_sheet_by_name(name).iter_rows():
            yield [cell if type(cell) is float else str(cell) for cell in row]
    except CalamineError as error:
        raise _unreadable_workbook(file) from error


def _unreadable_workbook(file: File) -> InputError:
    return file.error("This is not a readable workbook. Remove any password, and save it again as .xlsx or CSV.")

"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from functools import cache, partial, reduce

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from menusim.core.errors import InputError
from menusim.tables.sources import MAX_UNPACKED_BYTES, Cell, File, Sheet

ZIP_SIGNATURE = b"PK\x03\x04"
SIGNATURES = (ZIP_SIGNATURE, b"\xd0\xcf\x11\xe0")
_LAST_CELL = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')


def sheets(file: File) -> list[Sheet]:
    try:
        if file.data.startswith(ZIP_SIGNATURE):
            _check_size(file)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(file.data))
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise _unreadable(file) from error

    @cache
    def load(name: str) -> CalamineSheet:
        try:
            return workbook.get_sheet_by_name(name, load_merged_cells=False)
        except CalamineError as error:
            raise _unreadable(file) from error

    def rows(name: str) -> Iterator[Sequence[Cell]]:
        if load(name).height:
            # An error such as #REF! must not pass for an empty cell, which means that an item was not shown.
            for row in load(name).iter_rows(preserve_errors=True):
                yield [cell if type(cell) is float else _text(cell) for cell in row]

    return [
        Sheet("workbook", partial(rows, sheet.name), name=sheet.name)
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]


def _text(cell: object) -> str:
    return cell.value if type(cell) is CellError else str(cell)


def _check_size(file: File) -> None:
    with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise file.error(f"Unpacked, the workbook is over {MAX_UNPACKED_BYTES // 2**20} MB. Save it as CSV.")
        # A sheet is loaded as a full rectangle, so one cell far from the rest could take all the memory.
        for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
            with archive.open(name) as stream:
                if last := _LAST_CELL.search(stream.read(4096)):
                    file.check_shape(int(last[2]), reduce(lambda total, letter: 26 * total + letter - 64, last[1], 0))


def _unreadable(file: File) -> InputError:
    return file.error("This is not a readable workbook. Remove any password, and save it again as .xlsx or CSV.")

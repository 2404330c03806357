"""Excel and OpenDocument workbooks."""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from menusim.tables.formats import workbook_checks as checks
from menusim.tables.formats import zips
from menusim.tables.sources import Cell, File, Sheet

SIGNATURES = (zips.SIGNATURE, b"\xd0\xcf\x11\xe0")


def sheets(file: File) -> list[Sheet]:
    def check(part: str, checker: Callable[..., None], *sheet: str) -> None:
        if file.data.startswith(zips.SIGNATURE):
            with _reading(file), zips.opened(file) as archive:
                if part in archive.namelist():
                    checker(file, archive, *sheet)

    check(checks.OPEN_DOCUMENT_PART, checks.check_open_document_spread)
    with _reading(file):
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(file.data))

    @cache
    def load(name: str) -> CalamineSheet:
        check(checks.EXCEL_PART, checks.check_excel_spread, name)
        with _reading(file):
            return workbook.get_sheet_by_name(name, load_merged_cells=False)

    def rows(name: str) -> Iterator[Sequence[Cell]]:
        sheet = load(name)
        if sheet.height:
            # An error such as #REF! must not pass for an empty cell, which means that an item was not shown.
            for row in sheet.iter_rows(preserve_errors=True):
                yield [cell if type(cell) is float else _text(cell) for cell in row]

    return [
        Sheet(
            file,
            "workbook",
            partial(rows, sheet.name),
            name=sheet.name,
            check=partial(check, checks.EXCEL_PART, checks.check_excel_formulas, sheet.name),
        )
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]


def _text(cell: object) -> str:
    return cell.value if type(cell) is CellError else str(cell)


@contextmanager
def _reading(file: File) -> Iterator[None]:
    try:
        yield
    except (CalamineError, ParseError, KeyError, ValueError) as error:
        message = "This is not a readable workbook. Remove any password, and save it again as .xlsx or CSV."
        raise file.error(message) from error

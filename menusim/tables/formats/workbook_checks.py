"""What a workbook's XML shows and calamine does not: formulas with no result, and cells far from the rest."""

import re
from collections.abc import Iterable, Iterator
from functools import reduce
from xml.etree import ElementTree
from zipfile import ZipFile

from xlsxwriter.utility import xl_rowcol_to_cell

from menusim.core.names import quoted
from menusim.tables.sources import File

EXCEL_PART, OPEN_DOCUMENT_PART = "xl/workbook.xml", "content.xml"
# calamine loads the whole rectangle around a sheet's cells. It may be this large, or this many times the filled cells.
SMALL_RECTANGLE, MOST_CELLS_FOR_EACH_FILLED = 2_000_000, 200

_CELL = rb'<(?:\w+:)?c\s(?=[^<>]*?\br="([A-Z]{1,3})(\d{1,9})")([^<>]*)(?<!/)>'
_FILLED_CELL = re.compile(_CELL + rb"(?!</)")
_FORMULA_CELL = re.compile(_CELL + rb"\s*<(?:\w+:)?f\b[^<>]*(?:/>|>[^<]*</[\w:]+>)\s*(?:<(?:\w+:)?v\b[^<>]*>([^<]*))?")
_NEVER_CALCULATED = re.compile(rb'fullCalcOnLoad="(?:1|true)"')
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def check_excel_spread(file: File, archive: ZipFile, sheet: str) -> None:
    last_rows, filled = {}, 0
    for filled, cell in enumerate(_FILLED_CELL.finditer(_sheet_xml(archive, sheet)), 1):  # noqa: B007
        last_rows[cell[1]] = cell[2]
    _check_spread(file, sheet, [(int(row), _column_number(letters)) for letters, row in last_rows.items()], filled)


def check_excel_formulas(file: File, archive: ZipFile, sheet: str) -> None:
    # Programs that cannot calculate ask the next reader to, and store 0 or nothing meanwhile.
    placeholders = (b"0", b"") if _NEVER_CALCULATED.search(archive.read(EXCEL_PART)) else ()
    xml = _sheet_xml(archive, sheet)
    cells = _FORMULA_CELL.finditer(xml) if b"f>" in xml else ()
    for letters, row, attributes, result in (each.groups(b"") for each in cells):
        if result in placeholders or (not result.strip() and b't="str"' not in attributes):
            raise file.error(
                f"Cell {(letters + row).decode()} of the sheet {quoted(sheet)} is a formula with no stored result. "
                "Open the workbook in Excel or LibreOffice, recalculate it and save it, or put values in its place.",
                int(row),
            )


def check_open_document_spread(file: File, archive: ZipFile) -> None:
    """Of every sheet, since all are loaded together."""
    ends: list[tuple[int, int]] = []
    rows = filled = 0
    with archive.open(OPEN_DOCUMENT_PART) as stream:
        for _, element in ElementTree.iterparse(stream):
            if element.tag == f"{_ODS}table-row":
                rows += int(element.get(f"{_ODS}number-rows-repeated", 1))
                columns = list(_filled_columns(element))
                ends += [(rows, column) for column in columns[-1:]]
                filled += len(columns)
                element.clear()
            elif element.tag == f"{_ODS}table":
                _check_spread(file, element.get(f"{_ODS}name", ""), ends, filled)
                ends, rows, filled = [], 0, 0


def _filled_columns(row: Iterable[ElementTree.Element]) -> Iterator[int]:
    column = 0
    for cell in row:
        column += int(cell.get(f"{_ODS}number-columns-repeated", 1))
        if len(cell) or any(key.endswith("value-type") for key in cell.attrib):
            yield column


def _check_spread(file: File, sheet: str, ends: list[tuple[int, int]], filled: int) -> None:
    """`ends` are filled cells as (row, column), among them the lowest and the rightmost."""
    if not ends:
        return
    height, width = map(max, zip(*ends, strict=True))
    if height * width <= max(SMALL_RECTANGLE, MOST_CELLS_FOR_EACH_FILLED * filled):
        return
    row, column = max(ends)
    raise file.error(
        f"Cell {xl_rowcol_to_cell(row - 1, column - 1)} of the sheet {quoted(sheet)} is far from the others. "
        "Delete what lies outside the table, or copy the table to a new workbook.",
        row,
    )


def _sheet_xml(archive: ZipFile, sheet: str) -> bytes:
    entries = ElementTree.fromstring(archive.read(EXCEL_PART)).iterfind(".//{*}sheet")
    # Strict and transitional workbooks put the link's id in different namespaces.
    ids = {each.get("name"): value for each in entries for key, value in each.items() if key.endswith("}id")}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = {link.get("Id"): link.attrib["Target"] for link in links}[ids[sheet]]
    return archive.read(target[1:] if target.startswith("/") else f"xl/{target}")


def _column_number(letters: bytes) -> int:
    return reduce(lambda total, letter: 26 * total + letter - ord("A") + 1, letters, 0)

"""The one CSV writer and the one Excel writer."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import IO, Any

import numpy as np

from menusim.core.errors import InputError, Problem
from menusim.core.running import give_way

PERCENT, MONEY, COUNT, DECIMAL = "0.0%", "#,##0.00", "#,##0", "0.0000"
EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_SHEET_NAME = 1_048_576, 16_384, 31
ROWS_IN_BATCH = 500
_FORMULA = re.compile(r"\s*[=+\-@]")


@dataclass(frozen=True)
class Sheet:
    """Cells are text, numbers or booleans. None and NaN are written as empty cells."""

    name: str
    header: Sequence[str]
    rows: Iterable[Sequence[Any]]
    # Excel number formats, by column name.
    formats: Mapping[str, str] = field(default_factory=dict)


def write_csv(sheet: Sheet, stream: IO[str], *, for_spreadsheet: bool = False) -> None:
    """Text is written exactly. `for_spreadsheet` puts an apostrophe before any that would run as a formula."""
    writer = csv.writer(stream, lineterminator="\r\n" if for_spreadsheet else "\n")
    as_written = _as_text if for_spreadsheet else _plain
    writer.writerow(map(as_written, sheet.header))
    rows = iter(sheet.rows)
    while batch := list(islice(rows, ROWS_IN_BATCH)):
        give_way()
        is_ready = not for_spreadsheet and set(map(type, chain.from_iterable(batch))) <= {str, int}
        writer.writerows(batch if is_ready else (map(as_written, row) for row in batch))


def csv_bytes(sheet: Sheet) -> bytes:
    """A download for a spreadsheet, which needs the byte-order mark to show accents. menusim reads it back."""
    text = io.StringIO(newline="")
    write_csv(sheet, text, for_spreadsheet=True)
    return text.getvalue().encode("utf-8-sig")


def workbook_bytes(sheets: Iterable[Sheet]) -> bytes:
    import xlsxwriter  # Slow to import, and most commands write no workbook.

    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"constant_memory": True}) as workbook:
        taken = {"history"}  # Excel reserves it.
        for sheet in sheets:
            _fill(workbook, workbook.add_worksheet(_sheet_name(sheet.name, taken)), sheet)
    return data.getvalue()


def save_sheets(path: str | PathLike[str], sheets: Sequence[Sheet]) -> None:
    """A workbook if the name ends in .xlsx, and otherwise CSV for a spreadsheet."""
    path = Path(path)
    is_workbook = path.suffix.lower() == ".xlsx"
    if len(sheets) > 1 and not is_workbook:
        raise InputError(Problem("Several tables need a workbook. End the name in .xlsx.", str(path)))
    try:
        path.write_bytes(workbook_bytes(sheets) if is_workbook else csv_bytes(sheets[0]))
    except OSError as error:
        raise InputError(Problem(f"{error.strerror}. Choose another place to save it.", str(path))) from error


def _plain(cell: Any) -> Any:
    if isinstance(cell, np.generic):
        cell = cell.item()
    if isinstance(cell, float):
        return cell if math.isfinite(cell) else None
    return int(cell) if isinstance(cell, bool) else cell


def spreadsheet_text(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def _as_text(cell: Any) -> Any:
    return spreadsheet_text(cell) if isinstance(cell, str) else _plain(cell)


def _sheet_name(name: str, taken: set[str]) -> str:
    stem = re.sub(r"[\[\]:*?/\\\x00-\x1f]", " ", name)[:EXCEL_SHEET_NAME].strip(" '") or "Sheet"
    name, copy = stem, 1
    while name.lower() in taken:
        copy += 1
        name = f"{stem[: EXCEL_SHEET_NAME - len(str(copy)) - 1]} {copy}"
    taken.add(name.lower())
    return name


def _fill(workbook: Any, worksheet: Any, sheet: Sheet) -> None:
    too_large = InputError(f"'{sheet.name}' has more rows or columns than Excel can hold. Export it as CSV.")
    if len(sheet.header) > EXCEL_COLUMNS:
        raise too_large
    heading = workbook.add_format({"bold": True, "bg_color": "#EEF1F5", "bottom": 1})
    formats = {code: workbook.add_format({"num_format": code}) for code in set(sheet.formats.values())}
    styles = [formats.get(sheet.formats.get(name, "")) for name in sheet.header]
    widths = [len(name) + 2 for name in sheet.header]
    for column, name in enumerate(sheet.header):
        worksheet.write_string(0, column, name, heading)
    number = 0
    for number, row in enumerate(sheet.rows, 1):
        give_way()
        if number >= EXCEL_ROWS:
            raise too_large
        for column, cell in enumerate(map(_plain, row)):
            if isinstance(cell, int | float):
                worksheet.write_number(number, column, cell, styles[column])
            elif cell is not None:
                worksheet.write_string(number, column, str(cell))
                widths[column] = max(widths[column], len(str(cell)))
    for column, width in enumerate(widths):
        worksheet.set_column(column, column, min(max(width + 2, 11), 60))
    worksheet.freeze_panes(1, 0)
    worksheet.autofilter(0, 0, number, len(sheet.header) - 1)

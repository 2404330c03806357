"""A table as a file that gives the very same table back, and as CSV for people."""

import csv
import io
from typing import IO

import numpy as np
from pydantic import BaseModel

from menusim.tables.sheets import spreadsheet_text
from menusim.tables.sources import Format, cell_text
from menusim.tables.table import Table

ROWS_IN_BATCH = 2_000


class _About(BaseModel):
    file: str
    header: tuple[str, ...]
    values: list[str | float]
    header_row: int | None
    format: Format
    delimiter: str | None
    descriptions: dict[str, str]
    label_codes: dict[str, dict[str, str]]
    code_page: str | None = None
    user_missing: dict[str, list[str]] = {}


def pack_table(table: Table, file: IO[bytes]) -> None:
    about = _About.model_construct(**{name: getattr(table, name) for name in _About.model_fields})
    text = np.frombuffer(about.model_dump_json().encode(), np.uint8)
    for array in (text, table.row_numbers, table.codes.astype(np.min_scalar_type(len(table.values)))):
        np.save(file, array, allow_pickle=False)


def unpack_table(file: IO[bytes]) -> Table:
    text, row_numbers, codes = (np.load(file, allow_pickle=False) for _ in range(3))
    return Table(
        codes=codes.astype(np.int32), row_numbers=row_numbers, **dict(_About.model_validate_json(text.tobytes()))
    )


def write_table(table: Table, file: IO[bytes]) -> None:
    texts = np.array(
        [spreadsheet_text(each) if isinstance(each, str) else cell_text(each) for each in table.values], object
    )
    stream = io.TextIOWrapper(file, "utf-8-sig", newline="")
    writer = csv.writer(stream, delimiter=table.delimiter or ",")
    writer.writerow(map(spreadsheet_text, table.header))
    for start in range(0, len(table), ROWS_IN_BATCH):
        writer.writerows(texts[table.codes[start : start + ROWS_IN_BATCH]].tolist())
    stream.detach()

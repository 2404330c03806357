"""CSV and its relatives."""

import csv
import io
from collections.abc import Iterator, Sequence
from functools import partial

import charset_normalizer

from menusim.core.arrays import Ints
from menusim.tables.sources import Cell, File, Sheet

DELIMITERS = ",;\t|"
# With their codecs, the strictest first: almost any bytes are also valid Windows-1252.
ENCODINGS = {"utf_8": "utf_8_sig", "utf_16": "utf_16", "cp1252": "cp1252"}
LONGEST_LINE = 4 * 2**20
# A smaller file is read before Numba would have loaded.
SCANNED_BYTES = 4 * 2**20


def encoding_of(file: File) -> str:
    matches = charset_normalizer.from_bytes(
        file.data, cp_isolation=[*ENCODINGS], threshold=10, preemptive_behaviour=False
    )
    if not matches:
        raise file.error("This is neither text nor a workbook. Save it as CSV (UTF-8) or Excel.")
    return ENCODINGS[min((match.encoding for match in matches), key=[*ENCODINGS].index)]


def sheets(file: File) -> list[Sheet]:
    encoding, data = encoding_of(file), file.data
    for start in range(0, len(data) - LONGEST_LINE, LONGEST_LINE):
        if all(data.find(end, start, start + LONGEST_LINE) < 0 for end in (b"\n", b"\r")):
            raise file.error(f"A line is over {LONGEST_LINE // 2**20} MB long. Give each row a line of its own.")
    return [
        Sheet("text", partial(_rows, file, encoding, each), delimiter=each, scan=partial(_scan, file, encoding, each))
        for each in DELIMITERS
    ]


def _scan(file: File, encoding: str, delimiter: str, first_row: int, width: int) -> tuple[Ints, list[Cell]] | None:
    if len(file.data) < SCANNED_BYTES:
        return None
    from menusim.tables.formats.scanning import scan  # Numba is slow to import.

    return scan(file.data, encoding, delimiter, first_row, width)


def _rows(file: File, encoding: str, delimiter: str) -> Iterator[Sequence[Cell]]:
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

"""CSV and its relatives."""

import csv
import io
from collections.abc import Iterator, Sequence
from functools import partial

from menusim.tables.sources import Cell, File, Sheet

DELIMITERS = ",;\t|"
LONGEST_LINE = 4 * 2**20


def sheets(file: File) -> list[Sheet]:
    text, code_page = file.decode()
    # A stream of text would hold four bytes for each character.
    utf8 = text.encode()
    for start in range(0, len(utf8) - LONGEST_LINE, LONGEST_LINE):
        if all(utf8.find(end, start, start + LONGEST_LINE) < 0 for end in (b"\n", b"\r")):
            raise file.error(f"A line is over {LONGEST_LINE // 2**20} MB long. Give each row a line of its own.")
    return [
        Sheet(file, "text", partial(_rows, file, utf8, each), delimiter=each, code_page=code_page)
        for each in DELIMITERS
    ]


def _rows(file: File, utf8: bytes, delimiter: str) -> Iterator[Sequence[Cell]]:
    lines = io.TextIOWrapper(io.BytesIO(utf8), "utf-8", newline="")
    # Strict, because a quote that is never closed would otherwise swallow the rows after it.
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    done = 0
    try:
        for done, row in enumerate(reader, 1):  # noqa: B007
            yield row
    except csv.Error as error:
        message = f'The row cannot be split into cells ({error}). Look for a stray or unclosed quotation mark (").'
        raise file.error(message, done + 1) from error

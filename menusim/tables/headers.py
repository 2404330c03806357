"""Finds the sheet, the delimiter and the header row of a file."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby, islice, zip_longest
from statistics import median
from typing import NamedTuple

from menusim.core.errors import InputError
from menusim.core.names import header_key, quoted
from menusim.tables.sources import MAX_COLUMNS, Cell, File, Sheet, cell_text

SEARCH_ROWS = 50
# A title or a note above the header fills fewer cells than this share of the fullest row.
HEADER_FULLNESS = 0.6
# Invisible characters, and the apostrophe that keeps a spreadsheet from running a cell as a formula.
_NOT_CONTENT = re.compile(r"[\ufeff\u200b\u2060\x00\x1a]|^'(?=[=+\-@])")

_TIDY = re.compile(r"[\w.,]*", re.ASCII)
# Fixed spaces, and the full-width digits of East Asian keyboards.
_PLAIN = {0xA0: " ", 0x202F: " "} | {0xFF10 + digit: str(digit) for digit in range(10)}
# What pandas and readr call a column that had no name, usually the rows' index.
_UNNAMED = re.compile(r"Unnamed: \d+|\.\.\.\d+")


class Header(NamedTuple):
    sheet: Sheet
    row: int
    known_names: int
    # Among text split at several delimiters, the right one has wide rows from the earliest row on.
    rank: tuple[int, ...]
    cells: int  # in its first rows


def trimmed(cell: Cell) -> Cell:
    if not isinstance(cell, str) or _TIDY.fullmatch(cell):
        return cell
    return unicodedata.normalize("NFC", _NOT_CONTENT.sub("", cell.strip()).translate(_PLAIN).strip())


def column_names(header: Sequence[Cell], above: Sequence[Cell]) -> list[str]:
    """Where names repeat in groups, each starts with its group's title from the row above."""
    names, titles = ([cell_text(trimmed(cell)) for cell in row] for row in (header, above))
    counts = Counter(filter(None, names))
    if counts.total() > len(counts):
        joined, group = [], ""
        for name, title in zip_longest(names, titles, fillvalue=""):
            group = title or group
            joined.append(f"{group} {name}".strip() if counts[name] > 1 else name or title)
        names = joined if max(Counter(filter(None, joined)).values()) == 1 else names
    while names and not names[-1]:
        names.pop()
    return ["" if _UNNAMED.fullmatch(name) else name for name in names]


def locate_header(file: File, sheets: Sequence[Sheet], expected: Sequence[str]) -> Header:
    keys = {header_key(name) for name in expected}
    found = [header for sheet in sheets if (header := _best_header(sheet, keys))]
    if not found:
        raise file.error("No header row was found. Put the column names in the first row, without stray quotes.")
    # The best way to split each sheet, and then the best sheet.
    splits = groupby(found, lambda header: header.sheet.name)
    headers = [max(group, key=lambda header: (header.known_names, header.rank)) for _, group in splits]
    best = max(headers, key=lambda header: (header.known_names, header.cells))
    alike = [header for header in headers if header.sheet.name and _names(header) == _names(best)]
    if len(alike) > 1:
        names = " and ".join(quoted(header.sheet.name or "") for header in alike)
        raise file.error(f"The sheets {names} have the same columns. Join them, or keep only one.")
    return best


def _names(header: Header) -> set[str]:
    return {header_key(text) for text in _texts(next(islice(header.sheet.rows(), header.row - 1, None)))}


def _texts(row: Sequence[Cell]) -> list[str]:
    cells = row[: MAX_COLUMNS + 1]
    texts = {cell: cell_text(trimmed(cell[:100] if isinstance(cell, str) else cell)) for cell in set(cells)}
    return list(filter(None, map(texts.__getitem__, cells)))


def _best_header(sheet: Sheet, expected: set[str]) -> Header | None:
    if sheet.row_numbers is not None:
        names = _texts(next(sheet.rows()))
        return Header(sheet, 1, len(expected & set(map(header_key, names))), (), len(names) * SEARCH_ROWS)
    rows = []
    # Text split at the wrong delimiter may be malformed. The right one reports its faults when it is read.
    with suppress(*([InputError] if sheet.delimiter else [])):
        for row in islice(sheet.rows(), SEARCH_ROWS):
            rows.append(row)
    texts = [_texts(row) for row in rows]
    if not any(texts):
        return None
    fullest = max(map(len, texts))
    at = next(index for index, cells in enumerate(texts) if len(cells) > HEADER_FULLNESS * fullest)
    # One known name could be chance: a title, or an answer such as "Price".
    matches = [len(expected & {header_key(text) for text in set(cells)}) for cells in texts[: at + 3]]
    known = max(matches) if max(matches) >= min(2, len(expected)) else 0
    at = matches.index(known) if known else at
    widths = [len(row) for row in rows[at + 1 :] if row] or [0]
    rank = (median(widths) >= max(2, len(texts[at]) / 2), -at, len(texts[at]))
    return Header(sheet, at + 1, known, rank, sum(map(len, texts[at:])))

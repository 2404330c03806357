"""Codes the cells of a large, regular CSV file without making a string of each. Any other is left to `csv`."""

import numpy as np

from menusim.core.arrays import Array, Ints
from menusim.kernels.compile import kernel
from menusim.tables.sources import Cell, most_rows

QUOTE, SPACE, FEED, RETURN = b'" \n\r'
SLOT_BITS = 21
MOST_VALUES = 2 ** (SLOT_BITS - 1)
# A cell's hash is its bytes as digits in this base, so that up to seven of them cannot collide.
BASE, EXACT_BYTES = np.uint64(257), 7
MIXER, SHIFT = np.uint64(0x9E3779B97F4A7C15), np.uint64(64 - SLOT_BITS)
IRREGULAR = -1


def scan(data: bytes, encoding: str, delimiter: str, first_row: int, width: int) -> tuple[Ints, list[Cell]] | None:
    """Codes as [row, column] from `first_row` on, and the cell behind each. It stops just past the limit on rows."""
    if encoding == "utf_16":
        data, encoding = data.decode(encoding).encode(), "utf_8"
    elif encoding == "utf_8_sig":
        data, encoding = data.removeprefix(b"\xef\xbb\xbf"), "utf_8"
    lines, room = (data.count(b"\n") or data.count(b"\r")) + 1, most_rows(width) + 2
    codes = np.zeros((width, min(lines, room)), np.int32)
    spans, hashes = np.zeros((MOST_VALUES, 2), np.int32), np.zeros(MOST_VALUES, np.uint64)
    slots = np.zeros(2**SLOT_BITS, np.int32)
    rows, count, ended = _scan(np.frombuffer(data, np.uint8), ord(delimiter), first_row, codes, spans, hashes, slots)
    if rows == IRREGULAR or not (ended or rows == room):
        return None
    cells = (data[start:end].decode(encoding) for start, end in spans[:count].tolist())
    return codes.T[:rows], [cell[1:-1].replace('""', '"') if cell.startswith('"') else cell for cell in cells]


@kernel
def _scan(
    data: Array, delimiter: int, first_row: int, codes: Ints, spans: Ints, hashes: Array, slots: Ints
) -> tuple[int, int, bool]:
    """The numbers of rows and of distinct cells, and whether the data has ended. Code 0 is the empty cell."""
    size, (width, room) = len(data), codes.shape
    at, row, column, count = 0, 1 - first_row, 0, 1
    while row < room and (at < size or column):
        while at < size and data[at] == SPACE:
            at += 1
        start, key, byte = at, np.uint64(0), FEED
        is_quoted = inside = at < size and data[at] == QUOTE
        while at < size:
            byte = data[at]
            if is_quoted and byte == QUOTE and at > start:
                inside = not inside
            elif not inside:
                if byte == delimiter or byte == FEED or byte == RETURN:  # noqa: SIM109  # Faster in Numba.
                    break
                if is_quoted:
                    return IRREGULAR, 0, False
            key = key * BASE + np.uint64(byte + 1)
            at += 1
        if inside:
            return IRREGULAR, 0, False
        length = at - start
        if length and row >= 0:
            if column >= width or count == MOST_VALUES:
                return IRREGULAR, 0, False
            slot = np.int64(key * MIXER >> SHIFT)
            while slots[slot]:
                code = slots[slot]
                if hashes[code] == key and spans[code, 1] - spans[code, 0] == length:
                    same, other = length if length <= EXACT_BYTES else 0, spans[code, 0]
                    while same < length and data[start + same] == data[other + same]:
                        same += 1
                    if same == length:
                        break
                slot = (slot + 1) & (len(slots) - 1)
            if not slots[slot]:
                slots[slot], hashes[count], spans[count, 0], spans[count, 1] = count, key, start, at
                count += 1
            codes[column, row] = slots[slot]
        if at < size and byte == delimiter:
            column += 1
        elif row >= 0 and column + 1 < width and (column or length):
            return IRREGULAR, 0, False
        else:
            row, column = row + 1, 0
            if byte == RETURN and at + 1 < size and data[at + 1] == FEED:
                at += 1
        at += 1
    return row, count, at >= size

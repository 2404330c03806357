"""Interprets a table's cells, and collects every problem so that they can be reported together."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import numpy as np

from menusim.core.arrays import Bools, Floats, Ints
from menusim.core.errors import InputError, Problem, in_file_order
from menusim.core.names import name_key, quoted
from menusim.core.numbers import BLANKS, MAX_PRICE, DecimalMark, Readings, marks_in_use, readings, why_unreadable
from menusim.tables.sources import cell_text
from menusim.tables.table import EMPTY, Table

MAX_PROBLEMS_OF_A_KIND = 50_000
_TICKED = ("selected", "checked", "chosen", "ticked")
YES = frozenset({*"true t yes y x ✓ ✔ ☑ wahr vrai verdadero vero waar ja oui sí si sì sim".split(), *_TICKED})  # noqa: SIM905
NO = frozenset(
    {
        *"false f no n ☐ falsch faux falso onwaar nein nee non não".split(),  # noqa: SIM905
        *(prefix + word for prefix in ("not ", "un") for word in _TICKED),
    }
)
PRICES_IN_WORDS = {
    **dict.fromkeys(("free", "included", "no charge", "gratis"), 0.0),
    **dict.fromkeys(("not shown", "not available", "unavailable", "not offered", "sold out"), np.nan),
}
BLANK_FLAG, UNKNOWN_FLAG = -1, -2

Columns = Sequence[int]


class Cells:
    """Methods return a stand-in for a bad cell and record the problem. Call `check` before trusting their results."""

    def __init__(self, table: Table, decimal_mark: DecimalMark | None = None) -> None:
        self.table = table
        self.decimal_mark = decimal_mark
        self.problems: list[Problem] = []

    def check(self) -> None:
        if self.problems:
            raise InputError(in_file_order(self.problems))

    def report(self, bad: Bools, columns: Columns, message: Callable[[str, int], str]) -> None:
        """`bad` is [row] or [row, column]. `message` gets the cell's text and its row."""
        if not bad.any():
            return
        places = np.flatnonzero(bad)
        for place in places[:MAX_PROBLEMS_OF_A_KIND].tolist():
            row, column = place // len(columns), columns[place % len(columns)]
            self.problems.append(self.table.problem(message(self.table.cell(row, column), row), row, column))
        if len(places) > MAX_PROBLEMS_OF_A_KIND:
            more = f"The same kind of problem occurs {len(places) - MAX_PROBLEMS_OF_A_KIND:,} more times from here on."
            self.problems.append(self.table.problem(more, int(places[MAX_PROBLEMS_OF_A_KIND]) // len(columns)))

    def _distinct(self, columns: Columns, skip: Bools | None = None) -> tuple[Ints, list[int]]:
        codes = np.ascontiguousarray(self.table.codes[:, list(columns)])
        if skip is not None:
            codes[skip] = EMPTY
        present = np.zeros(len(self.table.values), dtype=bool)
        present[codes] = True
        return codes, np.flatnonzero(present).tolist()

    def labels(self, column: int, required: bool = False) -> tuple[Ints, list[str]]:
        """Each row's position among the column's distinct texts, which are in order of first appearance."""
        codes, distinct = self._distinct([column])
        first_row = np.full(len(self.table.values), len(codes))
        np.minimum.at(first_row, codes[:, 0], np.arange(len(codes)))
        positions: dict[str, int] = {}
        lookup = np.zeros(len(self.table.values), dtype=np.intp)
        for code in sorted(distinct, key=first_row.__getitem__):
            lookup[code] = positions.setdefault(self.table.text(code), len(positions))
        if required:
            self.report(codes == EMPTY, [column], lambda *_: "The cell is empty. Fill it in, or remove the row.")
        return lookup[codes[:, 0]], list(positions)

    def flags(self, columns: Columns) -> Ints:
        """[row, column]: 1, 0 or BLANK_FLAG."""
        codes, distinct = self._distinct(columns)
        lookup = np.zeros(len(self.table.values), dtype=np.int8)
        lookup[distinct] = [flag_of(self.table.text(code)) for code in distinct]
        flags = lookup[codes]
        self.report(
            flags == UNKNOWN_FLAG, columns, lambda text, _: f"{quoted(text)} is not 0 or 1. Use 1 for yes and 0 for no."
        )
        return flags

    def prices(self, columns: Columns) -> Floats:
        """[row, column]: NaN where an item is not on offer."""
        return self.numbers(columns, words=PRICES_IN_WORDS)

    def percents(self, column: int) -> Floats:
        """[row]: numbers of per cent, written with or without the sign."""
        signed = [text for text in self.labels(column)[1] if text.endswith("%")]
        amounts = {text.casefold(): readings(text[:-1].strip()).under(self.decimal_mark) for text in signed}
        return self.numbers([column], words={text: each for text, each in amounts.items() if each is not None})[:, 0]

    def numbers(
        self,
        columns: Columns,
        largest: float = MAX_PRICE,
        signed: bool = False,
        skip: Bools | None = None,
        words: Mapping[str, float] | None = None,
    ) -> Floats:
        """[row, column]: numbers up to `largest`, and NaN where a cell is blank or its row is one to `skip`."""
        codes, distinct = self._distinct(columns, skip)
        cells = {code: self.table.values[code] for code in distinct}
        found = {
            code: readings(cell) if isinstance(cell, str) else Readings(cell, cell)
            for code, cell in cells.items()
            if cell_text(cell).casefold() not in BLANKS
        }
        mark = self.mark_for(list(found.values()))
        lookup = np.full(len(self.table.values), np.nan)
        lookup[list(found)] = [np.inf if (value := each.under(mark)) is None else value for each in found.values()]
        if words:
            unread = np.flatnonzero(np.isinf(lookup)).tolist()
            lookup[unread] = [words.get(self.table.text(code).casefold(), np.inf) for code in unread]
        for bad, message in (
            (np.isinf(lookup), lambda text, _: why_unreadable(text)),
            (
                (lookup < 0) & (not signed),
                lambda text, _: f"{quoted(text)} is negative. Use 0 or more, or leave the cell empty.",
            ),
            (np.isfinite(lookup) & (abs(lookup) > largest), lambda text, _: f"{quoted(text)} is over {largest:,.0f}."),
        ):
            if bad.any():
                self.report(bad[codes], columns, message)
                lookup[bad] = 0.0
        return lookup[codes]

    def mark_for(self, numbers: Sequence[Readings]) -> DecimalMark | None:
        """The decimal mark that settles numbers like 1.250: the stated one, or else the one that their peers show."""
        if self.decimal_mark or not any(each.ambiguous for each in numbers):
            return self.decimal_mark
        marks = marks_in_use(numbers) or self._marks_in_file
        if marks:
            return next(iter(marks)) if len(marks) == 1 else None
        # 1.250 between commas is plain CSV, unless neighbours like 950 suggest that the point groups thousands.
        with_points = all(point < comma for point, comma in numbers if point and comma and point != comma)
        hundreds = any(point == comma and 100 <= (point or 0) < 1000 for point, comma in numbers)
        return "." if self.table.delimiter == "," and with_points and not hundreds else None

    @cached_property
    def _marks_in_file(self) -> set[DecimalMark]:
        """Shown by any column of amounts. Ids and labels such as 1.1 or 1,3 say nothing about it."""
        amounts = ("price", "base", "cost", "weight", "seconds")
        columns = [column for column, name in enumerate(self.table.header) if name_key(name).startswith(amounts)]
        cells = (self.table.values[code] for code in self._distinct(columns)[1])
        return marks_in_use(
            readings(part.strip()) for cell in cells if isinstance(cell, str) for part in cell.split("|")
        )


def flag_of(text: str) -> int:
    word = text.casefold()
    number = readings(text).under(".")
    if word in YES or number == 1:
        return 1
    if word in NO or number == 0:
        return 0
    return BLANK_FLAG if word in BLANKS else UNKNOWN_FLAG

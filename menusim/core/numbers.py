"""Numbers as people write them: decimal commas, thousands separators and currency signs."""

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import Literal, NamedTuple

from menusim.core.errors import InputError
from menusim.core.names import quoted

DecimalMark = Literal[".", ","]
LONGEST_NUMBER = 60
# What statistics programs write in a column of numbers where there is no value.
MAX_PRICE = 1e9
BLANKS = frozenset({"", "na", "n/a", "nan", "null", "-", "\u2013", "\u2014", "."})

_CODES = (
    "AED ARS AUD BRL CAD CHF CLP CNY COP CZK DKK EUR GBP HKD HUF IDR ILS INR JPY KRW MXN MYR NOK NZD PHP PLN RON "
    "SAR SEK SGD THB TRY TWD UAH USD VND ZAR kr zł Kč Ft Fr Rs Rp RM lei 円 元"
)
_CURRENCY = rf"(?:[a-z]{{0,2}}[$£-¥฿\u20a0-\u20c0]|(?:{'|'.join(_CODES.split())})\.?)"
# A dash after the decimal mark stands for no cents, as in "5,-".
_MONEY = re.compile(rf"([+-]?) ?({_CURRENCY})? ?([+-]?)([\d.,' ]*\d(?:e[+-]?\d+)?)(?:[.,]-?)? ?({_CURRENCY})?", re.I)
_PLAIN = re.compile(r"(\d+)(\.\d+)?", re.ASCII)
_SYMBOLS = str.maketrans("\u2212\u2019\u066b\u066c", "-'.'")


def _pattern(decimal: str, group: str) -> re.Pattern[str]:
    # The second alternative is Indian grouping, as in 1,00,000.
    whole = rf"[1-9]\d{{0,2}}(?:[{group}' ]\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}|\d*"
    return re.compile(rf"({whole})(?:[{decimal}](\d*))?(e[+-]?\d+)?", re.I)


_WITH_POINT, _WITH_COMMA = _pattern(".", ","), _pattern(",", ".")


class Readings(NamedTuple):
    """What a text means if the decimal mark is a point, and if it is a comma. None where it means nothing."""

    point: float | None
    comma: float | None

    @property
    def ambiguous(self) -> bool:
        return self.point is not None and self.comma is not None and self.point != self.comma

    def under(self, mark: DecimalMark | None) -> float | None:
        """The mark only settles an ambiguity: 1,60 is 1.6 everywhere."""
        if self.ambiguous:
            return None if mark is None else self.point if mark == "." else self.comma
        return self.comma if self.point is None else self.point


def readings(text: str) -> Readings:
    if len(text) > LONGEST_NUMBER:
        return Readings(None, None)
    if (plain := _PLAIN.fullmatch(text)) and len(plain[2] or "") != len(".000"):
        return Readings(float(text), None if plain[2] else float(text))
    tidy = " ".join(unicodedata.normalize("NFKC", text).translate(_SYMBOLS).split())
    money = _MONEY.fullmatch(tidy)
    if not money or (money[1] and money[3]):
        return Readings(None, None)
    sign = money[1] or money[3]
    return Readings(_read(sign, money[4], _WITH_POINT), _read(sign, money[4], _WITH_COMMA))


def _read(sign: str, digits: str, pattern: re.Pattern[str]) -> float | None:
    parts = pattern.fullmatch(digits)
    if not parts or not (parts[1] or parts[2]):
        return None
    whole = re.sub(r"\D", "", parts[1])
    value = float(f"{sign}{whole or 0}.{parts[2] or 0}{parts[3] or ''}")
    return value + 0.0 if math.isfinite(value) else None


def marks_in_use(numbers: Iterable[Readings]) -> set[DecimalMark]:
    """The decimal marks shown by the numbers that can be read in one way only."""
    return {"," if point is None else "." for point, comma in numbers if (point is None) != (comma is None)}


def why_unreadable(text: str) -> str:
    found = readings(text)
    if not found.ambiguous:
        return f"{quoted(text)} is not a number. Write it like 4.50."
    low, high = sorted(value for value in found if value is not None)
    return f"{quoted(text)} could mean {low:g} or {high:g}. Say which decimal mark is in use, or write {high:g}."


def parse_number(text: str, decimal_mark: DecimalMark | None = None) -> float:
    """One finite number. Raises `InputError` if it is none, or is ambiguous and no mark is given."""
    value = readings(text.strip()).under(decimal_mark)
    if value is None:
        raise InputError(why_unreadable(text.strip()))
    return value


def number_text(value: float) -> str:
    return f"{value:.7g}" if abs(value) < 1e7 else f"{value:.0f}"

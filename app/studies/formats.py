"""A study's currency and number format."""

import math
import re
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, Field, StringConstraints

from menusim.core.numbers import DecimalMark

DEFAULT_CURRENCY, DEFAULT_LOCALE = "USD", "en-US"
_NAME_OR_NUMBER = re.compile(r"(?<!\w)'.*?'(?!\w)|(?P<number>\b\d+(?:,\d{3})*(?:\.\d+)?\b)")


class NumberFormat(NamedTuple):
    place: str
    thousands: str
    decimal_mark: DecimalMark

    def number(self, value: float, decimals: int = 0) -> str:
        return self.localised(f"{value:,.{decimals}f}")

    def localised(self, text: str) -> str:
        """Text whose only points and commas are those of numbers in English."""
        return text.translate(str.maketrans(",.", self.thousands + self.decimal_mark))

    def in_sentence(self, text: str) -> str:
        """A note from the library, with its numbers in this format. Names in quotes stay as they are."""
        return _NAME_OR_NUMBER.sub(lambda found: self.localised(found[0]) if found["number"] else found[0], text)

    def figure(self, value: float | None, decimals: int = 0, unit: str = "") -> str:
        """For a table: with a true minus sign, and a dash for no value."""
        return "–" if value is None else self.localised(f"{value:z,.{decimals}f}").replace("-", "−") + unit

    @staticmethod
    def decimals_for(error: float) -> int:
        """Enough for an estimate and its standard error, which shows two digits."""
        return min(max(1 - math.floor(math.log10(error)), 3), 12) if 0 < error < 1 else 3

    def money(self, value: float) -> str:
        """With two decimals, or up to four where a price has them."""
        return self.number(value, next((places for places in (2, 3) if round(value, places) == round(value, 4)), 4))


NUMBER_FORMATS = {
    "en-US": NumberFormat("United States", ",", "."),
    "en-GB": NumberFormat("United Kingdom", ",", "."),
    "en-IE": NumberFormat("Ireland", ",", "."),
    "en-AU": NumberFormat("Australia", ",", "."),
    "en-CA": NumberFormat("Canada", ",", "."),
    "en-IN": NumberFormat("India", ",", "."),
    "es-MX": NumberFormat("Mexico", ",", "."),
    "ja-JP": NumberFormat("Japan", ",", "."),
    "zh-CN": NumberFormat("China", ",", "."),
    "de-DE": NumberFormat("Germany", ".", ","),
    "nl-NL": NumberFormat("Netherlands", ".", ","),
    "es-ES": NumberFormat("Spain", ".", ","),
    "it-IT": NumberFormat("Italy", ".", ","),
    "da-DK": NumberFormat("Denmark", ".", ","),
    "pt-BR": NumberFormat("Brazil", ".", ","),
    "fr-FR": NumberFormat("France", "\u202f", ","),
    "pl-PL": NumberFormat("Poland", "\u00a0", ","),
    "sv-SE": NumberFormat("Sweden", "\u00a0", ","),
    "de-CH": NumberFormat("Switzerland", "\u2019", "."),
}
LOCALE_OPTIONS = [(code, f"{each.money(1234.5)} ({each.place})") for code, each in NUMBER_FORMATS.items()]


def _known_locale(code: str) -> str:
    if code not in NUMBER_FORMATS:
        raise ValueError(f"Choose one of {', '.join(NUMBER_FORMATS)}.")
    return code


def _currency_code(code: str) -> str:
    if not (len(code) == 3 and code.isascii() and code.isalpha()):
        raise ValueError("Enter the currency's three-letter code, such as USD or EUR.")
    return code


Locale = Annotated[str, AfterValidator(_known_locale), Field(json_schema_extra={"enum": list(NUMBER_FORMATS)})]
Currency = Annotated[
    str,
    StringConstraints(strip_whitespace=True, to_upper=True),
    AfterValidator(_currency_code),
    Field(description="An ISO 4217 code, such as EUR"),
]

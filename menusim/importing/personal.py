"""Columns that could identify a respondent.

No list of headers is complete, so the values decide too: a variable is useful only where people share its values.
"""

import ipaddress
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from menusim.core.arrays import Ints
from menusim.core.names import header_key, name_key
from menusim.core.numbers import readings
from menusim.core.pseudonyms import is_hashed, pseudonym
from menusim.importing.columns import column_of, table_of
from menusim.tables.table import EMPTY, Table

MOST_SITES = 30
MOST_CATEGORIES = 500
# With fewer people than this, even regions can all differ by chance.
SMALL_SAMPLE = 20
VALUES_JUDGED = 1_000
MOST = 0.8

_HEADER = re.compile(
    r"(sys|recipient|respondent|participant|customer|contact|panelist|home|your|user|remote|client)*"
    r"((first|last|full|middle|given|family|sur|fore|nick|maiden)?name|ip(v[46])?(addr(ess)?)?|useragent"
    r"|(tele|mobile|cell)?phone(number|no)?|(street|postal|mailing)?address(line)?\d?|street|zip(code)?|post(al)?code"
    r"|(geo|gps)?location|(geo|gps|location)?(lat|latitude|lon|lng|longitude)|gps|coordinates|dateofbirth|dob"
    r"|external(data)?reference|password|vorname|nachname|nom|prénom|nombre|apellidos?|adresse|plz)"
    r"|.*email(address)?\d?|.*ipaddress"
)
_QUESTION = re.compile(
    r"\byour (first |last |full |home |street )?(name|e-?mail|address|phone|zip|post(al )?code)\b", re.I
)
_EMAIL = re.compile(r"[\w.+-]@[\w-]{1,63}(\.[\w-]{1,63}){0,8}\.[^\W\d]{2}")
_PHONE = re.compile(r"(?=(\D*\d){9,15}\D*$)(\+|\(|0(?!00)|\d{3}[ .-]\d{3}[.-]|\d{3} \d{3} \d{4}$)[\d ()./-]+")
_FULL_NAME = re.compile(r"[^\W\d_]+([ ,.'\u2019-]+[^\W\d_]+)+\.?|[^\x00-\u024f]+")
_DIGITS = re.compile(r"[\d.,' \xa0\u202f]+([eE]\+?\d+)?")
_ID_WORD = re.compile(r"id\b|\bid|resp|record|case|serial|panel|participant|person|subject")
# Only for amounts that look like codes, as exact five-digit incomes look like postcodes.
_MEASURE_WORD = re.compile(
    "income|salary|wage|earning|spend|budget|revenue|price|amount|value|wealth|saving|mileage|score|weight|bmi|second"
    "|einkommen|gehalt|revenu|salaire|ingreso|salario|reddito|renda|inkom|doch[oó]d|gelir|доход|年収|收入|소득"
)


def is_address(text: str) -> bool:
    if "@" in text:
        return bool(_EMAIL.search(text))
    if text.count(".") != 3 and text.count(":") < 2:
        return False
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return True


def _names_sites(table: Table, column: int) -> bool:
    """A `location` with a few values such as Airport or Store 7 is a segment, unlike addresses and coordinates."""
    if header_key(table.header[column]) != "location":
        return False
    places = column_of(table, column).distinct()
    return len(places) <= MOST_SITES and not any(re.search(r"\d.*[,.]|\d \w", place) for place in places)


def personal_columns(table: Table, id_column: int | None) -> dict[int, str]:
    """Why each is personal. Without `id_column`, a row is a person. That column is listed only if it needs hashing."""
    people = np.arange(len(table)) if id_column is None else table.codes[:, id_column]
    count = int(np.count_nonzero(np.bincount(people)))
    addresses = np.array([isinstance(value, str) and is_address(value) for value in table.values])
    has_addresses = addresses.any()

    def reason(column: int) -> str | None:
        name, codes = table.header[column], table.codes[:, column]
        question = table.descriptions.get(name, "")
        if _asks_for_personal_data(name, question) and not _names_sites(table, column):
            return "its name or question says that it is personal"
        if has_addresses and addresses[codes].any():
            return "it holds email or IP addresses"
        present = np.flatnonzero(np.bincount(codes)[1:]) + 1
        texts = [table.text(code).removesuffix(".0") for code in present[:: len(present) // VALUES_JUDGED + 1]]
        if _mostly(_PHONE.fullmatch, texts) and not _mostly(_is_decimal, texts):
            return "it holds phone numbers"
        if column == id_column:
            return "its ids are personal" if _are_personal_ids(name, texts) else None
        if _is_measure(f"{name} {question}", texts) or not _tells_apart(codes, people, count):
            return None
        return "it tells people apart"

    return {column: why for column in range(len(table.header)) if (why := reason(column))}


def _asks_for_personal_data(name: str, question: str) -> bool:
    keys = (header_key(text) for text in (name, question) if len(text) < 60)
    return any(map(_HEADER.fullmatch, keys)) or bool(_QUESTION.search(question))


def _mostly(test: Callable[[str], object], texts: Sequence[str]) -> bool:
    return bool(texts) and sum(bool(test(text)) for text in texts) >= MOST * len(texts)


def _is_decimal(text: str) -> bool:
    return bool(re.fullmatch(r"-?\d+[.,]\d+", text))


def _are_personal_ids(name: str, texts: Sequence[str]) -> bool:
    """People's names, hashes from an earlier import, or numbers as long as a phone's that are not called ids."""
    are_long = _mostly(lambda text: re.fullmatch(r"([ .-]?\d){8,15}", text), texts)
    is_called_id = _ID_WORD.search(name_key(name).replace("_", " "))
    return _mostly(_FULL_NAME.fullmatch, texts) or any(map(is_hashed, texts)) or (are_long and not is_called_id)


def _is_measure(heading: str, texts: Sequence[str]) -> bool:
    """Numbers such as ages and incomes, unlike postcodes, customer numbers, dates in digits and coordinates."""
    numbers = {text: max(found) for text in texts if (found := [each for each in readings(text) if each is not None])}
    if not _mostly(numbers.__contains__, texts):
        return False
    if _MEASURE_WORD.search(heading.casefold()) or _mostly(lambda text: numbers[text] % 50 == 0, list(numbers)):
        return True
    digits = [str(int(value)) for text, value in numbers.items() if _DIGITS.fullmatch(text) and value.is_integer()]
    lengths = np.bincount([len(text) for text in digits], minlength=9) / len(numbers)
    are_years = _mostly(lambda text: 1900 <= numbers[text] <= 2100, list(numbers))
    # A spreadsheet drops the zero that starts some postcodes.
    are_postcodes = lengths[4:6].max() >= 0.85 and lengths[6:].sum() == 0 and not are_years
    are_codes = are_postcodes or lengths[5:].max() >= 0.95 or lengths[8:].sum() >= MOST
    are_padded = any(len(text) > 3 and text.isdecimal() and text.startswith("0") for text in numbers)
    are_serial = len(digits) == len(numbers) >= SMALL_SAMPLE and (
        min(numbers.values()) >= 1000 and np.ptp(list(numbers.values())) == len(numbers) - 1
    )
    are_places = _mostly(lambda text: re.fullmatch(r"-?[1-9]\d{1,2}\.\d{4,}", str(numbers[text])), list(numbers))
    return not (are_codes or are_padded or are_serial or are_places)


def _tells_apart(codes: Ints, people: Ints, count: int) -> bool:
    """Whether few people share each value. Blanks, and a common 'n/a', do not hide the others."""
    given = codes != EMPTY
    codes, people = codes[given], people[given]
    holder = np.zeros(codes.max(initial=0) + 1, people.dtype)
    holder[codes] = people
    values, shared = (np.count_nonzero(np.bincount(each)) for each in (codes, codes[holder[codes] != people]))
    alone, answered = values - shared, np.count_nonzero(np.bincount(people))
    if count < SMALL_SAMPLE:
        return bool(alone >= max(5, MOST * answered))
    # Where a person has one value, this also finds what only a household shares.
    in_pairs = SMALL_SAMPLE <= values <= answered <= 2 * values
    return bool(alone >= max(2, MOST * values) or in_pairs or values > MOST_CATEGORIES)


def scrubbed(table: Table, dropped: Collection[int], id_column: int | None, secret: str | None = None) -> Table:
    """Without the `dropped` columns or any trace of their values, and with pseudonyms in `id_column`."""
    if not dropped and id_column is None:
        return table
    kept = [column for column in range(len(table.header)) if column not in dropped]
    hashed = partial(pseudonym, secret=secret)
    columns = {str(at): column_of(table, at).convert(hashed if at == id_column else lambda _: None) for at in kept}
    header, rebuilt = tuple(table.header[at] for at in kept), table_of(columns)
    labelled = [table.header[at] for at in kept if at != id_column]
    return replace(
        table,
        header=header,
        codes=rebuilt.codes,
        values=rebuilt.values,
        descriptions={name: table.descriptions[name] for name in header if name in table.descriptions},
        label_codes={name: table.label_codes[name] for name in labelled if name in table.label_codes},
        user_missing={name: table.user_missing[name] for name in header if name in table.user_missing},
    )

"""Columns that could identify a respondent."""

import hashlib
import ipaddress
import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from menusim.core.names import header_key
from menusim.importing.columns import column_of, table_of
from menusim.tables.table import Table

MOST_SITES = 30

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
_PSEUDONYM = re.compile(r"anon-[0-9a-f]{16}")


def _is_address(text: str) -> bool:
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


def personal_columns(table: Table) -> set[int]:
    """Known by their name, by their question, or by holding an email or IP address."""

    def by_name(name: str) -> bool:
        question = table.descriptions.get(name, "")
        keys = (header_key(text) for text in (name, question) if len(text) < 60)
        return any(map(_HEADER.fullmatch, keys)) or bool(_QUESTION.search(question))

    found = {column for column, name in enumerate(table.header) if by_name(name) and not _names_sites(table, column)}
    addresses = np.array([isinstance(value, str) and _is_address(value) for value in table.values])
    if addresses.any():
        found |= {column for column, codes in enumerate(table.codes.T) if addresses[codes].any()}
    return found


def pseudonym(text: str) -> str:
    """The same in every wave, so that repeated respondents are still found."""
    if not text or _PSEUDONYM.fullmatch(text):
        return text
    return f"anon-{hashlib.sha256(text.casefold().encode()).hexdigest()[:16]}"


def scrubbed(table: Table, dropped: Collection[int], id_column: int | None) -> Table:
    """Without the `dropped` columns or any trace of their values, and with pseudonyms in `id_column`."""
    if not dropped and id_column is None:
        return table
    kept = [column for column in range(len(table.header)) if column not in dropped]
    columns = {str(at): column_of(table, at).convert(pseudonym if at == id_column else lambda _: None) for at in kept}
    header, rebuilt = tuple(table.header[at] for at in kept), table_of(columns)
    labelled = [table.header[at] for at in kept if at != id_column]
    return replace(
        table,
        header=header,
        codes=rebuilt.codes,
        values=rebuilt.values,
        descriptions={name: table.descriptions[name] for name in header if name in table.descriptions},
        label_codes={name: table.label_codes[name] for name in labelled if name in table.label_codes},
    )

"""Lists of items and sections, as people type them in a cell."""

from collections.abc import Iterable, Mapping

from menusim.core.names import name_key
from menusim.core.numbers import BLANKS
from menusim.study.menu import JOINER


def spellings(items: Iterable[str], sections: Iterable[str]) -> dict[str, str]:
    """The menu's own spelling for each name's key."""
    return {name_key(name): name for name in (*sections, *items)}


def names_in(text: str, known: Mapping[str, str]) -> tuple[str, ...]:
    """In the `known` spellings. A name that is not among them stays as it is, for a check to report."""
    parts = [text] if name_key(text) in known else text.split(JOINER)
    given = [part.strip() for part in parts if name_key(part) in known or name_key(part) not in BLANKS]
    return tuple(dict.fromkeys(known.get(name_key(part), part) for part in given if part))

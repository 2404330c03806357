"""Matches names as people type them."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from menusim.core.errors import InputError, Problem

_SEPARATORS = re.compile(r"[\s_]+")
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")
# Spaces and marks that are no part of a number, and hyphens before a letter.
_PUNCTUATION = re.compile(r"""(?<!\d)[_'"]|[_.,;:](?!\d)|(?<=\w)-(?=[^\W\d])""")
LONGEST_QUOTE = 60


def name_key(name: str) -> str:
    """Equal for names that differ only in letter case, spacing, underscores or typography."""
    plain = unicodedata.normalize("NFKC", name).casefold().translate(_TYPOGRAPHY)
    return _SEPARATORS.sub("_", plain.strip())


def level_key(text: str) -> str:
    """Also equal for `walk` and `walk.`, or `8GB` and `8 GB`. Signs and the marks in numbers still count."""
    return id_key(_PUNCTUATION.sub("", key := name_key(text)) or key)


def header_key(name: str) -> str:
    """Also equal for `base_price`, `Base-price` and `basePrice`."""
    return re.sub(r"[_.#-]", "", name_key(name))


def bare_key(name: str) -> str:
    """Only the letters and digits, which is all that survives in the column names of R and SPSS."""
    return re.sub(r"[\W_]", "", name_key(name))


def unique_bare_keys(names: Sequence[str]) -> dict[str, str]:
    """The names that their bare key is enough to tell from the others."""
    counts = Counter(map(bare_key, names))
    return {key: name for name in names if (key := bare_key(name)) and counts[key] == 1}


def id_key(text: str) -> str:
    """Equal for 7, 007 and 7.0, as different programs save one number."""
    whole = text.removesuffix(".0")
    return whole.lstrip("0") or "0" if whole.isdecimal() else text.casefold()


def respelled(ids: Sequence[str], known: Sequence[str], key: Callable[[str], str] = id_key) -> tuple[str, ...]:
    """Distinct ids as another file spells them. If either file has both 7 and 007, they are different people."""
    spellings = {key(each): each for each in known}
    if len(spellings) < len(known) or len(set(map(key, ids))) < len(ids):
        return tuple(ids)
    return tuple(spellings.get(key(each), each) for each in ids)


def quoted(text: str) -> str:
    return f"'{text}'" if len(text) <= LONGEST_QUOTE else f"'{text[:LONGEST_QUOTE]}…'"


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the closest known name, with a leading space, or nothing."""
    by_key = {name_key(each): each for each in known}
    close = difflib.get_close_matches(name_key(name[:200]), by_key, n=1, cutoff=0.7)
    return f" Did you mean {quoted(by_key[close[0]])}?" if close else ""


def position_of(name: str, known: Iterable[str], what: str, field: str) -> int:
    """Finds a name as people type it. `what` completes "... is not", as in "an attribute"."""
    names = list(known)
    if name in names:
        return names.index(name)
    keys = [name_key(each) for each in names]
    if name_key(name) not in keys:
        raise InputError(Problem(f"{quoted(name)} is not {what}.{suggestion(name, names)}", field=field))
    return keys.index(name_key(name))

"""Column names with placeholders, such as `Q{task}_{item}`."""

import re
import unicodedata
from collections.abc import Sequence

from menusim.core.names import quoted
from menusim.importing.mapping import Columns, mapping_error

_PLACEHOLDER = re.compile(r"\{(task|item|concept|attribute)\}")


def filled(pattern: str, **parts: str) -> str:
    return _PLACEHOLDER.sub(lambda match: parts.get(match[1], match[0]), pattern)


def for_each_task(columns: Columns, tasks: Sequence[str], field: str) -> list[str]:
    if isinstance(columns, str):
        return [filled(columns, task=task) for task in tasks] or [columns]
    if len(columns) != max(len(tasks), 1):
        raise mapping_error(f"There are {len(tasks)} tasks, but {len(columns)} columns. Give one for each.", field)
    return list(columns)


def loosely(text: str, gap: str = r"[\s_]+") -> str:
    """A regular expression for the text with a `gap` in place of its spaces and underscores."""
    return gap.join(map(re.escape, re.split(r"[\s_]+", unicodedata.normalize("NFKC", text))))


def found_in(header: Sequence[str], patterns: Sequence[str], part: str, field: str, like: str = ".+") -> list[str]:
    """What stands in place of `{part}` in the columns that match any of the patterns. `like` is its expression."""
    found: dict[str, None] = {}
    for pattern in patterns:
        pieces = _PLACEHOLDER.split(pattern)
        if pieces[1::2].count(part) != 1 or len(pieces) > 5:
            raise mapping_error(f"{quoted(pattern)} must hold {{{part}}} once, to name a column for each.", field)
        pieces[::2] = map(loosely, pieces[::2])
        pieces[1::2] = [f"({like})" if name == part else r"\d+" for name in pieces[1::2]]
        expression = re.compile("".join(pieces), re.I)
        names = (unicodedata.normalize("NFKC", name) for name in header)
        found |= {match[1].strip(): None for name in names if (match := expression.fullmatch(name))}
    return list(found)

"""Column names with placeholders, such as `Q{task}_{item}`."""

import re
import unicodedata
from collections.abc import Sequence

from menusim.core.names import quoted
from menusim.importing.mapping import Columns, Mapping, mapping_error

NUMBER = r"\d+"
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


def expression_for(pattern: str, **like: str) -> re.Pattern[str]:
    """Matches the names of a pattern's columns. `like` gives a placeholder's expression, which is else a number."""
    pieces = _PLACEHOLDER.split(pattern)
    pieces[::2] = map(loosely, pieces[::2])
    pieces[1::2] = [like.get(name, NUMBER) for name in pieces[1::2]]
    return re.compile("".join(pieces), re.I)


def found_in(header: Sequence[str], patterns: Sequence[str], part: str, field: str, like: str = ".+") -> list[str]:
    """What stands in place of `{part}` in the columns that match any of the patterns. `like` is its expression."""
    found: dict[str, None] = {}
    for pattern in patterns:
        pieces = _PLACEHOLDER.split(pattern)
        if pieces[1::2].count(part) != 1 or len(pieces) > 5:
            raise mapping_error(f"{quoted(pattern)} must hold {{{part}}} once, to name a column for each.", field)
        expression = expression_for(pattern, **{part: f"({like})"})
        names = (unicodedata.normalize("NFKC", name) for name in header)
        found |= {match[1].strip(): None for name in names if (match := expression.fullmatch(name))}
    return list(found)


def answer_patterns(mapping: Mapping) -> list[Columns]:
    """What the mapping names as the columns of choices."""
    chosen = mapping.chosen.values() if isinstance(mapping.chosen, dict) else [mapping.chosen]
    return [each for each in (*chosen, mapping.choice, *(group.columns for group in mapping.picks)) if each]


def numbered_tasks(header: Sequence[str], patterns: Sequence[Columns]) -> dict[str, str]:
    """By column that matches one of the patterns, the number in the place of `{task}`."""
    found: dict[str, str] = {}
    for pattern in patterns:
        if isinstance(pattern, str) and pattern.count("{task}") == 1 and len(_PLACEHOLDER.findall(pattern)) <= 2:
            expression = expression_for(pattern, task=f"({NUMBER})", item=".+?", concept=".+?")
            found |= {name: match[1] for name in header if (match := expression.fullmatch(name))}
    return found

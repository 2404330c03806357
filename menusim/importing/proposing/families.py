"""Finds columns whose names differ only in a task's number, an item's name or a concept's number."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

from menusim.core.names import bare_key, name_key, unique_bare_keys
from menusim.importing.patterns import loosely

MOST_NUMBERS = 4
# How many columns or values show what a family holds.
SAMPLED = 20


@dataclass(frozen=True, eq=False)
class Family:
    pattern: str
    members: dict[str, dict[str, str]]  # by column, what each placeholder stands for
    named: bool  # whether {item} is an item's name, and not a number

    def parts(self, placeholder: str) -> tuple[str, ...]:
        found = dict.fromkeys(each[placeholder] for each in self.members.values() if placeholder in each)
        if (placeholder == "item" and self.named) or (placeholder == "task" and self.is_reordered):
            return tuple(found)
        return tuple(sorted(found, key=int))

    @cached_property
    def is_reordered(self) -> bool:
        """Whether the numbers are those of questions that were moved. An export has them in the order of asking."""
        found = list(dict.fromkeys(each["task"] for each in self.members.values() if "task" in each))
        numbers = sorted(map(int, found))
        are_counted = numbers == list(range(1, len(numbers) + 1))
        return not are_counted and found not in (sorted(found), sorted(found, key=int))

    @cached_property
    def task_comes_first(self) -> bool:
        return self.pattern.find("{task}") == self.pattern.find("{")


class ItemFinder:
    def __init__(self, names: Iterable[str]) -> None:
        self._names = {name_key(name): name for name in names}
        self._bare_names = unique_bare_keys(list(self._names.values()))
        longest_first = sorted(self._names.values(), key=len, reverse=True)
        any_name = "|".join(loosely(name, r"[\s_.-]*") for name in longest_first) or "(?!)"
        # A name starts and ends a word, or a hump of camelCase.
        hump = "(?-i:(?<=[a-z])(?=[A-Z]))"
        self._expression = re.compile(rf"(?:(?<![^\W_])|{hump})(?:{any_name})(?:(?![^\W_])|{hump})", re.I)

    def search(self, text: str) -> re.Match[str] | None:
        """The longest name in the text, and of those the last."""
        return max(self._expression.finditer(text), key=lambda match: (len(match[0]), match.start()), default=None)

    def named_in(self, text: str) -> str | None:
        if (match := self.search(text)) is None:
            return None
        return self._names.get(name_key(match[0])) or self._bare_names.get(bare_key(match[0]))


def families(header: Sequence[str], placeholders: Sequence[str], items: ItemFinder | None = None) -> list[Family]:
    """Every way to read the names with these placeholders that fits two columns or more, or names an item."""
    patterns: dict[str, tuple[str, bool]] = {}
    members: dict[str, dict[str, dict[str, str]]] = defaultdict(dict)
    for name in header:
        match = items.search(name) if items and "item" in placeholders else None
        text = f"{name[: match.start()]}{{item}}{name[match.end() :]}" if match else name
        numbered = [each for each in placeholders if not (match and each == "item")]
        pieces = re.split(r"([0-9]{1,6})", text)
        if len(pieces) > 2 * MOST_NUMBERS + 1:
            continue
        for places in permutations(range(1, len(pieces), 2), len(numbered)):
            at = dict(zip(places, numbered, strict=True))
            pattern = "".join(f"{{{at[index]}}}" if index in at else piece for index, piece in enumerate(pieces))
            key = f"{bool(match)}{name_key(pattern)}"
            patterns.setdefault(key, (pattern, bool(match)))
            members[key][name] = {part: pieces[index] for index, part in at.items()} | (
                {"item": match[0]} if match else {}
            )
    return [
        Family(pattern, members[key], named)
        for key, (pattern, named) in patterns.items()
        if named or len(members[key]) > 1
    ]


def has_gaps(found: Sequence[str], whole: Sequence[str]) -> bool:
    """Whether `found` is most of `whole`, as where columns were lost."""
    return {*found} < {*whole} and 2 * len(found) > len(whole)


def counting(count: int) -> tuple[str, ...]:
    return tuple(str(number + 1) for number in range(count))


def breadth(family: Family, names: Sequence[str]) -> tuple[bool, int, bool, bool]:
    """A key that ranks families by how well they cover the items."""
    return family.named, len(family.members), len(family.parts("item")) == len(names), family.task_comes_first

"""Finds blocks of columns that could hold one answer for each task."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from menusim.core.names import quoted
from menusim.importing.mapping import Columns
from menusim.importing.patterns import filled
from menusim.importing.proposing.families import Family, counting, families, has_gaps

# How many questions a task may have, and how many blocks are worth comparing.
LONGEST_STRIDE, MOST_BLOCKS = 6, 300
_TOKEN = re.compile(r"\d+|[^\W\d_]+")


@dataclass(frozen=True, eq=False)
class Block:
    names: tuple[str, ...]  # in the order of the tasks. A family's may include columns that were lost
    family: Family | None = None

    def __str__(self) -> str:
        return " to ".join(map(quoted, dict.fromkeys((self.names[0], self.names[-1]))))

    @property
    def is_regular(self) -> bool:
        """Whether the names differ in one place only, as in Q4a to Q4d."""
        tokens = [_TOKEN.findall(name) for name in self.names]
        return len(set(map(len, tokens))) == 1 and sum(len(set(each)) > 1 for each in zip(*tokens, strict=True)) <= 1

    @property
    def question(self) -> list[str]:
        """The start of the first name, such as Q and 4."""
        return _TOKEN.findall(self.names[0])[:2]

    def continued_in(self, header: Sequence[str]) -> list[str]:
        """The further columns of a family that these start, counting from 1."""
        count = len(self.names)
        return [
            name
            for family in (families(header, ["task"]) if count > 1 else [])
            if tuple(family.members)[:count] == self.names and family.parts("task")[:count] == counting(count)
            for name in tuple(family.members)[count:]
        ]

    def is_named(self, word: re.Pattern[str]) -> bool:
        return all(map(word.search, self.names))

    def columns(self, tasks: Sequence[str]) -> Columns:
        if self.family and self.names == tuple(filled(self.family.pattern, task=task) for task in tasks):
            return self.family.pattern
        return self.names if tasks else self.names[0]


def blocks_in(
    header: Sequence[str], tasks: Sequence[str], fits: Callable[[str], bool], family_fits: Callable[[Family], bool]
) -> list[Block]:
    """Numbered families first, then evenly spaced columns that each fit. Without `tasks`, single columns."""
    found: dict[tuple[str, ...], Block] = {}
    for family in filter(family_fits, families(header, ["task"]) if len(tasks) > 1 else []):
        numbers = family.parts("task")
        lacks_some = has_gaps(numbers, tasks)
        if len(numbers) == len(tasks) or lacks_some:
            by_number = {parts["task"]: name for name, parts in family.members.items()}
            names = tuple(
                by_number.get(at) or filled(family.pattern, task=at) for at in (tasks if lacks_some else numbers)
            )
            found.setdefault(names, Block(names, family))
    fitting, count = set(filter(fits, header)), max(len(tasks), 1)
    for stride in range(1, LONGEST_STRIDE + 1 if count > 1 else 2):
        for start in range(len(header) - stride * (count - 1)):
            names = tuple(header[start : start + stride * count : stride])
            if fitting.issuperset(names):
                found.setdefault(names, Block(names))
    return sorted(found.values(), key=lambda block: not block.is_regular)[:MOST_BLOCKS]


def apart(blocks: Iterable[Block]) -> list[Block]:
    """Each one that shares no column with an earlier one."""
    kept: list[Block] = []
    for block in blocks:
        if all({*block.names}.isdisjoint(each.names) for each in kept):
            kept.append(block)
    return kept

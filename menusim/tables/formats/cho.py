"""Sawtooth's .cho files, as a row for each concept."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from menusim.core.names import quoted
from menusim.tables.sources import MAX_COLUMNS, Cell, File, Sheet

FIRST_COLUMNS = ("respondent", "task", "concept", "choice", "seconds", "none option", "would buy")
NO_NONE, WITH_NONE, DUAL_RESPONSE = "012"
_NUMBERS = re.compile(r"[\s\d.+\-eE]*", re.ASCII)


class _Interview(NamedTuple):
    respondent: str
    extras: int
    attributes: int
    tasks: int
    none: str


class _Lines:
    def __init__(self, file: File) -> None:
        self.file, self.number = file, 0
        lines = file.decode()[0].rstrip("\x1a").splitlines()
        self._lines = [(number, line) for number, line in enumerate(lines, 1) if line.strip()][::-1]

    def __bool__(self) -> bool:
        return bool(self._lines)

    def take(self, what: str, fewest: int, most: int | None = None) -> list[str]:
        if not self._lines:
            raise self.file.error(f"The file ends before {what}. Export it again.", self.number)
        self.number, line = self._lines.pop()
        numbers = line.split()
        if not (fewest <= len(numbers) <= (most or fewest) and _NUMBERS.fullmatch(line)):
            message = f"This should be {what}, but it is {quoted(line.strip())}. Look for a lost or extra line above."
            raise self.file.error(message, self.number)
        return numbers

    def count(self, text: str, what: str, fewest: int = 0) -> int:
        if not (text.isdigit() and len(text) < 9 and fewest <= int(text) <= MAX_COLUMNS):
            message = f"{quoted(text)} is not a number of {what} from {fewest} to {MAX_COLUMNS:,}. Correct it."
            raise self.file.error(message, self.number)
        return int(text)


def sheet(file: File) -> Sheet:
    lines = _Lines(file)
    first = interview = _interview(lines)
    extras = [f"extra {number + 1}" for number in range(first.extras)]
    header = [*FIRST_COLUMNS, *extras, *(f"attribute {number + 1}" for number in range(first.attributes))]
    rows: list[Sequence[Cell]] = []
    numbers = []
    while True:
        for number, row in _concepts(lines, interview):
            numbers.append(number)
            rows.append(row)
        file.check_shape(len(rows), len(header))
        if not lines:
            return Sheet(file, "cho", lambda: chain([header], rows), row_numbers=numbers)
        interview = _interview(lines)
        if (interview.extras, interview.attributes) != (first.extras, first.attributes):
            message = "The number of extra variables or attributes differs from the first respondent's. Correct it."
            raise file.error(message, lines.number)


def _interview(lines: _Lines) -> _Interview:
    respondent, extras, attributes, tasks, none = lines.take("a respondent's first line, of 5 numbers", 5)
    if none not in (NO_NONE, WITH_NONE, DUAL_RESPONSE):
        raise lines.file.error(f"The none option is {quoted(none)}. It must be 0, 1 or 2.", lines.number)
    counts = lines.count(extras, "extra variables"), lines.count(attributes, "attributes", 1)
    return _Interview(respondent, *counts, lines.count(tasks, "tasks"), none)


def _concepts(lines: _Lines, interview: _Interview) -> Iterator[tuple[int, list[str]]]:
    extras: list[str] = []
    while len(extras) < interview.extras:
        extras += lines.take(f"{interview.extras} extra variables", 1, interview.extras - len(extras))
    is_dual = interview.none == DUAL_RESPONSE
    for task in range(1, interview.tasks + 1):
        count, depth = lines.take("a task's number of concepts and its depth", 2)
        if depth != "1":
            raise lines.file.error(f"The depth is {quoted(depth)}. Export first choices only.", lines.number)
        concepts = []
        for _ in range(lines.count(count, "concepts", 1)):
            levels = lines.take(f"a concept's {interview.attributes} level codes", interview.attributes)
            concepts.append((lines.number, levels))
        answer = lines.take("a task's choice and its seconds", 2 + is_dual, 2 + 2 * is_dual)
        if answer[0] not in map(str, range(len(concepts) + 1 + (interview.none == WITH_NONE))):
            message = f"The choice is {quoted(answer[0])}, but the task has {len(concepts)} concepts. Correct it."
            raise lines.file.error(message, lines.number)
        shared = [*answer[:2], str(int(interview.none == WITH_NONE)), answer[2] if is_dual else "", *extras]
        for concept, (number, levels) in enumerate(concepts, 1):
            yield number, [interview.respondent, str(task), str(concept), *shared, *levels]

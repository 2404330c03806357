"""The errors that users see. Each says where the fault is and what to do about it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

PROBLEMS_IN_MESSAGE = 5


@dataclass(frozen=True)
class Problem:
    """One fault in the input. `row` counts from 1, as a spreadsheet does. `field` names a form or JSON field."""

    message: str
    file: str | None = None
    row: int | None = None
    column: str | None = None
    field: str | None = None
    value: str | None = None

    def __str__(self) -> str:
        place = [self.file, self.row and f"row {self.row}", self.column and f"column '{self.column}'"]
        where = ", ".join(part for part in place if part)
        return f"{where}: {self.message}" if where else self.message


def in_file_order(problems: Iterable[Problem]) -> list[Problem]:
    """Each once: one cell of an export can stand behind many cells of the table that is made from it."""
    return sorted(dict.fromkeys(problems), key=lambda each: (each.file or "", each.row or 0))


class MenusimError(Exception):
    """An error whose message is written for the user."""


class InputError(MenusimError):
    """Input that cannot be used as it is."""

    def __init__(self, problems: str | Problem | Sequence[Problem]) -> None:
        if isinstance(problems, str):
            problems = Problem(problems)
        self.problems = (problems,) if isinstance(problems, Problem) else tuple(problems)
        lines = [str(problem) for problem in self.problems[:PROBLEMS_IN_MESSAGE]]
        if len(self.problems) > PROBLEMS_IN_MESSAGE:
            lines.append(f"... and {len(self.problems) - PROBLEMS_IN_MESSAGE} more.")
        super().__init__("\n".join(lines))


class Cancelled(MenusimError):
    """Raised by a progress callback to stop the work that called it."""


def refusal(message: str, field: str) -> InputError:
    """The error for one field of a form, request or specification."""
    return InputError(Problem(message, field=field))


@contextmanager
def problems_under(field: str) -> Iterator[None]:
    """For work on one part of a request: the fields of its problems are put under that part."""
    try:
        yield
    except InputError as error:
        raise InputError(
            [replace(each, field=each.field and f"{field}.{each.field}") for each in error.problems]
        ) from error

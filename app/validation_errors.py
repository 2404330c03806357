"""Pydantic's errors in the shape of ours."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from menusim.core.errors import InputError, Problem
from menusim.core.validation import plain_message

REQUEST_PARTS = ("body", "query", "path")


def problems_of(errors: Iterable[Mapping[str, Any]]) -> list[Problem]:
    errors = list(errors)
    # Pydantic also calls a list too short when it has refused the list's entries.
    parents = {tuple(error["loc"][:-1]) for error in errors}
    return [_problem(error) for error in errors if error["type"] != "too_short" or tuple(error["loc"]) not in parents]


def message_naming_fields(problems: Sequence[Problem]) -> str:
    return str(InputError([Problem(f"{each.field}: {each.message}") if each.field else each for each in problems]))


def _problem(error: Mapping[str, Any]) -> Problem:
    place = [str(part) for part in error["loc"]]
    if place and place[0] in REQUEST_PARTS:
        del place[0]
    field = None if error["type"] == "json_invalid" else ".".join(place) or None
    return Problem(plain_message(error), field=field)

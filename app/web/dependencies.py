"""What most routes take."""

import json
from collections.abc import Iterator
from typing import Annotated, TypeVar

from fastapi import Depends, HTTPException, Request
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints
from sqlalchemy.orm import Session

from menusim.core.errors import InputError

Found = TypeVar("Found")


def _without_controls(text: str) -> str:
    if min(text) < " ":
        raise ValueError("Remove line breaks, tabs and other control characters.")
    return text


Id = Annotated[int, Field(ge=1, lt=2**31)]
Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200), AfterValidator(_without_controls)
]


class Body(BaseModel):
    """A request body. A misspelt field is an error."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class View(BaseModel):
    """A response body that can be read from a row."""

    model_config = ConfigDict(from_attributes=True)


def _transaction(request: Request) -> Iterator[Session]:
    with request.app.state.database.begin() as session:
        yield session


# The function scope commits before the response is sent, so a success is never reported for a failed commit.
Db = Annotated[Session, Depends(_transaction, scope="function")]


async def require_whole_characters(request: Request) -> None:
    """JSON can spell half of a surrogate pair, which could be neither stored nor quoted in a message."""
    if request.headers.get("content-type", "").partition(";")[0].strip().lower().endswith("json"):
        try:
            json.dumps(await request.json(), ensure_ascii=False).encode()
        except UnicodeEncodeError as error:
            raise InputError("A text in the body holds half of a character. Send whole Unicode characters.") from error
        except (ValueError, RecursionError):
            pass  # A route that takes a body has refused it already.


def found(value: Found | None, what: str) -> Found:
    """What the caller may not see is reported as missing too."""
    if value is None:
        raise HTTPException(404, f"There is no such {what}, or you have no access to it.")
    return value

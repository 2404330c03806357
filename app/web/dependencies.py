"""What most routes take."""

import json
from collections.abc import Iterator
from typing import Annotated, TypeVar

from fastapi import Depends, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints
from sqlalchemy import select
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from app.database import Base, Database
from menusim.core.errors import InputError

Found = TypeVar("Found")

SUBJECT_TABLES = {"study": "studies", "fit": "fits", "scenario": "scenarios", "comparison": "comparisons"}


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
    database: Database = request.app.state.database
    try:
        with database.begin() as session:
            if database.file and (request.method == "DELETE" or request.scope["path"] == "/sign-in"):
                database.file.make_room(session)
            yield session
    except (HTTPException, RequestValidationError, OperationalError):
        raise
    except Exception:
        _require_subjects(request, database)
        raise


def _require_subjects(request: Request, database: Database) -> None:
    """A request whose study or fit is deleted under it can fail in any way. Its answer is that the thing is gone."""
    with database.begin() as session:
        for what, table in SUBJECT_TABLES.items():
            if (given := request.path_params.get(f"{what}_id", "")).isdecimal():
                ids = Base.metadata.tables[table].c.id
                found(session.scalar(select(ids).where(ids == int(given))), what)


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

"""One shape for every error: JSON under /api, a page elsewhere."""

import logging
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from urllib.parse import urlencode

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel
from sqlalchemy.exc import DataError, IntegrityError, NoResultFound, OperationalError
from sqlalchemy.orm.exc import ObjectDeletedError, StaleDataError
from starlette.exceptions import HTTPException

from app.disk import OUT_OF_SPACE, is_out_of_space
from app.logs import request_id
from app.validation_errors import message_naming_fields, problems_of
from app.web.rendering import redirect, render
from menusim.core.errors import Cancelled, InputError, MenusimError, Problem

MAX_PROBLEMS = 200
CALLER_LEFT = 499  # as nginx logs it
CHANGED = "Something that this request depends on has just changed. Reload and try again."
FIXED_ANSWERS: dict[type[Exception], tuple[int, str]] = {
    IntegrityError: (409, CHANGED),
    StaleDataError: (409, CHANGED),
    NoResultFound: (409, CHANGED),
    ObjectDeletedError: (409, CHANGED),
    DataError: (422, "A value cannot be stored. Remove control characters and very large numbers."),
    OperationalError: (503, "The database cannot be reached or written to. Try again shortly."),
}
POSTGRESQL_CONFLICTS = ("40001", "40P01")  # a serialisation failure and a deadlock
HEADINGS = {
    403: "You cannot do this",
    404: "There is nothing here",
    409: "This cannot be done now",
    413: "This is too large",
    429: "Please wait",
    507: "The disk is full",
}

log = logging.getLogger(__name__)


class Error(BaseModel):
    status: int
    message: str
    problems: list[Problem]


class ErrorResponse(BaseModel):
    error: Error


def error_response(
    request: Request,
    status: int,
    message: str,
    problems: Sequence[Problem] = (),
    headers: Mapping[str, str] | None = None,
) -> Response:
    error = Error(status=status, message=message, problems=list(problems[:MAX_PROBLEMS]))
    if request.url.path.startswith("/api/"):
        return JSONResponse(ErrorResponse(error=error).model_dump(), status, headers)
    if status == HTTPStatus.UNAUTHORIZED:
        here = request.url.path + (f"?{request.url.query}" if request.url.query else "")
        can_return = request.method == "GET" and here != "/"
        return redirect(f"/sign-in?{urlencode({'next': here})}" if can_return else "/sign-in")
    heading = HEADINGS.get(status, "This did not work" if status < 500 else "The server has a problem")
    response = render(request, "error.html", status, message=message, heading=heading)
    response.headers.update(headers or {})
    return response


def _handle(request: Request, error: Exception) -> Response:
    if is_out_of_space(error):
        log.error("The disk is full: %s", error)
        return error_response(request, 507, OUT_OF_SPACE)
    if isinstance(error, RequestValidationError):
        problems = problems_of(error.errors())
        return error_response(request, 422, message_naming_fields(problems), problems)
    if isinstance(error, HTTPException):
        return error_response(request, error.status_code, error.detail, headers=error.headers)
    if isinstance(error, Cancelled):
        return Response(status_code=CALLER_LEFT)
    if isinstance(error, MenusimError):
        return error_response(request, 422, str(error), error.problems if isinstance(error, InputError) else ())
    if isinstance(error, OperationalError):
        if getattr(error.orig, "sqlstate", None) in POSTGRESQL_CONFLICTS:
            return error_response(request, 409, CHANGED)
        log.error("The database failed: %s", error.orig)
    crash = 500, f"The server failed, and nothing was changed. Its log has the details under {request_id.get()}."
    return error_response(
        request, *next((FIXED_ANSWERS[kind] for kind in FIXED_ANSWERS if isinstance(error, kind)), crash)
    )


def handle_errors(app: FastAPI) -> None:
    # After the handler of Exception has answered, the server logs the traceback.
    for kind in (RequestValidationError, HTTPException, MenusimError, *FIXED_ANSWERS, Exception):
        app.add_exception_handler(kind, _handle)

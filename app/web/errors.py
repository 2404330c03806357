"""One shape for every error: JSON under /api, a page elsewhere."""

import logging
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from urllib.parse import urlencode

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel
from sqlalchemy.exc import DataError, IntegrityError, OperationalError
from sqlalchemy.orm.exc import StaleDataError
from starlette.exceptions import HTTPException

from app.disk import OUT_OF_SPACE, is_out_of_space
from app.logs import request_id
from app.validation_errors import message_naming_fields, problems_of
from app.web.rendering import redirect, render
from menusim.core.errors import InputError, MenusimError, Problem

MAX_PROBLEMS = 200
CHANGED = "Something that this request depends on has just changed. Reload and try again."
FIXED_ANSWERS: dict[type[Exception], tuple[int, str]] = {
    IntegrityError: (409, CHANGED),
    StaleDataError: (409, CHANGED),
    DataError: (422, "A value cannot be stored. Remove control characters and very large numbers."),
    OperationalError: (503, "The database cannot be reached or written to. Try again shortly."),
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
    response = render(request, "error.html", status, message=message, heading=HTTPStatus(status).phrase)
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
    if isinstance(error, MenusimError):
        return error_response(request, 422, str(error), error.problems if isinstance(error, InputError) else ())
    if isinstance(error, OperationalError):
        log.error("The database failed: %s", error.orig)
    crash = 500, f"The server failed, and nothing was changed. Its log has the details under {request_id.get()}."
    return error_response(
        request, *next((FIXED_ANSWERS[kind] for kind in FIXED_ANSWERS if isinstance(error, kind)), crash)
    )


def handle_errors(app: FastAPI) -> None:
    # After the handler of Exception has answered, the server logs the traceback.
    for kind in (RequestValidationError, HTTPException, MenusimError, *FIXED_ANSWERS, Exception):
        app.add_exception_handler(kind, _handle)

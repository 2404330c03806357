"""The printable report, for a signed-in user and behind a share link."""

from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Request, Response
from pydantic import Json
from pydantic_core import to_jsonable_python

from app.accounts.access import CurrentUser
from app.database import now
from app.fits.lookup import FinishedFit
from app.scenarios.api import NewScenario
from app.scenarios.contents import report_of
from app.scenarios.links import working_link
from app.web.dependencies import Body, Db
from app.web.rendering import render

TEMPLATE = "simulator/report.html"

router = APIRouter()
open_router = APIRouter()


class ReportForm(Body):
    scenario: Json[NewScenario]


@router.post("/fits/{fit_id}/report")
def report_page(
    request: Request, session: Db, user: CurrentUser, fit: FinishedFit, form: Annotated[ReportForm, Form()]
) -> Response:
    """A POST, since the prices of a large menu are too long for an address."""
    report = to_jsonable_python(report_of(session, fit, form.scenario.name, form.scenario.content, user))
    return render(request, TEMPLATE, report=report, made=now())


@open_router.get("/shared/{secret}")
def shared_page(request: Request, session: Db, secret: str) -> Response:
    link = working_link(session, secret)
    if link is None:
        raise HTTPException(404, "This link has expired or been revoked. Ask its sender for a new one.")
    response = render(request, TEMPLATE, report=link.report, made=link.created_at, expires=link.expires_at)
    response.headers["X-Robots-Tag"] = "noindex"
    return response

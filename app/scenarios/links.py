"""Read-only links to a report, for people without an account."""

import secrets
from datetime import datetime, timedelta

from fastapi import APIRouter, Request
from pydantic import Field
from pydantic_core import to_jsonable_python
from sqlalchemy import Select, delete, exists, func, select
from sqlalchemy.orm import Session

from app.accounts.access import CurrentUser, VisibleStudy
from app.accounts.rows import Grant, User
from app.accounts.tokens import digest_of
from app.audit.log import audit
from app.database import now
from app.fits.lookup import FinishedFit
from app.scenarios.api import NewScenario
from app.scenarios.contents import report_of
from app.scenarios.rows import ShareLink
from app.web.dependencies import Db, Id, View, found
from app.web.pagination import Page, Paging
from app.web.rendering import absolute_url
from menusim.core.errors import InputError, Problem

# The forecast for fewer people comes close to showing what one of them answered.
FEWEST_RESPONDENTS = 10
MAX_LINKS_OF_USER = 200

router = APIRouter(tags=["scenarios"])


class NewLink(NewScenario):
    days: int = Field(30, ge=1, le=365, description="How long the link works")
    with_costs: bool = Field(False, description="Show profit, from which anyone with the link can work out each cost")


class LinkView(View):
    id: int
    name: str
    fit_id: int
    shared_by: str
    with_costs: bool
    created_at: datetime
    expires_at: datetime


class IssuedLink(LinkView):
    url: str = Field(description="It cannot be had again")


def _working_links() -> Select[ShareLink]:
    """A maker's links are deleted when they lose the study. One that they were making just then is left out here."""
    granted = exists().where(Grant.user_id == ShareLink.user_id, Grant.study_id == ShareLink.study_id)
    return select(ShareLink).where(ShareLink.expires_at > now(), granted | ShareLink.user.has(User.role != "viewer"))


def _visible_links(user: User) -> Select[ShareLink]:
    """Those that still work. A viewer sees their own."""
    query = _working_links().order_by(ShareLink.id.desc())
    return query if user.is_analyst else query.where(ShareLink.user_id == user.id)


def working_link(session: Session, secret: str) -> ShareLink | None:
    return session.scalar(_working_links().where(ShareLink.digest == digest_of(secret)))


@router.post("/fits/{fit_id}/links", status_code=201)
def create_link(request: Request, session: Db, user: CurrentUser, fit: FinishedFit, body: NewLink) -> IssuedLink:
    """The link shows the report as it is now."""
    report = report_of(session, fit, body.name, body.content, user, body.with_costs)
    if report.forecast.source.base_size.respondents < FEWEST_RESPONDENTS:
        message = f"A shared report must cover at least {FEWEST_RESPONDENTS} respondents. Widen the segment."
        raise InputError(Problem(message, field="segment"))
    session.execute(delete(ShareLink).where(ShareLink.expires_at < now()))
    if (session.scalar(select(func.count()).where(ShareLink.user_id == user.id)) or 0) >= MAX_LINKS_OF_USER:
        raise InputError(f"You have {MAX_LINKS_OF_USER} links that still work. Revoke one first.")
    secret = secrets.token_urlsafe(24)
    link = ShareLink(
        study_id=fit.study_id,
        fit_id=fit.id,
        user_id=user.id,
        name=body.name,
        with_costs=body.with_costs,
        digest=digest_of(secret),
        expires_at=now() + timedelta(days=body.days),
        report=to_jsonable_python(report),
    )
    session.add(link)
    session.flush()
    costs = "with" if link.with_costs else "without"
    audit(session, "link.created", fit.study_id, f"{link.name}, {costs} costs, until {link.expires_at:%Y-%m-%d}")
    return IssuedLink(**dict(LinkView.model_validate(link)), url=absolute_url(request, f"/shared/{secret}"))


@router.get("/studies/{study_id}/links")
def list_links(session: Db, user: CurrentUser, study: VisibleStudy, paging: Paging) -> Page[LinkView]:
    return paging.of(session, _visible_links(user).where(ShareLink.study_id == study.id), LinkView.model_validate)


@router.delete("/links/{link_id}", status_code=204)
def revoke_link(session: Db, user: CurrentUser, link_id: Id) -> None:
    link = found(session.scalar(_visible_links(user).where(ShareLink.id == link_id)), "link")
    session.delete(link)
    audit(session, "link.revoked", link.study_id, link.name)

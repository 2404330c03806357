"""The searches for prices and for sets of items. Each is checked at once and then runs as a job."""

import json
from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter
from pydantic import Field
from sqlalchemy.orm import Session

from app.accounts.access import CurrentUser
from app.accounts.rows import User
from app.jobs.api import JobView
from app.jobs.queue import queue_job
from app.simulator.bodies import PriceList, Setting
from app.simulator.subjects import MenuFit, Subject
from app.web.dependencies import Db
from menusim.optimisation.assortment import droppable, reachable
from menusim.optimisation.bundles import check_bundle_goal
from menusim.optimisation.goal import BundleGoal, DropGoal, PriceGoal, ReachGoal
from menusim.optimisation.prices import check_goal

router = APIRouter(prefix="/fits/{fit_id}/optimize", tags=["optimiser"])


class Search(Setting):
    start: PriceList = Field({}, description="The prices to start from, and to measure the gain against")


class PriceSearch(Search, PriceGoal):
    pass


class DropSearch(Search, DropGoal):
    pass


class BundleSearch(Search, BundleGoal):
    pass


class ReachSearch(Search, ReachGoal):
    pass


@router.post("", status_code=202)
def search_prices(session: Db, user: CurrentUser, subject: MenuFit, body: PriceSearch) -> JobView:
    """The job's result has the best prices, their gain with its interval, and the trade-off against orders."""
    check_goal(subject.simulator(body), body, body.start)
    return _queued(session, user, subject, body, "best-prices", f"Best prices for {body.objective}")


@router.post("/drop", status_code=202)
def search_drop(session: Db, user: CurrentUser, subject: MenuFit, body: DropSearch) -> JobView:
    """The job's result has the items whose removal loses least."""
    droppable(subject.simulator(body), body, body.start)
    return _queued(session, user, subject, body, "best-drop", "Items to drop")


@router.post("/reach", status_code=202)
def search_reach(session: Db, user: CurrentUser, subject: MenuFit, body: ReachSearch) -> JobView:
    """The job's result has the items of which the most customers order at least one."""
    reachable(subject.simulator(body), body, body.start)
    return _queued(session, user, subject, body, "best-reach", "Items with the widest reach")


@router.post("/bundles", status_code=202)
def search_bundles(session: Db, user: CurrentUser, subject: MenuFit, body: BundleSearch) -> JobView:
    """The job's result has the new bundles that would gain most, each at its best price. Needs a basket fit."""
    check_bundle_goal(subject.simulator(body), body, body.start)
    return _queued(session, user, subject, body, "best-bundles", "New bundles")


def _queued(session: Session, user: User, subject: Subject, body: Search, kind: str, title: str) -> JobView:
    study, fit_id = subject.study, subject.row.id
    parameters = {"fit_id": fit_id, "search": body.model_dump(mode="json")}
    # Someone is waiting at the page, so it must not queue behind a fit.
    job = queue_job(
        session, kind, parameters, title=f"{title}: {study.name}", user=user, study_id=study.id, lane="quick"
    )
    content: dict[str, Any] = body.model_dump(mode="json", include=set(Setting.model_fields), exclude_defaults=True)
    parts = {
        "content": content | {"prices": body.start, "base": body.start},
        "view": {"tab": "optimise", "job": job.id},
    }
    fragment = urlencode({name: json.dumps(part, separators=(",", ":")) for name, part in parts.items()})
    job.result_url = f"/studies/{study.id}/simulator?fit={fit_id}#{fragment}"
    return JobView.model_validate(job)

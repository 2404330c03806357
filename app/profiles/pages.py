from fastapi import APIRouter, Request, Response
from pydantic_core import to_jsonable_python

from app.accounts.access import Analyst, CurrentUser
from app.fits.cache import loaded_fit
from app.fits.lookup import fit_to_show
from app.profiles.answers import LevelCounts, PickOneRow, choice_tasks_page
from app.profiles.subjects import Subject
from app.web.dependencies import Db, Id
from app.web.pagination import Paging
from app.web.rendering import render
from menusim.forecast.pick_one.products import Text
from menusim.forecast.pick_one.setup import market_setup
from menusim.forecast.segments import group_sizes

router = APIRouter(prefix="/studies/{study_id}")


def market_page(request: Request, subject: Subject) -> Response:
    """The simulator of a pick-one study."""
    study, row = subject.study, subject.row
    about = {"study_id": study.id, "fit_id": row.id, "currency": study.currency, "locale": study.locale}
    setup = to_jsonable_python(market_setup(subject.fit)) | about
    return render(request, "profiles/simulator.html", study=study, fit=row, setup=setup)


@router.get("/insights")
def insights_page(
    request: Request, session: Db, user: CurrentUser, study: PickOneRow, fit: Id | None = None
) -> Response:
    row = fit_to_show(session, user, study.id, fit)
    if row is None:
        return render(request, "profiles/insights.html", study=study, fit=None)
    variables = group_sizes(loaded_fit(session, row).respondents)
    return render(request, "profiles/insights.html", study=study, fit=row, variables=variables)


@router.get("/level-counts")
def counts_page(request: Request, _: Analyst, study: PickOneRow, counts: LevelCounts) -> Response:
    return render(request, "profiles/counts.html", study=study, counts=counts)


@router.get("/choice-tasks")
def tasks_page(
    request: Request, session: Db, _: Analyst, study: PickOneRow, paging: Paging, respondent: Text | None = None
) -> Response:
    paging.limit = min(paging.limit, 20) if respondent is None else 500
    page = choice_tasks_page(session, study, paging, respondent)
    return render(request, "profiles/tasks.html", study=study, page=page, respondent=respondent)

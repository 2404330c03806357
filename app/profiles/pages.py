from fastapi import APIRouter, Request, Response
from pydantic_core import to_jsonable_python

from app.accounts.access import CurrentUser, VisibleStudy
from app.fits.cache import loaded_fit
from app.fits.lookup import fit_to_show
from app.profiles.subjects import Subject, pick_one
from app.web.dependencies import Db, Id
from app.web.rendering import render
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
    request: Request, session: Db, user: CurrentUser, study: VisibleStudy, fit: Id | None = None
) -> Response:
    row = fit_to_show(session, user, pick_one(study).id, fit)
    if row is None:
        return render(request, "profiles/insights.html", study=study, fit=None)
    variables = group_sizes(loaded_fit(session, row).respondents)
    return render(request, "profiles/insights.html", study=study, fit=row, variables=variables)

from dataclasses import asdict

from fastapi import APIRouter, Request, Response

from app.accounts.access import CurrentUser, VisibleStudy
from app.fits.lookup import fit_to_show, unfinished_fits
from app.fits.rows import FitRow
from app.profiles.pages import market_page
from app.profiles.subjects import pick_one_subject
from app.simulator.setup import setup_of
from app.simulator.subjects import subject_of
from app.web.dependencies import Db, Id
from app.web.rendering import render

router = APIRouter()


@router.get("/studies/{study_id}/simulator")
def simulator_page(
    request: Request, session: Db, user: CurrentUser, study: VisibleStudy, fit: Id | None = None
) -> Response:
    row = fit_to_show(session, user, study.id, fit)
    if row is None:
        running = unfinished_fits(user).where(FitRow.study_id == study.id)
        return render(request, "simulator/waiting.html", study=study, running=session.scalar(running.limit(1)))
    if study.kind == "pick-one":
        return market_page(request, pick_one_subject(session, row))
    setup = asdict(setup_of(subject_of(session, row)))
    return render(request, "simulator/simulator.html", study=study, fit=row, setup=setup)

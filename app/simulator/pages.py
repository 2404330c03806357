from fastapi import APIRouter, Request, Response

from app.accounts.access import CurrentUser, VisibleStudy
from app.calibrations.api import CalibrationView
from app.calibrations.store import visible_calibrations
from app.fits.lookup import first_fits_running, fit_to_show, newest_basket_fit
from app.fits.rows import FitRow
from app.simulator.setup import page_setup
from app.simulator.subjects import of_kind, subject_of
from app.web.dependencies import Db, Id
from app.web.rendering import render

router = APIRouter(prefix="/studies/{study_id}")


@router.get("/simulator")
def simulator_page(
    request: Request, session: Db, user: CurrentUser, study: VisibleStudy, fit: Id | None = None
) -> Response:
    row = fit_to_show(session, user, study.id, fit)
    if row is None:
        running = session.scalar(first_fits_running().where(FitRow.study_id == study.id).limit(1))
        return render(
            request,
            "simulator/waiting.html",
            study=study,
            running=running if user.is_analyst else None,
            fitting=running is not None,
        )
    saved = session.scalars(visible_calibrations(user, row.id))
    calibrations = [CalibrationView.model_validate(each).model_dump(mode="json") for each in saved]
    setup = page_setup(subject_of(session, row, user)) | {"calibrations": calibrations}
    basket_fit = newest_basket_fit(session, user, study.id)
    return render(request, "simulator/simulator.html", study=study, fit=row, setup=setup, basket_fit=basket_fit)


@router.get("/insights")
def insights_page(
    request: Request, session: Db, user: CurrentUser, study: VisibleStudy, fit: Id | None = None
) -> Response:
    row = fit_to_show(session, user, of_kind(study, "pick-one").id, fit)
    variables = row and subject_of(session, row, user).everyone.group_sizes()
    return render(request, "simulator/insights.html", study=study, fit=row, variables=variables)

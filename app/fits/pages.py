from fastapi import APIRouter, Request, Response
from sqlalchemy import or_

from app.accounts.access import Analyst, VisibleStudy, get_study
from app.fits.form import form_fields, settings_used
from app.fits.lookup import VisibleFit, visible_fits
from app.fits.rows import FitRow
from app.fits.store import measures_of, summary_of
from app.web.dependencies import Db
from app.web.pagination import Paging
from app.web.rendering import render
from menusim.inference.diagnostics import MAX_R_HAT, MIN_EFFECTIVE_SAMPLE_SIZE
from menusim.models.fit import fit_warnings
from menusim.models.spec import Spec

router = APIRouter()


@router.get("/studies/{study_id}/fits")
def fits_page(request: Request, session: Db, user: Analyst, study: VisibleStudy, paging: Paging) -> Response:
    own = or_(FitRow.comparison_id.is_(None), FitRow.publication.has())
    fits = paging.of(session, visible_fits(user).where(FitRow.study_id == study.id, own), lambda fit: fit)
    return render(request, "fits/list.html", study=study, fits=fits, fields=form_fields(study.kind))


@router.get("/fits/{fit_id}")
def fit_page(request: Request, session: Db, user: Analyst, fit: VisibleFit) -> Response:
    summary = summary_of(fit) if fit.is_done else None
    return render(
        request,
        "fits/fit.html",
        study=get_study(session, user, fit.study_id),
        fit=fit,
        settings=settings_used(fit.spec),
        summary=summary,
        warnings=fit_warnings(Spec.model_validate(fit.spec), summary) if summary else (),
        measured=measures_of(fit).model_dump() if fit.is_done else None,
        max_r_hat=MAX_R_HAT,
        min_sample_size=MIN_EFFECTIVE_SAMPLE_SIZE,
    )

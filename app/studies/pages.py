from fastapi import APIRouter, Request, Response
from sqlalchemy import select

from app.accounts.access import Analyst, CurrentUser, VisibleStudy, visible_studies
from app.archives.variables import list_variables
from app.fits.lookup import first_fits_running
from app.fits.rows import FitRow, Publication
from app.imports.pages import study_files, unconfirmed_uploads
from app.studies.analysis import StudyCounts
from app.studies.formats import LOCALE_OPTIONS
from app.studies.rows import StudyRow
from app.studies.store import load_menu, selection_of, stored_overview
from app.studies.views import respondents_page, tasks_page
from app.web.dependencies import Db
from app.web.pagination import Paging
from app.web.rendering import redirect, render
from menusim.study.counts import SIGNIFICANCE, Sample

router = APIRouter()


@router.get("/")
def home(session: Db, user: CurrentUser) -> Response:
    studies = session.scalars(visible_studies(user).limit(2)).all()
    return redirect(f"/studies/{studies[0].id}/simulator" if len(studies) == 1 and not user.is_analyst else "/studies")


@router.get("/studies")
def studies_page(request: Request, session: Db, user: CurrentUser, paging: Paging) -> Response:
    studies = paging.of(session, visible_studies(user).order_by(StudyRow.id.desc()), lambda row: row)
    listed = Publication.study_id.in_([study.id for study in studies.items])
    published = set(session.scalars(select(Publication.study_id).where(listed)))
    fitting = set(session.scalars(first_fits_running().with_only_columns(FitRow.study_id)))
    unconfirmed = unconfirmed_uploads(session) if user.is_admin else []
    return render(
        request, "studies/list.html", studies=studies, published=published, fitting=fitting, unconfirmed=unconfirmed
    )


@router.get("/studies/{study_id}")
def study_page(request: Request, session: Db, user: CurrentUser, study: VisibleStudy) -> Response:
    if not user.is_analyst:
        return redirect(f"/studies/{study.id}/simulator")
    return render(
        request,
        "studies/study.html",
        study=study,
        overview=stored_overview(study),
        selection=selection_of(study),
        menu=load_menu(session, study.id),
        files=study_files(session, study.id) if user.is_admin else None,
        published=session.get(Publication, study.id) is not None,
        locales=LOCALE_OPTIONS,
    )


@router.get("/studies/{study_id}/respondents")
def respondents(request: Request, session: Db, user: Analyst, study: VisibleStudy, paging: Paging) -> Response:
    page, deletable = respondents_page(session, study, paging), user.is_admin and list_variables(session, study.id)
    return render(request, "studies/respondents.html", study=study, page=page, deletable=deletable)


@router.get("/studies/{study_id}/tasks")
def tasks(
    request: Request, session: Db, _: Analyst, study: VisibleStudy, paging: Paging, respondent: str | None = None
) -> Response:
    if respondent is not None:
        paging.limit = 500
    page = tasks_page(session, study, paging, respondent)
    return render(request, f"studies/{study.kind}/tasks.html", study=study, page=page, respondent=respondent)


@router.get("/studies/{study_id}/counts")
def counts_page(
    request: Request,
    _: Analyst,
    study: VisibleStudy,
    counts: StudyCounts,
    sample: Sample = "all",
    significance: float = SIGNIFICANCE,
) -> Response:
    return render(
        request,
        f"studies/{study.kind}/counts.html",
        study=study,
        counts=counts,
        sample=sample,
        significance=significance,
    )


@router.get("/studies/{study_id}/cleaning")
def cleaning_page(request: Request, _: Analyst, study: VisibleStudy) -> Response:
    selection = selection_of(study)
    return render(
        request,
        "studies/cleaning.html",
        study=study,
        overview=stored_overview(study),
        selection=selection,
        thresholds=selection.with_usual_cleaning(),
    )

from fastapi import APIRouter, Depends, Request, Response
from sqlalchemy import select

from app.accounts.access import require_admin
from app.designs.store import get_design
from app.imports.api import ImportInPath
from app.imports.previews import Preview
from app.imports.rows import ImportRow
from app.studies.formats import DEFAULT_CURRENCY, DEFAULT_LOCALE, LOCALE_OPTIONS, NUMBER_FORMATS
from app.studies.rows import StudyRow
from app.studies.store import selection_of
from app.web.dependencies import Db, Id, found
from app.web.rendering import render
from menusim.importing.mapping import Mapping
from menusim.importing.templates import LAYOUTS

router = APIRouter(prefix="/imports", dependencies=[Depends(require_admin)])
SAVED_MAPPINGS = 30


def _usual_study(session: Db, study_id: int | None) -> StudyRow | None:
    """The study itself or, as a team's studies are mostly in one market, the latest."""
    query = select(StudyRow).order_by(StudyRow.id.desc()).limit(1)
    return session.scalar(query.filter_by(id=study_id) if study_id else query.filter_by(simulated=False))


@router.get("/new")
def wizard(request: Request, session: Db, study: Id | None = None, design: Id | None = None) -> Response:
    usual = _usual_study(session, study)
    saved = select(ImportRow, StudyRow.name).join(StudyRow).where(ImportRow.confirmed).order_by(ImportRow.id.desc())
    return render(
        request,
        "imports/wizard.html",
        study=study and found(usual, "study"),
        design=design and get_design(session, design),
        saved=session.execute(saved.limit(SAVED_MAPPINGS)).all(),
        layouts=LAYOUTS,
        fields=Mapping.model_fields,
        currency=usual.currency if usual else DEFAULT_CURRENCY,
        locale=usual.locale if usual else DEFAULT_LOCALE,
        locales=LOCALE_OPTIONS,
    )


@router.get("/{import_id}/preview")
def preview(request: Request, session: Db, row: ImportInPath) -> Response:
    """A part of the wizard's page."""
    usual = _usual_study(session, row.study_id)
    return render(
        request,
        "imports/preview.html",
        preview=Preview.model_validate(found(row.preview, "import")),
        numbers=NUMBER_FORMATS[usual.locale if usual else DEFAULT_LOCALE],
        policy=selection_of(usual).rule_breaks if usual and row.study_id else None,
    )

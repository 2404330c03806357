from dataclasses import dataclass

from fastapi import APIRouter, Depends, Request, Response
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.accounts.access import require_admin
from app.database import now
from app.designs.store import get_design
from app.imports.api import ImportInPath
from app.imports.previews import Preview
from app.imports.reading import last_import
from app.imports.rows import ImportRow, UploadRow
from app.imports.unconfirmed import unconfirmed_imports
from app.imports.uploads import uploads_of
from app.imports.waves import Wave, list_waves
from app.scenarios.rows import ShareLink
from app.studies.formats import DEFAULT_CURRENCY, DEFAULT_LOCALE, LOCALE_OPTIONS, NUMBER_FORMATS
from app.studies.rows import StudyRow
from app.studies.store import selection_of
from app.web.dependencies import Db, Id, found
from app.web.rendering import render
from menusim.importing.mapping import Mapping
from menusim.importing.templates import LAYOUTS
from menusim.tables.sources import CODE_PAGES

router = APIRouter(prefix="/imports", dependencies=[Depends(require_admin)])
SAVED_MAPPINGS = 30


@dataclass(frozen=True)
class StudyFiles:
    """What the card of a study's files shows."""

    uploads: list[UploadRow]
    waves: list[Wave]
    share_links: int  # that an erasure would end
    unconfirmed: list[tuple[ImportRow, str | None]]


def study_files(session: Session, study_id: int) -> StudyFiles:
    links = select(func.count()).where(ShareLink.study_id == study_id, ShareLink.expires_at > now())
    unconfirmed = [each for each in unconfirmed_uploads(session) if each[0].study_id == study_id]
    uploads = list(session.scalars(uploads_of(study_id)))
    return StudyFiles(uploads, list_waves(session, study_id), session.scalar(links) or 0, unconfirmed)


def unconfirmed_uploads(session: Session) -> list[tuple[ImportRow, str | None]]:
    """Each with the name of the study that it would join."""
    return [
        (row, name)
        for row, name in session.execute(unconfirmed_imports().add_columns(StudyRow.name).outerjoin(StudyRow))
    ]


def _usual_study(session: Db, study_id: int | None) -> StudyRow | None:
    """The study itself or, as a team's studies are mostly in one market, the latest."""
    query = select(StudyRow).order_by(StudyRow.id.desc()).limit(1)
    return session.scalar(query.filter_by(id=study_id) if study_id else query.filter_by(simulated=False))


@router.get("/new")
def wizard(request: Request, session: Db, study: Id | None = None, design: Id | None = None) -> Response:
    usual = _usual_study(session, study)
    saved = select(ImportRow, StudyRow.name).join(StudyRow).where(ImportRow.confirmed)
    last = last_import(session, study) if study else None
    # The study's own mapping is on offer however old it is.
    saved = saved.order_by(ImportRow.id != (last.id if last else 0), ImportRow.id.desc())
    return render(
        request,
        "imports/wizard.html",
        study=study and found(usual, "study"),
        design=design and get_design(session, design),
        saved=session.execute(saved.limit(SAVED_MAPPINGS)).all(),
        layouts=LAYOUTS,
        code_pages=CODE_PAGES,
        last=last,
        unconfirmed=unconfirmed_uploads(session),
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

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from fastapi import APIRouter, Depends, HTTPException, Request, Response, UploadFile
from pydantic import BaseModel, Field
from sqlalchemy import func, select

from app.accounts.access import Admin, VisibleStudy, require_admin
from app.archives.erasure import erase_respondents
from app.archives.studies import export_study, import_study, rows_of_study
from app.audit.log import audit
from app.database import Base, settings_of
from app.fits.rows import FitChunk
from app.settings import MEGABYTE
from app.studies.views import StudyView
from app.web.dependencies import Body, Db
from app.web.rendering import download
from app.web.uploads import uploaded_name

MAX_ERASED = 10_000

router = APIRouter(tags=["archives"], dependencies=[Depends(require_admin)])


class Erasure(Body):
    respondents: list[str] = Field(min_length=1, max_length=MAX_ERASED, description="Their ids in the survey")


class Erased(BaseModel):
    fit_id: int | None = Field(description="The fit that is queued in place of the published one")


@router.get("/studies/{study_id}/archive", response_class=Response)
def download_archive(
    request: Request, session: Db, study: VisibleStudy, fits: Literal["all", "published"] = "all"
) -> Response:
    """The study with its answers, uploaded files, finished fits and scenarios, and without users or share links."""
    chunks = rows_of_study(study.id, fits == "all")[Base.metadata.tables[FitChunk.__tablename__]]
    size = session.scalar(select(func.sum(func.length(FitChunk.data))).where(chunks)) or 0
    if size > (limit := settings_of(session).max_upload_mb) * MEGABYTE:
        remedy = "Export the published fit alone, or use 'menusim export-study' on the server."
        raise HTTPException(422, f"The study's fits take more than the limit of {limit} MB. {remedy}")
    with TemporaryDirectory() as folder, request.app.state.database.snapshot() as snapshot:
        export_study(snapshot, study.id, path := Path(folder, "archive"), fits == "all")
        file = path.open("rb")
    audit(session, "study.exported", study)
    return download(file, f"{study.name}.menusim")


@router.post("/archives", status_code=201)
def upload_archive(session: Db, archive: UploadFile) -> StudyView:
    """Makes a new study from an archive that this or another server exported."""
    return StudyView.model_validate(import_study(session, archive.file, uploaded_name(archive, "archive")))


@router.post("/studies/{study_id}/erasures")
def delete_respondents(session: Db, admin: Admin, study: VisibleStudy, erasure: Erasure) -> Erased:
    """Deletes respondents for good, with all the study's uploaded files, fits and jobs, which hold their data.

    The published fit is made again without them, and is published when it is done. Scenarios stay.
    """
    fit = erase_respondents(session, study, erasure.respondents, admin)
    return Erased(fit_id=fit and fit.id)

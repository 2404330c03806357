from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from fastapi import APIRouter, Depends, HTTPException, Request, Response, UploadFile
from sqlalchemy import func, select

from app.accounts.access import VisibleStudy, require_admin
from app.archives.studies import export_study, import_study, rows_of_study
from app.audit.log import audit
from app.database import Base, settings_of
from app.fits.tables import FitChunk
from app.settings import MEGABYTE
from app.studies.views import StudyView
from app.web.dependencies import Db
from app.web.rendering import download
from app.web.uploads import uploaded_name

router = APIRouter(tags=["archives"], dependencies=[Depends(require_admin)])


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

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from fastapi import APIRouter, Depends, HTTPException, Request, Response, UploadFile
from pydantic import BaseModel, Field
from sqlalchemy import func, select

from app.accounts.access import Admin, VisibleStudy, require_admin
from app.archives.erasure import erase_respondents
from app.archives.studies import export_study, import_study, rows_of_study
from app.archives.variables import StoredVariable, delete_variables, list_variables
from app.audit.log import audit
from app.blobs import scratch_file
from app.database import Base, commit_and_scrub, settings_of
from app.fits.rows import FitChunk
from app.settings import MEGABYTE
from app.studies.views import StudyView
from app.web.dependencies import Body, Db
from app.web.rendering import download
from app.web.uploads import uploaded_name

MAX_ERASED = 10_000

router = APIRouter(tags=["archives"], dependencies=[Depends(require_admin)])


class Erasure(Body):
    respondents: list[str] = Field(
        min_length=1, max_length=MAX_ERASED, description="Their ids, as the file had them or as hashed"
    )


class VariableErasure(Body):
    variables: list[str] = Field(min_length=1, max_length=MAX_ERASED, description="Their names")


class Erased(BaseModel):
    fit_id: int | None = Field(description="The fit that is queued in place of the published one")
    is_complete: bool = Field(
        description="False while a running backup holds copies in SQLite's log. They go when it ends"
    )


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
    file = scratch_file()
    with TemporaryDirectory() as folder, request.app.state.database.snapshot() as snapshot:
        export_study(snapshot, study.id, path := Path(folder, "archive"), fits == "all")
        # Windows cannot delete a folder while a file in it is open.
        with path.open("rb") as archive:
            shutil.copyfileobj(archive, file)
    audit(session, "study.exported", study)
    return download(file, f"{study.name}.menusim")


@router.post("/archives", status_code=201)
def upload_archive(session: Db, archive: UploadFile) -> StudyView:
    """Makes a new study from an archive that this or another server exported."""
    return StudyView.model_validate(import_study(session, archive.file, uploaded_name(archive, "archive")))


@router.post("/studies/{study_id}/erasures", responses={202: {"model": Erased, "description": "Not yet complete"}})
def delete_respondents(session: Db, admin: Admin, study: VisibleStudy, erasure: Erasure, response: Response) -> Erased:
    """Deletes respondents for good, with all the study's uploaded files, fits, share links and jobs.

    The published fit is made again without them, and is published when it is done. Scenarios stay.
    """
    fit = erase_respondents(session, study.id, erasure.respondents, admin)
    if not (is_complete := commit_and_scrub(session)):
        response.status_code = 202
    return Erased(fit_id=fit and fit.id, is_complete=is_complete)


@router.get("/studies/{study_id}/variables")
def read_variables(session: Db, study: VisibleStudy) -> list[StoredVariable]:
    """The respondent variables that can be deleted, with the personal ones first."""
    return list_variables(session, study.id)


@router.post("/studies/{study_id}/variables/erasures", status_code=204)
def erase_variables(session: Db, study: VisibleStudy, erasure: VariableErasure, response: Response) -> None:
    """Deletes respondent variables for good, from the study, its fits and its uploaded files.

    The answer is 202 if copies stay in SQLite's log until a running backup ends.
    """
    delete_variables(session, study.id, list(dict.fromkeys(erasure.variables)))
    if not commit_and_scrub(session):
        response.status_code = 202

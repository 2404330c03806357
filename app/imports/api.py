"""Uploads. Only admins send files or read them back."""

from datetime import datetime
from pathlib import PureWindowsPath
from typing import Annotated

from fastapi import APIRouter, Depends, Form, HTTPException, Response, UploadFile
from pydantic import Field
from sqlalchemy import delete

from app.accounts.access import VisibleStudy, require_admin
from app.blobs import read_blob
from app.imports.importing import Confirmation, Preview, confirm_import, start_import, unconfirmed_imports, uploads_of
from app.imports.tables import ImportRow, UploadChunk, UploadRow
from app.studies.views import StudyView
from app.web.dependencies import Body, Db, Id, View, found
from app.web.pagination import Page, Paging
from app.web.rendering import download
from menusim.reading.numbers import DecimalMark
from menusim.reading.sources import File, check_size
from menusim.reading.studies import Reading

router = APIRouter(tags=["imports"], dependencies=[Depends(require_admin)])


class Files(Body):
    responses: UploadFile
    menu: UploadFile
    decimal_mark: DecimalMark | None = Field(None, description="Only needed to settle numbers such as 1.250")


class FilesAndConfirmation(Files, Confirmation):
    pass


class ImportView(View):
    id: int
    created_at: datetime
    study_id: int | None
    preview: Preview


class UploadView(View):
    id: int
    role: str
    name: str
    size: int
    created_at: datetime


def _import_in_path(session: Db, import_id: Id) -> ImportRow:
    return found(session.get(ImportRow, import_id), "import")


ImportInPath = Annotated[ImportRow, Depends(_import_in_path)]


def _start(session: Db, files: Files) -> tuple[ImportRow, Reading]:
    return start_import(session, _file(files.responses, "responses"), _file(files.menu, "menu"), files.decimal_mark)


def _file(upload: UploadFile, role: str) -> File:
    # Some clients send the whole path.
    name = "".join(filter(str.isprintable, PureWindowsPath(upload.filename or "").name))[-200:] or role
    check_size(name, upload.size or 0)
    return File(name, upload.file.read())


@router.post("/imports", status_code=201)
def upload(session: Db, files: Annotated[Files, Form(media_type="multipart/form-data")]) -> ImportView:
    """Reads the files and says what was understood. No study exists until the import is confirmed."""
    return ImportView.model_validate(_start(session, files)[0])


@router.get("/imports")
def list_unconfirmed_imports(session: Db, paging: Paging) -> Page[ImportView]:
    return paging.of(session, unconfirmed_imports(), ImportView.model_validate)


@router.get("/imports/{import_id}")
def read_import(row: ImportInPath) -> ImportView:
    return ImportView.model_validate(row)


@router.post("/imports/{import_id}/confirm", status_code=201)
def confirm(session: Db, row: ImportInPath, choices: Confirmation) -> StudyView:
    return StudyView.model_validate(confirm_import(session, row, choices))


@router.delete("/imports/{import_id}", status_code=204)
def discard(session: Db, row: ImportInPath) -> None:
    if session.scalar(delete(ImportRow).filter_by(id=row.id, study_id=None).returning(ImportRow.id)) is None:
        raise HTTPException(409, "This import is now a study. Delete the study instead.")


@router.post("/studies", status_code=201)
def create_study(
    session: Db, form: Annotated[FilesAndConfirmation, Form(media_type="multipart/form-data")]
) -> StudyView:
    """Uploads and confirms in one request."""
    row, reading = _start(session, form)
    choices = Confirmation(**form.model_dump(include=set(Confirmation.model_fields)))
    return StudyView.model_validate(confirm_import(session, row, choices, reading))


@router.get("/studies/{study_id}/uploads")
def list_uploads(session: Db, study: VisibleStudy, paging: Paging) -> Page[UploadView]:
    return paging.of(session, uploads_of(study.id), UploadView.model_validate)


@router.get("/studies/{study_id}/uploads/{upload_id}")
def download_upload(session: Db, study: VisibleStudy, upload_id: Id) -> Response:
    """The file exactly as it was uploaded."""
    row = found(session.scalar(uploads_of(study.id).where(UploadRow.id == upload_id)), "file")
    return download(read_blob(session, UploadChunk, row.id), row.name)

"""Uploads. Only admins send files or read them back."""

from pathlib import PurePath
from typing import Annotated, get_args

from fastapi import APIRouter, Depends, Form, HTTPException, Response, UploadFile
from sqlalchemy import delete, select

from app.accounts.access import Admin, VisibleStudy, require_admin
from app.audit.log import audit
from app.blobs import scratch_file
from app.database import scrub_after_commit
from app.imports.bodies import (
    CheckStarted,
    CheckView,
    ConfirmedUpload,
    Draft,
    DraftReading,
    ImportedStudy,
    ImportView,
    NewImport,
    Upload,
    UploadView,
)
from app.imports.drafts import Findings, request_check, start_draft
from app.imports.importing import Confirmation, finish_import, queue_import, start_import
from app.imports.previews import Outline, Preview, outline_of
from app.imports.reading import Sources, check_sources, saved_mapping, understand, with_files
from app.imports.rows import ImportRow, UploadRow
from app.imports.unconfirmed import drop_originals
from app.imports.uploads import id_secret, load_table, uploads_of
from app.imports.waves import Wave, list_waves, remove_wave
from app.jobs.api import JobView
from app.studies.rows import StudyRow
from app.studies.views import StudyView
from app.web.dependencies import Db, Id, found
from app.web.errors import MAX_PROBLEMS
from app.web.pagination import Page, Paging
from app.web.rendering import download, download_table
from app.web.uploads import uploaded_file
from menusim.core.errors import InputError
from menusim.importing.files import Role
from menusim.importing.mapping import read_mapping
from menusim.importing.proposing import propose_mapping
from menusim.importing.reading import Files, read_unattended
from menusim.importing.templates import LAYOUTS, template_archive
from menusim.tables.packing import write_table
from menusim.tables.problems import problem_sheet
from menusim.tables.sources import File

router = APIRouter(tags=["imports"], dependencies=[Depends(require_admin)])
MULTIPART = Form(media_type="multipart/form-data")


def _import_in_path(session: Db, import_id: Id) -> ImportRow:
    return found(session.get(ImportRow, import_id), "import")


ImportInPath = Annotated[ImportRow, Depends(_import_in_path)]


def _files(session: Db, draft: Draft) -> dict[Role, File]:
    if draft.study_id:
        found(session.get(StudyRow, draft.study_id), "study")
    return {role: uploaded_file(given, role) for role in get_args(Role) if (given := getattr(draft, role))}


def _mapping_file(given: UploadFile | str) -> File:
    return File("mapping", given.encode()) if isinstance(given, str) else uploaded_file(given, "mapping")


def _sources(session: Db, upload: Upload) -> Sources:
    mapping = read_mapping(_mapping_file(upload.mapping)) if upload.mapping else None
    files, secret = _files(session, upload), id_secret(session, upload.study_id)
    return Sources(files, mapping, secret, upload.study_id, upload.design_id, upload.decimal_mark)


@router.post("/imports", status_code=201)
def upload_files(session: Db, upload: Annotated[Upload, MULTIPART]) -> NewImport:
    """Reads the files and says what was understood, and what was guessed. Files with problems are not stored.

    No study changes until the import is confirmed. A menu study without a menu gets a proposed one.
    """
    check = check_sources(session, sources := _sources(session, upload))
    if check.understood is None or check.outline is None:
        raise InputError(check.problems)
    row = start_import(session, sources, check.understood)
    return NewImport(**dict(ImportView.model_validate(row)), outline=check.outline)


@router.post("/imports/outline")
def outline_files(session: Db, upload: Annotated[Upload, MULTIPART]) -> Outline:
    """Proposes a mapping, and lists the files' columns. Nothing is checked or stored."""

    def outline(files: Files) -> Outline:
        return outline_of(files.tables, propose_mapping(files.tables, files.given, files.menu))

    return with_files(session, _sources(session, upload), outline)


@router.post("/imports/problems.csv")
def list_problems(session: Db, upload: Annotated[Upload, MULTIPART]) -> Response:
    """The full list of the problems that `POST /imports` finds. Nothing is stored."""
    try:
        problems = check_sources(session, _sources(session, upload)).problems
    except InputError as error:
        problems = error.problems
    return download_table([problem_sheet(problems)], "problems.csv")


@router.post("/imports/mapping.json", include_in_schema=False)
def open_mapping(mapping: UploadFile) -> Response:
    """A mapping file in any encoding, as the import page can edit it."""
    return download(read_mapping(_mapping_file(mapping)).model_dump_json(exclude_unset=True).encode(), "mapping.json")


@router.post("/imports/drafts", status_code=201)
def upload_draft(session: Db, draft: Annotated[Draft, MULTIPART]) -> ImportView:
    """Keeps the files as they are for an hour, so that they can be checked many times and sent only once."""
    return ImportView.model_validate(start_draft(session, _files(session, draft), draft.study_id))


@router.post("/imports/{import_id}/check")
def start_check(
    session: Db, user: Admin, row: ImportInPath, reading: Annotated[DraftReading, MULTIPART]
) -> CheckStarted:
    """Reads a draft's files. If there is no problem, the import can then be confirmed."""
    menu = uploaded_file(reading.menu, "menu") if reading.menu else None
    job = request_check(session, row, _mapping_file(reading.mapping or "{}"), menu, reading.design_id, user)
    return CheckStarted(job=JobView.model_validate(job) if job else None)


def _findings(row: ImportRow) -> Findings:
    if row.findings is None:
        raise HTTPException(409, "No check of this import has ended. Start one, or wait for its job.")
    return Findings.model_validate(row.findings)


@router.get("/imports/{import_id}/check")
def read_check(row: ImportInPath) -> CheckView:
    """What a draft's last check found, with the first of its problems."""
    findings = _findings(row)
    preview = Preview.model_validate(row.preview) if row.preview else None
    return CheckView(outline=findings.outline, problems=findings.problems[:MAX_PROBLEMS], preview=preview)


@router.get("/imports/{import_id}/problems.csv")
def download_problems(row: ImportInPath) -> Response:
    """Every problem that a draft's last check found."""
    return download_table([problem_sheet(_findings(row).problems)], "problems.csv")


@router.delete("/imports/{import_id}/originals", status_code=204)
def discard_originals(session: Db, row: ImportInPath) -> None:
    """Drops a draft's files as they were sent. What passed its last check can still be confirmed."""
    drop_originals(session, [row.id])


@router.get("/imports/templates/{layout}.zip")
def download_template(layout: str) -> Response:
    """A small simulated study in one layout, with its mapping."""
    if layout not in LAYOUTS:
        raise HTTPException(404, f"Choose one of these layouts: {', '.join(LAYOUTS)}.")
    return download(template_archive(layout), f"simulated {layout}.zip")


@router.get("/imports")
def list_imports(
    session: Db, paging: Paging, study_id: Id | None = None, confirmed: bool | None = None
) -> Page[ImportView]:
    """Newest first, each with its mapping. One that is not confirmed is dropped after a day."""
    wanted = {name: value for name, value in (("study_id", study_id), ("confirmed", confirmed)) if value is not None}
    query = select(ImportRow).filter_by(**wanted).order_by(ImportRow.id.desc())
    return paging.of(session, query, ImportView.model_validate)


@router.get("/imports/{import_id}")
def read_import(row: ImportInPath) -> ImportView:
    return ImportView.model_validate(row)


@router.get("/imports/{import_id}/mapping.json")
def download_mapping(session: Db, row: ImportInPath) -> Response:
    return download(saved_mapping(session, row).model_dump_json(indent=2).encode(), "mapping.json")


@router.post("/imports/{import_id}/confirm", status_code=202)
def confirm(session: Db, user: Admin, row: ImportInPath, choices: Confirmation) -> JobView:
    """Queues the job that stores the answers. Its result is `{"study_id": ...}`."""
    return JobView.model_validate(queue_import(session, row, choices, user))


@router.delete("/imports/{import_id}", status_code=204)
def discard(session: Db, row: ImportInPath) -> None:
    if session.scalar(delete(ImportRow).filter_by(id=row.id, confirmed=False).returning(ImportRow.id)) is None:
        raise HTTPException(409, "This import is now part of a study. Remove its wave, or delete the study.")
    audit(session, "upload.discarded", row.study_id)
    scrub_after_commit(session)


@router.post("/studies", status_code=201)
def create_study(session: Db, upload: Annotated[ConfirmedUpload, MULTIPART]) -> ImportedStudy:
    """Uploads and confirms in one request. As nobody sees a preview, a layout that needs a guess needs a mapping."""
    understood = understand(session, sources := _sources(session, upload), read_unattended)
    choices, preview = Confirmation(**upload.model_dump(include=set(Confirmation.model_fields))), understood.preview
    study = finish_import(session, start_import(session, sources, understood), understood.export, choices)
    view = dict(StudyView.model_validate(study))
    return ImportedStudy(**view, ledger=preview.ledger, notes=preview.overview.notes, wave=preview.wave)


@router.get("/studies/{study_id}/waves")
def read_waves(session: Db, study: VisibleStudy) -> list[Wave]:
    return list_waves(session, study.id)


@router.delete("/studies/{study_id}/waves", status_code=204)
def delete_wave(session: Db, study: VisibleStudy, name: str) -> None:
    """Removes the named wave's respondents and files. Fits keep working, and are marked as out of date."""
    remove_wave(session, study.id, name)


@router.get("/studies/{study_id}/uploads")
def list_uploads(session: Db, study: VisibleStudy, paging: Paging) -> Page[UploadView]:
    return paging.of(session, uploads_of(study.id), UploadView.model_validate)


@router.get("/studies/{study_id}/uploads/{upload_id}")
def download_upload(session: Db, study: VisibleStudy, upload_id: Id) -> Response:
    """The file's table as CSV, without the personal data that was left out."""
    row, file = found(session.scalar(uploads_of(study.id).where(UploadRow.id == upload_id)), "file"), scratch_file()
    write_table(load_table(session, row), file)
    return download(file, f"{PurePath(row.name).stem}.csv")

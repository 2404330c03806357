"""Uploads. Only admins send files or read them back."""

from datetime import datetime
from pathlib import PurePath
from typing import Annotated

from fastapi import APIRouter, Depends, Form, HTTPException, Response, UploadFile
from pydantic import Field
from sqlalchemy import delete, select

from app.accounts.access import Admin, VisibleStudy, require_admin
from app.audit.log import audit
from app.blobs import scratch_file
from app.designs.store import get_design
from app.imports.importing import Confirmation, finish_import, queue_import, start_import
from app.imports.previews import Outline, Preview, outline_of, preview_of
from app.imports.rows import ImportRow, UploadRow
from app.imports.uploads import load_table, uploads_of
from app.imports.waves import compare_waves
from app.jobs.api import JobView
from app.profiles.designs import profile_design
from app.studies.rows import StudyRow
from app.studies.store import load_menu
from app.studies.views import StudyView
from app.web.dependencies import Body, Db, Id, View, found
from app.web.pagination import Page, Paging
from app.web.rendering import download, download_table
from app.web.uploads import uploaded_file
from menusim.core.errors import InputError, Problem
from menusim.core.numbers import DecimalMark
from menusim.importing.files import Role
from menusim.importing.from_design import import_parts
from menusim.importing.mapping import Mapping, parse_mapping, read_mapping
from menusim.importing.proposing import propose_mapping
from menusim.importing.reading import Export, Files, open_files, read_mapped, read_unattended
from menusim.importing.templates import LAYOUTS, template_archive
from menusim.study.menu import Menu
from menusim.tables.packing import write_table
from menusim.tables.problems import problem_sheet
from menusim.tables.sources import Source

router = APIRouter(tags=["imports"], dependencies=[Depends(require_admin)])
MULTIPART = Form(media_type="multipart/form-data")


class Upload(Body):
    responses: UploadFile
    menu: UploadFile | None = Field(None, description="A pick-one study and a later wave have none")
    design: UploadFile | None = Field(None, description="If the responses only name each respondent's version")
    demographics: UploadFile | None = Field(None, description="A row for each respondent, by id")
    labels: UploadFile | None = Field(None, description="A column for each attribute, with its levels in code order")
    mapping: UploadFile | str | None = Field(None, description="A `Mapping` as JSON. What it leaves out is proposed")
    decimal_mark: DecimalMark | None = Field(None, description="Only needed to settle numbers such as 1.250")
    design_id: Id | None = Field(None, description="A pick-one design made here, in place of a design file")
    study_id: Id | None = Field(None, description="The study that this is a later wave of")


class ConfirmedUpload(Upload, Confirmation):
    pass


class ImportView(View):
    id: int
    created_at: datetime
    study_id: int | None
    confirmed: bool
    mapping: Mapping
    preview: Preview | None = Field(description="Until the import is confirmed")


class NewImport(ImportView):
    outline: Outline


class UploadView(View):
    id: int
    import_id: int
    role: Role
    name: str
    rows: int
    columns: int
    created_at: datetime


def _import_in_path(session: Db, import_id: Id) -> ImportRow:
    return found(session.get(ImportRow, import_id), "import")


ImportInPath = Annotated[ImportRow, Depends(_import_in_path)]


def _open(session: Db, upload: Upload) -> Files:
    def file(role: Role) -> Source | None:
        return (given := getattr(upload, role)) and uploaded_file(given, role)

    if isinstance(upload.mapping, str):
        mapping = parse_mapping(upload.mapping)
    else:
        mapping = read_mapping(uploaded_file(upload.mapping, "mapping")) if upload.mapping else Mapping()
    menu: Source | Menu | None = file("menu")
    if upload.study_id:
        study = found(session.get(StudyRow, upload.study_id), "study")
        if menu:
            raise InputError(Problem("A later wave has the study's own menu. Leave this file out.", field="menu"))
        menu = load_menu(session, study.id) if study.kind == "menu" else None
    others: dict[Role, Source | None] = {role: file(role) for role in ("design", "demographics", "labels")}
    if upload.design_id:
        files, settled = import_parts(profile_design(get_design(session, upload.design_id)))
        others, mapping = others | files, Mapping(**settled | mapping.model_dump(exclude_unset=True))
    return open_files(uploaded_file(upload.responses, "responses"), menu, others, mapping, upload.decimal_mark)


def _start(session: Db, export: Export, study_id: int | None) -> ImportRow:
    wave = compare_waves(session, study_id, export.study) if study_id else None
    return start_import(session, export, preview_of(export, wave), study_id)


@router.post("/imports", status_code=201)
def upload_files(session: Db, upload: Annotated[Upload, MULTIPART]) -> NewImport:
    """Reads the files and says what was understood, and what was guessed. Files with problems are not stored.

    No study changes until the import is confirmed. A menu study without a menu gets a proposed one.
    """
    files = _open(session, upload)
    proposal = propose_mapping(files.tables, files.given, files.menu)
    row = _start(session, read_mapped(files.tables, proposal.mapping, files.menu), upload.study_id)
    return NewImport(**dict(ImportView.model_validate(row)), outline=outline_of(files.tables, proposal))


@router.post("/imports/outline")
def outline_files(session: Db, upload: Annotated[Upload, MULTIPART]) -> Outline:
    """Proposes a mapping, and lists the files' columns. Nothing is checked or stored."""
    files = _open(session, upload)
    return outline_of(files.tables, propose_mapping(files.tables, files.given, files.menu))


@router.post("/imports/problems.csv")
def list_problems(session: Db, upload: Annotated[Upload, MULTIPART]) -> Response:
    """The full list of the problems that `POST /imports` finds. Nothing is stored."""
    problems: tuple[Problem, ...] = ()
    try:
        files = _open(session, upload)
        read_mapped(files.tables, propose_mapping(files.tables, files.given, files.menu).mapping, files.menu)
    except InputError as error:
        problems = error.problems
    return download_table([problem_sheet(problems)], "problems.csv")


@router.get("/imports/templates/{layout}.zip")
def download_template(layout: str) -> Response:
    """A small simulated study in one layout, with its mapping."""
    if layout not in LAYOUTS:
        raise HTTPException(404, f"Choose one of these layouts: {', '.join(LAYOUTS)}.")
    return download(template_archive(layout), f"simulated {layout}.zip")


@router.get("/imports")
def list_imports(session: Db, paging: Paging, study_id: Id | None = None) -> Page[ImportView]:
    """Newest first, each with its mapping. One that is not confirmed is dropped after a day."""
    query = select(ImportRow).order_by(ImportRow.id.desc())
    return paging.of(session, query.filter_by(study_id=study_id) if study_id else query, ImportView.model_validate)


@router.get("/imports/{import_id}")
def read_import(row: ImportInPath) -> ImportView:
    return ImportView.model_validate(row)


@router.get("/imports/{import_id}/mapping.json")
def download_mapping(row: ImportInPath) -> Response:
    return download(Mapping.model_validate(row.mapping).model_dump_json(indent=2).encode(), "mapping.json")


@router.post("/imports/{import_id}/confirm", status_code=202)
def confirm(session: Db, user: Admin, row: ImportInPath, choices: Confirmation) -> JobView:
    """Queues the job that stores the answers. Its result is `{"study_id": ...}`."""
    return JobView.model_validate(queue_import(session, row, choices, user))


@router.delete("/imports/{import_id}", status_code=204)
def discard(session: Db, row: ImportInPath) -> None:
    if session.scalar(delete(ImportRow).filter_by(id=row.id, confirmed=False).returning(ImportRow.id)) is None:
        raise HTTPException(409, "This import is now part of a study. Delete the study instead.")
    audit(session, "upload.discarded", row.study_id)


@router.post("/studies", status_code=201)
def create_study(session: Db, upload: Annotated[ConfirmedUpload, MULTIPART]) -> StudyView:
    """Uploads and confirms in one request. As nobody sees a preview, a layout that needs a guess needs a mapping."""
    export = read_unattended(_open(session, upload))
    choices = Confirmation(**upload.model_dump(include=set(Confirmation.model_fields)))
    return StudyView.model_validate(finish_import(session, _start(session, export, upload.study_id), export, choices))


@router.get("/studies/{study_id}/uploads")
def list_uploads(session: Db, study: VisibleStudy, paging: Paging) -> Page[UploadView]:
    return paging.of(session, uploads_of(study.id), UploadView.model_validate)


@router.get("/studies/{study_id}/uploads/{upload_id}")
def download_upload(session: Db, study: VisibleStudy, upload_id: Id) -> Response:
    """The file's table as CSV, without the personal data that was left out."""
    row, file = found(session.scalar(uploads_of(study.id).where(UploadRow.id == upload_id)), "file"), scratch_file()
    write_table(load_table(session, row), file)
    return download(file, f"{PurePath(row.name).stem}.csv")

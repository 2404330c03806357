"""From uploaded files to a stored study, in two steps. Each is one transaction."""

import io
from datetime import timedelta

from fastapi import HTTPException
from pydantic import BaseModel, Field
from sqlalchemy import Select, delete, select, update
from sqlalchemy.orm import Session

from app.blobs import read_blob, write_blob
from app.database import now
from app.imports.tables import ImportRow, UploadChunk, UploadRow
from app.studies.formats import DEFAULT_CURRENCY, DEFAULT_LOCALE, Currency, Locale
from app.studies.store import store_study
from app.studies.tables import StudyRow
from app.web.dependencies import Body, Name
from menusim.reading.numbers import DecimalMark
from menusim.reading.sources import File
from menusim.reading.studies import Layout, Reading, read_files
from menusim.studies.menu import Menu
from menusim.studies.overview import Overview, TaskAnswers, overview_of, task_answers
from menusim.studies.selection import RulePolicy, Selection
from menusim.studies.selection import select as select_answers

UNCONFIRMED_LIFETIME = timedelta(days=1)


class Preview(BaseModel):
    """What was understood."""

    layout: Layout = Field(description="A row for each task (wide), or for each item shown (long)")
    overview: Overview
    menu: Menu
    example: TaskAnswers


class Confirmation(Body):
    name: Name
    currency: Currency = DEFAULT_CURRENCY
    locale: Locale = DEFAULT_LOCALE
    simulated: bool = Field(False, description="Mark the answers as simulated wherever the study is shown")
    rule_breaks: RulePolicy | None = Field(None, description="Required if any answer breaks a menu rule")


def start_import(
    session: Session, responses: File, menu: File, decimal_mark: DecimalMark | None
) -> tuple[ImportRow, Reading]:
    """Raises `InputError`, and stores nothing, unless both files can be read."""
    reading = read_files(responses, menu, decimal_mark)
    row = ImportRow(options={"decimal_mark": decimal_mark}, preview=_preview(reading).model_dump(mode="json"))
    abandoned = ImportRow.study_id.is_(None) & (ImportRow.created_at < now() - UNCONFIRMED_LIFETIME)
    session.execute(delete(ImportRow).where(abandoned))
    session.add(row)
    session.flush()
    for role, file in (("responses", responses), ("menu", menu)):
        session.add(upload := UploadRow(import_id=row.id, role=role, name=file.name, size=len(file.data)))
        session.flush()
        write_blob(session, UploadChunk, upload.id, io.BytesIO(file.data))
    return row, reading


def _preview(reading: Reading) -> Preview:
    study, tasks = reading.study, reading.study.tasks
    task = int(tasks.chosen.any(axis=1).argmax())
    respondent = study.respondents.ids[tasks.respondent[task]]
    return Preview(
        layout=reading.layout,
        overview=overview_of(study, reading.notes, reading.rows),
        menu=study.menu,
        example=task_answers(study.menu, respondent, tasks.ids[task], tasks.prices[task], tasks.chosen[task]),
    )


def confirm_import(session: Session, row: ImportRow, choices: Confirmation, reading: Reading | None = None) -> StudyRow:
    """Reads the stored files again, unless the caller has just read them."""
    already = HTTPException(409, "This import has already been confirmed or discarded.")
    if row.study_id is not None:
        raise already
    study = (reading or _read_again(session, row)).study
    overview, selection = Preview.model_validate(row.preview).overview, Selection(rule_breaks=choices.rule_breaks)
    if overview.broken_rules:
        select_answers(study, selection)
    details = choices.model_dump(exclude={"rule_breaks"})
    stored = store_study(session, study=study, selection=selection, overview=overview, **details)
    # Of two confirmations at once, the later one finds no row here and rolls back.
    claim = update(ImportRow).filter_by(id=row.id, study_id=None).values(study_id=stored.id)
    if session.scalar(claim.returning(ImportRow.id)) is None:
        raise already
    return stored


def _read_again(session: Session, row: ImportRow) -> Reading:
    files = {}
    for upload in session.scalars(select(UploadRow).filter_by(import_id=row.id)).all():
        with read_blob(session, UploadChunk, upload.id) as stream:
            files[upload.role] = File(upload.name, stream.read())
    if not files:
        raise HTTPException(409, "This import has been discarded.")
    return read_files(files["responses"], files["menu"], row.options["decimal_mark"])


def unconfirmed_imports() -> Select[ImportRow]:
    return select(ImportRow).filter_by(study_id=None).order_by(ImportRow.id.desc())


def uploads_of(study_id: int) -> Select[UploadRow]:
    return select(UploadRow).join(ImportRow).where(ImportRow.study_id == study_id).order_by(UploadRow.id)

"""From files that were read to a stored study, in two steps. Each is one transaction."""

from datetime import timedelta
from pathlib import PurePath

from fastapi import HTTPException
from pydantic import Field
from sqlalchemy import delete, update
from sqlalchemy.orm import Session

from app.accounts.rows import User
from app.audit.log import audit
from app.database import now
from app.imports.previews import Preview
from app.imports.rows import ImportRow
from app.imports.uploads import store_tables
from app.imports.waves import add_wave
from app.jobs.queue import queue_job
from app.jobs.rows import Job
from app.studies.formats import DEFAULT_CURRENCY, DEFAULT_LOCALE, Currency, Locale
from app.studies.rows import StudyRow
from app.studies.store import selection_of, store_study
from app.web.dependencies import Body, Name
from menusim.core.errors import InputError, Problem
from menusim.importing.reading import Export
from menusim.study.overview import Overview
from menusim.study.selection import RULE_REMEDY, RulePolicy, Selection, select
from menusim.study.waves import Repeats, repeats_error

UNCONFIRMED_LIFETIME = timedelta(days=1)
ALREADY = "This import has already been confirmed or discarded."


class Confirmation(Body):
    name: Name | None = Field(None, description="Of a new study. By default, that of the responses file")
    currency: Currency = DEFAULT_CURRENCY
    locale: Locale = DEFAULT_LOCALE
    simulated: bool = Field(False, description="Mark the answers as simulated wherever the study is shown")
    rule_breaks: RulePolicy | None = Field(None, description="Required if any answer breaks a menu rule")
    repeats: Repeats | None = Field(None, description="Required if a later wave has ids that the study has")


def start_import(session: Session, export: Export, preview: Preview, study_id: int | None) -> ImportRow:
    session.execute(delete(ImportRow).where(~ImportRow.confirmed, ImportRow.created_at < now() - UNCONFIRMED_LIFETIME))
    row = ImportRow(
        study_id=study_id, mapping=export.mapping.model_dump(mode="json"), preview=preview.model_dump(mode="json")
    )
    session.add(row)
    session.flush()
    store_tables(session, row.id, export.kept_files)
    audit(session, "upload.stored", study_id, ", ".join(table.file for _, table in export.kept_files))
    return row


def queue_import(session: Session, row: ImportRow, choices: Confirmation, user: User) -> Job:
    """Refuses at once what the job would refuse for want of a choice."""
    if row.confirmed:
        raise HTTPException(409, ALREADY)
    preview, study = Preview.model_validate(row.preview), row.study_id and session.get(StudyRow, row.study_id)
    policy = choices.rule_breaks or (study and selection_of(study).rule_breaks)
    if isinstance(preview.overview, Overview) and preview.overview.broken_rules and not policy:
        raise InputError(Problem(RULE_REMEDY, field="rule_breaks"))
    if preview.wave and preview.wave.repeated and not choices.repeats:
        raise repeats_error(preview.wave)
    title = f"New wave of {study.name}" if study else f"Import of {choices.name or 'a study'}"
    parameters = {"import_id": row.id, "choices": choices.model_dump()}
    return queue_job(session, "import", parameters, title=title, user=user, study_id=row.study_id, lane="quick")


def finish_import(session: Session, row: ImportRow, export: Export, choices: Confirmation) -> StudyRow:
    preview, file = Preview.model_validate(row.preview), export.kept_files.responses.file
    # Of two confirmations at once, the later one finds no row here.
    claim = update(ImportRow).filter_by(id=row.id, confirmed=False).values(confirmed=True, preview=None)
    if session.scalar(claim.returning(ImportRow.id)) is None:
        raise InputError(ALREADY)
    if row.study_id:
        study = add_wave(session, row.study_id, export.study, choices.repeats, choices.rule_breaks)
        audit(session, "study.imported", study, f"A later wave, from {file}")
        return study
    selection = Selection(rule_breaks=choices.rule_breaks)
    if isinstance(preview.overview, Overview) and preview.overview.broken_rules:
        select(export.study, selection)
    details = choices.model_dump(include={"currency", "locale", "simulated"})
    name = choices.name or PurePath(file).stem
    study = store_study(session, name, export.study, selection=selection, overview=preview.overview, **details)
    session.execute(update(ImportRow).filter_by(id=row.id).values(study_id=study.id))
    audit(session, "study.imported", study, f"From {file}")
    return study

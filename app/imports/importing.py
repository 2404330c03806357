"""From files that were read to a stored study, in two steps. Each is one transaction."""

from pathlib import PurePath

from fastapi import HTTPException
from pydantic import Field
from sqlalchemy import delete, update
from sqlalchemy.orm import Session

from app.accounts.rows import User
from app.audit.log import audit
from app.database import scrub_after_commit
from app.imports.previews import Preview
from app.imports.reading import Sources, Understood
from app.imports.rows import ImportRow, OriginalRow
from app.imports.uploads import keep_id_secret, store_tables
from app.imports.waves import add_wave, lock_study, waves_with
from app.jobs.queue import queue_job
from app.jobs.rows import Job
from app.studies.formats import DEFAULT_CURRENCY, DEFAULT_LOCALE, Currency, Locale
from app.studies.rows import StudyRow
from app.studies.store import selection_of, store_study
from app.web.dependencies import Body, Name
from menusim.core.errors import InputError, Problem
from menusim.importing.reading import Export
from menusim.study.selection import RULE_REMEDY, RulePolicy, Selection, select
from menusim.study.waves import Repeats, repeats_error, waves_of

ALREADY = "This import has already been confirmed, changed or discarded."


class Confirmation(Body):
    name: Name | None = Field(None, description="Of a new study. By default, that of the responses file")
    currency: Currency = DEFAULT_CURRENCY
    locale: Locale = DEFAULT_LOCALE
    simulated: bool = Field(False, description="Mark the answers as simulated wherever the study is shown")
    rule_breaks: RulePolicy | None = Field(None, description="Required if any answer breaks a menu rule")
    repeats: Repeats | None = Field(None, description="Required if a later wave has ids that the study has")


def start_import(session: Session, sources: Sources, understood: Understood) -> ImportRow:
    session.add(row := ImportRow(study_id=sources.study_id, id_secret=sources.secret))
    session.flush()
    store_understood(session, row, understood)
    audit(session, "upload.stored", row.study_id, ", ".join(table.file for _, table in understood.export.kept_files))
    return row


def store_understood(session: Session, row: ImportRow, understood: Understood) -> None:
    """The import can then be confirmed."""
    row.mapping = understood.export.mapping.model_dump(mode="json")
    row.preview = understood.preview.model_dump(mode="json")
    store_tables(session, row.id, understood.export.kept_files)


def queue_import(session: Session, row: ImportRow, choices: Confirmation, user: User) -> Job:
    """Refuses at once what the job would refuse for want of a choice."""
    if row.confirmed:
        raise HTTPException(409, ALREADY)
    if row.preview is None:
        raise HTTPException(409, "These files have not passed a check. Check them first.")
    preview, study = Preview.model_validate(row.preview), row.study_id and session.get(StudyRow, row.study_id)
    policy = choices.rule_breaks or (study and selection_of(study).rule_breaks)
    if preview.overview.needs_rule_policy and not policy:
        raise InputError(Problem(RULE_REMEDY, field="rule_breaks"))
    if preview.wave and preview.wave.repeated and not choices.repeats:
        raise repeats_error(preview.wave)
    title = f"New wave of {study.name}" if study else f"Import of {choices.name or 'a study'}"
    parameters = {"import_id": row.id, "revision": row.revision, "choices": choices.model_dump()}
    return queue_job(session, "import", parameters, title=title, user=user, study_id=row.study_id, lane="quick")


def finish_import(session: Session, row: ImportRow, export: Export, choices: Confirmation) -> StudyRow:
    """`row` is as it was when `export` was read."""
    preview, secret, file = Preview.model_validate(row.preview), row.id_secret, export.kept_files.responses.file
    # Erasure locks the study before its imports. The same order here rules out a deadlock.
    study = lock_study(session, row.study_id) if row.study_id else None
    # Of two confirmations at once, the later one finds no row here.
    this = update(ImportRow).filter_by(id=row.id, revision=row.revision)
    claim = this.filter_by(confirmed=False).values(confirmed=True, preview=None, findings=None, id_secret=None)
    if session.scalar(claim.returning(ImportRow.id)) is None:
        raise InputError(ALREADY)
    if study:
        waves = waves_with(session, study.id, export.study, secret)
        add_wave(session, study, waves, choices.repeats, choices.rule_breaks)
        added, source = waves.later, f"A later wave, from {file}"
    else:
        study = _new_study(session, choices.name or PurePath(file).stem, export, preview, choices)
        added, source = export.study, f"From {file}"
    session.execute(this.values(study_id=study.id, waves=sorted(set(waves_of(added.respondents)))))
    keep_id_secret(session, study.id, secret)
    if session.scalars(delete(OriginalRow).filter_by(import_id=row.id).returning(OriginalRow.id)).all():
        scrub_after_commit(session)
    audit(session, "study.imported", study, source)
    return study


def _new_study(session: Session, name: str, export: Export, preview: Preview, choices: Confirmation) -> StudyRow:
    selection = Selection(rule_breaks=choices.rule_breaks)
    if preview.overview.needs_rule_policy:
        select(export.study, selection)
    details = choices.model_dump(include={"currency", "locale", "simulated"})
    return store_study(session, name, export.study, selection=selection, overview=preview.overview, **details)

"""An import whose files are sent once, and then checked with one mapping after another."""

from typing import get_args

from fastapi import HTTPException
from pydantic import BaseModel, Field
from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from app.accounts.rows import User
from app.audit.log import audit
from app.imports.importing import store_understood
from app.imports.previews import Outline
from app.imports.reading import Check, Sources, check_sources
from app.imports.rows import ImportRow, OriginalChunk, OriginalRow, UploadRow
from app.imports.uploads import id_secret, load_original, store_original
from app.jobs.queue import queue_job
from app.jobs.rows import Job
from app.settings import MEGABYTE
from menusim.core.errors import InputError, Problem
from menusim.importing.files import Role
from menusim.importing.mapping import read_mapping
from menusim.tables.sources import File

# Larger files are checked in a job, so that they hold up neither a request nor the web process.
LARGEST_CHECKED_AT_ONCE = MEGABYTE
# The roles of the files that come with each check.
MAPPING, EDITED_MENU = "mapping", "edited menu"
GONE = "The files of this import are no longer kept. Send them again."


class Findings(BaseModel):
    outline: Outline | None = Field(description="Unless the files could not be opened")
    problems: list[Problem]


def start_draft(session: Session, files: dict[Role, File], study_id: int | None) -> ImportRow:
    session.add(row := ImportRow(study_id=study_id, id_secret=id_secret(session, study_id)))
    session.flush()
    for role, file in files.items():
        store_original(session, row.id, role, file)
    audit(session, "upload.stored", study_id, ", ".join(file.name for file in files.values()))
    return row


def request_check(
    session: Session, row: ImportRow, mapping: File, menu: File | None, design_id: int | None, user: User
) -> Job | None:
    """Forgets the last check. Returns the job, if the files are too large to have been checked by now."""
    forgetting = update(ImportRow).filter_by(id=row.id, confirmed=False).where(ImportRow.originals.any())
    changes = {"revision": ImportRow.revision + 1, "preview": None, "findings": None}
    if (revision := session.scalar(forgetting.values(changes).returning(ImportRow.revision))) is None:
        raise HTTPException(410, GONE)
    session.execute(delete(UploadRow).filter_by(import_id=row.id))
    session.execute(delete(OriginalRow).filter_by(import_id=row.id).where(OriginalRow.role.in_([MAPPING, EDITED_MENU])))
    for role, file in ((MAPPING, mapping), (EDITED_MENU, menu)):
        if file:
            store_original(session, row.id, role, file)
    size = select(func.sum(func.length(OriginalChunk.data))).join(OriginalRow).filter_by(import_id=row.id)
    if (session.scalar(size) or 0) > LARGEST_CHECKED_AT_ONCE:
        parameters = {"import_id": row.id, "revision": revision, "design_id": design_id}
        title = "Check of uploaded files"
        return queue_job(session, "check", parameters, title=title, user=user, study_id=row.study_id, lane="quick")
    # Others may write while the files are read.
    session.commit()
    store_check(session, row.id, revision, check_draft(session, row.id, design_id))
    return None


def check_draft(session: Session, import_id: int, design_id: int | None) -> Check:
    row = session.get(ImportRow, import_id, populate_existing=True)
    files = {each.role: load_original(session, each) for each in row.originals} if row else {}
    if row is None or MAPPING not in files:
        raise InputError(GONE)
    try:
        mapping = read_mapping(files[MAPPING])
    except InputError as error:
        return Check(None, problems=error.problems)
    if EDITED_MENU in files:
        files["menu"] = files[EDITED_MENU]
    by_role = {role: files[role] for role in get_args(Role) if role in files}
    return check_sources(session, Sources(by_role, mapping, row.id_secret, row.study_id, design_id))


def store_check(session: Session, import_id: int, revision: int, check: Check) -> None:
    findings = Findings(outline=check.outline, problems=list(check.problems)).model_dump(mode="json")
    storing = update(ImportRow).filter_by(id=import_id, revision=revision).values(findings=findings)
    if (row := session.scalar(storing.returning(ImportRow))) is None:
        raise InputError("These files have been discarded or checked again since.")
    if check.understood:
        store_understood(session, row, check.understood)

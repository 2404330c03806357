"""The waves of a stored study."""

from collections import Counter
from typing import Any

from fastapi import HTTPException
from pydantic import BaseModel, Field
from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from app.audit.log import audit
from app.database import scrub_after_commit
from app.fits.rows import FitRow
from app.imports.rows import ImportRow
from app.jobs.rows import Job
from app.studies.rows import RespondentRow, StudyRow
from app.studies.store import load_answers, replace_answers, selection_of
from menusim.core.names import quoted
from menusim.study.pick_one.study import PickOneStudy
from menusim.study.selection import RulePolicy
from menusim.study.selection import select as select_answers
from menusim.study.study import MenuStudy
from menusim.study.waves import FIRST_WAVE, WAVE, Repeats, Waves, side_by_side, waves_of, without_wave


class Wave(BaseModel):
    name: str = Field(description="Its respondents' value of the variable 'wave'")
    respondents: int


def list_waves(session: Session, study_id: int) -> list[Wave]:
    query = select(RespondentRow.variables[WAVE].as_string()).filter_by(study_id=study_id)
    sizes = Counter(name or FIRST_WAVE for name in session.scalars(query.order_by(RespondentRow.position)))
    return [Wave(name=name, respondents=size) for name, size in sizes.items()]


def lock_study(session: Session, study_id: int) -> StudyRow:
    """Until the commit, nobody else changes its answers or starts a fit of them."""
    # The first line locks PostgreSQL, the second SQLite.
    session.execute(select(StudyRow.id).filter_by(id=study_id).with_for_update())
    session.execute(update(StudyRow).filter_by(id=study_id).values(name=StudyRow.name))
    if (row := session.get(StudyRow, study_id, populate_existing=True)) is None:
        raise HTTPException(404, "The study has been deleted.")
    return row


def waves_with(session: Session, study_id: int, later: MenuStudy | PickOneStudy, secret: str | None) -> Waves[Any]:
    return side_by_side(load_answers(session, study_id), later, secret)


def add_wave(
    session: Session, row: StudyRow, waves: Waves[Any], repeats: Repeats | None, policy: RulePolicy | None
) -> None:
    joined, selection = waves.joined(repeats), selection_of(row)
    selection = selection.model_copy(update={"rule_breaks": policy or selection.rule_breaks})
    select_answers(joined, selection)
    row.selection = selection.model_dump()
    _change_answers(session, row, joined)


def remove_wave(session: Session, study_id: int, name: str) -> None:
    """With the stored files that brought it."""
    row, study = lock_study(session, study_id), load_answers(session, study_id)
    if name not in waves_of(study.respondents):
        raise HTTPException(404, f"The study has no wave {quoted(name)}.")
    _change_answers(session, row, without_wave(study, name))
    imports = session.execute(select(ImportRow.id, ImportRow.waves).filter_by(study_id=study_id, confirmed=True))
    session.execute(delete(ImportRow).where(ImportRow.id.in_([id for id, waves in imports if name in (waves or ())])))
    audit(session, "wave.deleted", row, f"Wave {name}")
    scrub_after_commit(session)


def _change_answers(session: Session, row: StudyRow, study: MenuStudy | PickOneStudy) -> None:
    """Earlier fits keep working, and are marked as out of date."""
    replace_answers(session, row, study)
    mark_fits_out_of_date(session, row)


def mark_fits_out_of_date(session: Session, row: StudyRow) -> None:
    started = select(Job.id).where(Job.state != "queued", Job.study_id == row.id)
    session.execute(update(FitRow).where(FitRow.job_id.in_(started)).values(out_of_date=True))

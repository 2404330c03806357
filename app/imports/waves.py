"""Later waves of a stored study."""

from typing import Any

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from app.fits.rows import FitRow
from app.jobs.rows import Job
from app.studies.rows import StudyRow
from app.studies.store import load_answers, replace_answers, selection_of
from menusim.core.errors import InputError
from menusim.study.pick_one.joining import aligned
from menusim.study.pick_one.study import PickOneStudy
from menusim.study.selection import RulePolicy
from menusim.study.selection import select as select_answers
from menusim.study.study import MenuStudy
from menusim.study.waves import Repeats, WaveOverview, join_waves, wave_overview


def _both_waves(session: Session, study_id: int, later: MenuStudy | PickOneStudy) -> tuple[Any, Any]:
    """Two studies of one kind."""
    earlier = load_answers(session, study_id)
    if isinstance(earlier, PickOneStudy) and isinstance(later, PickOneStudy):
        return aligned(earlier, later)
    if isinstance(earlier, MenuStudy) and isinstance(later, MenuStudy):
        return earlier, later
    raise InputError("One of the waves is a menu study, and the other a pick-one study. Import this as a new study.")


def compare_waves(session: Session, study_id: int, later: MenuStudy | PickOneStudy) -> WaveOverview:
    return wave_overview(*_both_waves(session, study_id, later))


def add_wave(
    session: Session, study_id: int, later: MenuStudy | PickOneStudy, repeats: Repeats | None, policy: RulePolicy | None
) -> StudyRow:
    """Earlier fits keep working, and are marked as out of date."""
    # Locked, so that of two waves at once neither loses the other's answers.
    row = session.scalars(select(StudyRow).filter_by(id=study_id).with_for_update()).one()
    joined: MenuStudy | PickOneStudy = join_waves(*_both_waves(session, study_id, later), repeats)
    selection = selection_of(row)
    selection = selection.model_copy(update={"rule_breaks": policy or selection.rule_breaks})
    select_answers(joined, selection)
    row.selection = selection.model_dump()
    replace_answers(session, row, joined)
    started = select(Job.id).where(Job.state != "queued", Job.study_id == study_id)
    session.execute(update(FitRow).where(FitRow.job_id.in_(started)).values(out_of_date=True))
    return row

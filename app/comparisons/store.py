"""Queueing a comparison as one fit for each configuration, and reading its leaderboard."""

from collections.abc import Sequence
from dataclasses import asdict

from sqlalchemy import Select, select
from sqlalchemy.orm import Session, selectinload

from app.accounts.rows import User
from app.audit.log import audit
from app.comparisons.rows import ComparisonRow
from app.fits.store import delete_fit, queue_fit
from app.studies.rows import StudyRow
from menusim.core.errors import InputError, Problem
from menusim.evaluation.configurations import Configuration, costliest_first, screen
from menusim.evaluation.leaderboard import Entry
from menusim.evaluation.measures import Measures
from menusim.models.spec import Spec
from menusim.study.pick_one.study import PickOneStudy
from menusim.study.study import MenuStudy


def queue_comparison(
    session: Session,
    study: StudyRow,
    answers: MenuStudy | PickOneStudy,
    configurations: Sequence[Configuration],
    *,
    name: str,
    quick: bool,
    user: User,
) -> ComparisonRow:
    """Configurations that cannot run are recorded with the reason. If none can, nothing is stored."""
    accepted, refused = screen(answers, configurations)
    if not accepted:
        raise InputError([Problem(f"{each.name}: {each.reason}") for each in refused])
    row = ComparisonRow(study_id=study.id, name=name, quick=quick, refused=[asdict(each) for each in refused])
    session.add(row)
    session.flush()
    for each in costliest_first(accepted):
        queue_fit(session, study, each.spec, user, each.name, row.id)
    return row


def comparisons_of(study: StudyRow) -> Select[ComparisonRow]:
    """Newest first."""
    query = select(ComparisonRow).filter_by(study_id=study.id).options(selectinload(ComparisonRow.fits))
    return query.order_by(ComparisonRow.id.desc())


def entries_of(row: ComparisonRow) -> list[Entry]:
    return [
        Entry(fit.name, Spec.model_validate(fit.spec), bool(fit.converged), Measures.model_validate(fit.measures))
        for fit in row.comparable
    ]


def delete_comparison(session: Session, row: ComparisonRow) -> None:
    """With its fits, except one that is published."""
    for fit in row.fits:
        if not fit.published:
            delete_fit(session, fit)
    session.delete(row)
    audit(session, "comparison.deleted", row.study_id, row.name)

"""Which fits a user may see. A viewer gets only the published fit of each study granted to them."""

from functools import lru_cache
from typing import Annotated

from fastapi import Depends, HTTPException
from sqlalchemy import Select, bindparam, select
from sqlalchemy.orm import Session

from app.accounts.access import CurrentUser, visible_studies
from app.accounts.rows import Role, User
from app.fits.rows import FitRow, Publication
from app.jobs.rows import ACTIVE_STATES, Job
from app.studies.rows import StudyRow
from app.web.dependencies import Db, Id, found

REMEMBERED_USERS = 1000


def visible_fits(user: User) -> Select[FitRow]:
    """Newest first."""
    query = select(FitRow).order_by(FitRow.id.desc())
    if user.is_analyst:
        return query
    return query.join(Publication).where(FitRow.study_id.in_(visible_studies(user).with_only_columns(StudyRow.id)))


@lru_cache(REMEMBERED_USERS)
def _fit_query(user_id: int, role: Role) -> Select[FitRow]:
    """Kept, since every what-if runs it and building it takes longer than running it."""
    return visible_fits(User(id=user_id, role=role)).where(FitRow.id == bindparam("fit_id"))


def first_fits_running() -> Select[FitRow]:
    """Those that a study with no published fit would get. Viewers may know only that one exists."""
    active = FitRow.job.has(Job.state.in_(ACTIVE_STATES))
    return select(FitRow).where(active, FitRow.comparison_id.is_(None)).order_by(FitRow.id.desc())


def get_fit(session: Session, user: User, fit_id: int) -> FitRow:
    return found(session.scalar(_fit_query(user.id, user.role), {"fit_id": fit_id}), "fit")


def published_fit(session: Session, study_id: int) -> FitRow | None:
    return session.scalar(select(FitRow).join(Publication).where(FitRow.study_id == study_id))


def newest_basket_fit(session: Session, user: User, study_id: int) -> FitRow | None:
    """Among those that are up to date, and done or under way."""
    query = visible_fits(user).where(
        FitRow.study_id == study_id,
        FitRow.spec["model"].as_string() == "basket",
        ~FitRow.out_of_date,
        FitRow.job.has(Job.state.in_([*ACTIVE_STATES, "done"])),
    )
    return session.scalar(query.limit(1))


def fit_to_show(session: Session, user: User, study_id: int, named: int | None) -> FitRow | None:
    """The study's published fit. Analysts may name another."""
    if not (named and user.is_analyst):
        return published_fit(session, study_id)
    row = finished(get_fit(session, user, named))
    return found(row if row.study_id == study_id else None, "fit")


def finished(fit: FitRow) -> FitRow:
    if not fit.is_done:
        raise HTTPException(409, f"This fit has no results: its state is '{fit.job.state}'.")
    return fit


def _fit_in_path(session: Db, user: CurrentUser, fit_id: Id) -> FitRow:
    return get_fit(session, user, fit_id)


VisibleFit = Annotated[FitRow, Depends(_fit_in_path)]


async def _finished_fit_in_path(fit: VisibleFit) -> FitRow:
    return finished(fit)


FinishedFit = Annotated[FitRow, Depends(_finished_fit_in_path)]

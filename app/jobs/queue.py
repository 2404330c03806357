"""Queueing, finding and cancelling jobs. The table is the truth, and Redis only wakes the workers."""

import logging
from functools import partial
from typing import Any

from fastapi import HTTPException
from sqlalchemy import Select, func, or_, select, update
from sqlalchemy.orm import Session

from app.accounts.access import visible_studies
from app.accounts.rows import User
from app.database import after_commit, now, settings_of
from app.jobs.rows import ACTIVE_STATES, Job, Lane
from app.studies.rows import StudyRow
from app.web.dependencies import found

MAX_ACTIVE_JOBS = {"viewer": 5, "analyst": 500, "admin": 500}

log = logging.getLogger(__name__)


def queue_job(
    session: Session,
    kind: str,
    parameters: dict[str, Any],
    *,
    title: str,
    user: User | None,
    study_id: int | None = None,
    lane: Lane = "normal",
) -> Job:
    """`kind` names the job's code in `worker.kinds`. Workers hear of the job once the transaction commits."""
    if user:
        _check_quota(session, user)
    job = Job(kind=kind, parameters=parameters, title=title, user_id=user and user.id, study_id=study_id, lane=lane)
    session.add(job)
    session.flush()
    after_commit(session, partial(log.info, "Job queued", extra={"fields": {"job_id": job.id, "kind": kind}}))
    announce(session, job)
    return job


def _check_quota(session: Session, user: User) -> None:
    active = session.scalar(select(func.count()).where(Job.user_id == user.id, Job.state.in_(ACTIVE_STATES))) or 0
    if active >= MAX_ACTIVE_JOBS[user.role]:
        raise HTTPException(429, f"You have {active} unfinished jobs. Wait for one to end, or cancel one.")


def announce(session: Session, job: Job) -> None:
    if redis_url := settings_of(session).redis_url:
        from app.jobs.broker import send_job  # Celery is slow to import, and most installations never need it.

        after_commit(session, partial(send_job, redis_url, job.id, job.lane))


def visible_jobs(user: User) -> Select[Job]:
    """Newest first. A viewer sees their own jobs, on studies that they can still see."""
    query = select(Job).order_by(Job.id.desc())
    if user.is_analyst:
        return query
    studies = visible_studies(user).with_only_columns(StudyRow.id)
    return query.where(Job.user_id == user.id, or_(Job.study_id.is_(None), Job.study_id.in_(studies)))


def get_job(session: Session, user: User, job_id: int) -> Job:
    return found(session.scalar(visible_jobs(user).where(Job.id == job_id)), "job")


def cancel_job(session: Session, job: Job) -> None:
    """A waiting job ends at once, and a running one at its worker's next report. An ended job stays as it is."""
    this = update(Job).where(Job.id == job.id).values(cancel_requested=True)
    session.execute(this.where(Job.state == "queued").values(state="cancelled", finished_at=now()))
    session.execute(this.where(Job.state == "running"))
    session.refresh(job)

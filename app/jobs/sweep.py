"""Recovers the jobs of dead workers, and messages that Redis lost."""

import logging
from datetime import timedelta
from threading import Event

from sqlalchemy import ColumnElement, select, update
from sqlalchemy.exc import SQLAlchemyError

from app.database import Database, now
from app.jobs.queue import announce
from app.jobs.tables import ACTIVE_STATES, Job

MAX_ATTEMPTS = 3
GAVE_UP = f"The worker stopped {MAX_ATTEMPTS} times while it ran this job. It may have run out of memory."

log = logging.getLogger(__name__)


def sweep(database: Database) -> None:
    silent = Job.heartbeat_at < now() - timedelta(seconds=database.settings.job_timeout_seconds)
    with database.begin() as session:
        if session.scalar(select(Job.id).where(Job.state.in_(ACTIVE_STATES), silent).limit(1)) is None:
            return
    recover(database, silent)


def recover(database: Database, which: ColumnElement[bool], planned: bool = False) -> None:
    """Takes these jobs from their workers, and queues again those that should still run.

    A planned stop does not count as an attempt.
    """
    running = update(Job).where(Job.state == "running", which).values(seconds_left=None)
    ended = running.values(finished_at=now())
    with database.begin() as session:
        if planned:
            session.execute(running.values(attempts=Job.attempts - 1))
        session.execute(ended.where(Job.cancel_requested).values(state="cancelled"))
        session.execute(ended.where(Job.attempts >= MAX_ATTEMPTS).values(state="failed", error=GAVE_UP))
        session.execute(running.values(state="queued", progress=0.0, stage=""))
        waiting = update(Job).where(Job.state == "queued", which).values(heartbeat_at=now())
        for job in sorted(session.scalars(waiting.returning(Job)), key=lambda job: job.id):
            announce(session, job)


def keep_sweeping(database: Database, stop: Event) -> None:
    while not stop.wait(database.settings.job_timeout_seconds / 6):
        try:
            sweep(database)
        except SQLAlchemyError as error:
            log.warning("The sweep of jobs failed, and will run again: %s", error)

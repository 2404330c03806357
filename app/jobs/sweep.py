"""Recovers the jobs of dead workers and the messages that Redis lost, and clears up after jobs and deletions."""

import logging
import sqlite3
from datetime import timedelta
from threading import Event

from sqlalchemy import ColumnElement, delete, select, update
from sqlalchemy.exc import SQLAlchemyError

from app.database import Database, now
from app.imports.unconfirmed import drop_expired
from app.jobs.queue import announce
from app.jobs.rows import ACTIVE_STATES, Checkpoint, Job

MAX_ATTEMPTS = 3
LONGEST_PAUSE_SECONDS = 10
GAVE_UP = f"The job was stopped {MAX_ATTEMPTS} times. Its worker may have run out of memory, or lost the database."

log = logging.getLogger(__name__)


def sweep(database: Database) -> None:
    silent = Job.heartbeat_at < now() - timedelta(seconds=database.settings.job_timeout_seconds)
    # Each write follows a read that found something, so an idle sweep never takes SQLite's one write lock.
    with database.begin() as session:
        if spent := session.scalars(select(Checkpoint.job_id).join(Job).where(Job.state.not_in(ACTIVE_STATES))).all():
            session.execute(delete(Checkpoint).where(Checkpoint.job_id.in_(set(spent))))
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
    while not stop.is_set():
        for chore in (drop_expired, tend_file, sweep):
            try:
                chore(database)
            except (SQLAlchemyError, sqlite3.Error, OSError) as error:
                log.warning("The sweep failed, and will run again: %s", error)
        stop.wait(min(database.settings.job_timeout_seconds / 6, LONGEST_PAUSE_SECONDS))


def tend_file(database: Database) -> None:
    if database.file:
        database.file.scrub()
        database.file.keep_reserve()

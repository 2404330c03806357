"""Runs a job, whichever queue delivered it."""

import logging
import time
from collections.abc import Sequence
from pkgutil import resolve_name

from sqlalchemy import select, update
from sqlalchemy.exc import OperationalError

from app import logs
from app.database import Database, now
from app.disk import OUT_OF_SPACE, is_out_of_space
from app.jobs.rows import Job, State
from menusim.core.errors import Cancelled, MenusimError
from worker.kinds import KINDS
from worker.work import Work

log = logging.getLogger(__name__)


def next_job(database: Database, lanes: Sequence[str]) -> int | None:
    """The oldest waiting job of the first lane that has one."""
    waiting = select(Job.id).where(Job.state == "queued").order_by(Job.id).limit(1)
    with database.begin() as session:
        return next(filter(None, (session.scalar(waiting.where(Job.lane == lane)) for lane in lanes)), None)


def claim(database: Database, job_id: int, worker: str | None) -> Job | None:
    """One statement, so of two workers that get the same job, one alone gets the row."""
    claiming = (
        update(Job)
        .where(Job.id == job_id, Job.state == "queued")
        .values(state="running", attempts=Job.attempts + 1, started_at=now(), heartbeat_at=now(), worker=worker)
    )
    with database.begin() as session:
        return session.scalar(claiming.returning(Job))


def run_job(database: Database, job_id: int, worker: str | None = None) -> None:
    mark = logs.job_id.set(job_id)
    try:
        if job := claim(database, job_id, worker):
            _attempt(Work(database, job))
    except OperationalError as error:
        log.warning(
            "The database failed, and the job is left for the sweep", extra={"fields": {"error": str(error.orig)}}
        )
    finally:
        logs.job_id.reset(mark)


def _attempt(work: Work) -> None:
    started, fields = time.monotonic(), {"kind": work.job.kind, "attempt": work.job.attempts}
    log.info("Job started", extra={"fields": fields})
    state: State = "done"
    try:
        with work.heartbeat():
            resolve_name(KINDS[work.job.kind])(work)
            if not work.ended:
                with work.finish():
                    pass
    except Cancelled:
        work.abandon(state := "cancelled")
    except Exception as error:
        if isinstance(error, OperationalError) and not is_out_of_space(error):
            raise
        work.abandon(state := "failed", _reason(error, work.job))
    outcome = {"state": state, "seconds": round(time.monotonic() - started, 1)}
    log.info("Job ended", extra={"fields": fields | outcome})


def _reason(error: Exception, job: Job) -> str:
    if isinstance(error, MenusimError):
        return str(error)
    log.error("Job failed", exc_info=error)
    if is_out_of_space(error):
        return OUT_OF_SPACE
    if isinstance(error, MemoryError):
        return "The worker ran out of memory. Choose a smaller job, or give the worker more."
    return f"The job met an unexpected error. The worker's log has the details under job {job.id}."

"""Runs a job, whichever queue delivered it."""

import logging
from collections.abc import Sequence
from pkgutil import resolve_name

from sqlalchemy import select, update

from app.database import Database, now
from app.jobs.tables import Job
from menusim.errors import Cancelled, MenusimError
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
    job = claim(database, job_id, worker)
    if job is None:
        return
    work = Work(database, job)
    try:
        with work.heartbeat():
            resolve_name(KINDS[job.kind])(work)
            if not work.ended:
                with work.finish():
                    pass
    except Cancelled:
        work.abandon("cancelled")
    except MenusimError as error:
        work.abandon("failed", str(error))
    except MemoryError:
        work.abandon("failed", "The worker ran out of memory. Choose a smaller job, or give the worker more.")
    except Exception:
        log.exception("Job %d failed", job_id)
        work.abandon("failed", f"The job met an unexpected error. The worker's log has the details under job {job_id}.")

"""A worker process: `python -m worker NAME LANE...`. `menusim serve` and `menusim worker` start these."""

import logging
import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from threading import Thread

from sqlalchemy.exc import SQLAlchemyError

from app.database import Database
from app.jobs.crowding import Courtesy
from app.logs import start_logging
from app.schema import import_tables
from app.settings import Settings
from menusim.core.running import current_host
from worker.runner import next_job, run_job

POLL_SECONDS = 0.2

log = logging.getLogger("worker")


def poll_database(database: Database, name: str, lanes: Sequence[str]) -> None:
    while True:
        try:
            if job_id := next_job(database, lanes):
                run_job(database, job_id, name)
            time.sleep(POLL_SECONDS)
        except SQLAlchemyError as error:
            log.warning("The database failed, and the worker will try again: %s", error)
            time.sleep(5)


def consume_redis(database: Database, redis_url: str, name: str, lanes: Sequence[str]) -> None:
    from app.jobs.broker import TASK_NAME, celery_app, queue_name

    celery = celery_app(redis_url)

    def run(job_id: int) -> None:
        run_job(database, job_id, name)

    celery.task(name=TASK_NAME)(run)
    # The solo pool runs jobs in this process. A job spreads over the cores by itself, on threads.
    options = ["--pool=solo", "--concurrency=1", "--without-gossip", "--without-mingle", "--without-heartbeat"]
    celery.worker_main(["--quiet", "worker", f"--queues={','.join(map(queue_name, lanes))}", *options])


def exit_with_parent() -> None:
    """The parent holds the other end of standard input, which closes however the parent ends."""
    # On Windows, a library that loads waits for any read of descriptor 0, so the pipe moves to another.
    pipe = os.dup(0)
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)

    def wait() -> None:
        os.read(pipe, 1)
        os._exit(0)

    Thread(target=wait, daemon=True).start()


def _give_way(niceness: int) -> None:
    current_host.set(Courtesy())
    if hasattr(os, "nice"):
        os.nice(niceness)


def main(name: str, lanes: Sequence[str]) -> None:
    exit_with_parent()
    import_tables()
    settings = Settings()
    start_logging(settings.log_level)
    if "quick" not in lanes and settings.job_niceness:
        _give_way(settings.job_niceness)
    if settings.redis_url:
        consume_redis(Database(settings), settings.redis_url, name, lanes)
    else:
        poll_database(Database(settings), name, lanes)


if __name__ == "__main__":
    main(f"{sys.argv[1]}{os.getpid()}", sys.argv[2:])

"""Keeps worker processes running for as long as this process does."""

import logging
import os
import socket
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from threading import Event, Thread
from typing import Any
from uuid import uuid4

from sqlalchemy.exc import SQLAlchemyError

from app.database import Database
from app.jobs.rows import Job, Lane
from app.jobs.sweep import recover

# Each holds its own copy of the answers and its own draws.
MOST_FITS_AT_ONCE = 4
# A group of its own keeps Ctrl-C from a worker, so that the parent stops it and puts its job back.
if sys.platform == "win32":
    OWN_GROUP: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    OWN_GROUP: dict[str, Any] = {"process_group": 0}

log = logging.getLogger(__name__)


def worker_lanes(threads: int) -> list[tuple[Lane, ...]]:
    """For each process. A short job never waits behind a long one, and a comparison's single chains fill the cores."""
    helpers: list[tuple[Lane, ...]] = [("batch",)] * (min(threads, MOST_FITS_AT_ONCE) - 1)
    return [("quick",), ("normal", "batch"), *helpers]


@contextmanager
def worker_processes(database: Database) -> Iterator[None]:
    stop = Event()
    keepers = [
        Thread(target=_keep_running, args=(database, lanes, stop)) for lanes in worker_lanes(database.settings.threads)
    ]
    for keeper in keepers:
        keeper.start()
    try:
        yield
    finally:
        stop.set()
        for keeper in keepers:
            keeper.join()


def _keep_running(database: Database, lanes: Sequence[str], stop: Event) -> None:
    environment = os.environ | database.settings.as_environment()
    while not stop.is_set():
        # The worker adds its own process id. On Windows the one seen here may be that of a venv's launcher.
        name = f"{socket.gethostname()}:{uuid4().hex}:"
        # -P keeps a user's app.py from shadowing the package.
        command = [sys.executable, "-P", "-m", "worker", name, *lanes]
        with subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, **OWN_GROUP) as process:
            while process.poll() is None and not stop.wait(0.2):
                pass
        if not stop.is_set():
            log.warning("A worker ended with status %d, and will start again", process.returncode)
        with suppress(SQLAlchemyError):  # Then the sweep does it later.
            recover(database, Job.worker.startswith(name, autoescape=True), planned=stop.is_set())
        stop.wait(1)

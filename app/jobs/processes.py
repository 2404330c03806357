"""Keeps worker processes running for as long as this process does."""

import logging
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Event, Thread

from app.settings import Settings

# One process for each entry, so a short job never waits behind a long one.
WORKER_LANES = (("quick",), ("normal", "batch"))

log = logging.getLogger(__name__)


@contextmanager
def worker_processes(settings: Settings) -> Iterator[None]:
    stop = Event()
    keepers = [Thread(target=_keep_running, args=(settings, lanes, stop)) for lanes in WORKER_LANES]
    for keeper in keepers:
        keeper.start()
    try:
        yield
    finally:
        stop.set()
        for keeper in keepers:
            keeper.join()


def _keep_running(settings: Settings, lanes: Sequence[str], stop: Event) -> None:
    # -P keeps a user's app.py from shadowing the package. Its own session keeps Ctrl-C from the child.
    command = [sys.executable, "-P", "-m", "worker", *lanes]
    environment = os.environ | settings.as_environment()
    while True:
        with subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, start_new_session=True) as process:
            while process.poll() is None:
                if stop.wait(0.5):
                    return
        log.warning("A worker ended with status %d, and will start again", process.returncode)
        if stop.wait(1):
            return

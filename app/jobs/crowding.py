"""Jobs pause while what-ifs queue on the same machine.

Niceness alone cannot do this. Enough of it to serve a crowd would almost stop a fit beside any other busy program.
"""

import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from menusim.core.running import Host

# The machine counts as crowded for this long after a what-if had to wait.
CROWDED_SECONDS = 0.1
# A job pauses for at most this many times as long as it has just worked, so it never stops.
LONGEST_PAUSE_RATIO, LONGEST_PAUSE_SECONDS = 19, 5.0


@cache
def _marker() -> Path:
    return user_cache_path("menusim", ensure_exists=True) / "crowded"


def report_crowding() -> None:
    with suppress(OSError):
        _marker().touch()


def is_crowded() -> bool:
    try:
        return abs(time.time() - _marker().stat().st_mtime) < CROWDED_SECONDS
    except OSError:
        return False


class Courtesy(Host):
    """The host of a worker's jobs."""

    def __init__(self) -> None:
        self._thread = threading.local()

    def give_way(self) -> None:
        start = time.monotonic()
        worked = start - getattr(self._thread, "resumed", start)
        end = start + min(LONGEST_PAUSE_RATIO * worked, LONGEST_PAUSE_SECONDS)
        while (left := end - time.monotonic()) > 0 and is_crowded():
            time.sleep(min(left, CROWDED_SECONDS / 2))
        self._thread.resumed = time.monotonic()

"""How long work runs: on how many threads, who hears of its progress, and where it keeps checkpoints."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from menusim.core.errors import Cancelled

Task = TypeVar("Task")
Result = TypeVar("Result")

# Called with the fraction done and a few words on the stage, from any thread and several times a second.
# It may raise `Cancelled`.
Progress = Callable[[float, str], None]


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Checkpoints:
    """Lets work that was cut off go on from where it was. This base keeps nothing. Safe to call from many threads.

    A key names one independent strand of the work, such as a chain. Its state maps names to NumPy arrays or to JSON
    values, such as a counter or `generator.bit_generator.state`. Any key may be missing or older than the others, and
    going on from a state must give the result of an unbroken run.
    """

    def load(self, key: str) -> dict[str, Any] | None:
        return None

    def offer(self, key: str, state: Callable[[], Mapping[str, Any]]) -> None:
        """Cheap to call often: `state` is called, on this thread, only when the key is due to be saved."""


class Host:
    """A program that runs work beside more urgent work of its own, as a server does. This base has none."""

    def give_way(self) -> None:
        """May wait, or raise `Cancelled`. Called from any of the work's threads."""

    def hear(self, fraction: float, stage: str) -> None:
        """Gets the progress of a run that has no listener of its own."""


# Not a field of `Run`, since a kept simulator has one run and serves many callers.
current_host: ContextVar[Host] = ContextVar("host", default=Host())  # noqa: B039


def give_way() -> None:
    """A long loop calls this about every millisecond, while it holds no lock."""
    current_host.get().give_way()


def _tell_host(fraction: float, stage: str) -> None:
    current_host.get().hear(fraction, stage)


@dataclass(frozen=True)
class Run:
    """No field changes a result."""

    progress: Progress = _tell_host
    threads: int = field(default_factory=usable_cores)
    checkpoints: Checkpoints = field(default_factory=Checkpoints)
    # Only the main thread hears Ctrl-C. The others stop at their next report of progress.
    interrupted: threading.Event = field(default_factory=threading.Event, repr=False, compare=False)

    def __post_init__(self) -> None:
        report, interrupted = self.progress, self.interrupted

        def progress(fraction: float, stage: str) -> None:
            if interrupted.is_set():
                raise Cancelled
            give_way()
            report(fraction, stage)

        object.__setattr__(self, "progress", progress)

    def map(self, work: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
        """Results in the order of the tasks. The first error drops the tasks that have not started."""

        def in_turn(task: Task) -> Result:
            give_way()
            return work(task)

        if self.threads == 1:
            return [in_turn(task) for task in tasks]
        with ThreadPoolExecutor(self.threads, initializer=current_host.set, initargs=(current_host.get(),)) as pool:
            try:
                return list(pool.map(in_turn, tasks))
            except KeyboardInterrupt:
                self.interrupted.set()
                pool.shutdown()
                self.interrupted.clear()
                raise

    def part(self, start: float, end: float) -> Run:
        """A run whose progress from 0 to 1 fills `start` to `end` of this one."""
        return replace(self, progress=lambda fraction, stage: self.progress(start + fraction * (end - start), stage))

"""How long work runs: on how many threads, and who hears of its progress."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

# Called with the fraction done and a few words on the stage, from any thread and several times a second.
# It may raise `Cancelled`.
Progress = Callable[[float, str], None]


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _ignore_progress(fraction: float, stage: str) -> None:
    pass


@dataclass(frozen=True)
class Run:
    """Neither field changes a result."""

    progress: Progress = _ignore_progress
    threads: int = field(default_factory=usable_cores)

    def map(self, work: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
        """Results in the order of the tasks. The first error drops the tasks that have not started."""
        if self.threads == 1:
            return [work(task) for task in tasks]
        with ThreadPoolExecutor(self.threads) as pool:
            return list(pool.map(work, tasks))

    def part(self, start: float, end: float) -> "Run":
        """A run whose progress from 0 to 1 fills `start` to `end` of this one."""
        return Run(lambda fraction, stage: self.progress(start + fraction * (end - start), stage), self.threads)

"""What every benchmark shares: timing a call or a command, its memory, and the table of ratios."""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Literal

from rich.box import MARKDOWN
from rich.console import Console
from rich.table import Table

MENUSIM = str(Path(sys.executable).with_name("menusim"))


@dataclass(frozen=True)
class Finished:
    seconds: float
    cpu_seconds: float
    megabytes: float  # the peak resident size
    output: str


@dataclass(frozen=True)
class Row:
    """Our figure and the baseline's, in one unit. The ratio is above 1 where ours is better."""

    case: str
    ours: float
    baseline: float
    baseline_name: str
    unit: str = "s"
    goal: float | None = None  # for the ratio
    better: Literal["lower", "higher"] = "lower"

    @property
    def ratio(self) -> float:
        return self.baseline / self.ours if self.better == "lower" else self.ours / self.baseline


def seconds(
    call: Callable[[], object], repeats: int = 5, warm_up: bool = True, clock: Callable[[], float] = time.perf_counter
) -> float:
    """The median time of a call. Pass `time.process_time` as the clock for processor time."""
    if warm_up:
        call()
    times = []
    for _ in range(repeats):
        started = clock()
        call()
        times.append(clock() - started)
    return median(times)


def peak_megabytes(call: Callable[[], object]) -> float:
    """The most that Python and NumPy held at once during a call, beyond what they held before it."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def run_command(*arguments: object, environment: dict[str, str] | None = None) -> Finished:
    """Runs a program to its end. `environment` adds to this process's. A failure raises, with the program's errors."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        command, started = [str(each) for each in arguments], time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=errors, env=os.environ | (environment or {}))
        _, status, usage = os.wait4(process.pid, 0)
        elapsed, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise RuntimeError(f"{' '.join(command)} ended with {process.returncode}:\n{errors.read()}")
        size = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return Finished(elapsed, usage.ru_utime + usage.ru_stime, size / 1e6, output.read())


def print_ratios(title: str, rows: Sequence[Row]) -> None:
    """As a Markdown table."""
    table = Table("Case", "menusim", "Baseline", "Its figure", "Ratio", "Goal", box=MARKDOWN)
    for row in rows:
        goal = "" if row.goal is None else f"{_figure(row.goal)}: {'met' if row.ratio >= row.goal else 'missed'}"
        ours, baseline = (f"{_figure(value)} {row.unit}" for value in (row.ours, row.baseline))
        table.add_row(row.case, ours, row.baseline_name, baseline, _figure(row.ratio), goal)
    Console(width=200, markup=False, highlight=False).print(title, table)


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"

"""Progress on standard error."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from threading import Lock
from typing import Annotated

import typer

from menusim.core.running import Run, usable_cores
from menusim.core.time_left import TimeLeft

Threads = Annotated[
    int | None, typer.Option(min=1, max=1024, help="Threads to use. The result is the same.", show_default="all cores")
]


@contextmanager
def progress_bar(threads: int | None = None) -> Iterator[Run]:
    """A bar on a terminal. In a log, a line for each tenth of the work."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TextColumn("{task.fields[left]}"),
    )
    bar = Progress(*columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal)
    task = bar.add_task("Starting", total=1.0, left="")
    time_left, lock = TimeLeft(), Lock()
    tenths_logged = 0

    def report(fraction: float, stage: str) -> None:
        nonlocal tenths_logged
        if console.is_terminal:
            with lock:
                seconds = time_left.seconds(time.monotonic(), fraction, stage)
            left = "" if seconds is None else str(timedelta(seconds=round(seconds)))
            bar.update(task, completed=fraction, description=stage, left=left)
        elif int(fraction * 10) > tenths_logged:
            tenths_logged = int(fraction * 10)
            typer.echo(f"{fraction:4.0%} {stage}", err=True)

    with bar:
        yield Run(report, threads or usable_cores())

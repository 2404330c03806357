"""Fitting and measuring several configurations in one process."""

import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace

from threadpoolctl import threadpool_limits

from menusim.core.errors import InputError
from menusim.core.running import Run
from menusim.evaluation.configurations import Configuration, cost, costliest_first
from menusim.evaluation.leaderboard import Entry, ranked
from menusim.evaluation.measures import measure
from menusim.models.fit import Fit
from menusim.models.fitting import fit_study
from menusim.study.pick_one.study import PickOneStudy
from menusim.study.study import MenuStudy

# Each holds its own copy of the answers and its own draws.
MOST_FITS_AT_ONCE = 4


def narrowed(offered: Sequence[Configuration], only: Sequence[str], seed: int) -> list[Configuration]:
    """With this seed, and only those whose name holds one of the given words, if any are given."""
    wanted = [
        Configuration(each.name, each.spec.model_copy(update={"seed": seed}))
        for each in offered
        if not only or any(re.search(rf"(?<!\w){re.escape(part)}(?!\w)", each.name, re.IGNORECASE) for part in only)
    ]
    if not wanted:
        raise InputError(f"'only' matches none of these: {'; '.join(each.name for each in offered)}.")
    return wanted


def compare(
    study: MenuStudy | PickOneStudy,
    configurations: Sequence[Configuration],
    run: Run | None = None,
    finished: Callable[[Entry, Fit], None] = lambda entry, fit: None,
) -> list[Entry]:
    """The best first. `finished` gets each fit as it ends, one at a time, and the fit is then dropped."""
    run, queue = run or Run(), costliest_first(configurations)
    at_once = max(min(run.threads, len(queue), MOST_FITS_AT_ONCE), 1)
    costs, fractions, lock = [cost(each.spec) for each in queue], [0.0] * len(queue), threading.Lock()
    entries: dict[int, Entry] = {}

    def report(index: int, fraction: float) -> None:
        with lock:
            fractions[index] = max(fractions[index], fraction)
            done = sum(part * whole for part, whole in zip(fractions, costs, strict=True))
            run.progress(done / sum(costs), f"{len(entries)} of {len(queue)} fits done")

    def work(index: int) -> None:
        each, threads = queue[index], run.threads // at_once
        fit = fit_study(study, each.spec, Run(lambda fraction, _: report(index, fraction), threads))
        measures = measure(fit, study, Run(lambda *_: report(index, 1.0), threads))
        with lock:
            entries[index] = Entry(each.name, each.spec, fit.summary.converged, measures)
            finished(entries[index], fit)
        report(index, 1.0)

    # The limit holds for the whole process, so a fit that ends must not lift it for the others.
    with threadpool_limits(1):
        replace(run, threads=at_once).map(work, range(len(queue)))
    return ranked(entry for _, entry in sorted(entries.items()))

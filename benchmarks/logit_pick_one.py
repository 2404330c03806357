"""Estimating pick-one studies, beside bayesm, NumPyro and xlogit, and as they grow. All times are processor time.

    python -m benchmarks.logit_pick_one [bayesm] [numpyro] [xlogit] [growth]

The camera study is that of Allenby, Brazell, Howell and Rossi (2014), as bayesm ships it.
"""

import sys
import tempfile
import time
from functools import cache, partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import bayesm
from benchmarks.logit import iteration_seconds
from benchmarks.logit_nuts import nuts_draws
from benchmarks.pick_one import CONCEPTS, TASKS, simulated_study
from benchmarks.timing import Row, print_ratios, run_command, seconds
from menusim.core.arrays import Floats
from menusim.core.running import Run
from menusim.inference.diagnostics import diagnose
from menusim.models.fit import Fit
from menusim.models.fitting import fit_study
from menusim.models.spec import Spec
from menusim.shortcuts import read_study
from menusim.study.pick_one.study import PickOneStudy

BAYESM_PRIOR = Spec(model="profiles", prior="inverse-wishart", prior_units="raw", prior_degrees_of_freedom=3)
LOGIT = Spec(model="profiles", method="logit")
ITERATIONS, BURN_IN, THINNING = 20_000, 2000, 4
CAMERA_AS_CSV = """
data(camera, package = "bayesm")
rows <- lapply(seq_along(camera), function(person) with(camera[[person]], data.frame(
  respondent = person, task = rep(seq_along(y), each = 5), concept = 1:5, chosen = +(rep(y, each = 5) == 1:5), X
)))
write.csv(do.call(rbind, rows), row.names = FALSE)
"""


@cache
def camera() -> PickOneStudy:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "camera.csv"
        path.write_text(run_command("Rscript", "-e", CAMERA_AS_CSV).output)
        return read_study(path)


def fewest_effective_draws(draws: Floats) -> float:
    """`draws` is [chain, draw, quantity]."""
    traces = {str(index): trace for index, trace in enumerate(np.moveaxis(draws, -1, 0))}
    return min(each.effective_sample_size for each in diagnose(traces))


def timed_fit(study: PickOneStudy, spec: Spec) -> tuple[Fit, float]:
    started = time.process_time()
    return fit_study(study, spec, Run(threads=1)), time.process_time() - started


def camera_rows(peer: str, rate: float) -> list[Row]:
    """The least effective sample size of 10 means and 10 deviations, over the time of the whole fit."""
    timed_fit(camera(), BAYESM_PRIOR)
    rows = []
    cases = {
        "by default": Spec(model="profiles"),
        "under bayesm's prior": BAYESM_PRIOR,
        f"under bayesm's prior for {ITERATIONS:,} iterations": BAYESM_PRIOR.model_copy(
            update={"iterations": ITERATIONS}
        ),
    }
    for case, spec in cases.items():
        fit, spent = timed_fit(camera(), spec)
        ours = min(each.effective_sample_size for each in fit.summary.diagnostics) / spent
        rows.append(Row(f"HB on camera, {case}", ours, rate, peer, "draws/s", 300, "higher"))
    return rows


def beside_bayesm() -> list[Row]:
    result = bayesm.run_bayesm(*bayesm.blocks_of(camera(), BAYESM_PRIOR), ITERATIONS, THINNING)
    spent = result.preparation_seconds + ITERATIONS * result.iteration_seconds
    return camera_rows("bayesm", fewest_effective_draws(result.draws[None, BURN_IN // THINNING :]) / spent)


def beside_numpyro() -> list[Row]:
    """Both run two chains, so two cores would halve both times."""
    design, chosen, _ = bayesm.dense(*bayesm.blocks_of(camera(), BAYESM_PRIOR))
    people = len(camera().respondents)
    draws, spent = nuts_draws(design.reshape(people, -1, *design.shape[1:]), chosen.reshape(people, -1), 300, 400)
    return camera_rows("NumPyro NUTS", fewest_effective_draws(draws) / spent)


def beside_xlogit() -> list[Row]:
    """xlogit gets a ready design. menusim also codes the attributes, checks them and clusters the errors."""
    from xlogit import MultinomialLogit

    rows = []
    for attributes in (1, 3, 7):
        study = simulated_study(-(-1_000_000 // (TASKS * CONCEPTS)), attributes)
        design, chosen, _ = bayesm.dense(*bayesm.blocks_of(study, LOGIT))
        tasks, _, size = design.shape
        data = design.reshape(-1, size), (chosen[:, None] == np.arange(CONCEPTS)).ravel(), list(map(str, range(size)))
        rest = {"alts": np.tile(np.arange(CONCEPTS), tasks), "ids": np.arange(tasks).repeat(CONCEPTS), "verbose": 0}
        peer = MultinomialLogit()
        theirs = seconds(partial(peer.fit, *data, **rest), 1, False, time.process_time)
        fit, ours = timed_fit(study, LOGIT)
        np.testing.assert_allclose(fit.summary.log_likelihood, peer.loglikelihood, atol=0.01)
        rows.append(Row(f"Aggregate logit, a million rows, {size} parameters", ours, theirs, "xlogit", goal=2))
    return rows


def growth() -> list[Row]:
    """A ratio of 1 is linear growth."""
    times = {}
    for people, attributes in ((2000, 5), (20_000, 5), (2000, 20), (20_000, 20)):
        study = simulated_study(people, attributes)
        (block,) = bayesm.blocks_of(study, LOGIT)
        times[people, len(block)] = 1e3 * iteration_seconds(block), timed_fit(study, LOGIT)[1]
    (fewest, smallest), *larger = times
    return [
        Row(
            f"{case}, {people:,} respondents, {size} parameters",
            times[people, size][at],
            times[fewest, smallest][at] * people / fewest * size / smallest,
            f"In proportion to {fewest:,} and {smallest}",
            unit,
        )
        for at, (case, unit) in enumerate((("An iteration of HB", "ms"), ("Aggregate logit", "s")))
        for people, size in larger
    ]


def main(*names: str) -> None:
    parts = {"bayesm": beside_bayesm, "numpyro": beside_numpyro, "xlogit": beside_xlogit, "growth": growth}
    with threadpool_limits(1):
        print_ratios("Estimating pick-one studies", [row for name in names or parts for row in parts[name]()])


if __name__ == "__main__":
    main(*sys.argv[1:])

"""The driver of chains, on autoregressive chains whose effective sample size is known."""

import numpy as np
import pytest

from menusim.core.running import Run
from menusim.core.time_left import NOT_YET_KNOWN, TimeLeft
from menusim.inference.diagnostics import have_converged
from menusim.inference.driver import Ensemble, run_chains
from tests.support.checkpoints import unbroken_and_resumed

LENGTHS = [round(10 * 1.25**power) * 50 for power in range(16)]


class Autoregression:
    def __init__(self, memory, seed):
        self.memory, self.random, self.values = memory, np.random.default_rng(seed), [np.zeros(5)]

    @property
    def iteration(self):
        return len(self.values) - 1

    def advance_to(self, iteration):
        while self.iteration < iteration:
            for noise in self.random.standard_normal((50, 5)):
                self.values.append(self.memory * self.values[-1] + noise)
            yield

    def traces(self):
        return dict(zip("abcde", np.array(self.values[101:]).T, strict=True))

    def saved(self):
        return {"values": np.array(self.values), "random": self.random.bit_generator.state}

    def restore(self, saved):
        self.values, self.random.bit_generator.state = list(saved["values"]), saved["random"]


def ensemble(memory, seed=0, lengths=LENGTHS):
    return Ensemble([Autoregression(memory, [seed, index]) for index in range(2)], 100, lengths, 0.02)


def test_each_ensemble_runs_until_it_converges_or_the_time_is_spent():
    quick, slow, stuck = ensemble(0.1), ensemble(0.95), ensemble(1.0)
    diagnostics = run_chains([quick, slow, stuck], Run(threads=2), most_seconds=250)
    assert list(map(have_converged, diagnostics)) == [True, True, False]
    assert quick.chains[0].iteration == 600 < slow.chains[0].iteration < stuck.chains[0].iteration < LENGTHS[-1]


@pytest.mark.parametrize("fraction", [0.2, 0.6, 0.95])
def test_chains_go_on_from_their_checkpoints(fraction):
    def work(run):
        return run_chains([ensemble(0.1), ensemble(0.93)], run)

    unbroken, resumed = unbroken_and_resumed(work, fraction)
    assert unbroken == resumed


def reports_of(chains):
    """The iterations so far, which stand for the time, with the fraction and the stage."""
    reports = []
    run_chains([chains], Run(lambda *report: reports.append((sum(c.iteration for c in chains.chains), *report)), 1))
    return reports[:-1]


def test_the_time_left_follows_the_effective_sample_size():
    ratios = []
    for seed in range(5):
        reports, left = reports_of(ensemble(0.96, seed)), TimeLeft()
        times, fractions, stages = zip(*reports, strict=True)
        assert (np.diff(fractions) > 0).all()
        assert stages[0].endswith(NOT_YET_KNOWN)
        shown = [(left.seconds(*report), times[-1] - report[0]) for report in reports[:-1]]
        ratios += [seconds / truth for seconds, truth in shown if seconds]
    assert len(ratios) > 200
    assert 0.6 < np.median(ratios) < 1.6
    assert np.quantile(ratios, 0.1) > 0.3


def test_a_given_length_fills_the_bar_evenly():
    times, fractions, stages = zip(*reports_of(ensemble(0.99, lengths=[400])), strict=True)
    assert fractions == pytest.approx(np.array(times) / 1000)
    assert set(stages) == {"Sampling"}

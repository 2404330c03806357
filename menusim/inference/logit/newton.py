"""Aggregate logit: Newton's method, with errors clustered by person."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from menusim.core.arrays import Bools, Floats
from menusim.inference.logit.pooled import Pooled
from menusim.kernels.logit import MEAN_PRIOR_DEVIATION

MAX_STEPS = 100
MAX_HALVINGS = 40
# Twice the rise in log-likelihood that a step promises.
TOLERANCE = 1e-9
# Keeps the equations solvable without moving an estimate that the data decide.
NEGLIGIBLE_PRECISION = 1e-8
# A standard error above this means that the likelihood is flat, or that its maximum is at infinity.
UNDECIDED_ERROR = 100.0

# Called before each step, to show progress or to cancel.
Report = Callable[[], None]


@dataclass(frozen=True, eq=False)
class Penalty:
    """A normal prior on each coefficient."""

    centre: Floats
    precision: Floats

    def __call__(self, coefficients: Floats) -> float:
        return float(self.precision @ (coefficients - self.centre) ** 2 / 2)


@dataclass(frozen=True, eq=False)
class Solution:
    coefficients: Floats
    log_likelihoods: Floats  # [person]
    steps: int = 0
    converged: bool = False


@dataclass(frozen=True, eq=False)
class Aggregate:
    solution: Solution
    penalty: Penalty
    undecided: Bools  # the coefficients that only the prior holds
    information: float  # in one person's answers, on an average coefficient


def start_at(pooled: Pooled, coefficients: Floats) -> Solution:
    return Solution(coefficients, pooled.log_likelihoods(coefficients))


def maximise(
    pooled: Pooled, weights: Floats, penalty: Penalty, start: Solution, report: Report, steps: int = MAX_STEPS
) -> Solution:
    """A step is halved until it improves the fit. A coefficient that presses against its sign's bound stays on it."""
    coefficients, log_likelihoods = start.coefficients, start.log_likelihoods
    for taken in range(steps):
        report()
        gradient, information, free = _system(pooled, weights, penalty, coefficients)
        step = np.zeros(len(coefficients))
        step[free] = np.linalg.solve(information, gradient[free])
        if gradient @ step < TOLERANCE:
            return Solution(coefficients, log_likelihoods, start.steps + taken, converged=True)
        value = weights @ log_likelihoods - penalty(coefficients)
        for halvings in range(MAX_HALVINGS):
            trial = start_at(pooled, np.clip(coefficients + step / 2**halvings, *pooled.block.bounds))
            # The allowance is for rounding, which hides the last small gains.
            if weights @ trial.log_likelihoods - penalty(trial.coefficients) >= value - 1e-13 * abs(value):
                coefficients, log_likelihoods = trial.coefficients, trial.log_likelihoods
                break
        else:
            return Solution(coefficients, log_likelihoods, start.steps + taken)
    return Solution(coefficients, log_likelihoods, start.steps + steps)


def _system(pooled: Pooled, weights: Floats, penalty: Penalty, coefficients: Floats) -> tuple[Floats, Floats, Bools]:
    """The penalised gradient, the information of the coefficients that are free to move, and which those are."""
    gradient, information = pooled.derivatives(coefficients, weights)
    gradient -= penalty.precision * (coefficients - penalty.centre)
    information += np.diag(penalty.precision)
    lower, upper = pooled.block.bounds
    free = ~np.where(gradient < 0, coefficients <= lower, coefficients >= upper)
    return gradient, information[np.ix_(free, free)], free


def fit_aggregate(pooled: Pooled, weights: Floats, report: Report = lambda: None) -> Aggregate:
    """Maximum likelihood. Coefficients that have no finite or no single best value keep a wide prior."""
    zeros = np.zeros(len(pooled.block))
    wide, none = Penalty(zeros, zeros + MEAN_PRIOR_DEVIATION**-2), Penalty(zeros, zeros + NEGLIGIBLE_PRECISION)
    near = maximise(pooled, weights, wide, start_at(pooled, zeros), report)
    solution = maximise(pooled, weights, none, near, report)
    information = pooled.derivatives(solution.coefficients, weights)[1] + np.diag(none.precision)
    undecided = np.abs(np.diag(np.linalg.inv(information))) > UNDECIDED_ERROR**2
    average = float(np.diag(information).mean() / weights.sum())
    if not undecided.any():
        return Aggregate(solution, none, undecided, average)
    penalty = Penalty(zeros, np.where(undecided, wide.precision, none.precision))
    return Aggregate(maximise(pooled, weights, penalty, near, report), penalty, undecided, average)


def uncertainty(pooled: Pooled, weights: Floats, penalty: Penalty, coefficients: Floats) -> tuple[Floats, Floats]:
    """How far each person moves the estimate, [person, parameter], and the inverse of the information.

    The cross-product of the first is the covariance clustered by person.
    """
    _, information, free = _system(pooled, weights, penalty, coefficients)
    inverse = np.zeros((len(coefficients), len(coefficients)))
    inverse[np.ix_(free, free)] = np.linalg.inv(information)
    scores = weights[:, None] * pooled.scores(coefficients)
    return scores @ inverse * np.sqrt(len(weights) / (len(weights) - 1)), inverse

"""Estimates by aggregate logit and by latent class. The first is the second with one class."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from menusim.core.arrays import Floats
from menusim.core.running import Run
from menusim.inference.logit.latent_class import Classes, more_classes, one_class
from menusim.inference.logit.newton import Penalty, Solution, uncertainty
from menusim.kernels.logit import MEAN_PRIOR_DEVIATION
from menusim.models.fit import Coefficient, Estimate
from menusim.models.logit.prepared import PreparedLogit
from menusim.models.spec import Spec

# For progress only.
TYPICAL_ITERATIONS = 40
# Its multiples are evenly spread over 0 to 1 wherever they stop, so the first few draws can stand for all.
GOLDEN_STEP = (5**0.5 - 1) / 2


class _Class(NamedTuple):
    point: Floats  # [parameter]
    draws: Floats  # [draw, parameter]
    moves: Floats  # [person, quantity]: each person's influence
    errors: Floats  # [quantity]
    unclustered_errors: Floats


def estimate_classes(logit: PreparedLogit, spec: Spec, run: Run, stored: int) -> Estimate:
    classes, notes = one_class(logit.aggregates, logit.weights), list[str]()
    if spec.method == "latent-class":
        classes = _choose_classes(logit, spec, classes, notes, run)
    if not classes.converged:
        notes.insert(0, "The estimates were still moving at the limit of iterations. Try a smaller model.")
    multipliers = np.random.default_rng(spec.seed).standard_normal((stored // 2, len(logit.weights)))
    described = [
        _describe(logit, solutions, classes.penalties, members, multipliers)
        for solutions, members in zip(classes.solutions, classes.memberships, strict=True)
    ]
    sizes = classes.memberships @ logit.weights / len(logit.weights)
    points, draws = np.array([each.point for each in described]), np.stack([each.draws for each in described], axis=1)
    names, values = logit.readout.names, logit.readout(points)
    if len(sizes) == 1:
        coefficients = _coefficients(names, values[0], described[0].errors, None, described[0].unclustered_errors)
        rule = "One set of utilities for everyone, averaged over draws of their sampling error"
    else:
        means = sizes @ values
        # The classes' sizes are estimated too, so a person also moves the mean towards their own class.
        moves = (classes.memberships.T @ values - means) * (logit.weights / len(logit.weights))[:, None]
        moves += sum(size * each.moves for size, each in zip(sizes, described, strict=True))
        coefficients = _coefficients(names, means, _errors(logit, moves), np.sqrt(sizes @ (values - means) ** 2))
        for number, (own, each) in enumerate(zip(values, described, strict=True), 1):
            coefficients += _coefficients([f"Class {number}, {name}" for name in names], own, each.errors)
        notes.append(
            f"The classes hold {', '.join(f'{size:.0%}' for size in sizes)} of the respondents. "
            "Standard errors take the memberships as known."
        )
        rule = "Each class's choice probabilities, weighted by each respondent's chance of belonging to it"
    return logit.estimate(
        arrays={"classes": points, "class_draws": draws.astype(np.float32), "memberships": classes.memberships},
        traces=dict(zip(names, logit.readout(sizes @ draws).T[:, None], strict=True)),
        log_likelihood=classes.log_likelihood * float(logit.respondents.weights.mean()),
        converged=classes.converged,
        coefficients=tuple(coefficients),
        iterations=classes.iterations,
        notes=tuple(notes),
        share_rule=rule,
        parameters=classes.parameters,
    )


def _coefficients(names: list[str], *columns: Floats | None) -> list[Coefficient]:
    lists = ([None] * len(names) if column is None else column.tolist() for column in columns)
    return [Coefficient(*row) for row in zip(names, *lists, strict=True)]


def _choose_classes(logit: PreparedLogit, spec: Spec, single: Classes, notes: list[str], run: Run) -> Classes:
    most = spec.classes or max(min(spec.max_classes, len(logit.weights) // 2), 1)

    def report(count: int, iteration: int) -> None:
        within = iteration / (iteration + TYPICAL_ITERATIONS)
        run.progress((sum(range(2, count)) + count * within) / sum(range(2, most + 1)), f"{count} classes")

    fits = [single, *islice(more_classes(logit.pooled, logit.weights, single, report, run.checkpoints), most - 1)]
    best = fits[-1] if spec.classes else min(fits, key=lambda each: each.bic)
    scores = "; ".join(f"{len(each.solutions)}: {each.bic:,.0f}" for each in fits)
    more = " The most classes scored best, so try a higher 'max_classes'." if best is fits[-1] else ""
    notes.append(f"BIC by number of classes (lower is better): {scores}.{'' if spec.classes else more}")
    return best


def _describe(
    logit: PreparedLogit, solutions: list[Solution], penalties: list[Penalty], members: Floats, multipliers: Floats
) -> _Class:
    """A draw gives each respondent's influence one of its normal `multipliers`, the same in all blocks.

    That is the normal distribution with the clustered covariance, including the covariance between blocks. Draws come
    in mirrored pairs.
    """
    influences, variances = [], np.zeros(len(logit.readout.names))
    for pooled, penalty, solution in zip(logit.pooled, penalties, solutions, strict=True):
        influence, inverse = uncertainty(pooled, logit.weights * members, penalty, solution.coefficients)
        influences.append(influence)
        rows = logit.readout.matrix[:, pooled.block.parameters]
        variances += rows.multiply(rows @ inverse).sum(axis=1)
    point, moves = logit.joined([each.coefficients for each in solutions]), logit.joined(influences)
    shifts = multipliers @ moves
    lower, upper = (logit.joined([block.bounds[side] for block in logit.blocks]) for side in (0, 1))
    draws = np.clip(point + np.stack([shifts, -shifts], axis=1).reshape(-1, len(point)), lower, upper)
    moves = logit.readout(moves)
    return _Class(point, draws, moves, _errors(logit, moves), np.sqrt(np.abs(variances)))


def _errors(logit: PreparedLogit, moves: Floats) -> Floats:
    """Nobody's answers move an undecided coefficient, which must not read as certainty."""
    undecided = logit.joined([each.undecided for each in logit.aggregates])
    return np.asarray(
        np.sqrt((moves**2).sum(axis=0) + logit.readout.matrix.power(2) @ (undecided * MEAN_PRIOR_DEVIATION**2))
    )


def people_in_classes(class_draws: Floats, memberships: Floats) -> Iterator[Floats]:
    """[person, parameter] for each draw. A person is in each class for their share of the draws."""
    edges = np.cumsum(memberships, axis=0)[:-1]
    # Each person starts at another point, so that every draw has each class in its right proportion.
    starts = np.random.default_rng(0).random(memberships.shape[1])
    for draw, classes in enumerate(class_draws):
        yield classes[((starts + draw * GOLDEN_STEP) % 1 > edges).sum(axis=0)]

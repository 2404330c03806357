"""Latent-class logit by EM. A person belongs to one class in every block."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import logsumexp

from menusim.core.arrays import Floats
from menusim.core.running import Checkpoints
from menusim.inference.logit.newton import Aggregate, Penalty, Solution, maximise, start_at
from menusim.inference.logit.pooled import Pooled

MAX_ITERATIONS = 500
RELATIVE_TOLERANCE = 1e-7
# Around the aggregate estimate. It keeps a class's coefficient finite when none of its members chose an item.
CLASS_PRIOR_DEVIATION = 5.0


@dataclass(frozen=True, eq=False)
class Classes:
    solutions: list[list[Solution]]  # [class][block]
    penalties: list[Penalty]  # [block]
    memberships: Floats  # [class, person]
    log_likelihood: float
    iterations: int
    converged: bool

    @property
    def parameters(self) -> int:
        return sum(len(each.coefficients) for row in self.solutions for each in row) + len(self.solutions) - 1

    @property
    def bic(self) -> float:
        return float(self.parameters * np.log(self.memberships.shape[1]) - 2 * self.log_likelihood)


def one_class(aggregates: Sequence[Aggregate], weights: Floats) -> Classes:
    solutions = [each.solution for each in aggregates]
    return Classes(
        solutions=[solutions],
        penalties=[each.penalty for each in aggregates],
        memberships=np.ones((1, len(weights))),
        log_likelihood=float(sum(weights @ each.log_likelihoods for each in solutions)),
        iterations=max(each.steps for each in solutions),
        converged=all(each.converged for each in solutions),
    )


def more_classes(
    blocks: Sequence[Pooled],
    weights: Floats,
    single: Classes,
    report: Callable[[int, int], None],
    checkpoints: Checkpoints,
) -> Iterator[Classes]:
    """Two classes, then three, and so on. `report` hears the number of classes and the iteration."""
    centres = [each.coefficients for each in single.solutions[0]]
    penalties = [Penalty(centre, np.full(len(centre), CLASS_PRIOR_DEVIATION**-2)) for centre in centres]
    classes = single
    while True:
        classes = _expect_and_maximise(blocks, weights, penalties, classes, report, checkpoints)
        yield classes


def _split(blocks: Sequence[Pooled], weights: Floats, classes: Classes) -> tuple[list[list[Solution]], Floats]:
    """Starts from the last solution, with the class whose members disagree most cut in two along that disagreement."""
    candidates = []
    for solutions, members in zip(classes.solutions, classes.memberships, strict=True):
        scores = np.hstack([block.scores(each.coefficients) for block, each in zip(blocks, solutions, strict=True)])
        weighted = scores * np.sqrt(weights * members)[:, None]
        # Between raw scores, where common items rule, and standard ones, where one odd person can.
        scale = np.sqrt(np.linalg.norm(weighted, axis=0) + 1e-9)
        weighted /= scale
        values, vectors = np.linalg.eigh(weighted.T @ weighted)
        candidates.append((values[-1], scores @ (vectors[:, -1] / scale)))
    widest = int(np.argmax([value for value, _ in candidates]))
    leaving = classes.memberships[widest] * np.where(candidates[widest][1] > 0, 0.9, 0.1)
    memberships = np.vstack([classes.memberships, leaving])
    memberships[widest] -= leaving
    return [*classes.solutions, classes.solutions[widest]], memberships


def _expect_and_maximise(
    blocks: Sequence[Pooled],
    weights: Floats,
    penalties: list[Penalty],
    fewer: Classes,
    report: Callable[[int, int], None],
    checkpoints: Checkpoints,
) -> Classes:
    key = f"{len(fewer.solutions) + 1} classes"
    if saved := checkpoints.load(f"{key}, done") or checkpoints.load(key):
        cuts = np.cumsum([len(each.block) for each in blocks])[:-1]
        solutions = [list(map(start_at, blocks, np.split(row, cuts))) for row in saved["coefficients"]]
        memberships, marginal = saved["memberships"], saved["marginal"]
        previous, converged, iteration = saved["progress"]
    else:
        solutions, memberships = _split(blocks, weights, fewer)
        previous, converged, iteration = -np.inf, False, 0

    def state() -> dict[str, Any]:
        return {
            "coefficients": np.array([np.concatenate([each.coefficients for each in row]) for row in solutions]),
            "memberships": memberships,
            "marginal": marginal,
            "progress": [float(previous), converged, iteration],
        }

    while not converged and iteration < MAX_ITERATIONS:
        progress = partial(report, len(solutions), iteration)
        iteration += 1
        # One Newton step is enough, since the memberships move again straight after.
        solutions = [
            [
                maximise(block, weights * members, penalty, start, progress, steps=1)
                for block, penalty, start in zip(blocks, penalties, row, strict=True)
            ]
            for row, members in zip(solutions, memberships, strict=True)
        ]
        sizes = np.maximum(memberships @ weights / weights.sum(), 1e-12)
        joint = np.log(sizes)[:, None] + [sum(each.log_likelihoods for each in row) for row in solutions]
        marginal = logsumexp(joint, axis=0)
        memberships = np.exp(joint - marginal)
        penalised = weights @ marginal - sum(
            penalty(each.coefficients) for row in solutions for penalty, each in zip(penalties, row, strict=True)
        )
        converged = bool(penalised - previous < RELATIVE_TOLERANCE * (1 + abs(penalised)))
        previous = penalised
        checkpoints.offer(f"{key}, done" if converged else key, state)
    order = np.argsort(-(memberships @ weights), kind="stable")
    largest_first = [solutions[index] for index in order]
    return Classes(largest_first, penalties, memberships[order], float(weights @ marginal), iteration, converged)

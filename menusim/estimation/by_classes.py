"""Estimates by aggregate logit and by latent class. The first is the second with one class."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from menusim.arrays import Floats
from menusim.estimation.latent_class import Classes, more_classes, one_class
from menusim.estimation.logits import MEAN_PRIOR_DEVIATION
from menusim.estimation.newton import influence
from menusim.estimation.problem import Problem
from menusim.fits.fit import Coefficient, Estimate
from menusim.models.spec import Spec
from menusim.running import Run

# For progress only.
TYPICAL_ITERATIONS = 40


def estimate_classes(problem: Problem, spec: Spec, run: Run) -> Estimate:
    classes, notes = one_class(problem.aggregates, problem.weights), list[str]()
    if spec.method == "latent-class":
        classes = _choose_classes(problem, spec, classes, notes, run)
    sizes = classes.memberships @ problem.weights / len(problem.weights)
    points, errors, draws = _uncertainty(problem, classes, spec.seed)
    names, figures = problem.readout.names, problem.readout(points)
    means, mean_errors = sizes @ figures, np.sqrt(sizes**2 @ errors**2)
    if not classes.converged:
        notes.insert(0, "The estimates were still moving at the limit of iterations. Try a smaller model.")
    if len(sizes) == 1:
        plain = _unclustered_errors(problem)
        coefficients = [
            replace(each, unclustered_error=plain.get(each.name)) for each in _coefficients(names, means, mean_errors)
        ]
        rule = "One set of utilities for everyone, averaged over draws of their sampling error"
    else:
        coefficients = _coefficients(names, means, mean_errors, np.sqrt(sizes @ (figures - means) ** 2))
        for index in range(len(sizes)):
            coefficients += _coefficients(
                [f"Class {index + 1}, {name}" for name in names], figures[index], errors[index]
            )
        notes.append(
            f"The classes hold {', '.join(f'{size:.0%}' for size in sizes)} of the respondents. "
            "Standard errors take the memberships as known."
        )
        rule = "Each class's choice probabilities, weighted by each respondent's chance of belonging to it"
    mean_draws = problem.readout(sizes @ draws).T
    return problem.estimate(
        means,
        notes,
        arrays={"classes": points, "class_draws": draws.astype(np.float32), "memberships": classes.memberships},
        traces=dict(zip(names, mean_draws[:, None], strict=True)),
        log_likelihood=classes.log_likelihood,
        converged=classes.converged,
        coefficients=tuple(coefficients),
        iterations=classes.iterations,
        share_rule=rule,
        parameters=classes.parameters,
    )


def _coefficients(names: list[str], *columns: Floats) -> list[Coefficient]:
    return [Coefficient(*row) for row in zip(names, *(column.tolist() for column in columns), strict=True)]


def _unclustered_errors(problem: Problem) -> dict[str, float]:
    """Only for blocks in which the answers decide every parameter."""
    errors: dict[str, float] = {}
    for block, aggregate in zip(problem.blocks, problem.aggregates, strict=True):
        if not aggregate.undecided.any():
            readout = problem.readout.within(block.parameters)
            variances = np.diag(readout(readout(aggregate.covariance).T))
            errors.update(zip(readout.names, np.sqrt(variances).tolist(), strict=True))
    return errors


def _choose_classes(problem: Problem, spec: Spec, single: Classes, notes: list[str], run: Run) -> Classes:
    most = spec.classes or max(min(spec.max_classes, len(problem.weights) // 2), 1)

    def report(count: int, iteration: int) -> None:
        within = iteration / (iteration + TYPICAL_ITERATIONS)
        run.progress((sum(range(2, count)) + count * within) / sum(range(2, most + 1)), f"{count} classes")

    fits = [single, *islice(more_classes(problem.pooled, problem.weights, single, report), most - 1)]
    best = fits[-1] if spec.classes else min(fits, key=lambda each: each.bic)
    scores = "; ".join(f"{len(each.solutions)}: {each.bic:,.0f}" for each in fits)
    more = " The most classes scored best, so try a higher 'max_classes'." if best is fits[-1] else ""
    notes.append(f"BIC by number of classes (lower is better): {scores}.{'' if spec.classes else more}")
    return best


def _uncertainty(problem: Problem, classes: Classes, seed: int) -> tuple[Floats, Floats, Floats]:
    """Estimates [class, parameter], standard errors [class, figure] and draws [draw, class, parameter].

    A draw gives each respondent's influence one normal multiplier in all blocks. That is the normal distribution with
    the clustered covariance, including the covariance between blocks. Draws come in mirrored pairs.
    """
    people = len(problem.weights)
    count = problem.reporting.stored_draws(1 if len(classes.solutions) == 1 else people)
    multipliers = np.random.default_rng(seed).standard_normal((count // 2, people))
    # Nobody's answers move an undecided coefficient, which must not read as certainty.
    of_prior = problem.readout.matrix.power(2) @ problem.undecided * MEAN_PRIOR_DEVIATION**2
    points, errors, draws = [], [], []
    for solutions, members in zip(classes.solutions, classes.memberships, strict=True):
        of_blocks = zip(problem.pooled, classes.penalties, solutions, strict=True)
        weights = problem.weights * members
        moves = problem.joined(
            [influence(block, weights, prior, each.coefficients) for block, prior, each in of_blocks]
        )
        points.append(problem.joined([each.coefficients for each in solutions]))
        errors.append(np.sqrt((problem.readout(moves) ** 2).sum(axis=0) + of_prior))
        shifts = multipliers @ moves
        draws.append(points[-1] + np.stack([shifts, -shifts], axis=1).reshape(count, -1))
    lower, upper = (problem.joined([block.bounds[side] for block in problem.blocks]) for side in (0, 1))
    return np.array(points), np.array(errors), np.clip(np.stack(draws, axis=1), lower, upper)


def people_in_classes(class_draws: Floats, memberships: Floats) -> Iterator[Floats]:
    """[person, parameter] for each draw. A person is in each class for their share of the draws."""
    edges, count = np.cumsum(memberships, axis=0)[:-1], len(class_draws)
    # Each person starts at another point, so that every draw has each class in its right proportion.
    starts = np.random.default_rng(0).random(memberships.shape[1])
    for draw, classes in enumerate(class_draws):
        yield classes[((starts + draw / count) % 1 > edges).sum(axis=0)]

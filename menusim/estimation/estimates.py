"""Fits logit blocks by the method that a specification names, and reads people's coefficients from the result."""

from collections.abc import Callable, Iterable

import numpy as np

from menusim.arrays import Floats
from menusim.estimation.by_classes import estimate_classes, people_in_classes
from menusim.estimation.by_people import Sampler
from menusim.estimation.problem import Problem
from menusim.fits.fit import Estimate, Fit, Utilities
from menusim.models.spec import Spec
from menusim.running import Run

SHARE_OF_START = 0.04


def estimate_logits(pose: Callable[[Run], Problem], spec: Spec, run: Run) -> Estimate:
    if spec.method == "logit":
        return estimate_classes(pose(run), spec, run)
    problem, run = pose(run.part(0, SHARE_OF_START)), run.part(SHARE_OF_START, 1)
    if spec.method == "latent-class":
        return estimate_classes(problem, spec, run)
    sampler = Sampler(problem, spec)
    share = sampler.share_of_burn_in(spec)
    sampler.burn_in(run.part(0, share))
    return sampler.estimate(spec, run.part(share, 1))


def people_draws(fit: Fit) -> tuple[Iterable[Floats], int]:
    """[person, parameter] for each draw, and the number of people. That is 1 if the fit treats all alike."""
    arrays = fit.estimate.arrays
    if fit.spec.method == "hb":
        return arrays.get("draws", [arrays["means"]]), len(fit.respondents)
    if len(arrays["classes"]) == 1:
        return arrays["class_draws"], 1
    return people_in_classes(arrays["class_draws"], arrays["memberships"]), len(fit.respondents)


def people_utilities(fit: Fit, names: Iterable[str], figures: Callable[[Floats], Floats]) -> Utilities:
    """`figures` turns [person, parameter] into [person, name]."""
    arrays = fit.estimate.arrays
    if fit.spec.method == "hb":
        return Utilities(tuple(names), figures(arrays["means"]))
    memberships = arrays["memberships"].T
    values = figures(memberships @ arrays["classes"])
    if fit.spec.method == "logit":
        return Utilities(tuple(names), values)
    labels = (f"Chance of class {index + 1}" for index in range(memberships.shape[1]))
    return Utilities((*labels, *names), np.hstack([memberships, values]))

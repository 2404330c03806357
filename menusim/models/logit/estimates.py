"""Logit blocks by any of the three methods, and each respondent's coefficients from the result."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from menusim.core.arrays import Floats
from menusim.core.running import Run
from menusim.inference.logit.blocks import ChoiceData, Parameter
from menusim.models.fit import Estimate, Fit, Utilities
from menusim.models.logit.by_classes import estimate_classes, people_in_classes
from menusim.models.logit.prepared import prepare
from menusim.models.spec import Spec
from menusim.study.study import Respondents

SHARE_OF_START = 0.04


def estimate_logits(
    choices: ChoiceData,
    parameters: Sequence[Parameter],
    respondents: Respondents,
    spec: Spec,
    run: Run,
    stored: int,
    readout: Mapping[str, Floats] | None = None,
) -> Estimate:
    """Keeps `stored` draws for forecasts. It reports the parameters, or else the sums of them that `readout` names.

    The array "undecided" marks the parameters that the answers put no limit on.
    """
    share = 1.0 if spec.method == "logit" else SHARE_OF_START
    logit = prepare(choices, parameters, respondents, spec, run.part(0, share), readout)
    if spec.method != "hb":
        return estimate_classes(logit, spec, run.part(share, 1), stored)
    from menusim.models.logit.by_people import estimate_people  # Its diagnostics are slow to import.

    return estimate_people(logit, spec, run.part(share, 1), stored)


def people_draws(fit: Fit) -> Iterable[Floats]:
    """[person, parameter] for each draw, with one person where the model treats everyone alike."""
    arrays = fit.estimate.arrays
    if fit.spec.method == "hb":
        return arrays.get("draws", [arrays["means"]])
    if len(arrays["classes"]) == 1:
        return arrays["class_draws"]
    return people_in_classes(arrays["class_draws"], arrays["memberships"])


def people_means(fit: Fit) -> Floats:
    """[respondent, parameter]"""
    arrays = fit.estimate.arrays
    return arrays["means"] if fit.spec.method == "hb" else arrays["memberships"].T @ arrays["classes"]


def class_chances(fit: Fit) -> Utilities:
    """No columns, unless the fit is by latent class."""
    if fit.spec.method != "latent-class":
        return Utilities((), np.zeros((len(fit.respondents), 0)))
    memberships = fit.estimate.arrays["memberships"]
    return Utilities(tuple(f"Chance of class {index + 1}" for index in range(len(memberships))), memberships.T)

"""The information that a design's answers will hold, and the D criteria built on it.

`tasks` is [task, alternative, parameter]. Everything here is plain float64, apart from the search's own arithmetic.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax, softmax

from menusim.core.arrays import Bools, Floats, Ints
from menusim.design.priors import Prior
from menusim.design.quadrature import matched_normals

VALUES_IN_CHUNK = 500_000
MOST_POINTS = 16_384
FEWEST_POINTS = 32
# Multiplications that one evaluation may take, which sets how many prior points it uses.
EVALUATION_WORK = 2e9
# Directions with less information than this share of the most are not estimable.
RANK_TOLERANCE = 1e-10
SIMULATED_RESPONDENTS = 1024
TASTE_DRAWS = 1024
PANEL_POINTS = 8


@dataclass(frozen=True, eq=False)
class Information:
    """Fisher information from one respondent for each version, summarised over the prior.

    With respondents who differ, the deviations of their utilities follow the means as further parameters.
    """

    value: float  # the expected log determinant
    parameters: int
    standard_errors: Floats | None = None


def information_matrices(tasks: Floats, points: Floats, shown: Bools | None = None) -> Floats:
    """[point, parameter, parameter] under the multinomial logit."""
    rows = tasks.reshape(-1, tasks.shape[-1])
    utilities = (points @ rows.T).reshape(len(points), *tasks.shape[:2])
    chances = softmax(utilities if shown is None else np.where(shown, utilities, -np.inf), axis=-1)
    centred = (tasks - chances[:, :, None, :] @ tasks) * np.sqrt(chances)[..., None]
    centred = centred.reshape(len(points), *rows.shape)
    return np.asarray(centred.transpose(0, 2, 1) @ centred)


def unestimable(tasks: Floats, shown: Bools | None = None) -> Floats:
    """[parameter, direction]: the combinations of parameters on which the tasks say nothing."""
    spectrum, directions = np.linalg.eigh(information_matrices(tasks, np.zeros((1, tasks.shape[-1])), shown)[0])
    return np.asarray(directions[:, spectrum <= RANK_TOLERANCE * spectrum[-1]])


def panel_information(
    tasks: Floats, versions: Ints, mean: Floats, sd: Floats, generator: np.random.Generator, shown: Bools | None = None
) -> Floats:
    """The panel mixed logit's information on the means, then on the deviations that are not 0.

    It has no closed form. It is the variance of the score, here over simulated respondents (Bliemer and Rose, 2010).
    """
    labels = np.unique(versions)
    respondents = 2 * max(SIMULATED_RESPONDENTS // len(labels) // 2, 4)
    draws = matched_normals(1, TASTE_DRAWS if len(labels) < 50 else TASTE_DRAWS // 2, len(mean), generator)[0]
    tastes = matched_normals(len(labels), respondents, len(mean), generator)
    scores = []
    for label, own in zip(labels, tastes, strict=True):
        asked = tasks[versions == label]
        rows = asked.reshape(-1, len(mean))
        closed = 0.0 if shown is None else np.where(shown[versions == label], 0.0, -1e4)
        utilities = ((mean + sd * own) @ rows.T).reshape(-1, *asked.shape[:2]) + closed
        picks = (utilities + generator.gumbel(size=utilities.shape)).argmax(axis=-1)
        answers = np.eye(asked.shape[1])[picks].reshape(respondents, -1)
        logs = log_softmax(((mean + sd * draws) @ rows.T).reshape(-1, *asked.shape[:2]) + closed, axis=-1)
        logs = logs.reshape(len(draws), -1)
        posterior = softmax(answers @ logs.T, axis=1)
        chosen, expected = answers @ rows, np.exp(logs) @ rows
        of_deviations = chosen * (posterior @ draws) - posterior @ (draws * expected)
        scores.append(np.hstack([chosen - posterior @ expected, of_deviations[:, sd > 0]]))
    stacked = np.vstack(scores)
    return np.asarray(stacked.T @ stacked / respondents)


def information(
    tasks: Floats,
    versions: Ints,
    prior: Prior,
    *,
    shown: Bools | None = None,
    contrasts: Floats | None = None,
    thoroughness: float = 1.0,
) -> Information:
    """The D criterion that the prior calls for, and the expected standard errors of the `contrasts` of parameters.

    Designs of one size meet the same points, so their values differ by less error than each has alone.
    """
    generator = np.random.default_rng(0)
    count = tasks.shape[-1]
    # Working without units keeps a price in cents from spoiling the matrices' condition.
    scales = np.maximum(np.abs(tasks).max(axis=(0, 1)), 1e-300)
    tasks = tasks / scales
    if prior.respondent_sd is None:
        affordable = min(MOST_POINTS, EVALUATION_WORK / (tasks.size * (count + 30) + count**3))
        points, weights = prior.rule(max(FEWEST_POINTS, int(thoroughness * affordable) // 2 * 2), generator)
        chunks = np.array_split(points * scales, min(len(points), 1 + len(points) * tasks.size // VALUES_IN_CHUNK))
        matrices = (information_matrices(tasks, chunk, shown) for chunk in chunks)
    else:
        sd = prior.respondent_sd * scales
        points = prior.samples(1, max(2, int(PANEL_POINTS * thoroughness) * 2), generator)[0] * scales
        weights = np.full(len(points), 1 / len(points))
        matrices = (panel_information(tasks, versions, point, sd, generator, shown)[None] for point in points)
        scales = np.r_[scales, scales[sd > 0]]
    if unestimable(tasks, shown).size:
        return Information(-math.inf, len(scales))
    logs, errors = [], []
    for chunk in matrices:
        # At an extreme point a choice is certain, and rounding alone could make the matrix singular.
        chunk = chunk + 1e-13 * (np.abs(chunk).max(axis=(1, 2), keepdims=True) + 1e-30) * np.eye(len(scales))
        logs.append(np.linalg.slogdet(chunk)[1])
        if contrasts is not None:
            unit_free = contrasts / scales[:count]
            variances = ((unit_free @ np.linalg.inv(chunk)[:, :count, :count]) * unit_free).sum(axis=-1)
            errors.append(np.log(variances) / 2)
    value = float(weights @ np.concatenate(logs) + 2 * np.log(scales).sum())
    # A geometric mean, like the criterion: a few extreme prior points would swamp an arithmetic one.
    return Information(value, len(scales), np.exp(weights @ np.vstack(errors)) if errors else None)


def relative_efficiency(value: float, reference: float, parameters: int) -> float:
    """At 0.8, a design needs 1 / 0.8 times the respondents of the reference for the same precision."""
    return math.exp((value - reference) / parameters)

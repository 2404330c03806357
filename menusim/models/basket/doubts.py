"""Widens a fit's draws by what a survey cannot rule out about the model's form.

The posterior takes the form as true. Each draw here also errs in its own way, so every forecast, export and search gets
honest intervals from the draws alone. The errors act through changes of price, and grow with them.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri, softmax

from menusim.core.arrays import Floats
from menusim.models.basket.draws import Draw, single_precision
from menusim.models.basket.kernels.arguments import Response
from menusim.models.basket.layout import CURVED_INDICES, Layout
from menusim.models.basket.predictor import BasketPredictor
from menusim.models.predictor import Rows
from menusim.study.study import MenuStudy

# Relative errors: of all slopes together, of the slopes beyond the tested range, and of the terms that stand in for
# a budget and for traffic. A term that the answers did not ask for has no error to add.
SLOPE_ERROR, OUTER_SLOPE_ERROR, STAND_IN_ERROR = 0.03, 0.3, 0.4
# Errors in the effects of each nest's price index, and of the squares of the whole menu's.
DRIFT_ERROR, CURVE_ERROR = 0.1, 1.0
# The factor by which an item's slope may be out has a Cauchy prior about 1. It gives no effect at all a chance.
OWN_SLOPE_SCALE, OWN_SLOPE_POINTS, TAIL = 0.12, 101, 0.05
# An item's own response is read from about this many answers at most, under this many draws.
MOST_ANSWERS, READING_DRAWS = 4_000_000, 12


def doubted(draws: Sequence[Draw], layout: Layout, study: MenuStudy, random: np.random.Generator) -> list[Draw]:
    def errors(*shape: int) -> Floats:
        """[draw, ...] standard normals in opposite pairs, so that they leave a forecast's mean nearly alone."""
        half = random.standard_normal((len(draws) // 2 + 1, *shape))
        return np.stack([half, -half], axis=1).reshape(-1, *shape)[: len(draws)]

    items, rows = len(layout.menu), layout.nest_count + 1
    factors = _own_slope_factors(draws, layout, study, errors(items)) * (1 + SLOPE_ERROR * errors(1))
    outer = np.exp(OUTER_SLOPE_ERROR * (errors(2, 1) + errors(2, items)))
    squeezes, traffic = 1 + STAND_IN_ERROR * (errors(1) + errors(rows) / 2), 1 + STAND_IN_ERROR * errors(2, items)
    drifts = DRIFT_ERROR * errors(rows, layout.index_count)
    drifts[..., -CURVED_INDICES:] = CURVE_ERROR * errors(1, CURVED_INDICES)

    def widened(at: int, response: Response) -> Response:
        return single_precision(
            response._replace(
                slopes=response.slopes * np.append(factors[at], 1.0),
                kinks=response.kinks * factors[at],
                outer_slopes=response.outer_slopes * outer[at],
                squeezes=response.squeezes * squeezes[at],
                traffic=response.traffic * traffic[at],
                drifts=response.drifts + drifts[at],
            )
        )

    return [draw._replace(response=widened(at, draw.response)) for at, draw in enumerate(draws)]


def _own_slope_factors(draws: Sequence[Draw], layout: Layout, study: MenuStudy, normals: Floats) -> Floats:
    """[draw, item]: how far each slope may be out, given what the item's own answers say without the pooling."""
    stride = -(-study.tasks.prices.size // MOST_ANSWERS)
    tasks = study.keep_tasks(study.tasks.respondent % stride == 0).tasks
    predictor = BasketPredictor(layout, len(study.respondents), draws[:READING_DRAWS]).under(tasks.features)
    buyers = Rows.of(layout.menu).buyers
    expected = np.zeros(tasks.prices.shape)
    for draw in range(predictor.draws):
        expected += predictor.probabilities(draw, tasks.prices, stride * tasks.respondent)[buyers].T / predictor.draws

    shown, starts = ~np.isnan(tasks.prices), np.flatnonzero(tasks.turn == 0)
    changes = np.nan_to_num((tasks.prices - layout.centres) / layout.scales)
    usual = np.add.reduceat(changes, starts) / np.maximum(np.add.reduceat(shown, starts, dtype=float), 1)
    changes = shown * (changes - usual[tasks.respondent])
    # Within respondents: the response that the model gives, what the answers add to it, and the variance of that.
    modelled, missed = (changes * expected).sum(axis=0), (changes * (tasks.ordered - expected)).sum(axis=0)
    variances = (changes**2 * expected * (1 - expected)).sum(axis=0) + 1e-9

    errors = OWN_SLOPE_SCALE * np.tan(np.pi * ((np.arange(OWN_SLOPE_POINTS) + 0.5) / OWN_SLOPE_POINTS - 0.5))
    chances = softmax(-np.square(missed[:, None] - modelled[:, None] * errors) / (2 * variances[:, None]), axis=1)
    below = chances.cumsum(axis=1) - chances / 2
    lower, upper = np.transpose([np.interp([TAIL, 1 - TAIL], levels, errors) for levels in below])
    # The mean of so long a tail would follow the answers' noise, so a slope moves only as far as it must.
    centre = np.clip(0.0, lower, upper)
    return np.asarray(1 + centre + np.maximum(centre - lower, upper - centre) * normals / ndtri(1 - TAIL))

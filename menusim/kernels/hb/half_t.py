"""The steps that learn the inverse Wishart's scales, which makes each deviation half-t (Huang and Wand, 2013).

With `nu` = the degrees of freedom - the parameters + 1:

    prior_scales ~ |Normal(0, nu * common_scale ** 2)|, so that each deviation ~ common_scale * |t(nu)|
    common_scale ~ |Normal(0, COMMON_SCALE_DEVIATION ** 2)|

Huang and Wand fix the common scale. Learning it lets many small deviations vouch for each other. Otherwise each keeps
the size that the answers cannot rule out, and together they inflate the means of a model with many parameters.
"""

import math

import numpy as np

from menusim.core.arrays import Floats
from menusim.kernels.compile import helper
from menusim.kernels.hb.state import (
    ChainState,
    SweepSettings,
    SweepWorkspace,
    Tuning,
    accept_proposal,
    covariate_count,
    effect_precision,
    find_residuals,
    invert_factor,
)
from menusim.kernels.lanes import load, spread, store, total
from menusim.kernels.logit import MEAN_PRIOR_DEVIATION, Panel, log_likelihood
from menusim.kernels.normals import fill_normal
from menusim.kernels.uncounted import uncounted_kernel

COMMON_SCALE_DEVIATION = 1.0
# No survey can tell deviations of this size from 0, so the chain need not wander below it.
SMALLEST_COMMON_SCALE = 0.02
# Below this, float32 coefficients could not hold their residuals.
SMALLEST_PRIOR_SCALE = 2e-4
LEAPFROG_STEPS = 2


@helper
def _nu(settings: SweepSettings, state: ChainState) -> float:
    return settings.degrees_of_freedom - len(state.population) + 1


@uncounted_kernel
def draw_scales(
    settings: SweepSettings,
    state: ChainState,
    work: SweepWorkspace,
    chis: Floats,
    common_chi: float,
    log_uniform: float,
) -> None:
    """Draws the prior's scales given the covariance, and then the common scale given them."""
    scales, nu, old = state.prior_scales, _nu(settings, state), state.common_scale[0]
    invert_factor(state.population, work.transposed_factor, work.inverse_factor)
    squares = 0.0
    for column in range(len(scales)):
        precision = 1 / (nu * old**2)
        for row in range(column, len(scales)):
            precision += work.inverse_factor[row, column] ** 2
        drawn = chis[column] / math.sqrt(precision)
        if drawn > SMALLEST_PRIOR_SCALE:
            scales[column] = drawn
        squares += scales[column] ** 2
    # Proposed as if its logarithm had a flat prior.
    new = math.sqrt(squares / nu) / common_chi
    log_odds = math.log(new / old) - (new**2 - old**2) / (2 * COMMON_SCALE_DEVIATION**2)
    if new > SMALLEST_COMMON_SCALE and log_odds > log_uniform:
        state.common_scale[0] = new


@uncounted_kernel
def rescaling_step(
    panel: Panel,
    settings: SweepSettings,
    state: ChainState,
    tuning: Tuning,
    work: SweepWorkspace,
    jitter: float,
    log_uniform: float,
) -> bool:
    """Hamiltonian Monte Carlo on the prior's scales, each with its row of the factor and everyone's residual.

    Whether it moved. The scales move in straight lines and may pass through 0, so small ones are no trap. Each
    mean moves against its scale, so that the people whose answers say most stay about where they are.
    """
    tiles, parameters, _ = state.coefficients.shape
    covariates, ratios, momentum = covariate_count(state.population), work.ratios, work.ratio_momentum
    prior_variance = _nu(settings, state) * state.common_scale[0] ** 2
    find_residuals(state, work)
    fill_normal(state.stream, momentum)
    for row in range(parameters):
        squares = _sum_with_regressor(work.residuals, covariates + row, work, covariates + row)
        work.pivots[row] = tuning.pivots[row] * math.sqrt(squares / settings.people)
        curvature = tuning.information[row] * squares + state.prior_scales[row] ** 2 / prior_variance
        curvature += (work.pivots[row] / MEAN_PRIOR_DEVIATION) ** 2
        ratios[row], work.ratio_units[row] = 1.0, 1 / math.sqrt(curvature)

    step, log_odds = tuning.rescaling_step[0] * jitter, 0.0
    for leapfrog in range(LEAPFROG_STEPS + 1):
        for tile in range(tiles):
            for row in range(parameters):
                change = (ratios[row] - 1) * load(work.residuals, tile, covariates + row)
                change += _mean_shift(work, row) * load(work.residuals, tile, 0)
                store(load(state.coefficients, tile, row) + change, work.proposal, tile, row)
        density = log_likelihood(panel, work.proposal, work.proposed, np.bool_(True))
        is_first, is_last = leapfrog == 0, leapfrog == LEAPFROG_STEPS
        kick = step / 2 if is_first or is_last else step
        for row in range(parameters):
            pull = ratios[row] * state.prior_scales[row] ** 2 / prior_variance
            mean = state.population[row, 0] + _mean_shift(work, row)
            mean_pull = effect_precision(panel, mean, row, 0) * mean
            density -= (pull * ratios[row] + mean_pull * mean) / 2
            by_mean = _sum_with_regressor(work.proposed.gradient, row, work, 0) - mean_pull
            gradient = _sum_with_regressor(work.proposed.gradient, row, work, covariates + row) - pull
            gradient -= math.copysign(1.0, ratios[row]) * work.pivots[row] * by_mean
            before = momentum[row]
            momentum[row] = after = before + kick * work.ratio_units[row] * gradient
            log_odds += (before - after) * (before + after) / 2
            if not is_last:
                ratios[row] += step * work.ratio_units[row] * after
        log_odds += -density if is_first else density if is_last else 0.0

    accepted = math.isfinite(log_odds) and log_odds > log_uniform
    for row in range(parameters):
        accepted &= abs(ratios[row]) * state.prior_scales[row] > SMALLEST_PRIOR_SCALE
    if accepted:
        accept_proposal(state, work)
        for row in range(parameters):
            state.prior_scales[row] *= abs(ratios[row])
            state.population[row, 0] += _mean_shift(work, row)
            for column in range(row + 1):
                # Turning a column round keeps the covariance, and keeps the diagonal positive.
                state.population[row, covariates + column] *= ratios[row] * math.copysign(1.0, ratios[column])
    return bool(accepted)


@helper
def _mean_shift(work: SweepWorkspace, parameter: int) -> float:
    return float((1 - abs(work.ratios[parameter])) * work.pivots[parameter])


@helper
def _sum_with_regressor(values: Floats, row: int, work: SweepWorkspace, regressor: int) -> float:
    """The sum over people of one row of `values` times a covariate or a residual."""
    products = spread(0.0)
    for tile in range(len(values)):
        products += load(values, tile, row) * load(work.residuals, tile, regressor)
    return total(products)

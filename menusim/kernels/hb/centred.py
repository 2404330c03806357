"""Gibbs draws of the population, given each person's coefficients."""

import math

from menusim.core.arrays import Floats
from menusim.kernels.hb.state import (
    ChainState,
    SweepSettings,
    SweepWorkspace,
    covariate_count,
    effect_precision,
    find_residuals,
)
from menusim.kernels.hb.triangular import cholesky, copy_lower, divide_by_lower, lower_products
from menusim.kernels.logit import Panel
from menusim.kernels.normals import fill_normal
from menusim.kernels.uncounted import uncounted_kernel


@uncounted_kernel
def centred_step(
    panel: Panel, settings: SweepSettings, state: ChainState, work: SweepWorkspace, chis: Floats, log_uniform: float
) -> None:
    """Draws the covariance by Bartlett's decomposition, with `chis` on its diagonal, and then the effects."""
    population, factor, normals = state.population, work.drawn_factor, work.population_normals
    parameters, covariates = len(population), covariate_count(population)
    find_residuals(state, work)
    lower_products(work.residuals, work.residuals, work.cross_products)
    fill_normal(state.stream, normals)
    copy_lower(work.cross_products[covariates:, covariates:], factor)
    for row in range(parameters):
        factor[row, row] += state.prior_scales[row] ** 2
        work.transposed_bartlett[row, row] = chis[row]
        for column in range(row + 1, parameters):
            work.transposed_bartlett[row, column] = normals[row, covariates + column]
    cholesky(factor)
    divide_by_lower(factor, work.transposed_bartlett)
    copy_lower(factor, population[:, covariates:])

    # The effects are proposed as if their prior were flat, and the prior then accepts or rejects them.
    # The covariates are orthonormal, so each one's regression stands alone.
    log_odds = 0.0
    for covariate in range(covariates):
        for row in range(parameters):
            noise = 0.0
            for column in range(row + 1):
                noise += factor[row, column] * normals[column, covariate]
            old = population[row, covariate]
            new = old + work.cross_products[covariates + row, covariate] / settings.people
            new += noise / math.sqrt(settings.people)
            work.proposed_population[row, covariate] = new
            log_odds += effect_precision(panel, old, row, covariate) * old * old / 2
            log_odds -= effect_precision(panel, new, row, covariate) * new * new / 2
    if log_odds > log_uniform:
        for row in range(parameters):
            for covariate in range(covariates):
                population[row, covariate] = work.proposed_population[row, covariate]

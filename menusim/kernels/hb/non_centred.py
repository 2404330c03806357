"""Hamiltonian Monte Carlo on the population given each person's z, so that the people move with it."""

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
    invert_factor,
    standardise,
)
from menusim.kernels.hb.triangular import copy_lower, lower_products, lower_times
from menusim.kernels.logit import Panel, log_likelihood
from menusim.kernels.normals import fill_normal
from menusim.kernels.uncounted import uncounted_kernel

TARGET_ACCEPTANCE = 0.7
# On a standard normal target, leapfrog steps are unstable from 2.
LONGEST_STEP = 1.5


@helper
def adapt_step(step: Floats, accepted: bool, adaptation: float) -> None:
    step[0] = min(step[0] * math.exp(2 * adaptation * (accepted - TARGET_ACCEPTANCE)), LONGEST_STEP)


@uncounted_kernel
def non_centred_step(
    panel: Panel,
    settings: SweepSettings,
    state: ChainState,
    tuning: Tuning,
    work: SweepWorkspace,
    jitter: float,
    log_uniform: float,
) -> bool:
    """Whether it moved. The factor's diagonal moves by its logarithm."""
    position, momentum, units = work.proposed_population, work.population_momentum, work.population_units
    gradient, parameters, covariates = work.population_gradient, len(position), covariate_count(position)
    standardise(state, work)
    copy_lower(state.population, position)
    fill_normal(state.stream, momentum)
    for row in range(parameters):
        for column in range(covariates + row + 1):
            of_prior = tuning.prior_curvature[row, column] / state.prior_scales[row] ** 2
            units[row, column] = 1 / math.sqrt(tuning.curvature[row, column] + of_prior)

    step, log_odds = tuning.non_centred_step[0] * jitter, 0.0
    for leapfrog in range(settings.leapfrog_steps + 1):
        copy_lower(position, work.population32)
        lower_times(work.population32, work.standardised, work.proposal)
        density = log_likelihood(panel, work.proposal, work.proposed, np.bool_(True))
        lower_products(work.proposed.gradient, work.standardised, gradient)
        density += _log_prior(panel, settings, state.prior_scales, work)
        is_first, is_last = leapfrog == 0, leapfrog == settings.leapfrog_steps
        log_odds += -density if is_first else density if is_last else 0.0
        kick = step / 2 if is_first or is_last else step
        for row in range(parameters):
            for column in range(covariates + row + 1):
                unit, shift, before = units[row, column], tuning.mean_shifts[row, column], momentum[row, column]
                after = before + kick * unit * (gradient[row, column] - shift * gradient[row, 0])
                momentum[row, column] = after
                log_odds += (before - after) * (before + after) / 2
                if is_last:
                    continue
                drift = step * unit * after
                position[row, 0] -= shift * drift
                if column == covariates + row:
                    position[row, column] *= math.exp(drift)
                else:
                    position[row, column] += drift

    accepted = math.isfinite(log_odds) and log_odds > log_uniform
    if accepted:
        copy_lower(position, state.population)
        accept_proposal(state, work)
    return bool(accepted)


@uncounted_kernel
def _log_prior(panel: Panel, settings: SweepSettings, scales: Floats, work: SweepWorkspace) -> float:
    """Of the proposed population. It adds the prior's gradient to the likelihood's, and puts both on the scale of the
    diagonal's logarithms."""
    population, gradient, inverse = work.proposed_population, work.population_gradient, work.inverse_factor
    parameters, covariates, precision = len(population), covariate_count(population), work.precision_row
    invert_factor(population, work.transposed_factor, inverse)
    result = 0.0
    for row in range(parameters):
        # A row of the precision, times the inverse Wishart's scale matrix.
        precision[: row + 1] = 0.0
        for inner in range(row, parameters):
            entry = inverse[inner, row]
            for column in range(row + 1):
                precision[column] += entry * inverse[inner, column]
        for column in range(row + 1):
            precision[column] *= scales[column] ** 2
        for column in range(row + 1):
            pull = 0.0
            for inner in range(column + 1):
                pull += precision[inner] * inverse[column, inner]
            gradient[row, covariates + column] += pull
        diagonal, power = population[row, covariates + row], settings.degrees_of_freedom + row
        gradient[row, covariates + row] = gradient[row, covariates + row] * diagonal - power
        result -= power * math.log(diagonal) + precision[row] / 2
        for covariate in range(covariates):
            effect = population[row, covariate]
            pull = effect_precision(panel, effect, row, covariate) * effect
            gradient[row, covariate] -= pull
            result -= pull * effect / 2
    return result

"""Metropolis steps for each person's coefficients, given the population."""

import numpy as np

from menusim.core.arrays import Floats
from menusim.kernels.compile import helper
from menusim.kernels.functions import exp, minimum
from menusim.kernels.hb.mass_matrices import solve, solve_transposed
from menusim.kernels.hb.state import (
    ChainState,
    PersonDynamics,
    SweepWorkspace,
    covariate_count,
    person_mean,
    standardise,
)
from menusim.kernels.hb.triangular import copy_lower, lower_times
from menusim.kernels.lanes import Lanes, absolute, load, spread, sqrt, store, where
from menusim.kernels.logit import Panel, log_likelihood
from menusim.kernels.normals import fill_normal, uniform
from menusim.kernels.uncounted import uncounted_kernel

# The rates of acceptance that the burn-in aims at.
CRANK_NICOLSON_ACCEPTANCE, HAMILTONIAN_ACCEPTANCE = 0.35, 0.85
LONGEST_HAMILTONIAN_STEP = 1.2
# The share of momentum that is renewed in a unit of time, roughly.
FRICTION = 0.4
# How far the number that accepts a Hamiltonian step moves in an iteration.
THRESHOLD_DRIFT = 0.07


@uncounted_kernel
def crank_nicolson_step(
    panel: Panel, state: ChainState, steps: Floats, work: SweepWorkspace, adaptation: float
) -> None:
    """A preconditioned Crank-Nicolson step, which suits people whose answers say little.

    The proposal keeps the prior, so the likelihood alone decides. At a step of 1 it is a fresh draw from the prior.
    """
    tiles, parameters, _ = state.coefficients.shape
    copy_lower(state.population[:, covariate_count(state.population) :], work.factor32)
    fill_normal(state.stream, work.normals)
    lower_times(work.factor32, work.normals, work.proposal)
    for tile in range(tiles):
        step = load(steps, tile)
        keep = sqrt(1.0 - step * step)
        for row in range(parameters):
            mean = person_mean(state.population, work, tile, row)
            residual = keep * (load(state.coefficients, tile, row) - mean) + step * load(work.proposal, tile, row)
            store(mean + residual, work.proposal, tile, row)
    log_likelihood(panel, work.proposal, work.proposed, np.bool_(False))
    for tile in range(tiles):
        odds = exp(load(work.proposed.log_likelihoods, tile) - load(state.log_likelihoods, tile))
        accepted = uniform(state.stream) < odds
        _move_if(accepted, state, work, tile)
        growth = 1.0 + adaptation * (where(accepted, 1.0, 0.0) - CRANK_NICOLSON_ACCEPTANCE)
        store(minimum(load(steps, tile) * growth, 1.0), steps, tile)


@uncounted_kernel
def hamiltonian_step(
    panel: Panel, state: ChainState, dynamics: PersonDynamics, steps: Floats, work: SweepWorkspace, adaptation: float
) -> None:
    """One leapfrog step of generalised Hamiltonian Monte Carlo, which suits people whose answers say much.

    It moves z, whose prior stays the same however small a variance becomes. The momentum carries over from one
    iteration to the next (Horowitz, 1991). The uniform number that accepts a step drifts instead of being drawn
    afresh, which gathers the rejections into runs and leaves long paths between them (Neal, 2020).
    """
    tiles, parameters, _ = state.coefficients.shape
    covariates, vector = covariate_count(state.population), work.tile_vector
    standardise(state, work)
    copy_lower(state.population, work.population32)
    fill_normal(state.stream, work.normals)
    for tile in range(tiles):
        step = load(steps, tile)
        keep = exp(-FRICTION * step)
        fresh = sqrt(1.0 - minimum(keep * keep, 1.0))
        energy = _find_force(dynamics.mass_factors, dynamics.gradient, work, tile) - load(state.log_likelihoods, tile)
        for row in range(parameters):
            momentum = keep * load(dynamics.momentum, tile, row) + fresh * load(work.normals, tile, row)
            store(momentum, dynamics.momentum, tile, row)
            energy += momentum * momentum / 2
            momentum += step / 2 * load(vector, row)
            store(momentum, work.proposed_momentum, tile, row)
            store(momentum, vector, row)
        store(energy, work.energies, tile)
        solve_transposed(dynamics.mass_factors, tile, vector)
        for row in range(parameters):
            moved = load(work.standardised, tile, covariates + row) + step * load(vector, row)
            store(moved, work.standardised, tile, covariates + row)
    lower_times(work.population32, work.standardised, work.proposal)
    log_likelihood(panel, work.proposal, work.proposed, np.bool_(True))
    for tile in range(tiles):
        step = load(steps, tile)
        energy = _find_force(dynamics.mass_factors, work.proposed.gradient, work, tile)
        energy -= load(work.proposed.log_likelihoods, tile)
        for row in range(parameters):
            momentum = load(work.proposed_momentum, tile, row) + step / 2 * load(vector, row)
            store(momentum, work.proposed_momentum, tile, row)
            energy += momentum * momentum / 2
        odds, threshold = exp(load(work.energies, tile) - energy), load(dynamics.thresholds, tile) + THRESHOLD_DRIFT
        threshold = where(threshold > 1.0, threshold - 2.0, threshold)
        accepted = absolute(threshold) < odds
        store(where(accepted, threshold / odds, threshold), dynamics.thresholds, tile)
        _move_if(accepted, state, work, tile)
        for row in range(parameters):
            gradient = where(accepted, load(work.proposed.gradient, tile, row), load(dynamics.gradient, tile, row))
            store(gradient, dynamics.gradient, tile, row)
            momentum = where(accepted, load(work.proposed_momentum, tile, row), -load(dynamics.momentum, tile, row))
            store(momentum, dynamics.momentum, tile, row)
        growth = 1.0 + adaptation * (where(odds > 0.0, minimum(odds, 1.0), 0.0) - HAMILTONIAN_ACCEPTANCE)
        store(minimum(step * growth, LONGEST_HAMILTONIAN_STEP), steps, tile)


@helper
def _find_force(mass_factors: Floats, gradient: Floats, work: SweepWorkspace, tile: int) -> Lanes:
    """Leaves the force on a tile's momentum in `tile_vector`, and returns the energy of z's prior."""
    parameters, covariates, energy = len(work.tile_vector), covariate_count(work.population32), spread(0.0)
    for column in range(parameters):
        z = load(work.standardised, tile, covariates + column)
        energy += z * z
        force = -z
        for row in range(column, parameters):
            force += work.population32[row, covariates + column] * load(gradient, tile, row)
        store(force, work.tile_vector, column)
    solve(mass_factors, tile, work.tile_vector)
    return energy / 2


@helper
def _move_if(accepted: Lanes, state: ChainState, work: SweepWorkspace, tile: int) -> None:
    old, new = load(state.log_likelihoods, tile), load(work.proposed.log_likelihoods, tile)
    store(where(accepted, new, old), state.log_likelihoods, tile)
    for row in range(state.coefficients.shape[1]):
        value = where(accepted, load(work.proposal, tile, row), load(state.coefficients, tile, row))
        store(value, state.coefficients, tile, row)

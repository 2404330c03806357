"""What the steps read and write. The package's docstring has the model and the names of the axes."""

from typing import NamedTuple

import numpy as np

from menusim.core.arrays import Floats, Ints
from menusim.kernels.compile import helper
from menusim.kernels.hb.triangular import copy_lower, divide_by_lower, lower_times
from menusim.kernels.lanes import WIDTH, Lanes, aligned_zeros, load, spread, store, tiled, tiles_for
from menusim.kernels.logit import MEAN_PRIOR_DEVIATION, Likelihood, Panel, new_likelihood
from menusim.kernels.uncounted import uncounted_kernel


class SweepSettings(NamedTuple):
    people: int
    degrees_of_freedom: float  # of the inverse Wishart
    half_t: bool  # whether its scales are learnt
    leapfrog_steps: int  # in a non-centred step


class ChainState(NamedTuple):
    coefficients: Floats  # [tile, parameter, lane]
    log_likelihoods: Floats  # [tile, lane]
    population: Floats
    prior_scales: Floats  # [parameter]
    common_scale: Floats  # [1]: of the half-t priors
    stream: Ints  # of random numbers
    iteration: Ints  # [1]


class Tuning(NamedTuple):
    """What the burn-in learns. A curvature is a second derivative of the negative log density, given each z."""

    person_steps: Floats  # [tile, lane]
    non_centred_step: Floats  # [1]
    non_centred_period: Ints  # [1]: iterations from one such step to the next
    rescaling_step: Floats  # [1]
    rescaling_period: Ints  # [1]
    pivots: Floats  # [parameter]: the residual, in root mean squares, that a rescaling leaves where it is
    information: Floats  # [parameter]: in an average person's answers, as a rescaling about the pivot meets it
    curvature: Floats  # like the population: the part that does not depend on the prior's scales
    prior_curvature: Floats  # like the population: the rest, for a scale of 1
    mean_shifts: Floats  # like the population: how far its row's mean moves against each entry


class PersonDynamics(NamedTuple):
    """What each person's Hamiltonian step carries over to the next."""

    gradient: Floats  # [tile, parameter, lane]: of the log-likelihood
    momentum: Floats  # [tile, parameter, lane]
    mass_factors: Floats  # as `mass_matrices.factorise` gives them
    thresholds: Floats  # [tile, lane]: uniform from -1 to 1. The size of it accepts or rejects a step


class Variates(NamedTuple):
    """Random numbers for a run of iterations, which is each array's first axis."""

    bartlett: Floats  # [parameter]: chi, for the diagonal of Bartlett's factor
    prior_scales: Floats  # [parameter]: chi
    common_scale: Floats  # chi
    effects_test: Floats  # the logarithm of a uniform number, for a Metropolis test
    non_centred_test: Floats
    common_scale_test: Floats
    rescaling_test: Floats
    jitter: Floats  # around 1, so that Hamiltonian paths differ in length


class SweepWorkspace(NamedTuple):
    """Nothing in it lasts from one step to the next, except the covariates."""

    residuals: Floats  # [tile, regressor, lane]: the covariates, then the coefficients less their means
    standardised: Floats  # [tile, regressor, lane]: the covariates, then z or a proposed z
    normals: Floats  # [tile, parameter, lane]
    proposal: Floats  # [tile, parameter, lane]: coefficients
    proposed: Likelihood  # of the proposal
    proposed_momentum: Floats  # [tile, parameter, lane]
    energies: Floats  # [tile, lane]: before a Hamiltonian step
    tile_vector: Floats  # [parameter, lane]: the right-hand side of a tile's triangular system

    population32: Floats  # the population or a proposed one, in float32
    factor32: Floats  # [parameter, parameter]
    transposed_factor: Floats
    inverse_factor: Floats
    inverse32: Floats  # [parameter, regressor]: 0 for the covariates, then the inverse factor

    cross_products: Floats  # [regressor, regressor]: of `residuals`
    population_normals: Floats  # like the population, in float32 and padded to whole lanes
    drawn_factor: Floats  # [parameter, parameter]
    transposed_bartlett: Floats
    precision_row: Floats  # [parameter]

    proposed_population: Floats
    population_gradient: Floats
    population_momentum: Floats  # like `population_normals`
    population_units: Floats  # like the population: the inverse root of each entry's mass

    ratios: Floats  # [parameter]: each proposed scale of the prior, over the current one
    ratio_momentum: Floats  # [parameter], in float32 and padded to whole lanes
    ratio_units: Floats
    pivots: Floats  # [parameter]: in the units of the coefficients


def new_workspace(panel: Panel, covariates: Floats) -> SweepWorkspace:
    """`covariates` is [person, covariate], in the order of the panel's lanes."""
    tiles, size = tiles_for(len(covariates)), len(panel.lower)
    regressors = covariates.shape[1] + size
    padded, with_room = tiles_for(regressors) * WIDTH, np.pad(covariates, [(0, 0), (0, size)])
    return SweepWorkspace(
        residuals=tiled(with_room),
        standardised=tiled(with_room),
        normals=aligned_zeros(tiles, size, WIDTH),
        proposal=aligned_zeros(tiles, size, WIDTH),
        proposed=new_likelihood(panel),
        proposed_momentum=aligned_zeros(tiles, size, WIDTH),
        energies=aligned_zeros(tiles, WIDTH),
        tile_vector=aligned_zeros(size, WIDTH),
        population32=aligned_zeros(size, regressors),
        factor32=aligned_zeros(size, size),
        transposed_factor=np.zeros((size, size)),
        inverse_factor=np.zeros((size, size)),
        inverse32=aligned_zeros(size, regressors),
        cross_products=np.zeros((regressors, regressors)),
        population_normals=aligned_zeros(size, padded),
        drawn_factor=np.zeros((size, size)),
        transposed_bartlett=np.zeros((size, size)),
        precision_row=np.zeros(size),
        proposed_population=np.zeros((size, regressors)),
        population_gradient=np.zeros((size, regressors)),
        population_momentum=aligned_zeros(size, padded),
        population_units=np.zeros((size, regressors)),
        ratios=np.zeros(size),
        ratio_momentum=aligned_zeros(padded),
        ratio_units=np.zeros(size),
        pivots=np.zeros(size),
    )


@helper
def covariate_count(population: Floats) -> int:
    return int(population.shape[1] - len(population))


@helper
def person_mean(population: Floats, work: SweepWorkspace, tile: int, parameter: int) -> Lanes:
    """What the covariates predict of a coefficient."""
    mean = spread(0.0)
    for covariate in range(covariate_count(population)):
        mean += population[parameter, covariate] * load(work.residuals, tile, covariate)
    return mean


@helper
def effect_precision(panel: Panel, effect: float, parameter: int, covariate: int) -> float:
    """Of an effect's normal prior. It holds a mean that is past its sign's bound, where the likelihood is flat."""
    allowed = covariate == 0 and panel.lower[parameter] <= effect <= panel.upper[parameter]
    return MEAN_PRIOR_DEVIATION**-2 if allowed else 1.0


@uncounted_kernel
def find_residuals(state: ChainState, work: SweepWorkspace) -> None:
    tiles, parameters, _ = state.coefficients.shape
    covariates = covariate_count(state.population)
    for tile in range(tiles):
        for row in range(parameters):
            residual = load(state.coefficients, tile, row) - person_mean(state.population, work, tile, row)
            store(residual, work.residuals, tile, covariates + row)


@uncounted_kernel
def invert_factor(population: Floats, transposed: Floats, inverse: Floats) -> None:
    covariates = covariate_count(population)
    for row in range(len(population)):
        for column in range(row + 1):
            transposed[column, row] = population[row, covariates + column]
            inverse[row, column] = row == column
    divide_by_lower(inverse, transposed)


@uncounted_kernel
def standardise(state: ChainState, work: SweepWorkspace) -> None:
    """Finds each person's z."""
    covariates = covariate_count(state.population)
    find_residuals(state, work)
    invert_factor(state.population, work.transposed_factor, work.inverse_factor)
    copy_lower(work.inverse_factor, work.inverse32[:, covariates:])
    lower_times(work.inverse32, work.residuals, work.standardised)


@uncounted_kernel
def accept_proposal(state: ChainState, work: SweepWorkspace) -> None:
    """Moves everyone to their proposed coefficients."""
    tiles, parameters, _ = state.coefficients.shape
    for tile in range(tiles):
        store(load(work.proposed.log_likelihoods, tile), state.log_likelihoods, tile)
        for row in range(parameters):
            store(load(work.proposal, tile, row), state.coefficients, tile, row)

"""One iteration of the hierarchical Bayes sampler.

A person's coefficients are `effects @ covariates + factor @ z`, with z standard normal and `factor` lower. The first
covariate is 1, so its effects are the population means. `population` is `effects` and `factor` side by side. The
covariance `factor @ factor.T` has an inverse Wishart prior.

An iteration moves each person by a preconditioned Crank-Nicolson step, or by a Hamiltonian one where their answers say
much. It then draws the covariance and the effects given the people. With few answers a person that centred draw barely
moves, so every few iterations a Hamiltonian step moves the population given each person's z, which carries the people
with it (interweaving: Yu and Meng, 2011).
"""

import math
from typing import NamedTuple

import numpy as np

from menusim.core.arrays import Bools, Floats, Ints
from menusim.inference.logit.blocks import MEAN_PRIOR_DEVIATION
from menusim.kernels.compile import helper
from menusim.kernels.functions import exp, minimum
from menusim.kernels.hamiltonian import Flight, Room, fly
from menusim.kernels.lanes import Lanes, load, spread, sqrt, store, where
from menusim.kernels.logit import Evaluation, Panel, clip, log_likelihood
from menusim.kernels.normals import fill_normal, uniform
from menusim.kernels.triangular import cholesky, divide_by_lower, lower_products, lower_times
from menusim.kernels.uncounted import uncounted_kernel

PERSON_ACCEPTANCE = 0.35
POPULATION_ACCEPTANCE = 0.7
LONGEST_LEAP = 1.5


class Settings(NamedTuple):
    people: int
    degrees_of_freedom: float
    prior_scale: float  # times the identity
    period: int  # iterations from one Hamiltonian step to the next
    leaps: int


class State(NamedTuple):
    """Arrays of people are [tile, row, lane]. In a lane with no person, all is 0."""

    coefficients: Floats
    log_likelihoods: Floats  # [tile, lane]
    sources: Floats  # the covariates, which are orthonormal, then room for residuals or for z
    population: Floats  # [parameter, source], float64
    stream: Ints
    jumps: Floats  # [tile, lane]: each person's step size, up to 1
    leap: Floats  # [1]: the Hamiltonian step size
    scales: Floats  # like `population`: the unit of each momentum
    centres: Floats  # like `population`: how far the mean moves against each entry
    done: Ints  # [1]: iterations so far


class Scratch(NamedTuple):
    proposal: Floats
    evaluation: Evaluation  # of the proposal. Its gradient is also lent to other uses
    position: Floats  # like `population`
    noise: Floats  # like `population`, in float32 and padded to whole lanes
    wide: Floats  # like `population`, in float32
    square: Floats  # [parameter, parameter], float32
    products: Floats  # [source, source]
    lower: Floats  # [parameter, parameter]
    upper: Floats  # [parameter, parameter]
    room: Room


@helper
def _copy_lower(source: Floats, target: Floats) -> None:
    rows, columns = source.shape
    for row in range(rows):
        for column in range(columns - rows + row + 1):
            target[row, column] = source[row, column]


@helper
def _mean(state: State, tile: int, parameter: int) -> Lanes:
    mean = spread(0.0)
    for covariate in range(state.population.shape[1] - len(state.population)):
        mean += state.population[parameter, covariate] * load(state.sources, tile, covariate)
    return mean


@helper
def _effect_precision(panel: Panel, effect: float, parameter: int, covariate: int) -> float:
    """A mean on the wrong side of its sign gets a narrow prior, because the likelihood is flat there."""
    allowed = covariate == 0 and panel.lower[parameter] <= effect <= panel.upper[parameter]
    return MEAN_PRIOR_DEVIATION**-2 if allowed else 1.0


@uncounted_kernel
def _move_people(panel: Panel, state: State, scratch: Scratch, adaptation: float) -> None:
    """Also leaves the residuals in `sources`."""
    tiles, parameters, _ = state.coefficients.shape
    covariates = state.population.shape[1] - parameters
    for row in range(parameters):
        for column in range(row + 1):
            scratch.square[row, column] = state.population[row, covariates + column]
    fill_normal(state.stream, scratch.evaluation.gradient)
    lower_times(scratch.square, scratch.evaluation.gradient, scratch.proposal)
    for tile in range(tiles):
        jump = load(state.jumps, tile)
        keep = sqrt(1.0 - jump * jump)
        for row in range(parameters):
            mean = _mean(state, tile, row)
            moved = keep * (load(state.coefficients, tile, row) - mean) + jump * load(scratch.proposal, tile, row)
            store(mean + moved, scratch.proposal, tile, row)
    log_likelihood(panel, scratch.proposal, scratch.evaluation, np.bool_(False))
    for tile in range(tiles):
        old, new = load(state.log_likelihoods, tile), load(scratch.evaluation.log_likelihoods, tile)
        odds = exp(new - old)
        accepted = uniform(state.stream) < odds
        store(where(accepted, new, old), state.log_likelihoods, tile)
        for row in range(parameters):
            value = where(accepted, load(scratch.proposal, tile, row), load(state.coefficients, tile, row))
            store(value, state.coefficients, tile, row)
            store(value - _mean(state, tile, row), state.sources, tile, covariates + row)
        growth = 1.0 + adaptation * (where(accepted, 1.0, 0.0) - PERSON_ACCEPTANCE)
        store(minimum(load(state.jumps, tile) * growth, 1.0), state.jumps, tile)


@uncounted_kernel
def _fly_people(panel: Panel, state: State, scratch: Scratch, flight: Flight, adaptation: float) -> None:
    """Also leaves the residuals in `sources`."""
    tiles, parameters, _ = state.coefficients.shape
    covariates = state.population.shape[1] - parameters
    room = scratch.room
    _invert_factor(state.population, scratch)
    for row in range(parameters):
        for column in range(row + 1):
            entry = 0.0
            for inner in range(row, parameters):
                entry += scratch.lower[inner, row] * scratch.lower[inner, column]
            room.precision[row, column] = room.precision[column, row] = entry
    for tile in range(tiles):
        for row in range(parameters):
            store(_mean(state, tile, row), room.means, tile, row)
    people = state.coefficients
    fly(
        panel,
        flight,
        room,
        people,
        state.log_likelihoods,
        scratch.proposal,
        scratch.evaluation,
        state.stream,
        adaptation,
    )
    for tile in range(tiles):
        for row in range(parameters):
            store(load(people, tile, row) - load(room.means, tile, row), state.sources, tile, covariates + row)


@uncounted_kernel
def _draw_centred(panel: Panel, settings: Settings, state: State, scratch: Scratch, random: Floats) -> None:
    """`random` holds a chi variate for each row of Bartlett's factor, then exponential and uniform ones."""
    parameters = len(state.population)
    covariates = state.population.shape[1] - parameters
    lower_products(state.sources, state.sources, scratch.products)
    fill_normal(state.stream, scratch.noise)
    factor, bartlett = scratch.lower, scratch.upper
    for row in range(parameters):
        for column in range(row + 1):
            factor[row, column] = scratch.products[covariates + row, covariates + column]
        factor[row, row] += settings.prior_scale
        for column in range(row, parameters):
            bartlett[row, column] = scratch.noise[row, covariates + column]
        bartlett[row, row] = random[row]
    cholesky(factor)
    divide_by_lower(factor, bartlett)
    for row in range(parameters):
        for column in range(row + 1):
            state.population[row, covariates + column] = factor[row, column]

    # The effects are proposed as if their prior were flat, and the prior then accepts or rejects them.
    log_odds = 0.0
    for covariate in range(covariates):
        for row in range(parameters):
            noise = 0.0
            for column in range(row + 1):
                noise += factor[row, column] * scratch.noise[column, covariate]
            old = state.population[row, covariate]
            new = old + scratch.products[covariates + row, covariate] / settings.people
            new += noise / math.sqrt(settings.people)
            scratch.products[covariates + row, covariate] = new
            log_odds += _effect_precision(panel, old, row, covariate) * old * old / 2
            log_odds -= _effect_precision(panel, new, row, covariate) * new * new / 2
    if log_odds > -random[parameters]:
        for row in range(parameters):
            for covariate in range(covariates):
                state.population[row, covariate] = scratch.products[covariates + row, covariate]


@uncounted_kernel
def _invert_factor(population: Floats, scratch: Scratch) -> None:
    """Into `scratch.lower`."""
    parameters = len(population)
    covariates = population.shape[1] - parameters
    for row in range(parameters):
        for column in range(row + 1):
            scratch.upper[column, row] = population[row, covariates + column]
            scratch.lower[row, column] = row == column
    divide_by_lower(scratch.lower, scratch.upper)


@uncounted_kernel
def _log_prior(panel: Panel, settings: Settings, population: Floats, scratch: Scratch, force: Floats) -> float:
    """Adds its gradient to `force`. Density and gradient are for the logarithms of the factor's diagonal."""
    parameters = len(population)
    covariates = population.shape[1] - parameters
    _invert_factor(population, scratch)
    inverse, precision, result = scratch.lower, scratch.upper, 0.0
    for row in range(parameters):
        for column in range(row + 1):
            precision[row, column] = 0.0
        for inner in range(row, parameters):
            entry = inverse[inner, row]
            for column in range(row + 1):
                precision[row, column] += entry * inverse[inner, column]
        for column in range(row + 1):
            pull = 0.0
            for inner in range(column + 1):
                pull += precision[row, inner] * inverse[column, inner]
            force[row, covariates + column] += settings.prior_scale * pull
        diagonal, power = population[row, covariates + row], settings.degrees_of_freedom + row
        force[row, covariates + row] = force[row, covariates + row] * diagonal - power
        result -= power * math.log(diagonal) + settings.prior_scale * precision[row, row] / 2
        for covariate in range(covariates):
            effect = population[row, covariate]
            pull = _effect_precision(panel, effect, row, covariate) * effect
            force[row, covariate] -= pull
            result -= pull * effect / 2
    return result


@uncounted_kernel
def _move_non_centred(
    panel: Panel, settings: Settings, state: State, scratch: Scratch, random: Floats, adaptation: float
) -> bool:
    """Whether it moved. If so, `scratch` holds the gradient there."""
    tiles, parameters, _ = state.coefficients.shape
    covariates = state.population.shape[1] - parameters
    _invert_factor(state.population, scratch)
    _copy_lower(scratch.lower, scratch.square)
    for tile in range(tiles):
        for row in range(parameters):
            store(load(state.coefficients, tile, row) - _mean(state, tile, row), scratch.evaluation.gradient, tile, row)
    lower_times(scratch.square, scratch.evaluation.gradient, scratch.proposal)
    for tile in range(tiles):
        for row in range(parameters):
            store(load(scratch.proposal, tile, row), state.sources, tile, covariates + row)

    position, momentum, force = scratch.position, scratch.noise, scratch.products[:parameters]
    _copy_lower(state.population, position)
    fill_normal(state.stream, momentum)
    step, log_odds = state.leap[0] * (0.5 + random[parameters + 2]), 0.0
    for leap in range(settings.leaps + 1):
        _copy_lower(position, scratch.wide)
        lower_times(scratch.wide, state.sources, scratch.proposal)
        density = log_likelihood(panel, scratch.proposal, scratch.evaluation, np.bool_(True))
        lower_products(scratch.evaluation.gradient, state.sources, force)
        density += _log_prior(panel, settings, position, scratch, force)
        is_first, is_last = leap == 0, leap == settings.leaps
        log_odds += -density if is_first else density if is_last else 0.0
        kick = step / 2 if is_first or is_last else step
        for row in range(parameters):
            for column in range(covariates + row + 1):
                scale, centre, before = state.scales[row, column], state.centres[row, column], momentum[row, column]
                after = before + kick * scale * (force[row, column] - centre * force[row, 0])
                momentum[row, column] = after
                log_odds += (before - after) * (before + after) / 2
                if is_last:
                    continue
                drift = step * scale * after
                position[row, 0] -= centre * drift
                if column == covariates + row:
                    position[row, column] *= math.exp(drift)
                else:
                    position[row, column] += drift

    accepted = math.isfinite(log_odds) and log_odds > -random[parameters + 1]
    state.leap[0] = min(state.leap[0] * math.exp(2 * adaptation * (accepted - POPULATION_ACCEPTANCE)), LONGEST_LEAP)
    if accepted:
        _copy_lower(position, state.population)
        for tile in range(tiles):
            store(load(scratch.evaluation.log_likelihoods, tile), state.log_likelihoods, tile)
            for row in range(parameters):
                store(load(scratch.proposal, tile, row), state.coefficients, tile, row)
    return bool(accepted)


@uncounted_kernel
def sweep(
    panel: Panel,
    settings: Settings,
    state: State,
    scratch: Scratch,
    flight: Flight | None,
    random: Floats,
    adaptation: float,
    keep: Bools,
    trace: Floats,
    sums: Floats,
) -> None:
    """An iteration for each row of `random`.

    Where `keep` is set, the next row of `trace` gets the population, and `sums` adds each person's coefficients.
    """
    tiles, parameters, _ = state.coefficients.shape
    kept = 0
    for iteration in range(len(random)):
        if flight is None:
            _move_people(panel, state, scratch, adaptation)
        else:
            _fly_people(panel, state, scratch, flight, adaptation)
        _draw_centred(panel, settings, state, scratch, random[iteration])
        if state.done[0] % settings.period == 0:
            moved = _move_non_centred(panel, settings, state, scratch, random[iteration], adaptation)
            if flight is not None and moved:
                for tile in range(tiles):
                    for row in range(parameters):
                        store(load(scratch.evaluation.gradient, tile, row), flight.gradient, tile, row)
        state.done[0] += 1
        if not keep[iteration]:
            continue
        _copy_lower(state.population, trace[kept])
        kept += 1
        for tile in range(tiles):
            for row in range(parameters):
                value = clip(panel, load(state.coefficients, tile, row), row)
                store(load(sums, tile, row) + value, sums, tile, row)

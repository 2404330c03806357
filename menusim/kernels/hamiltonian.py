"""A Hamiltonian step for each person, whose momentum carries over from one iteration to the next (Horowitz, 1991).

Each person has their own metric and step size. The uniform number that accepts a step drifts instead of being drawn
afresh, which gathers the rejections into runs and leaves long flights between them (Neal, 2020).
"""

from typing import NamedTuple

import numpy as np

from menusim.core.arrays import Floats, Ints
from menusim.kernels.compile import helper
from menusim.kernels.functions import exp, minimum
from menusim.kernels.lanes import Lanes, absolute, load, spread, sqrt, store, where
from menusim.kernels.logit import Evaluation, Panel, log_likelihood
from menusim.kernels.metrics import solve, solve_transposed
from menusim.kernels.normals import normal_pair
from menusim.kernels.uncounted import uncounted_kernel

# The share of momentum that is renewed in a unit of time, roughly.
FRICTION = 0.5
DRIFT = 0.07
ACCEPTANCE = 0.85
LONGEST_STEP = 1.2


class Flight(NamedTuple):
    """Arrays are [tile, row, lane] or [tile, lane]. In a lane with no person, the step is 0."""

    gradient: Floats  # of the log-likelihood, where each person is
    momentum: Floats
    factors: Floats
    steps: Floats
    levels: Floats  # between -1 and 1


class Room(NamedTuple):
    precision: Floats  # [parameter, parameter], float32
    means: Floats  # like the coefficients: each person's prior mean
    momentum: Floats
    energies: Floats  # [tile, lane]
    residual: Floats  # [parameter, lane]
    force: Floats


@helper
def _pull(flight: Flight, room: Room, coefficients: Floats, gradient: Floats, tile: int) -> Lanes:
    """Leaves the force on the momentum in `room`, and returns the prior's energy."""
    size, energy = len(room.precision), spread(0.0)
    for row in range(size):
        store(load(coefficients, tile, row) - load(room.means, tile, row), room.residual, row)
    for row in range(size):
        pull = spread(0.0)
        for column in range(size):
            pull += room.precision[row, column] * load(room.residual, column)
        energy += pull * load(room.residual, row)
        store(load(gradient, tile, row) - pull, room.force, row)
    solve(flight.factors, tile, room.force)
    return energy / 2


@uncounted_kernel
def fly(
    panel: Panel,
    flight: Flight,
    room: Room,
    coefficients: Floats,
    log_likelihoods: Floats,
    proposal: Floats,
    evaluation: Evaluation,
    stream: Ints,
    adaptation: float,
) -> None:
    tiles, size, _ = coefficients.shape
    for tile in range(tiles):
        step = load(flight.steps, tile)
        keep, spare = exp(-FRICTION * step), spread(0.0)
        fresh = sqrt(1.0 - minimum(keep * keep, 1.0))
        energy = _pull(flight, room, coefficients, flight.gradient, tile) - load(log_likelihoods, tile)
        for row in range(size):
            noise, spare = (spare, spare) if row % 2 else normal_pair(stream)
            momentum = keep * load(flight.momentum, tile, row) + fresh * noise
            store(momentum, flight.momentum, tile, row)
            energy += momentum * momentum / 2
            momentum += step / 2 * load(room.force, row)
            store(momentum, room.momentum, tile, row)
            store(momentum, room.force, row)
        store(energy, room.energies, tile)
        solve_transposed(flight.factors, tile, room.force)
        for row in range(size):
            store(load(coefficients, tile, row) + step * load(room.force, row), proposal, tile, row)
    log_likelihood(panel, proposal, evaluation, np.bool_(True))
    for tile in range(tiles):
        step, new = load(flight.steps, tile), load(evaluation.log_likelihoods, tile)
        energy = _pull(flight, room, proposal, evaluation.gradient, tile) - new
        for row in range(size):
            momentum = load(room.momentum, tile, row) + step / 2 * load(room.force, row)
            store(momentum, room.force, row)
            energy += momentum * momentum / 2
        odds, level = exp(load(room.energies, tile) - energy), load(flight.levels, tile) + DRIFT
        level = where(level > 1.0, level - 2.0, level)
        accepted = absolute(level) < odds
        store(where(accepted, level / odds, level), flight.levels, tile)
        store(where(accepted, new, load(log_likelihoods, tile)), log_likelihoods, tile)
        for row in range(size):
            store(where(accepted, load(proposal, tile, row), load(coefficients, tile, row)), coefficients, tile, row)
            gradient = where(accepted, load(evaluation.gradient, tile, row), load(flight.gradient, tile, row))
            store(gradient, flight.gradient, tile, row)
            store(where(accepted, load(room.force, row), -load(flight.momentum, tile, row)), flight.momentum, tile, row)
        chance = where(odds > 0.0, minimum(odds, 1.0), 0.0)
        store(minimum(step * (1.0 + adaptation * (chance - ACCEPTANCE)), LONGEST_STEP), flight.steps, tile)

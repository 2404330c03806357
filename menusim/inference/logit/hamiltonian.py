"""What a chain needs to move people by Hamiltonian steps, which pays where their own answers say much about them."""

import numpy as np

from menusim.core.arrays import Array, Floats
from menusim.kernels.hamiltonian import Flight, Room
from menusim.kernels.lanes import WIDTH, aligned_zeros, tiled
from menusim.kernels.logit import Evaluation, Panel
from menusim.kernels.metrics import add_information, factorise

# Each person has a matrix of this size.
SIZES = range(3, 101)
# A person's information on an average parameter, over the prior's.
LEAST_INFORMATION = 1.0
FIRST_STEP = 0.3


def suits(size: int, information: float) -> bool:
    return size in SIZES and information >= LEAST_INFORMATION


def new_flight(gradient: Floats, people: int, generator: np.random.Generator) -> Flight:
    tiles, size, _ = gradient.shape
    return Flight(
        gradient=gradient,
        momentum=aligned_zeros(tiles, size, WIDTH),
        factors=aligned_zeros(tiles, size * (size + 1) // 2, WIDTH),
        steps=tiled(np.full(people, FIRST_STEP)),
        levels=tiled(generator.uniform(-1, 1, people)),
    )


def new_room(tiles: int, size: int) -> Room:
    return Room(
        precision=aligned_zeros(size, size),
        means=aligned_zeros(tiles, size, WIDTH),
        momentum=aligned_zeros(tiles, size, WIDTH),
        energies=aligned_zeros(tiles, WIDTH),
        residual=aligned_zeros(size, WIDTH),
        force=aligned_zeros(size, WIDTH),
    )


class Metrics:
    """Running averages over the burn-in, of each person's information and of the population's precision."""

    def __init__(self, flight: Flight) -> None:
        size = flight.gradient.shape[1]
        self._flight = flight
        self._information, self._precision = aligned_zeros(*flight.factors.shape), np.zeros((size, size))

    def arrays(self) -> dict[str, Array]:
        return {"information": self._information, "precision": self._precision}

    def update(self, panel: Panel, coefficients: Floats, factor: Floats, scratch: Evaluation, weight: float) -> None:
        self._information *= 1 - weight
        add_information(panel, coefficients, scratch, weight, self._information)
        self._precision += weight * (np.linalg.inv(factor @ factor.T) - self._precision)
        factorise(self._information, self._precision, self._flight.factors)

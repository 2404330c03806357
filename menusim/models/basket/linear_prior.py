"""A prior whose parameters are linear in independent standard normal coordinates, which the sampler moves."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from menusim.core.arrays import Floats, Ints

# A scale that is learnt has a log-normal prior with this deviation.
LOG_SCALE_DEVIATION = 0.7
FIXED_SCALE = -1


class _Entries(NamedTuple):
    parameter: Ints
    coordinate: Ints
    size: Floats
    scale: Ints  # the coordinate of a learnt scale, or FIXED_SCALE


class LinearPrior:
    """Each parameter is its centre plus a sum of coordinates, each times a fixed size and perhaps a learnt scale."""

    def __init__(self) -> None:
        self.centres = np.zeros(0)
        self.coordinates = 0
        self._centred: list[slice] = []
        self._entries = _Entries(np.zeros(0, int), np.zeros(0, int), np.zeros(0), np.zeros(0, int))

    def parameters(self, centres: ArrayLike) -> Ints:
        """The positions of new parameters, in the shape of their centres."""
        first = len(self.centres)
        self.centres = np.append(self.centres, centres)
        return np.arange(first, len(self.centres)).reshape(np.shape(centres))

    def vary(
        self,
        parameters: Ints,
        size: ArrayLike,
        groups: ArrayLike | None = None,
        learnt: bool = False,
        centred: bool = False,
    ) -> None:
        """Adds a normal term with this deviation: one for each parameter, or one for each group of them.

        Centred terms add up to 0. Beside a term that all share, that spares the sampler a long, narrow ridge.
        """
        parameters = np.atleast_1d(parameters)
        labels = parameters if groups is None else np.broadcast_to(groups, parameters.shape)
        distinct, group = np.unique(labels, return_inverse=True)
        entries = _Entries(
            parameters.ravel(),
            self.coordinates + group.ravel(),
            np.broadcast_to(size, parameters.shape).ravel(),
            np.full(parameters.size, self.coordinates + len(distinct) if learnt else FIXED_SCALE),
        )
        if centred:
            self._centred.append(slice(self.coordinates, self.coordinates + len(distinct)))
        self.coordinates += len(distinct) + learnt
        self._entries = _Entries._make(map(np.append, self._entries, entries))

    def shared_by(self, parameters: Ints) -> Ints:
        """The coordinates that move more than one of these parameters."""
        return np.flatnonzero(self._counts_moved(parameters) > 1)

    def behind(self, parameters: Ints) -> Ints:
        """The coordinates that move any of them."""
        return np.flatnonzero(self._counts_moved(parameters))

    def _counts_moved(self, parameters: Ints) -> Ints:
        """[coordinate]: how many of these parameters it moves."""
        return np.bincount(self._entries.coordinate[np.isin(self._entries.parameter, parameters)])

    @property
    def free_parameters(self) -> int:
        return len(np.unique(self._entries.parameter))

    def _sizes(self, coordinates: Floats) -> Floats:
        scales = np.append(np.exp(LOG_SCALE_DEVIATION * coordinates), 1.0)
        return np.asarray(self._entries.size * scales[self._entries.scale])

    def _less_means(self, vector: Floats) -> Floats:
        result = vector.copy()
        for block in self._centred:
            result[block] -= vector[block].sum() / (block.stop - block.start)
        return result

    def values(self, coordinates: Floats) -> Floats:
        coordinates = self._less_means(coordinates)
        terms = self._sizes(coordinates) * coordinates[self._entries.coordinate]
        return self.centres + np.bincount(self._entries.parameter, terms, len(self.centres))

    def pull_back(self, coordinates: Floats, slopes: Floats) -> Floats:
        """The gradient by the coordinates, given that by the parameters."""
        entries, coordinates = self._entries, self._less_means(coordinates)
        direct = self._sizes(coordinates) * slopes[entries.parameter]
        by_scale = np.bincount(entries.scale + 1, direct * coordinates[entries.coordinate], self.coordinates + 1)[1:]
        by_coordinate = np.bincount(entries.coordinate, direct, self.coordinates).astype(float, copy=False)
        return np.asarray(self._less_means(by_coordinate) + LOG_SCALE_DEVIATION * by_scale)

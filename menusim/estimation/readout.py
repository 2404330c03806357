"""The figures that a fit reports. Each is a linear combination of the parameters of one block."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtr

from menusim.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Readout:
    names: list[str]
    matrix: csr_array  # [figure, parameter]

    def __call__(self, coefficients: Floats) -> Floats:
        """[..., parameter] as [..., figure], for one or two axes."""
        return np.asarray((self.matrix @ coefficients.T).T)

    def within(self, parameters: Ints) -> "Readout":
        """The figures of some parameters, in terms of those alone."""
        columns = self.matrix[:, parameters]
        rows = np.flatnonzero(np.diff(columns.indptr))
        return Readout([self.names[row] for row in rows], columns[rows])


def population_figures(matrix: Floats, signs: Ints, populations: Floats) -> Floats:
    """[draw, figure, covariate + 1]: the mean, the other covariates' effects, and the deviation between people.

    `populations` is [draw, parameter, source]: each parameter's mean, and then its loadings on the other covariates
    and on standard normals. A parameter with a sign is clipped at 0. It is split into its best linear predictor and
    a rest that counts as independent, which is exact for means, and for the deviation of a single parameter.
    """
    populations, rest = populations.astype(float), np.zeros(populations.shape[:2])
    if (bound := np.flatnonzero(signs)).size:
        mean, deviation = signs[bound] * populations[:, bound, 0], np.linalg.norm(populations[:, bound, 1:], axis=-1)
        above, density = ndtr(mean / deviation), np.exp(-((mean / deviation) ** 2) / 2) / np.sqrt(2 * np.pi)
        first = np.maximum(mean * above + deviation * density, 0.0)
        second = (mean**2 + deviation**2) * above + mean * deviation * density
        rest[:, bound] = np.maximum(second - first**2 - (above * deviation) ** 2, 0.0)
        populations[:, bound] *= above[..., None]
        populations[:, bound, 0] = signs[bound] * first
    figures = matrix @ populations
    variance = (figures[..., 1:] ** 2).sum(axis=-1) + rest @ (matrix**2).T
    return np.dstack([figures[..., : populations.shape[2] - len(signs)], np.sqrt(variance)])

"""The quantities that a fit reports. Each is a weighted sum of the parameters of one block."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.special import ndtr

from menusim.core.arrays import Floats, Ints
from menusim.inference.logit.blocks import Block, Parameter


@dataclass(frozen=True, eq=False)
class Readout:
    names: list[str]
    matrix: csr_array  # [quantity, parameter]

    @classmethod
    def of_parameters(cls, parameters: Sequence[Parameter], blocks: Sequence[Block]) -> "Readout":
        """Each parameter in its unit, block by block."""
        order = np.concatenate([block.parameters for block in blocks])
        units = diags_array([each.unit for each in parameters], format="csr")
        return cls([parameters[index].name for index in order], units[order])

    @classmethod
    def of_rows(cls, rows: Mapping[str, Floats]) -> "Readout":
        return cls(list(rows), csr_array(np.array(list(rows.values()))))

    def __call__(self, values: Floats) -> Floats:
        """[quantity] from [parameter], or [row, quantity] from [row, parameter]."""
        return np.asarray(self.matrix @ values.T).T

    def within(self, block: Block) -> "Readout":
        columns = self.matrix[:, block.parameters]
        rows = np.flatnonzero(np.diff(columns.indptr))
        return Readout([self.names[row] for row in rows], columns[rows])

    def describe(self, populations: Floats, signs: Ints) -> Floats:
        """[draw, quantity, covariate + 1]: the mean, the other covariates' effects and the deviation between people.

        `populations` is [draw, parameter, source], as the sampler keeps them. A parameter with a sign is clipped at 0.
        It is split into its best linear predictor and a rest that counts as independent, which is exact for means, and
        for the deviation of a single parameter.
        """
        draws, size, sources = populations.shape
        by_parameter, rest = populations.swapaxes(0, 1).astype(float, order="C"), np.zeros((size, draws))
        if (bound := np.flatnonzero(signs)).size:
            sign, own = signs[bound, None], by_parameter[bound]
            mean, deviation = sign * own[..., 0], np.linalg.norm(own[..., 1:], axis=-1)
            above, density = ndtr(mean / deviation), np.exp(-((mean / deviation) ** 2) / 2) / math.sqrt(2 * math.pi)
            first = np.maximum(mean * above + deviation * density, 0.0)
            second = (mean**2 + deviation**2) * above + mean * deviation * density
            rest[bound] = np.maximum(second - first**2 - (above * deviation) ** 2, 0.0)
            by_parameter[bound] *= above[..., None]
            by_parameter[bound, :, 0] = sign * first
        rows = (self.matrix @ by_parameter.reshape(size, -1)).reshape(-1, draws, sources)
        variances = np.einsum("qds,qds->qd", rows[..., 1:], rows[..., 1:])
        if bound.size:
            variances += self.matrix.power(2) @ rest
        return np.dstack([rows[..., : sources - size], np.sqrt(variances)]).swapaxes(0, 1)

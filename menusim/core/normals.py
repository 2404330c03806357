"""Errors for a fit's draws to carry, so that a doubt reaches every interval."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from menusim.core.arrays import Floats

# Each run of twice this many draws covers the distribution evenly.
PAIRS_IN_RUN = 12


def even_normals(count: int, width: int, seed: int | Sequence[int] = 0) -> Floats:
    """[count, width]: standard normals in opposite pairs, and stratified, since a forecast uses few draws."""
    random, runs = np.random.default_rng(seed), -(-count // (2 * PAIRS_IN_RUN))
    sizes = ndtri(0.5 + (np.arange(PAIRS_IN_RUN) + 0.5) / (2 * PAIRS_IN_RUN))
    halves = random.permuted(np.tile(sizes[:, None], (runs, 1, width)), axis=1).reshape(-1, width)
    halves *= random.choice([-1, 1], halves.shape)
    return np.stack([halves, -halves], axis=1).reshape(-1, width)[:count]

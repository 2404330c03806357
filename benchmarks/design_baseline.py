"""The problem of Kessels, Jones and Goos (2011), its criterion and a coordinate exchange, in plain NumPy."""

import time

import numpy as np
from scipy.linalg import block_diag
from scipy.stats import qmc

from menusim.core.arrays import Floats, Ints

LEVELS = (2, 2, 2, 3, 3, 5)
TASKS = 15
MEAN = np.concatenate([np.linspace(-0.5, 0.5, count)[:-1] for count in LEVELS])
COVARIANCE = block_diag(*(0.16 * np.where(np.eye(count - 1), 1, -1 / (count - 1)) for count in LEVELS))
CODES = [np.r_[np.eye(count - 1), -np.ones((1, count - 1))] for count in LEVELS]
SPEC = {
    "tasks": TASKS,
    "concepts": 2,
    "attributes": {f"a{at}": [str(level + 1) for level in range(count)] for at, count in enumerate(LEVELS, 1)},
    "prior": {"mean": MEAN.tolist(), "covariance": COVARIANCE.tolist()},
}


def prior_points(count: int, seed: int = 0) -> Floats:
    return qmc.MultivariateNormalQMC(MEAN, COVARIANCE, rng=seed).random(count)


def criterion(levels: Ints, points: Floats) -> float:
    """`levels` is [task, concept, attribute]."""
    gaps = np.concatenate([codes[levels[:, 0, at]] - codes[levels[:, 1, at]] for at, codes in enumerate(CODES)], axis=1)
    variances = 0.25 / np.cosh(points @ gaps.T / 2) ** 2
    return float(np.linalg.slogdet((gaps.T * variances[:, None]) @ gaps)[1].mean())


def coordinate_exchange(seconds: float, seed: int = 0) -> list[tuple[float, Ints]]:
    """The end of each random start that fits in the processor time, and when it came. Each try takes determinants."""
    generator, points, started, ends = np.random.default_rng(seed), prior_points(256, seed + 1), time.process_time(), []
    while time.process_time() - started < seconds:
        levels = generator.integers(LEVELS, size=(TASKS, 2, len(LEVELS)))
        value, before = criterion(levels, points), None
        while value != before:
            before = value
            for place in np.ndindex(levels.shape):
                for level in set(range(LEVELS[place[-1]])) - {levels[place]}:
                    trial = levels.copy()
                    trial[place] = level
                    if (tried := criterion(trial, points)) > value:
                        levels, value = trial, tried
        ends.append((time.process_time() - started, levels))
    return ends

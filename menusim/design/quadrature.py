"""Points that stand in for a standard normal distribution."""

import math

import numpy as np
from scipy.special import ndtri, roots_genlaguerre

from menusim.core.arrays import Floats

RADII = 2


def sphere_rule(dimensions: int) -> tuple[Floats, Floats]:
    """Mysovskikh's rule of degree 5 on the unit sphere: a simplex's corners and edge midpoints, and their opposites."""
    if dimensions == 1:
        return np.array([[1.0], [-1.0]]), np.array([0.5, 0.5])
    n = dimensions
    corners = np.linalg.svd(np.eye(n + 1) - 1 / (n + 1))[0][:, :n]
    first, second = np.triu_indices(n + 1, 1)
    points = np.vstack([corners, corners[first] + corners[second]])
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    weights = np.r_[np.full(n + 1, n * (7 - n) / 2), np.full(len(first), 2 * (n - 1) ** 2 / n)]
    return np.vstack([points, -points]), np.tile(weights / ((n + 1) ** 2 * (n + 2)), 2)


def spherical_radial_size(dimensions: int) -> int:
    """The number of points that each rotation adds."""
    return RADII * (dimensions + 1) * (dimensions + 2)


def spherical_radial(dimensions: int, rotations: int, generator: np.random.Generator) -> tuple[Floats, Floats]:
    """The points and weights of Gotwalt, Jones and Steinberg (2009). Some weights are negative above 7 dimensions.

    The squared radius takes a Gauss-Laguerre rule with a fixed node at the centre. Each other radius carries randomly
    rotated copies of the sphere rule.
    """
    halves, laguerre_weights = roots_genlaguerre(RADII, dimensions / 2)
    radial_weights = laguerre_weights / (halves * math.gamma(dimensions / 2))
    sphere, sphere_weights = sphere_rule(dimensions)
    points, weights = [np.zeros((1, dimensions))], [np.array([1 - radial_weights.sum()])]
    for half, weight in zip(halves, radial_weights, strict=True):
        for _ in range(rotations):
            rotation, triangle = np.linalg.qr(generator.standard_normal((dimensions, dimensions)))
            points.append(math.sqrt(2 * half) * sphere @ (rotation * np.sign(np.diag(triangle))))
            weights.append(weight * sphere_weights / rotations)
    return np.vstack(points), np.concatenate(weights)


def matched_normals(sets: int, count: int, dimensions: int, generator: np.random.Generator) -> Floats:
    """[set, point, dimension]: small samples with mean 0, variance 1 and, given enough points, no correlation."""
    ranks = generator.random((sets, count // 2, dimensions)).argsort(axis=1)
    half = ndtri(0.5 + (ranks + generator.random(ranks.shape)) / count) * generator.choice([-1, 1], ranks.shape)
    if count // 2 >= dimensions:
        left, _, right = np.linalg.svd(half, full_matrices=False)
        half = left @ right
    half /= np.sqrt(np.mean(half**2, axis=1, keepdims=True))
    return np.concatenate([half, -half], axis=1)

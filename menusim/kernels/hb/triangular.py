"""Lower-triangular linear algebra, on small float64 matrices and on [tile, row, lane] arrays of people.

A matrix with more columns than rows counts as lower if its last square is: the columns before that are full.
"""

import math

from menusim.core.arrays import Floats
from menusim.kernels.compile import helper
from menusim.kernels.lanes import load, spread, store, total
from menusim.kernels.uncounted import uncounted_kernel

# Sums over this many tiles stay accurate in float32, and their rows stay in the cache.
TILES_IN_SUM = 16


@helper
def copy_lower(source: Floats, target: Floats) -> None:
    rows, columns = source.shape
    for row in range(rows):
        for column in range(columns - rows + row + 1):
            target[row, column] = source[row, column]


@uncounted_kernel
def lower_times(matrix: Floats, vectors: Floats, out: Floats) -> None:
    """The last rows of `out` = `matrix` times each person's vector. `matrix` is float32, and 0 above its diagonal."""
    rows, columns = matrix.shape
    skipped = out.shape[1] - rows
    for tile in range(len(vectors)):
        # Three rows at a time use each loaded vector three times. At the end they overlap.
        for first in range(0, rows, 3):
            second, third = min(first + 1, rows - 1), min(first + 2, rows - 1)
            one, two, three = spread(0.0), spread(0.0), spread(0.0)
            for column in range(columns - rows + third + 1):
                vector = load(vectors, tile, column)
                one += matrix[first, column] * vector
                two += matrix[second, column] * vector
                three += matrix[third, column] * vector
            store(one, out, tile, skipped + first)
            store(two, out, tile, skipped + second)
            store(three, out, tile, skipped + third)


@uncounted_kernel
def lower_products(left: Floats, right: Floats, out: Floats) -> None:
    """The lower part of `out` = the sum over people of `left` times `right` transposed. The rest is meaningless."""
    rows, columns = out.shape
    out[:] = 0.0
    for start in range(0, len(left), TILES_IN_SUM):
        for first in range(0, rows, 3):
            second, third = min(first + 1, rows - 1), min(first + 2, rows - 1)
            for column in range(columns - rows + third + 1):
                one, two, three = spread(0.0), spread(0.0), spread(0.0)
                for tile in range(start, min(start + TILES_IN_SUM, len(left))):
                    vector = load(right, tile, column)
                    one += load(left, tile, first) * vector
                    two += load(left, tile, second) * vector
                    three += load(left, tile, third) * vector
                out[first, column] += total(one)
                if second > first:
                    out[second, column] += total(two)
                if third > second:
                    out[third, column] += total(three)


@uncounted_kernel
def cholesky(matrix: Floats) -> None:
    """Replaces the lower part by its Cholesky factor."""
    for row in range(len(matrix)):
        for column in range(row + 1):
            rest = matrix[row, column]
            for inner in range(column):
                rest -= matrix[row, inner] * matrix[column, inner]
            matrix[row, column] = rest / matrix[column, column] if column < row else math.sqrt(rest)


@uncounted_kernel
def divide_by_lower(matrix: Floats, transposed_divisor: Floats) -> None:
    """Multiplies the lower `matrix`, in place and from the right, by the inverse of a lower matrix."""
    for row in range(len(matrix)):
        for column in range(row, -1, -1):
            rest = matrix[row, column]
            done, divisor = matrix[row, column + 1 : row + 1], transposed_divisor[column, column + 1 : row + 1]
            for inner in range(len(done)):
                rest -= done[inner] * divisor[inner]
            matrix[row, column] = rest / transposed_divisor[column, column]

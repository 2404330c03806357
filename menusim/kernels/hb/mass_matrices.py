"""Each person's Fisher information, and the Cholesky factor of the mass matrix for their Hamiltonian steps.

Each is [tile, entry, lane], with the lower triangle packed row by row. A factor holds the reciprocals of its diagonal.
"""

from menusim.core.arrays import Floats
from menusim.kernels.compile import helper
from menusim.kernels.functions import maximum
from menusim.kernels.lanes import load, spread, sqrt, store, where
from menusim.kernels.logit import FIXED, Likelihood, Panel, clip, weigh_alternatives
from menusim.kernels.uncounted import uncounted_kernel

# Of a diagonal entry, so that rounding cannot make a pivot negative.
SMALLEST_PIVOT = 1e-5


@helper
def _start(row: int) -> int:
    return row * (row + 1) // 2


@uncounted_kernel
def add_information(
    panel: Panel, coefficients: Floats, scratch: Likelihood, expected: Floats, weight: float, out: Floats
) -> None:
    """Adds `weight` times the negative Hessian of each person's log-likelihood.

    `expected` is working space, [parameter, lane], for the mean of the alternatives' features.
    """
    logits, size = panel.logits, coefficients.shape[1]
    for tile in range(len(coefficients)):
        for row in range(size):
            store(clip(panel, load(coefficients, tile, row), row), scratch.clipped, 0, row)
        for visit in range(panel.first_visit[tile], panel.first_visit[tile + 1]):
            question, slot, answer = panel.question[visit], panel.slot[visit], load(panel.answers, visit)
            _, weight_sum = weigh_alternatives(
                logits, question, scratch.clipped, 0, panel.features, slot, answer, scratch.weights
            )
            share = where(answer < 0.0, 0.0, 1.0 / weight_sum)
            for row in range(size):
                store(spread(0.0), expected, row)
            for alternative in range(logits.first_alternative[question], logits.first_alternative[question + 1]):
                chance = share * load(scratch.weights, alternative)
                terms = range(logits.first_term[alternative], logits.first_term[alternative + 1])
                for term in terms:
                    row = logits.parameter[term]
                    if row == FIXED:
                        continue
                    value = chance * load(panel.features, slot, logits.column[term])
                    store(load(expected, row) + value, expected, row)
                    for other in terms:
                        if FIXED < logits.parameter[other] <= row:
                            entry = _start(row) + logits.parameter[other]
                            product = weight * value * load(panel.features, slot, logits.column[other])
                            store(load(out, tile, entry) + product, out, tile, entry)
            for row in range(size):
                value = weight * load(expected, row)
                for column in range(row + 1):
                    entry = _start(row) + column
                    store(load(out, tile, entry) - value * load(expected, column), out, tile, entry)


@uncounted_kernel
def factorise(information: Floats, factor: Floats, product: Floats, out: Floats) -> None:
    """The Cholesky factor of `identity + factor.T @ information @ factor`: the precision of each person's z.

    `product` is working space, [parameter, lane], for a column of `information @ factor`.
    """
    size = len(factor)
    for tile in range(len(out)):
        for column in range(size):
            for row in range(column, size):
                entry = spread(0.0)
                for inner in range(column, size):
                    entry += load(information, tile, _start(max(row, inner)) + min(row, inner)) * factor[inner, column]
                store(entry, product, row)
            for row in range(column, size):
                whole = spread(1.0 if row == column else 0.0)
                for inner in range(row, size):
                    whole += factor[inner, row] * load(product, inner)
                rest = whole
                for inner in range(column):
                    rest -= load(out, tile, _start(row) + inner) * load(out, tile, _start(column) + inner)
                if row == column:
                    floor = maximum(SMALLEST_PIVOT * whole, 1.0)
                    store(1.0 / sqrt(maximum(rest, floor)), out, tile, _start(row) + row)
                else:
                    store(rest * load(out, tile, _start(column) + column), out, tile, _start(row) + column)


@helper
def solve(factors: Floats, tile: int, vector: Floats) -> None:
    """Multiplies `vector` [row, lane], in place, by the inverse of a tile's factors."""
    for row in range(len(vector)):
        rest = load(vector, row)
        for column in range(row):
            rest -= load(factors, tile, _start(row) + column) * load(vector, column)
        store(rest * load(factors, tile, _start(row) + row), vector, row)


@helper
def solve_transposed(factors: Floats, tile: int, vector: Floats) -> None:
    for row in range(len(vector) - 1, -1, -1):
        value = load(vector, row) * load(factors, tile, _start(row) + row)
        store(value, vector, row)
        for column in range(row):
            store(load(vector, column) - load(factors, tile, _start(row) + column) * value, vector, column)

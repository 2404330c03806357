"""Sparse multinomial logits for a tile of people.

A question has alternatives, and an alternative's utility is a sum of terms: a coefficient times a feature.
`coefficients` is [tile, parameter, lane] and `features` is [slot, column, lane].
"""

from typing import NamedTuple

import numpy as np

from menusim.core.arrays import Floats, Ints
from menusim.kernels.compile import helper
from menusim.kernels.functions import exp, log, maximum, minimum
from menusim.kernels.lanes import WIDTH, Lanes, absolute, aligned_zeros, load, spread, store, total, where
from menusim.kernels.uncounted import uncounted_kernel

# In place of a parameter: the feature is added as it is.
FIXED = -1
# Such a feature's value for an alternative that is not on offer. Sums of it stay finite in float32.
UNAVAILABLE = -1e30
LARGEST_PRODUCT = 1e30
# Features are scaled so that a coefficient of 10 is extreme. This is the prior's deviation of each population mean.
MEAN_PRIOR_DEVIATION = 10.0


class Logits(NamedTuple):
    first_alternative: Ints  # [question + 1], uint32
    first_term: Ints  # [alternative + 1], uint32
    parameter: Ints  # [term], int32
    column: Ints  # [term], uint32


class Panel(NamedTuple):
    """A slot holds one task of each person in a tile. A visit is a question that someone answered in a slot."""

    logits: Logits
    features: Floats  # [slot, column, lane]
    first_visit: Ints  # [tile + 1]
    slot: Ints  # [visit]
    question: Ints  # [visit]
    answers: Floats  # [visit, lane], negative where the question was not asked
    lower: Floats  # [parameter]: the likelihood sees each coefficient clipped to these bounds
    upper: Floats


class Likelihood(NamedTuple):
    """Where `log_likelihood` leaves its results."""

    log_likelihoods: Floats  # [tile, lane]
    gradient: Floats  # like the coefficients
    clipped: Floats  # [1, parameter, lane], working space
    weights: Floats  # [alternative, lane], working space


def new_likelihood(panel: Panel) -> Likelihood:
    tiles, parameters = len(panel.first_visit) - 1, len(panel.lower)
    shapes = (tiles,), (tiles, parameters), (1, parameters), (len(panel.logits.first_term),)
    return Likelihood(*(aligned_zeros(*shape, WIDTH) for shape in shapes))


@helper
def _utility(logits: Logits, alternative: int, coefficients: Floats, tile: int, features: Floats, slot: int) -> Lanes:
    utility = spread(0.0)
    for term in range(logits.first_term[alternative], logits.first_term[alternative + 1]):
        feature = load(features, slot, logits.column[term])
        if logits.parameter[term] == FIXED:
            utility += feature
        else:
            utility += load(coefficients, tile, logits.parameter[term]) * feature
    return utility


@helper
def weigh_alternatives(
    logits: Logits,
    question: int,
    coefficients: Floats,
    tile: int,
    features: Floats,
    slot: int,
    answer: Lanes,
    weights: Floats,
) -> tuple[Lanes, Lanes]:
    """Stores exp(utility - highest utility) in `weights` [alternative, lane].

    Returns the logarithm of the weight at position `answer` in the question, and the sum of the weights.
    """
    first, end = logits.first_alternative[question], logits.first_alternative[question + 1]
    if end - first == 2:
        gain = _utility(logits, first + 1, coefficients, tile, features, slot)
        gain -= _utility(logits, first, coefficients, tile, features, slot)
        smaller = exp(-absolute(gain))
        store(where(gain > 0.0, smaller, 1.0), weights, first)
        store(where(gain > 0.0, 1.0, smaller), weights, first + 1)
        return where(answer > 0.5, gain, 0.0) - maximum(gain, 0.0), 1.0 + smaller
    highest, answered = spread(UNAVAILABLE), spread(0.0)
    for alternative in range(first, end):
        utility = _utility(logits, alternative, coefficients, tile, features, slot)
        store(utility, weights, alternative)
        highest = maximum(utility, highest)
        answered = where(answer > alternative - first - 0.5, utility, answered)
    weight_sum = spread(0.0)
    for alternative in range(first, end):
        weight = exp(load(weights, alternative) - highest)
        store(weight, weights, alternative)
        weight_sum += weight
    return answered - highest, weight_sum


@uncounted_kernel
def log_likelihood(panel: Panel, coefficients: Floats, out: Likelihood, with_gradient: bool | np.bool_) -> float:
    """The sum over people. Each person's own is left in `out`.

    A kernel passes `np.bool_`, because Numba would compile this once for each literal.
    """
    logits, gradient, result = panel.logits, out.gradient, 0.0
    for tile in range(len(coefficients)):
        for parameter in range(coefficients.shape[1]):
            store(clip(panel, load(coefficients, tile, parameter), parameter), out.clipped, 0, parameter)
            if with_gradient:
                store(spread(0.0), gradient, tile, parameter)
        # A sum of weights is at most the number of alternatives, so many can share one logarithm.
        value, product, bound = spread(0.0), spread(1.0), 1.0
        for visit in range(panel.first_visit[tile], panel.first_visit[tile + 1]):
            question, slot, answer = panel.question[visit], panel.slot[visit], load(panel.answers, visit)
            first, end = logits.first_alternative[question], logits.first_alternative[question + 1]
            answered, weight_sum = weigh_alternatives(
                logits, question, out.clipped, 0, panel.features, slot, answer, out.weights
            )
            value += where(answer < 0.0, 0.0, answered)
            product *= where(answer < 0.0, 1.0, weight_sum)
            bound *= end - first
            if bound > LARGEST_PRODUCT:
                value, product, bound = value - log(product), spread(1.0), 1.0
            if not with_gradient:
                continue
            share = where(answer < 0.0, 0.0, 1.0 / weight_sum)
            for alternative in range(first, end):
                surprise = where(absolute(answer - (alternative - first)) < 0.5, 1.0, 0.0)
                surprise -= share * load(out.weights, alternative)
                for term in range(logits.first_term[alternative], logits.first_term[alternative + 1]):
                    row = logits.parameter[term]
                    if row != FIXED:
                        change = surprise * load(panel.features, slot, logits.column[term])
                        store(load(gradient, tile, row) + change, gradient, tile, row)
        value -= log(product)
        store(value, out.log_likelihoods, tile)
        result += total(value)
        if with_gradient:
            for parameter in range(coefficients.shape[1]):
                cut_off = absolute(load(coefficients, tile, parameter) - load(out.clipped, 0, parameter)) > 0.0
                store(where(cut_off, 0.0, load(gradient, tile, parameter)), gradient, tile, parameter)
    return result


@helper
def clip(panel: Panel, coefficient: Lanes, parameter: int) -> Lanes:
    return minimum(maximum(coefficient, panel.lower[parameter]), panel.upper[parameter])

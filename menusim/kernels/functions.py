"""Elementary functions of lanes, accurate to a few float32 roundings."""

import math

from menusim.kernels.compile import helper
from menusim.kernels.lanes import Lanes, absolute, low_bits_as_exponent, split_exponent, where

LOG_2 = math.log(2.0)
# Adding this rounds to a whole number, and leaves that number plus the exponent's bias in the low bits.
ROUNDER = 1.5 * 2**23 + 127
EXP_LIMIT = 88.0


@helper
def maximum(value: Lanes, floor: Lanes) -> Lanes:
    """A NaN in `value` stays NaN."""
    return where(value < floor, floor, value)


@helper
def minimum(value: Lanes, ceiling: Lanes) -> Lanes:
    """A NaN in `value` stays NaN."""
    return where(value > ceiling, ceiling, value)


@helper
def exp(x: Lanes) -> Lanes:
    """Exactly 0 below -88, and exp(88) above 88."""
    x = minimum(maximum(x, -EXP_LIMIT), EXP_LIMIT)
    rounded = x * (1 / LOG_2) + ROUNDER
    rest = x - (rounded - ROUNDER) * LOG_2
    # A least-squares fit of the relative error on [-log(2) / 2, log(2) / 2].
    series = 0.16668115 + rest * (0.04189877 + rest * 0.00826153)
    series = 1.0 + rest * (0.99999953 + rest * (0.49999141 + rest * series))
    return series * low_bits_as_exponent(rounded)


@helper
def log(x: Lanes) -> Lanes:
    """For positive, finite values. It gives about -88 for 0, and 89 for infinity or NaN."""
    mantissa, exponent = split_exponent(x)
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    square = ratio * ratio
    return exponent * LOG_2 + ratio * (2.0 + square * (2 / 3 + square * (2 / 5 + square * (2 / 7))))


@helper
def log_add_exp(left: Lanes, right: Lanes) -> Lanes:
    """log(exp(left) + exp(right)) for finite values of any size."""
    return maximum(left, right) + log(1.0 + exp(-absolute(left - right)))

"""Forecasts of a till's last periods from the earlier ones, before and after calibration."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from menusim.core.arrays import Floats, Ints
from menusim.forecast.till.panel import TINY, totals_by
from menusim.forecast.till.sales import Till
from menusim.forecast.till.scales import price_moves
from menusim.forecast.till.surrogate import Surrogate

# One period in this many is left out.
PERIODS_FOR_EACH_LEFT_OUT, MOST_LEFT_OUT = 4, 13
SIZE_ROUNDS = 10


@dataclass(frozen=True)
class BackTestPoint:
    """Units in all stores together."""

    period: str
    item: str
    actual: float
    before: float
    after: float


@dataclass(frozen=True)
class BackTest:
    """An error is the sum of the points' misses, as a part of the actual units."""

    periods: tuple[str, ...]
    error_before: float
    error_after: float
    points: tuple[BackTestPoint, ...]


def levels_in(till: Till, price_effects: Floats) -> Floats:
    """[offer]: units for each customer or order without these effects on their logs. Without traffic, only a mix."""
    factors, sold = till.known * np.exp(price_effects), till.units.sum(axis=0)
    if till.traffic is not None:
        return np.asarray(sold / (till.traffic @ factors))
    levels = sold
    for _ in range(SIZE_ROUNDS):
        levels = sold / ((till.units.sum(axis=1) / (factors @ levels + TINY)) @ factors)
    return np.asarray(levels)


def back_test(
    till: Till, before: Floats, surrogate: Surrogate, learn: Callable[[Till, Ints], Callable[[Floats], Floats]]
) -> BackTest | None:
    """None with too few periods.

    `before` is the survey's forecast for each cell, and `learn` finds, from some sales of some offers, how moves of
    their prices are perceived.
    """
    periods = np.unique(till.periods)
    left_out = periods[len(periods) - min(len(periods) // PERIODS_FOR_EACH_LEFT_OUT, MOST_LEFT_OUT) :]
    is_late = np.isin(till.periods, left_out)
    is_kept = till.units[~is_late].sum(axis=0) > 0
    early, late, kept = till.on(~is_late).of(is_kept), till.on(is_late).of(is_kept), np.flatnonzero(is_kept)
    if not late.units.any():
        return None
    effects = surrogate.of(kept)(learn(early, kept)(price_moves(till, till.usual_prices)[:, kept]))
    after = levels_in(early, effects[~is_late]) * np.exp(effects[is_late])
    forecasts = (_sized(late, each) for each in (before[is_late][:, kept], after))
    totals = np.stack([totals_by(late.periods, each)[left_out] for each in (late.units, *forecasts)], axis=-1)
    names = tuple(till.period_names[period] for period in left_out)
    points = tuple(
        BackTestPoint(period, offer, *numbers)
        for period, of_period in zip(names, totals.tolist(), strict=True)
        for offer, numbers in zip(late.offers, of_period, strict=True)
    )
    errors = np.abs(totals[..., 1:] - totals[..., :1]).sum(axis=(0, 1)) / totals[..., 0].sum()
    return BackTest(names, float(errors[0]), float(errors[1]), points)


def _sized(till: Till, levels: Floats) -> Floats:
    """Units. Without traffic, each occasion is given its actual total, so that only the mix is forecast."""
    levels = levels * till.known
    sizes = till.units.sum(axis=1) / (levels.sum(axis=1) + TINY) if till.traffic is None else till.traffic
    return np.asarray(levels * sizes[:, None])

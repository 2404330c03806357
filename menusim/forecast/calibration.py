"""Shifts each item's appeal until the forecast matches known sales."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from menusim.core.arrays import Floats, Ints
from menusim.core.errors import InputError, Problem
from menusim.core.names import quoted
from menusim.core.running import Run
from menusim.forecast.market import Market
from menusim.forecast.prices import Prices, check_items, price_array
from menusim.models.fit import Fit

# "orders": the share of customers who order each item. "mix": units sold, of which only the proportions count.
Basis = Literal["orders", "mix"]

MAX_ROUNDS = 80
MEMORY = 12
LARGEST_STEP = 2.0
LARGEST_OFFSET = 25.0
FULLEST = 0.95  # of a share or a section, since no finite utility fills one
TOLERANCE = 2e-4  # in log odds
# Shares that a menu rule ties together seldom add up exactly as they are typed.
ROUNDING_OF_SHARES = 0.002


@dataclass(frozen=True)
class KnownSales:
    """Sales of some or all items, and the prices that they were made at."""

    sales: Mapping[str, float]
    basis: Basis = "orders"
    prices: Prices = field(default_factory=dict)


def calibrate(fit: Fit, known: KnownSales, run: Run | None = None) -> Floats:
    """[item]: what to add to everyone's utilities. It is 0 for items whose sales are unknown."""
    prices = price_array(fit, known.prices)
    _check(fit, known, prices)
    items = np.array([fit.menu.position[name] for name in known.sales])
    market = Market(fit, run=run)

    def shares_with(shift: Floats) -> Floats:
        return market.shifted(_spread(shift, items, len(prices))).shares(prices).value.take(items)

    shift = np.zeros(len(items))
    shares = shares_with(shift)
    target = np.array(list(known.sales.values()), dtype=float)
    if known.basis == "mix":
        target = _as_shares(fit, items, target, float(shares.sum()))
    history: list[tuple[Floats, Floats]] = []
    closest = np.inf, shift, shares
    for _ in range(MAX_ROUNDS):
        gap = _log_odds(target) - _log_odds(shares)
        if np.abs(gap).max() < closest[0]:
            closest = np.abs(gap).max(), shift, shares
        if closest[0] < TOLERANCE:
            break
        history = [*history[-MEMORY:], (shift, gap)]
        shift = np.clip(shift + _anderson_step(history), -LARGEST_OFFSET, LARGEST_OFFSET)
        shares = shares_with(shift)
    _, shift, shares = closest
    misses = np.abs(shares - target)
    if misses.max() > ROUNDING_OF_SHARES:
        name = quoted(fit.menu.names[items[misses.argmax()]])
        message = (
            f"No customers who keep the menu's rules could buy these amounts. The furthest off is {name}, at "
            f"{shares[misses.argmax()]:.1%} against {target[misses.argmax()]:.1%}. Check it and its section."
        )
        raise InputError(Problem(message, field="sales"))
    return _spread(shift, items, len(prices))


def _check(fit: Fit, known: KnownSales, prices: Floats) -> None:
    check_items(fit.menu, known.sales, "sales", keyed=True)
    if len(known.sales) < (2 if known.basis == "mix" else 1):
        raise InputError(Problem("Give the share of one item or more, or the units of two or more.", field="sales"))
    problems = []
    for name, amount in known.sales.items():
        parent = fit.menu.items[fit.menu.position[name]].requires
        if np.isnan(prices[fit.menu.position[name]]):
            fault = "is off the menu at these prices, so it has no sales"
        elif not 0 < amount < np.inf:
            fault = "needs sales above 0. Leave it out, or take it off the menu"
        elif known.basis == "orders" and amount >= 1:
            fault = "needs a share below 100%"
        elif parent and parent in known.sales and amount >= known.sales[parent]:
            fault = f"must sell less than {quoted(parent)}, which it requires"
        else:
            continue
        problems.append(Problem(f"{quoted(name)} {fault}.", field=f"sales.{name}"))
    if problems:
        raise InputError(problems)


def _as_shares(fit: Fit, items: Ints, units: Floats, total: float) -> Floats:
    """Shares in the proportions of the units. They add up to what the model expects, if the menu's limits allow."""
    mix = units / units.max()
    scales = [total / mix.sum(), FULLEST]
    for limit in fit.menu.limits:
        picked = mix[np.isin(items, fit.menu.picks(limit.section))].sum()
        if limit.maximum and picked:
            scales.append(limit.maximum * (1.0 if limit.minimum == limit.maximum else FULLEST) / picked)
    return np.asarray(mix * min(scales))


def _anderson_step(history: list[tuple[Floats, Floats]]) -> Floats:
    """The gap alone is a safe but slow step. Anderson's method corrects it by how the last steps moved the gap."""
    shifts, gaps = (np.array(column) for column in zip(*history, strict=True))
    moves, responses = np.diff(shifts, axis=0).T, np.diff(gaps, axis=0).T
    step = gaps[-1] - (moves + responses) @ np.linalg.lstsq(responses, gaps[-1], rcond=1e-6)[0]
    return np.asarray(step * LARGEST_STEP / max(np.abs(step).max(), LARGEST_STEP))


def _spread(shift: Floats, items: Ints, count: int) -> Floats:
    offsets = np.zeros(count)
    offsets[items] = shift
    return offsets


def _log_odds(shares: Floats) -> Floats:
    shares = np.clip(shares, 1e-12, 1 - 1e-7)
    return np.asarray(np.log(shares / (1 - shares)))

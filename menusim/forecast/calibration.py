"""Shifts each offer's appeal until the forecast matches known sales."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from menusim.core.arrays import Floats, Ints
from menusim.core.errors import InputError, Problem, refusal
from menusim.core.names import position_of, quoted
from menusim.core.running import Run
from menusim.forecast.market import Market
from menusim.forecast.pick_one.products import Lineup, product_scenario
from menusim.forecast.prices import Prices, check_items, menu_scenario
from menusim.models.fit import Fit
from menusim.models.pick_one.predictor import Rule, pick_one_predictor
from menusim.models.scenario import Scenario
from menusim.study.menu import Menu

# "orders": the share of customers who take each offer. "mix": units sold, of which only the proportions count.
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
    """Sales of some or all offers, and where they were made: at a menu's `prices`, or among a `lineup` of products."""

    sales: Mapping[str, float]
    basis: Basis = "orders"
    prices: Prices = field(default_factory=dict)
    lineup: Lineup | None = None


@dataclass(frozen=True)
class Calibration:
    offsets: dict[str, float]  # for each offer whose sales are known, what is added to everyone's utility of it


def calibrate(fit: Fit, known: KnownSales, run: Run | None = None, rule: Rule = "draws") -> Calibration:
    scenario = _scenario(fit, known)
    items = _checked_positions(scenario, known, fit.menu_if_any)
    market, names = Market(fit, run=run), [scenario.names[item] for item in items]

    def shares_with(shift: Floats) -> Floats:
        return market.adjusted(dict(zip(names, shift, strict=True)), rule).demand(scenario).value.take(items)

    shift = np.zeros(len(items))
    shares = shares_with(shift)
    target = np.array(list(known.sales.values()), dtype=float)
    if known.basis == "mix":
        target = _as_shares(fit.menu_if_any, items, target, float(shares.sum()))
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
        name = quoted(names[misses.argmax()])
        message = (
            f"No customers could buy these amounts of what is on offer. The furthest off is {name}, at "
            f"{shares[misses.argmax()]:.1%} against {target[misses.argmax()]:.1%}. Check it and its rivals."
        )
        raise InputError(Problem(message, field="sales"))
    return Calibration(dict(zip(names, shift.tolist(), strict=True)))


def _scenario(fit: Fit, known: KnownSales) -> Scenario:
    if known.lineup:
        return product_scenario(pick_one_predictor(fit).coding, known.lineup, "lineup.")
    if fit.kind == "pick-one":
        raise refusal("Give the products that were on the market when these sales were made.", "lineup")
    return menu_scenario(fit, known.prices)


def _checked_positions(scenario: Scenario, known: KnownSales, menu: Menu | None) -> Ints:
    """Where each offer of the known sales is in the scenario."""
    if menu:
        check_items(menu, known.sales, "sales", keyed=True)
    if len(known.sales) < (2 if known.basis == "mix" else 1):
        raise refusal("Give the share of one item or more, or the units of two or more.", "sales")
    positions = [
        position_of(name, scenario.names, "in the market that was sold in", f"sales.{name}") for name in known.sales
    ]
    problems = []
    for at, (name, amount) in zip(positions, known.sales.items(), strict=True):
        parent = menu.items[at].requires if menu else None
        if not scenario.available[at]:
            fault = f"is off the {'menu at these prices' if menu else 'market'}, so it has no sales"
        elif positions.count(at) > 1:
            fault = "is named twice"
        elif not 0 < amount < np.inf:
            fault = "needs sales above 0. Leave it out, or take it off"
        elif known.basis == "orders" and amount >= 1:
            fault = "needs a share below 100%"
        elif parent and parent in known.sales and amount >= known.sales[parent]:
            fault = f"must sell less than {quoted(parent)}, which it requires"
        else:
            continue
        problems.append(Problem(f"{quoted(name)} {fault}.", field=f"sales.{name}"))
    if problems:
        raise InputError(problems)
    return np.array(positions)


def _as_shares(menu: Menu | None, items: Ints, units: Floats, total: float) -> Floats:
    """Shares in the proportions of the units. They add up to what the model expects, if the menu's limits allow."""
    mix = units / units.max()
    scales = [total / mix.sum(), FULLEST]
    for limit, picks in [(each, menu.picks(each.section)) for each in menu.limits] if menu else []:
        picked = mix[np.isin(items, picks)].sum()
        if limit.maximum and picked:
            scales.append(limit.maximum * (1.0 if limit.minimum == limit.maximum else FULLEST) / picked)
    return np.asarray(mix * min(scales))


def _anderson_step(history: list[tuple[Floats, Floats]]) -> Floats:
    """The gap alone is a safe but slow step. Anderson's method corrects it by how the last steps moved the gap."""
    shifts, gaps = (np.array(column) for column in zip(*history, strict=True))
    moves, responses = np.diff(shifts, axis=0).T, np.diff(gaps, axis=0).T
    step = gaps[-1] - (moves + responses) @ np.linalg.lstsq(responses, gaps[-1], rcond=1e-6)[0]
    return np.asarray(step * LARGEST_STEP / max(np.abs(step).max(), LARGEST_STEP))


def _log_odds(shares: Floats) -> Floats:
    shares = np.clip(shares, 1e-12, 1 - 1e-7)
    return np.asarray(np.log(shares / (1 - shares)))

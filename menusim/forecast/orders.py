"""Whole orders by item name: their sizes, the likeliest ones, pairs, and the chance of at least one of a set."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from menusim.core.arrays import Bools, Floats
from menusim.core.errors import InputError, Problem
from menusim.forecast import baskets
from menusim.forecast.figures import Figure, figures
from menusim.forecast.market import Uncertain
from menusim.forecast.prices import Prices, check_items
from menusim.forecast.simulator import Simulator, Source, as_simulator
from menusim.models.fit import Fit
from menusim.models.scenario import Scenario

MAX_LISTED = 50
# Each set adds a pass over the menu to one compiled question, so long lists are asked in parts.
SETS_AT_ONCE = 64
INDEPENDENT = "This model does not forecast whole orders, so reach assumes that a person picks each item separately."


@dataclass(frozen=True)
class ItemsShare:
    items: tuple[str, ...]
    share: Figure  # of customers


@dataclass(frozen=True)
class Orders:
    sizes: tuple[Figure, ...]  # the shares of customers with 0, 1, ... 9 items, and with more
    baskets: tuple[ItemsShare, ...]  # orders of exactly these items, the likeliest first
    pairs: tuple[ItemsShare, ...]  # orders with both items, the likeliest first
    at_least_one: tuple[ItemsShare, ...]  # orders with any of these items, for each set that was asked for
    source: Source


def forecast_orders(
    subject: Fit | Simulator,
    prices: Prices | None = None,
    *,
    base: Prices | None = None,
    sets: Sequence[Sequence[str]] = (),
    count: int = 10,
) -> Orders:
    """Needs a basket fit. `count` is how many baskets and pairs to list."""
    simulator = as_simulator(subject)
    menu = simulator.menu
    scenarios = simulator.scenario(prices), simulator.scenario(base, "base")
    (market, now), (base_market, before) = ((simulator.market.under(each), each.prices) for each in scenarios)
    if not 1 <= count <= MAX_LISTED:
        raise InputError(Problem(f"List from 1 to {MAX_LISTED} baskets.", field="count"))
    if len(sets) > MAX_LISTED or not all(sets):
        raise InputError(Problem(f"Give at most {MAX_LISTED} sets, each with an item or more.", field="sets"))
    check_items(menu, [name for names in sets for name in names], "sets")

    def named(groups: Sequence[Sequence[int]], shares: Uncertain, base_shares: Uncertain) -> tuple[ItemsShare, ...]:
        found = zip(groups, figures(shares, base_shares), strict=True)
        return tuple(ItemsShare(tuple(menu.names[item] for item in items), share) for items, share in found)

    sizes = figures(baskets.order_sizes(market, now), baskets.order_sizes(base_market, before))
    orders, pairs = baskets.likeliest(market, now, count)
    contents = np.array([np.isin(np.arange(len(menu)), items) for items in orders.items], dtype=bool)
    asked = [sorted({menu.position[name] for name in names}) for names in sets]
    return Orders(
        tuple(sizes),
        named(orders.items, orders.shares, baskets.basket_shares(base_market, before, contents))
        if orders.items
        else (),
        named(pairs.items, pairs.shares, baskets.together(base_market, before, pairs.items)) if pairs.items else (),
        named(asked, baskets.at_least_one(market, now, asked), baskets.at_least_one(base_market, before, asked))
        if asked
        else (),
        simulator.source,
    )


def reach(simulator: Simulator, scenario: Scenario, sets: Sequence[Bools]) -> Uncertain:
    """[set]: the share of customers who order at least one of its items. It is exact for a basket fit."""
    market = simulator.market
    of_some = _exact_reach if baskets.forecasts_baskets(market) else _independent_reach
    parts = []
    for first in range(0, len(sets), SETS_AT_ONCE):
        simulator.run.progress(first / len(sets), "Forecasting")
        parts.append(of_some(simulator, scenario, np.array(sets[first : first + SETS_AT_ONCE])))
    return Uncertain(np.hstack([part.value for part in parts]), np.hstack([part.replicates for part in parts]))


def _exact_reach(simulator: Simulator, scenario: Scenario, sets: Bools) -> Uncertain:
    return baskets.at_least_one(
        simulator.market.under(scenario), scenario.prices, [np.flatnonzero(items).tolist() for items in sets]
    )


def _independent_reach(simulator: Simulator, scenario: Scenario, sets: Bools) -> Uncertain:
    """Picks from a section that allows only one exclude each other, so their chances add."""
    menu, market = simulator.menu, simulator.market
    rivals = np.eye(len(menu), dtype=np.float32)
    for picks in (menu.picks(limit.section) for limit in menu.limits if limit.maximum == 1):
        rivals[picks] = 0
        rivals[picks[0], picks] = 1
    sums = [rows[rows.any(axis=1)] for rows in (rivals * items for items in sets)]

    demand = market.personal_demand(scenario)

    def of_draw(draw: int) -> Floats:
        chances = demand(draw)[: len(menu)]
        return np.array([1 - np.maximum(1 - rows @ chances, 0).prod(axis=0) for rows in sums])

    return market.average(of_draw)

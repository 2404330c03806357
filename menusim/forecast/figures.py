"""The numbers that the simulator reports, each with a 90% interval for the population."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from menusim.core.arrays import Floats
from menusim.forecast.market import Uncertain

Objective = Literal["revenue", "profit"]
SMALLEST_SHARE = 1e-12


@dataclass(frozen=True)
class Figure:
    """A forecast, the same forecast at the base prices, and the change between them."""

    value: float
    lower: float
    upper: float
    base: float
    change: float
    change_lower: float
    change_upper: float
    # There is a change, but its interval includes no change.
    within_noise: bool


def figures(now: Uncertain, base: Uncertain) -> list[Figure]:
    """One for each entry of two forecasts from the same market."""
    change = now - base
    lower, upper = change.interval()
    within_noise = (change.value != 0) & (lower <= 0) & (upper >= 0)
    columns = now.value, *now.interval(), base.value, change.value, lower, upper, within_noise
    return [Figure(*row) for row in zip(*(np.ravel(column).tolist() for column in columns), strict=True)]


def scaled(figure: Figure, factor: float) -> Figure:
    numbers = {name: value * factor for name, value in vars(figure).items() if name != "within_noise"}
    return Figure(**numbers, within_noise=figure.within_noise)


@dataclass(frozen=True)
class Totals:
    """A customer is anyone who sees the menu, whether or not they order. Profit needs a cost for every item."""

    revenue: Figure
    profit: Figure | None
    units: Figure
    orders: Figure
    revenue_per_customer: Figure
    profit_per_customer: Figure | None
    items_per_order: Figure  # among those who order
    empty_order_rate: Figure


@dataclass(frozen=True, eq=False)
class Sales:
    """What one customer buys at some prices. Costs are NaN where unknown."""

    prices: Floats
    costs: Floats
    shares: Uncertain  # [item + 1]: each item, then the empty order

    @property
    def has_costs(self) -> bool:
        return not np.isnan(self.costs[~np.isnan(self.prices)]).any()

    def margins(self, objective: Objective) -> Floats:
        return margins(self.prices, self.costs, objective)

    def by_item(self, factors: Floats | float = 1.0) -> Uncertain:
        return self.shares.map(lambda shares: shares[..., :-1] * factors)

    def summed(self) -> Uncertain:
        """[5]: revenue, profit, units, items per order and the empty-order rate."""
        per_unit = np.stack([self.margins("revenue"), self.margins("profit"), np.ones(len(self.prices))], axis=1)

        def summarise(shares: Floats) -> Floats:
            sums, empty = shares[..., :-1] @ per_unit, shares[..., -1:]
            # An order holds at least one item, also where so few order that rounding decides the ratio.
            order_size = np.clip(sums[..., -1:] / np.maximum(1 - empty, SMALLEST_SHARE), 1, len(self.prices))
            return np.concatenate([sums, order_size, empty], axis=-1)

        return self.shares.map(summarise)


def margins(prices: Floats, costs: Floats, objective: Objective) -> Floats:
    """What the sale of each item brings, and 0 where it is off the menu."""
    return np.nan_to_num(prices - costs if objective == "profit" else prices)


def totals(now: Sales, base: Sales, customers: float) -> Totals:
    def with_orders(sums: Floats) -> Floats:
        return np.concatenate([sums, np.maximum(1 - sums[..., -1:], 0)], axis=-1)

    revenue, profit, units, order_size, empty, orders = figures(
        *(each.summed().map(with_orders) for each in (now, base))
    )
    has_costs = now.has_costs and base.has_costs
    return Totals(
        revenue=scaled(revenue, customers),
        profit=scaled(profit, customers) if has_costs else None,
        units=scaled(units, customers),
        orders=scaled(orders, customers),
        revenue_per_customer=revenue,
        profit_per_customer=profit if has_costs else None,
        items_per_order=order_size,
        empty_order_rate=empty,
    )

"""The numbers that the simulator reports, each with a 90% interval for the population."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from menusim.core.arrays import Floats
from menusim.core.names import name_key
from menusim.forecast.market import Uncertain
from menusim.models.scenario import Objective as Objective
from menusim.models.scenario import Scenario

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


def figures(now: Uncertain, base: Uncertain, *, factors: Floats | float = 1.0) -> list[Figure]:
    """One for each entry of two forecasts from the same market, times positive `factors`."""
    change = now - base
    lower, upper = change.interval()
    within_noise = (change.value != 0) & (lower <= 0) & (upper >= 0)
    numbers = now.value, *now.interval(), base.value, change.value, lower, upper
    columns = *(factors * each for each in numbers), within_noise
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


@dataclass(frozen=True)
class Result:
    """Of one offer, or of all ours. Revenue needs a price, and profit a cost too."""

    share: Figure  # of customers, from 0 to 1
    units: Figure
    revenue: Figure | None
    profit: Figure | None


class Takings(NamedTuple):
    """What an average customer brings, each as [case]. An amount of money is NaN where it is unknown."""

    units: Uncertain
    revenue: Uncertain
    profit: Uncertain


@dataclass(frozen=True, eq=False)
class Sales:
    """What an average customer buys in a scenario."""

    scenario: Scenario
    shares: Uncertain  # [offer + 1]: each offer, then taking nothing

    @property
    def prices(self) -> Floats:
        return self.scenario.prices

    def margins(self, objective: Objective) -> Floats:
        """What the sale of each offer brings us, and 0 where that is unknown."""
        return np.nan_to_num(self.scenario.our_margins(objective))

    def by_offer(self, factors: Floats | float = 1.0) -> Uncertain:
        return self.shares.map(lambda shares: shares[..., :-1] * factors)

    @property
    def nothing(self) -> Uncertain:
        """[1]: the share who take nothing."""
        return self.shares.take([-1])

    def of_offers(self) -> Takings:
        margins = self.scenario.margins
        return Takings(self.by_offer(), self.by_offer(margins("revenue")), self.by_offer(margins("profit")))

    def of_ours(self) -> Takings:
        """Our offers together, as one case."""
        scenario = self.scenario

        def summed(per_unit: Floats) -> Uncertain:
            return self.shares.map(lambda shares: shares[..., :-1] @ per_unit[:, None])

        money = (summed(scenario.our_margins(objective)) for objective in ("revenue", "profit"))
        return Takings(summed(scenario.ours.astype(float)), *money)


def side_by_side(parts: Sequence[Uncertain]) -> Uncertain:
    """Joined on the last axis, with 0 for what is unknown. One pass then finds all their intervals."""
    values, replicates = zip(*((part.value, part.replicates) for part in parts), strict=True)
    return Uncertain(*(np.nan_to_num(np.concatenate(each, axis=-1), copy=False) for each in (values, replicates)))


def results(now: Takings, base: Takings, customers: float) -> list[Result]:
    """One for each case."""
    cases = len(now.units.value)
    has_revenue, has_profit = ~np.isnan([now.revenue.value + base.revenue.value, now.profit.value + base.profit.value])
    factors = np.repeat([1, customers, customers, customers], cases)
    found = figures(side_by_side([now.units, *now]), side_by_side([base.units, *base]), factors=factors)
    return [
        Result(share, units, revenue if has_revenue[case] else None, profit if has_profit[case] else None)
        for case, (share, units, revenue, profit) in enumerate(found[case::cases] for case in range(cases))
    ]


def matched(values: Uncertain, names: Sequence[str], wanted: Sequence[str]) -> Uncertain:
    """[offer] of one scenario as the offers of another, by name, with 0 for those that it lacks."""
    if names == wanted:
        return values
    position = {name_key(name): at for at, name in enumerate(names)}
    places = np.array([position.get(name_key(name), -1) for name in wanted])
    return values.map(lambda each: np.where(places >= 0, each[..., places], 0.0))


def offer_results(now: Sales, base: Sales, customers: float) -> list[Result]:
    """One for each offer of `now`."""
    before = Takings(*(matched(each, base.scenario.names, now.scenario.names) for each in base.of_offers()))
    return results(now.of_offers(), before, customers)


def offer_shares(now: Sales, base: Sales) -> tuple[Figure, ...]:
    return tuple(figures(now.by_offer(), matched(base.by_offer(), base.scenario.names, now.scenario.names)))


def our_result(now: Sales, base: Sales, customers: float) -> Result:
    return results(now.of_ours(), base.of_ours(), customers)[0]


def totals(now: Sales, base: Sales, customers: float) -> Totals:
    after, before = now.of_ours(), base.of_ours()
    units, revenue, profit, order_size, empty, orders = figures(
        side_by_side([*after, *_orders(now, after.units)]), side_by_side([*before, *_orders(base, before.units)])
    )
    has_costs = not np.isnan(after.profit.value + before.profit.value).any()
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


def _orders(sales: Sales, units: Uncertain) -> tuple[Uncertain, Uncertain, Uncertain]:
    """The items in an order, the share of customers who order nothing, and the share who order."""
    ordering = sales.nothing.map(lambda nothing: np.maximum(1 - nothing, 0))

    def size(units: Floats, ordering: Floats) -> Floats:
        # An order holds at least one item, also where so few order that rounding decides the ratio.
        return np.clip(units / np.maximum(ordering, SMALLEST_SHARE), 1, len(sales.prices))

    sizes = Uncertain(size(units.value, ordering.value), size(units.replicates, ordering.replicates))
    return sizes, sales.nothing, ordering

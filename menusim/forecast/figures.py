"""The numbers that the simulator reports, each with a 90% interval for the population."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from menusim.core.arrays import Floats
from menusim.core.names import name_key
from menusim.forecast.market import Uncertain
from menusim.models.predictor import Rows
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
    """A customer is anyone who sees the menu, whether or not they order. Profit needs a cost for all our items.

    All but `rival_share` cover our items alone, and money is after discounts.
    """

    revenue: Figure
    profit: Figure | None
    units: Figure
    orders: Figure
    revenue_per_customer: Figure
    profit_per_customer: Figure | None
    items_per_order: Figure  # among those who order
    empty_order_rate: Figure
    discounts: Figure | None = None  # the money given away, if the menu has any
    # If the menu has rivals: the share of customers who order any of our items, and any of theirs.
    our_share: Figure | None = None
    rival_share: Figure | None = None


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
    shares: Uncertain  # [row], as `rows` lays them out

    @property
    def prices(self) -> Floats:
        return self.scenario.prices

    def margins(self, objective: Objective) -> Floats:
        """What the sale of each offer brings us, and 0 where that is unknown."""
        return np.nan_to_num(self.scenario.our_margins(objective))

    @property
    def rows(self) -> Rows:
        offers, menu = len(self.scenario.names), self.scenario.menu
        return replace(Rows.of(menu), offers=offers) if menu else Rows(offers)

    def by_offer(self, factors: Floats | float = 1.0) -> Uncertain:
        """The units of each."""
        units = self.rows.units
        return self.shares.map(lambda shares: shares[..., units] * factors)

    @property
    def buyers(self) -> Uncertain:
        """[offer]: the share who take at least one."""
        buyers = self.rows.buyers
        return self.shares.map(lambda shares: shares[..., buyers])

    @property
    def nothing(self) -> Uncertain:
        """[1]: the share who take nothing."""
        return self.shares.take([-1])

    def values(self, per_unit: Floats) -> Floats:
        """[row]: the factors on `shares` that add up an amount for each unit, less the discounts on our offers."""
        rows = self.rows
        values = np.zeros(len(rows))
        values[rows.units] = per_unit
        if rows.has_discounts:
            values[rows.reductions] = -1.0 * self.scenario.ours
        return values

    def total(self, values: Floats) -> Uncertain:
        """[1]"""
        return self.shares.map(lambda shares: shares @ values[:, None])

    def of_offers(self) -> Takings:
        rows, money = self.rows, [self.by_offer(self.scenario.margins(each)) for each in ("revenue", "profit")]
        if rows.has_discounts:
            money = [each - self.shares.map(lambda shares: shares[..., rows.reductions]) for each in money]
        return Takings(self.by_offer(), *money)

    def of_ours(self) -> Takings:
        """Our offers together, as one case."""
        scenario = self.scenario
        money = (self.total(self.values(scenario.our_margins(objective))) for objective in ("revenue", "profit"))
        return Takings(self.total(np.maximum(self.values(scenario.ours.astype(float)), 0)), *money)


def side_by_side(parts: Sequence[Uncertain]) -> Uncertain:
    """Joined on the last axis, with 0 for what is unknown. One pass then finds all their intervals."""
    values, replicates = zip(*((part.value, part.replicates) for part in parts), strict=True)
    return Uncertain(*(np.nan_to_num(np.concatenate(each, axis=-1), copy=False) for each in (values, replicates)))


def results(
    now: Takings, base: Takings, customers: float, buyers: tuple[Uncertain, Uncertain] | None = None
) -> list[Result]:
    """One for each case. Without `buyers`, now and in the base, nobody takes more than one unit."""
    shares, base_shares = buyers or (now.units, base.units)
    cases = len(now.units.value)
    has_revenue, has_profit = ~np.isnan([now.revenue.value + base.revenue.value, now.profit.value + base.profit.value])
    factors = np.repeat([1, customers, customers, customers], cases)
    found = figures(side_by_side([shares, *now]), side_by_side([base_shares, *base]), factors=factors)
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
    return results(now.of_offers(), before, customers, _buyers(now, base))


def offer_shares(now: Sales, base: Sales) -> tuple[Figure, ...]:
    return tuple(figures(*_buyers(now, base)))


def _buyers(now: Sales, base: Sales) -> tuple[Uncertain, Uncertain]:
    return now.buyers, matched(base.buyers, base.scenario.names, now.scenario.names)


def our_result(now: Sales, base: Sales, customers: float) -> Result:
    return results(now.of_ours(), base.of_ours(), customers)[0]


def totals(now: Sales, base: Sales, customers: float) -> Totals:
    after, before, rows = now.of_ours(), base.of_ours(), now.rows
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
        discounts=scaled(figures(_given_away(now), _given_away(base))[0], customers) if rows.has_discounts else None,
        our_share=orders if rows.has_rivals else None,
        rival_share=figures(_rival_share(now), _rival_share(base))[0] if rows.has_rivals else None,
    )


def _given_away(sales: Sales) -> Uncertain:
    return sales.total(np.abs(sales.values(np.zeros(len(sales.prices)))))


def _rival_share(sales: Sales) -> Uncertain:
    return sales.shares.take([sales.rows.none_of_rivals]).map(lambda none: np.maximum(1 - none, 0))


def _orders(sales: Sales, units: Uncertain) -> tuple[Uncertain, Uncertain, Uncertain]:
    """Of our items: how many an order holds, the share of customers who order none, and the share who order."""
    menu, none = sales.scenario.menu, sales.shares.take([sales.rows.none_of_ours])
    largest = len(sales.prices) * (int(menu.max_quantities.max()) if menu else 1)
    ordering = none.map(lambda nothing: np.maximum(1 - nothing, 0))

    def size(units: Floats, ordering: Floats) -> Floats:
        # An order holds at least one item, also where so few order that rounding decides the ratio.
        return np.clip(units / np.maximum(ordering, SMALLEST_SHARE), 1, largest)

    sizes = Uncertain(size(units.value, ordering.value), size(units.replicates, ordering.replicates))
    return sizes, none, ordering

"""One scenario for each group of a respondent variable."""

from dataclasses import dataclass
from typing import NamedTuple

from menusim.forecast.figures import Figure, Sales, Totals, offer_shares, totals
from menusim.forecast.offering import offering
from menusim.forecast.prices import Prices
from menusim.forecast.segments import BaseSize, base_size
from menusim.forecast.simulator import Simulator, Source
from menusim.forecast.source import EVERYONE_ALIKE
from menusim.forecast.what_if import CUSTOMERS, check_customers
from menusim.models.fit import Fit
from menusim.models.scenario import Scenario


@dataclass(frozen=True)
class GroupForecast:
    group: str
    base_size: BaseSize
    totals: Totals  # for the group's part of the customers
    shares: tuple[Figure, ...]  # one for each item of the split


@dataclass(frozen=True)
class Split:
    variable: str
    items: tuple[str, ...]
    groups: tuple[GroupForecast, ...]
    source: Source


class GroupSales(NamedTuple):
    group: str
    base_size: BaseSize
    now: Sales
    base: Sales


def group_sales(simulator: Simulator, variable: str, now: Scenario, base: Scenario) -> list[GroupSales]:
    """For each group of the simulator's segment, apart from any that are too small to show."""
    market, members = simulator.market, simulator.groups(variable)
    after, before = (market.split(each, list(members.values())) for each in (now, base))
    return [
        GroupSales(label, base_size(market.weights, who), Sales(now, shares), Sales(base, base_shares))
        for (label, who), shares, base_shares in zip(members.items(), after, before, strict=True)
    ]


def split_source(simulator: Simulator) -> Source:
    return simulator.source.warning(*[EVERYONE_ALIKE] * (simulator.market.people == 1))


def split_by(
    subject: Fit | Simulator,
    variable: str,
    prices: Prices | None = None,
    *,
    base: Prices | None = None,
    customers: float = CUSTOMERS,
) -> Split:
    """Splits the simulator's segment. The groups add up to it, apart from any that are too small to show."""
    simulator = offering(subject, prices=prices, base=base)
    check_customers(customers)
    groups = tuple(
        GroupForecast(group, size, totals(now, before, customers * size.weighted_share), offer_shares(now, before))
        for group, size, now, before in group_sales(
            simulator, variable, simulator.scenario(prices), simulator.scenario(base, "base")
        )
    )
    return Split(variable, simulator.menu.names, groups, split_source(simulator))

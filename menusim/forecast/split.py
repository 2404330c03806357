"""One scenario for each group of a respondent variable."""

from dataclasses import dataclass, replace

from menusim.forecast.figures import Figure, Sales, Totals, figures, totals
from menusim.forecast.prices import Prices, price_array
from menusim.forecast.segments import BaseSize, base_size, groups_within
from menusim.forecast.simulator import EVERYONE_ALIKE, Simulator, Source, as_simulator
from menusim.forecast.what_if import CUSTOMERS, check_customers
from menusim.models.fit import Fit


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


def split_by(
    subject: Fit | Simulator,
    variable: str,
    prices: Prices | None = None,
    *,
    base: Prices | None = None,
    customers: float = CUSTOMERS,
) -> Split:
    """Splits the simulator's segment. The groups add up to it, apart from any that are too small to show."""
    simulator = as_simulator(subject)
    fit = simulator.fit
    check_customers(customers)
    weights = fit.respondents.weights * simulator.members
    members = groups_within(fit.respondents, variable, simulator.members)
    now, before = (
        [Sales(array, simulator.costs, shares) for shares in simulator.market.split(array, list(members.values()))]
        for array in (price_array(fit, prices), price_array(fit, base, "base"))
    )
    forecasts = []
    for label, sales, base_sales in zip(members, now, before, strict=True):
        size = base_size(weights, members[label])
        summed = totals(sales, base_sales, customers * size.weighted_share)
        forecasts.append(GroupForecast(label, size, summed, tuple(figures(sales.by_item(), base_sales.by_item()))))
    source = simulator.source
    if simulator.market.predictor.people == 1 and not simulator.segment:
        source = replace(source, warnings=(*source.warnings, EVERYONE_ALIKE))
    return Split(variable, fit.menu.names, tuple(forecasts), source)

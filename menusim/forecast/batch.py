"""Many scenarios at once, each with less detail than a what-if."""

from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from menusim.core.errors import InputError
from menusim.core.names import quoted
from menusim.core.running import give_way
from menusim.forecast.figures import Sales, Totals, matched, totals
from menusim.forecast.new_bundles import new_bundles
from menusim.forecast.offering import offering, parts_by_name
from menusim.forecast.prices import Prices, named_prices, untested
from menusim.forecast.simulator import Simulator, Source, as_simulator
from menusim.forecast.what_if import CUSTOMERS, check_customers
from menusim.models.fit import Fit
from menusim.models.scenario import Scenario

# Probabilities are single precision, and further digits would only double the size of an answer.
SHARE_DECIMALS = 8


@dataclass(frozen=True)
class Outcome:
    """Each list has an entry for each item of the batch."""

    scenario: str
    totals: Totals
    prices: list[float | None]
    shares: list[float]
    lower: list[float]
    upper: list[float]
    extrapolated: list[str]  # the items whose price is outside the tested range


@dataclass(frozen=True)
class Batch:
    items: tuple[str, ...]
    customers: float
    outcomes: tuple[Outcome, ...]
    source: Source
    inferred: tuple[str, ...] = ()  # the new bundles, which end `items`. Each has no price where a scenario lacks it


def simulate_many(
    subject: Fit | Simulator,
    scenarios: Mapping[str, Prices],
    *,
    base: Prices | None = None,
    customers: float = CUSTOMERS,
) -> Batch:
    """Checks every scenario before it forecasts any."""
    simulator = as_simulator(subject)
    check_customers(customers)
    # Scenarios may give one name to different bundles, so only those with the same ones are forecast together.
    alike: dict[Hashable, list[str]] = {}
    for name, prices in scenarios.items():
        with _naming(name) as field:
            alike.setdefault(tuple(parts_by_name(simulator.fit, new_bundles({field: prices})).items()), []).append(name)
    views = [offering(simulator, prices=scenarios[names[0]]) for names in alike.values()]
    checked = [
        {name: _named_scenario(view, name, scenarios[name]) for name in names}
        for view, names in zip(views, alike.values(), strict=True)
    ]
    of_base = offering(simulator, base=base)
    before = of_base.sales(of_base.scenario(base, "base"))
    inferred = tuple(dict.fromkeys(name for view in views for name in view.fit.inferred))
    items, outcomes = (*simulator.menu.names, *inferred), dict[str, Outcome]()
    for view, named in zip(views, checked, strict=True):
        results = view.map(partial(_summary, view.fit, items, before, customers), list(named.values()))
        outcomes |= {name: Outcome(name, *rest) for name, rest in zip(named, results, strict=True)}
    source = simulator.source.warning(*(text for view in (*views, of_base) for text in view.fit.warnings))
    return Batch(items, customers, tuple(outcomes[name] for name in scenarios), source, inferred)


def _summary(
    fit: Fit, items: tuple[str, ...], before: Sales, customers: float, sales: Sales
) -> tuple[Totals, list[float | None], list[float], list[float], list[float], list[str]]:
    shares = matched(sales.buyers, fit.menu.names, items)
    value, lower, upper = np.round([shares.value, *shares.interval()], SHARE_DECIMALS).tolist()
    outside = [fit.menu.names[index] for index in np.flatnonzero(untested(fit, sales.scenario))]
    prices = list(map(named_prices(fit.menu, sales.prices).get, items))
    return totals(sales, before, customers), prices, value, lower, upper, outside


def _named_scenario(simulator: Simulator, name: str, prices: Prices) -> Scenario:
    with _naming(name) as field:
        return simulator.scenario(prices, field)


@contextmanager
def _naming(name: str) -> Iterator[str]:
    """Gives a scenario's field, and makes each problem name the scenario."""
    give_way()
    try:
        yield f"scenarios.{name}"
    except InputError as error:
        named = [replace(each, message=f"Scenario {quoted(name)}: {each.message}") for each in error.problems]
        raise InputError(named) from error

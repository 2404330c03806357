"""Many scenarios at once, each with less detail than a what-if."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from menusim.core.errors import InputError
from menusim.core.names import quoted
from menusim.core.running import give_way
from menusim.forecast.figures import Sales, Totals, totals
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


def simulate_many(
    subject: Fit | Simulator,
    scenarios: Mapping[str, Prices],
    *,
    base: Prices | None = None,
    customers: float = CUSTOMERS,
) -> Batch:
    """Checks every scenario before it forecasts any."""
    simulator = as_simulator(subject)
    fit = simulator.fit
    check_customers(customers)
    checked = [_named_scenario(simulator, name, prices) for name, prices in scenarios.items()]
    before = simulator.sales(simulator.scenario(base, "base"))

    def summarise(sales: Sales) -> tuple[Totals, list[float | None], list[float], list[float], list[float], list[str]]:
        shares = sales.buyers
        value, lower, upper = np.round([shares.value, *shares.interval()], SHARE_DECIMALS).tolist()
        outside = [fit.menu.names[index] for index in np.flatnonzero(untested(fit, sales.scenario))]
        prices = list(named_prices(fit.menu, sales.prices).values())
        return totals(sales, before, customers), prices, value, lower, upper, outside

    results = zip(scenarios, simulator.map(summarise, checked), strict=True)
    return Batch(fit.menu.names, customers, tuple(Outcome(name, *rest) for name, rest in results), simulator.source)


def _named_scenario(simulator: Simulator, name: str, prices: Prices) -> Scenario:
    """A problem names its scenario."""
    give_way()
    try:
        return simulator.scenario(prices, f"scenarios.{name}")
    except InputError as error:
        named = [replace(each, message=f"Scenario {quoted(name)}: {each.message}") for each in error.problems]
        raise InputError(named) from error

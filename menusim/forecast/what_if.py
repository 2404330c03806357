"""The what-if: sales at some prices, against sales at the base prices."""

import math
from dataclasses import dataclass

import numpy as np

from menusim.core.errors import InputError, Problem
from menusim.forecast.figures import Figure, Sales, Totals, figures, scaled, totals
from menusim.forecast.prices import Prices, extrapolated, named_prices, price_array
from menusim.forecast.simulator import Simulator, Source, as_simulator
from menusim.models.fit import Fit

CUSTOMERS = 1000
MAX_CUSTOMERS = 10**10


@dataclass(frozen=True)
class ItemForecast:
    item: str
    section: str
    price: float | None  # None where it is off the menu
    base_price: float | None
    extrapolated: bool  # the price is outside the tested range
    share: Figure  # of customers, from 0 to 1
    units: Figure
    revenue: Figure
    profit: Figure | None


@dataclass(frozen=True)
class Movement:
    """Where demand went. Changes are net: the model does not follow one person from item to item."""

    units_lost: float
    units_gained: float
    orders_lost: float  # negative where orders were won
    losers: tuple[str, ...]  # the largest first
    gainers: tuple[str, ...]


@dataclass(frozen=True)
class Forecast:
    customers: float
    totals: Totals
    items: tuple[ItemForecast, ...]
    movement: Movement
    source: Source

    def __getitem__(self, name: str) -> ItemForecast:
        return {each.item: each for each in self.items}[name]


def simulate(
    subject: Fit | Simulator, prices: Prices | None = None, *, base: Prices | None = None, customers: float = CUSTOMERS
) -> Forecast:
    """In `prices` and `base`, items left out stay at the menu's base price, and None takes an item off the menu."""
    simulator = as_simulator(subject)
    check_customers(customers)
    now = simulator.sales(price_array(simulator.fit, prices))
    before = simulator.sales(price_array(simulator.fit, base, "base"))
    items = _item_forecasts(simulator.fit, now, before, customers)
    summed = totals(now, before, customers)
    return Forecast(customers, summed, items, _movement(items, summed), simulator.source)


def check_customers(customers: float) -> None:
    if not 1 <= customers <= MAX_CUSTOMERS:
        raise InputError(Problem(f"Give from 1 to {MAX_CUSTOMERS:,} customers.", field="customers"))


def _item_forecasts(fit: Fit, now: Sales, base: Sales, customers: float) -> tuple[ItemForecast, ...]:
    shares = figures(now.by_item(), base.by_item())
    revenues = figures(*(sales.by_item(customers * sales.margins("revenue")) for sales in (now, base)))
    profits = figures(*(sales.by_item(customers * sales.margins("profit")) for sales in (now, base)))
    prices, base_prices = named_prices(fit.menu, now.prices), named_prices(fit.menu, base.prices)
    untested = extrapolated(fit, now.prices).tolist()
    return tuple(
        ItemForecast(
            item=item.name,
            section=item.section,
            price=prices[item.name],
            base_price=base_prices[item.name],
            extrapolated=untested[index],
            share=shares[index],
            units=scaled(shares[index], customers),
            revenue=revenues[index],
            profit=None if math.isnan(now.costs[index]) else profits[index],
        )
        for index, item in enumerate(fit.menu.items)
    )


def _movement(items: tuple[ItemForecast, ...], summed: Totals) -> Movement:
    changes = np.array([each.units.change for each in items])
    order = np.argsort(changes, kind="stable").tolist()
    return Movement(
        units_lost=abs(float(changes[changes < 0].sum())),
        units_gained=float(changes[changes > 0].sum()),
        orders_lost=0.0 - summed.orders.change,
        losers=tuple(items[index].item for index in order if changes[index] < 0),
        gainers=tuple(items[index].item for index in reversed(order) if changes[index] > 0),
    )

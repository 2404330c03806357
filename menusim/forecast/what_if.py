"""The what-if: sales at some prices, against sales at the base prices."""

from dataclasses import dataclass, field

import numpy as np

from menusim.core.errors import InputError, Problem
from menusim.core.numbers import number_text
from menusim.forecast.bundle_effects import BundleEffect, bundle_effects
from menusim.forecast.figures import Figure, Sales, Totals, offer_results, totals
from menusim.forecast.offering import offering
from menusim.forecast.prices import Prices, named_prices, untested
from menusim.forecast.simulator import Simulator, Source
from menusim.forecast.terms import changed_terms, features_of, terms_in_words
from menusim.models.fit import Fit
from menusim.models.scenario import Scenario
from menusim.study.menu import Discount

CUSTOMERS = 1000
MAX_CUSTOMERS = 10**10


@dataclass(frozen=True)
class ItemForecast:
    item: str
    section: str
    price: float | None  # None where it is off the menu
    base_price: float | None
    extrapolated: bool  # the price, or a feature's number, is outside the tested range
    share: Figure  # of customers, from 0 to 1, who order at least one
    units: Figure
    revenue: Figure
    profit: Figure | None
    ours: bool = True
    features: dict[str, float | str] = field(default_factory=dict)
    inferred: bool = False  # a new bundle, which no respondent saw
    bundle_of: tuple[str, ...] = ()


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
    changed_discounts: tuple[Discount, ...] = ()
    new_bundles: tuple[BundleEffect, ...] = ()

    def __getitem__(self, name: str) -> ItemForecast:
        return {each.item: each for each in self.items}[name]


def simulate(
    subject: Fit | Simulator,
    prices: Prices | None = None,
    *,
    base: Prices | None = None,
    customers: float = CUSTOMERS,
    base_name: str = "",
) -> Forecast:
    """In `prices` and `base`, items left out stay at the menu's base price, and None takes an item off the menu."""
    simulator = offering(subject, prices=prices, base=base)
    check_customers(customers)
    now, before = simulator.sales(simulator.scenario(prices)), simulator.sales(simulator.scenario(base, "base"))
    items, summed = _item_forecasts(simulator.fit, now, before, customers), totals(now, before, customers)
    facts = what_if_facts(customers, _described_base(simulator.fit, before.scenario, base_name))
    if changes := _changes_of_terms(simulator.fit, now.scenario):
        facts["Besides prices"] = "; ".join(changes)
    source = simulator.source.stating(facts)
    discounts = tuple(each for each in now.scenario.discounts if each not in simulator.menu.discounts)
    effects = bundle_effects(simulator, now, customers)
    return Forecast(customers, summed, items, _movement(items, summed), source, discounts, effects)


def _changes_of_terms(fit: Fit, scenario: Scenario) -> list[str]:
    return terms_in_words(changed_terms(fit.menu, scenario.attributes, scenario.discounts))


def what_if_facts(customers: float, base: str) -> dict[str, str]:
    return {"Customers": f"{customers:.12g}", "Changes are from": base}


def _described_base(fit: Fit, base: Scenario, name: str) -> str:
    usual = named_prices(fit.menu, fit.base_prices)
    changes = [
        f"{item} {'off' if price is None else f'at {number_text(price)}'}"
        for item, price in named_prices(fit.menu, base.prices).items()
        if price != usual[item]
    ] + _changes_of_terms(fit, base)
    prices = f"the menu’s base prices, with {'; '.join(changes)}" if changes else "the menu’s base prices"
    return f"{name} ({prices})" if name else prices


def check_customers(customers: float) -> None:
    if not 1 <= customers <= MAX_CUSTOMERS:
        raise InputError(Problem(f"Give from 1 to {MAX_CUSTOMERS:,} customers.", field="customers"))


def _item_forecasts(fit: Fit, now: Sales, base: Sales, customers: float) -> tuple[ItemForecast, ...]:
    prices, base_prices = named_prices(fit.menu, now.prices), named_prices(fit.menu, base.prices)
    outside = untested(fit, now.scenario).tolist()
    return tuple(
        ItemForecast(
            item=item.name,
            section=item.section,
            price=prices[item.name],
            base_price=base_prices[item.name],
            extrapolated=outside[index],
            ours=item.ours,
            features=features_of(fit.menu, now.scenario.attributes, index),
            inferred=item.name in fit.inferred,
            bundle_of=item.bundle_of,
            **vars(result),
        )
        for index, (item, result) in enumerate(zip(fit.menu.items, offer_results(now, base, customers), strict=True))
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

"""From prices by item name to a scenario, where NaN is off the menu."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from menusim.core.arrays import Bools, Floats
from menusim.core.errors import PROBLEMS_IN_MESSAGE, InputError, Problem, refusal
from menusim.core.names import quoted, suggestion
from menusim.core.numbers import MAX_PRICE
from menusim.forecast.new_bundles import named_parts, new_bundles, without_new_bundles
from menusim.forecast.terms import (
    changed_terms,
    discounts_in,
    features_in,
    prices_in,
    prohibited,
    untested_features,
    with_terms,
)
from menusim.models.fit import Fit
from menusim.models.scenario import Scenario
from menusim.study.menu import Menu

# Items left out stay at their base price, and None takes an item off the menu.
# For the other entries that a price list may have, see `terms` and `new_bundles`.
Prices = Mapping[str, Any]

# A price this many times the dearest tested one is a slip of the hand.
ABSURD_MULTIPLE = 1000


def highest_price(fit: Fit) -> float:
    return min(MAX_PRICE, ABSURD_MULTIPLE * max(float(fit.tested_prices.max()), 1.0))


def check_items(menu: Menu, names: Iterable[str], field: str, keyed: bool = False) -> None:
    """Raises `InputError` for unknown names. With `keyed`, each problem names its own key under the field."""
    problems = [
        Problem(
            f"{quoted(name)} is not on the menu.{suggestion(name, menu.names) if index < PROBLEMS_IN_MESSAGE else ''}",
            field=f"{field}.{name}" if keyed else field,
        )
        for index, name in enumerate(name for name in names if name not in menu.position)
    ]
    if problems:
        raise InputError(problems)


def amounts_by_item(fit: Fit, defaults: Floats, amounts: Prices, field: str, noun: str = "price") -> Floats:
    """The defaults, with the given amounts of money checked and put in."""
    check_items(fit.menu, amounts, field, keyed=True)
    highest, position = highest_price(fit), fit.menu.position
    filled = np.array(defaults, dtype=float)
    problems = []
    for name, amount in amounts.items():
        fault = None if amount is None else _fault(amount, highest)
        if fault:
            problems.append(Problem(f"The {noun} of {quoted(name)} {fault}.", field=f"{field}.{name}"))
        else:
            filled[position[name]] = np.nan if amount is None else amount
    if problems:
        raise InputError(problems)
    return filled


def _fault(amount: object, highest: float) -> str | None:
    if isinstance(amount, bool) or not isinstance(amount, (float, int, np.number)) or amount != amount:
        return "is not a number"
    if amount < 0:
        return "cannot be negative"
    return f"is too high: the limit is {highest:,.0f}" if amount > highest else None


def price_array(fit: Fit, prices: Prices | None, field: str = "prices") -> Floats:
    for place, name, _ in new_bundles({field: prices}):
        if name not in fit.inferred:
            raise refusal(f"This cannot be worked out with a new bundle. Take {quoted(name)} out first.", place)
    prices = prices_in(fit.menu, prices or {})
    array = with_upgrades_off(fit.menu, amounts_by_item(fit, fit.base_prices, prices, field))
    if priced := [name for name in fit.unshown if prices.get(name) is not None]:
        raise InputError([Problem(never_shown(name), field=f"{field}.{name}") for name in priced])
    if np.isnan(array).all():
        raise InputError(Problem("Every item is off the menu. Put at least one back.", field=field))
    return array


def never_shown(item: str) -> str:
    return f"No fitted task showed {quoted(item)}, so its sales cannot be forecast. Leave it off the menu."


def cost_array(fit: Fit, costs: Prices) -> Floats:
    """The menu's own costs, with these in their place."""
    return amounts_by_item(fit, np.array([item.cost for item in fit.menu.items], dtype=float), costs, "costs", "cost")


def menu_scenario(
    fit: Fit, prices: Prices | None = None, field: str = "prices", costs: Floats | None = None
) -> Scenario:
    """`field` is where a request holds the prices."""
    array, costs = price_array(fit, prices, field), cost_array(fit, {}) if costs is None else costs
    menu, given = fit.menu, prices or {}
    if own := {name: cost for _, name, each in new_bundles({field: given}) if (cost := each.get("cost")) is not None}:
        costs = amounts_by_item(fit, costs, own, field, "cost")
    features, discounts = features_in(menu, given, field), discounts_in(menu, given, field)
    return Scenario(menu.names, ~np.isnan(array), array, costs, menu.ours, features, discounts=discounts, menu=menu)


def described(menu: Menu, scenario: Scenario) -> dict[str, Any]:
    """The price list that gives this scenario."""
    return with_terms(named_prices(menu, scenario.prices), changed_terms(menu, scenario.attributes, scenario.discounts))


def check_price_list(menu: Menu, prices: Prices, field: str) -> None:
    """What can be checked of a price list without a fit."""
    for place, name, bundle in new_bundles({field: prices}):
        named_parts(menu, name, bundle, place)
    check_items(menu, prices_in(menu, without_new_bundles(prices)), field, keyed=True)
    features_in(menu, prices, field)
    discounts_in(menu, prices, field)


def with_upgrades_off(menu: Menu, prices: Floats) -> Floats:
    """An item leaves the menu with the item that it requires."""
    return np.where(menu.on_offer(prices), prices, np.nan) if np.isnan(prices).any() else prices


def named_prices(menu: Menu, prices: Floats) -> dict[str, float | None]:
    return {name: None if math.isnan(price) else price for name, price in zip(menu.names, prices.tolist(), strict=True)}


def extrapolated(fit: Fit, prices: Floats) -> Bools:
    """Which prices lie outside the range that respondents saw, by more than a rounding error."""
    lowest, highest = fit.tested_prices.T
    return np.asarray((prices < lowest * (1 - 1e-9)) | (prices > highest * (1 + 1e-9)))


def untested(fit: Fit, scenario: Scenario) -> Bools:
    """Which items on offer have a price, or a feature's number, beyond those shown, or a prohibited form."""
    menu, features = fit.menu, scenario.attributes
    unseen = untested_features(menu, features) | prohibited(menu, features, scenario.prices)
    return extrapolated(fit, scenario.prices) | (unseen & scenario.available)

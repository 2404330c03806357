"""What a scenario changes besides prices: the features of items, and the size of discounts.

In a price list, an item's entry may hold its price and features, and a discount has an entry under its own name:

    {"Fast": {"price": 35, "contract": "24 months"}, "Three or more": {"percent": 15}}
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from menusim.core.arrays import Bools, Floats
from menusim.core.errors import InputError, Problem, refusal
from menusim.core.names import id_key, name_key, position_of, quoted, suggestion
from menusim.core.numbers import number_text
from menusim.core.wording import listed
from menusim.forecast.new_bundles import is_new_bundle
from menusim.study.discount_file import discount_faults
from menusim.study.menu import Discount, Menu
from menusim.tables.sources import cell_text

PRICE = "price"
DISCOUNT_TERMS = ("at_least", "percent", "amount")
# A number that is this many times the tested range beyond it is a slip of the hand.
ABSURD_DISTANCE = 1000

Terms = dict[str, dict[str, float | str]]  # by the name of an item or a discount


def prices_in(menu: Menu, given: Mapping[str, Any]) -> dict[str, Any]:
    """The price of each entry that has one. An unknown name stays, to be reported."""
    discounts = {each.name for each in menu.discounts}
    return {
        name: entry.get(PRICE) if isinstance(entry, Mapping) else entry
        for name, entry in given.items()
        if name not in discounts and (not isinstance(entry, Mapping) or PRICE in entry or name not in menu.position)
    }


def features_in(menu: Menu, given: Mapping[str, Any], field: str) -> Floats:
    """[feature, item]"""
    features = menu.base_features.copy()
    for name, entry in given.items():
        if isinstance(entry, Mapping) and name in menu.position and not is_new_bundle(entry):
            for key in (key for key in entry if key != PRICE):
                place = f"{field}.{name}.{key}"
                at = position_of(key, (each.name for each in menu.features), "a feature of this menu", place)
                features[at, menu.position[name]] = feature_code(menu, at, menu.position[name], entry[key], place)
    return features


def feature_code(menu: Menu, index: int, item: int, value: object, field: str) -> float:
    feature = menu.features[index]
    if np.isnan(menu.base_features[index, item]):
        message = f"{quoted(menu.names[item])} had no {quoted(feature.name)} in the survey, so it cannot be given one."
        raise refusal(message, field)
    if feature.levels:
        text = cell_text(float(value)) if isinstance(value, int | float) else str(value)
        keys = [id_key(name_key(level)) for level in feature.levels]
        if id_key(name_key(text)) in keys:
            return keys.index(id_key(name_key(text)))
        remedy = f"Use one of {listed([*map(quoted, feature.levels)], 12)}.{suggestion(text, feature.levels)}"
        raise refusal(f"Nobody saw {quoted(text)} as {quoted(feature.name)}. {remedy}", field)
    lowest, highest = feature.span or (0.0, 1.0)
    reach = ABSURD_DISTANCE * (highest - lowest or 1.0)
    if not isinstance(value, int | float) or not lowest - reach <= value <= highest + reach:
        tested = f"{number_text(lowest)} to {number_text(highest)}"
        raise refusal(f"Give {quoted(feature.name)} as a number near those tested, {tested}.", field)
    return float(value)


def discounts_in(menu: Menu, given: Mapping[str, Any], field: str) -> tuple[Discount, ...]:
    discounts = tuple(_changed(each, given.get(each.name, {}), f"{field}.{each.name}") for each in menu.discounts)
    if discounts != menu.discounts and (faults := discount_faults(menu, discounts)):
        raise InputError(
            [Problem(each.message, field=f"{field}.{discounts[each.item].name}.{each.column}") for each in faults]
        )
    return discounts


def _changed(discount: Discount, entry: object, field: str) -> Discount:
    """None withdraws it. A percent takes the place of an amount, and the other way round."""
    if entry is None:
        return replace(discount, percent=0.0, amount=0.0)
    if not isinstance(entry, Mapping) or not all(
        key in DISCOUNT_TERMS and isinstance(entry[key], int | float) for key in entry
    ):
        raise refusal(
            f"{quoted(discount.name)} is a discount. Give numbers for its 'percent', 'amount' or 'at_least'.", field
        )
    if "percent" in entry or "amount" in entry:
        discount = replace(discount, percent=float(entry.get("percent", 0)), amount=float(entry.get("amount", 0)))
    least = float(entry.get("at_least", discount.at_least))
    return replace(discount, at_least=int(least) if least.is_integer() else 0)


def changed_terms(menu: Menu, features: Floats, discounts: tuple[Discount, ...]) -> Terms:
    """Where they differ from the menu's own."""
    terms: Terms = {}
    for at, item in np.argwhere((features != menu.base_features) & ~np.isnan(features)).tolist():
        feature = menu.features[at]
        terms.setdefault(menu.names[item], {})[feature.name] = feature.level(features[at, item])
    for now, usual in zip(discounts, menu.discounts, strict=True):
        if now != usual:
            size = {"amount": now.amount} if now.amount else {"percent": now.percent}
            terms[now.name] = {"at_least": now.at_least, **size}
    return terms


def with_terms(prices: Mapping[str, float | None], terms: Terms) -> dict[str, Any]:
    """An item that is off the menu needs no features."""
    entries = {
        name: {PRICE: prices[name], **entry} if name in prices else entry
        for name, entry in terms.items()
        if prices.get(name, 0) is not None
    }
    return {**prices, **entries}


def features_of(menu: Menu, features: Floats, item: int) -> dict[str, float | str]:
    pairs = zip(menu.features, features[:, item].tolist(), strict=True)
    return {feature.name: feature.level(code) for feature, code in pairs if not np.isnan(code)}


def prohibited(menu: Menu, features: Floats, prices: Floats) -> Bools:
    """[item]: whether its design never let it have these features at this price."""
    return np.array(
        [
            bool(item.prohibitions and item.is_prohibited(features_of(menu, features, at), prices[[at]])[0])
            for at, item in enumerate(menu.items)
        ]
    )


def untested_features(menu: Menu, features: Floats) -> Bools:
    """[item]: whether one of its numbers lies outside the range that respondents saw."""
    lowest, highest = np.array([each.span or (-np.inf, np.inf) for each in menu.features]).reshape(-1, 2).T[..., None]
    return np.asarray(((features < lowest) | (features > highest)).any(axis=0))


def terms_in_words(terms: Terms) -> list[str]:
    return [
        f"{name}: {key.replace('_', ' ')} {value if isinstance(value, str) else number_text(value)}"
        for name, entry in terms.items()
        for key, value in entry.items()
    ]

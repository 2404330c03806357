"""A bundle that was not surveyed. It is an entry of a price list, under its new name:

{"Lunch deal": {"price": 8.49, "bundle_of": ["Toastie", "Latte"], "cost": 2.90}}
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NotRequired, TypedDict, TypeGuard

from menusim.core.errors import InputError, Problem, refusal
from menusim.core.names import name_key, position_of, quoted
from menusim.study.menu import MAX_NAME_LENGTH, Menu

MAX_PARTS = 10


class NewBundle(TypedDict):
    price: float | None  # None is off the menu
    bundle_of: Sequence[str]
    cost: NotRequired[float | None]  # by default, that of its parts together


def is_new_bundle(entry: object) -> TypeGuard[NewBundle]:
    return isinstance(entry, Mapping) and "bundle_of" in entry


def new_bundles(price_lists: Mapping[str, Mapping[str, Any] | None]) -> Iterator[tuple[str, str, NewBundle]]:
    """Each with its field and name. `price_lists` are by the field of the request that holds them."""
    for field, prices in price_lists.items():
        for name, entry in (prices or {}).items():
            if is_new_bundle(entry):
                yield f"{field}.{name}", name, entry


def without_new_bundles(prices: Mapping[str, Any] | None) -> dict[str, Any]:
    return {name: entry for name, entry in (prices or {}).items() if not is_new_bundle(entry)}


def without_bundle_costs(prices: Mapping[str, Any]) -> dict[str, Any]:
    return {name: {**entry, "cost": None} if is_new_bundle(entry) else entry for name, entry in prices.items()}


def with_bundles_of(start: Mapping[str, Any] | None, prices: Mapping[str, Any]) -> dict[str, Any]:
    """Prices that a search found from `start`, with each new bundle in full, so that they stand on their own."""
    return {**prices, **{name: {**each, "price": prices[name]} for _, name, each in new_bundles({"": start})}}


def named_parts(menu: Menu, name: str, bundle: NewBundle, field: str) -> tuple[int, ...]:
    """Their positions. This checks all that needs no fit."""
    names = bundle["bundle_of"]
    is_list = isinstance(names, list | tuple) and all(isinstance(part, str) for part in names)
    if not is_list or bundle.keys() - {"cost"} != {"price", "bundle_of"}:
        raise refusal(f"Give {quoted(name)} a 'price', a list of items as 'bundle_of', and at most a 'cost'.", field)
    parts = tuple(position_of(part, menu.names, "on the menu", field) for part in names[: MAX_PARTS + 1])
    faults = {
        f"A new bundle needs a name of 1 to {MAX_NAME_LENGTH} characters.": not 0
        < len(name.strip())
        <= MAX_NAME_LENGTH,
        f"{quoted(name)} is on the menu already. Give the new bundle a name of its own.": (
            name_key(name) in map(name_key, [*menu.names, *(each.name for each in menu.discounts)])
        ),
        f"{quoted(name)} needs from 2 to {MAX_PARTS} parts.": not 2 <= len(parts) <= MAX_PARTS,
        f"{quoted(name)} has a part twice. Name each once.": len(set(parts)) < len(parts),
        f"{quoted(name)} has a rival's item as a part. Use only ours.": not all(menu.ours[list(parts)]),
    }
    if problems := [Problem(message, field=field) for message, applies in faults.items() if applies]:
        raise InputError(problems)
    return parts

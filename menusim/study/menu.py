"""A menu: its items and their features, the rules that an order must keep, and the discounts that it can earn."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from menusim.core.arrays import Bools, Counts, Floats, Ints

NO_PARENT = -1
MAX_ITEMS = 1_000
MAX_NAME_LENGTH = 200
MAX_QUANTITY = 100
JOINER = "|"


@dataclass(frozen=True)
class Prohibition:
    """A design never showed an item with one of these values of each of these features, at one of these prices."""

    features: dict[str, tuple[float | str, ...]] = field(hash=False)
    prices: tuple[float, ...] = ()  # none for any


@dataclass(frozen=True)
class Item:
    name: str
    section: str
    base_price: float
    price_levels: tuple[float, ...] = ()
    cost: float | None = None
    # What must be in the same order: an item, whose price this one's adds to, or any one of several items or of a
    # section, joined by JOINER.
    requires: str | None = None
    # A bundle's parts. No order holds both the bundle and one of them, but for those in `beside`.
    bundle_of: tuple[str, ...] = ()
    max_quantity: int = 1
    ours: bool = True  # False for a rival's
    excludes: tuple[str, ...] = ()  # items or sections that are never in an order with this item
    features: dict[str, float | str] = field(default_factory=dict, hash=False)  # the base value of each that it has
    beside: tuple[str, ...] = ()  # the parts that respondents ordered together with this bundle
    prohibitions: tuple[Prohibition, ...] = ()

    def is_prohibited(self, features: dict[str, float | str], prices: Floats) -> Bools:
        """At which of the prices. That is also true up to the next tested price on either side of a prohibited one."""
        found = np.zeros(len(prices), dtype=bool)
        for each in self.prohibitions:
            if all(features.get(name) in values for name, values in each.features.items()):
                levels = np.union1d(self.price_levels, each.prices)
                found |= np.interp(prices.round(6), levels, np.isin(levels, each.prices)) > 0 if each.prices else True
        return found


@dataclass(frozen=True)
class Feature:
    """What varies in items besides price. Arrays hold a number, or the position of a level, and NaN for neither."""

    name: str
    levels: tuple[str, ...] = ()  # none for a number
    span: tuple[float, float] | None = None  # the lowest and highest number that respondents saw

    def code(self, value: float | str | None) -> float:
        if value is None:
            return np.nan
        return float(self.levels.index(str(value)) if self.levels else value)

    def level(self, code: float) -> float | str:
        return self.levels[int(code)] if self.levels else float(code)

    def value(self, code: float) -> float | str | None:
        return None if np.isnan(code) else self.level(code)


@dataclass(frozen=True)
class Discount:
    """An order with `at_least` units of `items` gets `percent`, or `amount` once, off its items in `off`.

    Both lists name items or sections, and stand for all of ours when empty.
    """

    name: str
    items: tuple[str, ...] = ()
    at_least: int = 1
    percent: float = 0.0  # from 0 to 100
    amount: float = 0.0
    off: tuple[str, ...] = ()


@dataclass(frozen=True)
class PickLimit:
    """How many different items an order takes from a section.

    An upgrade of an item in the same section is not a pick of its own. The minimum drops to the number of picks on
    offer, and if every pick has the same requirement, it binds only orders that meet it.
    """

    section: str
    minimum: int = 0
    maximum: int | None = None


@dataclass(frozen=True)
class Menu:
    items: tuple[Item, ...]
    limits: tuple[PickLimit, ...] = ()
    features: tuple[Feature, ...] = ()
    discounts: tuple[Discount, ...] = ()

    def __len__(self) -> int:
        return len(self.items)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(item.name for item in self.items)

    @cached_property
    def position(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.names)}

    @cached_property
    def sections(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(item.section for item in self.items))

    @cached_property
    def section_index(self) -> Ints:
        return np.array([self.sections.index(item.section) for item in self.items])

    @cached_property
    def base_prices(self) -> Floats:
        return np.array([item.base_price for item in self.items], dtype=float)

    @cached_property
    def max_quantities(self) -> Ints:
        return np.array([item.max_quantity for item in self.items])

    @cached_property
    def has_quantities(self) -> bool:
        return any(item.max_quantity > 1 for item in self.items)

    @cached_property
    def ours(self) -> Bools:
        return np.array([item.ours for item in self.items])

    @cached_property
    def has_rivals(self) -> bool:
        return not self.ours.all()

    @cached_property
    def base_features(self) -> Floats:
        """[feature, item], with NaN where the item lacks the feature."""
        codes = [[each.code(item.features.get(each.name)) for item in self.items] for each in self.features]
        return np.array(codes, dtype=float).reshape(len(self.features), len(self))

    def named(self, names: Iterable[str]) -> list[int]:
        """The items that these names of items and sections stand for. An item's name comes before a section's."""
        found: set[int] = set()
        for name in names:
            in_section = (at for at, item in enumerate(self.items) if item.section == name)
            found.update([self.position[name]] if name in self.position else in_section)
        return sorted(found)

    def requirement(self, item: Item) -> tuple[str, ...]:
        """The names in an item's `requires`."""
        if not item.requires:
            return ()
        is_one = item.requires in self.position or item.requires in self.sections
        return (item.requires,) if is_one else tuple(item.requires.split(JOINER))

    @cached_property
    def required(self) -> tuple[tuple[int, ...], ...]:
        """For each item, those of which an order with it holds at least one, if there are any."""

        def options(item: Item) -> tuple[int, ...]:
            names = self.requirement(item)
            found = self.named(names)
            if item.section in names and item.section not in self.position:
                # Upgrades of any item of their own section do not stand in for one another.
                upgrades = {item.section, item.name}
                return tuple(at for at in found if upgrades.isdisjoint(self.requirement(self.items[at])))
            return tuple(found)

        return tuple(map(options, self.items))

    @cached_property
    def parents(self) -> Ints:
        """For each item, the one item that it requires. NO_PARENT if it requires none, or any of several."""
        return np.array([options[0] if len(options) == 1 else NO_PARENT for options in self.required])

    @cached_property
    def exclusions(self) -> tuple[tuple[int, int], ...]:
        """The pairs that no order holds, from `excludes` and from bundles. The earlier item is first."""
        pairs = {
            (min(at, other), max(at, other))
            for at, item in enumerate(self.items)
            for other in self.named([*item.excludes, *(part for part in item.bundle_of if part not in item.beside)])
            if other != at
        }
        return tuple(sorted(pairs))

    @cached_property
    def has_cross_rules(self) -> bool:
        """Whether an item excludes another, or requires any of several."""
        return any(item.excludes for item in self.items) or any(len(options) > 1 for options in self.required)

    @cached_property
    def is_pick(self) -> Bools:
        """Whether each item counts towards its section's limit."""
        sections = self.section_index
        return np.array([set(sections[list(each)]) != {sections[at]} for at, each in enumerate(self.required)])

    def picks(self, section: str) -> Ints:
        return np.flatnonzero(self.is_pick & (self.section_index == self.sections.index(section)))

    def shared_requirement(self, section: str) -> tuple[int, ...]:
        """The items of which every pick of the section requires one, if all picks require the same."""
        requirements = {self.required[pick] for pick in self.picks(section)}
        return requirements.pop() if len(requirements) == 1 else ()

    def lineage(self, item: int) -> list[int]:
        """The item, its parent, and so on up."""
        return [] if item == NO_PARENT else [item, *self.lineage(int(self.parents[item]))]

    def requirement_met(self, held: Bools) -> Bools:
        """For each item, whether it requires nothing or something that is held. Items are the last axis."""
        met = np.ones(held.shape, dtype=bool)
        for item, options in enumerate(self.required):
            if options:
                met[..., item] = held[..., options].any(axis=-1)
        return met

    def on_offer(self, prices: Floats) -> Bools:
        """Which items can be ordered: those with a price that require nothing, or an item that is on offer."""
        offered = ~np.isnan(prices)
        while (lacking := offered & ~self.requirement_met(offered)).any():
            offered &= ~lacking
        return np.asarray(offered)

    def among(self, names: tuple[str, ...]) -> Bools:
        """[item]: those that one of a discount's lists stands for."""
        return np.isin(np.arange(len(self)), self.named(names)) if names else self.ours

    def most_units(self, names: tuple[str, ...]) -> int:
        """Of the items in one of a discount's lists."""
        return int(self.max_quantities[self.among(names)].sum())

    def reductions(self, prices: Floats, chosen: Counts, discounts: Iterable[Discount] | None = None) -> Floats:
        """[..., item]: the money that discounts, by default the menu's, take off each item of each order.

        Each is worked out on the full prices, an amount is spread in proportion to them, and no item goes below 0.
        """
        spent = np.nan_to_num(prices) * chosen
        rates = np.zeros(spent.shape)
        for discount in self.discounts if discounts is None else discounts:
            earned = chosen[..., self.among(discount.items)].sum(axis=-1) >= discount.at_least
            off = self.among(discount.off)
            subtotal = spent[..., off].sum(axis=-1)
            rate = discount.percent / 100 + discount.amount / np.where(subtotal > 0, subtotal, np.inf)
            rates += (earned * rate)[..., None] * off
        return np.asarray(spent * np.minimum(rates, 1.0))

    def order_prices(self, prices: Floats, chosen: Counts, discounts: Iterable[Discount] | None = None) -> Floats:
        """What each order costs after discounts. Items are the last axis of `prices` and `chosen`."""
        return np.asarray((np.nan_to_num(prices) * chosen - self.reductions(prices, chosen, discounts)).sum(axis=-1))

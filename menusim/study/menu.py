"""A menu: its items, their sections and the rules that an order must keep."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from menusim.core.arrays import Bools, Floats, Ints

NO_PARENT = -1
MAX_ITEMS = 1_000
MAX_NAME_LENGTH = 200


@dataclass(frozen=True)
class Item:
    name: str
    section: str
    base_price: float
    price_levels: tuple[float, ...] = ()
    cost: float | None = None
    # An item that must be in the same order. This item's price adds to that one's.
    requires: str | None = None
    # A bundle's parts. No order holds both the bundle and one of them.
    bundle_of: tuple[str, ...] = ()


@dataclass(frozen=True)
class PickLimit:
    """How many items an order takes from a section.

    An upgrade of an item in the same section is not a pick of its own. The minimum drops to the number of picks on
    offer, and if every pick requires one and the same item, it binds only orders that hold that item.
    """

    section: str
    minimum: int = 0
    maximum: int | None = None


@dataclass(frozen=True)
class Menu:
    items: tuple[Item, ...]
    limits: tuple[PickLimit, ...] = ()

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
    def parents(self) -> Ints:
        """For each item, the position of the item that it requires, or NO_PARENT."""
        return np.array([self.position[item.requires] if item.requires else NO_PARENT for item in self.items])

    @cached_property
    def is_pick(self) -> Bools:
        """Whether each item counts towards its section's limit."""
        return np.asarray((self.parents == NO_PARENT) | (self.section_index[self.parents] != self.section_index))

    def picks(self, section: str) -> Ints:
        return np.flatnonzero(self.is_pick & (self.section_index == self.sections.index(section)))

    def shared_parent(self, section: str) -> int:
        """The item that every pick of the section requires, or NO_PARENT."""
        parents = set(self.parents[self.picks(section)].tolist())
        return int(parents.pop()) if len(parents) == 1 else NO_PARENT

    def lineage(self, item: int) -> list[int]:
        """The item, the item that it requires, and so on up."""
        return [] if item == NO_PARENT else [item, *self.lineage(int(self.parents[item]))]

    def on_offer(self, prices: Floats) -> Bools:
        """Which items can be ordered: those with a price whose required items have one too. Items are the last axis."""
        priced = ~np.isnan(prices)
        offered = priced.copy()
        for item in np.flatnonzero(self.parents != NO_PARENT):
            offered[..., item] = priced[..., self.lineage(int(item))].all(axis=-1)
        return np.asarray(offered)

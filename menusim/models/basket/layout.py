"""How a menu and its prices are laid out for the kernels. Fit and forecast share it."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache

import numpy as np

from menusim.core.arrays import Array, Bools, Floats, Ints
from menusim.models.basket.kernels import LOG_ZERO, NOT_SHOWN, ROUNDING, Frame
from menusim.models.basket.normaliser import Normaliser
from menusim.study.menu import NO_PARENT, Menu
from menusim.study.study import MenuStudy

# A free or nearly free item is scaled as if it cost this part of the typical price.
SMALLEST_RELATIVE_PRICE = 0.05
# No offset counts for more than this in the price level, or one absurd price would make the rest look like a gift.
WIDEST_LEVEL = 0.5
# The mean order's bill, in the units over which a budget goes from slack to binding.
MEAN_BILL = 5.0
# Each nest has a price index, but the smallest share one if there would be more than this.
MOST_NEST_INDICES = 8
# After those come the squares of a rise and of a cut in the whole menu's index.
CURVED_INDICES = 2

normaliser_of = lru_cache(maxsize=8)(Normaliser)


def nests_of(menu: Menu) -> Ints:
    """[item]: its nest. Each section's main items are one, and after those come the add-ons of each section."""
    add_on, nests = menu.parents != NO_PARENT, menu.section_index.copy()
    nests[add_on] = len(menu.sections) + np.unique(nests[add_on], return_inverse=True)[1]
    return nests


def picks_by_nest(menu: Menu, chosen: Bools) -> Floats:
    """[task, nest]"""
    nests = nests_of(menu)
    return np.asarray(chosen @ np.eye(max(nests.max() + 1, len(menu.sections)), dtype=np.float32)[nests])


@dataclass(frozen=True, eq=False)
class Layout:
    """Each array has an entry for each item."""

    menu: Menu
    centres: Floats  # the mean price that was shown
    shown: Floats  # the part of the tasks that offered it
    level_weights: Floats  # its part in the menu's price level
    revenue_weights: Floats  # its part in the survey's revenue
    lowest: Floats  # the prices that were shown
    highest: Floats
    mean_distances: Floats  # of its offset from the reference
    bill_rates: Floats  # what one unit of its price adds to the bill, for those who draw on its nest

    @classmethod
    def of(cls, study: MenuStudy) -> "Layout":
        menu, prices, chosen = study.menu, study.tasks.prices, study.tasks.chosen
        offered = menu.on_offer(prices)
        times, bought, picks = offered.sum(axis=0), chosen.sum(axis=0) + 0.5, picks_by_nest(menu, chosen)
        centres = np.where(times > 0, prices.sum(axis=0, where=offered) / np.maximum(times, 1), menu.base_prices)
        main, ones = bought * (menu.parents == NO_PARENT), np.ones(len(menu))
        lowest = np.minimum(prices.min(axis=0, where=offered, initial=np.inf), centres)
        highest = np.maximum(prices.max(axis=0, where=offered, initial=0.0), centres)
        plain = cls(menu, centres, times / len(prices), main / main.sum(), ones, lowest, highest, ones, ones)

        revenues = bought * plain.relative_prices * plain.typical_price
        distances = np.hypot((prices - plain.references) / plain.scales, ROUNDING)
        picks_if_any = (picks.sum(axis=0) + 1) / (np.count_nonzero(picks, axis=0) + 1)
        return replace(
            plain,
            revenue_weights=revenues / revenues.sum(),
            mean_distances=(distances.sum(axis=0, where=offered) + ROUNDING) / (times + 1),
            bill_rates=MEAN_BILL * picks_if_any[nests_of(menu)] * (chosen.any(axis=1).sum() + 1) / revenues.sum(),
        )

    @classmethod
    def from_arrays(cls, menu: Menu, arrays: Mapping[str, Array]) -> "Layout":
        return cls(menu, *(arrays[each.name] for each in fields(cls)[1:]))

    def arrays(self) -> dict[str, Array]:
        return {each.name: getattr(self, each.name) for each in fields(self)[1:]}

    @cached_property
    def normaliser(self) -> Normaliser:
        return normaliser_of(self.menu)

    @cached_property
    def typical_price(self) -> float:
        paid = self.centres[self.centres > 0]
        return float(np.exp(np.log(paid).mean())) if len(paid) else 1.0

    @cached_property
    def relative_prices(self) -> Floats:
        return np.asarray(np.maximum(self.centres / self.typical_price, SMALLEST_RELATIVE_PRICE))

    @cached_property
    def scales(self) -> Floats:
        """The price change that makes an offset of 1: halfway between equal amounts and equal percentages."""
        return np.asarray(self.typical_price * np.sqrt(self.relative_prices))

    @cached_property
    def references(self) -> Floats:
        """The prices that divide cuts from rises."""
        return np.asarray(np.clip(self.menu.base_prices, self.lowest, self.highest))

    @cached_property
    def nests(self) -> Ints:
        return nests_of(self.menu)

    @property
    def nest_count(self) -> int:
        return max(int(self.nests.max()) + 1, len(self.menu.sections))

    @cached_property
    def frame(self) -> Frame:
        items = np.argsort(self.nests, kind="stable")
        starts = np.searchsorted(self.nests[items], np.arange(self.nest_count + 1))
        lowest, highest, reference = map(self._offsets_of, (self.lowest, self.highest, self.references))
        bills = self.bill_rates * self.centres, self.bill_rates * self.scales
        positions = (items, starts, self.normaliser.inputs.width[:, 0])
        numbers = (self.shown, lowest, highest, reference, self.mean_distances, *bills)
        return Frame._make(
            [*(each.astype(np.uint32) for each in positions), *(each.astype(np.float32) for each in numbers)]
        )

    @cached_property
    def index_weights(self) -> Floats:
        """[nest index, item]. An index counts by the root of its revenue, so all have the same sum on any menu."""
        ranks = np.argsort(np.argsort(-np.bincount(self.nests, self.revenue_weights), kind="stable"))
        indices = np.minimum(ranks[self.nests], MOST_NEST_INDICES - 1)
        weights = (indices == np.unique(indices)[:, None]) * self.revenue_weights
        return np.asarray(weights / np.sqrt(weights.sum(axis=1, keepdims=True)))

    @cached_property
    def traffic_scales(self) -> Floats:
        """[item]: about its part of revenue for each unit of offset, but nearer to that of the other items."""
        weights = self.revenue_weights
        return np.asarray(np.sqrt(weights * (weights @ weights) / self.relative_prices))

    @property
    def index_count(self) -> int:
        return len(self.index_weights) + CURVED_INDICES

    def _offsets_of(self, prices: Floats) -> Floats:
        return np.asarray((prices - self.centres) / self.scales)

    def _saturated(self, changes: Floats, offered: Bools) -> Floats:
        """Changes of price as an index counts them. An item off the menu is one whose price is out of reach."""
        return np.asarray(WIDEST_LEVEL * (np.where(offered, np.tanh(changes / WIDEST_LEVEL), 1.0) - (1 - self.shown)))

    def offsets(self, prices: Floats) -> Floats:
        """[..., item + 1 + index + waiver] from prices [..., item]."""
        offsets, offered = self._offsets_of(prices), self.menu.on_offer(prices)
        level = self._saturated(offsets, offered) @ self.level_weights
        changes = self._saturated(offsets / np.sqrt(self.relative_prices), offered)
        whole = (changes @ self.revenue_weights)[..., None]
        rows = [
            np.where(offered, offsets, NOT_SHOWN),
            level[..., None],
            changes @ self.index_weights.T,
            np.maximum(whole * [1, -1], 0) ** 2,
            np.where(self.normaliser.waived(prices), 0.0, LOG_ZERO),
        ]
        return np.concatenate(rows, axis=-1, dtype=np.float32)

    def by_price(self, prices: Floats, by_offset: Floats) -> Floats:
        """[item]: a gradient by the prices, given that by the offsets, the price level and the indices."""
        offsets, offered = self._offsets_of(prices), self.menu.on_offer(prices)
        items, roots = len(prices), np.sqrt(self.relative_prices)
        whole = self._saturated(offsets / roots, offered) @ self.revenue_weights
        by_whole = 2 * whole * by_offset[-2 if whole > 0 else -1]
        by_change = by_offset[items + 1 : -CURVED_INDICES] @ self.index_weights + by_whole * self.revenue_weights
        through_level = by_offset[items] * self.level_weights * (1 - np.tanh(offsets / WIDEST_LEVEL) ** 2)
        through_indices = by_change * (1 - np.tanh(offsets / roots / WIDEST_LEVEL) ** 2) / roots
        return np.where(offered, (by_offset[:items] + through_level + through_indices) / self.scales, 0.0)

"""How a menu and its prices are laid out for the kernels. Fit and forecast share it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property

import numpy as np

from menusim.core.arrays import Array, Bools, Counts, Floats, Ints
from menusim.models.basket.features import FeatureColumns
from menusim.models.basket.kernels.arguments import GENERAL_TASTES, LOG_ZERO, NOT_SHOWN, ROUNDING, Frame
from menusim.models.basket.normaliser import Normaliser, normaliser_of
from menusim.study.menu import Discount, Menu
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
# No feature's offset is wider, which keeps an absurd value within single precision.
WIDEST_FEATURE = 1e4


def is_add_on(menu: Menu) -> Bools:
    return np.array([bool(options) for options in menu.required])


def nests_of(menu: Menu) -> Ints:
    """[item]: its nest. Each section's main items are one, and after those come the add-ons of each section."""
    add_on, nests = is_add_on(menu), menu.section_index.copy()
    nests[add_on] = len(menu.sections) + np.unique(nests[add_on], return_inverse=True)[1]
    return nests


def picks_by_nest(menu: Menu, chosen: Counts) -> Floats:
    """[task, nest]"""
    nests = nests_of(menu)
    return np.asarray(chosen @ np.eye(max(nests.max() + 1, len(menu.sections)), dtype=np.float32)[nests])


@dataclass(frozen=True, eq=False)
class Layout:
    """Each array but the last three has an entry for each item."""

    menu: Menu
    centres: Floats  # the mean price that was shown
    shown: Floats  # the part of the tasks that offered it
    level_weights: Floats  # its part in the menu's price level
    revenue_weights: Floats  # its part in the survey's revenue
    lowest: Floats  # the prices that were shown
    highest: Floats
    mean_distances: Floats  # of its offset from the reference
    bill_rates: Floats  # what one unit of its price adds to the bill, for those who draw on its nest
    feature_centres: Floats = field(default_factory=lambda: np.zeros(0))  # [entry]: its mean in the survey
    feature_rates: Floats = field(default_factory=lambda: np.zeros(0))  # [column]: the offset that one unit makes
    overlap_weights: Floats = field(default_factory=lambda: np.zeros(0))  # [overlapping item, item]: mean units

    @classmethod
    def of(cls, study: MenuStudy) -> "Layout":
        menu, prices, chosen = study.menu, study.tasks.prices, study.tasks.chosen
        offered = menu.on_offer(prices)
        times, bought, picks = offered.sum(axis=0), chosen.sum(axis=0) + 0.5, picks_by_nest(menu, chosen)
        centres = np.where(times > 0, prices.sum(axis=0, where=offered) / np.maximum(times, 1), menu.base_prices)
        main, ones = bought * ~is_add_on(menu), np.ones(len(menu))
        lowest = np.minimum(prices.min(axis=0, where=offered, initial=np.inf), centres)
        highest = np.maximum(prices.max(axis=0, where=offered, initial=0.0), centres)
        plain = cls(menu, centres, times / len(prices), main / main.sum(), ones, lowest, highest, ones, ones)

        revenues = bought * plain.relative_prices * plain.typical_price
        distances = np.hypot((prices - plain.references) / plain.scales, ROUNDING)
        picks_if_any = (picks.sum(axis=0) + 1) / (np.count_nonzero(picks, axis=0) + 1)
        feature_centres, feature_rates = plain.columns.centres_and_rates(study.tasks, offered)
        return replace(
            plain,
            feature_centres=feature_centres,
            feature_rates=feature_rates,
            overlap_weights=plain.columns.overlapping * chosen.mean(axis=0),
            revenue_weights=revenues / revenues.sum(),
            mean_distances=(distances.sum(axis=0, where=offered) + ROUNDING) / (times + 1),
            bill_rates=MEAN_BILL * picks_if_any[nests_of(menu)] * (chosen.any(axis=1).sum() + 1) / revenues.sum(),
        )

    @classmethod
    def from_arrays(cls, menu: Menu, arrays: Mapping[str, Array]) -> "Layout":
        return cls(menu, *(arrays[each.name] for each in fields(cls)[1:] if each.name in arrays))

    def arrays(self) -> dict[str, Array]:
        return {each.name: getattr(self, each.name) for each in fields(self)[1:]}

    @cached_property
    def normaliser(self) -> Normaliser:
        return normaliser_of(self.menu)

    @cached_property
    def columns(self) -> FeatureColumns:
        return FeatureColumns(self.menu, self.normaliser.overlaps)

    @property
    def first_column(self) -> int:
        """The row of tastes at which those for features start."""
        return len(self.menu) + GENERAL_TASTES + self.menu.has_quantities

    @property
    def taste_count(self) -> int:
        return self.first_column + len(self.columns)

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
        inputs, features = self.normaliser.inputs, (self.columns.items, self.first_column + self.columns.of_entry)
        positions = (items, starts, inputs.width[:, 0], np.array([*inputs.further]), *features)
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

    def feature_offsets(self, prices: Floats, features: Floats | None = None) -> Floats:
        """[..., entry]. `features` is [feature, item] or has the first axis of `prices`, and defaults to the base."""
        values = self.columns.values(self.menu.base_features if features is None else features)
        changes = np.broadcast_to(np.nan_to_num(values - self.feature_centres), (*prices.shape[:-1], values.shape[-1]))
        if len(self.overlap_weights):
            dearness = self._saturated(self._offsets_of(prices), self.menu.on_offer(prices))
            changes = np.concatenate([changes, dearness @ self.overlap_weights.T], axis=-1)
        return np.asarray(np.clip(changes * self.feature_rates[self.columns.of_entry], -WIDEST_FEATURE, WIDEST_FEATURE))

    @cached_property
    def saving_worths(self) -> Floats:
        """[saving, item]: the price offsets that one unit of its money is worth."""
        rows = [np.zeros((0, len(self.menu)))]
        for savings in self.normaliser.inputs.savings:
            by_unit, weights = np.diag(1 / self.scales)[savings.off], self.revenue_weights[savings.off]
            rows += [by_unit, weights @ by_unit / weights.sum()]
        return np.vstack(rows)

    def _savings(self, prices: Floats, discounts: tuple[Discount, ...]) -> Iterator[Floats]:
        """For each discount, the money off a unit of each of its items, and then off the order."""
        for discount, savings in zip(discounts, self.normaliser.inputs.savings, strict=True):
            # Past the tested range a higher price earns no more, or its discount could outweigh it.
            paid = np.minimum(np.nan_to_num(prices), self.highest)[..., savings.off]
            yield paid * discount.percent / 100
            yield np.minimum(paid @ self.menu.max_quantities[savings.off], discount.amount)[..., None]

    def offsets(
        self, prices: Floats, features: Floats | None = None, discounts: tuple[Discount, ...] | None = None
    ) -> Floats:
        """[..., row] as the kernels take them, from prices [..., item]."""
        offsets, offered = self._offsets_of(prices), self.menu.on_offer(prices)
        level = self._saturated(offsets, offered) @ self.level_weights
        changes = self._saturated(offsets / np.sqrt(self.relative_prices), offered)
        whole = (changes @ self.revenue_weights)[..., None]
        rows = [
            np.where(offered, offsets, NOT_SHOWN),
            level[..., None],
            changes @ self.index_weights.T,
            np.maximum(whole * [1, -1], 0) ** 2,
            self.feature_offsets(prices, features),
            *self._savings(prices, discounts or self.menu.discounts),
            np.where(self.normaliser.waived(prices), 0.0, LOG_ZERO),
        ]
        return np.concatenate(rows, axis=-1, dtype=np.float32)

    def by_price(self, prices: Floats, by_offset: Floats) -> Floats:
        """[item]: a gradient by the prices, given that by the offsets up to the last feature's."""
        offsets, offered = self._offsets_of(prices), self.menu.on_offer(prices)
        items, roots = len(prices), np.sqrt(self.relative_prices)
        by_offset, by_feature = np.split(by_offset, [items + 1 + self.index_count])
        by_dearness = (by_feature * self.feature_rates[self.columns.of_entry])[len(self.feature_centres) :]
        by_saturated = by_offset[items] * self.level_weights + by_dearness @ self.overlap_weights
        whole = self._saturated(offsets / roots, offered) @ self.revenue_weights
        by_whole = 2 * whole * by_offset[-2 if whole > 0 else -1]
        by_change = by_offset[items + 1 : -CURVED_INDICES] @ self.index_weights + by_whole * self.revenue_weights
        through_level = by_saturated * (1 - np.tanh(offsets / WIDEST_LEVEL) ** 2)
        through_indices = by_change * (1 - np.tanh(offsets / roots / WIDEST_LEVEL) ** 2) / roots
        return np.where(offered, (by_offset[:items] + through_level + through_indices) / self.scales, 0.0)

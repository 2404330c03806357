"""How a menu and its prices are laid out for the kernels. Fit and forecast share it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from menusim.core.arrays import Array, Floats
from menusim.models.basket.kernels import LOG_ZERO, NOT_SHOWN, Nests
from menusim.models.basket.normaliser import Normaliser
from menusim.study.menu import NO_PARENT, Menu
from menusim.study.study import MenuStudy

# A free or nearly free item is scaled as if it cost this part of the typical price.
SMALLEST_RELATIVE_PRICE = 0.05
# No offset counts for more than this in the price level, or one absurd price would make the rest look like a gift.
WIDEST_LEVEL = 0.5

normaliser_of = lru_cache(maxsize=8)(Normaliser)


@dataclass(frozen=True, eq=False)
class Layout:
    menu: Menu
    centres: Floats  # [item]: the mean price that was shown
    shown: Floats  # [item]: the part of the tasks that offered it
    level_weights: Floats  # [item]: its part in the menu's price level

    @classmethod
    def of(cls, study: MenuStudy) -> "Layout":
        offered = study.menu.on_offer(study.tasks.prices)
        times = offered.sum(axis=0)
        means = study.tasks.prices.sum(axis=0, where=offered) / np.maximum(times, 1)
        centres = np.where(times > 0, means, study.menu.base_prices)
        bought = (study.tasks.chosen.sum(axis=0) + 0.5) * (study.menu.parents == NO_PARENT)
        return cls(study.menu, centres, times / len(study.tasks), bought / bought.sum())

    @classmethod
    def from_arrays(cls, menu: Menu, arrays: Mapping[str, Array]) -> "Layout":
        return cls(menu, arrays["centres"], arrays["shown"], arrays["level_weights"])

    def arrays(self) -> dict[str, Array]:
        return {"centres": self.centres, "shown": self.shown, "level_weights": self.level_weights}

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
    def nests(self) -> Nests:
        sections = len(self.menu.sections)
        nest = np.where(self.menu.parents == NO_PARENT, self.menu.section_index, sections)
        items = np.argsort(nest, kind="stable")
        starts = np.searchsorted(nest[items], np.arange(sections + 1))
        return Nests(items.astype(np.uint32), starts.astype(np.uint32), self.shown.astype(np.float32))

    def offsets(self, prices: Floats) -> Floats:
        """[..., item + 1 + waiver] from prices [..., item]."""
        offsets, offered = (prices - self.centres) / self.scales, self.menu.on_offer(prices)
        # An item that is off the menu counts as one whose price is out of reach.
        levels = np.where(offered, np.tanh(offsets / WIDEST_LEVEL), 1.0) - (1 - self.shown)
        level = WIDEST_LEVEL * levels @ self.level_weights
        waivers = np.where(self.normaliser.waived(prices), 0.0, LOG_ZERO)
        rows = [np.where(offered, offsets, NOT_SHOWN), level[..., None], waivers]
        return np.concatenate(rows, axis=-1, dtype=np.float32)

    def by_price(self, prices: Floats, by_offset: Floats) -> Floats:
        """[item]: a gradient by the prices, given that by the offsets and the price level."""
        flattening = 1 - np.tanh((prices - self.centres) / self.scales / WIDEST_LEVEL) ** 2
        by_own = by_offset[:-1] + by_offset[-1] * self.level_weights * flattening
        return np.where(self.menu.on_offer(prices), by_own / self.scales, 0.0)

"""How a menu and its prices are laid out for the kernels. Fit and forecast share it."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from menusim.arrays import Floats
from menusim.models.basket.kernels import LOG_ZERO, NOT_SHOWN, Nests
from menusim.models.basket.normaliser import Normaliser
from menusim.studies.menu import NO_PARENT, Menu
from menusim.studies.study import Study

# A free or nearly free item is scaled as if it cost this part of the typical price.
SMALLEST_RELATIVE_PRICE = 0.05

normaliser_of = lru_cache(maxsize=8)(Normaliser)


@dataclass(frozen=True, eq=False)
class Layout:
    menu: Menu
    centres: Floats  # [item]: the mean price that was shown
    shown: Floats  # [item]: the part of the tasks that offered it

    @classmethod
    def of(cls, study: Study) -> "Layout":
        offered = study.menu.on_offer(study.tasks.prices)
        times = offered.sum(axis=0)
        means = study.tasks.prices.sum(axis=0, where=offered) / np.maximum(times, 1)
        return cls(study.menu, np.where(times > 0, means, study.menu.base_prices), times / len(study.tasks))

    @cached_property
    def normaliser(self) -> Normaliser:
        return normaliser_of(self.menu)

    @cached_property
    def typical_price(self) -> float:
        paid = self.centres[self.centres > 0]
        return float(np.exp(np.log(paid).mean())) if len(paid) else 1.0

    @cached_property
    def relative_prices(self) -> Floats:
        return np.maximum(self.centres / self.typical_price, SMALLEST_RELATIVE_PRICE)

    @cached_property
    def scales(self) -> Floats:
        """The price change that makes an offset of 1: halfway between equal amounts and equal percentages."""
        return self.typical_price * np.sqrt(self.relative_prices)

    @cached_property
    def nests(self) -> Nests:
        sections = len(self.menu.sections)
        nest = np.where(self.menu.parents == NO_PARENT, self.menu.section_index, sections)
        items = np.argsort(nest, kind="stable")
        starts = np.searchsorted(nest[items], np.arange(sections + 1))
        return Nests(items.astype(np.uint32), starts.astype(np.uint32), self.shown.astype(np.float32))

    def offsets(self, prices: Floats) -> Floats:
        """[..., item + waiver] from prices [..., item]."""
        offsets = ((prices - self.centres) / self.scales).astype(np.float32)
        offsets[~self.menu.on_offer(prices)] = NOT_SHOWN
        waivers = np.where(self.normaliser.waived(prices), np.float32(0), np.float32(LOG_ZERO))
        return np.concatenate([offsets, waivers], axis=-1)

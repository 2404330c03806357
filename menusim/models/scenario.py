"""What is on offer, in numbers. An offer is a menu's item or a pick-one study's product."""

from collections.abc import Hashable
from dataclasses import dataclass, field, fields, replace
from typing import Literal

import numpy as np

from menusim.core.arrays import Bools, Floats
from menusim.study.menu import Discount, Menu

Objective = Literal["revenue", "profit"]


@dataclass(frozen=True, eq=False)
class Scenario:
    """Each array has the offers on its last axis."""

    names: tuple[str, ...]
    available: Bools
    prices: Floats  # NaN for an item that is off the menu, and in a study that has no price
    costs: Floats  # of one unit, and NaN where unknown
    ours: Bools  # those that count in the totals
    # [attribute, offer]: what the model knows of each offer besides its name, where it knows more than the price.
    # For a menu these are its features, coded as in `Menu.base_features`.
    attributes: Floats = field(default_factory=lambda: np.empty((0, 0)))
    none: bool = True  # whether people may buy nothing
    discounts: tuple[Discount, ...] = ()  # the menu's, in order, each with this scenario's `at_least` and size
    menu: Menu | None = None  # whose items the offers are

    def at(self, prices: Floats) -> "Scenario":
        """The same menu at other prices, where NaN takes an item off."""
        return replace(self, prices=prices, available=~np.isnan(prices))

    def margins(self, objective: Objective) -> Floats:
        """What the sale of one unit brings its seller. It is NaN where unknown."""
        prices = self.prices if np.isnan(self.prices).all() else np.nan_to_num(self.prices)
        return prices - self.costs if objective == "profit" else prices

    def our_margins(self, objective: Objective) -> Floats:
        """What the sale of one unit brings us: 0 for a rival's and for what is not on sale, and NaN where unknown."""
        elsewhere = np.nan if np.isnan(self.prices).all() else 0.0
        return np.where(self.ours & self.available, self.margins(objective), elsewhere)

    @property
    def choice_key(self) -> Hashable:
        """Equal for scenarios in which people choose alike."""
        seen = (getattr(self, each.name) for each in fields(self) if each.name not in ("costs", "ours", "menu"))
        return tuple(part.tobytes() if isinstance(part, np.ndarray) else part for part in seen)

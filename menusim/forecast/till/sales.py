"""A till's sales. An occasion is one store in one period."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from menusim.core.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Till:
    offers: tuple[str, ...]  # those that sold something
    units: Floats  # [occasion, offer]: 0 in a gap
    prices: Floats  # [occasion, offer]: NaN in a gap, of which nothing is known
    stores: Ints  # [occasion]
    periods: Ints  # [occasion], in the order of time
    period_names: tuple[str, ...]
    traffic: Floats | None = None  # [occasion]: how many customers or orders
    traffic_is: Literal["customers", "orders"] = "customers"
    notes: tuple[str, ...] = ()  # what was left out or assumed

    @cached_property
    def known(self) -> Bools:
        return np.asarray(~np.isnan(self.prices))

    @cached_property
    def usual_prices(self) -> Floats:
        """[offer]: the mean price, in which busier occasions count for more."""
        weights = self.known * (self.units.sum(axis=1, keepdims=True) + 1e-9)
        return np.asarray((np.nan_to_num(self.prices) * weights).sum(axis=0) / weights.sum(axis=0))

    def on(self, occasions: Bools) -> "Till":
        return replace(
            self,
            units=self.units[occasions],
            prices=self.prices[occasions],
            stores=self.stores[occasions],
            periods=self.periods[occasions],
            traffic=None if self.traffic is None else self.traffic[occasions],
        )

    def of(self, offers: Bools) -> "Till":
        names = tuple(name for name, kept in zip(self.offers, offers, strict=True) if kept)
        return replace(self, offers=names, units=self.units[:, offers], prices=self.prices[:, offers])

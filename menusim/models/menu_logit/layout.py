"""The one form that SCE, EA and MOD all compile to. A fit stores it, and both estimation and forecasts read it.

The menu is cut into parts, and an order takes one option from each part. An option is a set of items. Its utility is
its own terms plus the terms of each of its items. A term is a parameter times a feature column:

    0              1
    1 + item       0, or UNAVAILABLE if the item is not on offer. Calibration adds to it
    1 + items + c  price column c, which is 0 at the base price and when its item is not on offer

The columns of the menu's features come last, and are 0 at the base values too.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from menusim.core.arrays import Bools, Floats, Ints
from menusim.inference.logit.blocks import NOT_ASKED, Parameter, Question, Term
from menusim.kernels.logit import FIXED, UNAVAILABLE
from menusim.study.baskets import count_baskets
from menusim.study.menu import NO_PARENT, Menu

ONES = 0
UNBOUNDED = 1e18


class PriceColumn(NamedTuple):
    """The change of an item's price from base, counting only the way between `low` and `high`, over `scale`."""

    item: int
    scale: float = 1.0
    low: float = -UNBOUNDED
    high: float = UNBOUNDED
    logarithmic: bool = False


class FeatureColumn(NamedTuple):
    """Whether an item has a level of a feature or, with no level, its number over `scale`."""

    item: int
    feature: int
    level: int | None
    scale: float = 1.0

    def coded(self, features: Floats) -> Floats:
        """From [..., feature, item]."""
        values = features[..., self.feature, self.item]
        return np.asarray(values / self.scale if self.level is None else values == self.level, dtype=float)


class Option(NamedTuple):
    items: tuple[int, ...]
    terms: tuple[Term, ...] = ()


class Part(NamedTuple):
    items: tuple[int, ...]
    options: tuple[Option, ...]  # the first is empty
    # The part is asked only of orders that hold this item, which an earlier part decides.
    gate: int = NO_PARENT

    def asked(self, chosen: Bools) -> Bools:
        return np.ones(len(chosen), dtype=bool) if self.gate == NO_PARENT else chosen[:, self.gate]

    def answers(self, chosen: Bools) -> Ints:
        """The option that each order took, or NOT_ASKED if it took a combination that the part does not have."""
        options = np.zeros((len(self.options), chosen.shape[1]), dtype=bool)
        for row, option in zip(options, self.options, strict=True):
            row[list(option.items)] = True
        basket = count_baskets(np.vstack([options[:, self.items], chosen[:, self.items]])).basket_of_task
        option_of_basket = np.full(basket.max() + 1, NOT_ASKED)
        option_of_basket[basket[: len(options)]] = np.arange(len(options))
        return option_of_basket[basket[len(options) :]]


class LogitLayout(BaseModel):
    parameters: list[Parameter]
    columns: list[PriceColumn]
    item_terms: list[list[Term]]
    parts: list[Part]
    feature_columns: list[FeatureColumn] = []

    def add_parameter(self, parameter: Parameter) -> int:
        self.parameters.append(parameter)
        return len(self.parameters) - 1

    def add_column(self, column: PriceColumn) -> int:
        self.columns.append(column)
        return len(self.item_terms) + len(self.columns)

    def add_feature_column(self, column: FeatureColumn) -> int:
        """Only after every price column."""
        self.feature_columns.append(column)
        return self.width - 1

    @property
    def width(self) -> int:
        return 1 + len(self.item_terms) + len(self.columns) + len(self.feature_columns)

    def terms(self, option: Option) -> list[Term]:
        of_items = [term for item in option.items for term in [*self.item_terms[item], (FIXED, 1 + item)]]
        return [*option.terms, *of_items]

    def questions(self) -> list[Question]:
        return [[self.terms(option) for option in part.options] for part in self.parts]


class PriceCoding:
    """Turns prices into the features of a layout."""

    def __init__(self, layout: LogitLayout, menu: Menu) -> None:
        self._menu, self._feature_columns = menu, layout.feature_columns
        item, self._scale, self._low, self._high, logarithmic = np.array(layout.columns).reshape(-1, 5).T[..., None]
        self._item, self._logarithmic = item[:, 0].astype(int), logarithmic[:, 0] > 0

    @cached_property
    def _base(self) -> Floats:
        return self._curve(self._menu.base_prices[self._item, None])

    def _curve(self, prices: Floats) -> Floats:
        values = np.clip(prices, self._low, self._high)
        values[self._logarithmic] = np.log(values[self._logarithmic])
        return np.asarray(values / self._scale)

    def features(self, prices: Floats, shown: Floats | None = None) -> Floats:
        """[column, task] from [task, item]. `shown` are the menu's features, for all tasks or for each."""
        offered, items = self._menu.on_offer(prices).T, len(self._menu)
        features = np.ones((1 + items + len(self._item), len(prices)))
        features[1 : 1 + items] = np.where(offered, 0.0, UNAVAILABLE)
        features[1 + items :] = np.where(offered[self._item], self._curve(prices.T[self._item]) - self._base, 0.0)
        base = self._menu.base_features
        further = [
            (each.coded(base if shown is None else shown) - each.coded(base)) * offered[each.item]
            for each in self._feature_columns
        ]
        return np.vstack([features, *further]) if further else features

    def price_gradient(self, prices: Floats, by_column: Floats) -> Floats:
        """[item], from the derivative by each feature column. At a kink it is the mean of both sides."""
        price = np.where(self._menu.on_offer(prices), prices, np.nan)[self._item, None]
        inside = np.nan_to_num(np.sign(price - self._low) + np.sign(self._high - price)) / 2
        slopes = inside / np.where(self._logarithmic[:, None], np.fmax(price, self._low), self._scale)
        return np.bincount(self._item, slopes[:, 0] * by_column[1 + len(prices) :][: len(slopes)], len(prices)).astype(
            float
        )

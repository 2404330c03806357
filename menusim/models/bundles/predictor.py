"""Forecasts of a menu that has new bundles after its surveyed items."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from menusim.core.arrays import Counts, Floats, Ints
from menusim.core.normals import even_normals
from menusim.models.basket.predictor import BasketPredictor
from menusim.models.bundles.evidence import SLOPE_RATIO_DEVIATION, Evidence
from menusim.models.bundles.parts import Parts
from menusim.models.predictor import MenuPredictor, Rows
from menusim.study.menu import Discount

NO_TASKS = "No task showed a new bundle."


class Appeal:
    """What a new bundle adds to the log odds of its parts. Each draw errs about it in its own way."""

    def __init__(self, evidence: Evidence, parts: Parts) -> None:
        self.parts, self._evidence, draws = parts, evidence, evidence.model.draws
        worth, shared, own = evidence.worth(parts), even_normals(draws, 1, 1), even_normals(draws, 2, [2, *parts.items])
        self._worths = worth.mean + worth.shared_deviation * shared[:, 0] + worth.own_deviation * own[:, 0]
        self._slope_errors = np.exp(SLOPE_RATIO_DEVIATION * own[:, 1])
        self.usual_price = parts.full_price * evidence.price_ratios[1]
        self._leanings, self._slopes = evidence.leanings(), dict[int, Floats]()

    def _usual_slopes(self, draw: int) -> Floats:
        if draw not in self._slopes:
            self._slopes[draw] = self._evidence.slope_ratio * self.parts.price_slopes(draw, self._evidence.prices)
        return self._slopes[draw]

    def slopes(self, draw: int) -> Floats:
        """[person]: how far it falls for one unit of money."""
        return np.asarray(self._slope_errors[draw] * self._usual_slopes(draw))

    def at(self, draw: int, price: float) -> Floats:
        """[person]. Worth was read at about the usual price, so only the way from there has the slope's error."""
        usual = self._usual_slopes(draw) * (self.parts.full_price - self.usual_price)
        return np.asarray(self._worths[draw] + self._leanings + usual + self.slopes(draw) * (self.usual_price - price))


class BundlesPredictor(MenuPredictor):
    """A logit between the menu's own orders and those of each new bundle, so an order holds at most one of them."""

    def __init__(self, model: BasketPredictor, appeals: Sequence[Appeal], shifts: Floats | None = None) -> None:
        self._model, self._appeals = model, appeals
        self._parts = [Parts(model, each.parts.items) for each in appeals]
        self._shifts = np.zeros(len(appeals)) if shifts is None else shifts
        self.draws, self.people = model.draws, model.people
        self._items = len(model.layout.menu)
        self._rows = rows = replace(Rows.of(model.layout.menu), offers=self._items + len(appeals))
        self._surveyed_rows = [
            row for row in range(len(rows)) if row >= rows.none_of_ours or row % rows.offers < self._items
        ]

    def shifted(self, offsets: Floats) -> "BundlesPredictor":
        model = self._model.shifted(offsets[: self._items])
        menu = model.layout.menu
        # Where surveyed bundles are shifted, what they gain on their parts is news of every bundle's worth.
        gains = [
            offsets[at] - offsets[menu.named(item.bundle_of)].sum()
            for at, item in enumerate(menu.items)
            if len(item.bundle_of) > 1 and offsets[at]
        ]
        shifts = self._shifts + offsets[self._items :] + (np.mean(gains) if gains else 0.0)
        return BundlesPredictor(model, self._appeals, shifts)

    def under(self, features: Floats | None, discounts: tuple[Discount, ...] | None = None) -> "BundlesPredictor":
        model = self._model.under(None if features is None else features[..., : self._items], discounts)
        return BundlesPredictor(model, self._appeals, self._shifts)

    def _branches(self, draw: int, prices: Floats) -> tuple[list[int], Floats, Floats]:
        """The new bundles on offer. Then, for the menu's own orders and for those of each of these bundles, their
        chance [branch, person] and their forecast [branch, row, person]."""
        surveyed, new = np.split(prices, [self._items])
        offered = [at for at in np.flatnonzero(~np.isnan(new)).tolist() if self._parts[at].can_be_ordered(surveyed)]
        log_odds = np.zeros((1 + len(offered), self.people), dtype=np.float32)
        forecasts = np.zeros((len(log_odds), len(self._rows), self.people), dtype=np.float32)
        forecasts[0, self._surveyed_rows] = self._model.probabilities(draw, surveyed)
        for branch, at in enumerate(offered, 1):
            parts, item = self._parts[at], self._items + at
            log_odds[branch] = parts.log_odds(draw, surveyed) + self._appeals[at].at(draw, new[at]) + self._shifts[at]
            forecasts[branch, self._surveyed_rows] = parts.forecast(draw, surveyed)
            forecasts[branch, [item, self._rows.buyers.start + item]] = 1
        return offered, softmax(log_odds, axis=0), forecasts

    def probabilities(self, draw: int, prices: Floats, people: Ints | None = None) -> Floats:
        if people is not None:
            raise NotImplementedError(NO_TASKS)
        _, chances, forecasts = self._branches(draw, prices)
        return np.asarray((chances[:, None] * forecasts).sum(axis=0))

    def log_likelihoods(self, draw: int, prices: Floats, people: Ints, chosen: Counts) -> Floats:
        raise NotImplementedError(NO_TASKS)

    def price_gradient(self, draw: int, prices: Floats, values: Floats, weights: Floats) -> Floats:
        offered, chances, forecasts = self._branches(draw, prices)
        surveyed, own_values, worths = prices[: self._items], values[self._surveyed_rows], values @ forecasts
        by_log_odds = weights * chances * (worths - (chances * worths).sum(axis=0))
        gradient, by_surveyed = np.zeros(len(prices)), slice(self._items)
        gradient[by_surveyed] = self._model.price_gradient(draw, surveyed, own_values, weights * chances[0])
        for branch, at in enumerate(offered, 1):
            parts = self._parts[at]
            gradient[by_surveyed] += parts.forecast_gradient(draw, surveyed, own_values, weights * chances[branch])
            gradient[by_surveyed] += parts.log_odds_gradient(draw, surveyed, by_log_odds[branch])
            gradient[self._items + at] = -by_log_odds[branch] @ self._appeals[at].slopes(draw)
        return gradient

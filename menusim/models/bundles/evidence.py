"""What the surveyed bundles show about a bundle's worth beyond its parts.

Each is taken off the menu and inferred from its parts. Its worth is what must be added to the log odds to give back
its fitted share. A new bundle's worth is predicted from those, so the method's own errors are in its doubt.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtri, softmax

from menusim.core.arrays import Floats
from menusim.core.running import give_way
from menusim.models.basket.predictor import BasketPredictor
from menusim.models.bundles.parts import PRICE_STEP, Parts
from menusim.models.fit import Fit

READING_DRAWS = 12
# Worth is linear in a bundle's traits: 1, the log share of orders with all its parts, that of orders with its dearest
# part, and the number of parts. Here are a typical bundle's, and the prior's coefficients with their deviations.
TYPICAL_TRAITS = np.array([0.0, np.log(0.02), np.log(0.15), 2.5])
EFFECTS, EFFECT_DEVIATIONS = np.array([0.7, -0.3, 0.2, 0.9]), np.array([1.1, 0.25, 0.25, 0.6])
# The deviation of worth between bundles is log-normal.
SPREAD, SPREAD_DEVIATION, SPREAD_POINTS = 0.55, 0.5, 15
# A bundle's price slope over that of its parts: before the survey, and the deviation of its logarithm.
SLOPE_RATIO, SLOPE_RATIO_DEVIATION = 0.8, 0.3
# A bundle's price over its parts', where the survey had none: the lowest, usual and highest that need no warning.
PRICE_RATIOS = (0.75, 0.88, 0.95)
# A person's leaning to bundles is shrunk by adding this part of the mean share to both sides of its ratio.
LEANING_SHRINKAGE = 0.1
FAR = 40.0


class Worth(NamedTuple):
    """In log odds."""

    mean: float
    shared_deviation: float  # of the doubt that all new bundles have in common
    own_deviation: float


@dataclass(frozen=True, eq=False)
class _Surveyed:
    """A surveyed bundle at its base price. Each array is [draw, person]."""

    item: int
    parts: Parts
    discount: float
    chances: Floats
    slopes: Floats  # of its own log odds
    parts_log_odds: Floats  # with the bundle off the menu
    parts_slopes: Floats


class Evidence:
    """It is read at the base prices, and from all respondents."""

    def __init__(self, fit: Fit) -> None:
        self.model, self.prices = cast(BasketPredictor, fit.predictor), fit.base_prices
        self._weights = fit.respondents.weights / fit.respondents.weights.sum()
        self._draws, self._tested = range(min(READING_DRAWS, self.model.draws)), fit.tested_prices
        menu, offered = fit.menu, fit.menu.on_offer(fit.base_prices)
        bundles = {
            at: Parts(self.model, menu.named(item.bundle_of))
            for at, item in enumerate(menu.items)
            if len(item.bundle_of) > 1 and offered[at]
        }
        self._surveyed = [
            self._read(at, parts)
            for at, parts in bundles.items()
            if parts.full_price and offered[parts.items].all() and parts.go_together
        ]

    def __len__(self) -> int:
        return len(self._surveyed)

    def _without(self, item: int) -> Floats:
        return np.where(np.arange(len(self.prices)) == item, np.nan, self.prices)

    def _read(self, item: int, parts: Parts) -> _Surveyed:
        model, is_bundle, step = self.model, np.arange(len(self.prices)) == item, PRICE_STEP * parts.full_price
        without = self._without(item)

        def of_draw(draw: int) -> list[Floats]:
            give_way()
            menus = (self.prices + is_bundle * change for change in (-step, 0, step))
            cheaper, chances, dearer = (model.probabilities(draw, prices)[item].astype(float) for prices in menus)
            slopes = (_log_odds(cheaper) - _log_odds(dearer)) / (2 * step)
            inferred = parts.log_odds(draw, without), parts.price_slopes(draw, without)
            return [np.minimum(chances, 1.0), slopes, *inferred]

        arrays = np.array([of_draw(draw) for draw in self._draws]).swapaxes(0, 1)
        return _Surveyed(item, parts, parts.full_price - self.prices[item], *arrays)

    def _share(self, chances: Floats) -> float:
        return float(chances.mean(axis=0) @ self._weights)

    @cached_property
    def price_ratios(self) -> tuple[float, float, float]:
        """A bundle's price over its parts': the lowest that was tested, the usual one and the highest."""
        if not self._surveyed:
            return PRICE_RATIOS
        items, full = [each.item for each in self._surveyed], [each.parts.full_price for each in self._surveyed]
        lowest, highest = self._tested[items].T / full
        return float(lowest.min()), float(np.mean(self.prices[items] / full)), float(highest.max())

    @cached_property
    def slope_ratio(self) -> float:
        """The prior counts as half a bundle."""
        own = sum(self._share(each.chances * each.slopes) for each in self._surveyed)
        of_parts = sum(self._share(each.chances * each.parts_slopes) for each in self._surveyed)
        found = np.clip(own / of_parts, 0.1, 3.0) if of_parts else SLOPE_RATIO
        return float((len(self) * found + SLOPE_RATIO / 2) / (len(self) + 0.5))

    def _inferred(self, bundle: _Surveyed, leanings: Floats | float) -> tuple[float, Floats]:
        """The worth that gives back its share, and the chances [draw, person] with that worth."""
        log_odds = bundle.parts_log_odds + self.slope_ratio * bundle.parts_slopes * bundle.discount + leanings
        log_odds, target = np.clip(log_odds, -FAR, FAR), logit(np.clip(self._share(bundle.chances), 1e-9, 1 - 1e-9))
        worth = brentq(lambda w: _log_odds(self._share(expit(log_odds + w))) - target, -2 * FAR, 2 * FAR, xtol=1e-4)
        return worth, expit(log_odds + worth)

    @cached_property
    def _bundle_chances(self) -> Floats:
        """[bundle, 2, person]: as fitted, and as inferred from the parts alone."""
        pairs = [[each.chances, self._inferred(each, 0.0)[1]] for each in self._surveyed]
        return np.asarray(np.mean(pairs, axis=2))

    def leanings(self, without: int | None = None) -> Floats:
        """[person]: how much likelier each is to take a bundle than their tastes for the parts suggest, in log odds."""
        kept = [at for at in range(len(self)) if at != without]
        if not kept:
            return np.zeros(len(self._weights))
        fitted, inferred = sums = self._bundle_chances[kept].sum(axis=0)
        shrinkage = LEANING_SHRINKAGE * sums.mean()
        return np.asarray(np.log((fitted + shrinkage) / (inferred + shrinkage)))

    def _traits(self, parts: Parts, prices: Floats) -> Floats:
        model, dearest = self.model, max(parts.items, key=lambda item: self.prices[item])
        together = self._share(expit([parts.log_odds(draw, prices) for draw in self._draws]))
        alone = self._share(np.array([model.probabilities(draw, prices)[dearest] for draw in self._draws]))
        traits: Floats = np.array([1.0, *np.log(np.maximum([together, alone], 1e-9)), len(parts.items)])
        return np.asarray(traits - TYPICAL_TRAITS, dtype=float)

    @cached_property
    def _worths(self) -> tuple[Floats, Floats]:
        """The surveyed bundles' traits [bundle, trait] and worths."""
        traits = [self._traits(each.parts, self._without(each.item)) for each in self._surveyed]
        worths = [self._inferred(each, self.leanings(without=at))[0] for at, each in enumerate(self._surveyed)]
        return np.reshape(traits, (-1, len(EFFECTS))), np.array(worths)

    def worth(self, parts: Parts) -> Worth:
        return predicted_worth(self._traits(parts, self.prices), *self._worths)


def predicted_worth(new: Floats, known: Floats, worths: Floats) -> Worth:
    """By a Bayesian regression of worth on traits, whose residual deviation is averaged over its posterior."""
    centre, prior = EFFECTS, np.diag(EFFECT_DEVIATIONS**2)
    spreads = SPREAD * np.exp(SPREAD_DEVIATION * ndtri((np.arange(SPREAD_POINTS) + 0.5) / SPREAD_POINTS))
    covariances = known @ prior @ known.T + spreads[:, None, None] ** 2 * np.eye(len(worths))
    precisions, residuals, links = np.linalg.inv(covariances), worths - known @ centre, known @ prior @ new
    chances = softmax(-(precisions @ residuals @ residuals + np.linalg.slogdet(covariances).logabsdet) / 2)
    means, variances = new @ centre + precisions @ residuals @ links, new @ prior @ new - precisions @ links @ links
    mean = float(chances @ means)
    return Worth(mean, np.sqrt(chances @ (variances + (means - mean) ** 2)), np.sqrt(chances @ spreads**2))


def _log_odds(chances: Floats | float) -> Floats:
    return np.asarray(logit(np.clip(chances, 1e-30, 1 - 1e-12)))

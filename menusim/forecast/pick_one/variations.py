"""What one product would earn in other forms, while the rest of the market stays as it is."""

from dataclasses import dataclass, replace

import numpy as np

from menusim.core.arrays import Floats
from menusim.core.numbers import DecimalMark
from menusim.forecast.figures import Figure, figures
from menusim.forecast.market import Uncertain
from menusim.forecast.pick_one.market import (
    TIE,
    Contest,
    ProductMarket,
    Result,
    alternatives,
    choice_weights,
    margins,
    our_margins,
    results,
)
from menusim.forecast.pick_one.products import cautions
from menusim.forecast.pick_one.tastes import Shoppers
from menusim.forecast.simulator import Source
from menusim.models.fit import Fit
from menusim.models.pick_one.factors import options_of


@dataclass(frozen=True)
class Variation:
    """Changes are from the product as it is. It counts as ours, whether or not it is marked so."""

    share: Figure  # of the product itself
    ours: Result
    cautions: tuple[str, ...]


@dataclass(frozen=True)
class LevelVariation(Variation):
    level: str
    amount: float | None  # where the level is a number
    current: bool


@dataclass(frozen=True)
class AttributeSensitivity:
    name: str
    levels: tuple[LevelVariation, ...]


@dataclass(frozen=True)
class Sensitivity:
    product: str
    attributes: tuple[AttributeSensitivity, ...]
    source: Source


class Rivals:
    """Everything on the market but one product, as it looks to people whose `coefficients` are [parameter, person]."""

    def __init__(self, contest: Contest, features: Floats, earnings: Floats, coefficients: Floats) -> None:
        self.rule, self.coefficients = contest.market.rule, coefficients
        weights, self.top = choice_weights(features @ coefficients, self.rule)
        self.total = weights.sum(axis=0)
        # [3, person]: what we earn from someone who does not choose the product.
        self.fallback = earnings @ weights / np.maximum(self.total, 1)

    def chances(self, features: Floats) -> Floats:
        """[variant, person]"""
        gaps = features @ self.coefficients
        np.subtract(self.top, gaps, out=gaps)
        if self.rule == "first-choice":
            return np.where(gaps < -TIE, 1, (gaps < TIE) / (1 + self.total))
        # The limit keeps the product finite in float32.
        odds = np.exp(np.minimum(gaps, 60, out=gaps), out=gaps)
        odds *= self.total
        odds += 1
        return np.reciprocal(odds, out=odds)


class Varied:
    """One product of a contest, free to change."""

    def __init__(self, contest: Contest, name: str) -> None:
        self.contest, self.position = contest, contest.offer.position(name, "product")
        offer = contest.offer
        self.name, self.current = offer.names[self.position], offer.values[:, self.position]
        others = replace(offer, available=offer.available & (np.arange(len(offer.names)) != self.position))
        self._features, places = alternatives(others)
        self._earnings = our_margins(others)[:, places].astype(np.float32)

    def rivals(self, coefficients: Floats) -> Rivals:
        return Rivals(self.contest, self._features, self._earnings, coefficients)

    def encode(self, values: Floats) -> tuple[Floats, Floats]:
        """The features [variant, parameter] and the margins [3, variant] of [attribute, variant]."""
        offer = self.contest.offer
        return offer.coding.encode(values).T.astype(np.float32), margins(offer.variants(self.position, values))

    def judge(self, values: Floats, population: Shoppers) -> list[Variation]:
        features, earned = self.encode(np.column_stack([values, self.current]))
        count = len(features)

        def outcomes(draw: int, weights: Floats) -> Floats:
            rivals = self.rivals(self.contest.tastes.draws[draw])
            chances, at_stake = rivals.chances(features), rivals.fallback[..., None] * weights
            kept = (rivals.fallback @ weights)[:, None] - chances @ at_stake
            return np.vstack([chances @ weights, *kept])

        def sums(means: Floats) -> Floats:
            return means[..., None, :count] * earned + means[..., count:].reshape(*means.shape[:-1], 3, count)

        def with_base(each: Uncertain) -> tuple[Uncertain, Uncertain]:
            return each.map(lambda v: v[..., :-1]), each.map(lambda v: np.repeat(v[..., -1:], count - 1, axis=-1))

        means = population.weighted(outcomes)
        shares = figures(*with_base(means.map(lambda each: each[..., :count])))
        ours = results(*with_base(means.map(sums)), self.contest.market.customers)
        notes = map(tuple, cautions(self.contest.offer.coding, values))
        return [Variation(*row) for row in zip(shares, ours, notes, strict=True)]


def sensitivity(fit: Fit, market: ProductMarket, product: str, decimal_mark: DecimalMark | None = None) -> Sensitivity:
    """The product with each tested level of each attribute in turn."""
    contest = Contest(fit, market, decimal_mark)
    varied, factors = Varied(contest, product), contest.offer.coding.factors
    blocks = []
    for factor in factors:
        blocks.append(np.repeat(varied.current[:, None], len(factor.options), axis=1))
        blocks[-1][list(factor.attributes)] = factor.values.T
    judged = iter(varied.judge(np.hstack(blocks), contest.population))
    attributes = []
    for factor in factors:
        current = options_of(factor, varied.current[:, None])[0]
        levels = [
            LevelVariation(
                **vars(next(judged)),
                level=label,
                amount=option[0] if factor.continuous else None,
                current=bool(at == current),
            )
            for at, (label, option) in enumerate(zip(factor.labels, factor.options, strict=True))
        ]
        attributes.append(AttributeSensitivity(factor.name, tuple(levels)))
    return Sensitivity(varied.name, tuple(attributes), contest.source)

"""What one product would earn in other forms, while the rest of the market stays as it is."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import cast

import numpy as np

from menusim.core.arrays import Bools, Floats
from menusim.core.names import position_of
from menusim.core.numbers import DecimalMark
from menusim.forecast.figures import Figure, Result, Takings, figures, results
from menusim.forecast.market import Population, Uncertain
from menusim.forecast.pick_one.market import Contest
from menusim.forecast.pick_one.products import Lineup, cautions, costs_of_levels, prices_of
from menusim.forecast.simulator import Simulator
from menusim.forecast.source import Source
from menusim.models.fit import Fit
from menusim.models.pick_one.factors import options_of
from menusim.models.pick_one.predictor import TIE, PickOnePredictor, choice_weights
from menusim.models.scenario import Scenario

# Keeps the odds against a product finite in float32.
LARGEST_GAP = 60


@dataclass(frozen=True)
class Variation:
    """The product in another form, and on the market. Changes are from the market exactly as it was given."""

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


def per_sale(scenario: Scenario) -> Floats:
    """[measure, offer]: what one sale brings us, for each measure of `Takings`."""
    units = (scenario.ours & scenario.available).astype(float)
    return np.stack([units, scenario.our_margins("revenue"), scenario.our_margins("profit")])


class Rivals:
    """Everything on the market but one product, as it looks to people whose `coefficients` are [parameter, person]."""

    def __init__(self, varied: "Varied", coefficients: Floats, draw: int = -1) -> None:
        self.rule, self.coefficients = varied.predictor.rule, coefficients
        others = varied.predictor.alternatives(varied.perceived_rest(draw))
        weights, top = choice_weights(others.utilities(coefficients), self.rule)
        # What the product must beat, less what a calibration gives it.
        self.top = top - np.float32(varied.offset)
        self.total = weights.sum(axis=0)
        # [measure, person]: what we take from someone who passes over the product.
        self.fallback = varied.per_other_sale @ weights / np.maximum(self.total, 1)

    def chances(self, features: Floats) -> Floats:
        """[form, person]: the chance of choosing the product. It works in place, as the search spends its time here."""
        gaps = features @ self.coefficients
        np.subtract(self.top, gaps, out=gaps)
        if self.rule == "first-choice":
            return np.where(gaps < -TIE, 1, (gaps < TIE) / (1 + self.total))
        odds_against = np.exp(np.minimum(gaps, LARGEST_GAP, out=gaps), out=gaps)
        odds_against *= self.total
        odds_against += 1
        return np.reciprocal(odds_against, out=odds_against)


class Varied:
    """One product of a contest, free to change. With `as_ours`, its other forms count in our totals in any case."""

    def __init__(self, contest: Contest, name: str, as_ours: bool = False) -> None:
        scenario = contest.scenario
        self.contest, self.position = contest, position_of(name, scenario.names, "one of the products", "product")
        self.name, self.current = scenario.names[self.position], scenario.attributes[:, self.position]
        self.is_ours = as_ours or bool(scenario.ours[self.position])
        self.predictor = cast(PickOnePredictor, contest.simulator.market.predictor)
        self.offset = self.predictor.offset_of(self.name)
        self.rest = replace(scenario, available=scenario.available & (np.arange(len(scenario.names)) != self.position))
        self.perceived_rest = contest.simulator.market.perceived(self.rest)
        # Buying nothing, the last alternative, brings nothing.
        self.per_other_sale = np.pad(per_sale(self.rest), [(0, 0), (0, 1)]).astype(np.float32)

    @property
    def source(self) -> Source:
        contest, scenario = self.contest, self.contest.scenario
        base = "the market as given"
        if not scenario.available[self.position]:
            base += f", in which {self.name} is off the market"
        if self.is_ours and not scenario.ours[self.position]:
            base += f". There {self.name} is a rival's, and in each form here it counts as ours"
        return contest.stated(contest.simulator.source, base)

    def forms(self, values: Floats) -> Scenario:
        """The product in each form of `values` [attribute, form], as if they were offers."""
        coding, market, count = self.contest.coding, self.contest.market, values.shape[1]
        own_cost = np.array(market.products[self.position].cost, dtype=float)
        return Scenario(
            names=(self.name,) * count,
            available=np.ones(count, dtype=bool),
            prices=prices_of(coding, values),
            costs=own_cost + costs_of_levels(coding, values, market),
            ours=np.full(count, self.is_ours),
            attributes=values,
        )

    def features(self, forms: Scenario) -> Callable[[int], Floats]:
        """[form, parameter] for a draw, or for -1, a typical one. Only a rescaled price makes them differ."""
        perceived = self.contest.simulator.market.perceived(forms)
        encoded = lru_cache(1)(lambda seen: self.contest.coding.encode(seen.attributes).T.astype(np.float32))
        return lambda draw: encoded(perceived(draw))

    def judge(self, values: Floats, population: Population) -> list[Variation]:
        """For each form of `values` [attribute, form]."""
        # The product as it was given goes last. The same sums then give no change, to the last digit, for its own form.
        given, forms = self.contest.scenario, self.forms(np.column_stack([values, self.current]))
        forms.available[-1], forms.ours[-1] = given.available[self.position], given.ours[self.position]
        shares, ours = self._takings(forms, population)
        others, as_given = np.arange(values.shape[1]), np.full(values.shape[1], -1)
        own = figures(shares.take(others), shares.take(as_given))
        now, base = (Takings(*(measure.take(each) for measure in ours)) for each in (others, as_given))
        notes = map(tuple, cautions(self.contest.coding, values))
        return [
            Variation(*row) for row in zip(own, results(now, base, self.contest.market.customers), notes, strict=True)
        ]

    def _takings(self, forms: Scenario, population: Population) -> tuple[Uncertain, Takings]:
        """With the product in each form: its share, and what all our products take."""
        means = population.weighted(partial(self._means, self.features(forms), forms.available, per_sale(forms)))
        share, *ours = (means.take(row, axis=-2) for row in range(1 + len(Takings._fields)))
        return share, Takings(*ours)

    def _means(
        self, features: Callable[[int], Floats], available: Bools, per_own_sale: Floats, draw: int, weights: Floats
    ) -> Floats:
        """[1 + measure, form, column] in one draw, for `weights` [person, column]: the share, then our takings."""
        rivals = Rivals(self, self.predictor.coefficients[draw], draw)
        chances = rivals.chances(features(draw))
        chances[~available] = 0
        share = chances @ weights
        without_product = (rivals.fallback @ weights)[:, None]
        displaced = chances @ (rivals.fallback[..., None] * weights)
        return np.vstack([share[None], per_own_sale[..., None] * share + (without_product - displaced)])


def sensitivity(
    subject: Fit | Simulator, market: Lineup, product: str, decimal_mark: DecimalMark | None = None
) -> Sensitivity:
    """The product with each tested level of each attribute in turn."""
    contest = Contest(subject, market, decimal_mark)
    varied, factors = Varied(contest, product), contest.coding.factors
    blocks = []
    for factor in factors:
        blocks.append(np.repeat(varied.current[:, None], len(factor.options), axis=1))
        blocks[-1][list(factor.attributes)] = factor.values.T
    judged = iter(varied.judge(np.hstack(blocks), contest.simulator.market))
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
    return Sensitivity(varied.name, tuple(attributes), varied.source)

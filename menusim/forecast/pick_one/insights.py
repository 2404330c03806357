"""What people value: utilities, importances and willingness to pay, each with a 90% interval for the population."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from menusim.core.arrays import Floats
from menusim.core.names import quoted
from menusim.forecast.market import Uncertain
from menusim.forecast.segments import Segment
from menusim.forecast.simulator import Simulator, Source, as_simulator
from menusim.models.fit import Fit
from menusim.models.pick_one.coding import Factor, ProductCoding
from menusim.models.pick_one.predictor import pick_one_predictor

# Prices must deter in at least this share of the replicates, or a ratio to their effect has no finite interval.
SURE_OF_PRICE = 0.975


@dataclass(frozen=True)
class Interval:
    value: float
    lower: float
    upper: float


def intervals(numbers: Uncertain) -> list[Interval]:
    return [
        Interval(*row)
        for row in zip(*(np.ravel(each).tolist() for each in (numbers.value, *numbers.interval())), strict=True)
    ]


@dataclass(frozen=True)
class LevelValue:
    level: str
    amount: float | None  # where the level is a number
    utility: Interval  # an attribute's utilities sum to 0
    willingness_to_pay: Interval | None  # for this level in place of the attribute's `reference`


@dataclass(frozen=True)
class AttributeValue:
    name: str
    # The attribute's share of a respondent's summed ranges of utility, averaged over respondents.
    importance: Interval
    levels: tuple[LevelValue, ...]
    reference: str
    willingness_to_pay_per_unit: Interval | None  # for a number, on average over its tested range


@dataclass(frozen=True)
class InteractionValue:
    """What each pair of levels adds to the sum of the two levels' own utilities."""

    attributes: tuple[str, str]
    rows: tuple[str, ...]
    columns: tuple[str, ...]
    utilities: tuple[Interval, ...]  # row by row


@dataclass(frozen=True)
class Insights:
    attributes: tuple[AttributeValue, ...]
    interactions: tuple[InteractionValue, ...]
    none_utility: Interval | None  # on the scale of a product's summed utilities
    price_attribute: str | None
    notes: tuple[str, ...]
    source: Source


def insights(subject: Fit | Simulator, segment: Segment | None = None) -> Insights:
    """Willingness to pay is a ratio of population means, since single respondents' ratios can have any size."""
    simulator = as_simulator(subject).viewed(segment)
    predictor, population = pick_one_predictor(simulator.fit), simulator.market
    coding = predictor.coding
    effects = [coding.main_effects(factor) for factor in coding.factors]
    stacked, starts = np.vstack(effects).astype(np.float32), np.cumsum([0, *map(len, effects)])

    def importances_of(draw: int) -> Floats:
        ranges = np.array(
            [np.ptp(part, axis=0) for part in np.split(stacked @ predictor.coefficients[draw], starts[1:-1])]
        )
        return np.asarray(ranges / np.maximum(ranges.sum(axis=0), 1e-30))

    means, importances = (
        population.average(predictor.coefficients.__getitem__),
        intervals(population.average(importances_of)),
    )
    price = next((factor for factor in coding.factors if factor.attributes == (coding.price,)), None)
    notes, money = [], None
    if price is None:
        notes.append("Willingness to pay needs a price. Name it in 'price_attribute' and fit again.")
    elif np.mean(means.replicates @ coding.average_slope(price) < 0) < SURE_OF_PRICE:
        notes.append(f"There is no willingness to pay, because a higher {quoted(price.name)} does not clearly deter.")
    else:
        money = -coding.average_slope(price)
    return Insights(
        attributes=tuple(
            _attribute(coding, factor, features, importance, means, None if factor is price else money)
            for factor, features, importance in zip(coding.factors, effects, importances, strict=True)
        ),
        interactions=tuple(_interactions(coding, means)),
        none_utility=_utilities(means, _none_features(coding, effects))[0] if coding.none_option else None,
        price_attribute=price.name if price else None,
        notes=tuple(notes),
        source=simulator.source,
    )


def _utilities(means: Uncertain, features: Floats) -> list[Interval]:
    return intervals(means.map(lambda coefficients: coefficients @ features.T))


def _attribute(
    coding: ProductCoding,
    factor: Factor,
    features: Floats,
    importance: Interval,
    means: Uncertain,
    money: Floats | None,
) -> AttributeValue:
    """`money` holds the features of a price that is one unit lower."""

    def worth(changes: Floats) -> list[Interval] | list[None]:
        if money is None:
            return [None] * len(changes)
        # A replicate in which price does not deter belongs at the far end of the interval, with its own sign.
        least = 1e-6 * abs(means.value @ money)
        return intervals(means.map(lambda each: each @ changes.T / np.maximum(each @ money, least)[..., None]))

    is_absent = factor.flags and not factor.values[0].any()
    reference = 0 if is_absent else int(np.argmin(features @ means.value))
    amounts = [option[0] if factor.continuous else None for option in factor.options]
    columns = factor.labels, amounts, _utilities(means, features), worth(features - features[reference])
    return AttributeValue(
        name=factor.name,
        importance=importance,
        levels=tuple(LevelValue(*row) for row in zip(*columns, strict=True)),
        reference=factor.labels[reference],
        willingness_to_pay_per_unit=worth(coding.average_slope(factor)[None])[0] if factor.continuous else None,
    )


def _none_features(coding: ProductCoding, effects: list[Floats]) -> Floats:
    """Less those of a product whose reported utilities sum to 0."""
    first_options = np.concatenate([factor.values[0] for factor in coding.factors])
    main = np.zeros(coding.size)
    for term, span in zip(coding.terms, coding.spans, strict=True):
        main[span] = len(term.attributes) == 1
    average = main * coding.encode(first_options[:, None])[:, 0] - sum(each[0] for each in effects)
    return np.asarray(coding.none_features - average)[None]


def _interactions(coding: ProductCoding, means: Uncertain) -> list[InteractionValue]:
    found = []
    for term, span in zip(coding.terms, coding.spans, strict=True):
        if len(term.attributes) == 1:
            continue
        first, second = (_own_options(coding, index) for index in term.attributes)
        products = np.full((len(coding.attributes), len(first) * len(second)), np.nan)
        products[list(term.attributes)] = np.array(list(product(first.values(), second.values()))).T
        features = np.zeros((products.shape[1], coding.size))
        features[:, span] = coding.encode(products)[span].T
        one, other = (coding.attributes[index].name for index in term.attributes)
        found.append(InteractionValue((one, other), tuple(first), tuple(second), tuple(_utilities(means, features))))
    return found


def _own_options(coding: ProductCoding, attribute: int) -> dict[str, float]:
    factor = next(each for each in coding.factors if attribute in each.attributes)
    if factor.flags:
        return {"No": 0.0, "Yes": 1.0}
    return {label: value for label, (value,) in zip(factor.labels, factor.options, strict=True) if value is not None}

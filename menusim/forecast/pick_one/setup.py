"""What a client needs to know to compose products for a fit."""

from dataclasses import dataclass

import numpy as np

from menusim.forecast.pick_one.products import Lineup, Value, described, example_lineup
from menusim.forecast.pick_one.tastes import tastes_of
from menusim.forecast.segments import group_sizes
from menusim.models.fit import Fit
from menusim.models.pick_one.coding import Coding, Factor


@dataclass(frozen=True)
class Option:
    label: str
    attributes: dict[str, Value]  # as a product with this option has them


@dataclass(frozen=True)
class Decision:
    """An attribute, or several of 0 or 1 that exclude each other."""

    name: str
    options: tuple[Option, ...]  # those that were tested
    continuous: bool  # whether other numbers may be given too
    is_price: bool


@dataclass(frozen=True)
class MarketSetup:
    attributes: tuple[Decision, ...]
    none_option: bool
    example: Lineup
    variables: dict[str, dict[str, int]]  # the groups that a segment can keep, with their sizes


def market_setup(fit: Fit) -> MarketSetup:
    coding = tastes_of(fit).coding
    decisions = tuple(
        Decision(each.name, _options(coding, each), each.continuous, each.attributes == (coding.price,))
        for each in coding.factors
    )
    return MarketSetup(decisions, coding.none_option, example_lineup(coding), group_sizes(fit.respondents))


def _options(coding: Coding, factor: Factor) -> tuple[Option, ...]:
    names = [coding.attributes[index].name for index in factor.attributes]
    options = []
    for label, own in zip(factor.labels, factor.values, strict=True):
        values = np.full(len(coding.attributes), np.nan)
        values[list(factor.attributes)] = own
        product = described(coding, values)
        options.append(Option(label, {name: product[name] for name in names}))
    return tuple(options)

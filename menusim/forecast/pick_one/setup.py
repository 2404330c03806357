"""What a client needs to know to compose products for a fit."""

from dataclasses import dataclass

import numpy as np

from menusim.forecast.pick_one.products import Lineup, Value, allowed_range, described, example_lineup
from menusim.forecast.simulator import Simulator, as_simulator
from menusim.models.fit import Fit
from menusim.models.pick_one.coding import Factor, ProductCoding
from menusim.models.pick_one.predictor import pick_one_predictor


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
    allowed_range: tuple[float, float] | None  # of those numbers


@dataclass(frozen=True)
class MarketSetup:
    attributes: tuple[Decision, ...]
    none_option: bool
    example: Lineup
    variables: dict[str, dict[str, int]]  # the groups that a segment can keep, with their sizes


def market_setup(subject: Fit | Simulator) -> MarketSetup:
    simulator = as_simulator(subject)
    coding = pick_one_predictor(simulator.fit).coding
    decisions = tuple(_decision(coding, factor) for factor in coding.factors)
    return MarketSetup(decisions, coding.none_option, example_lineup(coding), simulator.group_sizes())


def _decision(coding: ProductCoding, factor: Factor) -> Decision:
    is_price = factor.attributes == (coding.price,)
    allowed = allowed_range(coding.attributes[factor.attributes[0]], is_price) if factor.continuous else None
    return Decision(factor.name, _options(coding, factor), factor.continuous, is_price, allowed)


def _options(coding: ProductCoding, factor: Factor) -> tuple[Option, ...]:
    names = [coding.attributes[index].name for index in factor.attributes]
    options = []
    for label, own in zip(factor.labels, factor.values, strict=True):
        values = np.full(len(coding.attributes), np.nan)
        values[list(factor.attributes)] = own
        product = described(coding, values)
        options.append(Option(label, {name: product[name] for name in names}))
    return tuple(options)

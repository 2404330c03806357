"""Forecasts from a pick-one fit's stored draws."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from menusim.core.arrays import Floats, Ints
from menusim.core.errors import InputError
from menusim.core.names import name_key
from menusim.models.fit import Fit
from menusim.models.pick_one.coding import ProductCoding
from menusim.models.predictor import Demand, TaskDemand
from menusim.models.scenario import Scenario
from menusim.study.pick_one.study import PickOneTasks

Rule = Literal["draws", "first-choice"]
# Utilities that are closer than this differ only by rounding.
TIE = 1e-4
# The best of no alternatives. It is finite, so that differences from it are numbers.
LOWEST_UTILITY = -1e30


class Alternatives(NamedTuple):
    """A scenario's products, and last buying nothing."""

    features: Floats  # [alternative, parameter]
    offsets: Floats  # [alternative, 1]: what a calibration adds to its utility, or minus infinity if it is not offered

    def utilities(self, coefficients: Floats) -> Floats:
        """[alternative, person], from [parameter, person]."""
        utilities = self.features @ coefficients
        utilities += self.offsets
        return np.asarray(utilities)


def choice_weights(utilities: Floats, rule: Rule) -> tuple[Floats, Floats]:
    """Each alternative's chance, up to a factor, and the highest utility. Alternatives are the first axis."""
    top = utilities.max(axis=0, initial=LOWEST_UTILITY)
    gaps = utilities - top
    return np.exp(gaps, out=gaps) if rule == "draws" else (gaps > -TIE).astype(np.float32), top


def _chances(utilities: Floats, rule: Rule) -> Floats:
    weights = choice_weights(utilities, rule)[0]
    weights /= weights.sum(axis=0)
    return weights


@dataclass(eq=False)
class PickOnePredictor:
    coding: ProductCoding
    coefficients: list[Floats]  # for each draw, [parameter, person]
    rule: Rule = "draws"
    offsets: Mapping[str, float] = field(default_factory=dict)  # by the key of a product's name

    def __post_init__(self) -> None:
        self.draws: int = len(self.coefficients)
        self.people: int = self.coefficients[0].shape[1]

    def adjusted(self, offsets: Mapping[str, float], rule: Rule) -> "PickOnePredictor":
        """Under a rule of choice, and with `offsets` added to everyone's utility of the products of those names."""
        return replace(self, rule=rule, offsets={name_key(name): offset for name, offset in offsets.items()})

    def offset_of(self, product: str) -> float:
        return self.offsets.get(name_key(product), 0.0)

    def alternatives(self, scenario: Scenario) -> Alternatives:
        features = np.vstack([self.coding.encode(scenario.attributes).T, self.coding.none_features])
        offsets = np.where([*scenario.available, scenario.none], [*map(self.offset_of, scenario.names), 0.0], -np.inf)
        return Alternatives(features.astype(np.float32), offsets[:, None].astype(np.float32))

    def demand(self, scenario: Scenario) -> Demand:
        alternatives = self.alternatives(scenario)
        return lambda draw: _chances(alternatives.utilities(self.coefficients[draw]), self.rule)

    def in_tasks(self, tasks: PickOneTasks) -> TaskDemand:
        """In a dual response the concepts' chances are of the first answer, and the last row is a no to the second."""
        coding, dual = self.coding, tasks.is_dual
        features = np.ascontiguousarray(coding.encode(coding.products_in(tasks.values)).transpose(1, 2, 0), np.float32)
        absent = ~np.column_stack([tasks.shown, tasks.could_decline]).T
        none = coding.none_features.astype(np.float32)

        def of_draw(draw: int, people: Ints) -> Floats:
            coefficients = self.coefficients[draw].T[people]
            utilities = np.vstack([np.einsum("tcp,tp->ct", features, coefficients), coefficients @ none])
            utilities[absent] = -np.inf
            chances = _chances(utilities, "draws")
            if dual.any():
                chances[:-1] = np.where(dual, _chances(utilities[:-1], "draws"), chances[:-1])
            return chances

        return of_draw


def pick_one_predictor(fit: Fit) -> PickOnePredictor:
    if not isinstance(fit.predictor, PickOnePredictor):
        raise InputError("This needs a fit of a pick-one study, and this is a fit of a menu study.")
    return fit.predictor

"""The one question that every fitted model answers: how many of each offer does each person take, in each draw?"""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from menusim.core.arrays import Counts, Floats, Ints
from menusim.models.scenario import Scenario
from menusim.study.menu import Discount, Menu
from menusim.study.study import MenuTasks

DIFFERENCE_STEP = 0.002  # of a price

# For a draw, [row, person] in float32: first the expected units of each offer, and last the chance of taking nothing.
# Some menus have more rows between them: see `Rows`.
Demand = Callable[[int], Floats]
# The same with a column for each task, for a draw and the person who faces each task.
TaskDemand = Callable[[int, Ints], Floats]


def weighted_means(values: Floats, weights: Floats) -> Floats:
    """[..., column], from values [..., person] and weights [person, column]."""
    # With so few columns of weights, a product for each is three times as quick as one of the matrices.
    by_column = np.matvec(values.reshape(-1, len(weights)), weights.T)
    return np.asarray(by_column.T.reshape(*values.shape[:-1], len(by_column)))


@dataclass(frozen=True)
class Rows:
    """Where each quantity is in a forecast. A menu has only the rows that it needs, and a plain one has no others
    than `units` and the last."""

    offers: int
    has_quantities: bool = False
    has_discounts: bool = False
    has_rivals: bool = False

    @classmethod
    def of(cls, menu: Menu) -> "Rows":
        return cls(len(menu), menu.has_quantities, bool(menu.discounts), menu.has_rivals)

    @property
    def units(self) -> slice:
        return slice(0, self.offers)

    @property
    def buyers(self) -> slice:
        """The chance of at least one of each offer. Without quantities, these are the rows of `units`."""
        start = self.offers * self.has_quantities
        return slice(start, start + self.offers)

    @property
    def reductions(self) -> slice:
        """The expected money that discounts take off each offer, as `Menu.reductions` has it. Empty without any."""
        return slice(self.buyers.stop, self.buyers.stop + self.offers * self.has_discounts)

    @property
    def none_of_ours(self) -> int:
        """The chance of an order with none of our offers. Without rivals, this is the last row."""
        return self.offers * (1 + self.has_quantities + self.has_discounts)

    @property
    def none_of_rivals(self) -> int:
        """The same for the rivals' offers, if there are any."""
        return self.none_of_ours + 1

    def __len__(self) -> int:
        return self.none_of_ours + 2 * self.has_rivals + 1


class Predictor(Protocol):
    """Safe to call from many threads."""

    draws: int
    people: int  # the fitted respondents, or 1 where the model treats everyone alike

    def demand(self, scenario: Scenario) -> Demand: ...

    def in_tasks(self, tasks: Any) -> TaskDemand:
        """`tasks` are those of a study of the model's own kind."""


class MenuPredictor:
    """The base of the menu models. Features and discounts are the menu's own, unless `under` gave others.

    `prices` is NaN where an item is off the menu. It is either [item], and then the result has a column for each
    person, or [task, item] with `people` [task] naming who faces each row, and then it has a column for each task.
    """

    draws: int
    people: int

    def demand(self, scenario: Scenario) -> Demand:
        model = self.in_scenario(scenario)
        return lambda draw: model.probabilities(draw, scenario.prices)

    def in_tasks(self, tasks: MenuTasks) -> TaskDemand:
        model = self.under(tasks.features)
        return lambda draw, people: model.probabilities(draw, tasks.prices, people)

    def in_scenario(self, scenario: Scenario) -> "MenuPredictor":
        return self.under(scenario.attributes if scenario.attributes.size else None, scenario.discounts or None)

    def under(self, features: Floats | None, discounts: tuple[Discount, ...] | None = None) -> "MenuPredictor":
        """The same model with these in place of the menu's own, where None changes nothing.

        `features` is [feature, item], or [task, feature, item] for prices that are [task, item].
        """
        if features is None and discounts is None:
            return self
        raise NotImplementedError("This model has neither features nor discounts.")

    @abstractmethod
    def probabilities(self, draw: int, prices: Floats, people: Ints | None = None) -> Floats:
        """[row, column], float32, as `Rows.of(menu)` lays them out."""

    def mean_probabilities(self, draws: Sequence[int], prices: Floats, weights: Sequence[Floats]) -> Floats:
        """[draw, row, column]: over the people, under each draw's own weights [person, column]."""
        pairs = zip(draws, weights, strict=True)
        return np.array([weighted_means(self.probabilities(draw, prices), own) for draw, own in pairs])

    @abstractmethod
    def log_likelihoods(self, draw: int, prices: Floats, people: Ints, chosen: Counts) -> Floats:
        """[task]: the log probability of each whole order."""

    @abstractmethod
    def price_gradient(self, draw: int, prices: Floats, values: Floats, weights: Floats) -> Floats:
        """[item]: the derivative of `values @ probabilities(draw, prices) @ weights` by each price."""

    def price_differences(self, draw: int, prices: Floats, values: Floats, weights: Floats) -> Floats:
        """As `price_gradient`, measured by raising each price a little."""
        steps = DIFFERENCE_STEP * np.fmax(prices, 0.1 * np.nanmean(prices) or 1.0)
        now, *raised = (values @ self.probabilities(draw, at) @ weights for at in (prices, *prices + np.diag(steps)))
        return np.asarray((np.array(raised) - now) / steps)

    @abstractmethod
    def shifted(self, offsets: Floats) -> "MenuPredictor":
        """The same model, with `offsets` [item] added to everyone's utility of each item."""

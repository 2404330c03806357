"""The one question that every fitted model answers: how many of each offer does each person take, in each draw?"""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, Protocol

from menusim.core.arrays import Bools, Floats, Ints
from menusim.models.scenario import Scenario
from menusim.study.study import MenuTasks

# For a draw, [offer + 1, person] in float32: the expected units of each offer, then the chance of taking nothing.
Demand = Callable[[int], Floats]
# The same with a column for each task, for a draw and the person who faces each task.
TaskDemand = Callable[[int, Ints], Floats]


class Predictor(Protocol):
    """Safe to call from many threads."""

    draws: int
    people: int  # the fitted respondents, or 1 where the model treats everyone alike

    def demand(self, scenario: Scenario) -> Demand: ...

    def in_tasks(self, tasks: Any) -> TaskDemand:
        """`tasks` are those of a study of the model's own kind."""


class MenuPredictor:
    """The base of the menu models, in which an item's price is all that a scenario changes.

    `prices` is NaN where an item is off the menu. It is either [item], and then the result has a column for each
    person, or [task, item] with `people` [task] naming who faces each row, and then it has a column for each task.
    """

    draws: int
    people: int

    def demand(self, scenario: Scenario) -> Demand:
        return lambda draw: self.probabilities(draw, scenario.prices)

    def in_tasks(self, tasks: MenuTasks) -> TaskDemand:
        return lambda draw, people: self.probabilities(draw, tasks.prices, people)

    @abstractmethod
    def probabilities(self, draw: int, prices: Floats, people: Ints | None = None) -> Floats:
        """[item + 1, column], float32. The last row is the empty order."""

    @abstractmethod
    def log_likelihoods(self, draw: int, prices: Floats, people: Ints, chosen: Bools) -> Floats:
        """[task]: the log probability of each whole order."""

    @abstractmethod
    def price_gradient(self, draw: int, prices: Floats, values: Floats, weights: Floats) -> Floats:
        """[item]: the derivative of `values @ probabilities(draw, prices) @ weights` by each price."""

    @abstractmethod
    def shifted(self, offsets: Floats) -> "MenuPredictor":
        """The same model, with `offsets` [item] added to everyone's utility of each item."""

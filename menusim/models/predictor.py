"""The one question that every fitted menu model answers. Simulator, validation and optimiser use nothing else."""

from typing import Protocol

from menusim.core.arrays import Bools, Floats, Ints


class Predictor(Protocol):
    """Choice probabilities for each person under one draw of the parameters. Safe to call from many threads.

    `prices` is NaN where an item is off the menu. It is either [item], and then the result has a column for each
    person, or [task, item] with `people` [task] naming who faces each row, and then it has a column for each task.
    """

    @property
    def draws(self) -> int: ...

    @property
    def people(self) -> int:
        """The number of fitted respondents, or 1 where the model treats everyone alike."""

    def probabilities(self, draw: int, prices: Floats, people: Ints | None = None) -> Floats:
        """[item + 1, column], float32. The last row is the empty order."""

    def log_likelihoods(self, draw: int, prices: Floats, people: Ints, chosen: Bools) -> Floats:
        """[task]: the log probability of each whole order."""

    def price_gradient(self, draw: int, prices: Floats, values: Floats, weights: Floats) -> Floats:
        """[item]: the derivative of `values @ probabilities(draw, prices) @ weights` by each price."""

    def shifted(self, offsets: Floats) -> "Predictor":
        """The same model, with `offsets` [item] added to everyone's utility of each item."""

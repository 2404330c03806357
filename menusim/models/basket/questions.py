"""The programs that answer questions about a menu's orders. Each has the normaliser as its first output."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import compress

import numpy as np

from menusim.core.arrays import Bools
from menusim.models.basket.circuit import ONE, ZERO, Circuit, Program
from menusim.models.basket.discounts import with_discounts
from menusim.models.basket.kernels.arguments import Openings
from menusim.models.basket.normaliser import normaliser_of
from menusim.models.basket.openings import openings_of
from menusim.models.predictor import Rows
from menusim.study.menu import Menu

# Order sizes from 0 up to, but not including, this are told apart.
SIZES = 10


class Questions:
    def __init__(self, menu: Menu, thresholds: tuple[int, ...]) -> None:
        """`thresholds` has each discount's `at_least`."""
        self._normaliser, self._thresholds = normaliser_of(menu), thresholds
        self._menu, self._inputs = menu, self._normaliser.inputs

    def build(self, extra_inputs: int = 0) -> tuple[Circuit, int]:
        return self._normaliser.build(extra_inputs, self._thresholds)

    def _circuit(self, extra_inputs: int = 0) -> tuple[Circuit, int, range]:
        circuit, root = self.build(extra_inputs)
        return circuit, root, circuit.inputs[: self._inputs.items]

    def _outcomes(self, circuit: Circuit, root: int, counts: Sequence[int]) -> list[int]:
        """The rows of a forecast, from the expected count of each utility. The savings' stand for the reductions."""
        menu, inputs = self._menu, self._inputs
        units = list(counts[: inputs.items])
        for item, further in inputs.further.items():
            units[item] = circuit.step(units[item], counts[further], ONE, ZERO)
        buyers = counts[: inputs.items] if menu.has_quantities else []
        everything, steps = np.ones(len(menu), dtype=bool), circuit.steps_behind([root])
        groups = [menu.ours, ~menu.ours, everything] if menu.has_rivals else [everything]
        nones = [circuit.without(steps, compress(circuit.inputs, group)) for group in groups]
        return [*units, *buyers, *counts[inputs.items + len(inputs.further) :], *nones]

    @cached_property
    def normaliser(self) -> Program:
        circuit, root, _ = self._circuit()
        return circuit.program([root])

    @cached_property
    def openings(self) -> Openings:
        return openings_of(self._normaliser, self._thresholds)

    @cached_property
    def shares(self) -> Program:
        circuit, root = self.build()
        counts = circuit.log_derivatives(root, circuit.inputs[: self._inputs.utilities])
        return circuit.program([root, *self._outcomes(circuit, root, counts)])

    @cached_property
    def sizes(self) -> Program:
        circuit, root, items = self._circuit()
        return circuit.program([root, *circuit.by_degree(root, items, SIZES)])

    def none_of(self, sets: Sequence[Sequence[int]]) -> Program:
        """For each set of items, the probability of an order with none of them."""
        circuit, root, items = self._circuit()
        steps = circuit.steps_behind([root])
        return circuit.program([root, *(circuit.without(steps, [items[item] for item in each]) for each in sets)])

    def exactly(self, orders: Bools) -> Program:
        """The probability of just each order's items, in any numbers. Only an empty one's includes its shape."""
        circuit, root, items = self._circuit()
        empty, inputs = circuit.without(circuit.steps_behind([root]), items), self._inputs

        def weight(order: Bools) -> int:
            product = circuit.product_of(inputs.any_units(circuit, item) for item in np.flatnonzero(order).tolist())
            return with_discounts(circuit, product, inputs, self._thresholds)

        return circuit.program([root, *(weight(order) if order.any() else empty for order in orders)])

    @cached_property
    def value_moments(self) -> Program:
        """With a value for each row of a forecast as extra inputs: the mean of an order's value, the chance of an
        empty order, each utility's mean count, and the mean of the value times each count. Not for discounts."""
        circuit, root = self.build(extra_inputs=len(Rows.of(self._menu)))
        utilities = circuit.inputs[: self._inputs.utilities]
        counts = circuit.log_derivatives(root, utilities)
        outcomes = self._outcomes(circuit, root, counts)
        value = circuit.sum_of_products(zip(outcomes, circuit.inputs[-len(outcomes) :], strict=True))
        return circuit.program([root, value, outcomes[-1], *counts, *circuit.log_derivatives(value, utilities)])


questions_of = lru_cache(maxsize=8)(Questions)

"""The programs that answer questions about a menu's orders. Each has the normaliser as its first output."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

from menusim.models.basket.circuit import Circuit, Program
from menusim.models.basket.layout import normaliser_of
from menusim.study.menu import Menu

# Order sizes from 0 up to, but not including, this are told apart.
SIZES = 10


class Questions:
    def __init__(self, menu: Menu) -> None:
        self._normaliser = normaliser_of(menu)
        self._items = len(menu)

    def _circuit(self, extra_inputs: int = 0) -> tuple[Circuit, int, range]:
        circuit, root = self._normaliser.build(extra_inputs)
        return circuit, root, circuit.inputs[: self._items]

    @cached_property
    def normaliser(self) -> Program:
        circuit, root, _ = self._circuit()
        return circuit.program([root])

    @cached_property
    def shares(self) -> Program:
        """Each item's probability, then the empty order's."""
        circuit, root, items = self._circuit()
        return circuit.program(
            [root, *circuit.log_derivatives(root, items), circuit.without(circuit.steps_behind([root]), items)]
        )

    @cached_property
    def sizes(self) -> Program:
        circuit, root, items = self._circuit()
        return circuit.program([root, *circuit.by_degree(root, items, SIZES)])

    def none_of(self, sets: Sequence[Sequence[int]]) -> Program:
        """For each set of items, the probability of an order with none of them."""
        circuit, root, items = self._circuit()
        steps = circuit.steps_behind([root])
        return circuit.program([root, *(circuit.without(steps, [items[item] for item in each]) for each in sets)])

    @cached_property
    def value_moments(self) -> Program:
        """With a value for each item and the empty order as extra inputs: the mean of an order's value, the
        probability of each of those, and the mean of the value times each item's indicator."""
        circuit, root, items = self._circuit(extra_inputs=self._items + 1)
        shares = circuit.log_derivatives(root, items)
        outcomes = [*shares, circuit.without(circuit.steps_behind([root]), items)]
        value = circuit.sum_of_products(zip(outcomes, circuit.inputs[-len(outcomes) :], strict=True))
        return circuit.program([root, value, *outcomes, *circuit.log_derivatives(value, items)])


questions_of = lru_cache(maxsize=8)(Questions)

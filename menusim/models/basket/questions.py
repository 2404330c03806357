"""The programs that answer questions about a menu's orders. Each has the normaliser as its first output."""

from functools import cached_property, lru_cache

from menusim.models.basket.circuit import Circuit, Program
from menusim.models.basket.layout import normaliser_of
from menusim.studies.menu import Menu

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
        return circuit.program([root, *circuit.log_derivatives(root, items), *circuit.by_degree(root, items, 1)])

    @cached_property
    def sizes(self) -> Program:
        circuit, root, items = self._circuit()
        return circuit.program([root, *circuit.by_degree(root, items, SIZES)])

    @cached_property
    def value_moments(self) -> Program:
        """With a value for each item and the empty order as extra inputs: the mean of an order's value, each item's
        probability, and the mean of the value times each item's indicator."""
        circuit, root, items = self._circuit(extra_inputs=self._items + 1)
        shares = circuit.log_derivatives(root, items)
        outcomes = [*shares, *circuit.by_degree(root, items, 1)]
        value = circuit.sum_of_products(zip(outcomes, circuit.inputs[-len(outcomes) :], strict=True))
        return circuit.program([root, value, *shares, *circuit.log_derivatives(value, items)])


questions_of = lru_cache(maxsize=8)(Questions)

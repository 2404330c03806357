"""The orders that hold all of a bundle's parts. An inferred bundle's orders are those, with it in their place."""

import copy
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache

import numpy as np

from menusim.core.arrays import Floats
from menusim.models.basket.circuit import ZERO, Circuit, Program
from menusim.models.basket.kernels.arguments import LOG_ZERO
from menusim.models.basket.predictor import BasketPredictor
from menusim.models.basket.questions import Questions
from menusim.models.predictor import Rows
from menusim.study.menu import Menu

# Stands in for the chance of an order with none of the parts, where the rules or rounding leave none.
LEAST_CHANCE = 1e-12
# Parts of a price: over which its usual effect is measured, and its gradient.
PRICE_STEP, DIFFERENCE_STEP = 0.05, 0.002


class _OfParts(Questions):
    def __init__(self, whole: Questions, menu: Menu, parts: tuple[int, ...]) -> None:
        super().__init__(menu, whole._thresholds)
        self._parts, self._barred = parts, _barred(menu, set(parts))

    def _holding(self, circuit: Circuit, root: int) -> int:
        root = circuit.without(circuit.steps_behind([root]), [circuit.inputs[item] for item in self._barred])
        for part in self._parts:
            root = _terms_with(circuit, root, circuit.inputs[part])
        return root


class _Given(_OfParts):
    """Each answer is conditional on an order that holds the parts."""

    def build(self, extra_inputs: int = 0) -> tuple[Circuit, int]:
        circuit, root = super().build(extra_inputs)
        return circuit, self._holding(circuit, root)

    @cached_property
    def weight(self) -> Program:
        """Of all these orders together."""
        circuit, root = self.build()
        return circuit.program([root])


class _Together(_OfParts):
    """A forecast's first row is the chance of an order that holds the parts."""

    def _outcomes(self, circuit: Circuit, root: int, counts: Sequence[int]) -> list[int]:
        return [self._holding(circuit, root), *super()._outcomes(circuit, root, counts)[1:]]


@lru_cache(maxsize=128)
def _questions(whole: Questions, menu: Menu, parts: tuple[int, ...]) -> tuple[_Given, _Together, Program]:
    return _Given(whole, menu, parts), _Together(whole, menu, parts), whole.none_of([parts])


def _barred(menu: Menu, parts: set[int]) -> list[int]:
    """As with a surveyed bundle, no order adds a part's upgrade, or a second bundle where only one is allowed."""
    one_only = {limit.section for limit in menu.limits if limit.maximum == 1}
    return [
        at
        for at, (item, options) in enumerate(zip(menu.items, menu.required, strict=True))
        if at not in parts
        and ((options and parts.issuperset(options)) or (item.bundle_of and item.section in one_only))
    ]


def _terms_with(circuit: Circuit, root: int, factor: int) -> int:
    """The sum of the root's terms that hold an input. No term holds it twice, so the circuit does not grow."""
    holding = {factor: factor}
    for node, step in circuit.steps_behind([root]):
        a, b, c, d = (holding.get(operand, ZERO) for operand in step)
        holding[node] = circuit.step(a, b, step[2], d) if c == ZERO else circuit.step(*step[:2], c, d)
    return holding.get(root, ZERO)


class Parts:
    """Some items of a model's menu, by position. The model may be shifted, or have other features or discounts."""

    def __init__(self, model: BasketPredictor, items: Iterable[int]) -> None:
        self._model, self._menu, self.items = model, model.layout.menu, sorted(items)
        self.full_price = float(self._menu.base_prices[self.items].sum())
        self._questions, together, self._none = _questions(model.questions, self._menu, tuple(self.items))
        self._given_parts, self._together = copy.copy(model), copy.copy(model)
        self._given_parts.questions, self._together.questions = self._questions, together
        # Leaves the parts out of a forecast, since the bundle takes their place.
        rows = Rows.of(self._menu)
        self._rest = np.ones(len(rows), dtype=np.float32)
        self._rest[np.arange(0, rows.none_of_ours, rows.offers)[:, None] + self.items] = 0

    @property
    def go_together(self) -> bool:
        """Whether the menu's rules allow an order with all of them."""
        weight = self._questions.weight
        if weight.outputs[0] == ZERO:
            return False
        # The circuit also has the orders that are allowed only once a section is too bare for its minimum.
        return bool(self._model.answer(weight, 0, self._menu.base_prices)[0, 0] > LOG_ZERO / 2)

    def can_be_ordered(self, prices: Floats) -> bool:
        """They need not be sold singly, but what they require must be on the menu."""
        return bool(self._menu.on_offer(self._at_base(prices))[self.items].all())

    def _at_base(self, prices: Floats, factor: float = 1.0) -> Floats:
        changed = prices.copy()
        changed[self.items] = factor * self._menu.base_prices[self.items]
        return changed

    def forecast(self, draw: int, prices: Floats) -> Floats:
        """[row, person]: of what else is in the orders that hold them."""
        return np.asarray(self._given_parts.probabilities(draw, self._at_base(prices)) * self._rest[:, None])

    def forecast_gradient(self, draw: int, prices: Floats, values: Floats, weights: Floats) -> Floats:
        """[item]: of `values @ forecast @ weights`, by each price."""
        gradient = self._given_parts.price_gradient(draw, self._at_base(prices), values * self._rest, weights)
        gradient[self.items] = 0
        return gradient

    def log_odds(self, draw: int, prices: Floats, factor: float = 1.0) -> Floats:
        """[person]: the weight of those orders, at the parts' base prices times a factor, against that of all orders.

        What the parts cost singly must not count for a bundle. Orders with none of them are the common yardstick.
        """
        answer, own, none = self._given_parts.answer, self._at_base(prices, factor), self._none
        (log_weight,), (log_total, then) = answer(self._questions.weight, draw, own), answer(none, draw, own)
        now = then if np.array_equal(own, prices, equal_nan=True) else self._model.answer(none, draw, prices)[1]
        return np.asarray(log_weight - log_total + np.log((now + LEAST_CHANCE) / (then + LEAST_CHANCE)))

    def log_odds_gradient(self, draw: int, prices: Floats, weights: Floats) -> Floats:
        """[item]: of `log_odds @ weights`. It ignores how other prices move the yardstick, which nearly cancels."""
        own = self._at_base(prices)
        chances = np.maximum(self._together.probabilities(draw, own)[0], LEAST_CHANCE)
        gradient = self._together.price_gradient(draw, own, np.eye(1, len(self._rest))[0], weights / chances)
        step = DIFFERENCE_STEP * (self.full_price or 1.0)
        menus = prices, *(prices + step * (np.arange(len(prices)) == part) for part in self.items)
        now, *raised = (np.log(self._model.answer(self._none, draw, each)[1] + LEAST_CHANCE) for each in menus)
        gradient[self.items] = (np.array(raised) - now) @ weights / step
        return gradient

    def price_slopes(self, draw: int, prices: Floats) -> Floats:
        """[person]: how far `log_odds` fall as the parts together cost one unit of money more."""
        cheaper, dearer = (self.log_odds(draw, prices, 1 + step) for step in (-PRICE_STEP, PRICE_STEP))
        return np.asarray(np.maximum(cheaper - dearer, 0) / (2 * PRICE_STEP * (self.full_price or 1.0)))

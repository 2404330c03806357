"""The predictor of SCE, EA and MOD, whichever way they were estimated."""

import copy
from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

import numpy as np

from menusim.core.arrays import Array, Bools, Floats, Ints
from menusim.inference.logit.blocks import NOT_ASKED, pack, starts
from menusim.kernels.lanes import WIDTH, aligned_zeros, tiled, tiles_for
from menusim.kernels.logit import UNAVAILABLE
from menusim.models.menu_logit.forecast import Objective, Parts, Scenario, forecast
from menusim.models.menu_logit.layout import LogitLayout, PriceCoding
from menusim.models.predictor import MenuPredictor
from menusim.study.menu import Discount, Menu

Result = TypeVar("Result")

_EVERYONE = np.zeros(0, dtype=np.uint32)
_NO_ANSWERS = aligned_zeros(0, 0, WIDTH)
_NO_OBJECTIVE = Objective(np.zeros(0), aligned_zeros(0, WIDTH), aligned_zeros(0, WIDTH), np.zeros(0))


class _LastResult(Generic[Result]):
    """Callers ask about the same prices for every draw in turn."""

    def __init__(self) -> None:
        self._last: tuple[object, Result] | None = None

    def of(self, function: Callable[[Array], Result], argument: Array) -> Result:
        key, last = (argument.shape, argument.tobytes()), self._last
        if last is None or last[0] != key:
            last = self._last = (key, function(argument))
        return last[1]


class BlockPredictor(MenuPredictor):
    def __init__(self, layout: LogitLayout, menu: Menu, draws: Iterable[Floats]) -> None:
        """Each draw is [person, parameter]."""
        self._layout, self._coding, self._coefficients = layout, PriceCoding(layout, menu), list[Floats]()
        for draw in draws:
            self.people = len(draw)
            self._coefficients.append(tiled(draw))
        self.draws = len(self._coefficients)
        logits, self._columns = pack(layout.questions())
        items = [option.items for part in layout.parts for option in part.options]
        members = np.array([item for own in items for item in own], dtype=np.uint32)
        self._parts = Parts(logits, starts(items), members, np.array([part.gate for part in layout.parts]))
        self._offsets, self._shown = np.zeros(len(menu)), menu.base_features
        self._sellers = [self._taking_any(among) for among in (menu.ours, ~menu.ours)] if menu.has_rivals else []
        self._features, self._answers = _LastResult[Floats](), _LastResult[tuple[Floats, Bools]]()

    def _taking_any(self, among: Bools) -> Parts:
        """Parts whose forecast has a row for each part: the chance that it takes one of these items."""
        rows = [
            [at] * bool(part.gate < 0 and among[list(option.items)].any())
            for at, part in enumerate(self._layout.parts)
            for option in part.options
        ]
        members = np.array([row for own in rows for row in own], dtype=np.uint32)
        return self._parts._replace(first_item=starts(rows), item=members)

    def under(self, features: Floats | None, discounts: tuple[Discount, ...] | None = None) -> "BlockPredictor":
        if features is None:
            return self
        other = copy.copy(self)
        other._shown, other._features = features, _LastResult()
        return other

    def shifted(self, offsets: Floats) -> "BlockPredictor":
        other = copy.copy(self)
        other._offsets, other._features = self._offsets + offsets, _LastResult()
        return other

    def probabilities(self, draw: int, prices: Floats, people: Ints | None = None) -> Floats:
        rows = self._forecast(draw, prices, people)[:-1]
        nones = [(1 - self._forecast(draw, prices, people, parts=each)[:-2]).prod(axis=0) for each in self._sellers]
        return np.vstack([rows[:-1], *np.maximum(nones, 0), rows[-1]]) if nones else rows

    def log_likelihoods(self, draw: int, prices: Floats, people: Ints, chosen: Bools) -> Floats:
        answers, possible = self._answers.of(self._code_answers, chosen)
        values = self._forecast(draw, prices, people, answers)[-1].astype(float)
        return np.where(possible & (values > UNAVAILABLE / 2), values, -np.inf)

    def price_gradient(self, draw: int, prices: Floats, values: Floats, weights: Floats) -> Floats:
        items = len(self._offsets)
        if values[items:-1].any():
            # The kernel has no gradient for the chance of none of ours.
            return self.price_differences(draw, prices, values, weights)
        objective = Objective(
            np.append(values[:items], values[-1]).astype(float),
            tiled(weights),
            aligned_zeros(items, WIDTH),
            np.zeros(len(self._columns)),
        )
        self._forecast(draw, prices, None, objective=objective)
        by_column = np.bincount(self._columns, objective.gradient, self._layout.width)
        return self._coding.price_gradient(prices, by_column.astype(float))

    def _forecast(
        self,
        draw: int,
        prices: Floats,
        people: Ints | None,
        answers: Floats = _NO_ANSWERS,
        objective: Objective = _NO_OBJECTIVE,
        parts: Parts | None = None,
    ) -> Floats:
        coefficients = self._coefficients[draw]
        count = self.people if people is None else len(people)
        # The kernel checks no bounds. Where the model treats everyone alike, everyone is person 0.
        who = _EVERYONE if people is None else np.arange(self.people, dtype=np.uint32)[people * (self.people > 1)]
        if prices.shape != ((len(self._offsets),) if prices.ndim == 1 else (count, len(self._offsets))):
            raise ValueError(f"Prices of shape {prices.shape} do not match the menu and the people.")
        out = np.empty((len(self._offsets) + 2, tiles_for(count) * WIDTH), dtype=np.float32)
        if count:
            scenario = Scenario(self._features.of(self._code_prices, prices), who, answers)
            gathered = np.zeros((1, coefficients.shape[1] if len(who) else 0, WIDTH), dtype=np.float32)
            chances = np.empty((len(self._parts.first_item), WIDTH), dtype=np.float32)
            forecast(parts or self._parts, scenario, objective, coefficients, gathered, chances, out)
        return out[:, :count]

    def _code_prices(self, prices: Floats) -> Floats:
        features = self._coding.features(np.atleast_2d(np.asarray(prices, dtype=float)), self._shown)
        features[1 : 1 + len(self._offsets)] += self._offsets[:, None]
        rows = features[self._columns].T
        return tiled(np.repeat(rows, WIDTH, axis=0) if prices.ndim == 1 else rows)

    def _code_answers(self, chosen: Bools) -> tuple[Floats, Bools]:
        """Each part's answer, and whether the model can give the order at all."""
        taken = np.column_stack([part.answers(chosen) for part in self._layout.parts])
        asked = np.column_stack([part.asked(chosen) for part in self._layout.parts])
        return tiled(np.where(asked, taken, NOT_ASKED)), np.where(asked, taken != NOT_ASKED, taken == 0).all(axis=1)

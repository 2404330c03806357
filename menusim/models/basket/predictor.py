"""Forecasts from a basket fit's stored draws."""

import copy
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from menusim.core.arrays import Bools, Floats, Ints
from menusim.kernels.lanes import WIDTH, aligned_zeros, tiled
from menusim.models.basket.circuit import Program
from menusim.models.basket.draws import Draw
from menusim.models.basket.kernels import forecast, offset_gradient
from menusim.models.basket.layout import Layout
from menusim.models.basket.orders import draw_orders
from menusim.models.basket.questions import questions_of
from menusim.models.basket.shapes import Shapes, log_shape_weights, shapes_of
from menusim.models.predictor import MenuPredictor


class BasketPredictor(MenuPredictor):
    def __init__(self, layout: Layout, people: int, draws: Sequence[Draw]) -> None:
        self.layout, self.people, self.draws = layout, people, len(draws)
        self.questions = questions_of(layout.menu)
        self._draws = draws
        # Tastes are stored in float16, and most forecasts use only the first draws.
        self._widened: dict[int, Floats] = {}
        self._shifts: Floats | None = None
        self._last_offsets: tuple[bytes, Floats] = (b"", np.empty(0))

    def shifted(self, offsets: Floats) -> "BasketPredictor":
        other, shifts = copy.copy(self), np.append(offsets, 0.0).astype(np.float32)[:, None]
        other._shifts = shifts if self._shifts is None else shifts + self._shifts
        return other

    def _tastes(self, draw: int, people: Ints | None = None) -> Floats:
        stored = self._draws[draw].tastes
        if people is not None:
            tastes = tiled(stored[people // WIDTH, :, people % WIDTH])
        elif draw in self._widened:
            tastes = self._widened[draw]
        else:
            tastes = aligned_zeros(*stored.shape)
            tastes[:] = stored
            self._widened[draw] = tastes
        return tastes if self._shifts is None else tastes + self._shifts

    def _offsets(self, prices: Floats) -> Floats:
        """Callers ask for the same prices under draw after draw, so the last answer is kept."""
        key, offsets = self._last_offsets
        if key != prices.tobytes():
            rows = self.layout.offsets(prices)
            offsets = tiled(rows if prices.ndim == 2 else np.tile(rows, (WIDTH, 1)))
            self._last_offsets = (prices.tobytes(), offsets)
        return offsets

    def answer(
        self,
        program: Program,
        draw: int,
        prices: Floats,
        people: Ints | None = None,
        extra_logs: Floats | None = None,
        utilities: bool = False,
    ) -> Floats:
        """[row, column]: the log normaliser, the program's other outputs over the normaliser, and any utilities."""
        tastes = self._tastes(draw, people)
        _, response, terms = self._draws[draw]
        rows = len(program.outputs) + utilities * len(self.layout.menu)
        out = np.empty((rows, len(tastes) * WIDTH), dtype=np.float32)
        logs = terms if extra_logs is None else np.append(terms, extra_logs)
        forecast(program, self.layout.nests, response, logs, tastes, self._offsets(prices), out)
        return out[:, : self.people if people is None else len(people)]

    def probabilities(self, draw: int, prices: Floats, people: Ints | None = None) -> Floats:
        return self.answer(self.questions.shares, draw, prices, people)[1:]

    def _log_shape_weights(self, draw: int, shapes: Shapes, which: Ints) -> Floats:
        terms, weights = self._draws[draw].terms, np.empty(len(shapes.counts))
        log_shape_weights(shapes, terms, weights, np.zeros(len(terms)))
        return weights[which]

    def _utilities(self, draw: int, prices: Floats, people: Ints | None = None) -> tuple[Floats, Floats]:
        """[item, column] after every shift, and the log normaliser [column]."""
        rows = self.answer(self.questions.normaliser, draw, prices, people, utilities=True)
        return rows[1:], rows[0]

    def log_likelihoods(self, draw: int, prices: Floats, people: Ints, chosen: Bools) -> Floats:
        utilities, log_normalisers = self._utilities(draw, prices, people)
        shapes = shapes_of(self.layout.menu, self.layout.normaliser.inputs, chosen)
        log_weights = utilities.sum(axis=0, where=chosen.T, dtype=float) + self._log_shape_weights(draw, *shapes)
        return np.asarray(log_weights - log_normalisers)

    def order_probabilities(self, prices: Floats, orders: Bools) -> Callable[[int], Floats]:
        """Gives [order, person] for a draw."""
        shapes = shapes_of(self.layout.menu, self.layout.normaliser.inputs, orders)
        indicators = orders.astype(np.float32)

        def of_draw(draw: int) -> Floats:
            utilities, log_normalisers = self._utilities(draw, prices)
            log_shapes = self._log_shape_weights(draw, *shapes).astype(np.float32)[:, None]
            return np.asarray(np.exp(indicators @ utilities + log_shapes - log_normalisers))

        return of_draw

    def simulated_orders(
        self, people_by_draw: Mapping[int, Ints], prices: Floats, repeats: int, random: np.random.Generator
    ) -> Bools:
        """[order, item]: `repeats` orders from each of the people under each draw."""
        waivers = self.layout.offsets(prices)[len(prices) + 1 :]
        logs = []
        for draw, people in people_by_draw.items():
            shared = np.append(waivers, self._draws[draw].terms).astype(np.float32)[:, None]
            logs.append(np.vstack([self._utilities(draw, prices, people)[0], shared.repeat(len(people), axis=1)]))
        return draw_orders(self.layout.normaliser, np.hstack(logs), repeats, random)

    def price_gradient(self, draw: int, prices: Floats, values: Floats, weights: Floats) -> Floats:
        items = len(self.layout.menu)
        # The slope of an order's expected value by a utility is the covariance of that value with the item.
        covariances = np.zeros((items + 1, self.people), dtype=np.float32)
        for sign in (1, -1):
            largest = (sign * values).max()
            if largest > 0:
                logs = np.log(np.maximum(sign * values / largest, 1e-20))
                rows = self.answer(self.questions.value_moments, draw, prices, extra_logs=logs)
                mean, shares, products = rows[1], rows[2 : 2 + items], rows[2 + items :]
                covariances[:items] += np.float32(sign * largest) * (products - mean * shares)
        gradient = np.zeros(items + 1)
        offset_gradient(
            self.questions.normaliser,
            self.layout.nests,
            self._draws[draw].response,
            self._tastes(draw),
            self._offsets(prices)[0],
            tiled((covariances * weights).T),
            gradient,
        )
        return self.layout.by_price(prices, gradient)

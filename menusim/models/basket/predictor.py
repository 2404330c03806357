"""Forecasts from a basket fit's stored draws."""

import copy
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from menusim.core.arrays import Bools, Floats, Ints
from menusim.kernels.lanes import WIDTH, aligned_zeros, tiled
from menusim.models.basket.circuit import Program
from menusim.models.basket.draws import Draw
from menusim.models.basket.kernels import GENERAL_TASTES, forecast, offset_gradient
from menusim.models.basket.layout import Layout
from menusim.models.basket.orders import draw_orders
from menusim.models.basket.questions import questions_of
from menusim.models.basket.shapes import Shapes, log_shape_weights, shapes_of
from menusim.models.predictor import MenuPredictor

# Below this, the chance of ordering is lost in rounding.
LEAST_CHANCE = 1e-6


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
        other, shifts = copy.copy(self), np.pad(offsets, (0, GENERAL_TASTES)).astype(np.float32)[:, None]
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
        """[row, column]: the log normaliser, the program's other outputs over the normaliser, and any utilities.

        Those end with the change in the empty order's log weight.
        """
        tastes = self._tastes(draw, people)
        _, response, terms = self._draws[draw]
        rows = len(program.outputs) + utilities * (len(self.layout.menu) + 1)
        out = np.empty((rows, len(tastes) * WIDTH), dtype=np.float32)
        logs = terms if extra_logs is None else np.append(terms, extra_logs)
        forecast(
            program, self.questions.normaliser, self.layout.frame, response, logs, tastes, self._offsets(prices), out
        )
        return out[:, : self.people if people is None else len(people)]

    def probabilities(self, draw: int, prices: Floats, people: Ints | None = None) -> Floats:
        return self.answer(self.questions.shares, draw, prices, people)[1:]

    def _log_shape_weights(self, draw: int, shapes: Shapes, which: Ints) -> Floats:
        terms, weights = self._draws[draw].terms, np.empty(len(shapes.counts))
        log_shape_weights(shapes, terms, weights, np.zeros(len(terms)))
        return weights[which]

    def _utilities(self, draw: int, prices: Floats, people: Ints | None = None) -> tuple[Floats, Floats]:
        """[item + 1, column] after every shift, with the empty order last, and the log normaliser [column]."""
        rows = self.answer(self.questions.normaliser, draw, prices, people, utilities=True)
        return rows[1:], rows[0]

    def log_likelihoods(self, draw: int, prices: Floats, people: Ints, chosen: Bools) -> Floats:
        utilities, log_normalisers = self._utilities(draw, prices, people)
        shapes = shapes_of(self.layout.menu, self.layout.normaliser.inputs, chosen)
        log_weights = utilities.sum(axis=0, where=_with_empty(chosen).T, dtype=float) + self._log_shape_weights(
            draw, *shapes
        )
        return np.asarray(log_weights - log_normalisers)

    def order_probabilities(self, prices: Floats, orders: Bools) -> Callable[[int], Floats]:
        """Gives [order, person] for a draw."""
        shapes = shapes_of(self.layout.menu, self.layout.normaliser.inputs, orders)
        indicators = _with_empty(orders).astype(np.float32)

        def of_draw(draw: int) -> Floats:
            utilities, log_normalisers = self._utilities(draw, prices)
            log_shapes = self._log_shape_weights(draw, *shapes).astype(np.float32)[:, None]
            return np.asarray(np.exp(indicators @ utilities + log_shapes - log_normalisers))

        return of_draw

    def simulated_orders(
        self, people_by_draw: Mapping[int, Ints], prices: Floats, repeats: int, random: np.random.Generator
    ) -> Bools:
        """[order, item]: `repeats` orders from each of the people under each draw, at prices [item] or [task, item]."""
        layout, logs = self.layout, []
        waivers = np.atleast_2d(layout.offsets(prices))[:, len(layout.menu) + 1 + layout.index_count :].T
        for draw, people in people_by_draw.items():
            utilities, _ = self._utilities(draw, prices, people)
            terms = np.tile(self._draws[draw].terms.astype(np.float32)[:, None], len(people))
            terms[layout.frame.empty_terms] += utilities[-1]
            logs.append(np.vstack([utilities[:-1], np.broadcast_to(waivers, (len(waivers), len(people))), terms]))
        return draw_orders(self.layout.normaliser, np.hstack(logs), repeats, random)

    def price_gradient(self, draw: int, prices: Floats, values: Floats, weights: Floats) -> Floats:
        layout, response = self.layout, self._draws[draw].response
        items = len(layout.menu)
        # The slope of an order's expected value by a utility is the covariance of that value with the item.
        covariances = np.zeros((items + 1, self.people), dtype=np.float32)
        for sign in (1, -1):
            largest = (sign * values).max()
            if largest > 0:
                logs = np.log(np.maximum(sign * values / largest, 1e-20))
                rows = self.answer(self.questions.value_moments, draw, prices, extra_logs=logs)
                mean, shares, products = rows[1], rows[2 : 3 + items], rows[3 + items :]
                # The items' utilities also move the empty order's weight, through the inclusive value.
                by_empty = shares[-1] * (np.exp(logs[-1]) - mean)
                if_ordered = shares[:-1] / np.maximum(1 - shares[-1], LEAST_CHANCE)
                by_items = products - mean * shares[:-1] + (1 - response.pulls[-1]) * by_empty * if_ordered
                covariances += np.float32(sign * largest) * np.vstack([by_items, -by_empty])
        gradient = np.zeros(items + 1 + layout.index_count)
        offsets, by_utilities = self._offsets(prices)[0], tiled((covariances * weights).T)
        offset_gradient(layout.frame, response, self._tastes(draw), offsets, by_utilities, gradient)
        return layout.by_price(prices, gradient)


def _with_empty(orders: Bools) -> Bools:
    """[order, item + 1], whose last column marks the empty orders."""
    return np.column_stack([orders, ~orders.any(axis=1)])

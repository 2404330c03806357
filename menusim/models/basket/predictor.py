"""Forecasts from a basket fit's stored draws."""

import copy
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from menusim.core.arrays import Bools, Counts, Floats, Ints
from menusim.kernels.lanes import WIDTH, aligned_zeros, tiled, tiles_for
from menusim.models.basket.circuit import Program
from menusim.models.basket.discounts import expected_reductions
from menusim.models.basket.draws import Draw, Stack
from menusim.models.basket.kernels.arguments import LOG_ZERO, TINY
from menusim.models.basket.kernels.forecast import forecast, mean_forecast, offset_gradient
from menusim.models.basket.layout import Layout
from menusim.models.basket.orders import draw_orders
from menusim.models.basket.questions import questions_of
from menusim.models.basket.shapes import Shapes, log_shape_weights, shapes_of
from menusim.models.predictor import MenuPredictor, Rows
from menusim.study.menu import Discount

# Below this, the chance of ordering is lost in rounding.
LEAST_CHANCE = 1e-6
# The change in a price offset over which a slope is measured, where a menu has discounts.
DIFFERENCE = 0.004


class BasketPredictor(MenuPredictor):
    def __init__(self, layout: Layout, people: int, draws: Sequence[Draw]) -> None:
        self.layout, self.people, self.draws = layout, people, len(draws)
        self._features: Floats | None = None
        self._set_discounts(layout.menu.discounts)
        self._rows = Rows.of(layout.menu)
        self._draws, self._stack = draws, Stack(draws)
        self._shifts = np.zeros((0, 1), dtype=np.float32)
        self._last_offsets: tuple[bytes, Floats] = (b"", np.empty(0))

    def _set_discounts(self, discounts: tuple[Discount, ...]) -> None:
        self._discounts, self._thresholds = discounts, tuple(each.at_least for each in discounts)
        self.questions = questions_of(self.layout.menu, self._thresholds)

    def under(self, features: Floats | None, discounts: tuple[Discount, ...] | None = None) -> "BasketPredictor":
        if features is None and discounts is None:
            return self
        other = copy.copy(self)
        other._features, other._last_offsets = self._features if features is None else features, (b"", np.empty(0))
        other._set_discounts(discounts or self._discounts)
        return other

    def shifted(self, offsets: Floats) -> "BasketPredictor":
        other = copy.copy(self)
        shifts = np.pad(offsets, (0, self.layout.taste_count - len(offsets))).astype(np.float32)[:, None]
        other._shifts = shifts + self._shifts if len(self._shifts) else shifts
        return other

    def _tastes(self, draw: int, people: Ints | None = None) -> Floats:
        if people is None:
            tastes = self._stack.tastes([draw])[draw]
        else:
            tastes = tiled(self._draws[draw].tastes[people // WIDTH, :, people % WIDTH])
        return np.asarray(tastes + self._shifts if len(self._shifts) else tastes)

    def _offsets(self, prices: Floats) -> Floats:
        """Callers ask for the same prices under draw after draw, so the last answer is kept."""
        key, offsets = self._last_offsets
        if key != prices.tobytes():
            rows = self.layout.offsets(prices, self._features, self._discounts)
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
        rows = len(program.outputs) + utilities * (self.layout.normaliser.inputs.utilities + 1)
        out = np.empty((rows, len(tastes) * WIDTH), dtype=np.float32)
        logs = terms if extra_logs is None else np.append(terms, extra_logs)
        forecast(
            program, self.questions.openings, self.layout.frame, response, logs, tastes, self._offsets(prices), out
        )
        return out[:, : self.people if people is None else len(people)]

    def probabilities(self, draw: int, prices: Floats, people: Ints | None = None) -> Floats:
        rows = self.answer(self.questions.shares, draw, prices, people)[1:]
        if not self._discounts:
            return rows
        before, savings, after = np.split(
            rows, [self._rows.reductions.start, self._rows.none_of_ours - len(self._rows)]
        )
        inputs, units = self.layout.normaliser.inputs, rows[self._rows.units]
        return np.vstack([before, expected_reductions(inputs, self._discounts, prices, units, savings), after])

    def mean_probabilities(self, draws: Sequence[int], prices: Floats, weights: Sequence[Floats]) -> Floats:
        """In one call, since a server's threads lose more than the work itself by passing the interpreter's lock."""
        if self._discounts:
            return super().mean_probabilities(draws, prices, weights)
        program, stack = self.questions.shares, self._stack
        padded = aligned_zeros(len(draws), weights[0].shape[1], tiles_for(self.people) * WIDTH)
        np.stack([each.T for each in weights], out=padded[..., : self.people])
        out = np.empty((len(draws), len(program.outputs), padded.shape[1]), dtype=np.float32)
        stored = stack.responses, stack.terms, stack.tastes(draws), self._shifts, np.array(draws)
        mean_forecast(program, self.questions.openings, self.layout.frame, *stored, self._offsets(prices), padded, out)
        return out[:, 1:]

    def _log_shape_weights(self, draw: int, shapes: Shapes, which: Ints) -> Floats:
        terms, weights = self._draws[draw].terms, np.empty(len(shapes.counts))
        log_shape_weights(shapes, terms, weights, np.zeros(len(terms)))
        return weights[which]

    def _utilities(self, draw: int, prices: Floats, people: Ints | None = None) -> tuple[Floats, Floats]:
        """[utility + 1, column] after every shift, with the empty order last, and the log normaliser [column]."""
        rows = self.answer(self.questions.normaliser, draw, prices, people, utilities=True)
        return rows[1:], rows[0]

    def log_likelihoods(self, draw: int, prices: Floats, people: Ints, chosen: Counts) -> Floats:
        inputs, ordered = self.layout.normaliser.inputs, chosen.astype(bool, copy=False)
        utilities, log_normalisers = self._utilities(draw, prices, people)
        counts = np.column_stack([inputs.utility_counts(chosen, self._thresholds), ~ordered.any(axis=1)])
        log_weights = (utilities * counts.T).sum(axis=0, dtype=float)
        log_weights += inputs.later_unit_counts(chosen) @ self._draws[draw].terms[inputs.later_units]
        log_weights += self._log_shape_weights(draw, *shapes_of(self.layout.menu, inputs, ordered))
        return np.asarray(log_weights - log_normalisers)

    def order_probabilities(self, orders: Bools) -> Callable[[int, Floats], Floats]:
        """Gives [order, person] for a draw and prices: the chance of just these items, in any numbers."""
        shapes = shapes_of(self.layout.menu, self.layout.normaliser.inputs, orders)
        program = self.questions.exactly(orders)

        def of_draw(draw: int, prices: Floats) -> Floats:
            weights = np.exp(self._log_shape_weights(draw, *shapes) * orders.any(axis=1), dtype=np.float32)
            return np.asarray(self.answer(program, draw, prices)[1:] * weights[:, None])

        return of_draw

    def simulated_orders(
        self, people_by_draw: Mapping[int, Ints], prices: Floats, repeats: int, random: np.random.Generator
    ) -> Bools:
        """Which items are in each of the `simulated_units`."""
        return self.simulated_units(people_by_draw, prices, repeats, random) > 0

    def simulated_units(
        self, people_by_draw: Mapping[int, Ints], prices: Floats, repeats: int, random: np.random.Generator
    ) -> Counts:
        """[order, item]: `repeats` orders from each of the people under each draw, at prices [item] or [task, item]."""
        layout, logs = self.layout, []
        waivers = np.where(np.atleast_2d(layout.normaliser.waived(prices)), 0, np.float32(LOG_ZERO)).T
        for draw, people in people_by_draw.items():
            utilities, _ = self._utilities(draw, prices, people)
            terms = np.tile(self._draws[draw].terms.astype(np.float32)[:, None], len(people))
            terms[layout.frame.empty_terms] += utilities[-1]
            logs.append(np.vstack([utilities[:-1], np.broadcast_to(waivers, (len(waivers), len(people))), terms]))
        return draw_orders(*self.questions.build(), layout.normaliser.inputs, np.hstack(logs), repeats, random)

    def price_gradient(self, draw: int, prices: Floats, values: Floats, weights: Floats) -> Floats:
        if self._discounts:
            return self._price_differences(draw, prices, values, weights)
        layout, response = self.layout, self._draws[draw].response
        items = len(layout.menu)
        slopes, counted = self._value_slopes(draw, prices, values) * weights, layout.frame.further_items

        def by_items() -> Floats:
            result = slopes[:items].copy()
            result[counted] += response.further_gains[:, None] * slopes[items:-1]
            return result

        if len(response.disregards):
            self._pass_on_disregard(draw, prices, by_items(), slopes)
        gradient = np.zeros(items + 1 + layout.index_count + len(layout.columns.items))
        if len(counted):
            by_pain = slopes[items:-1] @ self._draws[draw].sensitivities(self.people)
            tested = (layout.lowest <= prices) & (prices <= layout.highest)
            gradient[counted] = -response.further_slopes * by_pain * tested[counted]
        offsets, by_utilities = self._offsets(prices)[0], tiled(np.vstack([by_items(), slopes[-1]]).T)
        offset_gradient(layout.frame, response, self._tastes(draw), offsets, by_utilities, gradient)
        return layout.by_price(prices, gradient)

    def _pass_on_disregard(self, draw: int, prices: Floats, by_items: Floats, slopes: Floats) -> None:
        """Adds to the add-ons' slopes what they do through the items that open them."""
        openings, disregards = self.questions.openings, self._draws[draw].response.disregards
        sums, derivatives = np.split(self.answer(openings.program, draw, prices)[1:], [2 * len(openings.items)])
        for index, row, derivative in zip(openings.sums, openings.rows, derivatives, strict=True):
            if row < len(slopes) - 1:
                by_worth = -disregards[index // 2] * by_items[openings.items[index // 2]]
                slopes[row] += by_worth * derivative / np.maximum(sums[index], TINY)

    def _value_slopes(self, draw: int, prices: Floats, values: Floats) -> Floats:
        """[utility + 1, person]: the slopes of an order's expected value, with that by the lean towards ordering last.

        The slope by a utility is the covariance of the value with that utility's count.
        """
        pull = self._draws[draw].response.pulls[-1]
        slopes = np.zeros((self.layout.normaliser.inputs.utilities + 1, self.people), dtype=np.float32)
        for sign in (1, -1):
            largest = (sign * values).max()
            if largest > 0:
                logs = np.log(np.maximum(sign * values / largest, 1e-20))
                rows = self.answer(self.questions.value_moments, draw, prices, extra_logs=logs)
                mean, empty, (counts, products) = rows[1], rows[2], np.split(rows[3:], 2)
                # The utilities also move the empty order's weight, through the inclusive value.
                by_empty = empty * (np.exp(logs[self._rows.none_of_ours :]).sum() - mean)
                if_ordered = counts / np.maximum(1 - empty, LEAST_CHANCE)
                by_utilities = products - mean * counts + (1 - pull) * by_empty * if_ordered
                slopes += np.float32(sign * largest) * np.vstack([by_utilities, -by_empty])
        return slopes

    def _price_differences(self, draw: int, prices: Floats, values: Floats, weights: Floats) -> Floats:
        """The reductions depend on the prices outside the circuit too, so their gradient is measured."""
        steps = DIFFERENCE * self.layout.scales
        changes = [
            values @ (self.probabilities(draw, prices + step) - self.probabilities(draw, prices - step)) @ weights
            for step in np.diag(steps)
        ]
        return np.asarray(changes / (2 * steps))

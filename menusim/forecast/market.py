"""Shares of a population in a scenario, with their uncertainty."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np

from menusim.core.arrays import Bools, Floats
from menusim.core.errors import InputError, refusal
from menusim.core.running import Run, give_way
from menusim.forecast.price_response import Perceived, PriceResponse, Rescaling
from menusim.forecast.prices import menu_scenario
from menusim.models.fit import Fit
from menusim.models.pick_one.predictor import PickOnePredictor, Rule
from menusim.models.predictor import Demand, MenuPredictor, Rows, weighted_means
from menusim.models.scenario import Scenario

INTERVAL = (0.05, 0.95)
MIN_REPLICATES = 40
# A what-if computes about this many probabilities, so that it feels instant in a study of any size.
WHAT_IF_WORK, FEWEST_DRAWS, MOST_DRAWS = 3_200_000, 24, 200
# Between two chances to give way, a forecast does about this much, in at most this many draws.
WORK_AT_ONCE, MOST_AT_ONCE = 1_100_000, 25


@dataclass(frozen=True, eq=False)
class Uncertain:
    """A forecast of any shape, with replicates on a first axis that show how far the population may be from it.

    Replicates from one market pair up, so the difference of two forecasts has the interval of the change.
    """

    value: Floats
    replicates: Floats

    def map(self, function: Callable[[Floats], Floats]) -> "Uncertain":
        """Applies a function that works on the last axes."""
        return Uncertain(function(self.value), function(self.replicates))

    def take(self, positions: Any, axis: int = -1) -> "Uncertain":
        """As `numpy.take`, on an axis counted from the end."""
        return self.map(lambda values: np.take(values, positions, axis))

    def __sub__(self, other: "Uncertain") -> "Uncertain":
        return Uncertain(self.value - other.value, self.replicates - other.replicates)

    def interval(self) -> tuple[Floats, Floats]:
        ordered = np.sort(self.replicates, axis=0)
        lower, upper = (_quantile(ordered, level) for level in INTERVAL)
        return np.minimum(lower, self.value), np.maximum(upper, self.value)


def _quantile(ordered: Floats, level: float) -> Floats:
    """By Weibull's positions, which cover 90% on average however few the replicates are.

    `numpy.quantile` gives the same, but is much slower on arrays of this size.
    """
    last = len(ordered) - 1
    below, part = divmod(min(max(level * (last + 2) - 1, 0), last), 1)
    low, high = ordered[int(below)], ordered[min(int(below) + 1, last)]
    return np.asarray(low + part * (high - low))


class Population:
    """The people of a fit, or a segment of them, with their survey weights.

    Each replicate is one draw of the parameters under Bayesian-bootstrap weights on the respondents, so intervals
    cover both what is unknown about them and who happened to be sampled.
    """

    def __init__(self, fit: Fit, people: int, draws: int, segment: Bools | None = None, run: Run | None = None) -> None:
        """`people` is 1 if the fit treats all respondents alike."""
        self.fit, self.people = fit, people
        self.draws: Sequence[int] = range(draws)
        self.run = run or Run()
        self.members = np.ones(len(fit.respondents), dtype=bool) if segment is None else segment
        self.weights = fit.respondents.weights * self.members
        if not self.weights.any():
            raise InputError("No respondent is in this segment. Remove a filter.")
        self._replicates = -(-MIN_REPLICATES // draws)
        self._of_segment: dict[int, Floats] | None = None if self.members.all() else {}
        self._threaded = True

    def _weights(self, draw: int) -> Floats:
        """[person, 1 + replicate]: the survey weights, then bootstrapped ones."""
        if self.people == 1:
            return np.ones((1, 2), dtype=np.float32)
        if self._of_segment is None:
            return self._of_everyone(draw)
        if draw not in self._of_segment:
            kept = self._of_everyone(draw) * self.members[:, None]
            self._of_segment[draw] = kept / kept.sum(axis=0)
        return self._of_segment[draw]

    def _of_everyone(self, draw: int) -> Floats:
        known, key = self.fit.replicate_weights, (draw, self._replicates)
        if key not in known:
            random = np.random.default_rng([self.fit.spec.seed, draw])
            columns = random.exponential(size=(1 + self._replicates, self.people))
            columns[0] = 1.0
            columns *= self.fit.respondents.weights
            known[key] = np.asarray(columns / columns.sum(axis=1, keepdims=True), dtype=np.float32).T
        return known[key]

    def on_draws(self, draws: Sequence[int], run: Run | None = None) -> Self:
        """On any of the fit's stored draws."""
        other = copy.copy(self)
        other.draws, other.run = draws, run or self.run
        return other

    def average(self, of_draw: Callable[[int], Floats]) -> Uncertain:
        """The population mean of a quantity that is given for each draw as [..., person]."""
        return self.weighted(lambda draw, weights: weighted_means(of_draw(draw), weights))

    def weighted(self, means_of: Callable[[int, Floats], Floats]) -> Uncertain:
        """As `average`, for a function that applies a draw's weights, [person, column], itself."""
        return self._pooled(lambda draws: [means_of(draw, self._weights(draw)) for draw in draws])

    def averages(self, of_draw: Callable[[int], Floats], segments: Sequence[Bools]) -> list[Uncertain]:
        """The mean in each of several segments, from one pass over the respondents."""
        if self.people == 1:
            return [self.average(of_draw)] * len(segments)
        masks = np.array(segments)[:, None, :]

        def means(draw: int) -> Floats:
            weights = masks * self._weights(draw).T  # [segment, 1 + replicate, person]
            weights /= weights.sum(axis=-1, keepdims=True)
            return np.asarray(np.moveaxis(np.inner(weights, of_draw(draw)), 1, -1))

        pooled = self._pooled(lambda draws: [means(draw) for draw in draws])
        return [Uncertain(value, pooled.replicates[:, index]) for index, value in enumerate(pooled.value)]

    def _pooled(self, means_of: Callable[[Sequence[int]], Iterable[Floats]], at_once: int = 1) -> Uncertain:
        """`means_of` gives the means of each of a few draws."""

        def of_part(draws: Sequence[int]) -> list[Floats]:
            results: list[Floats] = []
            for first in range(0, len(draws), at_once):
                give_way()
                results.extend(means_of(draws[first : first + at_once]))
            return results

        parts = [part.tolist() for part in np.array_split(self.draws, self.run.threads if self._threaded else 1)]
        done = self.run.map(of_part, parts) if len(parts) > 1 else map(of_part, parts)
        means = np.array([result for part in done for result in part], dtype=float)
        replicates = np.moveaxis(means[..., 1:], -1, 1)
        return Uncertain(means[..., 0].mean(axis=0), np.concatenate(replicates))


class Market(Population):
    """A fit's population, with the model of what it takes. It uses the first draws, which cover every chain evenly."""

    def __init__(
        self, fit: Fit, segment: Bools | None = None, draws: Sequence[int] | None = None, run: Run | None = None
    ) -> None:
        self.predictor = predictor = fit.predictor
        usual = predictor.draws
        if menu := fit.menu_if_any:
            usual = min(max(WHAT_IF_WORK // (predictor.people * len(menu)), FEWEST_DRAWS), MOST_DRAWS, usual)
        super().__init__(fit, predictor.people, usual, segment, run)
        self.draws = self.draws if draws is None else draws
        # A draw of a few products is too little work to be worth a thread.
        self._threaded = menu is not None
        self._rescaling: Rescaling | None = None

    def adjusted(
        self, offsets: Mapping[str, float], rule: Rule = "draws", response: PriceResponse | None = None
    ) -> "Market":
        """Under a rule of choice and a response to prices, with `offsets` added to the utilities of those offers."""
        other = copy.copy(self)
        other._rescaling = Rescaling(self.fit, response) if response else None
        if isinstance(self.predictor, PickOnePredictor):
            other.predictor = self.predictor.adjusted(offsets, rule)
        elif rule != "draws":
            raise refusal(f"The rule '{rule}' needs a fit of a pick-one study.", "rule")
        elif offsets:
            shifts = np.array([offsets.get(name, 0.0) for name in self.fit.menu.names])
            other.predictor = self.fit.menu_predictor.shifted(shifts)
        return other

    def perceived(self, scenario: Scenario) -> Callable[[int], Scenario]:
        """For a draw, or -1 for a typical one, the scenario to show the predictor. Its prices may be rescaled."""
        in_draw = self._rescaled(scenario)
        return lambda draw: in_draw(draw).scenario

    def perceived_prices(self, prices: Floats) -> Callable[[int], Floats]:
        """As `perceived`, for a menu's prices."""
        perceived = self.perceived(menu_scenario(self.fit).at(prices))
        return lambda draw: perceived(draw).prices

    def _rescaled(self, scenario: Scenario) -> Callable[[int], Perceived]:
        return self._rescaling.of(scenario) if self._rescaling else lambda _: Perceived(scenario)

    def personal_demand(self, scenario: Scenario) -> Demand:
        if self._rescaling is None:
            return self.predictor.demand(scenario)
        perceived = self.perceived(scenario)

        def of_draw(draw: int) -> Floats:
            seen = perceived(draw)
            demand = self.predictor.demand(seen)(draw)
            if scenario.menu and scenario.discounts:
                # A percentage comes off the real prices.
                ratios = np.divide(scenario.prices, seen.prices, out=np.ones(len(seen.prices)), where=seen.prices > 0)
                is_percent = not any(each.amount for each in scenario.discounts)
                demand[Rows.of(scenario.menu).reductions] *= ratios[:, None] ** is_percent
            return demand

        return of_draw

    def under(self, scenario: Scenario) -> "Market":
        """With a menu scenario's features and discounts, for the questions that name only its prices."""
        other = copy.copy(self)
        other.predictor = cast(MenuPredictor, self.predictor).in_scenario(scenario)
        return other

    def demand(self, scenario: Scenario) -> Uncertain:
        """[row]: what an average customer takes of each offer, and the further `Rows`."""
        if self._rescaling or not isinstance(self.predictor, MenuPredictor):
            return self.average(self.personal_demand(scenario))
        model, at_once = self.predictor.in_scenario(scenario), WORK_AT_ONCE // (self.people * len(scenario.names))
        return self._pooled(
            lambda draws: model.mean_probabilities(draws, scenario.prices, [*map(self._weights, draws)]),
            min(max(at_once, 1), MOST_AT_ONCE),
        )

    def split(self, scenario: Scenario, segments: Sequence[Bools]) -> list[Uncertain]:
        """The demand in each of several segments of this market."""
        return self.averages(self.personal_demand(scenario), segments)

    def shares(self, prices: Floats) -> Uncertain:
        """The demand for a menu at these prices, where NaN is off the menu."""
        return self.demand(menu_scenario(self.fit).at(prices))

    def price_gradient(self, scenario: Scenario) -> Callable[[int, Floats, Floats], Floats]:
        """For a draw, `values` and `weights`: the derivative of `values @ demand @ weights` by each price."""
        predictor, rescaled = cast(MenuPredictor, self.predictor).in_scenario(scenario), self._rescaled(scenario)

        def of_draw(draw: int, values: Floats, weights: Floats) -> Floats:
            perceived, by_real_prices = rescaled(draw)
            return by_real_prices(np.nan_to_num(predictor.price_gradient(draw, perceived.prices, values, weights)))

        return of_draw

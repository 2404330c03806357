"""A pricing goal as numbers: what to maximise, over which prices, under which rules."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from menusim.core.arrays import Bools, Floats
from menusim.forecast.figures import SMALLEST_SHARE, Objective, Sales
from menusim.forecast.market import Uncertain
from menusim.forecast.simulator import Simulator, check_costs
from menusim.models.scenario import Scenario
from menusim.optimisation.goal import PriceGoal
from menusim.optimisation.grid import Grid, price_grid, smallest_coin
from menusim.optimisation.rules import Rule, price_rules

RULE_TOLERANCE = 1e-6
ORDERS_TOLERANCE = 1e-7
# Own-price slopes only steer the search, so a few draws will do.
SLOPE_DRAWS = 4
# A gain whose standard deviation is this part of revenue is marked down by half of that. The markdown is quadratic.
RISK_TOLERANCE = 0.04


@dataclass(frozen=True, eq=False)
class Point:
    """Value and orders are for one customer. Throughout the search, an item that is off the menu has the price 0."""

    prices: Floats
    shares: Floats  # the units of each item
    value: float  # the objective, less the markdown for how unsure its gain is
    orders: float
    replicates: Floats  # [replicate, row]: of the whole forecast


@dataclass(frozen=True, eq=False)
class Pricing:
    simulator: Simulator
    objective: Objective
    scenario: Scenario  # at the start
    grid: Grid
    rules: Sequence[Rule]
    # [item]: how fast the logarithm of each share falls as its own price rises.
    slopes: Floats
    # The least orders, as a multiple of those at the start.
    min_orders: float | None = None
    caution: float = 0.0

    @cached_property
    def start(self) -> Floats:
        return np.nan_to_num(self.scenario.prices)

    def on(self, simulator: Simulator) -> "Pricing":
        return replace(self, simulator=simulator)

    def on_menu(self, prices: Floats) -> Scenario:
        return self.scenario.at(np.where(self.scenario.available, prices, np.nan))

    def point(self, prices: Floats) -> Point:
        return self._point_of(self.simulator.sales(self.on_menu(prices)))

    def points(self, scenarios: Sequence[Floats]) -> list[Point]:
        return self.simulator.map(self._point_of, [self.on_menu(prices) for prices in scenarios])

    def _point_of(self, sales: Sales) -> Point:
        prices, shares, replicates = np.nan_to_num(sales.prices), sales.shares.value, sales.shares.replicates
        markdown = self.risk_aversion / 2 * np.square(self._surprises(prices, replicates)).mean()
        value, rows = float(shares @ self._values(prices) - markdown), sales.rows
        return Point(prices, shares[rows.units], value, 1 - float(shares[rows.none_of_ours]), replicates)

    def _values(self, prices: Floats) -> Floats:
        """[row]: what each row of a forecast adds to the objective."""
        return self._start_sales.values(np.nan_to_num(self.on_menu(prices).our_margins(self.objective)))

    @cached_property
    def _start_sales(self) -> Sales:
        return self.simulator.sales(self.scenario)

    @cached_property
    def risk_aversion(self) -> float:
        """The markdown is half of this times the variance of the gain."""
        revenue = float(self._start_sales.by_offer().value @ (self.start * self.scenario.ours))
        return self.caution / (RISK_TOLERANCE * revenue) if revenue else 0.0

    def _surprises(self, prices: Floats, replicates: Floats) -> Floats:
        """[replicate]: how far its gain over the start is from the mean one."""
        gains = replicates @ self._values(prices) - self._start_sales.shares.replicates @ self._values(self.start)
        return np.asarray(gains - gains.mean())

    def _through_shares(self, prices: Floats, values: Floats, tilts: Floats | None = None) -> Uncertain:
        """[item]: the gradient of `values @ shares`, to which that of each replicate adds by its tilt."""
        market = self.simulator.market
        by_draw = {} if tilts is None else dict(zip(market.draws, tilts.reshape(len(market.draws), -1), strict=True))
        gradient_of = market.price_gradient(self.on_menu(prices))

        def of_draw(draw: int, weights: Floats) -> Floats:
            tilted = weights[:, 1:] @ (len(by_draw) * by_draw[draw]).astype(np.float32) if by_draw else 0.0
            gradient = gradient_of(draw, values, weights[:, 0] + tilted)
            return np.repeat(np.nan_to_num(gradient)[:, None], weights.shape[1], axis=1)

        return market.weighted(of_draw)

    def value_gradient(self, point: Point) -> Floats:
        tilts = -self.risk_aversion * self._surprises(point.prices, point.replicates) / len(point.replicates)
        through_shares = self._through_shares(point.prices, self._values(point.prices), tilts)
        return np.asarray(
            (point.shares + tilts @ point.replicates[:, : len(point.shares)]) * self.scenario.ours
            + through_shares.value
        )

    def orders_gradient(self, prices: Floats) -> Floats:
        rows = self._start_sales.rows
        return -self._through_shares(prices, 1.0 * (np.arange(len(rows)) == rows.none_of_ours)).value

    def optimism(self, point: Point) -> float:
        """By how much a search is expected to overstate its gain, since it follows the fit's errors too.

        That is the covariance of each slope's error with the price that it leads to (Efron, 2004). Each draw stands in
        for another survey, and one step of Newton's method for its search.
        """
        gradients = self._through_shares(point.prices, self._values(point.prices))
        errors = gradients.replicates - gradients.value
        curvatures = np.maximum(point.shares, SMALLEST_SHARE) * self.slopes + self.risk_aversion * errors.var(axis=0)
        moved = point.prices + (self.value_gradient(point) + errors) / curvatures
        return float((errors * np.clip(moved, self.grid.lowest, self.grid.highest)).mean(axis=0).sum())

    @cached_property
    def at_start(self) -> Point:
        return self.point(self.start)

    @cached_property
    def floor(self) -> float | None:
        return None if self.min_orders is None else self.min_orders * self.at_start.orders

    @cached_property
    def rule_weights(self) -> Floats:
        return np.array([rule.weights for rule in self.rules]).reshape(-1, len(self.start))

    @cached_property
    def rule_limits(self) -> Floats:
        return np.array([rule.limit for rule in self.rules])

    def keeps_rules(self, prices: Floats) -> Bools:
        return np.asarray((prices @ self.rule_weights.T <= self.rule_limits + RULE_TOLERANCE).all(axis=-1))

    def keeps_floor(self, point: Point) -> bool:
        return self.floor is None or point.orders >= self.floor - ORDERS_TOLERANCE

    def rank(self, point: Point) -> tuple[bool, float]:
        """Higher is better: points that keep the floor by their value, and below them the rest by their orders."""
        return (True, point.value) if self.keeps_floor(point) else (False, point.orders)


def pricing(simulator: Simulator, scenario: Scenario, goal: PriceGoal, shares: Floats) -> Pricing:
    """`shares` weight the average rise."""
    fit, start = simulator.fit, scenario.prices
    check_costs(scenario, goal.objective)
    grid = price_grid(fit, start, goal, scenario.attributes)
    rules = price_rules(fit.menu, start, shares, goal, min(smallest_coin(fit), goal.step or 1.0))
    slopes = _own_slopes(simulator.thinned(SLOPE_DRAWS), scenario, grid)
    return Pricing(simulator, goal.objective, scenario, grid, rules, slopes, goal.min_orders, goal.caution)


def _own_slopes(simulator: Simulator, scenario: Scenario, grid: Grid) -> Floats:
    start, spans = scenario.prices, grid.highest - grid.lowest
    free = np.flatnonzero(spans > 0)
    steps = 0.02 * np.maximum(start[free], spans[free] / 10)
    raised = [scenario.at(prices) for prices in start + steps[:, None] * np.eye(len(start))[free]]
    after = np.array(simulator.map(lambda sales: sales.shares.value[free], raised)).reshape(len(free), len(free))
    before = simulator.sales(scenario).shares.value[free]
    slopes = np.ones(len(start))
    slopes[free] = np.log((before + SMALLEST_SHARE) / (after.diagonal() + SMALLEST_SHARE)) / steps
    # An item that does not answer to its price still needs a scale.
    slopes[free] = np.maximum(slopes[free], 0.05 / grid.highest[free])
    return slopes

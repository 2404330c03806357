"""A pricing goal as numbers: what to maximise, over which prices, under which rules."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from menusim.core.arrays import Bools, Floats
from menusim.forecast.figures import SMALLEST_SHARE, Objective, Sales
from menusim.forecast.simulator import Simulator, check_costs
from menusim.models.scenario import Scenario
from menusim.optimisation.goal import PriceGoal
from menusim.optimisation.grid import Grid, price_grid, smallest_coin
from menusim.optimisation.rules import Rule, price_rules

RULE_TOLERANCE = 1e-6
ORDERS_TOLERANCE = 1e-7
# Own-price slopes only steer the search, so a few draws will do.
SLOPE_DRAWS = 4


@dataclass(frozen=True, eq=False)
class Point:
    """Value and orders are for one customer. Throughout the search, an item that is off the menu has the price 0."""

    prices: Floats
    shares: Floats
    value: float
    orders: float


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
        shares, empty = sales.shares.value[:-1], float(sales.shares.value[-1])
        return Point(np.nan_to_num(sales.prices), shares, float(shares @ sales.margins(self.objective)), 1 - empty)

    def value_gradient(self, point: Point) -> Floats:
        scenario = self.on_menu(point.prices)
        earned = np.append(np.nan_to_num(scenario.our_margins(self.objective)), 0.0)
        return point.shares + np.nan_to_num(self.simulator.market.price_gradient(scenario.prices, earned))

    def orders_gradient(self, prices: Floats) -> Floats:
        empty = np.append(np.zeros(len(prices)), 1.0)
        return -np.nan_to_num(self.simulator.market.price_gradient(self.on_menu(prices).prices, empty))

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
    grid = price_grid(fit, start, goal)
    rules = price_rules(fit.menu, start, shares, goal, min(smallest_coin(fit), goal.step or 1.0))
    slopes = _own_slopes(simulator.thinned(SLOPE_DRAWS), scenario, grid)
    return Pricing(simulator, goal.objective, scenario, grid, rules, slopes, goal.min_orders)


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

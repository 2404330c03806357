"""The search for the best grid prices: gradients first, then the grid."""

import math
from bisect import bisect_left
from dataclasses import replace
from itertools import product

import numpy as np

from menusim.core.arrays import Floats
from menusim.core.errors import InputError, Problem
from menusim.optimisation.problem import Point, Pricing
from menusim.optimisation.proposals import LocalModel, furthest
from menusim.optimisation.smooth import climb

# In the units of `Simulator.work`, of which a core does about a billion in a second.
ENUMERATION_WORK = 2e9
PATIENCE_WORK = 6e7
LEAST_PATIENCE, MOST_PATIENCE, MOST_PROPOSALS = 4, 15, 50
ORDERS_ROUNDS = 3


def most_orders(problem: Pricing) -> Point:
    """The allowed prices that keep the most orders. Raises `InputError` if the rules or the floor cannot be kept."""
    points = [problem.point(np.clip(problem.start, problem.grid.lowest, problem.grid.highest))]
    for _ in range(ORDERS_ROUNDS):
        prices = furthest(problem, problem.orders_gradient(points[-1].prices))
        if prices is None:
            raise _contradiction(problem)
        points.append(problem.point(prices))
        if np.array_equal(prices, points[-2].prices):
            break
    best = max([*points[1:], *_start_if_allowed(problem)], key=lambda point: point.orders)
    if not problem.keeps_floor(best):
        most = math.floor(1000 * best.orders / problem.at_start.orders) / 10
        message = (
            f"The other rules allow at most {most:g}% of the starting orders. Lower the floor, or widen the bounds."
        )
        raise InputError(Problem(message, field="min_orders"))
    return best


def _contradiction(problem: Pricing) -> InputError:
    """Names the first rule that cannot be kept together with those before it."""

    def impossible(last: int) -> bool:
        return furthest(replace(problem, rules=problem.rules[: last + 1]), -np.ones(len(problem.start))) is None

    rule = problem.rules[bisect_left(range(len(problem.rules) - 1), True, key=impossible)]
    message = f"No prices keep {rule.wording} under the bounds, locks, endings and other rules. Loosen one of them."
    return InputError(Problem(message, field=rule.field))


def _start_if_allowed(problem: Pricing) -> list[Point]:
    on_grid = all(price in grid for price, grid in zip(problem.start, problem.grid.prices, strict=True))
    return [problem.at_start] if on_grid and problem.keeps_rules(problem.start) else []


def smooth_optimum(problem: Pricing) -> Point:
    """The best of several climbs, since revenue can peak twice: for most people, and for those who ignore price."""
    lowest, highest = problem.grid.lowest, problem.grid.highest
    best = max(
        (climb(problem, prices) for prices in (problem.start, highest)), key=lambda point: _merit(problem, point)
    )
    jumps = [
        prices
        for bound in (lowest, highest)
        for item in np.flatnonzero(~np.isclose(bound, best.prices))
        if problem.keeps_rules(prices := np.where(np.arange(len(bound)) == item, bound, best.prices))
    ]
    better = [point.prices for point in problem.points(jumps) if _merit(problem, point) > _merit(problem, best)]
    if not better:
        return best
    jumped = climb(problem, best.prices + np.sum(better - best.prices, axis=0))
    return max(best, jumped, key=lambda point: _merit(problem, point))


def _merit(problem: Pricing, point: Point) -> tuple[bool, float]:
    """A climb ends near the floor, on either side."""
    return problem.floor is None or point.orders > problem.floor - 1e-5, point.value


def grid_optimum(problem: Pricing, smooth: Floats, allowed: Point) -> Point:
    """From the smooth optimum, and never worse than `allowed`. A small grid is tried in full."""
    work = problem.simulator.work()
    if math.prod(map(len, problem.grid.prices)) * work <= ENUMERATION_WORK:
        every = np.array(list(product(*problem.grid.prices)))
        return max(allowed, *problem.points(list(every[problem.keeps_rules(every)])), key=problem.rank)
    found = settle(problem, climb(problem, smooth), int(np.clip(PATIENCE_WORK / work, LEAST_PATIENCE, MOST_PATIENCE)))
    return max([allowed, *found, *_start_if_allowed(problem)], key=problem.rank)


def settle(problem: Pricing, centre: Point, patience: int, most: int = MOST_PROPOSALS) -> list[Point]:
    """Forecasts the local model's best grid prices until `patience` in a row bring nothing. Gives those tried."""
    model = LocalModel(problem, centre)
    tried: list[Point] = []
    misses = 0
    while len(tried) < most and (prices := model.propose([point.prices for point in tried])) is not None:
        problem.simulator.run.progress(0.0, "Searching the grid")
        point = problem.point(prices)
        allowed = problem.keeps_floor(point)
        improved = all(problem.rank(point) > problem.rank(earlier) for earlier in tried)
        tried.append(point)
        misses = 0 if improved else misses + 1
        if allowed and misses >= patience:
            break
        if improved or not allowed:
            model = LocalModel(problem, point)
    return tried

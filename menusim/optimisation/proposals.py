"""Picks one grid price for each item, keeping every rule, by an integer program on a cheap model of the objective."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from menusim.core.arrays import Floats
from menusim.optimisation.problem import RULE_TOLERANCE, Point, Pricing

# Grid steps from the centre that an item may move: every near one, and ever fewer far ones.
STEPS = np.array([0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128, 256, 1024, 4096, 10**6])
# Nodes and not seconds, so that the answer does not depend on the machine.
MAX_NODES = 200
LARGEST_LOG_GROWTH = 3.0


class Choices:
    """The candidate prices around a centre, as one flat list."""

    def __init__(self, problem: Pricing, centre: Floats) -> None:
        self.problem = problem
        near = [
            grid[np.unique(np.clip(np.abs(grid - price).argmin() + np.append(STEPS, -STEPS), 0, len(grid) - 1))]
            for grid, price in zip(problem.grid.prices, centre, strict=True)
        ]
        self.prices = np.concatenate(near)
        self.item = np.repeat(np.arange(len(near)), [len(each) for each in near])
        self.centre = centre
        self.moves = self.prices - centre[self.item]

    def best(
        self, gains: Floats, limits: Sequence[tuple[Floats, float]] = (), tried: Sequence[Floats] = ()
    ) -> Floats | None:
        """The untried prices with the highest sum of gains whose sums of each array in `limits` reach its number."""
        problem, count = self.problem, len(self.centre)
        one_each = sparse.csr_array((np.ones(len(self.item)), (self.item, np.arange(len(self.item)))))
        constraints = [LinearConstraint(one_each, 1, 1)]
        if problem.rules:
            room = problem.rule_limits - problem.rule_weights @ self.centre + RULE_TOLERANCE / 2
            rows = sparse.csr_array(problem.rule_weights) @ one_each.multiply(self.moves)
            constraints.append(LinearConstraint(rows * 100, ub=room * 100))
        for effects, least in limits:
            scale = 100 / (np.abs(effects).max() or 1.0)
            constraints.append(LinearConstraint(effects * scale, lb=least * scale))
        if tried:
            constraints.append(LinearConstraint(np.array(tried)[:, self.item] == self.prices, ub=count - 1))
        result = milp(
            -gains * 1000 / (np.abs(gains).max() or 1.0),
            integrality=1,
            bounds=Bounds(0, 1),
            constraints=constraints,
            options={"node_limit": MAX_NODES, "mip_rel_gap": 1e-3},
        )
        return None if result.x is None else np.asarray(self.prices[result.x > 0.5])


class LocalModel:
    """Each item's share falls exponentially with its own price. The gradients at one point give all the rest."""

    def __init__(self, problem: Pricing, point: Point) -> None:
        self.choices = Choices(problem, point.prices)
        item, moves = self.choices.item, self.choices.moves
        slopes, shares = problem.slopes[item], point.shares[item]
        remaining = np.exp(np.minimum(-slopes * moves, LARGEST_LOG_GROWTH))
        # The move that would lose as many sales if they fell in a straight line.
        straightened = (1 - remaining) / slopes
        self.gains = shares * moves * remaining + (problem.value_gradient(point)[item] - shares) * straightened
        self.limits = []
        if problem.floor is not None:
            self.limits.append(
                (problem.orders_gradient(point.prices)[item] * straightened, problem.floor - point.orders)
            )

    def propose(self, tried: Sequence[Floats]) -> Floats | None:
        return self.choices.best(self.gains, self.limits, tried)


def furthest(problem: Pricing, direction: Floats) -> Floats | None:
    """The grid prices that go furthest in a direction and keep the rules, or None if no prices keep them."""
    rules = (
        [LinearConstraint(problem.rule_weights, ub=problem.rule_limits + RULE_TOLERANCE / 2)] if problem.rules else []
    )
    direction = direction / (np.abs(direction).max() or 1.0)
    centre = milp(-direction, bounds=Bounds(problem.grid.lowest, problem.grid.highest), constraints=rules).x
    if centre is None:
        return None
    choices = Choices(problem, centre)
    return choices.best(direction[choices.item] * choices.moves)

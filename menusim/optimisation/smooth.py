"""The best prices if any real number could be a price, from the model's gradients."""

from functools import lru_cache

import numpy as np
from scipy.optimize import minimize

from menusim.core.arrays import Floats
from menusim.optimisation.problem import Point, Pricing

MAX_ITERATIONS = 40
# Of the objective, relative to revenue. Single-precision shares allow no less.
PRECISION = 2e-7
RARE_SHARE = 1e-4


def climb(problem: Pricing, prices: Floats) -> Point:
    """Sequential quadratic programming from these prices. The result may break a rule slightly."""
    lowest, highest = problem.grid.lowest, problem.grid.highest
    origin = np.clip(prices, lowest, highest)
    free = highest > lowest
    if not free.any():
        return problem.point(origin)
    revenue = float(problem.at_start.shares @ highest) or 1.0
    # Near its peak an item's profit curves by share × slope. In these units the first step is nearly Newton's.
    units = np.sqrt(revenue / (np.maximum(problem.at_start.shares, RARE_SHARE) * problem.slopes))[free]

    @lru_cache(2)
    def point_of(moves: bytes) -> Point:
        problem.simulator.run.progress(0.0, "Following the gradient")
        moved = origin.copy()
        moved[free] += units * np.frombuffer(moves)
        return problem.point(np.clip(moved, lowest, highest))

    def at(moves: Floats) -> Point:
        return point_of(moves.tobytes())

    binding = problem.rule_weights[:, free].any(axis=1)
    weights = problem.rule_weights[binding][:, free] * units
    room = (problem.rule_limits - problem.rule_weights @ origin)[binding]
    constraints = []
    if binding.any():
        constraints.append({"type": "ineq", "fun": lambda moves: room - weights @ moves, "jac": lambda _: -weights})
    if (floor := problem.floor) is not None:
        constraints.append(
            {
                "type": "ineq",
                "fun": lambda moves: at(moves).orders - floor,
                "jac": lambda moves: problem.orders_gradient(at(moves).prices)[free] * units,
            }
        )
    result = minimize(
        lambda moves: -at(moves).value / revenue,
        np.zeros(free.sum()),
        jac=lambda moves: -problem.value_gradient(at(moves))[free] * units / revenue,
        method="SLSQP",
        bounds=np.transpose([(lowest - origin)[free], (highest - origin)[free]]) / units[:, None],
        constraints=constraints,
        options={"maxiter": MAX_ITERATIONS, "ftol": PRECISION},
    )
    return at(np.nan_to_num(result.x))

"""The price optimiser beside SciPy's differential evolution: python -m benchmarks.optimiser [--fit FILE]

Evolution gets ten times the processor time, the same grid and rules, and the same forecast on the same draws. Gains
are for 1,000 customers, on the draws of the search and on the others.
"""

import time

import numpy as np
from scipy.optimize import differential_evolution
from threadpoolctl import threadpool_limits

from benchmarks.simulator import fit_from_arguments
from benchmarks.timing import Row, print_ratios
from menusim.core.arrays import Floats
from menusim.forecast.simulator import Simulator
from menusim.optimisation.draws import halves
from menusim.optimisation.goal import PriceGoal
from menusim.optimisation.prices import optimise
from menusim.optimisation.problem import Pricing, pricing

TIME_FACTOR = 10
# For each unit by which a rule or the floor is broken: far more than breaking it could earn.
PENALTY = 1_000


def evolved(problem: Pricing, allowed_seconds: float) -> Floats:
    """The best prices seen that keep every rule."""
    grids, deadline = problem.grid.prices, time.process_time() + allowed_seconds
    best = -np.inf, problem.start

    def losses(positions: Floats) -> list[float]:
        nonlocal best
        chosen = [grid[row.astype(int)] for grid, row in zip(grids, positions, strict=True)]
        found = []
        for point in problem.points(list(np.transpose(chosen))):
            if problem.keeps_rules(point.prices) and problem.keeps_floor(point) and point.value > best[0]:
                best = point.value, point.prices
            excess = np.maximum(problem.rule_weights @ point.prices - problem.rule_limits, 0).sum()
            found.append(PENALTY * (excess + max((problem.floor or 0) - point.orders, 0)) - point.value)
        return found

    differential_evolution(
        losses,
        [(0, len(grid) - 1) for grid in grids],
        integrality=True,
        popsize=1,  # the default of 15 leaves time for too few generations
        maxiter=10**6,
        tol=0,
        polish=False,
        vectorized=True,
        updating="deferred",
        callback=lambda intermediate_result: time.process_time() > deadline,
        rng=0,
    )
    return best[1]


def compared(simulator: Simulator, case: str, goal: PriceGoal) -> list[Row]:
    started, on_the_clock = time.process_time(), time.perf_counter()
    found = optimise(simulator, goal)
    taken = time.process_time() - started
    print(f"{case}: menusim took {time.perf_counter() - on_the_clock:.1f} s on the clock", flush=True)
    draws, scenario = halves(simulator), simulator.scenario()
    problem = pricing(
        draws.search.thinned(found.search_draws), scenario, goal, simulator.sales(scenario).shares.value[:-1]
    )
    prices = np.array(list(found.prices.values())), evolved(problem, TIME_FACTOR * taken)
    rows = [Row(f"{case}: processor time", taken, time.process_time() - started - taken, "Evolution")]
    for name, judge in (("search", problem), ("other", problem.on(draws.evaluation))):
        ours, theirs = (1000 * (judge.point(each).value - judge.at_start.value) for each in prices)
        rows.append(Row(f"{case}: gain on {name} draws", ours, theirs, "Evolution", "", 1, "higher"))
    return rows


def main() -> None:
    simulator = Simulator(fit_from_arguments(__doc__))
    threadpool_limits(1)  # as every menusim command does
    menu = simulator.menu
    objective = "revenue" if np.isnan(simulator.scenario().costs).any() else "profit"
    by_price = [sorted(menu.picks(section), key=lambda item: menu.base_prices[item]) for section in menu.sections]
    ladders = [(menu.names[items[0]], menu.names[items[-1]]) for items in by_price if np.ptp(menu.base_prices[items])]
    ruled = PriceGoal(objective=objective, step=0.05, ladders=tuple(ladders), max_average_rise=0.03, min_orders=0.999)
    optimise(simulator.thinned(2), frontier=False)  # loads the kernels
    rows = compared(simulator, "No rules", PriceGoal(objective=objective))
    rows += compared(simulator, "Steps, ladders, cap and floor", ruled)
    print_ratios(f"The most {objective}: {len(menu)} items, {len(simulator.fit.respondents):,} respondents", rows)


if __name__ == "__main__":
    main()

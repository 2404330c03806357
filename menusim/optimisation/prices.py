"""The best prices for the whole menu."""

from dataclasses import dataclass, replace

import numpy as np

from menusim.core.arrays import Floats
from menusim.core.wording import counted, listed
from menusim.forecast.figures import Figure, Objective, Totals, totals
from menusim.forecast.prices import Prices, named_prices
from menusim.forecast.simulator import Simulator, as_simulator
from menusim.forecast.what_if import CUSTOMERS, Forecast, check_customers, simulate
from menusim.models.fit import Fit
from menusim.models.scenario import Scenario
from menusim.optimisation.draws import Stages, halves
from menusim.optimisation.goal import PriceGoal
from menusim.optimisation.problem import Point, Pricing, pricing
from menusim.optimisation.search import grid_optimum, most_orders, settle, smooth_optimum
from menusim.optimisation.smooth import climb

SEARCH_WORK, SEARCH_FORECASTS = 5e9, 200
ROUGH_DRAWS = 16
FRONTIER_STEPS = 5
# Below this difference in the share who order there is no trade-off to plot.
LEAST_TRADE_OFF = 1e-5


@dataclass(frozen=True)
class FrontierPoint:
    prices: dict[str, float | None]
    totals: Totals


@dataclass(frozen=True)
class BestPrices:
    """Every figure is against the starting prices, on draws that the search did not use."""

    objective: Objective
    prices: dict[str, float | None]
    gain: Figure
    forecast: Forecast
    # The best prices found for each number of orders, from the fewest orders to the most. It ignores the floor.
    frontier: tuple[FrontierPoint, ...]
    search_draws: int
    notes: tuple[str, ...]


def check_goal(simulator: Simulator, goal: PriceGoal, start: Prices | None = None) -> None:
    """Raises `InputError` for rules that contradict, without the search."""
    most_orders(_problem(simulator, halves(simulator).search, goal, simulator.scenario(start, "start")))


def _problem(whole: Simulator, search: Simulator, goal: PriceGoal, start: Scenario) -> Pricing:
    return pricing(search.within(SEARCH_WORK, SEARCH_FORECASTS), start, goal, whole.sales(start).shares.value[:-1])


def optimise(
    subject: Fit | Simulator,
    goal: PriceGoal | None = None,
    start: Prices | None = None,
    *,
    customers: float = CUSTOMERS,
    frontier: bool = True,
) -> BestPrices:
    """Items that are off the menu at the start stay off."""
    simulator, goal = as_simulator(subject), goal or PriceGoal()
    check_customers(customers)
    stages = Stages(simulator.run)
    draws = halves(simulator, stages.run)
    before = draws.evaluation.sales(simulator.scenario(start, "start"))
    problem = _problem(simulator, draws.search, goal, before.scenario)
    allowed = most_orders(problem)
    stages.begin(0.1, "Following the gradient")
    rough = problem.on(problem.simulator.thinned(ROUGH_DRAWS))
    smooth = smooth_optimum(rough).prices
    stages.begin(0.3, "Searching the price grid")
    best = grid_optimum(problem, smooth, allowed)
    stages.begin(0.6, "Trading orders against the gain")
    alternatives = _frontier(rough, best.prices, allowed.prices) if frontier else []
    stages.begin(0.95, "Measuring the gain on other draws")
    prices = named_prices(simulator.menu, problem.on_menu(best.prices).prices)
    forecast = simulate(draws.evaluation, prices, base=start, customers=customers)
    points = draws.evaluation.map(
        lambda sales: FrontierPoint(named_prices(simulator.menu, sales.prices), totals(sales, before, customers)),
        [problem.on_menu(each) for each in alternatives],
    )
    return BestPrices(
        objective=goal.objective,
        prices=prices,
        gain=getattr(forecast.totals, goal.objective),
        forecast=forecast,
        frontier=_undominated(points, goal.objective),
        search_draws=len(problem.simulator.market.draws),
        notes=(*draws.notes, *_notes(problem, best, forecast)),
    )


def _frontier(problem: Pricing, best: Floats, busiest: Floats) -> list[Floats]:
    found = [best]
    previous = problem.point(best)
    if problem.min_orders is not None:
        unbound = replace(problem, min_orders=None)
        previous = climb(unbound, best)
        found += [point.prices for point in settle(unbound, previous, patience=0)]
    fewest, most = previous.orders, problem.point(busiest).orders
    if most - fewest < LEAST_TRADE_OFF:
        return found
    for floor in np.linspace(fewest, most, FRONTIER_STEPS + 1)[1:-1]:
        bound = replace(problem, min_orders=floor / problem.at_start.orders)
        previous = climb(bound, previous.prices)
        found += [point.prices for point in settle(bound, previous, patience=0, most=1)]
    return [*found, busiest]


def _undominated(points: list[FrontierPoint], objective: Objective) -> tuple[FrontierPoint, ...]:
    def value(point: FrontierPoint) -> float:
        return float(getattr(point.totals, objective).value)

    kept: list[FrontierPoint] = []
    for point in sorted(points, key=lambda point: (point.totals.orders.value, value(point)), reverse=True):
        if not kept or value(point) > value(kept[-1]):
            kept.append(point)
    return tuple(reversed(kept))


def _notes(problem: Pricing, best: Point, forecast: Forecast) -> list[str]:
    grid, orders, notes = problem.grid, forecast.totals.orders, []
    if grid.unmoved:
        notes.append(f"No allowed ending lies in the tested range of these, so they stay: {listed(grid.unmoved)}.")
    if at_top := int(((best.prices == grid.highest) & (grid.highest > grid.lowest)).sum()):
        notes.append(f"The upper bound holds back {counted(at_top, 'price')}. A higher one may earn more.")
    if untested := [each.item for each in forecast.items if each.extrapolated]:
        notes.append(f"These prices lie outside the tested range: {listed(untested)}.")
    if problem.min_orders and orders.value < problem.min_orders * orders.base:
        kept = orders.value / orders.base
        notes.append(f"The floor on orders held in the search. On the other draws {kept:.2%} of orders are kept.")
    return notes

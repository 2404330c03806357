"""The best prices for the whole menu."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from menusim.core.arrays import Floats
from menusim.core.errors import InputError
from menusim.core.wording import listed
from menusim.forecast.figures import Figure, Objective, Sales, Totals, totals
from menusim.forecast.new_bundles import with_bundles_of
from menusim.forecast.offering import offering
from menusim.forecast.prices import Prices, described
from menusim.forecast.simulator import Simulator
from menusim.forecast.what_if import CUSTOMERS, Forecast, check_customers, simulate
from menusim.models.fit import Fit
from menusim.models.scenario import Scenario
from menusim.optimisation.draws import Stages, halves
from menusim.optimisation.goal import PriceGoal
from menusim.optimisation.grid import price_grid
from menusim.optimisation.problem import Point, Pricing, pricing
from menusim.optimisation.search import grid_optimum, most_orders, settle, smooth_optimum
from menusim.optimisation.smooth import climb

SEARCH_WORK, SEARCH_FORECASTS = 5e9, 200
ROUGH_DRAWS = 16
FRONTIER_STEPS = 5
# Below this difference in the share who order there is no trade-off to plot.
LEAST_TRADE_OFF = 1e-5
# As a part of the gain. In a small study the draws differ mostly by the prior, which holds no luck of the survey.
MOST_ALLOWANCE = 0.5

UNRELIABLE = (
    "Do not rely on these prices. This model's cross effects are too rough for a search, and in simulated markets its "
    "best prices often lost money. Fit the study with the default basket model, and search there."
)


@dataclass(frozen=True)
class FrontierPoint:
    prices: dict[str, Any]
    totals: Totals


@dataclass(frozen=True)
class BestPrices:
    """Every figure is against the starting prices, on draws that the search did not use."""

    objective: Objective
    prices: dict[str, Any]
    gain: Figure  # the forecast's, less `allowance`
    allowance: float  # for what a search tends to find by luck
    forecast: Forecast
    # The best prices found for each number of orders, from the fewest orders to the most. It ignores the floor.
    # As in `gain`, the objective is less `allowance`.
    frontier: tuple[FrontierPoint, ...]
    search_draws: int
    at_lowest: tuple[str, ...]  # the items whose prices are on a bound
    at_highest: tuple[str, ...]
    reliable: bool  # only the basket model is
    notes: tuple[str, ...]


def check_goal(simulator: Simulator, goal: PriceGoal, start: Prices | None = None) -> None:
    """Raises `InputError` for rules that contradict, without the search."""
    simulator = offering(simulator, start=start)
    _problem(simulator, halves(simulator).search, goal, simulator.scenario(start, "start"))


def _problem(whole: Simulator, search: Simulator, goal: PriceGoal, start: Scenario) -> tuple[Pricing, Point]:
    """With the allowed prices that keep the most orders."""
    problem = pricing(search.within(SEARCH_WORK, SEARCH_FORECASTS), start, goal, whole.sales(start).by_offer().value)
    try:
        return problem, most_orders(problem)
    except InputError:
        if goal.endings or goal.step:
            raise
    # The menu's own endings are only a default, and give way to rules that they cannot keep.
    problem = replace(problem, grid=price_grid(whole.fit, start.prices, goal, start.attributes, menu_endings=False))
    return problem, most_orders(problem)


def optimise(
    subject: Fit | Simulator,
    goal: PriceGoal | None = None,
    start: Prices | None = None,
    *,
    customers: float = CUSTOMERS,
    frontier: bool = True,
) -> BestPrices:
    """Items that are off the menu at the start stay off."""
    simulator, goal = offering(subject, start=start), goal or PriceGoal()
    check_customers(customers)
    stages = Stages(simulator.run)
    draws = halves(simulator, stages.run)
    before = draws.evaluation.sales(simulator.scenario(start, "start"))
    problem, allowed = _problem(simulator, draws.search, goal, before.scenario)
    stages.begin(0.1, "Following the gradient")
    rough = problem.on(problem.simulator.thinned(ROUGH_DRAWS))
    smooth = smooth_optimum(rough).prices
    stages.begin(0.3, "Searching the price grid")
    best = grid_optimum(problem, smooth, allowed)
    stages.begin(0.6, "Trading orders against the gain")
    alternatives = _frontier(rough, best.prices, allowed.prices) if frontier else []
    stages.begin(0.95, "Measuring the gain on other draws")
    prices = with_bundles_of(start, described(simulator.menu, problem.on_menu(best.prices)))
    forecast = simulate(draws.evaluation, prices, base=start, customers=customers)
    plain: Figure = getattr(forecast.totals, goal.objective)
    allowance = min(customers * problem.optimism(best), MOST_ALLOWANCE * max(plain.change, 0.0))

    def frontier_point(sales: Sales) -> FrontierPoint:
        found = totals(sales, before, customers)
        amounts = {goal.objective: allowance, f"{goal.objective}_per_customer": allowance / customers}
        lessened: dict[str, Any] = {name: _less(getattr(found, name), amount) for name, amount in amounts.items()}
        return FrontierPoint(
            with_bundles_of(start, described(simulator.menu, sales.scenario)), replace(found, **lessened)
        )

    points = draws.evaluation.map(frontier_point, [problem.on_menu(each) for each in alternatives])
    grid, reliable = problem.grid, simulator.fit.spec.model == "basket"
    at_lowest, at_highest = (
        tuple(compress(simulator.menu.names, (best.prices == bound) & (grid.highest > grid.lowest)))
        for bound in (grid.lowest, grid.highest)
    )
    return BestPrices(
        objective=goal.objective,
        prices=prices,
        gain=_less(plain, allowance),
        allowance=allowance,
        forecast=forecast,
        frontier=_undominated(points, goal.objective),
        search_draws=len(problem.simulator.market.draws),
        at_lowest=at_lowest,
        at_highest=at_highest,
        reliable=reliable,
        notes=(
            *[UNRELIABLE] * (not reliable),
            *_allowance_notes(plain, allowance),
            *draws.notes,
            *_notes(problem, at_lowest, at_highest, forecast),
        ),
    )


def _less(gain: Figure, allowance: float) -> Figure:
    """The allowance is itself unsure, so the interval keeps its upper end."""
    change, lower = gain.change - allowance, gain.change_lower - allowance
    within_noise = gain.change != 0 and lower <= 0 <= gain.change_upper
    levels = replace(gain, value=gain.value - allowance, lower=gain.lower - allowance)
    return replace(levels, change=change, change_lower=lower, within_noise=within_noise)


def _allowance_notes(plain: Figure, allowance: float) -> list[str]:
    """As a share of the gain, since a fit knows no currency."""
    percent = round(100 * allowance / plain.change) if allowance > 0 else 0
    note = (
        f"The gain here is {percent}% less than a what-if at these prices shows, since a search also finds what the "
        "survey favoured by luck."
    )
    return [note] if percent else []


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


def _notes(problem: Pricing, at_lowest: Sequence[str], at_highest: Sequence[str], forecast: Forecast) -> list[str]:
    grid, orders, notes = problem.grid, forecast.totals.orders, []
    if grid.unmoved:
        notes.append(f"No allowed ending lies in the tested range of these, so they stay: {listed(grid.unmoved)}.")
    if at_highest:
        notes.append(
            f"On their upper bound, where a higher price may earn more: {listed(at_highest, len(at_highest))}."
        )
    if at_lowest:
        notes.append(f"On their lower bound, where a lower price may earn more: {listed(at_lowest, len(at_lowest))}.")
    if untested := [each.item for each in forecast.items if each.extrapolated]:
        notes.append(f"These prices lie outside the tested range: {listed(untested)}.")
    if problem.min_orders and orders.value < problem.min_orders * orders.base:
        kept = orders.value / orders.base
        notes.append(f"The floor on orders held in the search. On the other draws {kept:.2%} of orders are kept.")
    return notes

"""Which items to drop at the least loss, and which reach the most people."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from menusim.core.arrays import Bools, Floats
from menusim.core.errors import InputError, Problem
from menusim.core.wording import counted, listed
from menusim.forecast.baskets import forecasts_baskets
from menusim.forecast.figures import Figure, Objective, figures
from menusim.forecast.new_bundles import with_bundles_of
from menusim.forecast.offering import offering
from menusim.forecast.orders import INDEPENDENT, reach
from menusim.forecast.prices import Prices, check_items, described, price_array, with_upgrades_off
from menusim.forecast.sensitivity import moved_items
from menusim.forecast.simulator import Simulator, Source, check_costs
from menusim.forecast.what_if import CUSTOMERS, Forecast, check_customers, simulate
from menusim.models.fit import Fit
from menusim.optimisation.draws import Halves, Stages, halves
from menusim.optimisation.goal import DropGoal, ReachGoal
from menusim.optimisation.subsets import Subset, best_subset, greedy_forecasts
from menusim.study.menu import Menu

SEARCH_WORK = 3e9
FEWEST_SEARCH_DRAWS = 4


@dataclass(frozen=True)
class BestDrop:
    """Every figure is against the starting menu, on draws that the search did not use."""

    objective: Objective
    dropped: tuple[str, ...]
    prices: dict[str, Any]
    gain: Figure  # its change is negative for a loss
    forecast: Forecast
    notes: tuple[str, ...]


@dataclass(frozen=True)
class ReachStep:
    item: str
    # The share of customers who order this item or an earlier one. Its change is what this item adds.
    reach: Figure


@dataclass(frozen=True)
class BestReach:
    """With the whole starting menu on offer, on draws that the search did not use."""

    steps: tuple[ReachStep, ...]
    source: Source
    notes: tuple[str, ...]


def droppable(simulator: Simulator, goal: DropGoal, start: Prices | None) -> list[int]:
    """The candidates. Raises `InputError` if there are too few."""
    simulator = offering(simulator, start=start)
    menu, prices = simulator.menu, price_array(simulator.fit, start, "start")
    check_costs(simulator.scenario(start, "start"), goal.objective)
    check_items(menu, goal.keep, "keep")
    kept = {item for name in goal.keep for item in menu.lineage(menu.position[name])}
    offered = np.flatnonzero(~np.isnan(prices)).tolist()
    candidates = [item for item in offered if item not in kept and menu.ours[item]]
    most = len(set(candidates) - set(menu.parents[candidates].tolist()))
    _check_count(goal.count, min(most, len(offered) - 1))
    return candidates


def reachable(simulator: Simulator, goal: ReachGoal, start: Prices | None) -> list[int]:
    """The candidates. Raises `InputError` if there are too few. An upgrade reaches nobody whom its item does not."""
    simulator = offering(simulator, start=start)
    among = moved_items(simulator.fit, price_array(simulator.fit, start, "start"), None, goal.section)
    candidates = [item for item in np.flatnonzero(among).tolist() if not among[simulator.menu.lineage(item)[1:]].any()]
    _check_count(goal.count, len(candidates))
    return candidates


def _check_count(count: int, most: int) -> None:
    if count > most:
        raise InputError(
            Problem(
                f"At most {counted(most, 'item')} can be chosen here." if most else "No item can be chosen here.",
                field="count",
            )
        )


def best_to_drop(
    subject: Fit | Simulator, goal: DropGoal, start: Prices | None = None, *, customers: float = CUSTOMERS
) -> BestDrop:
    """An item takes its upgrades with it, and they are not counted."""
    simulator = offering(subject, start=start)
    check_customers(customers)
    scenario = simulator.scenario(start, "start")
    menu, prices = simulator.menu, scenario.prices

    def without(items: Subset) -> Floats:
        return with_upgrades_off(menu, np.where(_mask(menu, items), np.nan, prices))

    def allowed(items: Subset) -> bool:
        counted_twice = any(above in items for item in items for above in menu.lineage(item)[1:])
        return not counted_twice and not np.isnan(without(items)).all()

    def scores(search: Simulator, subsets: list[Subset]) -> list[float]:
        menus = [scenario.at(without(items)) for items in subsets]
        return search.map(lambda sales: float(sales.shares.value @ sales.values(sales.margins(goal.objective))), menus)

    chosen, draws = _search(simulator, droppable(simulator, goal, start), goal.count, scores, allowed)
    remaining = with_bundles_of(start, described(menu, scenario.at(without(chosen))))
    forecast = simulate(draws.evaluation, remaining, base=start, customers=customers)
    upgrades = np.flatnonzero(np.isnan(without(chosen)) & ~np.isnan(prices) & ~_mask(menu, chosen))
    notes = [f"These upgrades go too: {listed([menu.names[item] for item in upgrades])}."] if len(upgrades) else []
    dropped = tuple(menu.names[item] for item in chosen)
    gain = getattr(forecast.totals, goal.objective)
    return BestDrop(goal.objective, dropped, remaining, gain, forecast, (*draws.notes, *notes))


def best_reach(subject: Fit | Simulator, goal: ReachGoal, start: Prices | None = None) -> BestReach:
    """The items of which the most customers order at least one."""
    simulator = offering(subject, start=start)
    menu, scenario = simulator.menu, simulator.scenario(start, "start")

    def scores(search: Simulator, subsets: list[Subset]) -> list[float]:
        return [float(each) for each in reach(search, scenario, [_mask(menu, items) for items in subsets]).value]

    chosen, draws = _search(simulator, reachable(simulator, goal, start), goal.count, scores, lambda items: True)
    alone = draws.search.sales(scenario).buyers.value
    order = sorted(chosen, key=lambda item: -alone[item])
    reached = reach(draws.evaluation, scenario, [_mask(menu, tuple(order[:size])) for size in range(len(order) + 1)])
    steps = figures(reached.map(lambda shares: shares[..., 1:]), reached.map(lambda shares: shares[..., :-1]))
    named = tuple(ReachStep(menu.names[item], step) for item, step in zip(order, steps, strict=True))
    return BestReach(
        named, draws.evaluation.source, draws.notes + (() if forecasts_baskets(simulator.market) else (INDEPENDENT,))
    )


def _search(
    simulator: Simulator,
    candidates: list[int],
    count: int,
    scores: Callable[[Simulator, list[Subset]], list[float]],
    allowed: Callable[[Subset], bool],
) -> tuple[Subset, Halves]:
    stages = Stages(simulator.run)
    draws = halves(simulator, stages.run)
    search = draws.search.within(SEARCH_WORK, greedy_forecasts(len(candidates), count), FEWEST_SEARCH_DRAWS)
    chosen = best_subset(
        candidates,
        count,
        lambda subsets: scores(search, subsets),
        allowed,
        affordable=SEARCH_WORK / search.work(),
        progress=lambda fraction: stages.begin(fraction, "Trying sets of items"),
    )
    if chosen is None:
        raise InputError(Problem("No menu is left after dropping so many. Choose fewer.", field="count"))
    return chosen, draws


def _mask(menu: Menu, items: Subset) -> Bools:
    return np.isin(np.arange(len(menu)), items)

"""The few new bundles that would gain most, each at its best price."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from menusim.core.errors import InputError, refusal
from menusim.forecast import baskets
from menusim.forecast.bundle_effects import BundleEffect, bundle_effects
from menusim.forecast.figures import Objective, Sales
from menusim.forecast.new_bundles import NewBundle, without_new_bundles
from menusim.forecast.offering import NEEDS_BASKETS, offering
from menusim.forecast.prices import Prices
from menusim.forecast.simulator import Simulator, Source, as_simulator, check_costs
from menusim.forecast.what_if import CUSTOMERS, check_customers
from menusim.models.fit import Fit
from menusim.optimisation.draws import Stages, halves
from menusim.optimisation.goal import BundleGoal, PriceGoal
from menusim.optimisation.grid import price_grid
from menusim.study.menu import MAX_NAME_LENGTH

NOMINEES_OF_EACH_SIZE, LIKELIEST = 20, 50
SCREENING_DRAWS, SCREENING_PRICES, FINAL_DRAWS, FINAL_PRICES = 6, 4, 24, 16
FINALISTS_FOR_EACH_PLACE = 2
ONE_AT_A_TIME = "Each gain is for adding that bundle alone. Bundles take from one another, so the gains do not add up."
NONE_FOUND = "No items are ordered together often enough to make a new bundle of."


@dataclass(frozen=True)
class BestBundles:
    """Every figure is against the starting menu, on draws that the search did not use."""

    objective: Objective
    customers: float
    proposals: tuple[BundleEffect, ...]  # the largest gain first
    source: Source
    notes: tuple[str, ...]


@dataclass(frozen=True)
class _Priced:
    value: float
    name: str
    bundle: NewBundle


def check_bundle_goal(simulator: Simulator, goal: BundleGoal, start: Prices | None) -> None:
    if simulator.fit.spec.model != "basket":
        raise InputError(NEEDS_BASKETS)
    check_costs(offering(simulator, start=start).scenario(start, "start"), goal.objective)


def best_bundles(
    subject: Fit | Simulator,
    goal: BundleGoal | None = None,
    start: Prices | None = None,
    *,
    customers: float = CUSTOMERS,
) -> BestBundles:
    """Among the pairs and triples that are most often ordered together. The other prices stay as they are."""
    from menusim.models.bundles.fit import assumption

    simulator, goal, start = as_simulator(subject), goal or BundleGoal(), dict(start or {})
    check_customers(customers)
    check_bundle_goal(simulator, goal, start)
    stages = Stages(simulator.run)
    draws = halves(simulator, stages.run)

    def ranked(nominees: list[tuple[str, ...]], on: Simulator, prices: int, progress: float) -> list[_Priced]:
        found = []
        for done, parts in enumerate(nominees):
            stages.begin(progress + 0.45 * done / len(nominees), "Trying bundles")
            found += _at_best_price(on, start, parts, goal.objective, prices)
        return sorted(found, key=lambda each: -each.value)

    screened = ranked(_nominees(draws.search, start), draws.search.thinned(SCREENING_DRAWS), SCREENING_PRICES, 0.0)
    finalists = [tuple(each.bundle["bundle_of"]) for each in screened[: FINALISTS_FOR_EACH_PLACE * goal.count]]
    best = ranked(finalists, draws.search.thinned(FINAL_DRAWS), FINAL_PRICES, 0.45)[: goal.count]
    if not best:
        raise refusal(NONE_FOUND, "count")
    stages.begin(0.9, "Measuring the gain on other draws")
    effects = []
    for each in best:
        prices = {**start, each.name: each.bundle}
        view = offering(draws.evaluation, start=prices)
        effects.append(bundle_effects(view, view.sales(view.scenario(prices)), customers)[-1])
    effects.sort(key=lambda effect: -getattr(effect, goal.objective).change)
    notes = (*draws.notes, assumption(simulator.fit, "Each bundle"), ONE_AT_A_TIME)
    return BestBundles(goal.objective, customers, tuple(effects), draws.evaluation.source, notes)


def _nominees(simulator: Simulator, start: dict[str, Any]) -> list[tuple[str, ...]]:
    """Of our main items, from different sections if there are several, and not a bundle already."""
    menu = simulator.menu
    scenario = simulator.scenario(without_new_bundles(start), "start")
    plain = {at for at, item in enumerate(menu.items) if item.ours and not (item.bundle_of or item.requires)}
    orders, together = baskets.likeliest(simulator.market.under(scenario), scenario.prices, LIKELIEST)
    pairs = dict(zip(together.items, together.shares.value, strict=True))
    joined = {tuple(sorted({*one, *other})) for one, other in combinations(pairs, 2)}
    by_pairs = sorted(joined, key=lambda items: (-np.prod([pairs.get(p, 1e-4) for p in combinations(items, 2)]), items))
    known = {frozenset(item.bundle_of) for item in offering(simulator, start=start).menu.items}
    sections = len(set(menu.section_index[list(plain)]))
    named = (
        tuple(menu.names[at] for at in items)
        for items in dict.fromkeys([*pairs, *orders.items, *by_pairs])
        if plain.issuperset(items) and (sections == 1 or len(set(menu.section_index[list(items)])) == len(items))
    )
    fresh = [parts for parts in named if frozenset(parts) not in known]
    return [parts for size in (2, 3) for parts in [p for p in fresh if len(p) == size][:NOMINEES_OF_EACH_SIZE]]


def _at_best_price(
    simulator: Simulator, start: dict[str, Any], parts: tuple[str, ...], objective: Objective, tries: int
) -> list[_Priced]:
    """Empty if the rules keep the parts apart, or if no tested discount makes it cheaper than they are."""
    name = " + ".join(parts)[:MAX_NAME_LENGTH]
    if name in start or name in simulator.menu.position:
        return []
    prices = {**start, name: NewBundle(price=0.0, bundle_of=parts)}
    try:
        view = offering(simulator, start=prices)
    except InputError:
        return []
    scenario, is_bundle = view.scenario(prices), np.array(view.menu.names) == name
    allowed = price_grid(view.fit, scenario.prices, PriceGoal(locked=view.menu.names[:-1])).prices[-1]
    allowed = allowed[allowed < scenario.prices[view.menu.named(parts)].sum() - 1e-9]
    if not len(allowed):
        return []
    tried = allowed[np.unique(np.linspace(0, len(allowed) - 1, tries).round().astype(int))].tolist()

    def value(sales: Sales) -> float:
        return float(getattr(sales.of_ours(), objective).value[0])

    values = view.map(value, [scenario.at(np.where(is_bundle, price, scenario.prices)) for price in tried])
    return [_Priced(max(values), name, NewBundle(price=tried[np.argmax(values)], bundle_of=parts))]

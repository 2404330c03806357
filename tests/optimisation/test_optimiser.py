"""The searches, against trying everything."""

from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest

from menusim.core.errors import Cancelled, InputError
from menusim.core.running import Run
from menusim.forecast.orders import forecast_orders
from menusim.forecast.simulator import Simulator
from menusim.forecast.what_if import simulate
from menusim.optimisation import assortment, search
from menusim.optimisation.assortment import best_reach, best_to_drop
from menusim.optimisation.draws import halves
from menusim.optimisation.goal import DropGoal, PriceGoal, ReachGoal
from menusim.optimisation.grid import price_grid
from menusim.optimisation.prices import optimise
from menusim.optimisation.problem import pricing
from menusim.study.menu import Menu
from tests.support.toy_fit import MENU, toy_fit, true_shares

BASE, COSTS = MENU.base_prices, np.array([item.cost for item in MENU.items])
SEARCH_DRAWS, OTHER_DRAWS = [1], [0]
GOALS = {
    "free": {},
    "profit": {"objective": "profit"},
    "ladder": {"objective": "profit", "ladders": [["Cake", "=Toast"], ["Tea", "Coffee"]]},
    "meal": {"bundles": [{"item": "Cake", "parts": ["Tea"]}], "bounds": {"Tea": {"lowest": 2, "highest": 4}}},
    "cap": {"objective": "profit", "max_average_rise": 0.02},
    "floor": {"objective": "profit", "min_orders": 0.99, "locked": ["Tea"]},
}


def exhaustive(fit, goal):
    """The best value on the grid of the endings .49 and .95."""
    ranges = [(2, 4) if item.name in goal.bounds else fit.tested_prices[at] for at, item in enumerate(MENU.items)]
    endings = [whole + ending for whole in range(9) for ending in (0.49, 0.95)]
    grids = [[price for price in endings if lowest <= price <= highest] for lowest, highest in ranges]
    if goal.locked:
        grids[0] = [BASE[0]]
    weights, orders = true_shares(fit, BASE)[:-1], 1 - true_shares(fit, BASE, draws=SEARCH_DRAWS)[-1]
    values = []
    for prices in map(np.array, product(*grids)):
        tea, coffee, _, cake, toast = prices
        shares = true_shares(fit, prices, draws=SEARCH_DRAWS)
        broken = [
            goal.ladders and not (cake < toast and tea < coffee),
            goal.bundles and cake >= tea,
            goal.max_average_rise and weights @ prices > 1.02 * weights @ BASE,
            goal.min_orders and 1 - shares[-1] < 0.99 * orders,
        ]
        if not any(broken):
            values.append(shares[:-1] @ (prices - COSTS * (goal.objective == "profit")))
    return max(values)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", GOALS)
def test_the_gradient_and_grid_search_equals_exhaustive_search(name, seed, monkeypatch):
    monkeypatch.setattr(search, "ENUMERATION_WORK", 0)
    fit, goal = (
        toy_fit(seed=seed, people=30, draws=2, spread=0.4),
        PriceGoal(endings=(0.49, 0.95), caution=0, **GOALS[name]),
    )
    prices = np.array(list(optimise(Simulator(fit, run=Run(threads=1)), goal, frontier=False).prices.values()))
    value = true_shares(fit, prices, draws=SEARCH_DRAWS)[:-1] @ (prices - COSTS * (goal.objective == "profit"))
    assert value == pytest.approx(exhaustive(fit, goal), rel=1e-7)


def test_the_gain_is_measured_on_other_draws_and_the_frontier_trades_it_for_orders():
    fit, goal = toy_fit(draws=2, spread=0.4), PriceGoal(objective="profit", endings=(0.49, 0.95), caution=0)
    best = optimise(fit, goal, customers=1)
    prices = np.array(list(best.prices.values()))
    profit, base = (true_shares(fit, each, draws=OTHER_DRAWS)[:-1] @ (each - COSTS) for each in (prices, BASE))
    assert best.gain.change + best.allowance == pytest.approx(profit - base)
    assert true_shares(fit, prices, draws=SEARCH_DRAWS)[:-1] @ (prices - COSTS) == pytest.approx(exhaustive(fit, goal))
    orders, profits = np.array([(each.totals.orders.value, each.totals.profit.value) for each in best.frontier]).T
    assert len(orders) > 3
    assert (np.diff(orders) > 0).all()
    assert (np.diff(profits) < 0).all()


@pytest.mark.parametrize("draws", [3, 50])
def test_the_markdown_is_the_variance_of_the_gain_and_the_gradient_its_differences(draws):
    simulator, prices = Simulator(toy_fit(draws=draws)), 1.2 * BASE
    problem = pricing(simulator, simulator.scenario(), PriceGoal(objective="profit", caution=2), np.ones(5))
    now, before = (simulator.market.shares(each).replicates[:, :-1] @ (each - COSTS) for each in (prices, BASE))
    plain, revenue = (
        true_shares(simulator.fit, prices)[:-1] @ (prices - COSTS),
        true_shares(simulator.fit, BASE)[:-1] @ BASE,
    )
    point = problem.point(prices)
    assert plain - point.value == pytest.approx(np.var(now - before) / (0.04 * revenue), rel=1e-3)
    differences = [
        (problem.point(prices + step).value - problem.point(prices - step).value) / 2e-4 for step in 1e-4 * np.eye(5)
    ]
    np.testing.assert_allclose(problem.value_gradient(point), differences, atol=1e-5)


def test_caution_gives_up_a_little_gain_for_a_narrower_interval():
    fit = toy_fit(draws=80, spread=0.5)
    bold, wary = (optimise(fit, PriceGoal(caution=each), frontier=False).forecast.totals.revenue for each in (0, 10))
    assert 0 < wary.change < bold.change
    assert wary.change_upper - wary.change_lower < 0.8 * (bold.change_upper - bold.change_lower)


def test_the_allowance_is_what_a_search_finds_by_luck():
    """Each draw in turn is a whole fit, and the mean of all of them is the truth."""
    fit, goal = (
        toy_fit(draws=40, spread=0.9),
        PriceGoal(objective="profit", caution=0, step=0.01, locked=MENU.names[1:]),
    )
    fit.predictor.sensitivity[:] = np.random.default_rng(0).lognormal(0.4, 0.15, (40, 1))
    fit.predictor.tastes[:] = fit.predictor.tastes[0]
    teas = np.arange(0.2, 3.8, 0.02)
    profits = np.array(
        [
            [true_shares(fit, p, draws=[d])[:-1] @ (p - COSTS) for p in ([tea, *BASE[1:]] for tea in teas)]
            for d in range(40)
        ]
    )
    luck = (profits.max(axis=1) - profits.mean(axis=0)[profits.argmax(axis=1)]).mean()
    best = optimise(fit, goal)
    assert best.allowance == pytest.approx(1000 * luck, rel=0.5)
    assert best.gain.change == pytest.approx(best.forecast.totals.profit.change - best.allowance)
    assert best.frontier[0].totals.profit == best.gain
    assert f"is {1 - best.gain.change / best.forecast.totals.profit.change:.0%} less than a what-if" in best.notes[1]


@pytest.mark.parametrize(
    ("menu_prices", "expected"),
    [
        ([4.95, 3.49, 0.49, 6.95, 5.49], [3.49, 3.95, 4.49, 4.95, 5.49, 5.95]),
        ([0.99, 2.99, 0.99, 3.99, 4.99], [0.69, 0.79, 0.89, 0.99, 1.09, 1.19, 1.29]),
        ([12.0, 9.0, 2.0, 15.0, 7.0], [9, 10, 11, 12, 13, 14, 15]),
        ([780.0, 480.0, 180.0, 1280.0, 980.0], [580, 680, 780, 880, 980]),
    ],
)
def test_prices_end_as_the_menus_own_do(menu_prices, expected):
    fit = toy_fit(Menu(tuple(replace(item, base_price=p) for item, p in zip(MENU.items, menu_prices, strict=True))))
    assert price_grid(fit, fit.menu.base_prices, PriceGoal()).prices[0].tolist() == expected


def test_the_menus_endings_give_way_to_a_rule_that_they_cannot_keep():
    fit = toy_fit(Menu(tuple(replace(item, base_price=5.0) for item in MENU.items)))
    prices = optimise(fit, PriceGoal(ladders=[["Tea", "Coffee", "Cake", "=Toast"]]), frontier=False).prices
    assert 3.5 <= prices["Tea"] < prices["Coffee"] < prices["Cake"] < prices["=Toast"] <= 6.5


def test_prices_on_a_bound_are_named_and_a_rough_model_is_said_to_be():
    bounds = {"Tea": {"lowest": 0.5, "highest": 0.8}, "Cake": {"lowest": 7, "highest": 8}}
    fit = toy_fit()
    fit.predictor.sensitivity[:] = 1.0
    best = optimise(
        fit, PriceGoal(objective="profit", bounds=bounds, locked=["Coffee", "Large", "=Toast"]), frontier=False
    )
    assert (best.at_lowest, best.at_highest, best.reliable) == (("Cake",), ("Tea",), False)
    assert "default basket model" in best.notes[0]
    assert [note.split(": ")[1] for note in best.notes if "bound" in note] == ["Tea.", "Cake."]


def test_spare_draws_go_to_the_search():
    draws = halves(Simulator(toy_fit(people=5, draws=320)))
    assert (list(draws.evaluation.market.draws), draws.search.market.draws) == ([*range(200)], [*range(200, 320)])


@pytest.mark.parametrize(
    ("goal", "field"),
    [
        ({"ladders": [["Tea", "Coffee"], ["Coffee", "Tea"]]}, "ladders.1"),
        ({"ladders": [["Cake", "Tea"]]}, "ladders.0"),
        ({"ladders": [["Cake", "Scone"]]}, "ladders.0"),
        ({"bounds": {"Tea": {"lowest": 3, "highest": 2}}}, "bounds.Tea"),
        ({"bounds": {"Tea": {"lowest": 3}}, "locked": ["Tea"]}, "bounds.Tea"),
        ({"bounds": {"Tea": {"lowest": 2, "highest": 2.2}}, "endings": [0.95]}, "bounds.Tea"),
        ({"max_average_rise": -0.5}, "max_average_rise"),
        ({"min_orders": 2}, "min_orders"),
    ],
)
def test_rules_that_contradict_name_their_field(goal, field):
    with pytest.raises(InputError) as refusal:
        optimise(toy_fit(), PriceGoal(**goal))
    assert refusal.value.problems[0].field == field


def test_a_real_fit_keeps_the_tested_range_the_menus_bundle_and_what_is_off(basket_fit):
    best = optimise(basket_fit, PriceGoal(objective="profit"), {"Latte": None}, frontier=False)
    prices = best.prices
    assert prices["Latte"] is prices["Large latte"] is None
    assert prices["Breakfast deal"] < prices["Cappuccino"] + prices["Croissant"]
    assert not any(each.extrapolated for each in best.forecast.items)
    assert best.reliable
    assert best.gain.change > 0


def test_a_search_can_be_cancelled():
    def cancel(fraction, stage):
        if fraction > 0.2:
            raise Cancelled

    with pytest.raises(Cancelled):
        optimise(Simulator(toy_fit(), run=Run(cancel)))


@pytest.mark.parametrize("work", [0, 1e12], ids=["greedy", "in full"])
def test_dropping_and_reach_equal_trying_every_set(basket_fit, work, monkeypatch):
    monkeypatch.setattr(assortment, "SEARCH_WORK", work)
    simulator = Simulator(basket_fit, run=Run(threads=1)).thinned(2)
    searched, names = halves(simulator).search, basket_fit.menu.names
    pairs = list(combinations(names[9:], 2))
    profits = [simulate(searched, dict.fromkeys(pair)).totals.profit.value for pair in pairs]
    dropped = best_to_drop(simulator, DropGoal(count=2, objective="profit", keep=names[:9])).dropped
    assert dropped == pairs[np.argmax(profits)]

    lunches = list(combinations(names[12:16], 2))
    reached = [each.share.value for each in forecast_orders(searched, sets=lunches).at_least_one]
    first, second = best_reach(simulator, ReachGoal(count=2, section="Lunch")).steps
    assert {first.item, second.item} == set(lunches[np.argmax(reached)])
    assert second.reach.change == pytest.approx(second.reach.value - first.reach.value)
    with pytest.raises(InputError, match="At most 4"):
        best_reach(simulator, ReachGoal(count=5, section="Lunch"))

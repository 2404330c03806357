"""The library's figures, against a model that lists every basket."""

from dataclasses import replace

import numpy as np
import pytest

from menusim.core.errors import InputError
from menusim.forecast.batch import simulate_many
from menusim.forecast.calibration import KnownSales, calibrate
from menusim.forecast.market import Market
from menusim.forecast.orders import forecast_orders, reach
from menusim.forecast.segments import groups
from menusim.forecast.sensitivity import elasticities, price_curve
from menusim.forecast.simulator import Simulator
from menusim.forecast.split import split_by
from menusim.forecast.what_if import simulate
from menusim.study.study import Respondents
from tests.support.furnished import logit_fit
from tests.support.toy_fit import MENU, toy_fit, true_shares

FIT = toy_fit()
BASE, COSTS = MENU.base_prices, np.array([item.cost for item in MENU.items])


def shares_of(forecast):
    return [each.share.value for each in forecast.items]


def test_every_total_follows_from_the_true_shares():
    prices = np.array([2.0, 3.5, 0.6, np.nan, 3.5])
    now, before = true_shares(FIT, prices), true_shares(FIT, BASE)
    forecast = simulate(FIT, {"Coffee": 3.5, "Cake": None}, customers=250)
    totals = forecast.totals
    assert shares_of(forecast) == pytest.approx(now[:-1])
    assert totals.revenue.value == pytest.approx(250 * np.nansum(now[:-1] * prices))
    assert totals.profit.base == pytest.approx(250 * before[:-1] @ (BASE - COSTS))
    assert totals.items_per_order.value == pytest.approx(now[:-1].sum() / (1 - now[-1]))
    assert totals.empty_order_rate.change == pytest.approx(now[-1] - before[-1], abs=1e-6)
    assert forecast.movement.orders_lost == pytest.approx(250 * (now[-1] - before[-1]), abs=1e-4)
    assert forecast.movement.losers[0] == "Cake"
    assert forecast.movement.gainers[0] == "=Toast"
    assert forecast.movement.units_gained - forecast.movement.units_lost == pytest.approx(totals.units.change)


def test_an_upgrade_leaves_with_its_item_and_untested_prices_are_marked():
    forecast = simulate(FIT, {"Coffee": None, "Tea": 2.61, "Cake": 5.2})
    assert (forecast["Large"].price, forecast["Large"].share.value) == (None, 0)
    assert [each.item for each in forecast.items if each.extrapolated] == ["Tea"]


def test_a_change_has_its_own_interval_and_is_called_noise_only_if_that_holds_zero():
    share = simulate(FIT, {"Tea": 2.02})["Tea"].share
    assert share.change_lower < share.change < share.change_upper < 0
    assert share.change_upper - share.change_lower < (share.upper - share.lower) / 20
    assert not share.within_noise
    revenues = [point.totals.revenue for point in price_curve(toy_fit(spread=0.9), item="Cake").points]
    assert {each.within_noise for each in revenues} == {True, False}
    assert all(each.within_noise == (each.change_lower < 0 < each.change_upper) for each in revenues)


def test_a_fit_without_draws_says_that_its_intervals_are_too_narrow():
    assert "too narrow" in simulate(toy_fit(draws=1)).source.warnings[0]
    assert not simulate(FIT).source.warnings


def test_intervals_cover_the_population_nine_times_in_ten():
    population = toy_fit(people=6000, draws=1)
    truth, hits = true_shares(population, BASE), []
    for people in np.split(np.arange(6000), 60):
        model, weights = population.predictor, population.respondents.weights[people]
        sample = replace(population, respondents=Respondents(tuple(map(str, people)), np.zeros(100, bool), weights))
        vars(sample)["predictor"] = replace(
            model, tastes=model.tastes[..., people], sensitivity=model.sensitivity[:, people]
        )
        lower, upper = Market(sample).shares(BASE).interval()
        hits.append((lower < truth) & (truth < upper))
    assert np.mean(hits) == pytest.approx(0.9, abs=0.05)


@pytest.mark.parametrize(
    ("prices", "field", "words"),
    [
        ({"Tea": "two"}, "prices.Tea", "not a number"),
        ({"Tea": float("nan")}, "prices.Tea", "not a number"),
        ({"Tea": -1}, "prices.Tea", "negative"),
        ({"Tea": 1e300}, "prices.Tea", "too high"),
        ({"Cofee": 2}, "prices.Cofee", "Coffee"),
        (dict.fromkeys(["Tea", "Coffee", "Cake", "=Toast"]), "prices", "Every item is off"),
    ],
)
def test_a_bad_price_names_its_field(prices, field, words):
    with pytest.raises(InputError, match=words) as refusal:
        simulate(FIT, prices)
    assert refusal.value.problems[0].field == field


def test_profit_needs_every_cost():
    simulator = Simulator(FIT, costs={"Tea": None})
    assert simulate(simulator).totals.profit is None
    assert simulate(simulator)["Cake"].profit.value > 0
    assert simulate(simulator.with_costs(dict.fromkeys(MENU.names, 0))).totals.profit == simulate(FIT).totals.revenue


def test_a_batch_equals_single_forecasts():
    scenarios = {"dear": {"Tea": 3}, "none": {"Cake": None}}
    for outcome, prices in zip(simulate_many(FIT, scenarios).outcomes, scenarios.values(), strict=True):
        assert outcome.totals == simulate(FIT, prices).totals
        assert outcome.shares == pytest.approx(shares_of(simulate(FIT, prices)), abs=1e-8)
    with pytest.raises(InputError, match="Scenario 'odd'"):
        simulate_many(FIT, scenarios | {"odd": {"Tea": -1}})


def test_a_segment_uses_its_own_people_and_weights():
    north = np.arange(60) % 3 == 0
    forecast = simulate(Simulator(FIT, segment={"region": ["North"]}))
    assert shares_of(forecast) == pytest.approx(true_shares(FIT, BASE, north)[:-1])
    assert forecast.source.base_size.respondents == 20
    assert "Small base (n = 20" in forecast.source.warnings[0]
    split = split_by(FIT, "region", {"Tea": 2.4})
    assert [each.group for each in split.groups] == ["North", "South", "(no answer)"]
    assert [share.base for share in split.groups[0].shares] == pytest.approx(shares_of(forecast))
    whole = simulate(FIT, {"Tea": 2.4}).totals.revenue.value
    assert sum(each.totals.revenue.value for each in split.groups) == pytest.approx(whole)
    with pytest.raises(InputError, match="No respondent"):
        Simulator(FIT, segment={"region": []})


def test_numbers_form_bands_and_answers_of_one_person_are_not_shown():
    assert list(groups(FIT.respondents, "age")) == ["under 30", "30 to under 50", "50 to under 60", "60 or more"]
    named = replace(FIT.respondents, variables={"email": tuple(f"{each}@example.com" for each in range(60))})
    assert list(groups(named, "email")) == ["(other)"]
    sparse = replace(FIT.respondents, variables={"note": ("I am diabetic", *["Fine"] * 5, *[""] * 54)})
    assert list(groups(sparse, "note")) == ["Fine", "(no answer)"]


def test_a_few_people_are_neither_a_segment_nor_a_group_of_a_split():
    with pytest.raises(InputError, match="Fewer than 5"):
        Simulator(FIT, segment={"region": ["North"], "age": ["under 30"]})
    split = split_by(Simulator(FIT, segment={"region": ["North"]}), "age")
    assert [each.group for each in split.groups] == ["30 to under 50", "60 or more"]


def test_curves_and_elasticities_equal_the_true_shares():
    for point in price_curve(FIT, {"Tea": 2.2}, item="Cake", customers=1).points:
        assert point.units.value == pytest.approx(true_shares(FIT, [2.2, 3, 0.6, point.price, 3.5])[3])
        assert point.extrapolated == (not 2.8 - 1e-9 <= point.price <= 5.2 + 1e-9)
    point = price_curve(FIT, section="Food", customers=1).points[0]
    prices = BASE * [1, 1, 1, 1 + point.price_change, 1 + point.price_change]
    assert point.units.value == pytest.approx(true_shares(FIT, prices)[3:5].sum())
    expected = [
        100 * (true_shares(FIT, BASE * (1 + step)) / true_shares(FIT, BASE) - 1)[:-1] for step in np.eye(5) / 100
    ]
    assert np.array(elasticities(FIT).values) == pytest.approx(np.array(expected), abs=1e-4)
    assert elasticities(FIT, {"Tea": None}, section="Drinks").priced == ("Coffee", "Large")


def test_calibration_matches_known_shares_or_a_mix(basket_fit):
    known = {"Latte": 0.3, "Large latte": 0.05, "Espresso": 0.2, "Cookie": 0.01}
    offsets = calibrate(basket_fit, KnownSales(known, prices={"Latte": 4.0}))
    forecast = simulate(Simulator(basket_fit, calibration=offsets), {"Latte": 4.0})
    assert {name: forecast[name].share.value for name in known} == pytest.approx(known, rel=1e-3)
    assert forecast.source.calibrated
    mixed = simulate(Simulator(FIT, calibration=calibrate(FIT, KnownSales({"Tea": 900, "Cake": 300}, "mix"))))
    assert mixed["Tea"].units.value / mixed["Cake"].units.value == pytest.approx(3, rel=1e-3)
    coffees = calibrate(
        basket_fit, KnownSales({"Latte": 100, "Espresso": 50, **dict.fromkeys(basket_fit.menu.names[5:], 1)}, "mix")
    )
    mixed = simulate(Simulator(basket_fit, calibration=coffees))
    assert mixed["Latte"].units.value / mixed["Cookie"].units.value == pytest.approx(100, rel=1e-2)
    with pytest.raises(InputError, match="No customers could buy"):
        calibrate(basket_fit, KnownSales({"Latte": 0.7, "Espresso": 0.7}))
    with pytest.raises(InputError, match="must sell less"):
        calibrate(FIT, KnownSales({"Coffee": 0.2, "Large": 0.3}))


def test_whole_orders_agree_with_the_shares_of_their_items(basket_fit):
    prices, base = {"Latte": 4.4, "Cookie": None}, {"Croissant": None}
    forecast = simulate(basket_fit, prices, base=base)
    orders = forecast_orders(basket_fit, prices, base=base, sets=[["Latte", "Espresso"], ["Latte", "Large latte"]])
    for part in ("value", "base"):
        share = {each.item: getattr(each.share, part) for each in forecast.items}
        sizes = [getattr(size, part) for size in orders.sizes]
        assert np.arange(11) @ sizes == pytest.approx(sum(share.values()), abs=1e-3)
        # An order holds one coffee at most, and the upgrade only with its item.
        expected = [share["Latte"] + share["Espresso"], share["Latte"]]
        assert [getattr(each.share, part) for each in orders.at_least_one] == pytest.approx(expected, abs=1e-5)
        for entry in (*orders.baskets, *orders.pairs):
            assert 0 <= getattr(entry.share, part) <= min(share[name] for name in entry.items) + 1e-6
    assert len(orders.baskets) == len(orders.pairs) == 10
    assert not forecast_orders(basket_fit, dict.fromkeys(basket_fit.menu.names[1:])).pairs
    with pytest.raises(InputError, match="Only the basket model"):
        forecast_orders(FIT)


def test_reach_without_a_basket_fit_is_exact_for_independent_items_and_for_rivals():
    fit = toy_fit(substitution=0, draws=1)
    model, weights = fit.predictor, fit.respondents.weights
    either = np.array([True, False, False, True, False])
    expected = (model.baskets @ either > 0) @ model.basket_probabilities(0, BASE) @ weights / weights.sum()
    assert reach(Simulator(fit), Simulator(fit).scenario(), [either]).value == pytest.approx([expected])
    cafe = Simulator(logit_fit())
    coffees, prices = np.arange(len(cafe.menu)) < 3, cafe.menu.base_prices
    assert reach(cafe, cafe.scenario().at(prices), [coffees]).value == pytest.approx(
        [cafe.market.shares(prices).value[:3].sum()]
    )

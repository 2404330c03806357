"""Calibration to a till, against tills whose response to prices is known."""

from functools import cache, partial

import numpy as np
import pytest

from menusim.core.errors import InputError
from menusim.forecast.calibration import Calibration, calibrate
from menusim.forecast.orders import forecast_orders
from menusim.forecast.pick_one.market import ProductMarket, simulate_market
from menusim.forecast.pick_one.variations import sensitivity
from menusim.forecast.price_response import PriceResponse
from menusim.forecast.simulator import Simulator
from menusim.forecast.till.learning import CHAIN_WIDE, STILL_THE_SURVEYS, calibrate_to_till
from menusim.forecast.till.reading import read_till
from menusim.forecast.what_if import simulate
from tests.support.surveys import as_file, fit_of, product, survey
from tests.support.tills import till_file, till_rows
from tests.support.toy_fit import MENU, toy_fit, true_shares

FIT, BASE = toy_fit(draws=24), MENU.base_prices
RAISED = dict(zip(MENU.names, (1.06 * BASE).tolist(), strict=True))
rows_of = cache(partial(till_rows, MENU.names, BASE, partial(true_shares, FIT)))


def learned(rows, without=(), **options):
    return calibrate_to_till(FIT, read_till(till_file(rows, without), MENU), **options)


def scaled(fit, response):
    return Simulator(fit, calibration=Calibration({}, response))


@pytest.mark.parametrize(("scale", "without"), [(0.55, ()), (1.6, ()), (1.6, ("customers",))])
def test_the_response_is_learned_despite_rich_stores_and_seasons(scale, without):
    found = learned(rows_of(scale), without)
    overall, test = found.report.scales[0], found.report.back_test
    assert overall.lower < scale < overall.upper < overall.lower + 0.4 * scale
    forecast = simulate(Simulator(FIT, calibration=found.calibration), RAISED)
    revenue = forecast.totals.revenue
    truth = 1.06 * (true_shares(FIT, BASE * (1 + 0.06 * scale))[:-1] @ BASE) / (true_shares(FIT, BASE)[:-1] @ BASE) - 1
    assert revenue.change / revenue.base == pytest.approx(truth, abs=0.015)
    assert revenue.change_lower < truth * revenue.base < revenue.change_upper
    assert forecast.source.calibration_label == "Sales levels and price response calibrated"
    assert test.periods == ("7", "8")
    assert test.error_after < test.error_before
    assert calibrate(FIT, found.known).offsets == pytest.approx(found.calibration.offsets, abs=0.01)


def test_a_general_rise_is_learned_from_total_sales_whichever_items_bear_it():
    """In these shops, the items that lose most from a general rise in the survey lose least."""
    usual, raised = (true_shares(FIT, BASE * factor)[:-1] for factor in (1, 1.06))
    losses = np.log(raised / usual)
    contrast = (losses - np.average(losses, weights=usual)) / 0.06

    def shares_at(prices):
        return true_shares(FIT, prices)[:-1] * np.exp(-2 * contrast * (usual @ prices / (usual @ BASE) - 1))

    found = learned(till_rows(MENU.names, BASE, shares_at, stores=30), ("customers",))
    units = simulate(Simulator(FIT, calibration=found.calibration), RAISED).totals.units
    assert units.change / units.base == pytest.approx(raised.sum() / usual.sum() - 1, abs=0.005)


def test_prices_that_differ_only_by_store_and_week_leave_the_surveys_response():
    found = learned(rows_of(1.6, moves=(1,)))
    assert STILL_THE_SURVEYS in found.report.notes
    assert found.calibration.label == "Sales levels calibrated"


def test_prices_that_change_in_all_stores_together_are_compared_within_sections():
    # At other levels of sales than the survey's, items compete otherwise, and the right scale would not be 1.6.
    rows = till_rows(MENU.names, BASE, partial(true_shares, FIT), 1.6, weeks=16, chain_wide=True, level=1)
    found = learned(rows)
    assert CHAIN_WIDE in found.report.notes
    assert found.report.scales[0].lower < 1.6 < found.report.scales[0].upper


@pytest.mark.parametrize("traffic", ["customers", "orders"])
def test_one_row_for_each_item_gives_levels_at_its_prices(traffic):
    till = read_till(as_file(f"item,sales,price,{traffic}\nTea,300,2.2,1000\nCake,200,4,\n"), MENU)
    forecast = simulate(Simulator(FIT, calibration=calibrate_to_till(FIT, till).calibration), {"Tea": 2.2})
    per = 1000 if traffic == "customers" else forecast.totals.orders.value
    assert [forecast[name].units.value / per for name in ("Tea", "Cake")] == pytest.approx([0.3, 0.2], abs=0.002)


def test_an_untidy_file_reads_as_the_clean_one_and_is_accounted_for():
    rows = rows_of(1.6)[:-1]
    first = rows[0]
    untidy = [
        first | {"sales": first["sales"] + 3},
        *rows[1:],
        rows[5],
        first | {"sales": -3, "store": "s0."},
        first | {"item": "Gift card", "price": "n/a"},
        first | {"store": "Total"},
    ]
    untidy = [row | {"code": len(row["item"]), "takings": 2.5 * row["sales"]} for row in untidy]
    renamed = [
        {{"store": "Laden", "week": "Zeit"}.get(name, name): cell for name, cell in row.items()} for row in untidy
    ]
    clean, till = read_till(till_file(rows), MENU), read_till(till_file(renamed), MENU)
    for part in ("units", "prices", "stores", "periods", "traffic"):
        np.testing.assert_allclose(getattr(till, part), getattr(clean, part))
    notes = " ".join(till.notes)
    for said in (
        "12 stores (by 'Laden')",
        "'Gift card'",
        "once: 1.",
        "sales: 1.",
        "unknown: 1.",
        "totals, left out: 1.",
    ):
        assert said in notes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,sales,price\nSoup,3,2\n", "No item is one of the fit's"),
        ("item,sales,price\nTea,many,2\n", "row 2"),
        ("item,sales,price\nTea,30,200\nCake,20,400\n", "about 100 times the study's"),
        ("item,sales,price,customers\nTea,30,2,10\n", "more units than there were customers"),
        ("item,sales,price,customers\nTea,3,2,10\nCake,3,4,12\n", "another number"),
    ],
)
def test_files_that_cannot_be_used_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        calibrate_to_till(FIT, read_till(as_file(text), MENU))


def test_a_scale_by_hand_stretches_price_changes_but_not_takings(basket_fit):
    tea = simulate(scaled(FIT, PriceResponse(2)), {"Tea": 2.2})["Tea"]
    share = true_shares(FIT, [2.4, *BASE[1:]])[0]
    assert (tea.share.value, tea.revenue.value) == pytest.approx((share, 2200 * share))
    latte = basket_fit.menu.base_prices[basket_fit.menu.position["Latte"]]
    stretched = forecast_orders(scaled(basket_fit, PriceResponse(2)), {"Latte": latte + 0.25})
    plain = forecast_orders(basket_fit, {"Latte": latte + 0.5})
    assert (stretched.sizes, stretched.baskets) == (plain.sizes, plain.baskets)


def test_doubt_about_the_scale_widens_intervals_and_gradients_follow_it():
    def response(variance):
        weights = dict.fromkeys(MENU.names, 0.07)
        return PriceResponse(1.4, {"Drinks": 1.7, "Food": 1.1}, -0.3, (variance * np.eye(3)).tolist(), {}, weights)

    sure, unsure = (simulate(scaled(FIT, response(each)), RAISED).totals.revenue for each in (0, 0.1))
    assert unsure.change_upper - unsure.change_lower > 1.5 * (sure.change_upper - sure.change_lower)
    assert unsure.change == pytest.approx(sure.change, abs=0.002 * sure.base)
    market, values, prices = scaled(FIT, response(0.1)).market, np.arange(6.0), 1.05 * BASE
    slopes = [
        values @ (market.shares(prices + step) - market.shares(prices - step)).value / 0.02 for step in 0.01 * np.eye(5)
    ]
    of_draw, weights = (
        market.price_gradient(Simulator(market.fit).scenario().at(prices)),
        market.weights / market.weights.sum(),
    )
    assert np.mean([of_draw(draw, values, weights) for draw in market.draws], axis=0) == pytest.approx(
        slopes, rel=1e-3, abs=1e-4
    )


def test_a_pick_one_market_learns_from_a_till_and_its_variations_agree():
    fit, base = fit_of(survey(400)), np.array([15.0, 20.0, 15.0])
    products = [product("A"), product("B", "Bolt", "L", 1, 20), product("C", "Crest", ours=False)]

    def logit(prices):
        weights = np.exp(np.append(np.array([0.7, 0.9, -0.5]) - 0.12 * prices, -2))
        return weights / weights.sum()

    market = ProductMarket(products=products)
    till = read_till(till_file(till_rows("ABC", base, logit, 1.6)), market)
    found = calibrate_to_till(fit, till, market)
    simulator = Simulator(fit, calibration=found.calibration)
    dearer = ProductMarket(products=[product("A", price=20), *products[1:]], base=market)
    share = simulate_market(simulator, dearer).products[0].share
    assert share.value / share.base == pytest.approx(logit(np.add(base, [8, 0, 0]))[0] / logit(base)[0], abs=0.04)
    prices = next(each for each in sensitivity(simulator, market, "A").attributes if each.name == "price")
    assert vars(prices.levels[2].share) == pytest.approx(vars(share), abs=1e-5)

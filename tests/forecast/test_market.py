import itertools

import numpy as np
import pytest

from menusim.core.errors import InputError
from menusim.design.plan import build_coding
from menusim.forecast.calibration import KnownSales, calibrate
from menusim.forecast.pick_one.insights import insights
from menusim.forecast.pick_one.market import ProductMarket, simulate_market, split_market
from menusim.forecast.pick_one.next_design import next_design
from menusim.forecast.pick_one.scenarios import read_lineups
from menusim.forecast.pick_one.setup import market_setup
from menusim.forecast.pick_one.sheets import product_sheet
from menusim.forecast.pick_one.variations import sensitivity
from menusim.forecast.simulator import Simulator
from menusim.models.fitting import check_fit
from menusim.optimisation import products as search
from menusim.optimisation.products import ProductSearch, best_products
from menusim.tables.sheets import csv_bytes
from menusim.tables.sources import File
from tests.support import surveys
from tests.support.surveys import as_file, fit_of, means, product, random_concept, survey, varied_fit

PRODUCTS = [
    product("Ours", cost=6),
    product("Also ours", "Bolt", "L", 1, 22.5, cost=9),
    product("Rival", "Crest", "S", 0, 10, ours=False),
]


def market(products=PRODUCTS, **rest):
    return ProductMarket(products=products, **rest)


def shares(result):
    return [each.share.value for each in result.products] + [result.none.value if result.none else 0]


def utilities_by_hand(fit, products):
    """[alternative, draw, person], from each level's reported utility in each draw."""
    reported = np.einsum(
        "np,dpi->ndi", fit.estimate.arrays["readout"], np.array(fit.predictor.coefficients, dtype=float)
    )
    of = dict(zip(fit.estimate.structure["readout"], reported, strict=True))
    fitted = check_fit(surveys.study_of(surveys.varied_rows()), fit.spec)
    eco, price = np.nanmean(fitted.tasks.values[..., 2:], axis=(0, 1))
    rows = [
        of[f"brand: {p['brand']}"]
        + of[f"size: {p['size']}"]
        + of["eco"] * (p["eco"] - eco)
        + of["price"] * (p["price"] - price)
        for p in (each["attributes"] for each in products)
    ]
    return np.array([*rows, of["None option"]])


def test_shares_revenue_and_profit_equal_a_computation_by_hand():
    weights = np.exp(utilities_by_hand(varied_fit(), PRODUCTS))
    expected = (weights / weights.sum(axis=0)).mean(axis=(1, 2))
    result = simulate_market(varied_fit(), market(customers=200, level_costs={"size": {"L": 2}, "price": {"25": 1}}))
    assert shares(result) == pytest.approx(expected, abs=1e-5)
    assert result.ours.revenue.value == pytest.approx(200 * expected[:2] @ [15, 22.5], rel=1e-4)
    assert result.ours.profit.value == pytest.approx(200 * expected[:2] @ [15 - 6, 22.5 - 9 - 2 - 0.5], rel=1e-4)
    assert all(each.share.lower < each.share.value < each.share.upper for each in result.products)


def test_first_choice_counts_each_persons_favourite_and_splits_ties():
    winners = utilities_by_hand(varied_fit(), PRODUCTS).argmax(axis=0)
    expected = np.bincount(winners.ravel()) / winners.size
    assert shares(simulate_market(varied_fit(), market(rule="first-choice"))) == pytest.approx(expected, abs=2e-4)
    twins = shares(simulate_market(varied_fit(), market([*PRODUCTS, product("Twin")], rule="first-choice")))
    assert twins[0] == twins[3] == pytest.approx(expected[0] / 2, abs=2e-4)


def test_simulated_shares_are_near_the_true_ones():
    weights = np.exp([*(surveys.utility(each["attributes"]) for each in PRODUCTS), surveys.NONE])
    assert shares(simulate_market(fit_of(survey(400, 10)), market())) == pytest.approx(
        weights / weights.sum(), abs=0.025
    )


def test_changes_follow_products_by_name():
    before = simulate_market(varied_fit(), market())
    now = [PRODUCTS[2], product("ours", price=20), product("New", "Bolt")]
    result = simulate_market(varied_fit(), market(now, base={"products": PRODUCTS}))
    assert [each.share.base for each in result.products] == pytest.approx([shares(before)[2], shares(before)[0], 0])
    assert result.withdrawn["Also ours"].change == pytest.approx(-shares(before)[1])
    assert result.ours.revenue.base == pytest.approx(before.ours.revenue.value)
    assert result.products[1].share.change_upper < 0
    assert result.ours.profit is None


def test_a_product_off_the_market_and_no_none_option_leave_the_rest_all_the_share():
    result = simulate_market(varied_fit(), market([PRODUCTS[0], PRODUCTS[1] | {"available": False}], none=False))
    assert shares(result) == pytest.approx([1, 0, 0])


def test_groups_differ_as_simulated_and_add_up():
    north, south = split_market(varied_fit(), market(), "region").groups
    assert north.shares[0].lower > south.shares[0].upper
    whole = simulate_market(varied_fit(), market())
    assert north.ours.revenue.value + south.ours.revenue.value == pytest.approx(whole.ours.revenue.value, rel=1e-5)
    filtered = simulate_market(varied_fit(), market(segment={"region": ["North"]}))
    assert filtered.products[0].share.value == pytest.approx(north.shares[0].value, rel=1e-5)


@pytest.mark.parametrize("rule", ["draws", "first-choice"])
def test_sensitivity_equals_simulating_each_level(rule):
    found = sensitivity(varied_fit(), market(rule=rule), "Ours")
    assert [[level.level for level in each.levels if level.current] for each in found.attributes] == [
        ["Acme"],
        ["M"],
        ["No"],
        ["15"],
    ]
    for level in found.attributes[3].levels:
        moved = simulate_market(
            varied_fit(), market([product("Ours", price=level.amount, cost=6), *PRODUCTS[1:]], rule=rule)
        )
        assert level.share.value == pytest.approx(moved.products[0].share.value, abs=1e-4)
        assert level.ours.profit.value == pytest.approx(moved.ours.profit.value, rel=1e-3)


@pytest.mark.parametrize("objective", ["share", "revenue", "profit"])
def test_the_search_finds_what_simulating_every_product_finds(objective, monkeypatch):
    fit, costs = fit_of(survey(300, 10)), {"size": {"L": 6, "M": 1}, "eco": {"Yes": 1}}

    def earned(levels):
        result = simulate_market(fit, market([product("Ours", *levels, cost=6), *PRODUCTS[1:]], level_costs=costs))
        return getattr(result.ours, objective).value

    best = max(itertools.product(["Acme"], surveys.SIZES, (0, 1), surveys.PRICES), key=earned)
    request = ProductSearch(products=PRODUCTS, level_costs=costs, product="Ours", objective=objective, keep=["brand"])
    found = best_products(fit, request)
    assert (found.exhaustive, found.tried) == (True, 24)
    assert tuple(found.proposals[0].attributes.values()) == best
    monkeypatch.setattr(search, "MOST_TRIED", 0)
    climbed = best_products(fit, request)
    assert not climbed.exhaustive
    assert climbed.proposals[0].attributes == found.proposals[0].attributes


def test_levels_that_the_design_kept_apart_are_not_proposed_and_are_flagged():
    def allowed(random):
        concept = random_concept(random)
        return allowed(random) if (concept["brand"], concept["price"]) == ("Acme", 10) else concept

    fit = fit_of(survey(100, 8, concept=allowed))
    found = best_products(fit, ProductSearch(products=PRODUCTS, product="Ours", objective="share", count=50))
    assert ("Acme", 10) not in {(each.attributes["brand"], each.attributes["price"]) for each in found.proposals}
    cheap, dear = simulate_market(fit, market([product("a", price=10), product("b", price=30)])).products
    assert cheap.cautions == ("No concept combined 'brand: Acme' with 'price: 10'.",)
    assert dear.cautions == ("'price' is outside the tested range, 10 to 25.",)
    assert next_design(fit).prohibitions == ({"brand": ("Acme",), "price": ("10",)},)


@pytest.mark.parametrize(
    ("products", "field", "message"),
    [
        ([product("a", price="cheap")], "products.0.attributes.price", "not a number"),
        ([product("a", price=-1)], "products.0.attributes.price", "cannot be negative"),
        ([product("a", price=1500)], "products.0.attributes.price", "Check its unit"),
        ([product("a", price=None)], "products.0.attributes.price", "Enter 'price'"),
        ([product("a"), product("b", "Akme")], "products.1.attributes.brand", "Did you mean 'Acme'"),
        ([product("a"), product("A")], "products.1.name", "is taken"),
        ([product("a", available=False)], "products", "Every product is off"),
    ],
)
def test_a_bad_product_is_refused_at_its_field(products, field, message):
    with pytest.raises(InputError, match=message) as caught:
        simulate_market(varied_fit(), market(products))
    assert [each.field for each in caught.value.problems] == [field]


def test_importance_and_willingness_to_pay_follow_from_the_coefficients():
    fit = fit_of(survey(400, 10))
    of, found = means(fit), insights(fit)
    ranges = np.array(
        [of["brand: Acme"] - of["brand: Crest"], of["size: L"] - of["size: S"], of["eco"], -15 * of["price"]]
    )
    assert [each.importance.value for each in found.attributes] == pytest.approx(ranges / ranges.sum(), abs=1e-3)
    eco = found.attributes[2].levels[1].willingness_to_pay
    assert eco.value == pytest.approx(-of["eco"] / of["price"], rel=1e-4)
    assert eco.lower < -surveys.ECO / surveys.PRICE_SLOPE < eco.upper
    one = simulate_market(fit, market([product("a", "Acme", "L", 1, 10)]))
    chosen = [
        next(v.utility.value for v in each.levels if v.level == level)
        for each, level in zip(found.attributes, ["Acme", "L", "Yes", "10"], strict=True)
    ]
    assert one.none.value == pytest.approx(1 / (1 + np.exp(sum(chosen) - found.none_utility.value)), abs=1e-3)


def test_no_willingness_to_pay_is_given_when_price_does_not_deter():
    found = insights(fit_of(survey(60, 8, extra=lambda _, each: 0.15 * each["price"])))
    assert not any(level.willingness_to_pay for each in found.attributes for level in each.levels)
    assert "does not clearly deter" in found.notes[0]


def test_a_fit_becomes_a_prior_in_the_designs_own_coding():
    fit = fit_of(survey(400, 10))
    of, spec = means(fit), next_design(fit)
    assert [each.levels for each in spec.attributes] == [
        ("Acme", "Bolt", "Crest"),
        ("L", "M", "S"),
        ("No", "Yes"),
        ("10", "15", "20", "25"),
    ]
    expected = [of["brand: Acme"], of["brand: Bolt"], of["size: L"], of["size: M"], -of["eco"] / 2, of["price"]]
    assert spec.prior.mean[:-1] == pytest.approx(expected, abs=1e-4)
    assert spec.prior.mean[-1] == pytest.approx(of["None option"], abs=0.02)
    assert next_design(varied_fit()).prior.respondent_sd[0] == pytest.approx(
        varied_fit().summary.coefficients[0].deviation, rel=0.1
    )


def test_a_scenario_file_gives_lineups_and_names_the_cell_of_a_fault():
    text = (
        'Scenario;Item;Brand;Size;Eco;Price;cost\nnow;A;acme;M;yes;"12,5";3\nNow ;B;Bolt;S;0;;\nlater;A;Crest;L;0;20;\n'
    )
    now, later = read_lineups(as_file(text), varied_fit()).values()
    assert now.products[0].attributes == {"brand": "acme", "size": "M", "eco": 1, "price": 12.5}
    assert [each.available for each in now.products + later.products] == [True, False, True]
    with pytest.raises(InputError, match="row 4, column 'Brand': A: 'Crust' is not a level"):
        read_lineups(as_file(text.replace("Crest", "Crust")), varied_fit())


def test_prices_with_three_decimals_carry_over_to_a_design():
    rows = [row | {"price": f"{row['price'] + 0.125:.4f}"} if "price" in row else row for row in survey(30, 5)]
    assert build_coding(next_design(fit_of(rows))).attributes[-1].amounts == (10.125, 15.125, 20.125, 25.125)


def test_an_export_reads_back_when_attributes_have_the_names_of_its_columns():
    names = {"brand": "item", "size": "share", "eco": "cost"}
    fit = fit_of([{names.get(key, key): value for key, value in row.items()} for row in survey(30, 5)])
    first = simulate_market(fit, market(market_setup(fit).example.products))
    (lineup,) = read_lineups(File("export.csv", csv_bytes(product_sheet({"a": first}))), fit).values()
    assert simulate_market(fit, market(lineup.products)) == first


KNOWN = {"sales": {"Ours": 0.4, "rival": 0.1}, "lineup": {"products": PRODUCTS}}


def test_a_calibration_matches_known_shares_and_shifts_utilities_in_other_markets():
    fit = varied_fit()
    matched = simulate_market(fit, market(calibration=KNOWN))
    assert [shares(matched)[at] for at in (0, 2)] == pytest.approx([0.4, 0.1], abs=1e-3)
    assert matched.source.calibrated

    offsets = calibrate(fit, KnownSales(KNOWN["sales"], lineup=market())).offsets
    dearer = [product("Ours", price=20), *PRODUCTS[1:]]
    weights = np.exp(
        utilities_by_hand(fit, dearer) + np.array([offsets["Ours"], 0, offsets["Rival"], 0])[:, None, None]
    )
    expected = (weights / weights.sum(axis=0)).mean(axis=(1, 2))
    assert shares(simulate_market(fit, market(dearer, calibration=KNOWN))) == pytest.approx(expected, abs=1e-3)
    prices = sensitivity(fit, market(calibration=KNOWN), "Ours").attributes[-1].levels
    assert next(each.share.value for each in prices if each.amount == 20) == pytest.approx(expected[0], abs=1e-3)


def test_a_mix_of_every_product_is_matched_where_everyone_buys():
    sold = {"sales": {"Ours": 200, "Also ours": 500, "Rival": 300}, "basis": "mix"}
    result = simulate_market(varied_fit(), market(none=False, calibration=sold))
    assert shares(result) == pytest.approx([0.2, 0.5, 0.3, 0], abs=1e-3)
    assert "matched in this very market" in result.source.warnings[-1]
    assert result.source.facts["None option"].startswith("Switched off")
    with pytest.raises(InputError) as refused:
        simulate_market(varied_fit(), market(calibration={"sales": {"Our": 0.2}}))
    assert refused.value.problems[0].field == "calibration.sales.Our"


def test_a_cost_of_a_level_gives_no_profit_while_the_unit_cost_is_unknown():
    unknown = market([product("Ours"), PRODUCTS[2]], level_costs={"size": {"M": 2}})
    result = simulate_market(varied_fit(), unknown)
    assert (result.products[0].cost, result.products[0].profit, result.ours.profit) == (None, None, None)
    with pytest.raises(InputError, match="'Ours' has none"):
        best_products(varied_fit(), ProductSearch(**dict(unknown), product="Ours", objective="profit"))


@pytest.mark.parametrize("state", [{"ours": False}, {"available": False}])
def test_the_best_product_changes_from_the_market_as_given(state):
    fit, given = varied_fit(), [PRODUCTS[0], product("New", "Bolt", **state)]
    best = best_products(fit, ProductSearch(products=given, product="New")).proposals[0]
    judging = Simulator(fit).on_draws(range(fit.predictor.draws // 2, fit.predictor.draws))
    applied = market([PRODUCTS[0], {"name": "New", "attributes": best.attributes}])
    before, after = (simulate_market(judging, each) for each in (market(given), applied))
    assert best.ours.revenue.base == pytest.approx(before.ours.revenue.value, rel=1e-4)
    assert best.ours.revenue.value == pytest.approx(after.ours.revenue.value, rel=1e-4)
    assert best.share.base == pytest.approx(before.products[1].share.value, abs=1e-5)


def test_a_products_name_gives_its_level_where_the_file_has_no_column_for_it():
    file = File("s.csv", b"scenario,item,size,eco,price\ns,acme,M,0,15\ns,Bolt,L,1,20\n")
    assert [each.attributes["brand"] for each in read_lineups(file, varied_fit())["s"].products] == ["acme", "Bolt"]

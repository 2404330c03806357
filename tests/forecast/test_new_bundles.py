import csv
import io

import pytest

import menusim as library
from menusim import BundleGoal, InputError, KnownSales, PriceGoal, Simulator, best_bundles, optimise, simulate
from menusim.models.fit_file import save_fit
from tests.support.configurator import configurator_fit
from tests.support.furnished import logit_fit

PARTS = ["Cheese toastie", "Americano"]
FIT = "/api/v1/fits/1"


def lunch(price=8.2, parts=PARTS, **more):
    return {"Lunch deal": {"price": price, "bundle_of": parts, **more}}


def test_a_bundle_takes_from_its_parts_and_its_gain_adds_up(basket_fit):
    forecast = simulate(basket_fit, lunch())
    deal, (effect,) = forecast["Lunch deal"], forecast.new_bundles
    assert (deal.inferred, deal.base_price, deal.share.base, deal.extrapolated) == (True, None, 0, False)
    assert 0 < deal.share.lower < deal.share.value < deal.share.upper < 0.6
    assert deal.profit.value == pytest.approx(deal.units.value * (8.2 - 2.10 - 0.40))
    assert effect.parts.change == pytest.approx(sum(forecast[name].units.change for name in PARTS))
    assert effect.other_bundles.change == pytest.approx(forecast["Breakfast deal"].units.change)
    assert effect.parts.change < effect.other_bundles.change < 0
    moved = deal.units.value + effect.parts.change + effect.other_bundles.change + effect.other_items.change
    assert moved == pytest.approx(forecast.totals.units.change)
    assert effect.profit == forecast.totals.profit
    assert forecast.totals.revenue.base == pytest.approx(simulate(basket_fit).totals.revenue.value)
    assert "'Lunch deal' is inferred, not surveyed" in " ".join(forecast.source.warnings)


def test_it_answers_to_prices_as_a_bundle_should(basket_fit):
    def share(prices, view=basket_fit):
        return simulate(view, prices)["Lunch deal"].share.value

    usual = share(lunch())
    assert share(lunch(7)) > usual > share(lunch(9)) > share(lunch(None)) == 0
    assert share(lunch() | dict.fromkeys(PARTS)) > share(lunch() | {"Cheese toastie": 7.5}) > usual
    assert share(lunch(parts=PARTS[::-1])) == usual > share(lunch() | {"Other": lunch(7)["Lunch deal"]})
    calibration = library.calibrate(basket_fit, KnownSales({"Cheese toastie": 0.4}))
    assert share(lunch(), Simulator(basket_fit, calibration=calibration)) > 1.2 * usual
    groups = library.split_by(basket_fit, "loyalty card", lunch()).groups
    assert sum(each.shares[-1].value * each.base_size.weighted_share for each in groups) == pytest.approx(usual)
    assert library.price_curve(basket_fit, lunch(), item="Lunch deal").points[0].units.change > 0


def test_a_bundle_on_a_menu_with_rivals_quantities_discounts_and_features():
    fit, deal = configurator_fit(), lunch(42, ["Fast 250", "TV"])
    forecast = simulate(fit, deal | {"Three or more": {"percent": 20}})
    bundle, totals = forecast["Lunch deal"], forecast.totals
    assert bundle.units.value == pytest.approx(1000 * bundle.share.value)
    assert bundle.revenue.value == pytest.approx(42 * bundle.units.value)
    plans = sum(forecast[name].share.value for name in ("Basic 50", "Fast 250", "Gigabit", "Lunch deal"))
    assert totals.our_share.value == pytest.approx(plans, abs=1e-5)
    assert totals.rival_share.change < 0 < bundle.share.value
    longer = simulate(fit, deal | {"Fast 250": {"contract": "24 months"}})
    assert longer["Lunch deal"].share.value < simulate(fit, deal)["Lunch deal"].share.value
    with pytest.raises(InputError, match="a rival's item"):
        simulate(fit, lunch(40, ["Rival fibre", "TV"]))


@pytest.mark.parametrize(
    ("prices", "message"),
    [
        (lunch(parts=["Latte"]), "from 2 to 10 parts"),
        (lunch(parts=["Latte", "latte"]), "a part twice"),
        (lunch(parts=["Latte", "Cooky"]), "Did you mean 'Cookie'"),
        (lunch(parts=["Latte", "Espresso"]), "rules allow no order"),
        (lunch(parts="Latte|Cookie"), "a list of items"),
        (lunch(-1), "cannot be negative"),
        (lunch(cost="1"), "cost of 'Lunch deal' is not a number"),
        ({"latte": lunch()["Lunch deal"]}, "on the menu already"),
        (lunch(parts=["Latte", "Cookie"]), "other parts in the base"),
    ],
)
def test_a_bundle_that_cannot_be_forecast_is_refused(basket_fit, prices, message):
    with pytest.raises(InputError, match=message):
        simulate(basket_fit, prices, base=lunch(parts=["Latte", "Brownie"]) if "base" in message else None)


def test_what_cannot_hold_a_bundle_says_so(basket_fit):
    for refused in (lambda: simulate(logit_fit(), lunch()), lambda: best_bundles(logit_fit())):
        with pytest.raises(InputError, match="Only the basket model"):
            refused()
    with pytest.raises(InputError, match="cannot be worked out with a new bundle"):
        library.forecast_orders(basket_fit, lunch())


def test_the_optimiser_finds_the_price_that_trying_each_does(basket_fit):
    goal = PriceGoal(
        objective="profit", locked=basket_fit.menu.names, step=0.25, caution=0, bounds={"Lunch deal": {"lowest": 3}}
    )
    best = optimise(basket_fit, goal, lunch(4, cost=1.0), frontier=False)
    found = best.prices["Lunch deal"]
    assert found | {"price": 4} == lunch(4, cost=1.0)["Lunch deal"]
    gains = [simulate(basket_fit, lunch(price, cost=1.0)).totals.profit.change for price in (4, 5, 6, 7, 8, 9)]
    assert simulate(basket_fit, best.prices).totals.profit.change > max(gains) - 0.03 * (max(gains) - min(gains))


def test_a_search_proposes_bundles_that_the_menu_lacks(basket_fit):
    found = best_bundles(basket_fit, BundleGoal(objective="profit"))
    gains = [each.profit.change for each in found.proposals]
    assert len(gains) == 3
    assert gains == sorted(gains, reverse=True)
    assert gains[-1] > simulate(basket_fit, lunch(4.3, ["Espresso", "Cookie"])).totals.profit.change
    for each in found.proposals:
        assert set(each.bundle_of) != {"Cappuccino", "Croissant"}
        assert each.price < basket_fit.base_prices[basket_fit.menu.named(each.bundle_of)].sum()


def test_the_commands_read_and_write_bundles(basket_fit, menusim, tmp_path):
    save_fit(basket_fit, tmp_path / "cafe.fit")
    (tmp_path / "s.csv").write_text(
        "scenario,item,price,bundle_of,cost\na,Lunch deal,8.20,cheese toastie | Americano,\nb,Latte,4,,\n"
        "c,Lunch deal,7,,1\nd,Lunch deal,5,Latte|Cookie,\nd,Breakfast deal,5,Croissant|Cappuccino,\n"
    )
    answer = menusim("simulate", "cafe.fit", "s.csv")
    shares = {row["scenario"]: float(row["share"]) for row in answer.rows if row["item"] == "Lunch deal"}
    same = {"a": lunch(), "c": lunch(7), "d": lunch(5, ["Latte", "Cookie"]) | {"Breakfast deal": 5}}
    assert shares == pytest.approx(
        {name: simulate(basket_fit, same[name])["Lunch deal"].share.value for name in same}, abs=1e-6
    )
    assert answer.err.count("'Lunch deal' is inferred") == 1
    effects = menusim("simulate", "cafe.fit", "s.csv", "--table", "bundles").rows
    assert float(effects[1]["profit_change"]) == pytest.approx(
        simulate(basket_fit, lunch(7, cost=1)).totals.profit.change, rel=1e-5
    )
    (tmp_path / "best.csv").write_text(menusim("optimize", "cafe.fit", "--new-bundles", 1).out)
    assert menusim("simulate", "cafe.fit", "best.csv", "--table", "items").rows[-1]["bundle_of"].count("|") in (1, 2)
    (tmp_path / "s.csv").write_text("scenario,item,price,bundle_of\na,Deal,8,Latte|Cooky\na,Latte,3,Cookie|Brownie\n")
    faults = menusim("simulate", "cafe.fit", "s.csv", status=2).err
    for fault in ("row 2, column 'bundle_of': 'Cooky' is not on", "'Latte' is on the menu already"):
        assert fault in faults


def test_the_api_saves_exports_shares_and_searches(furnish, sqlite_site, basket_fit, tmp_path):
    site, content = furnish(sqlite_site), {"prices": lunch(cost=2.345)}

    def post(path, body):
        return site.viewer.post(path, json=body).raise_for_status()

    answer = post(f"{FIT}/simulate", content).json()
    assert answer["new_bundles"][0]["profit"] == pytest.approx(vars(simulate(basket_fit, **content).totals.profit))
    saved = post("/api/v1/studies/1/scenarios", {"name": "Deal", "content": content}).json()
    assert saved["content"]["prices"] == content["prices"]
    exported = post(f"{FIT}/simulate/export.csv", content).content
    assert list(csv.DictReader(io.StringIO(exported.decode("utf-8-sig"))))[-1]["bundle_of"] == "|".join(PARTS)
    (tmp_path / "s.csv").write_bytes(exported)
    assert library.read_scenarios(basket_fit, tmp_path / "s.csv")["Scenario"]["Lunch deal"]["price"] == 8.2
    post(f"{FIT}/simulate/export.xlsx", content)
    page = site.anonymous.get(post(f"{FIT}/links", {"name": "Deal", "content": content}).json()["url"]).text
    assert "is inferred, not surveyed" in page
    assert f"{answer['items'][-1]['profit']['value']:.6f}"[:6] not in page
    job = post(f"{FIT}/optimize/bundles", {"count": 1, "start": content["prices"]}).json()
    site.run_jobs()
    assert len(site.viewer.get(f"/api/v1/jobs/{job['id']}").json()["result"]["proposals"]) == 1

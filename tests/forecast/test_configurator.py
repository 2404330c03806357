"""Forecasts for a menu with rivals, quantities, discounts and features."""

from dataclasses import replace

import numpy as np
import pytest

from menusim.core.errors import InputError
from menusim.evaluation.prediction import prediction_columns, prediction_sheet
from menusim.forecast.calibration import KnownSales, calibrate
from menusim.forecast.scenario_file import read_price_lists
from menusim.forecast.sheets import item_sheet, scenario_sheet
from menusim.forecast.simulator import Simulator
from menusim.forecast.what_if import simulate
from menusim.forecast.worth import feature_worths
from menusim.models.fitting import fit_study
from menusim.models.spec import Spec
from menusim.optimisation.goal import PriceGoal
from menusim.optimisation.prices import optimise
from menusim.study.demo_configurator import configurator_study
from menusim.tables.sheets import csv_bytes
from menusim.tables.sources import File
from tests.support.configurator import STUDY, configurator_fit

PLANS = ("Basic 50", "Fast 250", "Gigabit")


@pytest.fixture(scope="module")
def ticked():
    """The configurator without what the thesis's models refuse."""
    study = configurator_study(300)
    menu = replace(study.menu, items=tuple(replace(item, max_quantity=1) for item in study.menu.items), discounts=())
    return replace(study, menu=menu, tasks=replace(study.tasks, chosen=study.tasks.ordered))


@pytest.fixture(scope="module")
def ea_fit(ticked):
    return fit_study(ticked, Spec(model="ea", method="logit", coverage=1.0))


def test_the_thesis_models_refuse_quantities_and_warn_of_rules(ticked, ea_fit):
    with pytest.raises(InputError, match="cannot hold quantities, or discounts"):
        fit_study(configurator_study(10), Spec(model="sce", method="logit"))
    assert "can break the rules" in simulate(fit_study(ticked, Spec(model="sce", method="logit"))).source.warnings[0]
    assert not any("rules" in warning for warning in ea_fit.warnings)


def test_totals_leave_out_the_rival(ea_fit):
    forecast = simulate(ea_fit)
    ours, totals = [each for each in forecast.items if each.ours], forecast.totals
    assert totals.revenue.value == pytest.approx(sum(each.revenue.value for each in ours))
    assert totals.profit.value == pytest.approx(sum(each.profit.value for each in ours))
    assert totals.our_share.value == pytest.approx(sum(forecast[name].share.value for name in PLANS), abs=1e-5)
    assert totals.rival_share.value == pytest.approx(forecast["Rival fibre"].share.value, abs=1e-5)
    assert simulate(ea_fit, dict.fromkeys(PLANS)).totals.revenue.value == 0


def test_a_level_is_worth_the_rise_that_takes_its_gain_back(ea_fit):
    contract, fee = feature_worths(ea_fit, item="Fast 250").features
    monthly, usual, long = contract.levels
    assert monthly.worth > usual.worth == 0 > long.worth
    assert monthly.lower < monthly.worth < monthly.upper
    assert [each.level for each in fee.levels] == [0, 30, 60]
    dearer = simulate(ea_fit, {"Fast 250": {"contract": "monthly", "price": 35 + monthly.worth}})["Fast 250"]
    assert dearer.units.value == pytest.approx(dearer.units.base, rel=1e-3)


def test_a_scenario_file_sets_features_and_an_export_is_one(ea_fit):
    text = "scenario,item,price,Contract,setup_fee\na,Gigabit,48,24 Months,\na,Fast 250,35,,90"
    prices = read_price_lists(File("s.csv", text.encode()), ea_fit)["a"]
    forecast = simulate(ea_fit, prices)
    assert forecast["Gigabit"].features == {"contract": "24 months", "setup fee": 30}
    assert [each.item for each in forecast.items if each.extrapolated] == ["Fast 250"]
    for sheet in (item_sheet({"a": forecast}), scenario_sheet({"a": prices})):
        assert simulate(ea_fit, read_price_lists(File("s.csv", csv_bytes(sheet)), ea_fit)["a"]) == forecast
    for cells, message in (
        ("Gigabit,48,6 months,", "row 2, column 'Contract': Nobody saw '6 months'"),
        ("TV,9,Monthly,", "had no 'contract'"),
        ("Gigabit,,Monthly,", "give its price too"),
    ):
        with pytest.raises(InputError, match=message):
            read_price_lists(File("s.csv", f"{text.splitlines()[0]}\na,{cells}".encode()), ea_fit)


def test_the_optimiser_leaves_the_rival_and_the_features_and_moves_two_prices_as_one(ea_fit):
    start = {"Rival fibre": 30, "Gigabit": {"contract": "Monthly"}}
    best = optimise(ea_fit, PriceGoal(together=[("Basic 50", "Fast 250")], min_orders=0.99), start)
    forecast = best.forecast
    assert (forecast["Rival fibre"].price, best.prices["Gigabit"]["contract"]) == (30, "Monthly")
    assert forecast["Fast 250"].price - 35 == pytest.approx(forecast["Basic 50"].price - 25)
    assert forecast["Fast 250"].price != 35
    assert forecast.totals.revenue.change > 0
    assert forecast.totals.our_share.value >= 0.99 * forecast.totals.our_share.base - 1e-6


def test_revenue_is_what_simulated_orders_pay_after_discounts():
    fit, prices = (
        configurator_fit(),
        {"Gigabit": {"contract": "Monthly"}, "Three or more": {"percent": 25, "at_least": 2}},
    )
    simulator = Simulator(fit).thinned(4)
    forecast, scenario, menu = simulate(simulator, prices, customers=1), simulator.scenario(prices), fit.menu
    everyone = dict.fromkeys(range(4), np.arange(len(fit.respondents)))
    units = fit.predictor.in_scenario(scenario).simulated_units(
        everyone, scenario.prices, 150, np.random.default_rng(0)
    )
    paid = menu.order_prices(scenario.prices, units * menu.ours, scenario.discounts)
    assert forecast.totals.revenue.value == pytest.approx(paid.mean(), rel=0.02)
    assert forecast.totals.discounts.value == pytest.approx(
        (units @ (scenario.prices * menu.ours) - paid).mean(), rel=0.03
    )
    assert [each.share.value for each in forecast.items] == pytest.approx((units > 0).mean(axis=0), abs=0.01)
    assert [each.units.value for each in forecast.items] == pytest.approx(units.mean(axis=0), abs=0.015)
    sheet = csv_bytes(item_sheet({"a": forecast}))
    assert simulate(simulator, read_price_lists(File("s.csv", sheet), fit)["a"], customers=1) == forecast
    with pytest.raises(InputError, match="cannot be 120%"):
        simulate(fit, {"Three or more": {"percent": 120}})


@pytest.mark.parametrize(
    ("known", "measure"), [({"Wi-Fi booster": 0.3, "TV": 0.2}, "share"), ({"Wi-Fi booster": 9, "TV": 3}, "units")]
)
def test_known_shares_count_buyers_and_known_units_count_units(known, measure):
    fit = configurator_fit()
    calibration = calibrate(fit, KnownSales(known, "orders" if measure == "share" else "mix"))
    forecast = simulate(Simulator(fit, calibration=calibration))
    booster, tv = (getattr(forecast[name], measure).value for name in known)
    assert booster / tv == pytest.approx(known["Wi-Fi booster"] / known["TV"], rel=0.01)


def test_predictions_end_with_units():
    study, fit = STUDY.keep_tasks(STUDY.tasks.respondent < 3), configurator_fit()
    columns = prediction_columns(fit, study)
    assert prediction_sheet(study, columns).header[-2:] == ("probability", "units")
    more = (columns["units"] - columns["probability"]).max(axis=0) > 1e-4
    assert more.tolist() == (fit.menu.max_quantities > 1).tolist()

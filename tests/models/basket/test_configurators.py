"""Fits of menus with quantities, rivals, rules, features and discounts."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.bundles_cost import study_with
from benchmarks.configurator import forecast_revenue, offers
from menusim import read_study
from menusim.evaluation.dry_run.customers import customers_of
from menusim.models.families import family
from menusim.models.fitting import fit_study
from menusim.models.spec import Spec
from menusim.study.demo_configurator import configurator_menu, configurator_study, true_configurator_sales
from menusim.study.rules import keeps_rules

SHORT = Spec(burn_in=20, iterations=20)
MENU = configurator_menu()
OFFERS = dict(offers(MENU))


@pytest.fixture(scope="module")
def fit():
    return fit_study(configurator_study(seed=1))


def test_our_revenue_and_its_changes_are_near_the_truth(fit):
    names = ["Base", "Our prices +15%", "Add-ons -15%", "Rival -15%", "Our contracts 24 months", "Discount of 20%"]
    true = np.array([true_configurator_sales(*OFFERS[name], households=40_000)[1] for name in names])
    found = np.array([forecast_revenue(fit, OFFERS[name]) for name in names])
    assert found[0] == pytest.approx(true[0], rel=0.05)
    assert found / found[0] == pytest.approx(true / true[0], abs=0.05)
    assert forecast_revenue(fit, OFFERS["Our plans withdrawn"]) == 0


def test_tastes_for_features_are_reported_in_their_own_units(fit):
    found, utilities = {each.name: each for each in fit.summary.coefficients}, family(fit.spec).utilities(fit)
    assert found["contract = Monthly"].mean > found["contract = 12 months"].mean > found["contract = 24 months"].mean
    assert -0.04 < found["setup fee: one more"].mean < -0.01
    means = dict(zip(utilities.names, utilities.values.mean(axis=0), strict=True))
    assert means["setup fee: one more"] == pytest.approx(found["setup fee: one more"].mean, rel=0.05)


@pytest.mark.parametrize(("fault", "reason"), [("constant", "never varies"), ("priced", "together with the price")])
def test_what_the_tasks_cannot_measure_is_said_and_moves_nothing(fault, reason):
    study = configurator_study(40)
    features = study.tasks.features.copy()
    features[:, 0] = np.minimum(features[:, 0], 1)
    features[:, 1] = MENU.base_features[1] + (fault == "priced") * study.tasks.prices
    fit = fit_study(replace(study, tasks=replace(study.tasks, features=features)), SHORT)
    assert any("'setup fee' has no effect" in each and reason in each for each in fit.warnings)
    assert any("'contract' at '24 months'" in each for each in fit.warnings)
    assert forecast_revenue(fit, OFFERS["Our setup fee 60"]) == forecast_revenue(fit, OFFERS["Base"])


def test_entangled_bundles_are_fitted_with_a_warning():
    study = study_with(30, None)
    study = study.keep_tasks(study.tasks.respondent < 64)
    fit = fit_study(study, SHORT)
    assert any("share too many parts" in each for each in fit.warnings)
    shares = fit.predictor.probabilities(0, study.menu.base_prices)[:-1].mean(axis=1)
    assert shares.sum() == pytest.approx(study.tasks.chosen.sum(axis=1).mean(), rel=0.15)


def test_the_customers_of_a_dry_run_keep_the_rules_and_order_several():
    customers, prices = customers_of(MENU, None, None), MENU.base_prices
    orders = customers.orders(np.tile(prices, (40_000, 1)), np.arange(40_000), np.random.default_rng(0))
    assert keeps_rules(MENU, prices, orders).all()
    assert orders.max() == 3
    assert MENU.order_prices(prices, orders).mean() == pytest.approx(customers.revenues(prices).sum(), rel=0.02)


def test_held_out_units_of_real_pizzas(reference_data):
    study = read_study(reference_data / "pizza/responses.csv", menu=reference_data / "pizza/menu.csv")
    predictor, held = fit_study(study).predictor, study.tasks.take(np.flatnonzero(study.held_out))
    demand = predictor.in_tasks(held)
    units = np.mean([demand(draw, held.respondent)[:6].T for draw in range(predictor.draws)], axis=0)
    assert np.square(units - held.chosen).mean() <= 0.66

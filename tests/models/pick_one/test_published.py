"""Real studies, against the figures that bayesm and logitr's documentation give for them."""

from dataclasses import replace

import numpy as np
import pytest

from menusim.forecast.pick_one.insights import insights
from menusim.forecast.pick_one.setup import market_setup
from menusim.importing.reading import read_export
from menusim.models.fitting import fit_study
from menusim.models.spec import Spec
from menusim.study.study import Respondents
from tests.support.surveys import means

LOGIT = Spec(model="profiles", method="logit")
BAYESM_MEANS = [1.98, 1.56, 1.67, 1.17, 1.39, 1.71, 1.30, 0.74, 1.17, -3.51]
BAYESM_DEVIATIONS = [5.57, 5.84, 5.74, 5.73, 1.87, 1.86, 1.34, 1.40, 1.54, 2.53]


@pytest.fixture
def read(reference_data):
    return lambda name: read_export(reference_data / "profiles" / f"{name}.csv").study


def worth(fit):
    values = {}
    for each in insights(fit).attributes:
        values |= {level.level: level.willingness_to_pay for level in each.levels}
        values[each.name] = each.willingness_to_pay_per_unit or each.levels[-1].willingness_to_pay
    return values


def test_yogurt(read):
    fit = fit_study(read("yogurt"), LOGIT)
    price = next(each for each in fit.summary.coefficients if each.name == "price")
    assert fit.summary.log_likelihood == pytest.approx(-2656.8879, abs=5e-5)
    assert price.mean == pytest.approx(-0.366584, abs=1e-6)
    assert price.unclustered_error == pytest.approx(0.024366, abs=1e-6)


def test_cars_unweighted(read):
    study = read("cars_us")
    fit = fit_study(study.with_answers(replace(study.respondents, weights=np.ones(384)), study.tasks), LOGIT)
    assert fit.summary.log_likelihood == pytest.approx(-4616.9518, abs=5e-5)
    assert means(fit)["price"] == pytest.approx(-0.073878, abs=2e-6)
    found = worth(fit)
    assert found["opCost"].value == pytest.approx(-1.6361, abs=5e-5)
    published = {"bev75": -16.0466, "chinese": -10.2689, "accelTime": -1.6970}
    assert {name: found[name].value for name in published} == pytest.approx(published, abs=1e-3)


def test_cars_weighted(read):
    fit = fit_study(read("cars_us"), LOGIT)
    assert fit.summary.log_likelihood == pytest.approx(-3425.6303, abs=5e-5)
    assert fit.summary.null_log_likelihood == pytest.approx(-4360.5909, abs=5e-5)
    found = worth(fit)
    published = {"opCost": -1.5975, "bev75": -20.1365, "american": 8.1877}
    assert {name: found[name].value for name in published} == pytest.approx(published, abs=2e-3)


@pytest.mark.parametrize(("weighted", "price", "error"), [(False, -0.0738776, 0.0021929), (True, -0.052281, 0.004069)])
def test_cars_robust_errors_when_each_task_is_a_cluster_as_in_logitr(read, weighted, price, error):
    study = read("cars_us")
    count, weights = len(study.tasks), study.respondents.weights[study.tasks.respondent]
    people = Respondents(tuple(map(str, range(count))), np.zeros(count, dtype=bool), weights**weighted)
    fit = fit_study(study.with_answers(people, replace(study.tasks, respondent=np.arange(count))), LOGIT)
    found = next(each for each in fit.summary.coefficients if each.name == "price")
    assert (found.mean, found.standard_error) == pytest.approx((price, error), abs=1e-6)


def test_camera_by_aggregate_logit_has_a_none_option_and_one_brand_a_product(read):
    fit = fit_study(read("camera"), LOGIT)
    assert fit.summary.log_likelihood == pytest.approx(-6503.7465, abs=5e-5)
    setup = market_setup(fit)
    assert setup.none_option
    assert [each.label for each in setup.attributes[0].options] == ["canon", "sony", "nikon", "panasonic"]


def test_camera_by_hierarchical_bayes_agrees_with_bayesm_under_its_prior(read):
    spec = Spec(model="profiles", prior_units="raw", prior_degrees_of_freedom=3, iterations=10_000)
    coefficients = fit_study(read("camera"), spec).summary.coefficients
    # bayesm's run had an effective sample of about 50 for the brands, so it is itself off by up to about 0.1 there.
    allowed = np.array([0.2] * 4 + [0.06] * 6)
    assert (np.abs([each.mean for each in coefficients] - np.array(BAYESM_MEANS)) < allowed).all()
    assert (np.abs([each.deviation for each in coefficients] - np.array(BAYESM_DEVIATIONS)) < allowed).all()

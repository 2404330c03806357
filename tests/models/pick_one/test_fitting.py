import io
from itertools import groupby

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp

from menusim.core.errors import InputError
from menusim.evaluation.measures import measure
from menusim.evaluation.prediction import predict
from menusim.forecast.pick_one.insights import insights
from menusim.models.fit_file import read_fit, write_fit
from menusim.models.fitting import fit_study
from menusim.models.sheets import utility_sheet
from menusim.shortcuts import read_tasks
from tests.support import surveys
from tests.support.surveys import as_file, fit_of, means, random_concept, study_of, survey, varied_fit, varied_rows


def plain_features(row):
    return [
        row["brand"] == "Bolt",
        row["brand"] == "Crest",
        row["size"] == "M",
        row["size"] == "L",
        row["eco"],
        row["price"],
    ]


def best_log_likelihood(rows, features=plain_features):
    """By a general optimiser, on dummy codes, task by task."""
    tasks = []
    for _, group in groupby(rows, lambda row: (row["respondent"], row["task"])):
        task = list(group)
        products = [row for row in task if row["concept"] != "none"]
        chosen = next((at for at, row in enumerate(products) if row["chosen"]), None)
        matrix = np.array([features(row) for row in products], dtype=float)
        tasks.append((matrix, chosen, len(task) > len(products), task[0].get("would_buy"), task[0].get("weight", 1)))

    def cost(point):
        total = 0.0
        for matrix, chosen, has_none, would_buy, weight in tasks:
            weights, none = np.exp(matrix @ point[1:]), np.exp(point[0])
            chance = (none if chosen is None else weights[chosen]) / (weights.sum() + none * has_none)
            if would_buy is not None:
                chance *= (weights.sum() if would_buy else none) / (weights.sum() + none)
            total += weight * np.log(chance)
        return -total

    return -minimize(
        cost, np.zeros(tasks[0][0].shape[1] + 1), method="SLSQP", options={"ftol": 1e-10, "maxiter": 500}
    ).fun


def scaled(features):
    return lambda row: np.array(features(row | {"price": row["price"] / 25}), dtype=float)


@pytest.mark.parametrize("ending", ["none", "dual", "forced"])
def test_likelihood_with_weights_and_unequal_tasks_equals_a_plain_computation(ending):
    rows = [row | {"weight": 1 + int(row["respondent"][1:]) % 3} for row in survey(25, 6, (2, 3, 5), ending)]
    assert fit_of(rows).summary.log_likelihood == pytest.approx(
        best_log_likelihood(rows, scaled(plain_features)), abs=1e-4
    )


@pytest.mark.parametrize(
    ("options", "more"),
    [
        ({"piecewise": ["price|18"]}, lambda row: [max(row["price"] - 18 / 25, 0)]),
        ({"categorical": ["price"]}, lambda row: [row["price"] == 15 / 25, row["price"] == 20 / 25]),
        (
            {"interactions": ["brand|price"]},
            lambda row: [row["price"] * (row["brand"] == b) for b in ("Bolt", "Crest")],
        ),
    ],
)
def test_each_coding_spans_the_model_that_it_names(options, more):
    rows = survey(25, 6)
    expected = best_log_likelihood(rows, scaled(lambda row: plain_features(row) + more(row)))
    assert fit_of(rows, **options).summary.log_likelihood == pytest.approx(expected, abs=1e-4)


def test_partial_profiles_count_a_hidden_attribute_as_equal_in_all_concepts():
    rows = survey(25, 6, ending="forced")
    hidden = [row | {("size", "price", "brand")[row["task"] % 3]: ""} for row in rows]
    level = [row | [{"size": "S"}, {"price": 10}, {"brand": "Acme"}][row["task"] % 3] for row in rows]
    assert fit_of(hidden).summary.log_likelihood == pytest.approx(fit_of(level).summary.log_likelihood, abs=1e-6)


def test_a_blank_beside_other_levels_gets_its_own_utility():
    rows = survey(25, 6)
    blank = [row | {"size": ""} if row.get("size") == "S" else row for row in rows]
    assert fit_of(blank).summary.log_likelihood == pytest.approx(fit_of(rows).summary.log_likelihood, abs=1e-6)


@pytest.mark.parametrize("ending", ["none", "dual"])
def test_true_utilities_are_recovered(ending):
    fit = fit_of(survey(400, 10, ending=ending))
    average = surveys.PRICE_SLOPE * np.mean(surveys.PRICES) + surveys.ECO / 2
    truth = {f"brand: {name}": value for name, value in surveys.BRANDS.items()}
    truth |= {f"size: {name}": value for name, value in surveys.SIZES.items()}
    truth |= {"price": surveys.PRICE_SLOPE, "eco": surveys.ECO, "None option": surveys.NONE - average}
    assert {each.name for each in fit.summary.coefficients} == set(truth)
    for each in fit.summary.coefficients:
        assert abs(each.mean - truth[each.name]) < 3.5 * each.standard_error


def test_hierarchical_bayes_finds_the_spread_and_a_covariate():
    fit = fit_of(varied_rows(), "hb", covariates=["region"])
    by_name = {each.name: each for each in fit.summary.coefficients}
    assert fit.summary.converged
    assert by_name["brand: Crest"].deviation == pytest.approx(np.hypot(0.8 * (2 / 3) ** 0.5, 0.8 / 3), abs=0.2)
    shift = next(each for name, each in by_name.items() if name.startswith("brand: Acme × region"))
    assert abs(shift.mean) == pytest.approx(1.6 * 2 / 3, abs=0.4)


def test_latent_class_finds_two_kinds_of_people():
    rows = survey(120, 12, extra=lambda person, each: 3.0 * (person % 3 == 0) * (each["brand"] == "Crest"))
    sheet = utility_sheet(fit_of(rows, "latent-class", max_classes=3))
    assert sheet.header[1:4] == ("Chance of class 1", "Chance of class 2", "brand: Acme")
    assert np.mean([(row[2] > 0.5) == (at % 3 == 0) for at, row in enumerate(sheet.rows)]) > 0.9


@pytest.mark.parametrize("method", ["hb", "logit", "latent-class"])
def test_constraints_hold_for_every_respondent_even_against_the_answers(method):
    options = {"hb": {"burn_in": 100, "iterations": 100}, "latent-class": {"classes": 2}}.get(method, {})
    sheet = utility_sheet(fit_of(survey(60, 8), method, order=["size|S|L|M"], decreasing=["eco", "price"], **options))
    of = dict(zip(sheet.header, map(np.array, zip(*sheet.rows, strict=True)), strict=True))
    assert (of["size: S"] <= of["size: L"] + 1e-4).all()
    assert (of["size: L"] <= of["size: M"] + 1e-4).all()
    assert of["eco"].max() <= 0
    assert of["price"].max() <= 0 > of["price"].mean()


def test_a_change_of_unit_leaves_the_default_forecasts_unchanged():
    dollars = survey(80, 8, spread=0.5)
    cents = [row | {"price": 100 * row["price"]} if "price" in row else row for row in dollars]
    forecasts = [predict(fit_study(study), study) for study in map(study_of, (dollars, cents))]
    np.testing.assert_allclose(*forecasts, atol=1e-6)


def test_prices_in_labels_are_amounts():
    rows = survey(40, 8)
    labelled = [row | {"price": f"${row['price']} a month"} if "price" in row else row for row in rows]
    assert means(fit_of(labelled, linear=["price"])) == pytest.approx(means(fit_of(rows)))
    assert insights(fit_of(labelled)).price_attribute == "price"
    numbered = [row | {"price": f"Price {row['price'] // 5 - 1}"} if "price" in row else row for row in rows]
    assert insights(fit_of(numbered)).price_attribute is None


def test_collinear_attributes_are_named():
    rows = [row | {"tax": row["price"] * 0.2 + row["eco"]} if "price" in row else row for row in survey(30, 5)]
    with pytest.raises(InputError, match="'tax' follows from 'eco', 'price'"):
        fit_of(rows)
    assert fit_of(rows, ignore=["tax"]).summary.converged


@pytest.mark.parametrize("method", ["logit", "hb"])
def test_a_level_that_is_never_chosen_gives_a_finite_fit_with_a_note(method):
    fit = fit_of(survey(60, 8, extra=lambda _, each: -50 * (each["brand"] == "Crest")), method)
    assert any("Nobody chose 'brand: Crest'" in note for note in fit.summary.notes)
    assert means(fit)["brand: Acme"] - means(fit)["brand: Bolt"] == pytest.approx(0.6, abs=0.4)
    assert -30 < means(fit)["brand: Crest"] < -2


def test_a_level_that_only_holdouts_show_is_noted_and_gets_no_utility():
    rows = [row | {"holdout_task": int(row["task"] == 1)} for row in survey(30, 5)]
    rows[0]["brand"] = "Dart"
    fit = fit_of(rows)
    assert any("Never shown in a fitted task: 'brand: Dart'" in note for note in fit.summary.notes)
    assert "brand: Dart" not in means(fit)


def test_an_interaction_with_a_prohibited_pair_is_fitted_with_a_note():
    def allowed(random):
        concept = random_concept(random)
        return allowed(random) if (concept["brand"], concept["size"]) == ("Acme", "S") else concept

    fit = fit_of(survey(60, 8, concept=allowed), interactions=["brand|size"])
    assert fit.summary.converged
    assert any("1 of its 4 parameters" in note for note in fit.summary.notes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"linear": ["brand"]}, "The levels of 'brand' are not all different amounts"),
        ({"decreasing": ["prise"]}, "Did you mean 'price'"),
        ({"piecewise": ["price|40"]}, "must lie between 10 and 25"),
        ({"order": ["size|S|XL"]}, "'XL' is not a level of 'size'"),
        ({"increasing": ["price"], "decreasing": ["price"]}, "already in increasing"),
        ({"interactions": ["price|price"]}, "cannot interact with itself"),
        ({"price_attribute": "brand"}, "does not hold amounts"),
        ({"ignore": ["brand", "size", "eco", "price"]}, "Every attribute is left out"),
    ],
)
def test_a_specification_that_does_not_fit_the_study_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        fit_of(survey(10, 4), **options)


def test_predictions_equal_the_logit_formula_and_survive_the_fit_file():
    write_fit(fit_of(survey(400, 10)), file := io.BytesIO())
    fit = read_fit(io.BytesIO(file.getvalue()))
    tasks = read_tasks(
        fit,
        as_file("respondent,task,concept,price,eco,size,brand\nx,1,a,12,1,l,Crest\nx,1,b,20,0,S,Acme\n"),
    )
    of = means(fit)
    utilities = [
        of["brand: Crest"] + of["size: L"] + of["eco"] + 12 * of["price"],
        of["brand: Acme"] + of["size: S"] + 20 * of["price"],
    ]
    assert predict(fit, tasks)[0] == pytest.approx([*np.exp(utilities - logsumexp(utilities)), 0], abs=2e-3)


def test_holdout_measures_favour_the_model_that_lets_people_differ():
    study, fit = study_of(varied_rows()), varied_fit()
    pooled = measure(fit_of(varied_rows(), selection=fit.spec.selection), study)
    own = measure(fit, study)
    assert (own.holdout_orders, own.chance_hit_rate) == (400, 25)
    assert own.hit_rate > pooled.hit_rate > 25
    assert own.holdout_log_likelihood > pooled.holdout_log_likelihood > np.log(1 / 4)
    assert own.mae < 4


def test_fixed_holdout_tasks_are_judged_concept_by_concept():
    rows = survey(60, 5, ending="forced")
    for row in rows:
        row["holdout_task"] = int(row["task"] == 5)
        if row["holdout_task"]:
            row.update(brand="Acme", size="M", eco=0, price=10, chosen=int(row["concept"] == 1))
    measures = measure(fit_of(rows), study_of(rows))
    assert [(each.item, each.observed) for each in measures.points] == [
        ("Concept 1", 1),
        ("Concept 2", 0),
        ("Concept 3", 0),
    ]
    assert measures.mae == pytest.approx(100 * (2 / 3 + 1 / 3 + 1 / 3) / 3, abs=1e-3)
    assert measures.first_choice_hit_rate == pytest.approx(100 / 3)

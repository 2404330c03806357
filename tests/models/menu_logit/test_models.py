"""What each specification means, against hand computations and the thesis's equations."""

from collections import Counter

import numpy as np
import pytest
from scipy.special import expit, softmax
from scipy.stats import chi2_contingency

from menusim.models.sheets import utility_sheet
from menusim.study.menu import Item, Menu
from tests.models.menu_logit import thesis
from tests.support.logit_studies import (
    CONSTANTS,
    CROSS,
    MENU,
    SLOPES,
    answered,
    at_the_estimate,
    coefficients,
    diner,
    fit_of,
    random_prices,
    study_of,
)

PAIRS = {"cross_effects": "list", "cross_pairs": ["Burger|Cola", "Fries|Burger"]}
CROSS_ITEMS = ((0, 4), (3, 0))
PRICES = {
    "linear": ({}, thesis.linear),
    "log-linear": ({"price": "log-linear"}, thesis.log_linear),
    "part-worth": ({"price": "part-worth"}, thesis.part_worth),
    "generic": ({"effects": "generic"}, thesis.generic([0, 7.5])),
    "piecewise": (
        {"effects": "generic", "price": "piecewise", "cut_points": [2, 4.5]},
        thesis.generic([0, 2, 4.5, 7.5]),
    ),
}


def commonest(study, items, count):
    orders = Counter(tuple(item for item in items if order[item]) for order in study.tasks.chosen)
    ranked = [each for each in orders.most_common() if each[0]]
    assert len(ranked) < count or ranked[count - 2][1] > ranked[count - 1][1], "The cut must not fall on a tie"
    return thesis.Module(items, [(), *(order for order, _ in ranked[: count - 1])])


def test_likelihood_and_errors_by_hand():
    """Tea is chosen in 3 of 4 tasks at 1.00 and in 1 of 4 at 2.00, by four people with one task at each price."""
    prices, chosen = np.tile([[1.0], [2.0]], (4, 1)), np.array([[1, 1, 1, 0, 1, 0, 0, 0]], dtype=bool).T
    fit = fit_of(study_of(prices, chosen, 2, Menu((Item("Tea", "Drinks", 1.0),))))
    constant, slope = fit.summary.coefficients
    assert fit.summary.log_likelihood == pytest.approx(6 * np.log(3 / 4) + 2 * np.log(1 / 4))
    assert fit.summary.null_log_likelihood == pytest.approx(8 * np.log(1 / 2))
    assert (constant.mean, slope.mean) == pytest.approx((np.log(3), -2 * np.log(3)))
    # Each log-odds has the information 4 * 3/16. A person moves the slope by their residuals' difference over that.
    assert slope.unclustered_error == pytest.approx(np.sqrt(2 / 0.75))
    moves = np.array([0.75 - 0.25, -0.25 - 0.25, -0.25 - 0.25, -0.25 + 0.75]) / 0.75
    assert slope.standard_error == pytest.approx(np.sqrt(4 / 3 * moves @ moves))


@pytest.mark.parametrize("price", PRICES)
@pytest.mark.parametrize("model", ["sce", "ea", "mod"])
def test_each_model_equals_the_thesis(model, price):
    study, (options, own_price) = diner(), PRICES[price]
    if model == "sce":
        modules = [thesis.Module((item,), [(), (item,)], 0 if item == 2 else None) for item in range(5)]
    elif model == "ea":
        modules, options = [commonest(study, (0, 1, 2, 3, 4), 12)], options | {"combinations": 12}
    else:
        modules, options = [commonest(study, items, 5) for items in ((0, 1, 2), (3, 4))], options | {"combinations": 5}
    plain = thesis.Model(modules, own_price, () if model == "ea" else CROSS_ITEMS)
    fit = fit_of(study, model, **options, **({} if model == "ea" else PAIRS))
    assert fit.summary.log_likelihood == pytest.approx(plain.fit(study.tasks.prices, study.tasks.chosen), abs=1e-5)
    predictor = at_the_estimate(fit).predictor
    for prices in random_prices(np.random.default_rng(5), 4):
        assert predictor.probabilities(0, prices)[:, 0] == pytest.approx(plain.shares(prices), abs=2e-5)


def test_part_worths_are_interpolated_and_go_on_beyond_the_tested_prices():
    predictor = at_the_estimate(fit_of(diner(), price="part-worth")).predictor

    def utility(price):
        share = float(predictor.probabilities(0, np.array([6, 5, 1, price, 2]))[3, 0])
        return np.log(share / (1 - share))

    assert utility(2.5) == pytest.approx(2 / 3 * utility(2.25) + 1 / 3 * utility(3.0), abs=1e-4)
    assert utility(4.5) == pytest.approx(2 * utility(3.75) - utility(3.0), abs=1e-4)


@pytest.mark.parametrize("model", ["sce", "ea", "mod"])
def test_hidden_items_and_upgrades_leave_the_likelihood(model):
    study = diner(hidden=0.2)
    fit = at_the_estimate(fit_of(study, model, **({} if model == "sce" else {"coverage": 1})))
    of, total = {name: each.mean for name, each in coefficients(fit).items()}, 0.0
    groups = {"sce": [[item] for item in range(5)], "ea": [range(5)], "mod": [range(3), range(3, 5)]}[model]
    baskets = [name.removesuffix(": constant") for name in of if name.endswith(": constant")]
    for prices, order in zip(study.tasks.prices, study.tasks.chosen, strict=True):
        for group in groups:
            if group == [2] and not order[0]:
                continue
            weights = {(): 1.0}
            for basket in baskets:
                items = [MENU.position[name] for name in basket.split(" + ")]
                if items[0] in group and not np.isnan(prices[items]).any():
                    moved = sum(of[f"{MENU.names[i]}: price"] * (prices[i] - MENU.base_prices[i]) for i in items)
                    weights[tuple(items)] = np.exp(of[f"{basket}: constant"] + moved)
            total += np.log(weights[tuple(item for item in group if order[item])] / sum(weights.values()))
    tasks = study.tasks
    assert fit.summary.log_likelihood == pytest.approx(total)
    logs = fit.predictor.log_likelihoods(0, tasks.prices, tasks.respondent, tasks.chosen)
    assert logs.sum() == pytest.approx(total, rel=1e-5)
    assert fit.predictor.probabilities(0, np.array([np.nan, 5, 1, 3, 2]))[[0, 2], 0].tolist() == [0, 0]


def test_posterior_means_forecast_from_the_exported_utilities():
    options = {"forecast": "posterior-means", "burn_in": 50, "iterations": 50, "combinations": 4}
    fit, prices = fit_of(diner(spread=1.0), "mod", "hb", **options), np.array([6, 5, 1, 3.4, 1.7])
    sheet = utility_sheet(fit)
    of = dict(zip(sheet.header, map(np.array, zip(*sheet.rows, strict=True)), strict=True))
    fries, cola = 0.4 * of["Fries: price"], -0.3 * of["Cola: price"]
    both = of["Fries + Cola: constant"] + fries + cola
    chances = softmax([0 * both, of["Fries: constant"] + fries, of["Cola: constant"] + cola, both], axis=0)
    assert fit.predictor.probabilities(0, prices)[3] == pytest.approx(chances[1] + chances[3], abs=1e-4)
    assert "understates" in fit.summary.share_rule


@pytest.mark.parametrize(
    "options",
    [
        {"model": "sce", **PAIRS},
        {"model": "ea", "price": "log-linear"},
        {"model": "mod", "price": "part-worth", **PAIRS},
    ],
)
def test_price_gradient_equals_finite_differences(options):
    predictor = fit_of(diner(spread=1.0), method="hb", burn_in=20, iterations=20, **options).predictor
    random, prices = np.random.default_rng(0), MENU.base_prices * 1.1
    values, weights = random.normal(size=6), random.dirichlet(np.ones(predictor.people))

    def worth(prices):
        return values @ predictor.probabilities(1, prices).astype(float) @ weights

    expected = [(worth(prices + step) - worth(prices - step)) / 0.02 for step in 0.01 * np.eye(5)]
    assert predictor.price_gradient(1, prices, values, weights) == pytest.approx(expected, abs=2e-4)


def test_a_shift_adds_to_an_items_utility():
    fit = at_the_estimate(fit_of(diner()))
    shifted = fit.predictor.shifted(np.array([0, 0.7, 0, 0, 0])).probabilities(0, MENU.base_prices)
    assert shifted[1, 0] == pytest.approx(expit(coefficients(fit)["Wrap: constant"].mean + 0.7), abs=1e-5)


def test_the_screens_find_the_true_cross_effects_and_their_sizes():
    study = diner(1000)
    true = {f"{MENU.names[item]}: price of {MENU.names[other]}": effect for (item, other), effect in CROSS.items()}
    found = coefficients(fit_of(study, cross_effects="fdr", cross_level=0.01))
    true |= {f"{name}: price": slope for name, slope in zip(MENU.names, SLOPES, strict=True)}
    true |= {f"{name}: constant": constant for name, constant in zip(MENU.names, CONSTANTS, strict=True)}
    assert set(found) == set(true)
    assert all(abs(found[name].mean - value) < 3.5 * found[name].standard_error for name, value in true.items())


def test_the_chi_square_screen_is_pearsons_test():
    study, expected = diner(), set()
    for item, other in ((item, other) for item in range(5) for other in range(5) if item != other):
        asked = study.tasks.chosen[:, 0] if item == 2 else slice(None)
        prices, chosen = study.tasks.prices[asked, other], study.tasks.chosen[asked, item]
        table = [np.bincount(chosen[prices == level]) for level in np.unique(prices)]
        if chi2_contingency(table).pvalue <= 0.3:
            expected.add(f"{MENU.names[item]}: price of {MENU.names[other]}")
    found = coefficients(fit_of(study, cross_effects="chi-square", cross_level=0.3))
    assert {name for name in found if "price of" in name} == expected
    assert 2 < len(expected) < 15


def orders_of(utility, people=500, tasks=8):
    """One logit over all baskets of four items. `utility` takes the baskets, and gives [task, basket]."""
    menu, random = Menu(tuple(Item(name, "All", 4.0) for name in "ABCD")), np.random.default_rng(3)
    baskets, prices = (np.arange(16)[:, None] >> np.arange(4)) % 2, random_prices(random, people * tasks, menu)
    utilities = utility(baskets) - 0.6 * (prices - 4) @ baskets.T
    return study_of(prices, baskets[(utilities + random.gumbel(size=utilities.shape)).argmax(axis=1)] > 0, tasks, menu)


def test_sampled_baskets_recover_the_logit_over_all_of_them():
    items, sizes = np.array([0.5, 0.0, -0.5, -1.0]), np.array([0, 0, -1.0, -2.5, -3.0])
    study = orders_of(lambda baskets: baskets @ items + sizes[baskets.sum(axis=1)])
    fit = fit_of(study, "ea", sampled_combinations=8, effects="generic")
    true = {f"{name}: constant": value for name, value in zip("ABCD", items, strict=True)} | {"All items: price": -0.6}
    true |= {f"Basket of {size} items: constant": sizes[size] for size in (2, 3, 4)}
    found = coefficients(fit)
    assert all(abs(found[name].mean - value) < 3.5 * found[name].standard_error for name, value in true.items())
    assert fit.summary.data_used == 1


def test_complements_form_modules_and_substitutes_share_a_slope():
    study = orders_of(lambda each: 1.5 * each[:, 0] * each[:, 2] - 1.5 * each[:, 1] * each[:, 3] - 0.3 * each.sum(1))
    modular = fit_of(study, "mod", modules="complements", coverage=1)
    assert [name for name in coefficients(modular) if "+" in name] == ["A + C: constant"]
    assert "Modules of complements: (A, C)." in " ".join(modular.summary.notes)
    own = fit_of(study, "mod", modules="groups", groups=["A|C"], coverage=1, effects="substitutes")
    slopes = {name: each.mean for name, each in coefficients(own).items() if name.endswith(": price")}
    assert slopes == pytest.approx(
        dict.fromkeys(["A: price", "C: price", "B and its substitutes: price"], -0.6), abs=0.1
    )


def test_a_model_says_what_it_leaves_out():
    study = diner()
    fit = fit_of(study, "ea", combinations=3)
    kept = commonest(study, tuple(range(5)), 3).combinations
    used = np.mean([tuple(np.flatnonzero(order)) in kept for order in study.tasks.chosen])
    assert fit.summary.data_used == pytest.approx(used)
    assert any("cannot forecast" in note and "'Wrap'" in note for note in fit.summary.notes)
    assert 0.6 <= fit_of(study, "ea", coverage=0.6).summary.data_used < 0.66


@pytest.mark.parametrize("method", ["logit", "latent-class", "hb"])
def test_signs_hold_for_everyone_even_against_the_answers(method):
    study = answered(np.zeros((100, 5)), cross=CROSS | {(4, 4): 2.0})
    options = {"hb": {"burn_in": 200, "iterations": 200}, "latent-class": {"classes": 2}}.get(method, {})
    assert any("A higher price raises demand in 'Cola: price'" in note for note in fit_of(study).summary.notes)
    fit = fit_of(study, method=method, own_price_sign="negative", cross_price_sign="positive", **PAIRS, **options)
    for draw in range(fit.predictor.draws):
        before = fit.predictor.probabilities(draw, MENU.base_prices)
        after = fit.predictor.probabilities(draw, MENU.base_prices + np.array([1, 0, 0, 0, 1]))
        assert (after[4] <= before[4] + 1e-6).all()
        assert (after[3] >= before[3] - 1e-6).all()
    assert -0.3 < coefficients(fit)["Cola: price"].mean <= 0

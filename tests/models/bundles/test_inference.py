import numpy as np
import pytest

from benchmarks.bundles import Browsers, score
from menusim.models.basket.predictor import BasketPredictor
from menusim.models.bundles import evidence
from menusim.models.bundles.fit import with_bundles
from menusim.models.bundles.parts import Parts
from menusim.models.fitting import fit_study
from menusim.models.spec import Spec
from tests.support.baskets import listed_probabilities, random_draw, random_layout, random_menu

PEOPLE = 5


def test_the_orders_that_hold_the_parts_are_those_found_by_listing():
    possible = 0
    for seed in range(40):
        random = np.random.default_rng(seed)
        menu = random_menu(random)
        if len(menu) < 3:
            continue
        layout, items = random_layout(menu, random), random.choice(len(menu), random.integers(2, 4), replace=False)
        draw, prices = random_draw(layout, PEOPLE, random), menu.base_prices
        parts = Parts(BasketPredictor(layout, PEOPLE, [draw]), items.tolist())
        orders, chances = listed_probabilities(layout, draw, PEOPLE, prices)
        names, one_only = {menu.names[at] for at in items}, {each.section for each in menu.limits if each.maximum == 1}
        barred = [
            item.name not in names and (item.requires in names or (bool(item.bundle_of) and item.section in one_only))
            for item in menu.items
        ]
        holding = orders[:, items].all(axis=1) & ~orders[:, barred].any(axis=1)
        assert parts.go_together == holding.any()
        if holding.any():
            possible, total = possible + 1, chances[holding].sum(axis=0)
            assert parts.log_odds(0, prices) == pytest.approx(np.log(total), abs=1e-3)
            rest = orders[holding] & ~np.isin(np.arange(len(menu)), items)
            assert parts.forecast(0, prices)[:-1] == pytest.approx(rest.T @ chances[holding] / total, abs=1e-4)
    assert possible > 10


def test_surveyed_bundles_move_and_narrow_the_worth():
    typical = np.array([1.0, 0, 0, 0])
    alone = evidence.predicted_worth(typical, np.empty((0, 4)), np.empty(0))
    assert alone[:2] == pytest.approx((evidence.EFFECTS[0], evidence.EFFECT_DEVIATIONS[0]))
    alike, unlike = (
        evidence.predicted_worth(typical, np.tile(typical, (10, 1)), 2 + spread * np.linspace(-1, 1, 10))
        for spread in (0.1, 2.0)
    )
    assert alike.mean == pytest.approx(2, abs=0.02)
    assert alike.own_deviation < alone.own_deviation < unlike.own_deviation


def test_the_price_gradient_follows_the_forecast(basket_fit):
    fit = with_bundles(basket_fit, {"Lunch": tuple(basket_fit.menu.named(["Latte", "Cheese toastie"]))})
    model, weights = fit.menu_predictor, np.full(len(fit.respondents), 0.01)
    prices = fit.menu.base_prices * np.random.default_rng(0).uniform(0.9, 1.1, len(fit.menu))
    parts = fit.menu.named(fit.menu.items[-1].bundle_of)
    prices[parts] = fit.menu.base_prices[parts]
    question = 0, prices, np.append(prices, -1), weights
    measured = model.price_differences(*question)
    assert model.price_gradient(*question) == pytest.approx(measured, abs=0.02 * np.abs(measured).max())


def test_a_meal_left_out_of_a_simulated_survey_is_recovered_and_less_surely_without_other_meals():
    truth, scores = Browsers(1).truth(10_000), []
    for surveyed in ((1, 2, 3, 4), ()):
        market = Browsers(1, surveyed)
        scores.append(score(market, fit_study(market.survey(), Spec(iterations=40, chains=1)), 0, truth))
    (share, true), (guess, true_alone) = (each.share for each in scores)
    assert abs(share.value - true) < 0.035
    assert share.lower < true < share.upper
    assert guess.lower < true_alone < guess.upper
    assert guess.upper / guess.lower > 2 * share.upper / share.lower
    for forecast, change in (scores[0].from_parts, scores[0].from_meals):
        assert forecast == pytest.approx(change, abs=0.015)

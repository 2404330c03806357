"""Every forecast against a list of all orders, on random menus with rules."""

import numpy as np
import pytest

from menusim.core.errors import InputError
from menusim.models.basket.normaliser import Normaliser
from menusim.models.basket.predictor import BasketPredictor
from menusim.study.menu import Item, Menu, PickLimit
from tests.support.baskets import listed_probabilities, random_draw, random_layout, random_menu, random_prices

PEOPLE = 35


class Case:
    def __init__(self, seed):
        self.random = random = np.random.default_rng(seed)
        self.orders = ()
        while not len(self.orders):
            self.menu = random_menu(random)
            self.layout = random_layout(self.menu, random)
            self.draw, self.prices = random_draw(self.layout, PEOPLE, random), random_prices(self.menu, random)
            self.orders, self.chances = self.listed(self.prices)
        self.predictor = BasketPredictor(self.layout, PEOPLE, [self.draw])

    def listed(self, prices):
        return listed_probabilities(self.layout, self.draw, PEOPLE, prices)

    def listed_shares(self, prices):
        orders, chances = self.listed(prices)
        return np.vstack([orders.T, ~orders.any(axis=1)]) @ chances


@pytest.fixture(params=range(60))
def case(request):
    return Case(request.param)


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=2e-4, atol=2e-6)


def test_forecasts_equal_the_listed_ones(case):
    predictor, prices, orders, chances = case.predictor, case.prices, case.orders, case.chances
    assert_close(predictor.probabilities(0, prices), case.listed_shares(prices))
    assert_close(predictor.order_probabilities(prices, orders)(0), chances)
    sizes = orders.sum(axis=1) == np.arange(10)[:, None]
    assert_close(predictor.answer(predictor.questions.sizes, 0, prices)[1:], sizes @ chances)
    sets = [np.flatnonzero(case.random.random(len(prices)) < 0.4).tolist() for _ in range(4)]
    without = np.array([~orders[:, each].any(axis=1) for each in sets])
    assert_close(predictor.answer(predictor.questions.none_of(sets), 0, prices)[1:], without @ chances)

    people, which = case.random.integers(PEOPLE, size=50), case.random.integers(len(orders), size=50)
    likelihoods = predictor.log_likelihoods(0, np.tile(prices, (50, 1)), people, orders[which])
    np.testing.assert_allclose(likelihoods, np.log(chances[which, people]), atol=2e-4)


def test_the_price_gradient_equals_differences_of_the_listed_shares(case):
    values, weights = case.random.normal(size=len(case.menu) + 1), case.random.dirichlet(np.ones(PEOPLE))
    differences = [
        values @ (case.listed_shares(case.prices + step) - case.listed_shares(case.prices - step)) @ weights / 2e-5
        for step in 1e-5 * np.eye(len(case.menu))
    ]
    np.testing.assert_allclose(case.predictor.price_gradient(0, case.prices, values, weights), differences, atol=1e-4)


def test_simulated_orders_follow_the_listed_chances(case):
    simulated = case.predictor.simulated_orders({0: np.arange(PEOPLE)}, case.prices, 400, case.random)
    code = 2 ** np.arange(len(case.menu))
    counts = np.bincount(simulated @ code, minlength=2 ** len(case.menu))[case.orders @ code]
    expected = 400 * case.chances.sum(axis=1)
    assert counts.sum() == len(simulated)
    assert (abs(counts - expected) <= 5 * np.sqrt(expected) + 3).all()


def test_extreme_prices_give_probabilities(case):
    prices = case.random.choice([0.0, 1e-9, 1e3, 1e9], len(case.menu)) + 0 * case.prices
    probabilities = case.predictor.probabilities(0, prices)
    assert ((probabilities >= 0) & (probabilities <= 1.0001)).all()
    assert np.isfinite(case.predictor.price_gradient(0, prices, np.ones(len(prices) + 1), np.ones(PEOPLE))).all()


def test_with_every_item_off_every_order_is_empty(case):
    probabilities = case.predictor.probabilities(0, np.full(len(case.menu), np.nan))
    assert not probabilities[:-1].any()
    assert_close(probabilities[-1], 1)


def test_a_normaliser_too_large_for_float32_is_summed_on_logarithms():
    random, menu = np.random.default_rng(0), Menu(tuple(Item(str(n), f"s{n % 2}", 3.0) for n in range(8)))
    layout = random_layout(menu, random)
    draw = random_draw(layout, PEOPLE, random)
    draw.tastes[:, :5] += 30
    orders, chances = listed_probabilities(layout, draw, PEOPLE, menu.base_prices)
    shares = BasketPredictor(layout, PEOPLE, [draw]).probabilities(0, menu.base_prices)
    np.testing.assert_allclose(shares[:-1], orders.T @ chances, atol=1e-3)


def test_a_large_menu_of_bundles_is_summed_or_refused_with_a_remedy():
    random = np.random.default_rng(0)
    parts = [Item(f"part {n}", f"section {n % 4}", 2.0) for n in range(60)]
    meals = [
        Item(f"meal {n}", "Meals", 6.0, bundle_of=tuple(parts[p].name for p in random.choice(60, 3, replace=False)))
        for n in range(60)
    ]
    with pytest.raises(InputError, match="Put a maximum"):
        Normaliser(Menu((*parts, *meals))).build()
    circuit, root = Normaliser(Menu((*parts, *meals), (PickLimit("Meals", maximum=1),))).build()
    assert len(circuit.steps_behind([root])) < 500_000

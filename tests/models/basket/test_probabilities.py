"""Every forecast against a list of all orders, on random menus with rules."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from menusim.core.errors import InputError
from menusim.models.basket.family import check_menu
from menusim.models.basket.normaliser import normaliser_of
from menusim.models.basket.predictor import DIFFERENCE, BasketPredictor
from menusim.models.predictor import Rows
from menusim.study.menu import Discount, Item, Menu, PickLimit
from tests.support.baskets import (
    listed_probabilities,
    random_configurator,
    random_draw,
    random_features,
    random_layout,
    random_menu,
    random_prices,
)

PEOPLE = 35


class Case:
    def __init__(self, seed):
        self.random = random = np.random.default_rng(seed)
        self.orders = ()
        while not len(self.orders):
            self.menu = random_configurator(random) if seed % 2 else random_menu(random)
            self.features = random_features(self.menu, random)
            self.discounts = tuple(replace(each, at_least=int(random.integers(1, 4))) for each in self.menu.discounts)
            self.layout = random_layout(self.menu, random)
            self.draw, self.prices = random_draw(self.layout, PEOPLE, random), random_prices(self.menu, random)
            self.orders, self.chances = self.listed(self.prices)
        self.predictor = BasketPredictor(self.layout, PEOPLE, [self.draw]).under(self.features, self.discounts)

    def listed(self, prices):
        return listed_probabilities(self.layout, self.draw, PEOPLE, prices, self.features, self.discounts)

    def listed_shares(self, prices):
        menu, (orders, chances) = self.menu, self.listed(prices)
        rows = [orders, *[orders > 0] * menu.has_quantities]
        rows += [menu.reductions(prices, orders, self.discounts)] * bool(menu.discounts)
        rows += [~orders[:, group].any(axis=1) for group in (menu.ours, ~menu.ours) if menu.has_rivals]
        return np.column_stack([*rows, ~orders.any(axis=1)]).T @ chances

    def merged(self, rows):
        """An amount is split between items only roughly, so with one the reductions are compared by their total."""
        if not any(each.amount for each in self.discounts):
            return rows
        reductions = Rows.of(self.menu).reductions
        return np.vstack([np.delete(rows, reductions, axis=0), rows[reductions].sum(axis=0)])


@pytest.fixture(params=range(90))
def case(request):
    return Case(request.param)


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=2e-4, atol=2e-6)


def test_forecasts_equal_the_listed_ones(case):
    predictor, prices, orders, chances = case.predictor, case.prices, case.orders, case.chances
    assert_close(case.merged(predictor.probabilities(0, prices)), case.merged(case.listed_shares(prices)))
    contents, which = np.unique(orders > 0, axis=0, return_inverse=True)
    assert_close(predictor.order_probabilities(contents)(0, prices), np.eye(len(contents))[which].T @ chances)
    sizes = np.count_nonzero(orders, axis=1) == np.arange(10)[:, None]
    assert_close(predictor.answer(predictor.questions.sizes, 0, prices)[1:], sizes @ chances)
    sets = [np.flatnonzero(case.random.random(len(prices)) < 0.4).tolist() for _ in range(4)]
    without = np.array([~orders[:, each].any(axis=1) for each in sets])
    assert_close(predictor.answer(predictor.questions.none_of(sets), 0, prices)[1:], without @ chances)

    people, which = case.random.integers(PEOPLE, size=50), case.random.integers(len(orders), size=50)
    likelihoods = predictor.log_likelihoods(0, np.tile(prices, (50, 1)), people, orders[which])
    np.testing.assert_allclose(likelihoods, np.log(chances[which, people]), atol=2e-4)


def test_the_price_gradient_equals_differences_of_the_listed_shares(case):
    values, weights = case.random.normal(size=len(Rows.of(case.menu))), case.random.dirichlet(np.ones(PEOPLE))
    values[Rows.of(case.menu).reductions] = -1
    # With discounts the gradient is itself a difference, whose step may span the end of the tested range.
    steps = DIFFERENCE * case.layout.scales if case.discounts else np.full(len(case.menu), 1e-5)
    changes = [
        values @ (case.listed_shares(case.prices + step) - case.listed_shares(case.prices - step)) @ weights
        for step in np.diag(steps)
    ]
    gradient = case.predictor.price_gradient(0, case.prices, values, weights)
    np.testing.assert_allclose(gradient, changes / (2 * steps), atol=1e-4)


def test_simulated_orders_follow_the_listed_chances(case):
    simulated = case.predictor.simulated_units({0: np.arange(PEOPLE)}, case.prices, 400, case.random)
    code = 5 ** np.arange(len(case.menu))
    counts = np.array([*map(Counter((simulated @ code).tolist()).__getitem__, (case.orders @ code).tolist())])
    expected = 400 * case.chances.sum(axis=1)
    assert counts.sum() == len(simulated)
    assert (abs(counts - expected) <= 5 * np.sqrt(expected) + 3).all()


def test_extreme_prices_give_probabilities(case):
    prices = case.random.choice([0.0, 1e-9, 1e3, 1e9], len(case.menu)) + 0 * case.prices
    probabilities = case.predictor.probabilities(0, prices)
    rows = Rows.of(case.menu)
    assert (probabilities >= 0).all()
    assert (probabilities[[*range(len(rows))[rows.buyers], -1]] <= 1.0001).all()
    assert np.isfinite(case.predictor.price_gradient(0, prices, np.ones(len(rows)), np.ones(PEOPLE))).all()


def test_with_every_item_off_every_order_is_empty(case):
    probabilities = case.predictor.probabilities(0, np.full(len(case.menu), np.nan))
    nothing, certain = np.split(probabilities, [Rows.of(case.menu).none_of_ours])
    assert not nothing.any()
    assert_close(certain, 1)


def test_a_normaliser_too_large_for_float32_is_summed_on_logarithms():
    random, menu = np.random.default_rng(0), Menu(tuple(Item(str(n), f"s{n % 2}", 3.0) for n in range(8)))
    layout = random_layout(menu, random)
    draw = random_draw(layout, PEOPLE, random)
    draw.tastes[:, :5] += 30
    orders, chances = listed_probabilities(layout, draw, PEOPLE, menu.base_prices)
    shares = BasketPredictor(layout, PEOPLE, [draw]).probabilities(0, menu.base_prices)
    np.testing.assert_allclose(shares[:-1], orders.T @ chances, atol=1e-3)


def meals_and_parts(rule):
    random = np.random.default_rng(0)
    parts = [Item(f"part {n}", f"section {n % 4}", 2.0) for n in range(60)]
    held = [tuple(parts[part].name for part in random.choice(60, 3, replace=False)) for _ in range(60)]
    return (*parts, *(Item(f"meal {n}", "Meals", 6.0, **{rule: names}) for n, names in enumerate(held)))


def test_many_bundles_are_kept_apart_from_their_parts_where_an_order_holds_one():
    normaliser = normaliser_of(Menu(meals_and_parts("bundle_of"), (PickLimit("Meals", maximum=1),)))
    circuit, root = normaliser.build()
    assert not normaliser.overlaps
    assert len(circuit.steps_behind([root])) < 500_000


def test_entangled_bundles_overlap_with_their_parts_and_have_a_gradient():
    random, menu = np.random.default_rng(0), Menu(meals_and_parts("bundle_of"))
    layout = random_layout(menu, random)
    assert layout.normaliser.overlaps == menu.exclusions
    draw = random_draw(layout, PEOPLE, random)
    draw.tastes[:, : len(menu)] -= 3
    predictor, prices = BasketPredictor(layout, PEOPLE, [draw]), 1.05 * menu.base_prices
    values, weights, step = random.normal(size=121), np.full(PEOPLE, 1 / PEOPLE), random.normal(0, 1e-3, 120)
    after, before = (values @ predictor.probabilities(0, prices + each) @ weights for each in (step, -step))
    assert predictor.price_gradient(0, prices, values, weights) @ step == pytest.approx((after - before) / 2, rel=0.01)


def test_rules_and_discounts_past_the_limits_are_refused_with_a_remedy():
    with pytest.raises(InputError, match="Put a maximum"):
        check_menu(Menu(meals_and_parts("excludes")))
    items = tuple(Item(str(n), f"section {n % 10}", 2.0) for n in range(40))
    discounts = tuple(Discount(str(n), (f"section {n}",), 3, 10.0) for n in range(10))
    with pytest.raises(InputError, match="fewer discounts"):
        check_menu(Menu(items, discounts=discounts))

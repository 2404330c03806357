"""Default fits of simulated studies whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.simulated import Diner
from menusim.core.errors import InputError
from menusim.core.running import Run
from menusim.forecast import baskets
from menusim.forecast.market import Market
from menusim.kernels.lanes import tiled
from menusim.models.basket.plain import plain_draw, plain_layout
from menusim.models.families import family
from menusim.models.fitting import check_fit, fit_study
from menusim.models.spec import Spec
from menusim.study.demo import demo_study, true_demo_shares
from menusim.study.menu import Item, Menu, PickLimit
from tests.support.baskets import listed_probabilities, study_of
from tests.support.checkpoints import unbroken_and_resumed

MENU = Menu(
    (
        Item("Burger", "Mains", 6.0),
        Item("Cheese", "Mains", 1.0, requires="Burger"),
        Item("Wrap", "Mains", 5.0),
        Item("Salad", "Mains", 5.0),
        Item("Cola", "Drinks", 2.0),
        Item("Juice", "Drinks", 3.0),
    ),
    (PickLimit("Mains", maximum=1),),
)
LAYOUT = plain_layout(MENU, MENU.base_prices, np.ones(6), np.array([1, 0, 1, 1, 1, 1]) / 5)
SLOPES, DEVIATION, STUDENT_TASTE, STUDENT_CONCERN = np.array([2.5, 2.0, 2.2, 1.8, 2.0, 2.4]), 1.2, 0.9, 0.6
SHORT = Spec(burn_in=20, iterations=20)


def true_people(count, random):
    student = np.arange(count) % 2
    tastes = np.array([0.3, 0.0, -0.3, -0.8, -0.5, -1.2, 0.0]) + random.normal(size=(count, 7)) * [
        *[DEVIATION] * 6,
        0.4,
    ]
    tastes[:, 4] += STUDENT_TASTE * (student - 0.5)
    tastes[:, 6] += STUDENT_CONCERN * (student - 0.5)
    inputs = LAYOUT.normaliser.inputs
    terms = np.zeros(inputs.shape_terms)
    terms[inputs.repeats[1]], terms[inputs.width[:, 2]] = -1.5, 0.7
    return plain_draw(LAYOUT, tiled(tastes), np.append(SLOPES, 0.0), np.zeros(3), terms)


def simulated(people, tasks=10):
    random, prices, chosen = np.random.default_rng(3), [], []
    truth = true_people(people, random)
    for _ in range(tasks):
        versions, version = MENU.base_prices * random.uniform(0.7, 1.3, (20, 6)), random.integers(20, size=people)
        listed = [listed_probabilities(LAYOUT, truth, people, each) for each in versions]
        chances = np.array([each for _, each in listed])[version, :, np.arange(people)]
        prices.append(versions[version])
        chosen.append(listed[0][0][(chances.cumsum(axis=1) > random.random((people, 1))).argmax(axis=1)])
    by_person = (np.stack(each, axis=1).reshape(-1, 6) for each in (prices, chosen))
    student = tuple("yes" if person % 2 else "no" for person in range(people))
    return study_of(MENU, np.repeat(np.arange(people), tasks), *by_person, student=student), truth


def population(prices):
    orders, chances = listed_probabilities(LAYOUT, true_people(40_000, np.random.default_rng(9)), 40_000, prices)
    return orders, chances.mean(axis=1)


@pytest.fixture(scope="module")
def known():
    study, truth = simulated(600)
    return fit_study(study, Spec(covariates=("student",))), truth


def test_known_parameters_are_recovered(known):
    fit, truth = known
    assert fit.summary.converged
    assert max(each.r_hat for each in fit.summary.diagnostics) <= 1.05
    assert min(each.effective_sample_size for each in fit.summary.diagnostics) >= 100
    found = {each.name: each for each in fit.summary.coefficients}
    slopes = -truth.sensitivities(600).mean() * SLOPES / LAYOUT.scales
    expected = {f"{name}: price": slope for name, slope in zip(MENU.names, slopes, strict=True)}
    expected |= {"Cola × student = yes": STUDENT_TASTE, "Price concern × student = yes": STUDENT_CONCERN}
    for name, value in expected.items():
        assert abs(found[name].mean - value) < 3 * found[name].standard_error < abs(value), name
    assert [found[name].deviation for name in MENU.names] == pytest.approx([DEVIATION] * 6, abs=0.3)
    utilities = family(fit.spec).utilities(fit)
    assert np.corrcoef(utilities.values[:32, 4], truth.tastes[0, 4])[0, 1] > 0.6
    assert utilities.values[:, 6:].mean(axis=0) == pytest.approx([found[n].mean for n in utilities.names[6:]], rel=0.03)


def test_terms_that_the_answers_do_not_ask_for_stay_near_nothing(known):
    found = {each.name: each.mean for each in known[0].summary.coefficients}
    assert [found["Kink"], found["Kink of a section"]] == pytest.approx([0, 0], abs=0.12)
    assert found["Scale of ordering at all"] == pytest.approx(1, abs=0.3)
    assert found["Strength of the budget"] == pytest.approx(0, abs=0.3)


@pytest.mark.parametrize("change", [[1.2, 1, 1, 1, 1, 1], [1.1] * 6, [1, 1, np.nan, 1, 1, 1]])
def test_changes_of_share_are_near_the_truth(known, change):
    market, prices = Market(known[0]), MENU.base_prices * change
    forecast = market.shares(prices) - market.shares(MENU.base_prices)
    truth = np.subtract(*(chances @ orders for orders, chances in map(population, (prices, MENU.base_prices))))
    assert abs(forecast.value[:-1] - truth).sum() < 0.2 * abs(truth).sum()
    assert (abs(forecast.value[:-1] - truth) < 3.5 * forecast.replicates.std(axis=0)[:-1]).all()


def test_an_item_taken_off_is_the_limit_of_a_high_price(known):
    market = Market(known[0])
    off, dear = (market.shares(MENU.base_prices * [1, 1, price, 1, 1, 1]).value for price in (np.nan, 1e6))
    np.testing.assert_allclose(off, dear, atol=1e-6)


def test_basket_forecasts_are_near_the_truth(known):
    market, prices = Market(known[0]), MENU.base_prices
    orders, chances = population(prices)
    sizes = np.bincount(orders.sum(axis=1), chances, 11)
    np.testing.assert_allclose(baskets.order_sizes(market, prices).value, sizes, atol=0.025)
    any_drink = baskets.at_least_one(market, prices, [[4, 5]]).value
    np.testing.assert_allclose(any_drink, chances @ orders[:, 4:].any(axis=1), atol=0.025)

    likeliest, pairs = baskets.likeliest(market, prices, 5)
    exact = baskets.basket_shares(market, prices, orders).value
    assert exact.sum() == pytest.approx(1, abs=1e-4)
    assert likeliest.items == [tuple(np.flatnonzero(orders[1 + each])) for each in np.argsort(-exact[1:])[:5]]
    assert (0, 1) not in pairs.items
    assert pairs.shares.value == pytest.approx([exact @ orders[:, list(p)].all(axis=1) for p in pairs.items], abs=1e-5)
    assert [each.items for each in baskets.likeliest(market, np.full(6, np.nan))] == [[], []]


def test_it_forecasts_a_process_of_another_form():
    fit = fit_study(demo_study(500))
    base, market = fit.menu.base_prices, Market(fit)
    dearer = base * np.where(fit.menu.section_index == 0, 1.15, 1)
    true_base, true_dearer = (true_demo_shares(prices, 100_000) for prices in (base, dearer))
    change = (market.shares(dearer) - market.shares(base)).value[:-1]
    assert abs(change - (true_dearer - true_base)).sum() < 0.25 * abs(true_dearer - true_base).sum()
    lower, upper = market.shares(base).interval()
    assert np.mean((lower[:-1] <= true_base) & (true_base <= upper[:-1])) >= 0.75


def test_items_that_say_nothing_still_give_a_sound_fit():
    """Nobody buys the first, everybody buys the second, the third's price is fixed and the fourth is never shown."""
    random, menu = np.random.default_rng(0), Menu(tuple(Item(name, "All", 2.0) for name in "ABCD"))
    prices = np.column_stack([random.choice([1.5, 2.5], (400, 2)), np.full(400, 2.0), np.full(400, np.nan)])
    chosen = random.random((400, 4)) < [0, 1, 0.3, 0]
    fit = fit_study(study_of(menu, np.repeat(np.arange(50), 8), prices, chosen))
    assert fit.summary.converged
    assert Market(fit).shares(np.array([2, 2, 2, np.nan])).value[:3] == pytest.approx([0, 1, 0.3], abs=0.05)


def assert_same(fit, other):
    for name, array in fit.estimate.arrays.items():
        np.testing.assert_array_equal(array, other.estimate.arrays[name])
    assert fit.summary == other.summary


def test_a_study_that_shows_few_items_at_once_converges_and_forecasts_such_menus():
    diner = Diner(60, 4)
    fit = fit_study(diner.study(300, shown=8))
    assert fit.summary.converged
    assert fit.summary.iterations <= 300
    assert any("of the 60 items" in warning for warning in fit.warnings)
    prices = np.where(np.arange(60) % 6 == 0, diner.menu.base_prices, np.nan)
    units = Market(fit).shares(prices).value[:-1].sum()
    assert units == pytest.approx(diner.true_shares(prices[None], 10_000).sum(), rel=0.1)


def test_a_hard_budget_is_found():
    """People like one dish of each course best, and take the best set of those that they can afford."""
    random, base = np.random.default_rng(0), np.repeat([8.0, 4.0, 3.0, 4.0], 3)
    menu = Menu(tuple(Item(f"Dish {at}", f"Course {at // 3}", price) for at, price in enumerate(base.tolist())))
    person, sets = np.repeat(np.arange(500), 10), np.arange(16)[:, None] >> np.arange(4) & 1
    prices, rows = base * random.choice([0.8, 1, 1.2], (len(person), 12)), np.arange(len(person))[:, None]
    gains = base * (random.lognormal(0, 0.2, (500, 12))[person] + random.normal(0, 0.15, prices.shape)) - prices
    best, chosen = gains.reshape(-1, 4, 3).argmax(axis=2) + 3 * np.arange(4), np.zeros(prices.shape, bool)
    is_affordable = prices[rows, best] @ sets.T <= random.lognormal(2.65, 0.15, (500, 1))[person]
    chosen[rows, best] = sets[np.where(is_affordable, gains[rows, best] @ sets.T, -1).argmax(axis=1)]
    fit = fit_study(study_of(menu, person, prices, chosen), Spec(chains=5, iterations=30))
    assert np.median(fit.estimate.traces["Strength of the budget"]) > 2


def test_no_budget_stands_in_for_substitution_on_a_large_menu():
    """With one, taking off a best seller or a cheap upgrade seemed to raise revenue."""
    diner = Diner(seed=102)
    market, base = Market(fit_study(diner.study())), diner.menu.base_prices
    menus = np.array([np.where(np.arange(len(base)) == item, np.nan, base) for item in (-1, 20, 23)])
    true, told = diner.true_shares(menus, 10_000) @ base, np.array([market.shares(p).value[:-1] @ base for p in menus])
    assert told[1:] / told[0] == pytest.approx(true[1:] / true[0], abs=0.015)


def test_threads_and_interruptions_change_nothing():
    study, _ = simulated(40)
    unbroken, resumed = unbroken_and_resumed(lambda run: fit_study(study, Spec(), run))
    assert_same(unbroken, resumed)
    assert_same(unbroken, fit_study(study, Spec(), Run(threads=2)))


def test_the_unit_of_money_changes_no_forecast():
    study, _ = simulated(40)
    menu = replace(MENU, items=tuple(replace(item, base_price=128 * item.base_price) for item in MENU.items))
    scaled = replace(study, menu=menu, tasks=replace(study.tasks, prices=128 * study.tasks.prices))
    shares = [Market(fit_study(each, SHORT)).shares(1.1 * each.menu.base_prices).value for each in (study, scaled)]
    np.testing.assert_allclose(*shares, atol=1e-4)


def test_a_short_fit_says_that_it_has_not_converged():
    fractions = []
    fit = fit_study(simulated(40)[0], SHORT, Run(lambda fraction, stage: fractions.append(fraction), threads=1))
    assert not fit.summary.converged
    assert "not converged" in fit.summary.notes[0]
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1


def test_an_unknown_covariate_is_refused_before_fitting():
    with pytest.raises(InputError, match="student"):
        check_fit(simulated(40)[0], Spec(covariates=("income",)))

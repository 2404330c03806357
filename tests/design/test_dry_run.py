import json

import numpy as np
import pytest

from menusim.core.errors import InputError
from menusim.design.generate import generate
from menusim.design.spec import MenuPrior
from menusim.design.spec_files import parse_spec, spec_data
from menusim.evaluation.dry_run.answers import simulated_study
from menusim.evaluation.dry_run.customers import customers_of
from menusim.evaluation.dry_run.precision import Trial, checked_trial, dry_run, forecast_rises, respondents_for
from menusim.models.fitting import fit_study
from menusim.study.rules import rule_breaks
from menusim.tables.sources import File

MENU = """item,section,base_price,requires,bundle_of,max_picks
Tea,Drinks,2,,,1
Coffee,Drinks,3,,,
Cream,Drinks,0.5,Coffee,,
Bun,Food,2.5,,,
Soup,Food,5,,,
Deal,Deals,4.8,,Coffee|Bun,
"""
SPEC = """tasks = 8
versions = 20
[availability]
Soup = 0.75
[prior]
elasticity = -1.8
shares = { Drinks = 0.6, Coffee = 0.4, Cream = 0.1, Soup = 0.15 }
elasticities = { Food = -0.6 }
"""


@pytest.fixture(scope="module")
def spec():
    return parse_spec(spec_data(File("spec.toml", SPEC.encode()), File("menu.csv", MENU.encode())))


@pytest.fixture(scope="module")
def design(spec):
    return generate(spec)


@pytest.fixture(scope="module")
def customers(design, spec):
    return customers_of(design.menu, spec.prior, None)


def orders_at(customers, prices, count=60_000):
    return customers.orders(np.tile(prices, (count, 1)), np.arange(count), np.random.default_rng(0)).mean(axis=0)


def test_simulated_orders_have_the_rough_shares_and_elasticities(design, customers):
    base = design.menu.base_prices
    before = orders_at(customers, base)
    assert before[[0, 1, 2, 4]] == pytest.approx([0.2, 0.4, 0.1, 0.15], abs=0.007)
    for item, elasticity in ((1, -1.8), (4, -0.6)):
        low, high = (orders_at(customers, base * (1 + by * (np.arange(6) == item)))[item] for by in (-0.1, 0.1))
        assert (high - low) / before[item] / 0.2 == pytest.approx(elasticity, abs=0.12)


def test_simulated_answers_keep_the_rules_and_repeat_with_their_seed(design, customers):
    first, again, other = (simulated_study(design, customers, 100, seed) for seed in (1, 1, 2))
    assert not rule_breaks(first)
    assert (first.tasks.chosen == again.tasks.chosen).all()
    assert (first.tasks.chosen != other.tasks.chosen).any()
    assert np.array_equal(first.tasks.prices[: len(design.prices)], design.prices, equal_nan=True)


def test_the_stated_margins_match_the_intervals_and_hold_the_errors_of_repeated_surveys(design, customers):
    """The errors may be well inside them, since these customers have the very form that the intervals doubt."""
    stated, rises = dry_run(design), checked_trial(design, None, Trial())[2]
    assert [each.name for each in stated.rises] == ["All prices", "Drinks", "Coffee"]
    studies = (simulated_study(design, customers, 200, seed) for seed in range(1, 13))
    found = np.array([[(each.value, *each.interval()) for each in forecast_rises(s, rises, 0.1)] for s in studies])
    for rise, (forecasts, lower, upper) in zip(stated.rises, found.transpose(1, 2, 0), strict=True):
        assert np.mean(upper - lower) / 2 == pytest.approx(rise.margins[0], rel=0.3)
        assert 1.645 * np.sqrt(np.mean((forecasts - rise.change) ** 2)) < 1.5 * rise.margins[0]
        assert rise.margins[0] > rise.margins[2]
    assert 0 <= stated.advised_respondents - max(each.respondents_needed for each in stated.rises) < 50


@pytest.mark.parametrize(("target", "needed"), [(0.1, 200), (0.03, 356), (0.02, 800), (0.01, 3200)])
def test_respondents_needed_by_hand(target, needed):
    assert respondents_for(target, 0.04 / np.sqrt([1, 2, 4])) == pytest.approx(needed, abs=1)


def test_an_earlier_fit_answers_a_design_with_some_of_its_items(design, spec, customers):
    fit = fit_study(study := simulated_study(design, customers, 300, 0))
    observed = study.for_estimation().tasks.chosen.mean(axis=0)
    again = simulated_study(design, customers_of(design.menu, None, fit), 2000, 0).for_estimation()
    assert again.tasks.chosen.mean(axis=0) == pytest.approx(observed, abs=0.025)
    items = spec.model_dump()["items"]
    fewer = generate(parse_spec({"items": [items[3], items[0]], "tasks": 6}))
    assert customers_of(fewer.menu, None, fit).items.tolist() == [3, 0]
    other = generate(parse_spec({"items": [items[0] | {"item": "Cocoa"}], "tasks": 6}))
    with pytest.raises(InputError, match="'Cocoa' is not on the earlier fit's menu"):
        customers_of(other.menu, None, fit)


@pytest.mark.parametrize(
    ("shares", "message"),
    [
        ({"Tea": 0.7, "Coffee": 0.6}, "rules do not let"),
        ({"Coffee": 0.1, "Cream": 0.3}, "rules do not let"),
        ({"Tea": 25}, "'Tea' would be ordered by 2500%"),
        ({"Drinks": 0.3, "Coffee": 0.4}, "'Tea' would be ordered by -10%"),
        ({"Cofee": 0.1}, "'Cofee' is not an item or a section"),
    ],
)
def test_impossible_shares_are_refused(design, shares, message):
    with pytest.raises(InputError, match=message):
        customers_of(design.menu, MenuPrior(shares=shares), None)


def test_the_commands_simulate_answers_that_import_and_advise_a_sample(menusim, tmp_path):
    (tmp_path / "spec.toml").write_text(SPEC)
    (tmp_path / "menu.csv").write_text(MENU)
    menusim("design", "spec.toml", "--menu", "menu.csv", "--out", "design.csv")
    files = ["design.csv", "spec.toml", "--menu", "menu.csv"]
    answers = menusim("simulate-answers", *files, "--respondents", 60)
    assert len(answers.rows) == 60 * 11
    (tmp_path / "answers.csv").write_text(answers.out)
    menusim("fit", "answers.csv", "--menu", "menu.csv", "--out", "earlier.fit")
    found = json.loads(menusim("dry-run", *files, "--fit", "earlier.fit", "--item", "tea", "--json").out)
    assert found["sample_sizes"] == [200, 400, 800]
    assert found["rises"][2]["name"] == "Tea"

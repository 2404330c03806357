import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.design import forecast_errors
from menusim.core.errors import InputError
from menusim.design.evaluation import evaluate_design
from menusim.design.generate import generate
from menusim.design.reading import design_from
from menusim.design.spec_files import parse_spec
from menusim.tables.sources import File

ITEMS = [{"item": f"i{at}", "section": f"s{at % 3}", "base_price": 2.0 + at} for at in range(18)]


def prices_of(**spec):
    design = generate(parse_spec({"items": ITEMS, "tasks": 9, "versions": 40} | spec))
    return design.prices[~design.questionnaire.holdout]


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(
    counts=st.lists(st.integers(2, 5), min_size=5, max_size=7),
    tasks=st.integers(4, 10),
    versions=st.integers(3, 12),
    joint_share=st.sampled_from([0, 0.2, 0.6]),
    partly_shown=st.booleans(),
)
def test_every_menu_design_keeps_its_rules(counts, tasks, versions, joint_share, partly_shown):
    # The ranges of neighbours on the ladder overlap.
    levels = [np.linspace(10 + 3 * at, 14 + 3 * at, count).tolist() for at, count in enumerate(counts)]
    items = [
        {"item": f"i{at}", "section": f"s{at % 2}", "base_price": 12 + 3 * at, "price_levels": own}
        for at, own in enumerate(levels)
    ]
    items[4]["requires"] = "i1"
    spec = {"items": items, "tasks": tasks, "versions": versions, "joint_share": joint_share}
    design = generate(
        parse_spec(spec | {"ladders": [["i0", "i1", "i2"]], "availability": {"i1": 0.6} if partly_shown else {}})
    )
    by_version = design.prices.reshape(versions, tasks + 3, -1)
    assert (
        by_version[:, tasks:] == [[own[0] for own in levels], design.menu.base_prices, [own[-1] for own in levels]]
    ).all()
    for task in design.prices[:, :3]:
        assert all(low < high for low, high in pairwise(task[~np.isnan(task)]))
    assert (np.isnan(design.prices[:, 1]) == np.isnan(design.prices[:, 4])).all()
    assert np.isfinite(by_version[:, :tasks, 1]).sum() == pytest.approx(
        tasks * versions * (0.6 if partly_shown else 1), abs=1
    )
    for at in set(range(len(counts))) - ({1, 4} if partly_shown else set()):
        used = (by_version[:, :tasks, at, None] == levels[at]).sum(axis=1)
        assert used.sum() == tasks * versions
        assert np.ptp(used, axis=1).max() <= 1
        assert np.ptp(used.sum(axis=0)) <= 1


def test_independent_prices_are_far_more_orthogonal_than_random_ones():
    correlations = np.corrcoef(prices_of(joint_share=0).T)[np.triu_indices(18, 1)]
    assert correlations.std() < 0.25 / math.sqrt(360)


def test_joint_moves_widen_the_price_level_of_the_menu_and_of_sections():
    joint, independent = (prices_of(joint_share=share) / np.arange(2, 20) for share in (0.2, 0))
    assert joint.mean(axis=1).var() > 2 * independent.mean(axis=1).var()
    assert (joint[:, ::3].mean(axis=1) - joint[:, 1::3].mean(axis=1)).var() > 1.25 * 2 * independent[:, ::3].mean(
        axis=1
    ).var()
    assert np.linalg.det(np.corrcoef(joint.T)) ** (1 / 18) > 0.92


def test_joint_moves_sharpen_simulated_revenue_forecasts():
    assert forecast_errors(0.2, surveys=60)["menu"] < 0.6 * forecast_errors(0.0, surveys=60)["menu"]


def test_a_section_leaves_the_menu_together_and_its_prices_stay_balanced():
    prices = prices_of(availability={"s0": 0.5})[:, ::3]
    assert np.isnan(prices).all(axis=1).sum() == np.isnan(prices).any(axis=1).sum() == 180
    assert [np.unique(column[~np.isnan(column)], return_counts=True)[1].tolist() for column in prices.T] == [
        [60] * 3
    ] * 6


def test_a_two_by_two_price_design_by_hand():
    found = evaluate_design(design_from(File("d.csv", b"task,price_a,price_b\n1,9,9\n2,9,11\n3,11,9\n4,11,11\n")))
    assert (found.efficiency, found.largest_correlation, found.level_variation) == pytest.approx((1, 0, 1))
    assert found.effects[0].standard_error == pytest.approx(0.7 / math.sqrt(4 * 0.3 * 0.7 * 0.1**2))


def test_prices_in_step_and_broken_ladders_are_noted():
    found = evaluate_design(
        design_from(File("d.csv", b"task,price_a,price_b\n1,1,2\n2,3,3\n"), {"ladders": [["a", "b"]]})
    )
    assert (found.efficiency, found.effects) == (0, [])
    assert found.notes[-1] == "A price ladder is broken in 1 task."


def with_meals(meal_levels, **spec):
    """Two meals share their fries, whose ranges overlap the meals' as real ones do."""
    levels = {"Burger": [4, 5, 6], "Wrap": [3.5, 4.5, 5.5], "Fries": [1.6, 2, 2.4, 2.8], "Tea": [1, 2]}
    items = [
        {"item": name, "section": "Food", "base_price": own[1], "price_levels": own} for name, own in levels.items()
    ]
    meal = {"section": "Meals", "base_price": meal_levels[len(meal_levels) // 2], "price_levels": meal_levels}
    items += [{"item": f"{main} meal", "bundle_of": [main, "fries"]} | meal for main in ("Burger", "Wrap")]
    return parse_spec({"items": items, "tasks": 12, "versions": 30} | spec)


def savings(prices):
    return prices[:, :2] + prices[:, [2]] - prices[:, 4:]


@pytest.mark.parametrize("meal_levels", [[5, 6, 7], [5, 7, 9], [6.5]])
@pytest.mark.parametrize("availability", [{}, {"Fries": 0.7}])
def test_a_bundle_always_saves_and_its_saving_varies(meal_levels, availability):
    spec = with_meals(meal_levels, availability=availability)
    design = generate(spec)
    for saved in savings(design.prices).T:
        assert np.nanmin(saved) > 0.001
        assert len(np.unique(saved[~np.isnan(saved)].round(2))) > 3
    assert not [note for note in evaluate_design(design).notes if "parts" in note]


def test_savings_leave_every_price_in_equal_use_where_they_can():
    spec = with_meals([5, 6, 7])
    found = evaluate_design(generate(spec))
    assert all(np.ptp(each.counts) == 0 for each in found.balance)
    assert found.efficiency > 0.75


def test_tasks_in_which_a_bundle_saves_nothing_are_reported():
    spec = with_meals([5, 6, 7], bundles_save=False)
    design = generate(spec)
    tasks = np.flatnonzero(savings(design.prices)[:, 0] <= 0.001)
    first = f"task {tasks[0] % 15 + 1} of version {tasks[0] // 15 + 1}"
    note = evaluate_design(design).notes[0]
    assert note.startswith(f"'Burger meal' costs at least as much as its parts in {len(tasks)} tasks: {first}, ")


def test_a_bundle_that_cannot_save_is_refused():
    with pytest.raises(InputError, match=r"'Wrap meal' never costs less than its parts, which come to at most 8\.3"):
        generate(with_meals([8.3]))

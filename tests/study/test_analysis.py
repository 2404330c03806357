"""Counts, cleaning and menu rules, against hand computations and SciPy."""

from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.stats import chi2_contingency

from menusim.core.errors import InputError
from menusim.study.counts import count_study
from menusim.study.demo import demo_study, true_demo_shares
from menusim.study.menu import Item, Menu, PickLimit
from menusim.study.price_tests import item_price_tests
from menusim.study.rules import broken_tasks, rule_breaks
from menusim.study.selection import Selection, select
from menusim.study.selection_preview import preview_selection
from menusim.study.study import MenuStudy, MenuTasks, Respondents
from tests.support.layouts import lines_file, read_study

MENU = Menu((Item("Tea", "Drinks", 2), Item("Cola", "Drinks", 3), Item("Bun", "Food", 4)))
SMALL = """respondent,task,price_Tea,price_Cola,price_Bun,chosen_Tea,chosen_Cola,chosen_Bun
    1,1,2,3,4,1,0,1
    1,2,2.5,3,5,0,0,0
    2,1,2,3,,1,1,0
    2,2,2.5,3,5,1,0,1"""


def test_counts_by_hand():
    counts = count_study(read_study(lines_file(SMALL), MENU))
    assert (counts.items_per_order, counts.empty_share, counts.mean_spend) == (1.5, 0.25, (6 + 0 + 5 + 7.5) / 4)
    assert [(each.shown, each.chosen) for each in counts.items] == [(4, 3), (4, 1), (3, 2)]
    assert [(each.price, each.share) for each in counts.items[0].levels] == [(2, 1), (2.5, 0.5)]
    assert [(each.share_of_choices, each.share_of_orders) for each in counts.sections] == [(4 / 6, 0.75), (2 / 6, 0.5)]
    assert [(each.items, each.cumulative_share) for each in counts.top_baskets] == [
        (["Tea", "Bun"], 0.5),
        ([], 0.75),
        (["Tea", "Cola"], 1),
    ]
    assert [each.orders for each in counts.sizes] == [1, 0, 3]
    assert [each.lowest for each in counts.spend if each.orders] == [0, 5, 6, 7.5]


def test_price_tests_equal_scipy():
    study = demo_study(80)
    prices, chosen, tests = study.tasks.prices, study.tasks.chosen, item_price_tests(study)
    for item, price in product(range(0, 20, 3), range(0, 20, 3)):
        table = [
            np.bincount(chosen[prices[:, price] == level, item], minlength=2) for level in np.unique(prices[:, price])
        ]
        expected = chi2_contingency(table, correction=False)
        found = tests.statistic[item, price], tests.degrees_of_freedom[item, price], tests.p_value[item, price]
        assert found == pytest.approx((expected.statistic, expected.dof, expected.pvalue))


def test_the_restaurant_has_its_stated_counts(reference_data):
    folder = reference_data / "restaurant"
    study = read_study(folder / "mild" / "responses.csv", folder / "menu.csv")
    counts, baskets = count_study(study, top=128), Counter(map(bytes, study.tasks.chosen))
    assert (counts.respondents, counts.tasks, counts.distinct_baskets) == (1937, 23244, len(baskets))
    assert [each.orders for each in counts.top_baskets] == [count for _, count in baskets.most_common(128)]
    assert (round(counts.items_per_order, 1), round(counts.empty_share, 3)) == (2.6, 0.048)


def study_of(menu, chosen, tasks_each=1, seconds=np.nan, holdout=False):
    chosen = np.array(chosen, dtype=bool)
    count = len(chosen) // tasks_each
    people = Respondents(tuple(map(str, range(count))), np.broadcast_to(holdout, count), np.ones(count))
    person, turn = np.divmod(np.arange(len(chosen)), tasks_each)
    seconds, prices = np.broadcast_to(seconds, count)[person].astype(float), np.tile(menu.base_prices, (len(chosen), 1))
    return MenuStudy(
        menu, people, MenuTasks(person, tuple(map(str, turn)), np.zeros(len(chosen), bool), seconds, prices, chosen)
    )


def test_cleaning_judges_each_sample_by_its_own_median():
    empty_tasks = [0, 0, 0, 2, 3, 0, 0, 0]
    chosen = [[task >= empty, False, False] for empty in empty_tasks for task in range(4)]
    study = study_of(MENU, chosen, 4, [3.9, 4, 10, 11, 12, 30, 100, 110], [False] * 5 + [True] * 3)
    preview = preview_selection(study, Selection().with_usual_cleaning())
    assert [(each.respondent, each.speeder, each.chose_nothing) for each in preview.removals] == [
        ("0", True, False),
        ("4", False, True),
        ("5", True, False),
    ]
    assert [each.median_seconds_per_task for each in preview.samples] == [10, 100]
    assert select(study, Selection(empty_fraction=0.5)).study.respondents.ids == ("0", "1", "2", "5", "6", "7")
    assert len(study.tasks) == 32


def test_holding_out_leaves_everyone_a_task_and_is_the_same_under_any_cleaning():
    study = demo_study(60)
    held = select(study, Selection(hold_out_tasks=3)).study
    assert set(np.bincount(held.for_estimation().tasks.respondent)) == {7}
    assert set(np.bincount(select(study, Selection(hold_out_tasks=50)).study.for_estimation().tasks.respondent)) == {1}
    cleaned = select(study, Selection(hold_out_tasks=3, speeder_fraction=0.9)).study
    kept = np.isin(held.respondents.ids, cleaned.respondents.ids)[held.tasks.respondent]
    assert not kept.all()
    np.testing.assert_array_equal(cleaned.tasks.holdout, held.tasks.holdout[kept])


RULED = Menu(
    (
        Item("Tea", "Drinks", 2),
        Item("Large", "Drinks", 1, requires="Tea"),
        Item("Cola", "Drinks", 3),
        Item("Bun", "Food", 4),
        Item("Deal", "Food", 5, bundle_of=("Cola",)),
    ),
    (PickLimit("Drinks", maximum=1), PickLimit("Food", minimum=1)),
)


def test_rule_breaks_are_exactly_the_orders_that_the_menu_forbids():
    baskets = list(product([0, 1], repeat=5))
    study = study_of(RULED, baskets)
    allowed = [
        large <= tea and tea + cola <= 1 <= bun + deal and not deal * cola for tea, large, cola, bun, deal in baskets
    ]
    assert (~broken_tasks(study, rule_breaks(study))).tolist() == allowed


def test_the_admin_chooses_what_happens_to_rule_breaks():
    study = study_of(RULED, [[1, 0, 1, 1, 0], [1, 0, 0, 1, 0], [0, 0, 1, 1, 0], [1, 1, 0, 0, 1]], 2)
    with pytest.raises(
        InputError, match="'Drinks' has more picks than 1 in 1 task, first in task '0' of respondent '0'"
    ):
        select(study, Selection())
    kept = {
        policy: select(study, Selection(rule_breaks=policy)).study
        for policy in ("drop-tasks", "drop-respondents", "drop-rules")
    }
    assert [len(each.tasks) for each in kept.values()] == [3, 2, 4]
    assert kept["drop-rules"].menu == replace(RULED, limits=RULED.limits[1:])


def test_the_demo_keeps_its_rules_and_answers_as_its_population_does():
    study = demo_study(2000)
    assert not rule_breaks(study)
    at_base = study.tasks.turn == 11
    shares = np.average(study.tasks.chosen[at_base], axis=0, weights=study.respondents.weights)
    np.testing.assert_allclose(shares, true_demo_shares(study.menu.base_prices, 20_000), atol=0.035)

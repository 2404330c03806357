"""Simulated answers whose chances are linear in the log prices, so that the true elasticities are known."""

import numpy as np
import pytest

from menusim.forecast.what_if import simulate
from menusim.models.agreement import agreement_with, disagreement_warnings
from menusim.models.fit_file import save_fit
from menusim.models.fitting import fit_study
from menusim.models.spec import Spec
from menusim.study.menu import Item, Menu
from menusim.study.study import MenuStudy, MenuTasks, Respondents

MENU = Menu((Item("Tea", "Drinks", 2), Item("Coffee", "Drinks", 3), Item("Cake", "Food", 4)))
USUAL = np.array([0.4, 0.5, 0.25])
SLOPES = np.array([[-0.6, 0.2, 0.0], [0.1, -0.5, 0.0], [0.0, 0.0, -0.3]])  # [price, item]
ELASTICITIES = {"All items": -1.1 / 1.15, "Drinks": -0.8 / 0.9, "Food": -1.2, "Tea": -1.5, "Coffee": -1, "Cake": -1.2}


def survey(seed, people=400, tied=False):
    random, tasks = np.random.default_rng(seed), 8 * people
    changes = random.choice([-0.2, 0, 0.2], (tasks, 3))
    changes[:, 1] = changes[:, 0] if tied else changes[:, 1]
    appetite = np.repeat(random.uniform(-0.1, 0.1, (people, 3)), 8, axis=0)
    chances = USUAL + appetite + changes @ SLOPES
    answers = MenuTasks(
        respondent=np.repeat(np.arange(people), 8),
        ids=tuple("12345678") * people,
        holdout=np.zeros(tasks, bool),
        seconds=np.full(tasks, np.nan),
        prices=MENU.base_prices * np.exp(changes),
        chosen=random.random(chances.shape) < chances,
    )
    respondents = Respondents(tuple(map(str, range(people))), np.zeros(people, bool), random.uniform(0.5, 2, people))
    return MenuStudy(MENU, respondents, answers), chances, changes


def test_the_intervals_hold_the_true_elasticities_and_a_true_model_is_left_in_peace():
    rows = [row for seed in range(100) for row in agreement_with(*survey(seed)[:2])]
    assert 0.86 < np.mean([row.lower < ELASTICITIES[row.name] < row.upper for row in rows]) < 0.94
    assert [row.model for row in rows] == pytest.approx([ELASTICITIES[row.name] for row in rows], rel=0.15)
    assert sum(row.disagrees for row in rows) <= 3


def test_a_model_that_misses_a_response_is_named():
    study, chances, changes = survey(0, people=2000)
    chances[:, 2] -= SLOPES[2, 2] * changes[:, 2]
    rows = agreement_with(study, chances)
    assert {row.name for row in rows if row.disagrees} == {"All items", "Food", "Cake"}
    assert "'Cake' (+0.00% against -1." in disagreement_warnings(rows)[0].replace("-0.00", "+0.00")


def test_prices_that_move_as_one_are_read_only_together():
    assert [row.name for row in agreement_with(*survey(0, tied=True)[:2])] == ["All items", "Drinks", "Food", "Cake"]


def test_a_disagreement_goes_with_the_report_and_every_forecast(menusim, sqlite_site):
    """A model without cross effects cannot know that tea gains what coffee loses."""
    study = survey(1, people=6000)[0]
    fit = fit_study(study, Spec(model="sce", method="logit", cross_effects="none"))
    assert [row.name for row in fit.summary.agreement if row.disagrees] == ["All items", "Drinks"]
    (warning,) = fit.warnings
    assert warning in simulate(fit, {"Tea": 2.2}).source.warnings
    save_fit(fit, "study.fit")
    assert "Does the forecast agree with the survey?" in menusim("report", "study.fit").out
    fit_id = sqlite_site.add_fit(sqlite_site.add_study(study.keep_tasks(study.tasks.respondent < 5)), fit)
    assert "Does the forecast agree with the survey?" in sqlite_site.admin.get(f"/fits/{fit_id}").text
    assert warning in sqlite_site.admin.post(f"/api/v1/fits/{fit_id}/simulate", json={}).text

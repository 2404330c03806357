"""Predictions and measures, against loops over a predictor that lists every basket."""

import math
from dataclasses import replace

import numpy as np
import pytest

from menusim.core.errors import InputError
from menusim.evaluation import prediction
from menusim.evaluation.measures import NO_HOLDOUTS, measure
from menusim.evaluation.prediction import predict
from menusim.models.fit import Estimate, Summary
from menusim.study.menu import Item, Menu
from menusim.study.study import MenuStudy, MenuTasks, Respondents
from tests.support.toy_fit import ToyPredictor, toy_fit, true_shares

MENU = Menu(tuple(Item(name, "AB"[at > 3], 2.0 + at) for at, name in enumerate("abcdefg")))
PEOPLE, STRANGERS, DRAWS = 30, 50, 4
LISTS = MENU.base_prices * np.array([[1.0], [0.8], [1.2]])


class TaskPredictor(ToyPredictor):
    def chances(self, draw, prices, people):
        return np.column_stack(
            [self.basket_probabilities(draw, row)[:, who] for row, who in zip(prices, people, strict=True)]
        )

    def probabilities(self, draw, prices, people=None):
        if people is None:
            return super().probabilities(draw, prices)
        chances = self.chances(draw, prices, people)
        return np.vstack([self.baskets.T @ chances, chances[:1]])

    def log_likelihoods(self, draw, prices, people, chosen):
        return np.log(self.chances(draw, prices, people)[chosen @ 2 ** np.arange(7)[::-1], np.arange(len(people))])


@pytest.fixture(scope="module")
def fit():
    toy = toy_fit(MENU, people=PEOPLE, draws=DRAWS)
    summary = Summary(-90.0, True, (), null_log_likelihood=-120.0, parameters=14)
    fit = replace(toy, task_count=PEOPLE, estimate=Estimate(summary))
    vars(fit)["predictor"] = TaskPredictor(**vars(toy.predictor))
    return fit


@pytest.fixture(scope="module")
def study(fit):
    """Everyone answers the three price lists. The fitted respondents' last two are held out."""
    count, random = PEOPLE + STRANGERS, np.random.default_rng(0)
    person, turn = np.divmod(np.arange(3 * count), 3)
    ids = (*fit.respondents.ids, *(f"new-{at}" for at in range(STRANGERS)))
    people = Respondents(ids, np.arange(count) >= PEOPLE, random.uniform(0.5, 2, count))
    chosen = random.random((len(person), 7)) < np.linspace(0.3, 0.9, 7)
    return MenuStudy(
        MENU,
        people,
        MenuTasks(person, tuple(map(str, turn)), turn > 0, np.full(len(turn), np.nan), LISTS[turn], chosen),
    )


def own_probabilities(fit, person, prices):
    return np.mean([fit.predictor.probabilities(draw, prices)[:-1, person] for draw in range(DRAWS)], axis=0)


def test_known_respondents_get_their_own_draws_and_strangers_the_population(fit, study):
    predicted = predict(fit, study)
    np.testing.assert_allclose(predicted[3 * 7 + 1], own_probabilities(fit, 7, LISTS[1]), rtol=1e-6)
    np.testing.assert_allclose(predicted[-1], true_shares(fit, LISTS[2])[:-1], rtol=1e-5)
    np.testing.assert_allclose(predict(fit, study, new_respondents=True)[0], true_shares(fit, LISTS[0])[:-1], rtol=1e-5)


def test_sampled_averages_agree_with_exact_ones(fit, study, monkeypatch):
    strangers = study.keep_tasks(np.arange(len(study.tasks)) >= len(study.tasks) - 6)
    exact = predict(fit, strangers)
    monkeypatch.setattr(prediction, "EXACT_PRICE_LISTS", 0)
    np.testing.assert_allclose(predict(fit, strangers), exact, atol=0.02)


def test_each_measure_equals_its_definition(fit, study):
    measures, chosen, weights = measure(fit, study), study.tasks.chosen.reshape(-1, 3, 7), study.respondents.weights
    observed = np.average(chosen[PEOPLE:], axis=0, weights=weights[PEOPLE:])
    errors = 100 * np.abs([true_shares(fit, prices)[:-1] for prices in LISTS] - observed)
    assert measures.mae == pytest.approx(errors.mean(), rel=1e-5)
    assert [each.mae for each in measures.mae_by_section] == pytest.approx(
        [errors[:, :4].mean(), errors[:, 4:].mean()], rel=1e-5
    )
    ranking = np.argsort(-chosen.sum(axis=(0, 1)))
    thirds = [errors[:, ranking[part]].mean() for part in (slice(3), slice(3, 5), slice(5, 7))]
    assert [each.mae for each in measures.mae_by_frequency] == pytest.approx(thirds, rel=1e-5)

    hits, large_hits, sizes, logs, item_logs = [], [], [], [], []
    for person, task in np.ndindex(PEOPLE, 2):
        order, prices = chosen[person, task + 1], LISTS[task + 1]
        chances = own_probabilities(fit, person, prices)
        hits += list(chances[order])
        large_hits += list(chances[order]) * int(order.sum() > 5)
        sizes.append(chances.sum())
        item_logs.append(
            sum(math.log(chance if taken else 1 - chance) for chance, taken in zip(chances, order, strict=True))
        )
        (basket,) = np.flatnonzero((fit.predictor.baskets == order).all(axis=1))
        logs.append(
            math.log(
                np.mean([fit.predictor.basket_probabilities(draw, prices)[basket, person] for draw in range(DRAWS)])
            )
        )
    assert large_hits
    assert (measures.hit_rate, measures.hit_rate_large_orders) == pytest.approx(
        (100 * np.mean(hits), 100 * np.mean(large_hits))
    )
    assert (measures.predicted_items, measures.observed_items) == pytest.approx(
        (np.mean(sizes), chosen[:PEOPLE, 1:].sum() / 60)
    )
    assert (measures.holdout_log_likelihood, measures.holdout_item_log_likelihood) == pytest.approx(
        (np.mean(logs), np.mean(item_logs))
    )
    assert (measures.percent_certainty, measures.rlh, measures.parameters) == pytest.approx((25, math.exp(-3), 14))


def test_measures_need_the_fitted_study_and_its_holdouts(fit, study):
    assert measure(fit, study.for_estimation()).notes == [NO_HOLDOUTS]
    with pytest.raises(InputError, match="not the responses that were fitted"):
        measure(fit, study.keep_tasks(study.tasks.respondent > 0))

"""How well a fit forecasts answers that it has not seen, and how well it fits those that it has."""

import math
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field

from menusim.core.arrays import Bools, Floats
from menusim.core.errors import InputError
from menusim.core.running import Run
from menusim.evaluation.concept_shares import BY_LEVEL, concept_points, level_points
from menusim.evaluation.prediction import order_log_likelihoods, predict
from menusim.evaluation.shares import (
    GroupError,
    SharePoint,
    error_by_frequency,
    error_by_section,
    mean_error,
    share_points,
)
from menusim.models.fit import Fit
from menusim.study.pick_one.study import PickOneStudy, PickOneTasks
from menusim.study.selection import select
from menusim.study.study import MenuStudy, Study, StudyOfKind

Holdouts = Literal["holdout respondents", "holdout tasks"]
LARGE_ORDER = 5
# Keeps one answer that a model calls impossible from making the sum over items infinite.
SMALLEST_PROBABILITY = 1e-6
NO_HOLDOUTS = "The study has no holdouts, so forecasts cannot be checked. Fit again with some tasks held out."


class Measures(BaseModel):
    """A measure is empty where the study has no holdouts for it."""

    shares_judged_on: Holdouts | None = Field(None, description="What the errors in shares were measured on")
    mae: float | None = Field(None, description="Mean absolute error of the items' shares, in percentage points")
    mae_by_frequency: list[GroupError] = []
    mae_by_section: list[GroupError] = []
    points: list[SharePoint] = Field([], description="Predicted against observed shares")
    orders_judged_on: Holdouts | None = Field(None, description="What the measures of single orders were taken on")
    holdout_orders: int = 0
    hit_rate: float | None = Field(None, description="Mean predicted probability of the chosen items, in percent")
    hit_rate_large_orders: float | None = Field(None, description="The same, in orders of more than five items")
    first_choice_hit_rate: float | None = Field(
        None, description="In a pick-one study, the percentage of tasks whose likeliest answer was the one given"
    )
    chance_hit_rate: float | None = Field(None, description="What a guess at random would score there")
    predicted_items: float | None = Field(None, description="Average number of items in an order")
    observed_items: float | None = None
    holdout_log_likelihood: float | None = Field(
        None, description="Of a whole order, on average. Empty if the model rules out an order that was made"
    )
    holdout_item_log_likelihood: float | None = Field(
        None, description="Of each item's yes or no, summed over the items, for an average order"
    )
    impossible_orders: int = Field(0, description="Holdout orders to which the model gives no chance")
    percent_certainty: float | None = Field(None, description="McFadden's rho squared on the fitted tasks, in percent")
    rlh: float = Field(description="Root likelihood: the geometric mean probability of a fitted task's answer")
    parameters: int
    data_used: float = Field(description="The share of the answers that the model uses")
    seconds: float
    notes: list[str] = []


def fit_measures(fit: Fit) -> Measures:
    """Those that need no holdouts."""
    summary = fit.summary
    null = summary.null_log_likelihood
    mean_weight = 1.0 if fit.spec.method == "hb" else float(fit.respondents.weights.mean())
    return Measures(
        percent_certainty=100 * (1 - summary.log_likelihood / null) if null else None,
        rlh=math.exp(summary.log_likelihood / mean_weight / max(fit.task_count * summary.data_used, 1)),
        parameters=summary.parameters,
        data_used=summary.data_used,
        seconds=fit.seconds,
    )


def holdouts_of(fit: Fit, study: StudyOfKind) -> dict[Holdouts, StudyOfKind]:
    """`study` is what the fit's selection keeps of the study that was fitted."""
    fitted = study.tasks.respondent[~study.held_out]
    # In another study, tasks that look held out may have been fitted.
    if (len(fitted), study.respondents.take(np.unique(fitted)).ids) != (fit.task_count, fit.respondents.ids):
        raise InputError("These are not the responses that were fitted. Use that file, or 'predict' for another.")
    strangers = study.respondents.holdout[study.tasks.respondent]
    samples: dict[Holdouts, Bools] = {"holdout respondents": strangers, "holdout tasks": study.held_out & ~strangers}
    return {name: study.keep_tasks(tasks) for name, tasks in samples.items() if tasks.any()}


def measure(fit: Fit, study: MenuStudy | PickOneStudy, run: Run | None = None) -> Measures:
    """`study` is the whole study that was fitted. The fit's own cleaning and holdouts are applied to it here."""
    measures, study = fit_measures(fit), select(study, fit.spec.selection).study
    if not (parts := holdouts_of(fit, study)):
        measures.notes.append(NO_HOLDOUTS)
        return measures
    predicted = {name: predict(fit, part, run=run) for name, part in parts.items()}
    # New people are the harder test of shares, and only known people can test forecasts of their own orders.
    measures.shares_judged_on, measures.orders_judged_on = shares, orders = next(iter(parts)), next(reversed(parts))
    _judge_shares(measures, parts[shares], predicted[shares], study)
    if isinstance(judged := parts[orders], PickOneStudy):
        _judge_choices(measures, judged.tasks, predicted[orders])
    else:
        _judge_orders(measures, judged, predicted[orders], order_log_likelihoods(fit, judged, run))
    return measures


def _judge_shares(measures: Measures, study: MenuStudy | PickOneStudy, predicted: Floats, whole: Study[Any]) -> None:
    if isinstance(study, PickOneStudy):
        measures.points = concept_points(study, predicted)
        if not measures.points:
            measures.points = level_points(study, predicted)
            measures.notes.append(BY_LEVEL)
    else:
        measures.points = share_points(study, predicted)
        measures.mae_by_frequency = error_by_frequency(measures.points, study.menu, whole.tasks.chosen)
        measures.mae_by_section = error_by_section(measures.points, study.menu)
    measures.mae = mean_error(measures.points)


def _judge_choices(measures: Measures, tasks: PickOneTasks, predicted: Floats) -> None:
    """In a dual response, the first answer is judged."""
    offered = np.column_stack([tasks.shown, tasks.has_none])
    chances = predicted * offered
    of_answer = chances[np.column_stack([tasks.chosen, ~tasks.chosen.any(axis=1)])]
    favourites = chances >= chances.max(axis=1, keepdims=True)
    measures.holdout_orders = len(tasks)
    measures.hit_rate = float(100 * of_answer.mean())
    measures.first_choice_hit_rate = float(100 * np.mean((of_answer >= chances.max(axis=1)) / favourites.sum(axis=1)))
    measures.chance_hit_rate = float(100 * np.mean(1 / offered.sum(axis=1)))
    measures.holdout_log_likelihood = float(np.log(np.maximum(of_answer, SMALLEST_PROBABILITY)).mean())


def _judge_orders(measures: Measures, study: MenuStudy, predicted: Floats, log_likelihoods: Floats) -> None:
    chosen = study.tasks.chosen
    sizes = chosen.sum(axis=1)
    measures.holdout_orders = len(chosen)
    measures.hit_rate = _percent(predicted[chosen])
    measures.hit_rate_large_orders = _percent(predicted[chosen & (sizes > LARGE_ORDER)[:, None]])
    measures.predicted_items, measures.observed_items = float(predicted.sum(axis=1).mean()), float(sizes.mean())
    right = np.maximum(np.where(chosen, predicted, 1 - predicted), SMALLEST_PROBABILITY)
    measures.holdout_item_log_likelihood = float(np.log(right).sum(axis=1).mean())
    measures.impossible_orders = int(np.isinf(log_likelihoods).sum())
    if measures.impossible_orders:
        measures.notes.append(
            f"The model gives no chance to {measures.impossible_orders:,} of {len(chosen):,} holdout orders, "
            "so it has no log-likelihood for whole orders. Compare it by items."
        )
    else:
        measures.holdout_log_likelihood = float(log_likelihoods.mean())


def _percent(probabilities: Floats) -> float | None:
    return float(100 * probabilities.mean()) if len(probabilities) else None

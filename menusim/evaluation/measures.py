"""How well a fit forecasts answers that it has not seen, and how well it fits those that it has."""

import math
from typing import Any, Literal, Protocol

import numpy as np
from pydantic import BaseModel, Field

from menusim.core.arrays import Bools, Floats
from menusim.core.errors import InputError
from menusim.core.running import Run
from menusim.evaluation import choices, orders
from menusim.evaluation.prediction import chances_in
from menusim.evaluation.shares import (
    GroupError,
    SharePoint,
    mean_error,
)
from menusim.models.fit import Fit
from menusim.study.pick_one.study import PickOneStudy
from menusim.study.selection import select
from menusim.study.study import MenuStudy, StudyOfKind

Holdouts = Literal["holdout respondents", "holdout tasks"]
NO_HOLDOUTS = "The study has no holdouts, so forecasts cannot be checked. Fit again with some tasks held out."


class Judge(Protocol):
    """The measures that depend on the kind of study, as fields of `Measures`. `predicted` comes from `predict`."""

    def judge_shares(self, holdouts: Any, predicted: Floats, whole: Any) -> dict[str, Any]: ...

    def judge_answers(self, fit: Fit, holdouts: Any, predicted: Floats, run: Run | None) -> dict[str, Any]: ...


JUDGES: dict[str, Judge] = {"menu": orders, "pick-one": choices}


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
    predicted = {name: chances_in(fit, part, run=run) for name, part in parts.items()}
    # New people are the harder test of shares, and only known people can test forecasts of their own answers.
    shares, answers, judge = next(iter(parts)), next(reversed(parts)), JUDGES[study.kind]
    of_shares = judge.judge_shares(parts[shares], predicted[shares], study)
    of_answers = judge.judge_answers(fit, parts[answers], predicted[answers], run)
    common = {
        "shares_judged_on": shares,
        "orders_judged_on": answers,
        "mae": mean_error(of_shares["points"]),
        "holdout_orders": len(parts[answers].tasks),
        "notes": [*of_shares.get("notes", ()), *of_answers.get("notes", ())],
    }
    return measures.model_copy(update=of_shares | of_answers | common)

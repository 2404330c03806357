"""How well a pick-one fit forecasts the choices that were held out."""

from typing import Any

import numpy as np

from menusim.core.arrays import Bools, Floats
from menusim.core.running import Run
from menusim.evaluation.shares import ORDERS_IN_FIXED_TASK, SMALLEST_PROBABILITY, SharePoint
from menusim.forecast.pick_one.products import NONE_PRODUCT
from menusim.models.fit import Fit
from menusim.study.baskets import distinct_rows
from menusim.study.pick_one.counts import level_codes
from menusim.study.pick_one.study import PickOneStudy

BY_LEVEL = (
    "The holdout tasks differ between respondents, so the shares compared are those of levels: "
    "how often a concept with each level was chosen."
)


def judge_shares(holdouts: PickOneStudy, predicted: Floats, whole: PickOneStudy) -> dict[str, Any]:
    if points := _concept_points(holdouts, predicted):
        return {"points": points}
    return {"points": _level_points(holdouts, predicted), "notes": [BY_LEVEL]}


def judge_answers(fit: Fit, holdouts: PickOneStudy, predicted: Floats, run: Run | None) -> dict[str, Any]:
    """In a dual response, the first answer is judged."""
    tasks = holdouts.tasks
    offered = np.column_stack([tasks.shown, tasks.has_none])
    chances = predicted * offered
    of_answer = chances[np.column_stack([tasks.chosen, ~tasks.chosen.any(axis=1)])]
    favourites = chances >= chances.max(axis=1, keepdims=True)
    return {
        "hit_rate": float(100 * of_answer.mean()),
        "first_choice_hit_rate": float(100 * np.mean((of_answer >= chances.max(axis=1)) / favourites.sum(axis=1))),
        "chance_hit_rate": float(100 * np.mean(1 / offered.sum(axis=1))),
        "holdout_log_likelihood": float(np.log(np.maximum(of_answer, SMALLEST_PROBABILITY)).mean()),
    }


def _point(task: str, item: str, weights: Floats, predicted: Floats, observed: Bools) -> list[SharePoint]:
    if not weights.any():
        return []
    expected, found = (float(np.average(each, weights=weights)) for each in (predicted, observed))
    return [SharePoint(task=task, item=item, predicted=expected, observed=found, orders=len(weights))]


def _concept_points(study: PickOneStudy, predicted: Floats) -> list[SharePoint]:
    """Each concept of the tasks that many respondents saw alike, if most holdouts are such."""
    tasks, weights = study.tasks, study.respondents.weights[study.tasks.respondent]
    seen = np.column_stack([np.nan_to_num(tasks.values, nan=np.inf).reshape(len(tasks), -1), tasks.could_decline])
    first, groups, counts = distinct_rows(seen)
    fixed = np.flatnonzero(counts >= ORDERS_IN_FIXED_TASK)
    if 2 * counts[fixed].sum() < len(tasks):
        return []
    observed, points = np.column_stack([tasks.chosen, tasks.declined]), []
    for number, group in enumerate(sorted(fixed.tolist(), key=first.__getitem__), 1):
        rows, row = groups == group, first[group]
        names = {at: f"Concept {study.concept_names[each]}" for at, each in enumerate(tasks.concepts[row]) if each >= 0}
        for place, name in (names | ({-1: NONE_PRODUCT} if tasks.could_decline[row] else {})).items():
            points += _point(str(number), name, weights[rows], predicted[rows, place], observed[rows, place])
    return points


def _level_points(study: PickOneStudy, predicted: Floats) -> list[SharePoint]:
    """How often a concept with each level was chosen."""
    tasks, weights = study.tasks, study.respondents.weights[study.tasks.respondent]
    task, place = np.nonzero(tasks.shown)
    points = []
    for index, attribute in enumerate(study.attributes):
        levels, labels = level_codes(attribute, tasks.values[task, place, index])
        for level, label in enumerate(labels):
            cells = task[levels == level], place[levels == level]
            points += _point(
                "all", f"{attribute.name}: {label}", weights[cells[0]], predicted[cells], tasks.chosen[cells]
            )
    rows = tasks.could_decline
    return points + _point("all", NONE_PRODUCT, weights[rows], predicted[rows, -1], tasks.declined[rows])

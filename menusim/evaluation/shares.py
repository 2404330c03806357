"""Predicted against observed shares of each item in each holdout task."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, Field

from menusim.core.arrays import Bools, Floats, Ints
from menusim.study.baskets import distinct_rows
from menusim.study.menu import Menu
from menusim.study.study import MenuStudy

THIRDS = ("Most chosen third", "Middle third", "Least chosen third")
# Price lists that this many orders share, on average, are fixed tasks.
ORDERS_IN_FIXED_TASK = 20
# Keeps one answer that a model calls impossible from making a sum of logarithms infinite.
SMALLEST_PROBABILITY = 1e-6


class SharePoint(BaseModel):
    task: str
    item: str
    predicted: float
    observed: float
    orders: int = Field(description="How many orders the item was on offer in")


class GroupError(BaseModel):
    name: str
    items: int
    mae: float


def share_points(study: MenuStudy, predicted: Floats) -> list[SharePoint]:
    """Both shares use the survey weights, and count only the orders that the item was on offer in."""
    groups, labels = _same_task(study)
    weights = study.respondents.weights[study.tasks.respondent]
    offered = study.menu.on_offer(study.tasks.prices)
    points = []
    for group, label in enumerate(labels):
        rows = np.flatnonzero(groups == group)
        base, expected, observed = (weights[rows] @ each[rows] for each in (offered, predicted, study.tasks.ordered))
        orders = offered[rows].sum(axis=0).tolist()
        points += [
            SharePoint(
                task=label,
                item=study.menu.names[item],
                predicted=expected[item] / base[item],
                observed=observed[item] / base[item],
                orders=orders[item],
            )
            for item in np.flatnonzero(base > 0)
        ]
    return points


def _same_task(study: MenuStudy) -> tuple[Ints, list[str]]:
    """Fixed tasks are known by their prices, in whatever order they were asked. Random ones go by their number."""
    tasks = study.tasks
    most = 2 * (int(tasks.turn.max()) + 1)
    first, groups, _ = distinct_rows(np.nan_to_num(tasks.prices, nan=-1.0))
    if len(first) > len(tasks) / ORDERS_IN_FIXED_TASK:
        first, groups = np.unique(tasks.ids, return_index=True, return_inverse=True)[1:]
        # Ids that run on through the file say nothing about which tasks are alike.
        if len(first) > max(most, len(tasks) / ORDERS_IN_FIXED_TASK):
            return tasks.turn, [str(turn + 1) for turn in range(most // 2)]
    order = np.argsort(first)
    labels = [tasks.ids[row] for row in first[order]]
    if len(set(labels)) < len(labels):
        labels = [str(number + 1) for number in range(len(labels))]
    return np.argsort(order)[groups], labels


def mean_error(points: Sequence[SharePoint]) -> float | None:
    """In percentage points."""
    return 100 * sum(abs(point.predicted - point.observed) for point in points) / len(points) if points else None


def error_by_frequency(points: Sequence[SharePoint], menu: Menu, chosen: Bools) -> list[GroupError]:
    ranking = np.argsort(-chosen.sum(axis=0), kind="stable")
    return _errors(points, menu, dict(zip(THIRDS, np.array_split(ranking, len(THIRDS)), strict=True)))


def error_by_section(points: Sequence[SharePoint], menu: Menu) -> list[GroupError]:
    return _errors(
        points, menu, {name: np.flatnonzero(menu.section_index == at) for at, name in enumerate(menu.sections)}
    )


def _errors(points: Sequence[SharePoint], menu: Menu, groups: dict[str, Ints]) -> list[GroupError]:
    errors = []
    for name, items in groups.items():
        names = {menu.names[item] for item in items}
        if (error := mean_error([point for point in points if point.item in names])) is not None:
            errors.append(GroupError(name=name, items=len(items), mae=error))
    return errors

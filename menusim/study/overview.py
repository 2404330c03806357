"""A study in a few figures, and a task as it was understood."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from pydantic import BaseModel, Field

from menusim.core.arrays import Ints
from menusim.study.notes import study_notes
from menusim.study.rules import RuleKind, broken_tasks, rule_breaks

if TYPE_CHECKING:
    from menusim.study.study import MenuStudy, Respondents

EXAMPLES = 5


class TaskPlace(BaseModel):
    respondent: str
    task: str
    row: int | None = Field(description="In the responses file")


class BrokenRule(BaseModel):
    kind: RuleKind
    description: str
    tasks: int
    examples: list[TaskPlace]


class Variable(BaseModel):
    name: str
    distinct_values: int
    examples: list[str]


class Overview(BaseModel):
    items: int
    sections: int
    respondents: int
    holdout_respondents: int
    tasks: int
    holdout_tasks: int = Field(description="Of respondents who are not held out themselves")
    items_per_order: float
    empty_share: float
    weighted: bool
    timed: bool
    variables: list[Variable]
    broken_rules: list[BrokenRule]
    tasks_breaking_rules: int
    respondents_breaking_rules: int
    notes: list[str]

    @property
    def needs_rule_policy(self) -> bool:
        return bool(self.broken_rules)


def overview_of(study: MenuStudy, reading_notes: tuple[str, ...] = (), rows: Ints | None = None) -> Overview:
    people, tasks = study.respondents, study.tasks
    breaks, sizes = rule_breaks(study), tasks.chosen.sum(axis=1)
    broken = broken_tasks(study, breaks)

    def place(task: int) -> TaskPlace:
        row = None if rows is None else int(rows[task])
        return TaskPlace(respondent=people.ids[tasks.respondent[task]], task=tasks.ids[task], row=row)

    return Overview(
        items=len(study.menu),
        sections=len(study.menu.sections),
        respondents=len(people),
        holdout_respondents=int(people.holdout.sum()),
        tasks=len(tasks),
        holdout_tasks=int((tasks.holdout & ~people.holdout[tasks.respondent]).sum()),
        items_per_order=sizes.mean(),
        empty_share=np.mean(sizes == 0),
        weighted=bool(np.ptp(people.weights) > 0),
        timed=not np.isnan(tasks.seconds).all(),
        variables=variables_of(people),
        broken_rules=[
            BrokenRule(
                kind=each.kind,
                description=each.description,
                tasks=len(each.tasks),
                examples=[place(task) for task in each.tasks[:EXAMPLES]],
            )
            for each in breaks
        ],
        tasks_breaking_rules=int(broken.sum()),
        respondents_breaking_rules=len(np.unique(tasks.respondent[broken])),
        notes=[*reading_notes, *study_notes(study)],
    )


def variables_of(people: Respondents) -> list[Variable]:
    values = {name: [value for value in dict.fromkeys(column) if value] for name, column in people.variables.items()}
    return [Variable(name=name, distinct_values=len(each), examples=each[:EXAMPLES]) for name, each in values.items()]


class TaskAnswers(BaseModel):
    respondent: str
    task: str
    prices: dict[str, float] = Field(description="Of the items that were shown")
    chosen: list[str]
    units: dict[str, int] = Field({}, description="Of the chosen items, where more than one was ordered")
    features: dict[str, dict[str, float | str]] = Field({}, description="By item that was shown, if it has any")
    spend: float | None = Field(None, description="After discounts")


def task_answers(study: MenuStudy, row: int) -> TaskAnswers:
    menu, tasks = study.menu, study.tasks
    prices, chosen = tasks.prices[row], tasks.chosen[row]
    features: dict[str, dict[str, float | str]] = {}
    for feature, codes in zip(menu.features, () if tasks.features is None else tasks.features[row], strict=True):
        for item in np.flatnonzero(~np.isnan(prices)):
            if (value := feature.value(codes[item])) is not None:
                features.setdefault(menu.names[item], {})[feature.name] = value
    return TaskAnswers(
        respondent=study.respondents.ids[tasks.respondent[row]],
        task=tasks.ids[row],
        prices={name: price for name, price in zip(menu.names, prices.tolist(), strict=True) if not math.isnan(price)},
        chosen=[menu.names[item] for item in np.flatnonzero(chosen)],
        units={menu.names[item]: int(chosen[item]) for item in np.flatnonzero(chosen > 1)},
        features=features,
        spend=float(menu.order_prices(prices, chosen)),
    )


def known(value: float) -> float | None:
    return None if math.isnan(value) else float(value)

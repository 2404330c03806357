"""A study in a few figures, and what a selection would do to it."""

import math
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from menusim.arrays import Ints
from menusim.studies.cleaning import judge_respondents
from menusim.studies.notes import study_notes
from menusim.studies.rules import RuleKind, broken_tasks, rule_breaks
from menusim.studies.selection import Selection, select
from menusim.studies.study import Study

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


def overview_of(study: Study, reading_notes: tuple[str, ...] = (), rows: Ints | None = None) -> Overview:
    people, tasks = study.respondents, study.tasks
    breaks, sizes = rule_breaks(study), tasks.chosen.sum(axis=1)
    broken = broken_tasks(study, breaks)
    values = {name: [value for value in dict.fromkeys(column) if value] for name, column in people.variables.items()}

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
        variables=[
            Variable(name=name, distinct_values=len(each), examples=each[:EXAMPLES]) for name, each in values.items()
        ],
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


class Removal(BaseModel):
    respondent: str
    sample: Literal["estimation", "holdout"]
    speeder: bool
    chose_nothing: bool
    seconds_per_task: float | None
    empty_share: float


class SampleCleaning(BaseModel):
    sample: Literal["estimation", "holdout"]
    respondents: int
    median_seconds_per_task: float | None
    speeders: int
    chose_nothing: int
    removed: int = Field(description="A respondent who is both counts once")


class SelectionPreview(BaseModel):
    samples: list[SampleCleaning]
    removals: list[Removal]
    fitted_respondents: int
    fitted_tasks: int
    holdout_tasks: int = Field(description="With those of holdout respondents")
    notes: list[str]


def preview_selection(study: Study, selection: Selection) -> SelectionPreview:
    people, selected = study.respondents, select(study, selection)
    cleaning = judge_respondents(study, selection.speeder_fraction, selection.empty_fraction)
    held_out = selected.study.held_out
    return SelectionPreview(
        samples=[
            SampleCleaning(
                sample="holdout" if holdout else "estimation",
                respondents=int(members.sum()),
                median_seconds_per_task=known(cleaning.median_seconds[members][0]),
                speeders=int(cleaning.speeders[members].sum()),
                chose_nothing=int(cleaning.non_choosers[members].sum()),
                removed=int(cleaning.removed[members].sum()),
            )
            for holdout in (False, True)
            if (members := people.holdout == holdout).any()
        ],
        removals=[
            Removal(
                respondent=people.ids[person],
                sample="holdout" if people.holdout[person] else "estimation",
                speeder=bool(cleaning.speeders[person]),
                chose_nothing=bool(cleaning.non_choosers[person]),
                seconds_per_task=known(cleaning.seconds[person]),
                empty_share=cleaning.empty_share[person],
            )
            for person in np.flatnonzero(cleaning.removed)
        ],
        fitted_respondents=len(np.unique(selected.study.tasks.respondent[~held_out])),
        fitted_tasks=int((~held_out).sum()),
        holdout_tasks=int(held_out.sum()),
        notes=list(selected.notes),
    )


def known(value: float) -> float | None:
    return None if math.isnan(value) else float(value)

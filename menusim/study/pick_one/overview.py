"""A pick-one study in a few figures, and a task as it was understood."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from pydantic import BaseModel, Field

from menusim.core.arrays import Floats
from menusim.core.names import quoted
from menusim.core.wording import listed
from menusim.study.overview import Variable, variables_of

if TYPE_CHECKING:
    from menusim.study.pick_one.study import Attribute, PickOneStudy

MOST_VALUES_LISTED = 12


class AttributeSummary(BaseModel):
    name: str
    levels: list[str] = Field(description="Empty for a number")
    amounts: bool = Field(description="Whether each level holds a number of its own, so that it can have a slope")
    values: list[float] = Field(description="A number's values or, if it has many, the lowest and the highest")
    distinct_values: int
    shown: float = Field(description="The share of concepts that show it")


class ShownConcept(BaseModel):
    concept: str
    attributes: dict[str, str | float] = Field(description="Those that were shown")
    chosen: bool
    none: bool = False


class ShownTask(BaseModel):
    respondent: str
    task: str
    holdout: bool
    concepts: list[ShownConcept]
    would_buy: bool | None = Field(description="The second answer of a dual response")


class PickOneOverview(BaseModel):
    attributes: list[AttributeSummary]
    respondents: int
    holdout_respondents: int
    tasks: int
    holdout_tasks: int = Field(description="Of respondents who are not held out themselves")
    fewest_concepts: int = Field(description="In a task, apart from the none option")
    most_concepts: int
    none_option: bool
    dual_response: bool
    none_share: float | None = Field(description="Of the tasks in which buying nothing was an answer")
    weighted: bool
    timed: bool
    variables: list[Variable]
    example: ShownTask
    notes: list[str]
    needs_rule_policy: ClassVar[bool] = False


def profile_overview(study: PickOneStudy, reading_notes: Sequence[str] = ()) -> PickOneOverview:
    people, tasks = study.respondents, study.tasks
    shown, could_decline = tasks.shown, tasks.could_decline
    sizes = shown.sum(axis=1)
    return PickOneOverview(
        attributes=[_summary(each, tasks.values[..., index][shown]) for index, each in enumerate(study.attributes)],
        respondents=len(people),
        holdout_respondents=int(people.holdout.sum()),
        tasks=len(tasks),
        holdout_tasks=int((tasks.holdout & ~people.holdout[tasks.respondent]).sum()),
        fewest_concepts=int(sizes.min()),
        most_concepts=int(sizes.max()),
        none_option=bool(tasks.has_none.any()),
        dual_response=bool(tasks.is_dual.any()),
        none_share=float(tasks.declined[could_decline].mean()) if could_decline.any() else None,
        weighted=bool(np.ptp(people.weights) > 0),
        timed=not np.isnan(tasks.seconds).all(),
        variables=variables_of(people),
        example=shown_task(study, 0),
        notes=[*reading_notes, *profile_notes(study)],
    )


def _summary(attribute: Attribute, values: Floats) -> AttributeSummary:
    given = values[~np.isnan(values)]
    distinct = np.unique(given).tolist()
    listed_values = [distinct[0], distinct[-1]] if len(distinct) > MOST_VALUES_LISTED else distinct
    return AttributeSummary(
        name=attribute.name,
        levels=list(attribute.levels),
        amounts=attribute.holds_amounts,
        values=listed_values if attribute.numeric else [],
        distinct_values=len(distinct),
        shown=len(given) / len(values),
    )


def shown_task(study: PickOneStudy, row: int) -> ShownTask:
    tasks = study.tasks
    concepts = [
        ShownConcept(
            concept=study.concept_names[tasks.concepts[row, place]],
            attributes={
                each.name: value if each.numeric else each.levels[int(value)]
                for each, value in zip(study.attributes, tasks.values[row, place].tolist(), strict=True)
                if value == value
            },
            chosen=bool(tasks.chosen[row, place]),
        )
        for place in np.flatnonzero(tasks.shown[row])
    ]
    if tasks.has_none[row]:
        name = study.concept_names[tasks.none[row]]
        concepts.append(ShownConcept(concept=name, attributes={}, chosen=not tasks.chosen[row].any(), none=True))
    return ShownTask(
        respondent=study.respondents.ids[tasks.respondent[row]],
        task=tasks.ids[row],
        holdout=bool(tasks.holdout[row]),
        concepts=concepts,
        would_buy=bool(tasks.would_buy[row]) if tasks.is_dual[row] else None,
    )


def profile_notes(study: PickOneStudy) -> list[str]:
    """What an analyst should know before trusting a fit. Judged on the tasks that a fit would use."""
    tasks = study.for_estimation().tasks
    if not len(tasks):
        return ["Every task is a holdout, so nothing can be fitted. Check the columns 'sample' and 'holdout_task'."]
    unseen, unchosen, winners = list[str](), list[str](), list[str]()
    for index, attribute in enumerate(study.attributes):
        if attribute.numeric:
            continue
        values = tasks.values[..., index]
        task, place = np.nonzero(~np.isnan(values))
        levels, picked = values[task, place].astype(np.intp), tasks.chosen[task, place]
        offers, choices = (np.bincount(each, minlength=len(attribute.levels)) for each in (levels, levels[picked]))
        winner_of_task = np.full(len(tasks), -1)
        winner_of_task[task[picked]] = levels[picked]
        losses = np.bincount(levels[levels != winner_of_task[task]], minlength=len(attribute.levels))
        for level, offered, chosen, lost in zip(attribute.levels, offers, choices, losses, strict=True):
            if not (offered and chosen and lost):
                (unseen if not offered else winners if chosen else unchosen).append(
                    quoted(f"{attribute.name}: {level}")
                )
    if tasks.could_decline.any() and not tasks.declined.any():
        unchosen.append("the none option")
    findings = (
        (unseen, "Never shown in a fitted task: {}. It gets no utility, and no product can have it."),
        (unchosen, "Nobody chose {}. The answers show that its utility is low, but not how low."),
        (winners, "Chosen whenever it was shown: {}. The answers show that its utility is high, but not how high."),
    )
    return [message.format(listed(names)) for names, message in findings if names]

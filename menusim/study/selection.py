"""Which answers an analysis uses. The study itself is never changed."""

from dataclasses import dataclass, replace
from typing import Generic, Literal, cast

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from menusim.core.arrays import Bools
from menusim.core.errors import InputError, Problem
from menusim.core.wording import counted, listed
from menusim.study.cleaning import USUAL_EMPTY_FRACTION, USUAL_SPEEDER_FRACTION, judge_respondents
from menusim.study.rules import RuleBreak, broken_tasks, rule_breaks, without_rules
from menusim.study.study import MenuStudy, StudyOfKind

RulePolicy = Literal["drop-tasks", "drop-respondents", "drop-rules"]
RULE_REMEDY = (
    "Some answers break a menu rule. Choose what happens to them, with --rule-breaks or 'rule_breaks': "
    "drop-tasks, drop-respondents or drop-rules."
)


class Selection(BaseModel):
    """By default every answer is used, and a study with answers that break a menu rule is refused."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    rule_breaks: RulePolicy | None = Field(None, description="What happens where answers break a menu rule")
    speeder_fraction: float | None = Field(
        None, gt=0, le=1, description="Leave out respondents faster than this fraction of their sample's median time"
    )
    empty_fraction: float | None = Field(
        None, gt=0, le=1, description="Leave out respondents who chose nothing in at least this fraction of tasks"
    )
    hold_out_tasks: int = Field(0, ge=0, le=100, description="Hold out this many more tasks of each respondent")
    hold_out_respondents: float = Field(0, ge=0, le=0.5, description="Hold out this fraction of the respondents")

    def with_usual_cleaning(self) -> "Selection":
        """Fills in the thresholds that are not set."""
        speeders, empty = self.speeder_fraction or USUAL_SPEEDER_FRACTION, self.empty_fraction or USUAL_EMPTY_FRACTION
        return self.model_copy(update={"speeder_fraction": speeders, "empty_fraction": empty})


@dataclass(frozen=True, eq=False)
class Selected(Generic[StudyOfKind]):
    study: StudyOfKind  # with its holdouts, and without rule breaks
    notes: tuple[str, ...]  # everything that was left out or changed


def select(study: StudyOfKind, selection: Selection) -> Selected[StudyOfKind]:
    cleaning = judge_respondents(study, selection.speeder_fraction, selection.empty_fraction)
    notes = []
    if selection.speeder_fraction and np.isnan(cleaning.seconds).all():
        notes.append("Speeders could not be found, because the responses have no 'seconds'.")
    elif selection.speeder_fraction:
        who = counted(cleaning.speeders.sum(), "speeder")
        notes.append(f"Left out {who}, who took under {selection.speeder_fraction:.0%} of the median time.")
    if selection.empty_fraction:
        who = counted((cleaning.non_choosers & ~cleaning.speeders).sum(), "respondent")
        notes.append(f"Left out {who} who chose nothing in at least {selection.empty_fraction:.0%} of tasks.")
    # Drawn from the whole study, so that fits with different cleaning hold out the same tasks.
    study = _hold_out(study, selection, ~cleaning.removed, notes)
    study = study.keep_tasks(~cleaning.removed[study.tasks.respondent])
    if isinstance(study, MenuStudy):
        study = cast(StudyOfKind, _settle_rules(study, selection.rule_breaks, notes))
    if not len(study.tasks):
        raise InputError(f"No answers are left. {' '.join(notes)} Choose a milder cleaning or rule policy.")
    return Selected(study, tuple(notes))


def _hold_out(study: StudyOfKind, selection: Selection, kept: Bools, notes: list[str]) -> StudyOfKind:
    """The notes count only the respondents who are `kept`."""
    people, tasks = study.respondents, study.tasks
    if selection.hold_out_respondents:
        fitted = np.random.default_rng(1).permutation(np.flatnonzero(~people.holdout))
        drawn = fitted[: max(1, round(selection.hold_out_respondents * len(fitted)))]
        people = replace(people, holdout=people.holdout | np.isin(np.arange(len(people)), drawn))
        notes.append(f"Held out {counted(kept[drawn].sum(), 'respondent')} at random.")
    if selection.hold_out_tasks:
        order = np.lexsort((np.random.default_rng(2).random(len(tasks)), tasks.holdout, tasks.respondent))
        rank = np.empty(len(tasks), dtype=int)
        rank[order] = tasks.turn
        spare = np.bincount(tasks.respondent[~tasks.holdout], minlength=len(people)) - 1
        held = rank < np.minimum(selection.hold_out_tasks, spare * ~people.holdout)[tasks.respondent]
        tasks = replace(tasks, holdout=tasks.holdout | held)
        count = counted(held[kept[tasks.respondent]].sum(), "task")
        notes.append(f"Held out {count} at random, leaving each respondent at least one.")
    return study.with_answers(people, tasks)


def _settle_rules(study: MenuStudy, policy: RulePolicy | None, notes: list[str]) -> MenuStudy:
    breaks = rule_breaks(study)
    if breaks and policy is None:
        raise rule_error(study, breaks)
    # An upgrade that loses its requirement becomes a pick, and may then break its section's limit.
    while policy == "drop-rules" and (
        rules := [each for each in breaks if each.kind not in ("not_shown", "max_quantity")]
    ):
        notes.append(f"Dropped the menu rules behind these answers: {listed([each.description for each in rules])}.")
        study = replace(study, menu=without_rules(study.menu, rules))
        breaks = rule_breaks(study)
    if not breaks:
        return study
    dropped = broken_tasks(study, breaks)
    what = f"{counted(dropped.sum(), 'task')} that broke a menu rule"
    if policy == "drop-respondents":
        culprits = np.unique(study.tasks.respondent[dropped])
        dropped, what = np.isin(study.tasks.respondent, culprits), f"{counted(len(culprits), 'respondent')}, for {what}"
    notes.append(f"Left out {what}: {listed([each.description for each in breaks])}.")
    return study.keep_tasks(~dropped)


def rule_error(study: MenuStudy, breaks: list[RuleBreak]) -> InputError:
    problems = [Problem(RULE_REMEDY, field="rule_breaks")]
    for each in breaks:
        task = each.tasks[0]
        first = f"task '{study.tasks.ids[task]}' of respondent '{study.respondents.ids[study.tasks.respondent[task]]}'"
        problems.append(Problem(f"{each.description} in {counted(len(each.tasks), 'task')}, first in {first}."))
    return InputError(problems)

"""Who a selection would leave out, and what would remain."""

from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field

from menusim.study.cleaning import judge_respondents
from menusim.study.overview import known
from menusim.study.selection import Selection, select
from menusim.study.study import Study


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


def preview_selection(study: Study[Any], selection: Selection) -> SelectionPreview:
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

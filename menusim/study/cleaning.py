"""Respondents who did not take the survey seriously."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from menusim.core.arrays import Bools, Floats
from menusim.study.study import Study

USUAL_SPEEDER_FRACTION = 0.4
USUAL_EMPTY_FRACTION = 0.75


@dataclass(frozen=True, eq=False)
class Cleaning:
    """Each array has an entry for each respondent."""

    seconds: Floats  # the mean for a task, NaN where unknown
    median_seconds: Floats  # in the respondent's own sample
    empty_share: Floats
    speeders: Bools
    non_choosers: Bools

    @property
    def removed(self) -> Bools:
        return self.speeders | self.non_choosers


def judge_respondents(study: Study[Any], speeder_fraction: float | None, empty_fraction: float | None) -> Cleaning:
    """A threshold of None removes nobody. Time is for a task, so that short interviews do not look fast."""
    tasks, people = study.tasks, study.respondents

    def total(values: Floats | Bools) -> Floats:
        return np.bincount(tasks.respondent, values.astype(float), len(people)).astype(float, copy=False)

    timed = total(~np.isnan(tasks.seconds))
    seconds = total(np.nan_to_num(tasks.seconds)) / np.where(timed > 0, timed, np.nan)
    medians = np.full(len(people), np.nan)
    for sample in (people.holdout, ~people.holdout):
        if (sample & (timed > 0)).any():
            medians[sample] = np.nanmedian(seconds[sample])
    empty_share = total(~tasks.chosen.any(axis=1)) / np.bincount(tasks.respondent)
    speeders = seconds < (speeder_fraction or 0.0) * medians
    return Cleaning(seconds, medians, empty_share, speeders, empty_share >= (empty_fraction or np.inf))

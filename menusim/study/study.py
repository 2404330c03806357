"""A menu study: who answered, what each task showed and what was ordered."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, Generic, Self, TypeVar

import numpy as np

from menusim.core.arrays import Bools, Floats, Ints
from menusim.study.menu import Menu


@dataclass(frozen=True, eq=False)
class Respondents:
    """Each field has an entry for each respondent."""

    ids: tuple[str, ...]
    holdout: Bools
    weights: Floats
    # What describes a respondent, as text, with "" where it is missing.
    variables: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, positions: Ints) -> "Respondents":
        return Respondents(
            ids=tuple(self.ids[position] for position in positions),
            holdout=self.holdout[positions],
            weights=self.weights[positions],
            variables={name: tuple(values[p] for p in positions) for name, values in self.variables.items()},
        )


@dataclass(frozen=True, eq=False)
class Tasks:
    """Each field has a row for each task. A respondent's tasks are adjacent, and respondents are in order."""

    respondent: Ints  # position in `Respondents`
    ids: tuple[str, ...]
    holdout: Bools
    seconds: Floats  # NaN where unknown

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: Ints) -> Self:
        arrays = {each.name: getattr(self, each.name)[rows] for each in fields(self) if each.name != "ids"}
        return replace(self, ids=tuple(self.ids[row] for row in rows.tolist()), **arrays)

    @property
    def turn(self) -> Ints:
        """Each task's place among its respondent's tasks, from 0."""
        return np.arange(len(self)) - np.searchsorted(self.respondent, self.respondent)


@dataclass(frozen=True, eq=False)
class MenuTasks(Tasks):
    prices: Floats  # [task, item], float64, NaN where the item was not shown
    chosen: Bools  # [task, item]


TasksOfKind = TypeVar("TasksOfKind", bound=Tasks)


class Study(Generic[TasksOfKind]):
    """What menu studies and pick-one studies share. Each is a dataclass with these two fields."""

    respondents: Respondents
    tasks: TasksOfKind

    def with_answers(self, respondents: Respondents, tasks: TasksOfKind) -> Self:
        return replace(self, respondents=respondents, tasks=tasks)  # type: ignore[type-var]

    def keep_tasks(self, keep: Bools) -> Self:
        """The study with these tasks only, and without respondents who then have none."""
        if keep.all():
            return self
        tasks = self.tasks.take(np.flatnonzero(keep))
        kept, renumbered = np.unique(tasks.respondent, return_inverse=True)
        return self.with_answers(self.respondents.take(kept), replace(tasks, respondent=renumbered))

    @property
    def held_out(self) -> Bools:
        """[task]: holdout tasks, and every task of a holdout respondent."""
        return np.asarray(self.tasks.holdout | self.respondents.holdout[self.tasks.respondent])

    def for_estimation(self) -> Self:
        return self.keep_tasks(~self.held_out)


StudyOfKind = TypeVar("StudyOfKind", bound=Study[Any])


@dataclass(frozen=True, eq=False)
class MenuStudy(Study[MenuTasks]):
    menu: Menu
    respondents: Respondents
    tasks: MenuTasks

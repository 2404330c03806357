"""A menu study: who answered, what each task showed and what was ordered."""

from dataclasses import dataclass, field, replace

import numpy as np

from menusim.arrays import Bools, Floats, Ints
from menusim.studies.menu import Menu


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
    prices: Floats  # [task, item], float64, NaN where the item was not shown
    chosen: Bools  # [task, item]

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: Ints) -> "Tasks":
        return Tasks(
            respondent=self.respondent[rows],
            ids=tuple(self.ids[row] for row in rows.tolist()),
            holdout=self.holdout[rows],
            seconds=self.seconds[rows],
            prices=self.prices[rows],
            chosen=self.chosen[rows],
        )

    @property
    def turn(self) -> Ints:
        """Each task's place among its respondent's tasks, from 0."""
        return np.arange(len(self)) - np.searchsorted(self.respondent, self.respondent)


@dataclass(frozen=True, eq=False)
class Study:
    menu: Menu
    respondents: Respondents
    tasks: Tasks

    def keep_tasks(self, keep: Bools) -> "Study":
        """The study with these tasks only, and without respondents who then have none."""
        if keep.all():
            return self
        tasks = self.tasks.take(np.flatnonzero(keep))
        kept, renumbered = np.unique(tasks.respondent, return_inverse=True)
        return Study(self.menu, self.respondents.take(kept), replace(tasks, respondent=renumbered))

    @property
    def held_out(self) -> Bools:
        """[task]: holdout tasks, and every task of a holdout respondent."""
        return np.asarray(self.tasks.holdout | self.respondents.holdout[self.tasks.respondent])

    def for_estimation(self) -> "Study":
        return self.keep_tasks(~self.held_out)

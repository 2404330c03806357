"""One design on its way from a random start to a local optimum."""

from collections.abc import Callable
from copy import copy
from typing import Self

import numpy as np

from menusim.core.arrays import Bools, Floats, Ints
from menusim.design.search.arrays import RIDGE, SearchArrays
from menusim.design.search.exchange import DraftTasks, Pace, Points, Workspace, check_tasks, restart, visit

# A panel's criterion treats a version as if at least this many respondents, with different tastes, answered in all.
FEWEST_RESPONDENTS = 3
REPAIR_SWEEPS = 40
REPAIR_STEPS = 200


class Draft:
    """Visits the tasks in turn, at prior points that can be replaced between stages."""

    def __init__(
        self, arrays: SearchArrays, held: Bools, taken: Ints, scope: int, generator: np.random.Generator
    ) -> None:
        spec, profiles = arrays.plan.spec, arrays.plan.allowed.profiles
        self.arrays, self.generator = arrays, generator
        levels = profiles[generator.integers(len(profiles), size=(len(held), spec.concepts))]
        levels = np.where(held[:, None], levels[:, :1], levels)
        keys, faults = generator.integers(2**62, size=len(held)), np.zeros(len(held), dtype=np.intp)
        # An efficient choice of constants starts from these too, but is free to leave them.
        kept = held & (spec.constant_choice == "balanced")
        self.tasks = DraftTasks(levels, kept, keys, faults, taken, scope, arrays.quotas(len(held)))
        check_tasks(arrays.space, self.tasks)
        # The share of all the information that one task holds, which sets the scale of its gains.
        self.leverage = arrays.plan.coding.size / (len(held) * arrays.plan.rows)
        self.visits = 0
        self.score = -np.inf

    def fork(self, generator: np.random.Generator) -> Self:
        twin, tasks = copy(self), self.tasks
        twin.tasks = tasks._replace(levels=tasks.levels.copy(), keys=tasks.keys.copy(), faults=tasks.faults.copy())
        twin.generator = generator
        return twin

    @property
    def keeps_rules(self) -> bool:
        check_tasks(self.arrays.space, self.tasks)
        return not self.tasks.faults.any()

    def begin(self, points: Points) -> Workspace:
        """The working arrays for `advance`. They are large, so a draft at rest does not keep them."""
        self.visits = 0
        return self.arrays.work(len(points.weights), self.generator)

    def advance(self, points: Points, work: Workspace, visits: int, pace: Pace) -> int:
        """Returns the number of improvements. The pace's heats and bonus are in units of the leverage."""
        first, self.visits = self.visits, self.visits + visits
        return visit(self.arrays.space, self.tasks, points, work, first, self.visits, self._scaled(pace))

    def _scaled(self, pace: Pace) -> Pace:
        return Pace(pace.steps, *(float(self.leverage * value) for value in pace[1:]))

    def repair(self, points: Points, pause: Callable[[], object]) -> bool:
        """Whether it could bring every task to keep the rules. `pause` is called between sweeps."""
        work = self.begin(points)
        for sweep in range(REPAIR_SWEEPS):
            before = self.tasks.faults.sum()
            self.advance(points, work, len(self.tasks.levels), Pace(REPAIR_STEPS // (1 if sweep else 10), 0.1, 0.1))
            if self.keeps_rules:
                return True
            if self.visits > 5000 and self.tasks.faults.sum() >= before:
                break
            pause()
        return False

    def value(self, points: Points) -> float:
        """The criterion at the first set of points, up to a constant."""
        return restart(self.arrays.space, self.tasks, points, self.begin(points), 0)


class PanelDraft(Draft):
    """Works on one version at a time, for respondents who differ.

    Taken as linear in the utilities, a respondent whose answers hold the information M tells A = inv(inv(M) + S) about
    the population's means, where S is the covariance of tastes. If all others tell F, then log det(F + A) is, up to a
    constant, log det(M + inv(inv(F) + S)) - log det(M + inv(S)): two ordinary criteria with different starts.
    """

    def __init__(
        self, arrays: SearchArrays, held: Bools, taken: Ints, scope: int, generator: np.random.Generator
    ) -> None:
        super().__init__(arrays, held, taken, scope, generator)
        self.covariance = arrays.respondent_factor @ arrays.respondent_factor.T
        self.precision = np.linalg.inv(self.covariance)
        self.ridge = RIDGE * np.eye(len(self.covariance))
        self.versions, self.size = arrays.plan.spec.versions, arrays.plan.spec.tasks
        self.respondents = max(self.versions, FEWEST_RESPONDENTS)
        self.leverage *= self.versions / self.respondents / 2

    def begin(self, points: Points) -> Workspace:
        work = super().begin(points)
        alone = self._starting_from(points, np.zeros_like(self.covariance))
        self.told = np.empty((self.versions, *self.covariance.shape))
        for version in range(self.versions):
            restart(self.arrays.space, self._version(version), alone, work, 0)
            self.told[version] = self._told(points, work)
        self.told_in_all = self.told.sum(axis=0)
        return work

    def advance(self, points: Points, work: Workspace, visits: int, pace: Pace) -> int:
        improvements, pace = 0, self._scaled(pace)
        for _ in range(-(-visits // self.size)):
            version, first = self.visits // self.size % self.versions, self.visits
            self.visits += self.size
            others = self.told_in_all * (self.respondents / self.versions) - self.told[version]
            among_others = self._starting_from(points, np.linalg.inv(others + self.ridge))
            tasks = self._version(version)
            improvements += visit(self.arrays.space, tasks, among_others, work, first, self.visits, pace)
            told = self._told(points, work)
            self.told_in_all += told - self.told[version]
            self.told[version] = told
        return improvements

    def value(self, points: Points) -> float:
        self.begin(points)
        return float(np.linalg.slogdet(self.told_in_all + self.ridge)[1])

    def _starting_from(self, points: Points, doubt_of_others: Floats) -> Points:
        start = np.empty_like(points.start)
        start[0::2], start[1::2] = doubt_of_others + self.covariance, self.covariance
        return points._replace(start=start)

    def _told(self, points: Points, work: Workspace) -> Floats:
        """A, averaged over the points, for the version that the inverse holds."""
        lower = -np.einsum("tijl,tl->ij", work.inverse[1::2], points.weights[1::2], dtype=float)
        return np.asarray(self.precision - self.precision @ (lower + np.tril(lower, -1).T) @ self.precision)

    def _version(self, version: int) -> DraftTasks:
        tasks, own = self.tasks, slice(version * self.size, (version + 1) * self.size)
        taken = np.r_[tasks.taken, np.delete(tasks.keys, own)] if tasks.scope > self.size else tasks.taken
        quotas = tasks.quotas / self.versions
        return DraftTasks(
            tasks.levels[own], tasks.held[own], tasks.keys[own], tasks.faults[own], taken, self.size, quotas
        )

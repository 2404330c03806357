"""Finished designs. Each holds every task of every version, in the order that respondents meet them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from menusim.core.arrays import Array, Bools, Floats, Ints
from menusim.design.spec import MenuSpec, ProfileSpec
from menusim.study.attributes import Coding, DesignRules
from menusim.study.menu import Menu

# In a design file, an attribute that a task leaves out.
HIDDEN_MARK = "*"


@dataclass(frozen=True, eq=False)
class Questionnaire:
    versions: Ints  # [task]: from 1, with each version's tasks together
    holdout: Bools  # [task]

    @classmethod
    def regular(cls, versions: int, tasks: int, holdouts: int) -> "Questionnaire":
        ending = np.arange(tasks + holdouts) >= tasks
        return cls(np.repeat(np.arange(1, versions + 1), tasks + holdouts), np.tile(ending, versions))

    @cached_property
    def numbers(self) -> Ints:
        """Each task's number within its version, from 1."""
        return np.asarray(np.arange(len(self.versions)) - np.searchsorted(self.versions, self.versions) + 1)

    def rows_of(self, version: int) -> Ints:
        return np.flatnonzero(self.versions == version)

    @property
    def version_count(self) -> int:
        return int(self.versions[-1])

    @property
    def tasks_per_version(self) -> float:
        return float((~self.holdout).sum() / self.version_count)


@dataclass(frozen=True, eq=False)
class ProfileDesign:
    spec: ProfileSpec
    coding: Coding
    questionnaire: Questionnaire
    levels: Ints  # [task, concept, attribute]: ABSENT where a task leaves an attribute out
    shown: Bools  # [task, concept]: false for the padding of a task with fewer concepts than others
    cut_short: bool = False  # by the time limit

    @property
    def rules(self) -> DesignRules:
        return DesignRules(prohibitions=self.spec.prohibitions, interactions=self.spec.interactions)


@dataclass(frozen=True, eq=False)
class MenuDesign:
    spec: MenuSpec
    menu: Menu
    questionnaire: Questionnaire
    prices: Floats  # [task, item]: NaN where an item is not shown
    features: Floats | None = None  # [task, feature, item] as in `MenuTasks`, if the menu has any


Design = ProfileDesign | MenuDesign


def with_holdouts(tasks: Array, holdouts: Array, versions: int) -> Array:
    """The tasks cut into versions, with the same holdouts after each."""
    by_version = tasks.reshape(versions, -1, *tasks.shape[1:])
    repeated = np.broadcast_to(holdouts, (versions, *holdouts.shape))
    return np.concatenate([by_version, repeated], axis=1).reshape(-1, *tasks.shape[1:])

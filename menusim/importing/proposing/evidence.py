"""Measures how far answers depend on what the tasks showed, which real choices do and other questions do not."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, ndtri

from menusim.core.arrays import Floats, Ints
from menusim.core.errors import InputError
from menusim.core.names import name_key
from menusim.core.numbers import readings
from menusim.importing.columns import Column, places_in_groups
from menusim.importing.findings import Findings
from menusim.importing.menu.items import ItemNames
from menusim.importing.pick_one.concepts import Concepts
from menusim.importing.proposing.draft import Draft
from menusim.importing.studies import read_menu_study
from menusim.study.study import MenuStudy

# In standard errors. Anything weaker could be chance, among the many blocks that are tried.
CLEAR = 3.0
MOST_TASKS, MOST_FEATURES, MOST_LEVELS, MOST_PLACES = 2_000, 60, 12, 20


@dataclass(frozen=True, eq=False)
class Shown:
    """The first tasks of a pick-one study, as numbers."""

    features: Floats  # [task, place, feature]
    exists: Floats  # [task, place]: 1 or 0

    def choice_evidence(self, places: Ints) -> float:
        """`places` are each task's chosen one, or -1. This is the score test of a logit, as a normal deviate."""
        scores = self._scores(places)
        information = scores.T @ scores
        if not (rank := np.linalg.matrix_rank(information) if information.size else 0):
            return 0.0
        total = scores.sum(axis=0)
        statistic = total @ np.linalg.pinv(information, hermitian=True) @ total
        # The tail's probability underflows long before blocks stop differing.
        return float(min(-ndtri(chdtrc(rank, statistic)), np.sqrt(max(statistic, 0))))

    def liking_evidence(self, places: Ints, yes: Floats) -> float:
        """How clearly `yes` (1, 0 or NaN for each task) goes with a chosen concept that people like."""
        scores, tasks = self._scores(places), self._answered(places)
        tastes = np.linalg.pinv(scores.T @ scores, hermitian=True) @ scores.sum(axis=0)
        tasks = tasks[~np.isnan(yes[tasks])]
        return _correlation_evidence((self.features[tasks, places[tasks]] @ tastes)[:, None], yes[tasks, None])

    def _answered(self, places: Ints) -> Ints:
        places = places[: len(self.exists)]
        return np.flatnonzero((places >= 0) & (places < self.exists.sum(axis=1)[: len(places)]))

    def _scores(self, places: Ints) -> Floats:
        """[answered task, feature]. A liking for the first place, or for a rating of 3, is no evidence."""
        tasks = self._answered(places)
        expected = self.exists[tasks] * np.bincount(places[tasks], minlength=self.exists.shape[1])
        expected /= expected.sum(axis=1, keepdims=True)
        return np.asarray(self.features[tasks, places[tasks]] - np.einsum("tp,tpf->tf", expected, self.features[tasks]))


def shown_in(concepts: Concepts, task: Ints) -> Shown:
    """`task` numbers each concept's task."""
    places = places_in_groups(task)
    at = np.flatnonzero((task < MOST_TASKS) & (places < MOST_PLACES))
    columns = [feature for each in concepts.attributes.values() for feature in _features(each.take(at))][:MOST_FEATURES]
    exists = np.zeros((task[at].max(initial=0) + 1, places[at].max(initial=0) + 1))
    features = np.zeros((*exists.shape, len(columns)))
    exists[task[at], places[at]] = 1
    features[task[at], places[at]] = np.reshape(columns, (len(columns), len(at))).T
    return Shown(features, exists)


def _features(column: Column) -> list[Floats]:
    levels, names = column.numbered(name_key)
    numbers = column.lookup(lambda text: (readings(text).under(".") or 0.0) if text else 0.0, float)
    if len(names) > MOST_LEVELS and numbers.std():
        return [numbers / numbers.std()]
    return [np.asarray(levels == level, float) for level in range(1, min(len(names), MOST_LEVELS))]


def price_evidence(draft: Draft) -> float:
    """How clearly a dearer item is ticked less, if a menu study is read as drafted. 0 unless it is clear."""
    try:
        study = read_menu_study(draft.frame(), Findings(), ItemNames(draft.mapping, draft.menu)).study
    except InputError:
        return 0.0
    assert isinstance(study, MenuStudy)
    evidence = -_correlation_evidence(study.tasks.prices, study.tasks.chosen.astype(float))
    return evidence if evidence > CLEAR else 0.0


def _correlation_evidence(causes: Floats, answers: Floats) -> float:
    """Both are [task, series], and a cause is NaN where it was not shown. The series are pooled."""
    known = ~np.isnan(causes)

    def centred(values: Floats) -> Floats:
        means = np.where(known, values, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
        return np.where(known, values - means, 0)

    deviations = centred(causes)
    products = deviations / np.maximum(np.abs(deviations).max(axis=0, initial=0), 1e-9) * centred(answers)
    return float(products.sum() / max(np.sqrt((products**2).sum()), 1e-9))

"""A fit's probabilities for the concepts of a study's tasks."""

from collections.abc import Iterator

import numpy as np

from menusim.core.arrays import Floats, Ints
from menusim.core.errors import InputError
from menusim.core.numbers import DecimalMark
from menusim.core.running import Run
from menusim.evaluation.prediction import average_over_draws, people_of_tasks
from menusim.forecast.pick_one.market import choice_weights
from menusim.forecast.pick_one.tastes import tastes_of
from menusim.importing.pick_one_study import profiles_like
from menusim.models.fit import Fit
from menusim.study.pick_one.study import NO_CONCEPT, NOT_ASKED, PickOneStudy
from menusim.tables.sheets import Sheet
from menusim.tables.table import Table

FEATURES_IN_MEMORY = 20_000_000


def tasks_for(fit: Fit, table: Table, decimal_mark: DecimalMark | None = None) -> PickOneStudy:
    """From a table laid out like the fitted responses. It needs no choices."""
    coding = tastes_of(fit).coding
    return profiles_like(table, coding.study_attributes, coding.none_option, decimal_mark)


def predict_concepts(fit: Fit, study: PickOneStudy, new_respondents: bool = False, run: Run | None = None) -> Floats:
    """[task, concept + 1]. The last column is the none option or, in a dual response, a no to the second question."""
    tastes, run = tastes_of(fit), run or Run()
    if study.attributes != tastes.coding.study_attributes:
        raise InputError("The study's attributes and levels are not those of the fit.")
    people = people_of_tasks(fit, study, tastes.people == 1, new_respondents)
    step = max(FEATURES_IN_MEMORY // (study.tasks.chosen.shape[1] * tastes.coding.size), 1)
    parts = []
    for start in range(0, len(people), step):
        rows = np.arange(start, min(start + step, len(people)))
        part = run.part(start / len(people), (rows[-1] + 1) / len(people))
        parts.append(_predict_rows(fit, study, rows, people[rows], part))
    return np.concatenate(parts)


def _predict_rows(fit: Fit, study: PickOneStudy, rows: Ints, people: Ints, run: Run) -> Floats:
    tastes, tasks = tastes_of(fit), study.tasks.take(rows)
    coding, dual = tastes.coding, tasks.would_buy != NOT_ASKED
    features = np.ascontiguousarray(coding.encode(coding.products_in(tasks.values)).transpose(1, 2, 0), np.float32)
    offered = np.column_stack([tasks.shown, tasks.could_decline]).T
    none = coding.none_features.astype(np.float32)

    def evaluate(draw: int, some: Ints, who: Ints) -> Floats:
        coefficients = tastes.draws[draw].T[who]
        utilities = np.vstack([np.einsum("tcp,tp->ct", features[some], coefficients), coefficients @ none])
        utilities[~offered[:, some]] = -np.inf
        chances = _chances(utilities)
        if dual.any():
            chances[:-1] = np.where(dual[some], _chances(utilities[:-1]), chances[:-1])
        return chances

    return average_over_draws(fit, len(tastes.draws), evaluate, people, run)


def _chances(utilities: Floats) -> Floats:
    weights = choice_weights(utilities, "draws")[0]
    return np.asarray(weights / weights.sum(axis=0))


def concept_probabilities(study: PickOneStudy, probabilities: Floats) -> Iterator[tuple[str, str, str, float]]:
    """The respondent, task, concept and probability of each row that the study's file had."""
    tasks = study.tasks
    concepts = np.column_stack([tasks.concepts, tasks.none])
    task, place = np.nonzero(concepts != NO_CONCEPT)
    return zip(
        map(study.respondents.ids.__getitem__, tasks.respondent[task].tolist()),
        map(tasks.ids.__getitem__, task.tolist()),
        map(study.concept_names.__getitem__, concepts[task, place].tolist()),
        probabilities[task, place].tolist(),
        strict=True,
    )


def concept_prediction_sheet(study: PickOneStudy, probabilities: Floats) -> Sheet:
    rows = ((*place, f"{chance:.6g}") for *place, chance in concept_probabilities(study, probabilities))
    return Sheet("Predictions", ("respondent", "task", "concept", "probability"), rows)

"""A pick-one study as the table that its reader takes."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from menusim.study.pick_one.overview import shown_task
from menusim.study.pick_one.study import NOT_ASKED, PickOneStudy
from menusim.tables.sheets import Sheet


def profile_sheet(study: PickOneStudy) -> Sheet:
    """A row for each concept. Optional columns are there only if the study uses them."""
    people, tasks = study.respondents, study.tasks
    person = tasks.respondent
    optional = {
        "would_buy": np.where(tasks.would_buy == NOT_ASKED, np.nan, tasks.would_buy),
        "sample": np.where(people.holdout, "holdout", "estimation")[person],
        "holdout_task": tasks.holdout,
        "weight": people.weights[person],
        "seconds": tasks.seconds,
    }
    used = (
        (tasks.would_buy != NOT_ASKED).any(),
        people.holdout.any(),
        tasks.holdout.any(),
        (people.weights != 1).any(),
        not np.isnan(tasks.seconds).all(),
    )
    of_tasks = {
        name: values.tolist() for (name, values), is_used in zip(optional.items(), used, strict=True) if is_used
    }
    names = [attribute.name for attribute in study.attributes]

    def rows() -> Iterator[list[Any]]:
        for row in range(len(tasks)):
            task = shown_task(study, row)
            ending = [*(each[row] for each in of_tasks.values()), *(v[person[row]] for v in people.variables.values())]
            for concept in task.concepts:
                values = [concept.attributes.get(name) for name in names]
                yield [task.respondent, task.task, concept.concept, concept.chosen, *values, *ending]

    return Sheet("Responses", ("respondent", "task", "concept", "chosen", *names, *of_tasks, *people.variables), rows())

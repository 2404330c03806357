"""What the API says of a study, its menu and its answers."""

from datetime import datetime
from typing import Any

import numpy as np
from pydantic import Field, field_serializer
from sqlalchemy import select
from sqlalchemy.orm import Session, contains_eager

from app.studies.rows import RespondentRow, StudyRow, TaskRow
from app.studies.store import unpacked
from app.web.dependencies import View
from app.web.pagination import Page, Window
from menusim.study.overview import TaskAnswers, known, task_answers
from menusim.study.pick_one.overview import ShownTask, shown_task
from menusim.study.pick_one.study import PickOneStudy
from menusim.study.study import MenuStudy, Packed, Respondents, Tasks

DOCUMENTED_KINDS = {"pick-one": "profile"}


class StudyView(View):
    id: int
    name: str
    kind: str = Field(description="menu, or profile for a pick-one study")
    currency: str
    locale: str
    simulated: bool
    created_at: datetime

    @field_serializer("kind")
    def _as_documented(self, kind: str) -> str:
        return DOCUMENTED_KINDS.get(kind, kind)


class RespondentView(View):
    id: str = Field(validation_alias="label")
    holdout: bool
    weight: float
    variables: dict[str, str]


class TaskView(TaskAnswers):
    holdout: bool
    seconds: float | None


def respondents_page(session: Session, study: StudyRow, window: Window) -> Page[RespondentView]:
    query = select(RespondentRow).filter_by(study_id=study.id).order_by(RespondentRow.position)
    return window.of(session, query, RespondentView.model_validate)


def tasks_page(
    session: Session, study: StudyRow, window: Window, respondent: str | None
) -> Page[TaskView] | Page[ShownTask]:
    query = select(TaskRow).filter_by(study_id=study.id).join(TaskRow.person).options(contains_eager(TaskRow.person))
    if respondent is not None:
        query = query.where(RespondentRow.label == respondent)
    page: Page[Any] = window.of(session, query.order_by(TaskRow.respondent, TaskRow.turn), lambda row: row)
    return page.model_copy(update={"items": page.items and _views(_study_of(session, study, page.items))})


def _study_of(session: Session, study: StudyRow, rows: list[TaskRow]) -> MenuStudy | PickOneStudy:
    """Of these tasks alone, each with a respondent of its own."""
    people = Respondents(tuple(row.person.label for row in rows), np.zeros(len(rows), bool), np.ones(len(rows)))
    holdout, seconds = np.array([row.holdout for row in rows]), np.array([row.seconds for row in rows], float)
    tasks = Tasks(np.arange(len(rows)), tuple(row.label for row in rows), holdout, seconds)
    packed = Packed([row.shown for row in rows], [row.chosen for row in rows], study.frame)
    return unpacked(session, study.id, people, tasks, packed)


def _views(study: MenuStudy | PickOneStudy) -> list[TaskView] | list[ShownTask]:
    if isinstance(study, PickOneStudy):
        return [shown_task(study, row) for row in range(len(study.tasks))]
    tasks = study.tasks
    return [
        TaskView(
            **dict(task_answers(study, row)),
            holdout=bool(tasks.holdout[row]),
            seconds=known(tasks.seconds[row]),
        )
        for row in range(len(tasks))
    ]

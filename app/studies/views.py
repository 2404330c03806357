"""What the API says of a study, its menu and its answers."""

from datetime import datetime

from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session, contains_eager

from app.studies.rows import RespondentRow, StudyRow, TaskRow
from app.studies.store import unpack_answers
from app.web.dependencies import View
from app.web.pagination import Page, Window
from menusim.study.menu import Menu
from menusim.study.overview import TaskAnswers, task_answers


class StudyView(View):
    id: int
    name: str
    kind: str = Field(description="menu, or profile for a pick-one study")
    currency: str
    locale: str
    simulated: bool
    created_at: datetime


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


def tasks_page(session: Session, study: StudyRow, menu: Menu, window: Window, respondent: str | None) -> Page[TaskView]:
    def view(row: TaskRow) -> TaskView:
        prices, chosen = unpack_answers([row.prices], [row.chosen])
        answers = task_answers(menu, row.person.label, row.label, prices[0], chosen[0])
        return TaskView(**dict(answers), holdout=row.holdout, seconds=row.seconds)

    query = select(TaskRow).filter_by(study_id=study.id).join(TaskRow.person).options(contains_eager(TaskRow.person))
    if respondent is not None:
        query = query.where(RespondentRow.label == respondent)
    return window.of(session, query.order_by(TaskRow.respondent, TaskRow.turn), view)

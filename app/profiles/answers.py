"""The API for a pick-one study's answers."""

from typing import Annotated, Literal

import numpy as np
from fastapi import APIRouter, Depends, Query, Response
from sqlalchemy import select
from sqlalchemy.orm import Session, contains_eager

from app.accounts.access import VisibleStudy, require_analyst
from app.profiles.subjects import pick_one
from app.studies.rows import RespondentRow, StudyRow, TaskRow
from app.studies.store import load_answers, selection_of
from app.web.dependencies import Db
from app.web.pagination import Page, Paging, Window
from app.web.rendering import download_table
from menusim.forecast.pick_one.products import Text
from menusim.study.pick_one.counts import ProfileCounts, count_profiles, profile_count_sheet
from menusim.study.pick_one.overview import ShownTask, shown_task
from menusim.study.pick_one.packing import unpack
from menusim.study.pick_one.study import PickOneStudy
from menusim.study.selection import select as select_answers
from menusim.study.study import Respondents, Tasks

router = APIRouter(prefix="/studies/{study_id}", tags=["pick-one studies"], dependencies=[Depends(require_analyst)])


def _pick_one(study: VisibleStudy) -> StudyRow:
    return pick_one(study)


PickOneRow = Annotated[StudyRow, Depends(_pick_one)]


def _counts(
    session: Db,
    study: PickOneRow,
    pair: Annotated[list[Text], Query(max_length=2, description="Two attributes to count together")] = [],  # noqa: B006
) -> ProfileCounts:
    answers = load_answers(session, study.id)
    assert isinstance(answers, PickOneStudy)
    return count_profiles(select_answers(answers, selection_of(study)).study, pair)


LevelCounts = Annotated[ProfileCounts, Depends(_counts)]


@router.get("/level-counts")
def read_level_counts(counts: LevelCounts) -> ProfileCounts:
    """How often each level was chosen when shown, in the answers that the study's selection keeps."""
    return counts


@router.get("/level-counts.{format}", response_class=Response)
def download_level_counts(study: PickOneRow, counts: LevelCounts, format: Literal["csv", "xlsx"]) -> Response:
    return download_table([profile_count_sheet(counts)], f"{study.name} counts.{format}")


@router.get("/choice-tasks")
def list_choice_tasks(
    session: Db,
    study: PickOneRow,
    paging: Paging,
    respondent: Annotated[Text | None, Query(description="Only the tasks of the respondent with this id")] = None,
) -> Page[ShownTask]:
    return choice_tasks_page(session, study, paging, respondent)


def choice_tasks_page(session: Session, study: StudyRow, window: Window, respondent: str | None) -> Page[ShownTask]:
    def view(row: TaskRow) -> ShownTask:
        person = Respondents((row.person.label,), np.zeros(1, dtype=bool), np.ones(1))
        task = Tasks(np.zeros(1, dtype=int), (row.label,), np.array([row.holdout]), np.zeros(1))
        return shown_task(unpack(study.frame or {}, person, task, [row.prices], [row.chosen]), 0)

    query = select(TaskRow).filter_by(study_id=study.id).join(TaskRow.person).options(contains_eager(TaskRow.person))
    if respondent is not None:
        query = query.where(RespondentRow.label == respondent)
    return window.of(session, query.order_by(TaskRow.respondent, TaskRow.turn), view)

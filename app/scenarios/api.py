"""Saved scenarios. Everyone who can see a study shares them."""

from datetime import datetime
from itertools import count
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query
from pydantic import Field
from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from app.accounts.access import CurrentUser, VisibleStudy, visible_studies
from app.accounts.rows import User
from app.audit.log import audit
from app.database import now
from app.scenarios.contents import checked_content
from app.scenarios.rows import ScenarioRow
from app.studies.rows import StudyRow
from app.web.dependencies import Body, Db, Id, Name, View, found
from app.web.pagination import Page, Paging
from menusim.core.errors import InputError, Problem

MAX_SCENARIOS = 500
LONGEST_STEM_OF_COPY = 190
VERSION = "The version that you last read. If someone has saved since, the answer is 409"

router = APIRouter(tags=["scenarios"])

Content = Annotated[
    dict[str, Any], Field(description="The body of POST /fits/{id}/simulate, or of /market in a pick-one study")
]


class ScenarioView(View):
    id: int
    study_id: int
    name: str
    content: Content
    version: int
    saved_by: str | None
    saved_at: datetime


class NewScenario(Body):
    name: Name
    content: Content


class ScenarioChange(Body):
    version: Id = Field(description=VERSION)
    name: Name | None = None
    content: Content | None = None


def _scenario_in_path(session: Db, user: CurrentUser, scenario_id: Id) -> ScenarioRow:
    visible = ScenarioRow.study_id.in_(visible_studies(user).with_only_columns(StudyRow.id))
    return found(session.scalar(select(ScenarioRow).where(ScenarioRow.id == scenario_id, visible)), "scenario")


VisibleScenario = Annotated[ScenarioRow, Depends(_scenario_in_path)]


@router.get("/studies/{study_id}/scenarios")
def list_scenarios(session: Db, study: VisibleStudy, paging: Paging) -> Page[ScenarioView]:
    """The newest first."""
    query = select(ScenarioRow).filter_by(study_id=study.id).order_by(ScenarioRow.id.desc())
    return paging.of(session, query, ScenarioView.model_validate)


@router.post("/studies/{study_id}/scenarios", status_code=201)
def create_scenario(session: Db, user: CurrentUser, study: VisibleStudy, body: NewScenario) -> ScenarioView:
    return _added(session, user, study.id, body.name, checked_content(session, study, body.content))


@router.get("/scenarios/{scenario_id}")
def read_scenario(scenario: VisibleScenario) -> ScenarioView:
    return ScenarioView.model_validate(scenario)


@router.patch("/scenarios/{scenario_id}")
def change_scenario(session: Db, user: CurrentUser, scenario: VisibleScenario, body: ScenarioChange) -> ScenarioView:
    changes: dict[str, Any] = {"version": ScenarioRow.version + 1, "editor_id": user.id, "saved_at": now()}
    if body.name and body.name != scenario.name:
        changes["name"] = _unused(session, scenario.study_id, body.name)
    if body.content is not None:
        changes["content"] = checked_content(session, session.get_one(StudyRow, scenario.study_id), body.content)
    unchanged = update(ScenarioRow).filter_by(id=scenario.id, version=body.version)
    if session.scalar(unchanged.values(changes).returning(ScenarioRow.id)) is None:
        raise _outdated(session, scenario)
    session.refresh(scenario)
    return ScenarioView.model_validate(scenario)


@router.post("/scenarios/{scenario_id}/duplicate", status_code=201)
def duplicate_scenario(session: Db, user: CurrentUser, scenario: VisibleScenario) -> ScenarioView:
    taken = set(session.scalars(select(ScenarioRow.name).filter_by(study_id=scenario.study_id)))
    names = (f"{scenario.name[:LONGEST_STEM_OF_COPY]} ({number})" for number in count(2))
    return _added(session, user, scenario.study_id, next(name for name in names if name not in taken), scenario.content)


@router.delete("/scenarios/{scenario_id}", status_code=204)
def delete_scenario(
    session: Db, user: CurrentUser, scenario: VisibleScenario, version: Annotated[Id, Query(description=VERSION)]
) -> None:
    """For its author, or an analyst."""
    if scenario.author_id != user.id and not user.is_analyst:
        raise HTTPException(403, "Only its author or an analyst can delete this scenario.")
    audit(session, "scenario.deleted", scenario.study_id, scenario.name)
    unchanged = delete(ScenarioRow).filter_by(id=scenario.id, version=version)
    if session.scalar(unchanged.returning(ScenarioRow.id)) is None:
        raise _outdated(session, scenario)


def _added(session: Session, user: User, study_id: int, name: str, content: dict[str, Any]) -> ScenarioView:
    if (session.scalar(select(func.count()).where(ScenarioRow.study_id == study_id)) or 0) >= MAX_SCENARIOS:
        raise InputError(f"A study holds at most {MAX_SCENARIOS} scenarios. Delete one first.")
    name = _unused(session, study_id, name)
    session.add(row := ScenarioRow(study_id=study_id, name=name, content=content, author_id=user.id, editor_id=user.id))
    session.flush()
    return ScenarioView.model_validate(row)


def _unused(session: Session, study_id: int, name: str) -> str:
    if session.scalar(select(ScenarioRow.id).filter_by(study_id=study_id, name=name)):
        raise InputError(Problem("Another scenario has this name. Choose a new one.", field="name"))
    return name


def _outdated(session: Session, scenario: ScenarioRow) -> HTTPException:
    newest = found(session.get(ScenarioRow, scenario.id, populate_existing=True), "scenario")
    return HTTPException(409, f"{newest.saved_by or 'Someone'} saved “{newest.name}” after you opened it.")

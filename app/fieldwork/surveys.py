"""Surveys into SQL and back. Every analyst sees all of them, and admins change them."""

import secrets
from dataclasses import dataclass
from threading import Lock
from typing import Annotated, Any

from cachetools import LRUCache, cached
from fastapi import Depends, HTTPException
from sqlalchemy import Select, select, update
from sqlalchemy.orm import Session

from app.accounts.access import Analyst
from app.audit.log import audit
from app.database import now
from app.designs.rows import DesignRow
from app.designs.store import load_design
from app.fieldwork.rows import State, SurveyRow
from app.fieldwork.setup import Setup, check_setup, with_descriptions
from app.web.dependencies import Db, Id, found
from menusim.core.pseudonyms import new_secret
from menusim.design.designs import Design
from menusim.design.packing import unpack_design
from menusim.design.spec_files import parse_spec

SURVEYS_IN_MEMORY = 32


@dataclass(frozen=True)
class Exercise:
    design: Design
    setup: Setup


def read_exercise(row: SurveyRow) -> Exercise:
    return Exercise(unpack_design(row.arrays, parse_spec(row.spec)), Setup.model_validate(row.setup))


@cached(LRUCache(SURVEYS_IN_MEMORY), key=lambda row: (row.secret, row.changed_at), lock=Lock())
def exercise_of(row: SurveyRow) -> Exercise:
    return read_exercise(row)


def all_surveys() -> Select[SurveyRow]:
    return select(SurveyRow).order_by(SurveyRow.id.desc())


def get_survey(session: Session, survey_id: int) -> SurveyRow:
    return found(session.get(SurveyRow, survey_id), "survey")


def _survey_in_path(session: Db, user: Analyst, survey_id: Id) -> SurveyRow:
    return get_survey(session, survey_id)


VisibleSurvey = Annotated[SurveyRow, Depends(_survey_in_path)]


def _link_secret() -> str:
    return secrets.token_hex(12)


def open_survey(session: Session, design: DesignRow, name: str | None, setup: Setup) -> SurveyRow:
    check_setup(setup, loaded := load_design(design))
    row = SurveyRow(
        design_id=design.id,
        name=name or design.name,
        secret=_link_secret(),
        id_secret=new_secret(),
        setup=with_descriptions(setup, loaded).model_dump(mode="json"),
        spec=design.spec,
        arrays=design.arrays,
    )
    session.add(row)
    session.flush()
    audit(session, "survey.opened", None, row.name)
    return row


def lock_survey(session: Session, row: SurveyRow) -> None:
    """Until the commit, nobody else changes it, starts an interview or completes one. `row` is then up to date."""
    session.execute(update(SurveyRow).filter_by(id=row.id).values(name=SurveyRow.name))
    found(session.get(SurveyRow, row.id, populate_existing=True), "survey")


def change_setup(session: Session, row: SurveyRow, changes: dict[str, Any]) -> None:
    """`row` must be locked."""
    exercise = exercise_of(row)
    setup = exercise.setup.model_copy(update=changes)
    check_setup(setup, exercise.design)
    if setup.redirects != exercise.setup.redirects:
        audit(session, "survey.redirected", row.study_id, row.name)
    row.setup, row.changed_at = setup.model_dump(mode="json"), now()


def change_state(session: Session, row: SurveyRow, state: State) -> None:
    if state != row.state:
        row.state = state
        audit(session, f"survey.{'opened' if state == 'open' else state}", row.study_id, row.name)


def close_copy(session: Session, study_id: int) -> None:
    """A copy of a study takes no answers until an admin opens its survey, and then at a link of its own."""
    session.execute(update(SurveyRow).filter_by(study_id=study_id).values(state="closed", secret=_link_secret()))


def require_closed(session: Session, study_id: int) -> None:
    """Before a study is deleted, since its survey goes with it."""
    if row := session.scalar(select(SurveyRow).filter_by(study_id=study_id).where(SurveyRow.state != "closed")):
        raise HTTPException(409, f"The study's survey, '{row.name}', is still in the field. Close it first.")

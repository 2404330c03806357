"""Studies, their menus and their answers. Only analysts and admins see respondents."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import Field, StrictFloat
from sqlalchemy import delete, select

from app.accounts.access import Admin, Analyst, CurrentUser, VisibleStudy, visible_studies
from app.audit.log import audit
from app.database import commit_and_scrub
from app.fieldwork.surveys import require_closed
from app.imports.unconfirmed import drop_uploads_of_study
from app.imports.waves import lock_study
from app.studies.formats import Currency, Locale
from app.studies.rows import ItemRow, StudyRow
from app.studies.store import load_menu, stored_overview
from app.studies.views import RespondentView, StudyView, TaskView, respondents_page, tasks_page
from app.web.dependencies import Body, Db, Name
from app.web.pagination import Page, Paging
from app.web.rendering import download
from menusim.core.errors import InputError, Problem
from menusim.core.numbers import MAX_PRICE, DecimalMark, parse_number
from menusim.importing.writing import discount_sheet, menu_sheet
from menusim.study.menu import MAX_ITEMS, Menu
from menusim.study.menu_file import not_on_menu
from menusim.study.overview import Overview
from menusim.study.pick_one.overview import PickOneOverview, ShownTask
from menusim.tables.sheets import csv_bytes, workbook_bytes

router = APIRouter(prefix="/studies", tags=["studies"])


class StudyChanges(Body):
    name: Name | None = None
    currency: Currency | None = None
    locale: Locale | None = None


class ItemCost(Body):
    item: str
    cost: StrictFloat | str | None = Field(description="A number, or text in the study's number format. Null for none")


class CostChanges(Body):
    costs: list[ItemCost] = Field(max_length=MAX_ITEMS, description="Items that are left out keep their cost")


@router.get("")
def list_studies(session: Db, user: CurrentUser, paging: Paging) -> Page[StudyView]:
    return paging.of(session, visible_studies(user).order_by(StudyRow.id.desc()), StudyView.model_validate)


@router.get("/{study_id}")
def read_study(study: VisibleStudy) -> StudyView:
    return StudyView.model_validate(study)


@router.patch("/{study_id}")
def change_study(_: Analyst, study: VisibleStudy, changes: StudyChanges) -> StudyView:
    for name, value in changes.model_dump(exclude_none=True).items():
        setattr(study, name, value)
    return StudyView.model_validate(study)


@router.delete("/{study_id}", status_code=204)
def delete_study(session: Db, _: Admin, study: VisibleStudy, response: Response) -> None:
    """With its answers, uploaded files, fits, scenarios, jobs and survey, and unconfirmed uploads of its respondents.

    The answer is 202 if copies stay in SQLite's log until a running backup ends.
    """
    require_closed(session, study.id)
    audit(session, "study.deleted", study)
    drop_uploads_of_study(session, lock_study(session, study.id).id)
    session.execute(delete(StudyRow).filter_by(id=study.id))
    if not commit_and_scrub(session):
        response.status_code = 202


@router.get("/{study_id}/overview")
def read_overview(_: Analyst, study: VisibleStudy) -> Overview | PickOneOverview:
    return stored_overview(study)


@router.get("/{study_id}/menu")
def read_menu(session: Db, study: VisibleStudy) -> Menu:
    return load_menu(session, study.id)


@router.get("/{study_id}/menu.{kind}")
def download_menu(session: Db, study: VisibleStudy, kind: Literal["csv", "xlsx"]) -> Response:
    sheet = menu_sheet(load_menu(session, study.id))
    return download(csv_bytes(sheet) if kind == "csv" else workbook_bytes([sheet]), f"{study.name} menu.{kind}")


@router.get("/{study_id}/discounts.csv")
def download_discounts(session: Db, study: VisibleStudy) -> Response:
    return download(csv_bytes(discount_sheet(load_menu(session, study.id))), f"{study.name} discounts.csv")


@router.patch("/{study_id}/menu")
def change_costs(session: Db, _: Analyst, study: VisibleStudy, changes: CostChanges) -> Menu:
    rows = {row.name: row for row in session.scalars(select(ItemRow).filter_by(study_id=study.id))}
    menu, problems = load_menu(session, study.id), []
    for index, change in enumerate(changes.costs):
        if change.item not in rows:
            problems.append(Problem(not_on_menu(change.item, menu), field=f"costs.{index}.item"))
            continue
        try:
            rows[change.item].cost = _cost(change.cost, study.number_format.decimal_mark)
        except InputError as error:
            problems.append(Problem(str(error), field=f"costs.{index}.cost"))
    if problems:
        raise InputError(problems)
    return load_menu(session, study.id)


def _cost(given: float | str | None, decimal_mark: DecimalMark) -> float | None:
    if isinstance(given, str):
        given = parse_number(given, decimal_mark) if given.strip() else None
    if given is not None and not 0 <= given <= MAX_PRICE:
        raise InputError(f"Enter a cost from 0 to {MAX_PRICE:,.0f}, or none.")
    return given


@router.get("/{study_id}/respondents")
def list_respondents(session: Db, _: Analyst, study: VisibleStudy, paging: Paging) -> Page[RespondentView]:
    return respondents_page(session, study, paging)


@router.get("/{study_id}/choice-tasks")
@router.get("/{study_id}/tasks")
def list_tasks(
    session: Db,
    _: Analyst,
    study: VisibleStudy,
    paging: Paging,
    respondent: Annotated[str | None, Query(description="Only the tasks of the respondent with this id")] = None,
) -> Page[TaskView] | Page[ShownTask]:
    """Each order of a menu study, or the concepts of each task of a pick-one study."""
    return tasks_page(session, study, paging, respondent)

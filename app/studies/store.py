"""A `Study` into SQL and back."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields
from itertools import islice, repeat
from typing import Any

import numpy as np
from pydantic import TypeAdapter
from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from app.database import Base
from app.studies.formats import DEFAULT_CURRENCY, DEFAULT_LOCALE
from app.studies.rows import ItemRow, LimitRow, RespondentRow, StudyRow, TaskRow
from menusim.core.errors import InputError
from menusim.study.menu import Item, Menu, PickLimit
from menusim.study.overview import Overview, known
from menusim.study.pick_one.overview import PickOneOverview
from menusim.study.pick_one.study import PickOneStudy
from menusim.study.selection import Selection
from menusim.study.study import MenuStudy, Packed, Respondents, Tasks

ROWS_IN_BATCH = 5000
_MENU = TypeAdapter(Menu)
OVERVIEWS: dict[str, type[Overview | PickOneOverview]] = {"menu": Overview, "pick-one": PickOneOverview}


def store_study(
    session: Session,
    name: str,
    study: MenuStudy | PickOneStudy,
    *,
    simulated: bool = False,
    currency: str = DEFAULT_CURRENCY,
    locale: str = DEFAULT_LOCALE,
    selection: Selection | None = None,
    overview: Overview | PickOneOverview | None = None,
) -> StudyRow:
    row = StudyRow(
        name=name,
        kind=study.kind,
        simulated=simulated,
        currency=currency,
        locale=locale,
        selection=(selection or Selection()).model_dump(),
        overview=(overview or study.overview()).model_dump(),
    )
    session.add(row)
    session.flush()
    _insert_answers(session, row, study)
    return row


def stored_overview(row: StudyRow) -> Overview | PickOneOverview:
    return OVERVIEWS[row.kind].model_validate(row.overview)


def replace_answers(session: Session, row: StudyRow, study: MenuStudy | PickOneStudy) -> None:
    """Stores other respondents and tasks for the same study, with their menu and overview."""
    session.execute(delete(RespondentRow).filter_by(study_id=row.id))
    _insert_answers(session, row, study)
    row.overview = study.overview().model_dump()


def store_menu(session: Session, row: StudyRow, menu: Menu) -> None:
    for table, parts in ((ItemRow, menu.items), (LimitRow, menu.limits)):
        session.execute(delete(table).filter_by(study_id=row.id))
        _insert(session, table, row.id, _numbered(parts))
    row.features, row.discounts = [*map(asdict, menu.features)], [*map(asdict, menu.discounts)]


def _insert_answers(session: Session, row: StudyRow, study: MenuStudy | PickOneStudy) -> None:
    if isinstance(study, MenuStudy):
        store_menu(session, row, study.menu)
    packed = study.pack()
    row.frame = packed.frame
    _insert(session, RespondentRow, row.id, _respondent_rows(study.respondents))
    _insert_tasks(session, row.id, study.tasks, packed)


def _numbered(parts: Sequence[Item | PickLimit]) -> Iterable[dict[str, Any]]:
    return ({"position": at, **asdict(part)} for at, part in enumerate(parts))


def _respondent_rows(people: Respondents) -> Iterable[dict[str, Any]]:
    for position, label in enumerate(people.ids):
        yield {
            "position": position,
            "label": label,
            "holdout": bool(people.holdout[position]),
            "weight": float(people.weights[position]),
            "variables": {name: values[position] for name, values in people.variables.items()},
        }


def _insert_tasks(session: Session, study_id: int, tasks: Tasks, packed: Packed) -> None:
    """Straight through the driver, as binding each value would take most of an import's time."""
    columns: dict[str, Iterable[Any]] = {
        "study_id": repeat(study_id, len(tasks)),
        "respondent": tasks.respondent.tolist(),
        "turn": tasks.turn.tolist(),
        "label": tasks.ids,
        "holdout": tasks.holdout.tolist(),
        "seconds": map(known, tasks.seconds.tolist()),
        "shown": packed.shown,
        "chosen": packed.chosen,
    }
    connection, rows = session.connection(), zip(*columns.values(), strict=True)
    marks = ", ".join(["?" if connection.dialect.paramstyle == "qmark" else "%s"] * len(columns))
    statement = f"INSERT INTO {TaskRow.__tablename__} ({', '.join(columns)}) VALUES ({marks})"
    while batch := list(islice(rows, ROWS_IN_BATCH)):
        connection.exec_driver_sql(statement, batch)


def _insert(session: Session, table: type[Base], study_id: int, rows: Iterable[dict[str, Any]]) -> None:
    remaining = iter(rows)
    while batch := list(islice(remaining, ROWS_IN_BATCH)):
        # Through the connection, as the ORM's bookkeeping would take longer than the insert.
        session.connection().execute(insert(table).values(study_id=study_id), batch)


def load_menu(session: Session, study_id: int) -> Menu:
    """With the current costs. A fit's own menu has the costs of the day that it was made."""
    items = session.scalars(select(ItemRow).filter_by(study_id=study_id).order_by(ItemRow.position))
    limits = session.scalars(select(LimitRow).filter_by(study_id=study_id).order_by(LimitRow.position))
    terms = session.execute(select(StudyRow.features, StudyRow.discounts).filter_by(id=study_id)).first()
    parts = {"items": [_values(row, Item) for row in items], "limits": [_values(row, PickLimit) for row in limits]}
    return _MENU.validate_python(parts | (terms._asdict() if terms else {}))


def _values(row: ItemRow | LimitRow, kind: type[Item | PickLimit]) -> dict[str, Any]:
    return {each.name: getattr(row, each.name) for each in fields(kind)}


def load_answers(session: Session, study_id: int) -> MenuStudy | PickOneStudy:
    """Every answer as it was imported."""
    frame, connection = session.scalar(select(StudyRow.frame).filter_by(id=study_id)), session.connection()
    people = connection.execute(select(RespondentRow).filter_by(study_id=study_id).order_by("position")).all()
    columns = (TaskRow.respondent, TaskRow.label, TaskRow.holdout, TaskRow.seconds, TaskRow.shown, TaskRow.chosen)
    rows = connection.execute(select(*columns).filter_by(study_id=study_id).order_by("respondent", TaskRow.turn)).all()
    if not rows:
        raise InputError("The study has been deleted.")
    respondents = Respondents(
        ids=tuple(person.label for person in people),
        holdout=np.array([person.holdout for person in people]),
        weights=np.array([person.weight for person in people]),
        variables={name: tuple(person.variables[name] for person in people) for name in people[0].variables},
    )
    owners, labels, holdout, seconds, shown, chosen = zip(*rows, strict=True)
    positions = np.searchsorted([person.position for person in people], owners)
    tasks = Tasks(positions, labels, np.array(holdout), np.array(seconds, float))
    return unpacked(session, study_id, respondents, tasks, Packed(shown, chosen, frame))


def unpacked(
    session: Session, study_id: int, respondents: Respondents, tasks: Tasks, packed: Packed
) -> MenuStudy | PickOneStudy:
    if packed.frame:
        return PickOneStudy.unpack(respondents, tasks, packed)
    return MenuStudy.unpack(load_menu(session, study_id), respondents, tasks, packed)


def selection_of(study: StudyRow) -> Selection:
    """What the study's admin or analyst chose. A fit uses it unless its specification has its own."""
    return Selection.model_validate(study.selection)

"""A `Study` into SQL and back."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import islice
from typing import Any

import numpy as np
from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from app.database import Base
from app.studies.formats import DEFAULT_CURRENCY, DEFAULT_LOCALE
from app.studies.tables import ItemRow, LimitRow, RespondentRow, StudyRow, TaskRow
from menusim.arrays import Bools, Floats
from menusim.errors import InputError
from menusim.studies.menu import Item, Menu, PickLimit
from menusim.studies.overview import Overview, known, overview_of
from menusim.studies.selection import Selection
from menusim.studies.study import Respondents, Study, Tasks

ROWS_IN_BATCH = 5000
PRICE_TYPE = "<f8"


def store_study(
    session: Session,
    name: str,
    study: Study,
    *,
    simulated: bool = False,
    currency: str = DEFAULT_CURRENCY,
    locale: str = DEFAULT_LOCALE,
    selection: Selection | None = None,
    overview: Overview | None = None,
) -> StudyRow:
    row = StudyRow(
        name=name,
        simulated=simulated,
        currency=currency,
        locale=locale,
        selection=(selection or Selection()).model_dump(),
        overview=(overview or overview_of(study)).model_dump(),
    )
    session.add(row)
    session.flush()
    for table, parts in ((ItemRow, study.menu.items), (LimitRow, study.menu.limits)):
        _insert(session, table, row.id, ({"position": position, **asdict(part)} for position, part in enumerate(parts)))
    _insert(session, RespondentRow, row.id, _respondent_rows(study.respondents))
    _insert(session, TaskRow, row.id, _task_rows(study.tasks))
    return row


def _respondent_rows(people: Respondents) -> Iterable[dict[str, Any]]:
    for position, label in enumerate(people.ids):
        yield {
            "position": position,
            "label": label,
            "holdout": bool(people.holdout[position]),
            "weight": float(people.weights[position]),
            "variables": {name: values[position] for name, values in people.variables.items()},
        }


def _task_rows(tasks: Tasks) -> Iterable[dict[str, Any]]:
    columns = {
        "respondent": tasks.respondent.tolist(),
        "turn": tasks.turn.tolist(),
        "label": tasks.ids,
        "holdout": tasks.holdout.tolist(),
        "seconds": map(known, tasks.seconds.tolist()),
        "prices": map(np.ndarray.tobytes, tasks.prices.astype(PRICE_TYPE, copy=False)),
        "chosen": map(np.ndarray.tobytes, np.packbits(tasks.chosen, axis=1)),
    }
    return (dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True))


def _insert(session: Session, table: type[Base], study_id: int, rows: Iterable[dict[str, Any]]) -> None:
    remaining = iter(rows)
    while batch := list(islice(remaining, ROWS_IN_BATCH)):
        # Through the connection, as the ORM's bookkeeping would take longer than the insert.
        session.connection().execute(insert(table).values(study_id=study_id), batch)


def load_menu(session: Session, study_id: int) -> Menu:
    """With the current costs. A fit's own menu has the costs of the day that it was made."""
    items = session.scalars(select(ItemRow).filter_by(study_id=study_id).order_by(ItemRow.position))
    limits = session.scalars(select(LimitRow).filter_by(study_id=study_id).order_by(LimitRow.position))
    return Menu(tuple(map(item_of, items)), tuple(PickLimit(row.section, row.minimum, row.maximum) for row in limits))


def item_of(row: ItemRow) -> Item:
    return Item(
        row.name, row.section, row.base_price, tuple(row.price_levels), row.cost, row.requires, tuple(row.bundle_of)
    )


def load_study(session: Session, study_id: int) -> Study:
    """Every answer as it was imported."""
    menu, connection = load_menu(session, study_id), session.connection()
    people = connection.execute(select(RespondentRow).filter_by(study_id=study_id).order_by("position")).all()
    columns = (TaskRow.respondent, TaskRow.label, TaskRow.holdout, TaskRow.seconds, TaskRow.prices, TaskRow.chosen)
    rows = connection.execute(select(*columns).filter_by(study_id=study_id).order_by("respondent", TaskRow.turn)).all()
    if not rows:
        raise InputError("The study has been deleted.")
    respondents = Respondents(
        ids=tuple(person.label for person in people),
        holdout=np.array([person.holdout for person in people]),
        weights=np.array([person.weight for person in people]),
        variables={name: tuple(person.variables[name] for person in people) for name in people[0].variables},
    )
    owners, labels, holdout, seconds, prices, chosen = zip(*rows, strict=True)
    positions = np.searchsorted([person.position for person in people], owners)
    answers = unpack_answers(prices, chosen)
    return Study(menu, respondents, Tasks(positions, labels, np.array(holdout), np.array(seconds, float), *answers))


def unpack_answers(prices: Sequence[bytes], chosen: Sequence[bytes]) -> tuple[Floats, Bools]:
    price_rows = np.frombuffer(bytearray().join(prices), PRICE_TYPE).reshape(len(prices), -1)
    bits = np.frombuffer(b"".join(chosen), np.uint8).reshape(len(chosen), -1)
    return price_rows, np.unpackbits(bits, axis=1, count=price_rows.shape[1]).view(bool)


def selection_of(study: StudyRow) -> Selection:
    """What the study's admin or analyst chose. A fit uses it unless its specification has its own."""
    return Selection.model_validate(study.selection)

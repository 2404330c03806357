"""One study, with its answers, uploads, survey, fits and scenarios, as a file that another server can import."""

from collections import defaultdict
from itertools import count
from pathlib import Path
from typing import IO, Any

from sqlalchemy import (
    Column,
    ColumnElement,
    ForeignKeyConstraint,
    Table,
    and_,
    false,
    insert,
    or_,
    select,
    true,
    tuple_,
)
from sqlalchemy.orm import Session

from app.archives.batches import batches
from app.archives.files import NOT_WHOLE, Contents, reading_archive, writing_archive
from app.audit.log import audit
from app.blobs import read_blob
from app.database import Base
from app.disk import is_out_of_space
from app.fieldwork.surveys import all_surveys, close_copy, read_exercise
from app.fits.rows import FitChunk, FitRow, Publication
from app.fits.store import measures_of, point_job_at, summary_of
from app.imports.rows import ImportRow
from app.jobs.rows import Job
from app.studies.rows import StudyRow
from app.studies.store import load_answers
from app.studies.views import StudyView
from menusim.core.errors import InputError, Problem
from menusim.models.fit_file import read_fit

# Who may see a study is for each server to say, and unfinished work stays where it runs.
LEFT_BEHIND = ("grants", "share_links", "checkpoints", "originals")

LONGEST_NAME = 200

NewIds = dict[Table, dict[int, int]]


def export_study(session: Session, study_id: int, path: Path, all_fits: bool = True) -> None:
    """`session` should be a snapshot. Without `all_fits`, the published fit alone goes along."""
    with writing_archive(path, Contents.STUDY) as archive:
        _copy_study(session, archive, study_id, all_fits)


def import_study(session: Session, file: IO[bytes], name: str) -> StudyRow:
    """Always a new study, even on the server that it came from."""
    with reading_archive(file, name, Contents.STUDY) as archive:
        study = session.get_one(StudyRow, _copy_study(archive, session, _checked_study(archive, name), all_fits=True))
    study.name = _free_name(study.name, set(session.scalars(select(StudyRow.name).where(StudyRow.id != study.id))))
    audit(session, "study.imported", study, f"From the archive {name}")
    return study


def _free_name(name: str, taken: set[str]) -> str:
    """So that nobody takes a copy for the original, and gives access to the wrong one."""
    endings = (" (copy)" if number == 1 else f" (copy {number})" for number in count(1))
    copies = (name[: LONGEST_NAME - len(ending)] + ending for ending in endings)
    return next(each for each in copies if each not in taken) if name in taken else name


def _checked_study(archive: Session, name: str) -> int:
    """Opens all that the pages will, so that a damaged archive fails here and not on each visit."""
    try:
        study = StudyView.model_validate(archive.scalars(select(StudyRow)).one())
        load_answers(archive, study.id)
        for survey in archive.scalars(all_surveys()).all():
            read_exercise(survey)
        for fit in archive.scalars(select(FitRow)).all():
            summary_of(fit)
            measures_of(fit)
            with read_blob(archive, FitChunk, fit.id) as file:
                read_fit(file)
    except Exception as error:
        if is_out_of_space(error):
            raise
        raise InputError(Problem(NOT_WHOLE[Contents.STUDY], file=name)) from error
    return study.id


def rows_of_study(study_id: int, all_fits: bool) -> dict[Table, ColumnElement[bool]]:
    """The rows that deleting the study would cascade to, parents first, less those that are left behind."""
    fits = select(FitRow.job_id) if all_fits else select(FitRow.job_id).join(Publication)
    narrowed = {"jobs": and_(Job.state == "done", Job.id.in_(fits)), "imports": ImportRow.confirmed.is_(True)}
    if not all_fits:
        narrowed["comparisons"] = false()
    rows: dict[Table, ColumnElement[bool]] = {Base.metadata.tables["studies"]: StudyRow.id == study_id}
    for table in Base.metadata.sorted_tables:
        owners = [key for key in table.foreign_key_constraints if key.ondelete == "CASCADE"]
        owned = {key: _owned(key, rows[key.referred_table]) for key in owners if key.referred_table in rows}
        if owned and table.name not in LEFT_BEHIND:
            all_owners_go = (or_(is_owned, key.columns[0].is_(None)) for key, is_owned in owned.items())
            rows[table] = and_(or_(*owned.values()), *all_owners_go, narrowed.get(table.name, true()))
    return rows


def _owned(key: ForeignKeyConstraint, owners: ColumnElement[bool]) -> ColumnElement[bool]:
    targets = select(*(element.column for element in key.elements)).where(owners).correlate(None)
    return tuple_(*key.columns).in_(targets)


def _copy_study(source: Session, target: Session, study_id: int, all_fits: bool) -> int:
    """Every row gets a new id. A reference to a row that is not copied, such as a user, becomes empty."""
    new_ids: NewIds = defaultdict(dict)
    for table, which in rows_of_study(study_id, all_fits).items():
        references = {column.name: owner for column in table.columns if (owner := _numbered_by(column)) is not None}
        for rows in batches(source, table, which):
            for row in rows:
                row.update({name: new_ids[owner].get(row[name]) for name, owner in references.items()})
            _insert(target, table, rows, new_ids)
    if not (copies := new_ids[Base.metadata.tables["studies"]]):
        raise InputError(f"There is no study {study_id}.")
    for fit in target.scalars(select(FitRow).filter_by(study_id=copies[study_id])).all():
        point_job_at(fit)
    close_copy(target, copies[study_id])
    return copies[study_id]


def _numbered_by(column: Column[Any]) -> Table | None:
    """The table whose ids the column holds, directly or through other foreign keys."""
    for key in column.foreign_keys:
        return key.column.table if key.column is key.column.table.autoincrement_column else _numbered_by(key.column)
    return None


def _insert(target: Session, table: Table, rows: list[dict[str, Any]], new_ids: NewIds) -> None:
    if (column := table.autoincrement_column) is None:
        target.execute(insert(table), rows)
        return
    for row in rows:
        old_id = row.pop(column.name)
        new_ids[table][old_id] = target.execute(insert(table).returning(column), row).scalar_one()

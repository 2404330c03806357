"""A copy of the whole database in one file, which restores to SQLite or PostgreSQL."""

from pathlib import Path

from sqlalchemy import delete, func, insert, select
from sqlalchemy.orm import Session

from app.accounts.rows import User
from app.archives.batches import batches
from app.archives.files import Contents, reading_archive, writing_archive
from app.audit.log import audit
from app.database import Base, Database
from app.studies.rows import StudyRow
from menusim.core.errors import InputError


def back_up(database: Database, path: Path) -> None:
    """The server may go on running: the copy is of one moment."""
    with database.snapshot() as source, writing_archive(path, Contents.BACKUP) as target:
        _copy_everything(source, target)


def restore(database: Database, path: Path) -> None:
    """All or nothing, and only into a database that has nothing to lose."""
    with (
        path.open("rb") as file,
        reading_archive(file, path.name, Contents.BACKUP) as source,
        database.begin() as target,
    ):
        if any(target.scalar(select(table.id).limit(1)) for table in (User, StudyRow)):
            raise InputError("This database has users or studies. Restore into a new --data-dir or an empty database.")
        # A server that has merely been started has left its setup link.
        for table in reversed(Base.metadata.sorted_tables):
            target.execute(delete(table))
        _copy_everything(source, target)
        if database.engine.dialect.name == "postgresql":
            _advance_sequences(target)
        audit(target, "backup.restored", detail=path.name)


def _copy_everything(source: Session, target: Session) -> None:
    for table in Base.metadata.sorted_tables:
        for rows in batches(source, table):
            target.execute(insert(table), rows)


def _advance_sequences(session: Session) -> None:
    for table in Base.metadata.sorted_tables:
        if (column := table.autoincrement_column) is not None:
            session.execute(select(func.setval(func.pg_get_serial_sequence(table.name, column.name), func.max(column))))

"""A copy of the whole database in one file, which restores to SQLite or PostgreSQL."""

from pathlib import Path

from sqlalchemy import Table, delete, func, insert, select, text
from sqlalchemy.orm import Session

from app.accounts.rows import User
from app.archives.batches import batches
from app.archives.files import Contents, reading_archive, writing_archive
from app.audit.log import audit
from app.database import Base, Database
from app.imports.rows import OriginalChunk, OriginalRow
from app.studies.rows import StudyRow
from menusim.core.errors import InputError

# These hold the personal data that an import leaves out, and the import page can send them again.
NOT_BACKED_UP = (OriginalRow.__tablename__, OriginalChunk.__tablename__)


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
        audit(target, "backup.restored", detail=path.name)


def _copy_everything(source: Session, target: Session) -> None:
    for table in Base.metadata.sorted_tables:
        for rows in batches(source, table) if table.name not in NOT_BACKED_UP else ():
            target.execute(insert(table), rows)
        if table.autoincrement_column is not None:
            _set_last_id(target, table, max(_last_id(source, table), _last_id(target, table)))


def _last_id(session: Session, table: Table) -> int:
    """The highest that was ever given. Its row may have been deleted, and links must not come to mean another."""
    if session.get_bind().dialect.name == "sqlite":
        query = text("SELECT seq FROM sqlite_sequence WHERE name = :table")
    else:
        query = text("SELECT pg_sequence_last_value(pg_get_serial_sequence(:table, 'id'))")
    return max(session.scalar(query, {"table": table.name}) or 0, session.scalar(select(func.max(table.c.id))) or 0)


def _set_last_id(session: Session, table: Table, last: int) -> None:
    if session.get_bind().dialect.name == "sqlite":
        session.execute(text("DELETE FROM sqlite_sequence WHERE name = :table"), {"table": table.name})
        session.execute(text("INSERT INTO sqlite_sequence VALUES (:table, :last)"), {"table": table.name, "last": last})
    elif last:
        session.execute(select(func.setval(func.pg_get_serial_sequence(table.name, "id"), last)))

"""Backups and study archives. Each is a SQLite file with the app's own tables, so migrations also update old ones."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from enum import Enum
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from alembic.util import CommandError
from sqlalchemy.exc import DatabaseError
from sqlalchemy.orm import Session

from app.database import SQLITE_FILE, Database
from app.disk import is_out_of_space
from app.schema import migrate
from app.settings import Settings
from menusim.core.errors import InputError, Problem


class Contents(Enum):
    """The value is the file's `application_id`."""

    BACKUP = int.from_bytes(b"msmB")
    STUDY = int.from_bytes(b"msmS")


NOT_WHOLE = {
    Contents.BACKUP: "This is not a whole backup. Make one with 'menusim backup'.",
    Contents.STUDY: "This is not a whole study archive. Export one from the study's page.",
}


@contextmanager
def _database_in(folder: str) -> Iterator[Database]:
    database = Database(Settings(data_dir=Path(folder), database_url=None, redis_url=None))
    try:
        migrate(database)
        yield database
    finally:
        database.engine.dispose()


@contextmanager
def writing_archive(path: Path, contents: Contents) -> Iterator[Session]:
    """An empty database, which replaces the file in one step once it is whole."""
    if not path.parent.is_dir() or path.is_dir():
        raise InputError(Problem("Give the name of a file in a folder that exists.", file=str(path)))
    with TemporaryDirectory(dir=path.parent) as folder:
        with _database_in(folder) as database, database.begin() as session:
            yield session
        whole = Path(folder, SQLITE_FILE)
        with closing(sqlite3.connect(whole)) as connection:
            connection.executescript(f"PRAGMA journal_mode=DELETE; PRAGMA application_id={contents.value}")
        whole.chmod(0o600)
        whole.replace(path)


@contextmanager
def reading_archive(file: IO[bytes], name: str, contents: Contents) -> Iterator[Session]:
    """A copy of the file, checked and migrated."""
    with TemporaryDirectory() as folder, ExitStack() as stack:
        with Path(folder, SQLITE_FILE).open("wb") as copy:
            shutil.copyfileobj(file, copy)
        if not _is_sound(Path(folder, SQLITE_FILE), contents):
            raise InputError(Problem(NOT_WHOLE[contents], file=name))
        try:
            database = stack.enter_context(_database_in(folder))
        except CommandError as error:
            raise InputError(Problem("A newer menusim wrote this. Upgrade menusim to open it.", file=name)) from error
        except DatabaseError as error:
            if is_out_of_space(error):
                raise
            raise InputError(Problem(NOT_WHOLE[contents], file=name)) from error
        with database.begin() as session:
            yield session


def _is_sound(path: Path, contents: Contents) -> bool:
    # A view or a trigger would run its own SQL when a table is read or migrated.
    foreign_code = "SELECT name FROM sqlite_master WHERE type NOT IN ('table', 'index') OR sql LIKE 'CREATE VIRTUAL%'"
    expected = {
        "PRAGMA application_id": (contents.value,),
        foreign_code: None,
        "PRAGMA quick_check": ("ok",),
        "PRAGMA foreign_key_check": None,
        "SELECT count(*) FROM alembic_version": (1,),
    }
    with closing(sqlite3.connect(path)) as connection:
        try:
            return all(connection.execute(query).fetchone() == answer for query, answer in expected.items())
        except sqlite3.DatabaseError:
            return False

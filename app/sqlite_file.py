"""The upkeep of SQLite's files: deleted rows leave them, and a full disk still has room for a deletion."""

import shutil
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from sqlalchemy.orm import Session

from app.settings import MEGABYTE

# With secure_delete, deleted rows are overwritten in the file.
PRAGMAS = ("journal_mode=WAL", "foreign_keys=ON", f"journal_size_limit={64 * MEGABYTE}", "secure_delete=ON")
MOST_RESERVE_BYTES = 32 * MEGABYTE
PAGES_IN_STEP = 256
# Writers wait while a checkpoint does, so it waits briefly and tries again.
LOCK_SECONDS = 0.05


class SqliteFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._reserve = path.with_name(f"{path.name}-reserve")

    def scrub(self, seconds: float = 0) -> bool:
        """Empties the write-ahead log, which holds copies of deleted rows, and gives free pages back to the disk.

        False if after `seconds` that is still held up, as it is by a backup that began before the deletion.
        """
        deadline = time.monotonic() + seconds
        with closing(sqlite3.connect(self.path, timeout=LOCK_SECONDS)) as connection:
            while not (clean := _scrubbed(connection)) and time.monotonic() < deadline:
                time.sleep(LOCK_SECONDS)
        return clean

    def allow_shrinking(self) -> None:
        """Rewrites the file once, so that free pages can be cut off it. Without room for that, it stays as it is."""
        with closing(sqlite3.connect(self.path)) as connection, suppress(sqlite3.OperationalError):
            if connection.execute("PRAGMA auto_vacuum").fetchone() == (0,):
                connection.executescript("PRAGMA auto_vacuum=INCREMENTAL; VACUUM")

    def is_short_of_space(self) -> bool:
        return shutil.disk_usage(self.path.parent).free < self._reserve_bytes()

    def keep_reserve(self) -> None:
        """Sets space aside, since even to delete, SQLite must first write."""
        size = self._reserve_bytes()
        if not self._reserve.exists() and shutil.disk_usage(self.path.parent).free >= 2 * size:
            self._reserve.write_bytes(bytes(size))

    def make_room(self, session: Session) -> None:
        """Lets this transaction delete, or write a little, even if the disk is full."""
        if not self.is_short_of_space():
            return
        self._reserve.unlink(missing_ok=True)
        connection = session.connection()
        if connection.exec_driver_sql("PRAGMA auto_vacuum").scalar():
            # To overwrite every freed page would take as much log again, and scrubbing cuts them off anyway.
            connection.detach()
            connection.exec_driver_sql("PRAGMA secure_delete=FAST")

    def _reserve_bytes(self) -> int:
        return min(MOST_RESERVE_BYTES, shutil.disk_usage(self.path.parent).total // 10)


def _scrubbed(connection: sqlite3.Connection) -> bool:
    """In small steps, so that the log stays small and other writers get their turn."""
    try:
        while True:
            is_busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            if is_busy or not _can_shrink(connection):
                return not is_busy
            connection.executescript(f"PRAGMA incremental_vacuum({PAGES_IN_STEP})")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL):
            return False
        raise


def _can_shrink(connection: sqlite3.Connection) -> bool:
    return all(connection.execute(f"PRAGMA {name}").fetchone()[0] for name in ("auto_vacuum", "freelist_count"))

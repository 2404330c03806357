"""Telling a full disk from other failures."""

import errno
import sqlite3

OUT_OF_SPACE = "The disk is full, and nothing was saved. Try again once there is free space."
POSTGRESQL_DISK_FULL = "53100"


def is_out_of_space(error: BaseException | None) -> bool:
    """SQLAlchemy and FastAPI both wrap the error that says so."""
    return error is not None and (
        (isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT))
        or getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
        or getattr(error, "sqlstate", None) == POSTGRESQL_DISK_FULL
        or is_out_of_space(error.__cause__)
    )

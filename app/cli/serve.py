"""The commands that run the app."""

from __future__ import annotations

import signal
import sys
import time
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from menusim.core.errors import MenusimError

if TYPE_CHECKING:
    from app.database import Database

DEFAULT_PORT = 8000

DataDir = Annotated[Path | None, typer.Option(help="Folder of the SQLite database.", show_default="menusim-data")]


def open_database(data_dir: Path | None, migrating: bool = True) -> Database:
    from alembic.util import CommandError
    from sqlalchemy.exc import DBAPIError

    from app import schema
    from app.database import Database
    from app.logs import start_logging
    from app.settings import read_settings

    database = Database(read_settings(data_dir))
    start_logging(database.settings.log_level)
    schema.import_tables()
    try:
        if migrating:
            schema.migrate(database)
        elif not schema.is_current(database):
            raise MenusimError(
                "This database is empty, or of another version of menusim. "
                "Check --data-dir and MENUSIM_DATABASE_URL, or run 'menusim migrate'."
            )
    except DBAPIError as error:
        raise MenusimError(f"The database cannot be opened: {error.orig}") from error
    except CommandError as error:
        raise MenusimError(f"A newer menusim wrote this database. Upgrade menusim to open it. ({error})") from error
    return database


def _until_stopped() -> AbstractContextManager[None]:
    """Ctrl-C, Ctrl-Break and SIGTERM end the command in good order, so that running jobs go back to the queue."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.platform == "win32":
        signal.signal(signal.SIGBREAK, signal.default_int_handler)
    return suppress(KeyboardInterrupt)


def serve(
    demo: Annotated[bool, typer.Option("--demo", help="Add a simulated café study, once, and fit it.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free port.")] = DEFAULT_PORT,
    host: Annotated[str, typer.Option(help="Address to listen on.")] = "127.0.0.1",
    data_dir: DataDir = None,
) -> None:
    """Migrate, then serve the pages and the API. Without a Redis URL, run the jobs too."""
    from app.server import run_server

    with _until_stopped():
        run_server(open_database(data_dir), host, port, demo)


def worker(data_dir: DataDir = None) -> None:
    """Run jobs for a server that has the same database and Redis URL."""
    from app.jobs.processes import worker_processes

    with _until_stopped(), worker_processes(open_database(data_dir)):
        typer.echo("Waiting for jobs. Press Ctrl-C to stop.")
        while True:
            time.sleep(3600)


def migrate(data_dir: DataDir = None) -> None:
    """Create the tables, or bring them up to this version."""
    open_database(data_dir)
    typer.echo("The database is up to date.", err=True)


def check(data_dir: DataDir = None) -> None:
    """Check that the database answers and has room, and that Redis answers if it is set."""
    from app.monitoring.services import service_faults

    if faults := list(filter(None, service_faults(open_database(data_dir, migrating=False)).values())):
        raise MenusimError("\n".join(faults))
    typer.echo("All is well.", err=True)

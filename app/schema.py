"""Migrations. `python -m app.schema NAME` writes the revision that brings them up to the table classes."""

import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, text

from app.database import Database
from app.resources import MIGRATIONS
from app.settings import Settings

MIGRATION_LOCK = 0x6D656E75


def import_tables() -> None:
    """Foreign keys resolve only once every feature's tables are known."""
    for path in sorted(Path(__file__).parent.glob("*/rows.py")):
        import_module(f"app.{path.parent.name}.rows")


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


def migrate(database: Database) -> None:
    """All or nothing, and safe to run from several processes at once."""
    with database.engine.connect() as connection:
        if connection.dialect.name == "sqlite":
            # SQLite alters a table by copying and dropping it, and the drop would cascade to its children.
            connection.detach()
            connection.execute(text("PRAGMA foreign_keys=OFF"))
            connection.execute(text("BEGIN IMMEDIATE"))
        else:
            connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": MIGRATION_LOCK})
        command.upgrade(alembic_config(connection), "head")
        connection.commit()


def is_current(database: Database) -> bool:
    with database.engine.connect() as connection:
        newest = ScriptDirectory.from_config(alembic_config(connection)).get_current_head()
        return MigrationContext.configure(connection).get_current_revision() == newest


def write_revision(name: str) -> None:
    number = len(list(MIGRATIONS.glob("versions/*.py"))) + 1
    with TemporaryDirectory() as folder:
        database = Database(Settings(data_dir=Path(folder), database_url=None))
        migrate(database)
        with database.engine.connect() as connection:
            command.revision(alembic_config(connection), name, autogenerate=True, rev_id=f"{number:04}")


if __name__ == "__main__":
    write_revision(sys.argv[1])

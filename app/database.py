"""The connection to SQLite or PostgreSQL, and what all tables share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, ClassVar

from sqlalchemy import (
    JSON,
    URL,
    DateTime,
    Dialect,
    Engine,
    MetaData,
    Table,
    TypeDecorator,
    create_engine,
    event,
    func,
    select,
)
from sqlalchemy.engine import make_url
from sqlalchemy.exc import ArgumentError
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from app.settings import Settings
from app.sqlite_file import PRAGMAS, SqliteFile
from menusim.core.errors import InputError

SQLITE_FILE = "menusim.db"
SQLITE_LOCK_SECONDS = 60
CONNECT_SECONDS = 5
SCRUB_SECONDS = 5


def now() -> datetime:
    return datetime.now(UTC)


class UtcDateTime(TypeDecorator[datetime]):
    """SQLite forgets time zones, so every time is stored and returned in UTC."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        datetime: UtcDateTime,
        dict[str, Any]: JSON(none_as_null=True),
        list[Any]: JSON(none_as_null=True),
    }

    @classmethod
    def __table_cls__(cls, *args: Any, **options: Any) -> Table:
        # SQLite would otherwise give a deleted row's id to the next row, and links and caches go by id.
        return Table(*args, sqlite_autoincrement=True, **options)


class Row(Base):
    __abstract__ = True

    id: Mapped[int] = mapped_column(primary_key=True, sort_order=-2)
    created_at: Mapped[datetime] = mapped_column(default=now, sort_order=-1)


class Database:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        url = _url(settings)
        self.engine = _engine(url)
        self.file = SqliteFile(Path(url.database or "")) if url.drivername == "sqlite" else None

    @contextmanager
    def begin(self) -> Iterator[Session]:
        """One transaction, committed at the end unless there is an error."""
        actions: list[Callable[[], object]] = []
        info = {"after_commit": actions, "settings": self.settings, "file": self.file}
        with Session(self.engine, expire_on_commit=False, info=info) as session:
            yield session
            session.commit()
        for action in actions:
            action()

    @contextmanager
    def begin_briefly(self) -> Iterator[Session]:
        """If this process freezes or is cut off, PostgreSQL drops its locks, so that its job can go to another."""
        with self.begin() as session:
            if self.engine.dialect.name == "postgresql":
                patience = f"{self.settings.job_timeout_seconds}s"
                session.execute(select(func.set_config("idle_in_transaction_session_timeout", patience, True)))
            yield session

    @contextmanager
    def snapshot(self) -> Iterator[Session]:
        """For reading: every query sees the database as it was at the first."""
        with self.begin() as session:
            if self.engine.dialect.name == "sqlite":
                session.connection().exec_driver_sql("BEGIN")
            else:
                session.connection(execution_options={"isolation_level": "REPEATABLE READ"})
            yield session


def after_commit(session: Session, action: Callable[[], object]) -> None:
    session.info["after_commit"].append(action)


def commit_and_scrub(session: Session) -> bool:
    """Whether what was deleted has left SQLite's files too. If a reader still needs it, the sweep removes it later."""
    session.commit()
    file: SqliteFile | None = session.info["file"]
    return file is None or file.scrub(SCRUB_SECONDS)


def scrub_after_commit(session: Session) -> None:
    """For a deletion that nobody waits to hear of."""
    if file := session.info["file"]:
        after_commit(session, file.scrub)


def settings_of(session: Session) -> Settings:
    settings: Settings = session.info["settings"]
    return settings


def _url(settings: Settings) -> URL:
    if settings.database_url is None:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        return URL.create("sqlite", database=str(settings.data_dir.resolve() / SQLITE_FILE))
    unusable = InputError("MENUSIM_DATABASE_URL must be postgresql://user:password@host/name or sqlite:///path.")
    try:
        url = make_url(settings.database_url)
    except (ArgumentError, ValueError) as error:
        raise unusable from error
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.drivername == "sqlite" and url.database:
        return url
    raise unusable


def _engine(url: URL) -> Engine:
    # The turns that requests take are the cap. One here could deadlock a request that needs a second connection.
    pool = {"pool_size": 24, "max_overflow": -1, "hide_parameters": True}
    if url.drivername != "sqlite":
        # No prepared statements: a pooler such as PgBouncer gives each transaction another of the server's sessions.
        options = {"connect_timeout": CONNECT_SECONDS, "prepare_threshold": None}
        try:
            return create_engine(url, pool_pre_ping=True, connect_args=options, **pool)
        except ImportError as error:
            raise InputError("PostgreSQL needs its client library, libpq, on this platform. Install it.") from error
    engine = create_engine(url, connect_args={"timeout": SQLITE_LOCK_SECONDS}, **pool)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        for pragma in PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    return engine

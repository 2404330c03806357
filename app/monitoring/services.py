"""Whether the services that the app depends on answer."""

from sqlalchemy import select
from sqlalchemy.exc import DBAPIError

from app.database import Database
from app.jobs.rows import Job
from app.settings import REDIS_SECONDS

DISK_FULL = "The disk of the database is full, or nearly. Delete a study or a fit, or free other space."


def service_faults(database: Database) -> dict[str, str | None]:
    """What is wrong with each service in use, or None. The text may name hosts, so it is for admins only."""
    faults = {"database": _database_fault(database)}
    if database.file:
        faults["disk"] = DISK_FULL if database.file.is_short_of_space() else None
    if database.settings.redis_url:
        faults["redis"] = _redis_fault(database.settings.redis_url)
    return faults


def _database_fault(database: Database) -> str | None:
    try:
        with database.begin() as session:
            session.execute(select(Job.id).limit(1))
    except DBAPIError as error:
        return f"The database cannot be read: {error.orig}"
    return None


def _redis_fault(url: str) -> str | None:
    from redis import Redis, RedisError  # Most installations never need it.

    try:
        with Redis.from_url(url, socket_timeout=REDIS_SECONDS, socket_connect_timeout=REDIS_SECONDS) as redis:
            redis.ping()
    except RedisError as error:
        return f"Redis cannot be reached: {error}"
    return None

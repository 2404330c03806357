"""The app beside a connection pooler, a Redis that is encrypted or silent, and a backup that reads."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from redis import Redis
from sqlalchemy import delete, event, select

from app import database as database_module
from app.database import Database, commit_and_scrub
from app.jobs.broker import queue_name, send_job
from app.jobs.rows import Job
from app.jobs.sweep import tend_file
from app.monitoring.services import service_faults
from app.schema import migrate
from app.studies.rows import StudyRow
from tests.support.furnished import LOGIT, logit_fit
from tests.support.services import PgBouncer, TlsRedis, started
from tests.support.site import Site


def test_requests_and_jobs_work_through_pgbouncer_in_transaction_mode(postgres_settings, shared_app):
    with started(PgBouncer, postgres_settings.database_url) as pooler:
        site = Site(postgres_settings.model_copy(update={"database_url": pooler.url}), shared_app)
        migrate(site.database)
        fit = site.admin.post(f"/api/v1/studies/{site.add_study()}/fits", json={"spec": LOGIT}).json()["id"]
        site.run_jobs()

        def ask(client):
            return {client.post(f"/api/v1/fits/{fit}/simulate", json={}).status_code for _ in range(12)}

        with ThreadPoolExecutor(6) as pool:
            assert set().union(*pool.map(ask, [site.client("analyst") for _ in range(6)])) == {200}
        site.database.engine.dispose()


def test_an_encrypted_redis_gets_jobs_only_with_a_trusted_certificate_for_its_name(sqlite_site):
    with started(TlsRedis) as server, Redis.from_url(server.url) as plain:

        def accepted(host, query=""):
            url = f"rediss://{host}:{server.tls_port}/0{query}"
            sqlite_site.database.settings = sqlite_site.settings.model_copy(update={"redis_url": url})
            send_job(url, 1, "normal")
            was_sent = plain.delete(queue_name("normal")) == 1
            assert was_sent == (service_faults(sqlite_site.database)["redis"] is None)
            return was_sent

        assert not accepted("127.0.0.1")
        assert not accepted("localhost", f"?ssl_ca_certs={server.certificate}")
        assert accepted("127.0.0.1", f"?ssl_ca_certs={server.certificate}")


def test_when_redis_stops_answering_jobs_wait_and_the_simulator_works(sqlite_site, redis, caplog):
    site, study = sqlite_site, sqlite_site.add_study()
    fit = site.add_fit(study, logit_fit())
    site.database.settings = site.settings.model_copy(update={"redis_url": redis.url})
    with redis.frozen():
        jobs = [site.admin.post(f"/api/v1/studies/{study}/fits", json={"spec": LOGIT}).json()["job"] for _ in range(2)]
        assert site.admin.post(f"/api/v1/fits/{fit}/simulate", json={}).status_code == 200
        ready = site.anonymous.get("/readyz")
    assert [job["state"] for job in jobs] == ["queued", "queued"]
    assert "could not be sent to Redis" in caplog.text
    assert (ready.status_code, ready.json()["redis"]) == (200, "down")


@pytest.mark.parametrize("deleted", [StudyRow, Job], ids=["study", "fit"])
@pytest.mark.parametrize("action", ["publish", "simulate"])
def test_a_deletion_at_any_point_of_a_request_gives_404_or_409(site, deleted, action):
    """The deletion commits before each of the request's queries in turn, up to the first that takes a lock."""
    other, client, statuses, queries_left = Database(site.settings), site.analyst, [], 0

    def interfere(connection, cursor, statement, *_):
        nonlocal queries_left
        if not statement.startswith("SELECT") or " FOR " in statement:
            queries_left = float("inf")
        if (queries_left := queries_left - 1) == 0:
            with other.begin() as session:
                session.execute(delete(deleted))

    while queries_left <= 0:
        fit, queries_left = site.add_fit(site.add_study(), logit_fit()), len(statuses) + 1
        event.listen(site.database.engine, "before_cursor_execute", interfere)
        statuses.append(client.post(f"/api/v1/fits/{fit}/{action}", json={}).status_code)
        event.remove(site.database.engine, "before_cursor_execute", interfere)
    other.engine.dispose()
    assert {404, 200} <= set(statuses) <= {200, 404, 409}


def test_a_deletion_that_a_backup_holds_up_says_so_and_the_sweep_completes_it(sqlite_site, monkeypatch):
    def is_on_disk():
        return any(b"Secret study" in path.read_bytes() for path in sqlite_site.settings.data_dir.iterdir())

    monkeypatch.setattr(database_module, "SCRUB_SECONDS", 0.1)
    database = sqlite_site.database
    with database.begin() as session:
        session.add(StudyRow(name="Secret study"))
    with database.snapshot() as backup, database.begin() as session:
        backup.scalars(select(StudyRow)).all()
        session.execute(delete(StudyRow))
        assert not commit_and_scrub(session)
        assert is_on_disk()
    tend_file(database)
    assert not is_on_disk()

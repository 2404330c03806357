"""Real processes, killed and cut off in mid-work. Every job must end once, with the result of an unbroken run."""

import io
import json
import os
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from functools import cache

import httpx2
import numpy as np
import pytest
from sqlalchemy import func, select, text

from app.database import SQLITE_FILE, Base
from app.fits.rows import FitChunk
from app.jobs.broker import send_job
from app.jobs.rows import Checkpoint, Job
from app.schema import migrate
from app.settings import Settings
from menusim.models.fit_file import read_fit
from menusim.models.fitting import fit_study
from menusim.models.spec import Spec
from tests.support.furnished import LOGIT, study_files
from tests.support.processes import read_url, running
from tests.support.services import outage, wait_until
from tests.support.site import Site, small_study

# It takes a second or two, so a fault that follows its first checkpoint finds it still running.
LONG = {"burn_in": 100, "iterations": 400, "seed": 3}
# Its first chain is saved as soon, and many more follow.
LONGER = LONG | {"chains": 16}
HASTY = {"job_timeout_seconds": 4, "checkpoint_seconds": 0.1, "job_threads": 1, "log_level": "info"}


@cache
def unbroken_fit():
    return fit_study(small_study(), Spec(**LONG))


class Deployment(Site):
    """A site whose database real processes share. They all log to one file."""

    def __init__(self, settings, app, stack, folder):
        super().__init__(settings.model_copy(update=HASTY), app)
        self._stack, self._log = stack, folder / "log"
        stack.callback(self.database.engine.dispose)

    def start(self, *command):
        return self._stack.enter_context(running(self.settings, *command, stderr=self._log.open("a")))

    def start_web(self):
        self.server = self.start("serve", "--port", "0")
        self.web = httpx2.Client(base_url=read_url(self.server), headers=self.admin.headers, timeout=120)

    def fit(self, spec, study=None):
        path = f"/api/v1/studies/{study or self.add_study()}/fits"
        return self.web.post(path, json={"spec": spec}).raise_for_status().json()

    def value(self, query):
        with self.database.begin() as session:
            return session.scalar(query)

    def job(self, fit):
        return self.value(select(Job).filter_by(id=fit["job"]["id"]))

    def under_way(self, fit):
        wait_until(lambda: self.value(select(Checkpoint.id).filter_by(job_id=fit["job"]["id"])))
        return self.job(fit)

    def logged(self, fit, message):
        lines = map(json.loads, self._log.read_text().splitlines())
        return [line for line in lines if line.get("job_id") == fit["job"]["id"] and line["message"] == message]

    def assert_ends_once_as_if_unbroken(self, fit):
        wait_until(lambda: not self.job(fit).is_active)
        assert (self.job(fit).state, self.job(fit).error) == ("done", None)
        endings = wait_until(lambda: [line for line in self.logged(fit, "Job ended") if line["state"] == "done"])
        assert len(endings) == 1
        stored = read_fit(io.BytesIO(self.web.get(f"/api/v1/fits/{fit['id']}/file").content))
        assert stored.summary == unbroken_fit().summary
        np.testing.assert_equal(stored.estimate.arrays, unbroken_fit().estimate.arrays)


@pytest.fixture(scope="module")
def embedded(shared_app, tmp_path_factory):
    folder = tmp_path_factory.mktemp("embedded")
    with ExitStack() as stack:
        site = Deployment(Settings(data_dir=folder, database_url=None, redis_url=None), shared_app, stack, folder)
        migrate(site.database)
        site.start_web()
        yield site


@pytest.fixture(scope="module")
def production(shared_app, postgres, postgres_template, redis, tmp_path_factory):
    """Web, two Celery workers, PostgreSQL and Redis."""
    settings = Settings(database_url=postgres.create_database(postgres_template), redis_url=redis.url)
    with ExitStack() as stack:
        site = Deployment(settings, shared_app, stack, tmp_path_factory.mktemp("production"))
        site.start("worker")
        site.start("worker")
        site.start_web()
        yield site


@pytest.fixture(params=["embedded", "production"])
def deployment(request):
    return request.getfixturevalue(request.param)


def process_of(job):
    return int(job.worker.rpartition(":")[2])


def test_a_fit_whose_worker_is_killed_goes_on_from_its_checkpoint(deployment):
    fit = deployment.fit(LONG)
    # On Windows, any signal ends a process at once.
    os.kill(process_of(deployment.under_way(fit)), getattr(signal, "SIGKILL", signal.SIGTERM))
    deployment.assert_ends_once_as_if_unbroken(fit)
    assert deployment.logged(fit, "Going on from a checkpoint")
    assert deployment.logged(fit, "Job queued")[0]["request_id"]
    wait_until(lambda: not deployment.value(select(Checkpoint.id)))


def test_a_worker_that_wakes_after_its_job_was_given_to_another_stores_nothing(production):
    fit = production.fit(LONG)
    with frozen(production, fit):
        wait_until(lambda: production.job(fit).attempts > 1)
    wait_until(lambda: len(production.logged(fit, "Job ended")) > 1)
    production.assert_ends_once_as_if_unbroken(fit)


@contextmanager
def frozen(deployment, fit):
    process = process_of(deployment.under_way(fit))
    os.kill(process, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(process, signal.SIGCONT)


def test_a_job_that_redis_delivers_again_and_again_runs_once(production):
    fit = production.fit(LONG)
    for stage in (lambda fit: None, production.under_way, production.assert_ends_once_as_if_unbroken):
        stage(fit)
        send_job(production.settings.redis_url, fit["job"]["id"], "normal")
    later = production.fit(LOGIT)
    wait_until(lambda: production.job(later).state == "done")
    assert len(production.logged(fit, "Job started")) == 1


def test_jobs_outlast_a_restart_of_redis_that_empties_it(production, redis):
    running_fit = production.fit(LONG)
    production.under_way(running_fit)
    with outage(redis):
        waiting_fit = production.fit(LONG)
        ready = production.web.get("/readyz")
        assert (ready.status_code, ready.json()) == (200, {"database": "ok", "redis": "down"})
    production.assert_ends_once_as_if_unbroken(running_fit)
    production.assert_ends_once_as_if_unbroken(waiting_fit)


def test_a_fit_that_ends_while_postgresql_is_down_is_stored_after_the_restart(production, postgres):
    fit = production.fit(LONG)
    production.under_way(fit)
    scenarios = f"/api/v1/studies/{fit['study_id']}/scenarios"
    saved = production.web.post(scenarios, json={"name": "Plan", "content": {"customers": 5}}).json()
    with outage(postgres):
        assert production.web.get("/healthz").status_code == 200
        assert production.web.get("/readyz").status_code == 503
        assert production.web.get("/api/v1/studies").json()["error"]["status"] == 503
        wait_until(lambda: production.logged(fit, "The database failed, and the job is left for the sweep"))
    production.assert_ends_once_as_if_unbroken(fit)
    assert production.web.get("/readyz").status_code == 200
    assert production.web.get(scenarios).json()["items"] == [saved]


@pytest.mark.parametrize("action", ["cancel the job", "delete the study"])
def test_a_running_fit_stops_and_leaves_nothing(deployment, action):
    fit = deployment.fit(LONGER)
    deployment.under_way(fit)
    if action == "cancel the job":
        deployment.web.post(f"/api/v1/jobs/{fit['job']['id']}/cancel").raise_for_status()
    else:
        deployment.web.delete(f"/api/v1/studies/{fit['study_id']}").raise_for_status()
    assert [line["state"] for line in wait_until(lambda: deployment.logged(fit, "Job ended"))] == ["cancelled"]
    assert getattr(deployment.job(fit), "state", "deleted") == ("cancelled" if "cancel" in action else "deleted")
    assert deployment.value(select(FitChunk.position).filter_by(owner_id=fit["id"])) is None
    wait_until(lambda: not deployment.value(select(Checkpoint.id)))


@contextmanager
def stalled_tasks(site):
    """An import gets as far as the tasks, with the study and its respondents written. Yields a test for that."""
    with site.database.engine.connect() as connection:
        if connection.dialect.name == "postgresql":
            connection.execute(text("LOCK TABLE tasks IN SHARE MODE"))
            yield lambda: connection.scalar(text("SELECT count(*) FROM pg_locks WHERE NOT granted"))
            return
        forever = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"
        connection.execute(text(f"CREATE TRIGGER stall AFTER INSERT ON tasks BEGIN SELECT ({forever}); END"))
        yield lambda: stays_locked(site.settings.data_dir / SQLITE_FILE)
        connection.execute(text("DROP TRIGGER stall"))


def stays_locked(path):
    with closing(sqlite3.connect(path, timeout=1)) as connection:
        try:
            connection.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError:
            return True
    return False


def test_an_import_that_the_web_process_dies_in_stores_nothing(deployment):
    def row_counts():
        tables = [table for table in Base.metadata.sorted_tables if not table.name.startswith("checkpoint")]
        return {table.name: deployment.value(select(func.count()).select_from(table)) for table in tables}

    def upload():
        return deployment.web.post("/api/v1/studies", files=study_files(), data={"name": "Lunch"})

    scenarios = f"/api/v1/studies/{deployment.add_study()}/scenarios"
    saved = deployment.web.post(scenarios, json={"name": "Plan", "content": {"customers": 5}}).json()
    before = row_counts()
    with ThreadPoolExecutor(1) as pool, stalled_tasks(deployment) as is_stalled:
        request = pool.submit(upload)
        wait_until(is_stalled)
        deployment.server.kill()
        assert isinstance(request.exception(), httpx2.TransportError)
    deployment.start_web()
    assert row_counts() == before
    assert deployment.web.get(scenarios).json()["items"] == [saved]
    assert upload().status_code == 201
    assert row_counts()["tasks"] == before["tasks"] + len(small_study().tasks)

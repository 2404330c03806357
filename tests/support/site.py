"""The app in this process, on SQLite and on PostgreSQL."""

import shutil
import sqlite3
from contextlib import closing, contextmanager
from functools import cache, cached_property

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import select

from app.accounts.rows import Grant, User
from app.accounts.tokens import issue_token
from app.database import SQLITE_FILE, Database, now
from app.factory import create_app
from app.fits.lookup import published_fit
from app.fits.store import fit_file, publish_fit, queue_fit, store_results
from app.schema import migrate
from app.settings import Settings
from app.studies.rows import StudyRow
from app.studies.store import store_study
from menusim.evaluation.measures import Measures
from menusim.study.demo import demo_study
from worker.runner import next_job, run_job


@cache
def small_study():
    return demo_study(respondents=60)


class Site:
    """`admin`, `analyst`, `viewer` and `anonymous` are HTTP clients. Jobs wait until `run_jobs`."""

    def __init__(self, settings, app):
        self.settings = settings
        self.app = app
        self.database = Database(settings)

    def user(self, role, name=None):
        name = name or role
        with self.database.begin() as session:
            user = session.scalar(select(User).where(User.name == name))
            if user is None:
                session.add(user := User(email=f"{name}@example.com", name=name, role=role))
        return user

    def secret(self, kind, role, name=None):
        user = self.user(role, name)
        with self.database.begin() as session:
            return issue_token(session, kind, user)[1]

    async def serve(self, scope, receive, send):
        self.app.state.database = self.database
        await self.app(scope, receive, send)

    def client(self, role=None, name=None):
        headers = {"Authorization": f"Bearer {self.secret('api', role, name)}"} if role else {}
        return TestClient(self.serve, headers=headers, follow_redirects=False)

    admin = cached_property(lambda self: self.client("admin"))
    analyst = cached_property(lambda self: self.client("analyst"))
    viewer = cached_property(lambda self: self.client("viewer"))
    anonymous = cached_property(lambda self: self.client())

    def add_study(self, study=None, name="Café"):
        """The id of a stored study, by default a small simulated one."""
        with self.database.begin() as session:
            return store_study(session, name, study or small_study(), simulated=True).id

    def add_fit(self, study_id, fit, measures=None):
        """The id of a finished fit that was made elsewhere. The study's first is published."""
        measures = measures or Measures(rlh=0.5, parameters=1, data_used=1, seconds=fit.seconds)
        with self.database.begin() as session, fit_file(fit) as file:
            row = queue_fit(session, session.get(StudyRow, study_id), fit.spec, user=None)
            row.job.state, row.job.finished_at = "done", now()
            store_results(session, row, fit, file, measures)
            if published_fit(session, study_id) is None:
                publish_fit(session, row)
        return row.id

    def grant(self, study_id, name="viewer"):
        user = self.user("viewer", name)
        with self.database.begin() as session:
            session.add(Grant(user_id=user.id, study_id=study_id))

    def run_jobs(self):
        while job_id := next_job(self.database, ["quick", "normal", "batch"]):
            run_job(self.database, job_id)


def _migrated(settings):
    database = Database(settings)
    migrate(database)
    database.engine.dispose()
    return settings


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    return _migrated(Settings(data_dir=tmp_path_factory.mktemp("template"), database_url=None, redis_url=None))


@pytest.fixture(scope="session")
def postgres_template(postgres):
    return _migrated(Settings(database_url=postgres.create_database())).database_url.rpartition("/")[2]


@pytest.fixture(scope="session")
def shared_app(sqlite_template):
    """Building the routes is slow, so tests share one app and give it their own database."""
    return create_app(sqlite_template)


@pytest.fixture
def sqlite_settings(sqlite_template, tmp_path):
    folder = shutil.copytree(sqlite_template.data_dir, tmp_path / "menusim-data")
    return sqlite_template.model_copy(update={"data_dir": folder})


@pytest.fixture
def postgres_settings(postgres, postgres_template):
    yield Settings(database_url=(url := postgres.create_database(postgres_template)), redis_url=None)
    # Files that never reached the disk are far quicker to delete.
    postgres.drop_database(url)


@pytest.fixture(params=["sqlite", "postgres"])
def site(request):
    return request.getfixturevalue(f"{request.param}_site")


@pytest.fixture
def postgres_site(postgres_settings, shared_app):
    site = Site(postgres_settings, shared_app)
    yield site
    site.database.engine.dispose()


@pytest.fixture
def sqlite_site(sqlite_settings, shared_app):
    """For slow tests whose subject is not the database."""
    site = Site(sqlite_settings, shared_app)
    yield site
    site.database.engine.dispose()


@contextmanager
def undoing(site):
    """Yields a function that puts a SQLite site back as it is now, and says whether anything had changed."""
    path = site.settings.data_dir / SQLITE_FILE
    with closing(sqlite3.connect(path)) as database, closing(sqlite3.connect(":memory:")) as start:
        database.backup(start)
        versions = [database.execute("PRAGMA data_version").fetchone()]

        def undo():
            versions.append(database.execute("PRAGMA data_version").fetchone())
            if changed := versions[-1] != versions[-2]:
                start.backup(database)
            return changed

        yield undo

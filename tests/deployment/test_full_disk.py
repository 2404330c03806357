"""Writes that fail for lack of space."""

from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import event, func, select, text

from app.disk import OUT_OF_SPACE
from app.fits import store
from app.fits.rows import FitChunk
from tests.support.furnished import LOGIT, study_files
from tests.support.services import require

REFUSE = "BEGIN RAISE 'could not extend file: No space left on device' USING ERRCODE = 'disk_full'; END"


@contextmanager
def full_database(site):
    """SQLite is held to its present size. PostgreSQL has no such limit, so a trigger raises its error."""
    engine = site.database.engine

    def hold_size(connection, _):
        connection.execute("PRAGMA max_page_count=1")

    if engine.dialect.name == "sqlite":
        engine.dispose()
        event.listen(engine, "connect", hold_size)
        yield
        event.remove(engine, "connect", hold_size)
        engine.dispose()
        return
    with engine.begin() as connection:
        connection.execute(text(f"CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ {REFUSE} $$"))
        for table in ("tasks", "fit_chunks", "checkpoint_chunks"):
            connection.execute(text(f"CREATE TRIGGER no_space BEFORE INSERT ON {table} EXECUTE FUNCTION refuse()"))
    yield
    with engine.begin() as connection:
        connection.execute(text("DROP FUNCTION refuse CASCADE"))


def assert_failed_for_space(site, fit):
    fit = site.admin.get(f"/api/v1/fits/{fit['id']}").json()
    assert (fit["job"]["state"], fit["job"]["error"], fit["job"]["attempts"]) == ("failed", OUT_OF_SPACE, 1)
    assert (fit["published"], fit["converged"]) == (False, None)
    with site.database.begin() as session:
        assert session.scalar(select(func.count()).select_from(FitChunk)) == 0


def test_an_import_says_so_stores_nothing_and_works_once_there_is_space(site):
    client, upload = site.admin, {"files": study_files(), "data": {"name": "Lunch"}}
    with full_database(site):
        error = client.post("/api/v1/studies", **upload).json()["error"]
        assert (error["status"], error["message"]) == (507, OUT_OF_SPACE)
        assert [client.get(f"/api/v1/{things}").json()["total"] for things in ("studies", "imports")] == [0, 0]
    assert client.post("/api/v1/studies", **upload).status_code == 201


def test_a_fit_outlasts_failed_checkpoints_and_then_fails_with_the_reason(site, caplog):
    site.database.settings = site.settings.model_copy(update={"checkpoint_seconds": 1e-3})
    spec = {"burn_in": 10, "iterations": 10}
    fit = site.admin.post(f"/api/v1/studies/{site.add_study()}/fits", json={"spec": spec}).json()
    with full_database(site):
        site.run_jobs()
    assert "A checkpoint could not be saved" in caplog.text
    assert_failed_for_space(site, fit)


def test_a_fit_fails_with_the_reason_when_the_folder_for_temporary_files_is_full(sqlite_site, monkeypatch):
    require((full := Path("/dev/full")).exists(), "There is no /dev/full")
    monkeypatch.setattr(store, "scratch_file", lambda: full.open("wb", buffering=0))
    fit = sqlite_site.admin.post(f"/api/v1/studies/{sqlite_site.add_study()}/fits", json={"spec": LOGIT}).json()
    sqlite_site.run_jobs()
    assert_failed_for_space(sqlite_site, fit)

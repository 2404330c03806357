"""Writes that fail for lack of space."""

import shutil
import subprocess
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path

import pytest
from sqlalchemy import event, func, select, text

from app.blobs import write_blob
from app.disk import OUT_OF_SPACE
from app.fits import store
from app.fits.rows import FitChunk
from app.jobs.sweep import tend_file
from app.settings import MEGABYTE
from tests.support.furnished import LOGIT, study_files
from tests.support.services import require
from tests.support.site import Site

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


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mounting = ["mount", "-t", "tmpfs", "-o", "size=40m", "tmpfs", disk]
    if not shutil.which("mount") or subprocess.run(mounting, capture_output=True).returncode:
        pytest.skip("Mounting a small disk needs root on Linux")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_on_a_disk_with_no_byte_left_the_app_is_not_ready_and_deleting_a_study_frees_space(
    small_disk, sqlite_settings, shared_app
):
    folder = shutil.copytree(sqlite_settings.data_dir, small_disk / "data")
    site = Site(sqlite_settings.model_copy(update={"data_dir": folder}), shared_app)
    site.database.file.allow_shrinking()
    admin, large, kept = site.admin, site.add_study(name="Large"), site.add_study(name="Kept")
    fit = admin.post(f"/api/v1/studies/{large}/fits", json={"spec": LOGIT}).json()["id"]
    with site.database.begin() as session:
        write_blob(session, FitChunk, fit, BytesIO(b"private!" * (12 * MEGABYTE // 8)))
    site.add_study(name="Later")
    tend_file(site.database)
    assert admin.get("/readyz").status_code == 200
    with suppress(OSError):
        (small_disk / "other").write_bytes(bytes(40 * MEGABYTE))

    assert admin.patch(f"/api/v1/studies/{kept}", json={"name": "New name"}).status_code == 507
    ready = admin.get("/readyz")
    assert (ready.status_code, ready.json()) == (503, {"database": "ok", "disk": "down"})
    assert admin.delete(f"/api/v1/studies/{large}").status_code == 204
    assert not any(b"private!" in path.read_bytes() for path in folder.iterdir())
    tend_file(site.database)
    assert shutil.disk_usage(small_disk).free > 11 * MEGABYTE
    assert admin.get("/readyz").status_code == 200
    assert admin.patch(f"/api/v1/studies/{kept}", json={"name": "New name"}).status_code == 200
    site.database.engine.dispose()

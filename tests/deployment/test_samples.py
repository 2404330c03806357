"""Files that each version of the formats wrote still open. They hold simulated data."""

import json
import lzma

import pytest
from alembic import command

from app.archives.backups import back_up, restore
from app.database import SQLITE_FILE
from app.schema import alembic_config, migrate
from app.settings import Settings
from menusim.models.fit_file import FORMAT_VERSION, load_fit
from tests.support.samples import SAMPLES, shares_of
from tests.support.site import Site


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_stored_fits_forecast_what_they_did(version):
    folder = SAMPLES / f"fit-{version}"
    for name, shares in json.loads((folder / "shares.json").read_text()).items():
        assert shares_of(load_fit(folder / name)) == pytest.approx(shares, abs=1e-4), name


@pytest.mark.parametrize("revision", sorted(path.name[9:13] for path in SAMPLES.glob("database-*")))
def test_a_stored_database_migrates_and_serves_on_both_engines(revision, tmp_path, shared_app, postgres_site):
    (tmp_path / SQLITE_FILE).write_bytes(lzma.decompress((SAMPLES / f"database-{revision}.db.xz").read_bytes()))
    old = Site(Settings(data_dir=tmp_path, database_url=None, redis_url=None), shared_app)
    migrate(old.database)
    with old.database.engine.connect() as connection:
        command.check(alembic_config(connection))
    back_up(old.database, tmp_path / "backup")
    restore(postgres_site.database, tmp_path / "backup")

    for site in (old, postgres_site):
        site.run_jobs()
        client = site.admin
        assert {job["state"] for job in client.get("/api/v1/jobs").json()["items"]} == {"done"}
        pages = ["/studies/1/insights", "/designs/1", "/comparisons/1", "/api/v1/scenarios/1", "/users", "/audit"]
        pages += [f"/studies/{study}{tab}" for study in (1, 2) for tab in ("", "/simulator", "/respondents", "/fits")]
        pages += [f"/fits/{fit}" for fit in (1, 2, 3, 4)]
        assert {page: client.get(page).status_code for page in pages} == dict.fromkeys(pages, 200)
        assert site.viewer.post("/api/v1/fits/2/simulate", json={}).json()["totals"]["revenue"]["value"] > 0
    old.database.engine.dispose()

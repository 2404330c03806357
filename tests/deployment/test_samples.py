"""Files that each version of the formats wrote still open. They hold simulated data."""

import csv
import json
import lzma
import re
import tarfile

import pytest
from alembic import command
from sqlalchemy import select

from app.archives.backups import back_up, restore
from app.database import SQLITE_FILE
from app.scenarios.rows import ShareLink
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
        with site.database.begin() as session:
            shared = json.dumps(session.scalars(select(ShareLink.report)).one())
        assert '"revenue": {' in shared
        assert set(re.findall(r'"(?:cost|profit)\w*": (\w*)', shared)) == {"null"}
    old.database.engine.dispose()


@pytest.fixture(scope="module")
def first_formats(tmp_path_factory):
    """A backup, study archives, and each layout's files with its mapping and what `convert` made of them."""
    with tarfile.open(SAMPLES / "formats-1.tar.xz") as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("formats"), filter="data")
    return folder


def assert_forecasts_as_released(client):
    """Fit 1 is of the pick-one study, and fit 2 of the menu."""
    products = [
        {"name": "A", "attributes": {"brand": "Crest", "size": "M", "eco": 0, "price": 10}},
        {"name": "B", "attributes": {"brand": "Bolt", "size": "S", "eco": 1, "price": 15}, "ours": False},
        {"name": "C", "attributes": {"brand": "Bolt", "size": "M", "eco": 1, "price": 20}, "ours": False},
    ]
    market = client.post("/api/v1/fits/1/market", json={"products": products}).json()["ours"]["revenue"]
    assert [market[key] for key in ("value", "lower", "upper")] == pytest.approx([2934.83, 2310.33, 4010.13], abs=0.05)
    published = next(fit for fit in client.get("/api/v1/studies/2/fits").json()["items"] if fit["published"])
    menu = client.post(f"/api/v1/fits/{published['id']}/simulate", json={"prices": {"Latte": 4.2}}).json()
    assert menu["totals"]["revenue"]["value"] == pytest.approx(6708.53, abs=0.05)
    assert len(client.get("/api/v1/studies/2/scenarios").json()["items"]) == 1


def test_the_first_backup_format_restores(first_formats, site):
    restore(site.database, first_formats / "backup")
    assert_forecasts_as_released(site.admin)


def test_the_first_archive_format_imports(first_formats, site):
    for name in ("archive-pick-one", "archive-menu"):
        answer = site.admin.post("/api/v1/archives", files={"archive": (name, (first_formats / name).read_bytes())})
        assert answer.is_success, answer.text
    assert_forecasts_as_released(site.admin)


def test_the_first_mapping_format_reads_the_same_answers(first_formats, menusim, tmp_path):
    layouts = sorted((first_formats / "mappings").iterdir())
    assert len(layouts) == 7
    for folder in layouts:
        options = [each for path in folder.glob("*.*") if path.stem != "responses" for each in (f"--{path.stem}", path)]
        menusim("convert", folder / "responses.csv", *options, "--out", folder.name)
        for released in (folder / "converted").iterdir():
            then, now = (rows_of(path) for path in (released, tmp_path / folder.name / released.name))
            assert [{name: row[name] for name in then[0]} for row in now] == then, folder.name


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))

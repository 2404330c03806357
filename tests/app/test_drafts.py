"""Files that are sent once and checked many times, and uploads that nobody confirms."""

import json
from datetime import timedelta

import numpy as np
from sqlalchemy import update

from app.archives.backups import back_up
from app.database import now
from app.imports.rows import ImportRow, OriginalRow
from app.imports.unconfirmed import drop_expired
from tests.support.furnished import LOGIT, study_files
from tests.support.layouts import Writer, text_file
from tests.support.processes import running
from tests.support.services import wait_until
from tests.support.site import Site, small_study
from tests.support.uploads import (
    IMPORTS,
    addresses,
    confirm,
    erase,
    responses_of,
    rows_in,
    stored,
    stored_bytes,
    study_of,
)

STREET = "Lindenweg"


def files_with_streets():
    header, *rows = Writer(small_study()).tasks()
    file = text_file([[*header, "Straße"], *([*row, f"{STREET} {row[0]}"] for row in rows)])
    return study_files() | {"responses": ("wave.csv", file.data)}


def draft_of(site, files, **fields):
    return site.admin.post(f"{IMPORTS}/drafts", files=files, data=fields).raise_for_status().json()


def start_check(site, draft, **mapping):
    return site.admin.post(f"{IMPORTS}/{draft['id']}/check", files={"mapping": json.dumps(mapping).encode()})


def check(site, draft, **mapping):
    assert start_check(site, draft, **mapping).raise_for_status().json() == {"job": None}
    return site.admin.get(f"{IMPORTS}/{draft['id']}/check").json()


def test_a_draft_is_checked_again_and_keeps_no_original_once_confirmed(site, tmp_path):
    draft = draft_of(site, files_with_streets())
    url = f"{IMPORTS}/{draft['id']}"
    ticked_back = check(site, draft, variables=["Straße"])["preview"]["overview"]["variables"]
    assert [each["name"] for each in ticked_back] == ["Straße"]
    wrong = check(site, draft, weight="Gewicht")
    assert (wrong["preview"], wrong["outline"]["mapping"]["weight"]) == (None, "Gewicht")
    assert "Gewicht" in site.admin.get(f"{url}/problems.csv").text
    assert site.admin.post(f"{url}/confirm", json={}).status_code == 409
    assert check(site, draft)["problems"] == []
    back_up(site.database, tmp_path / "backup")
    assert STREET.encode() not in (tmp_path / "backup").read_bytes()
    np.testing.assert_array_equal(stored(site, confirm(site, draft)).tasks.chosen, small_study().tasks.chosen)
    assert STREET.encode() not in stored_bytes(site)
    assert start_check(site, draft).status_code == 410


def test_what_was_confirmed_is_not_stored_under_a_later_mapping(sqlite_site):
    draft = draft_of(sqlite_site, study_files())
    check(sqlite_site, draft)
    job = sqlite_site.admin.post(f"{IMPORTS}/{draft['id']}/confirm", json={}).json()
    check(sqlite_site, draft, variables=[])
    sqlite_site.run_jobs()
    assert sqlite_site.admin.get(f"/api/v1/jobs/{job['id']}").json()["state"] == "failed"
    assert stored(sqlite_site, confirm(sqlite_site, draft)).respondents.variables == {}


def test_the_sweep_drops_originals_after_an_hour_and_uploads_after_a_day(site):
    def sweep_after(**age):
        with site.database.begin() as session:
            for table in (ImportRow, OriginalRow):
                session.execute(update(table).values(created_at=now() - timedelta(**age)))
        drop_expired(site.database)
        return rows_in(site, ImportRow), STREET.encode() in stored_bytes(site)

    site.admin.post("/api/v1/studies", files=study_files()).raise_for_status()
    draft_of(site, files_with_streets())
    check(site, draft_of(site, files_with_streets()))
    assert [sweep_after(minutes=59), sweep_after(minutes=61), sweep_after(hours=25)] == [(3, 1), (2, 0), (1, 0)]


def test_imports_waves_and_erasure_on_postgres_with_redis(postgres_settings, redis, shared_app, monkeypatch):
    monkeypatch.setattr("app.imports.drafts.LARGEST_CHECKED_AT_ONCE", 0)
    site = Site(postgres_settings.model_copy(update={"redis_url": redis.url, "job_threads": 1}), shared_app)

    def done(job):
        url = f"/api/v1/jobs/{job['id']}"
        ended = wait_until(lambda: (now := site.admin.get(url).json())["finished_at"] and now)
        assert ended["state"] == "done", ended["error"]
        return ended["result"]

    def imported(files, fields, choices):
        draft = draft_of(site, files, **fields)
        done(start_check(site, draft).json()["job"])
        return done(site.admin.post(f"{IMPORTS}/{draft['id']}/confirm", json=choices).json())["study_id"]

    with running(site.settings, "worker"):
        study = imported(study_files(study_of(*addresses(range(20)))), {}, {})
        url = f"/api/v1/studies/{study}"
        imported(responses_of(study_of(*addresses(range(15, 30)))), {"study_id": study}, {"repeats": "keep-earlier"})
        assert [wave["respondents"] for wave in site.admin.get(f"{url}/waves").json()] == [20, 10]
        done(site.admin.post(f"{url}/fits", json={"spec": LOGIT}).json()["job"])
        gone = [stored(site, study).respondents.ids[at] for at in (0, 1, 25)]
        erase(site, study, *addresses([0, 25])).raise_for_status()
        fit = f"/api/v1/fits/{erase(site, study, *addresses([1])).json()['fit_id']}"
        done(site.admin.get(fit).json()["job"])
    assert site.admin.get(fit).json()["published"]
    assert not [each for each in (*gone, "@example.com,") if each.encode() in stored_bytes(site)]
    site.admin.delete(f"{url}/waves?name=2").raise_for_status()
    assert len(stored(site, study).respondents) == 18
    site.database.engine.dispose()

"""Deleted data is gone from the database's files, and not only from its pages."""

from dataclasses import replace

import numpy as np
import pytest
from sqlalchemy import select

from app.database import Base
from app.studies.store import load_answers
from tests.support.furnished import LOGIT, study_files
from tests.support.site import small_study

FORGOTTEN, OTHER = "forget-me-7f3a", "remember-me-91bc"


@pytest.fixture
def study(site):
    """The id of an uploaded and fitted study."""
    people = small_study().respondents
    answers = replace(small_study(), respondents=replace(people, ids=(FORGOTTEN, OTHER, *people.ids[2:])))
    study = site.admin.post("/api/v1/studies", files=study_files(answers), data={"name": "Lunch"}).json()["id"]
    for name in ("Published", "Other"):
        site.admin.post(f"/api/v1/studies/{study}/fits", json={"name": name, "spec": LOGIT})
    site.run_jobs()
    assert FORGOTTEN.encode() in stored_bytes(site)
    return study


def rows(site):
    with site.database.begin() as session:
        return {table.name: session.execute(select(table)).all() for table in Base.metadata.sorted_tables}


def stored_bytes(site):
    """Every row, and for SQLite the raw files too."""
    files = [] if site.settings.database_url else site.settings.data_dir.iterdir()
    values = [value for table in rows(site).values() for row in table for value in row]
    return str(values).encode() + b"".join(path.read_bytes() for path in files)


def test_deleting_a_respondent_removes_every_copy_and_fits_the_published_model_again(site, study):
    url = f"/api/v1/studies/{study}"
    new_fit = site.admin.post(f"{url}/erasures", json={"respondents": [FORGOTTEN]}).json()["fit_id"]
    assert FORGOTTEN.encode() not in stored_bytes(site)
    assert not rows(site)["upload_chunks"]
    with site.database.begin() as session:
        left, whole = load_answers(session, study), small_study()
    assert left.respondents.ids == (OTHER, *whole.respondents.ids[2:])
    np.testing.assert_array_equal(left.tasks.chosen, whole.tasks.chosen[whole.tasks.respondent > 0])

    site.run_jobs()
    fits = site.admin.get(f"{url}/fits").json()["items"]
    assert [(fit["id"], fit["name"], fit["published"]) for fit in fits] == [(new_fit, "Published", True)]
    assert fits[0]["respondents"] == len(left.for_estimation().respondents)
    assert site.admin.get(f"/studies/{study}").status_code == 200


def test_a_mistaken_erasure_deletes_nothing(site, study):
    before = rows(site)
    for ids in ([FORGOTTEN, "nobody"], [FORGOTTEN, OTHER, *small_study().respondents.ids[2:]]):
        error = site.admin.post(f"/api/v1/studies/{study}/erasures", json={"respondents": ids}).json()["error"]
        assert (error["status"], error["problems"][0]["field"]) == (422, "respondents")
    assert rows(site) == before


def test_deleting_a_study_leaves_only_its_entries_in_the_audit_log(site, study):
    site.admin.delete(f"/api/v1/studies/{study}").raise_for_status()
    assert {name for name, left in rows(site).items() if left} == {"users", "tokens", "audit_entries"}
    assert FORGOTTEN.encode() not in stored_bytes(site)
    entries = site.admin.get(f"/api/v1/audit?study_id={study}").json()["items"]
    assert [entry["action"] for entry in entries] == ["study.deleted", "fit.published", "study.imported"]
    assert {(entry["actor"], entry["study_name"]) for entry in entries} == {("admin@example.com", "Lunch")}
    assert "Study deleted" in site.admin.get("/audit").text

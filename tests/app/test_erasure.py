"""Deleted data is gone from the database's files, and not only from its pages."""

import json
from dataclasses import replace

import numpy as np
import pytest
from sqlalchemy import select

from app.jobs.sweep import tend_file
from app.studies.rows import StudyRow
from app.studies.store import load_answers
from tests.support.furnished import LOGIT, study_files
from tests.support.site import small_study
from tests.support.uploads import IMPORTS, addresses, all_rows, erase, stored, stored_bytes, study_of, upload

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


def test_deleting_a_respondent_removes_every_copy_and_fits_the_published_model_again(site, study):
    url = f"/api/v1/studies/{study}"
    new_fit = site.admin.post(f"{url}/erasures", json={"respondents": [FORGOTTEN]}).json()["fit_id"]
    assert FORGOTTEN.encode() not in stored_bytes(site)
    assert not all_rows(site)["upload_chunks"]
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
    before = all_rows(site)
    for ids in ([FORGOTTEN, "nobody"], [FORGOTTEN, OTHER, *small_study().respondents.ids[2:]]):
        error = site.admin.post(f"/api/v1/studies/{study}/erasures", json={"respondents": ids}).json()["error"]
        assert (error["status"], error["problems"][0]["field"]) == (422, "respondents")
    assert all_rows(site) == before


def test_deleting_a_study_leaves_only_its_entries_in_the_audit_log(site, study):
    site.admin.delete(f"/api/v1/studies/{study}").raise_for_status()
    assert {name for name, left in all_rows(site).items() if left} == {"users", "tokens", "audit_entries"}
    assert FORGOTTEN.encode() not in stored_bytes(site)
    entries = site.admin.get(f"/api/v1/audit?study_id={study}").json()["items"]
    assert [entry["action"] for entry in entries] == ["study.deleted", "fit.published", "study.imported"]
    assert {(entry["actor"], entry["study_name"]) for entry in entries} == {("admin@example.com", "Lunch")}
    assert "Study deleted" in site.admin.get("/audit").text


def unconfirmed(site):
    return [each["id"] for each in site.admin.get(f"{IMPORTS}?confirmed=false").json()["items"]]


@pytest.mark.parametrize("deleted", ["respondent", "study"])
def test_abandoned_uploads_that_hold_the_respondent_go_too(site, deleted):
    files, others = study_files(study_of(FORGOTTEN, OTHER, "third")), study_files(study_of("a1", "a2"))
    for route in (IMPORTS, f"{IMPORTS}/drafts"):
        site.admin.post(route, files=files).raise_for_status()
    unrelated = site.admin.post(IMPORTS, files=others).json()["id"]
    study = upload(site, files)["id"]
    assert len(unconfirmed(site)) == site.admin.get("/studies").text.count("data-discard") == 3
    answer = erase(site, study, FORGOTTEN) if deleted == "respondent" else site.admin.delete(f"/api/v1/studies/{study}")
    assert (answer.is_success, unconfirmed(site)) == (True, [unrelated])
    assert FORGOTTEN.encode() not in stored_bytes(site)


def test_a_hashed_respondent_is_erased_by_either_id_from_every_wave(sqlite_site):
    files = study_files(study_of(*addresses(range(5))))
    study = upload(sqlite_site, files)["id"]
    ids = stored(sqlite_site, study).respondents.ids
    upload(sqlite_site, files, study_id=study, repeats="different-people")
    for given in (["P0@example.com ", "p1@example.com"], [ids[2]]):
        sqlite_site.admin.post(IMPORTS, files=files).raise_for_status()
        erase(sqlite_site, study, *given).raise_for_status()
        assert not unconfirmed(sqlite_site)
    assert stored(sqlite_site, study).respondents.ids == (*ids[3:], *(f"{each} (wave 2)" for each in ids[3:]))


def test_someone_who_is_only_in_the_stored_file_can_be_erased(sqlite_site):
    mapping = json.dumps({"leave_out": {"respondent": [FORGOTTEN]}})
    study = upload(sqlite_site, study_files(study_of(FORGOTTEN, OTHER, "third")), mapping=mapping)["id"]
    erase(sqlite_site, study, FORGOTTEN).raise_for_status()
    assert FORGOTTEN.encode() not in stored_bytes(sqlite_site)
    assert stored(sqlite_site, study).respondents.ids == (OTHER, "third")


def test_a_second_erasure_keeps_the_refit_even_if_that_was_cancelled(site, study):
    url = f"/api/v1/studies/{study}"
    spec = next(fit["spec"] for fit in site.admin.get(f"{url}/fits").json()["items"] if fit["published"])
    erase(site, study, FORGOTTEN)
    refit = site.admin.get(f"/api/v1/fits/{erase(site, study, OTHER).json()['fit_id']}").json()
    site.grant(study)
    assert "as soon as the fit is done" in site.viewer.get(f"/studies/{study}/simulator").text
    site.admin.post(f"/api/v1/jobs/{refit['job']['id']}/cancel")
    erase(site, study, small_study().respondents.ids[2])
    site.run_jobs()
    fits = site.admin.get(f"{url}/fits").json()["items"]
    assert [(fit["name"], fit["published"], fit["spec"]) for fit in fits] == [("Published", True, spec)]


def test_erasure_is_not_complete_while_a_backup_reads(sqlite_site):
    study = upload(sqlite_site, study_files(study_of(FORGOTTEN, OTHER)))["id"]
    with sqlite_site.database.snapshot() as backup:
        backup.scalar(select(StudyRow.id))
        answer = erase(sqlite_site, study, FORGOTTEN)
        assert (answer.status_code, answer.json()["is_complete"]) == (202, False)
    tend_file(sqlite_site.database)
    assert FORGOTTEN.encode() not in stored_bytes(sqlite_site)

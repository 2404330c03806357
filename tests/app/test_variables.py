"""Deleting respondent variables from a stored study."""

import json
from dataclasses import replace

import pytest

from menusim.models.fitting import fit_study
from menusim.models.spec import Spec
from tests.support.furnished import LOGIT, study_files
from tests.support.uploads import IMPORTS, all_rows, responses_of, stored, stored_bytes, study_of, upload

PHONE = "+49 170 55512"


def with_phones(numbers):
    study = study_of(*(f"r{number}" for number in numbers))
    variables = {
        "Mobile": tuple(f"{PHONE}{number:02}" for number in numbers),
        "clinic": tuple(f"clinic-{number % 2}" for number in numbers),
        "area": tuple("NS"[number % 4 // 2] for number in numbers),
    }
    return study.with_answers(replace(study.respondents, variables=variables), study.tasks)


@pytest.fixture
def url(site):
    answers = with_phones(range(40))
    mapping = json.dumps({"variables": list(answers.respondents.variables)})
    study = upload(site, study_files(answers), mapping=mapping)["id"]
    site.add_fit(study, fit_study(stored(site, study), Spec(**LOGIT)))
    return f"/api/v1/studies/{study}"


def delete(site, url, *names):
    return site.admin.post(f"{url}/variables/erasures", json={"variables": names})


def test_a_deleted_variable_is_nowhere_and_does_not_come_back(site, url):
    listed = {each["name"]: each["personal"] for each in site.admin.get(f"{url}/variables").json()}
    assert listed == {"Mobile": "it holds phone numbers", "clinic": None, "area": None}
    segment = {"segment": {"clinic": ["clinic-1"]}}
    site.admin.post("/api/v1/fits/1/links", json={"name": "One clinic", "content": segment}).raise_for_status()
    site.admin.post("/api/v1/fits/1/links", json={"name": "Everyone", "content": {}}).raise_for_status()
    site.admin.post("/api/v1/fits/1/optimize/reach", json=segment | {"count": 2}).raise_for_status()
    site.admin.post(IMPORTS, files=study_files(with_phones(range(40)))).raise_for_status()
    before = site.admin.post("/api/v1/fits/1/simulate", json={"segment": {"area": ["N"]}}).json()

    assert delete(site, url, "Mobile", "clinic").status_code == 204
    assert PHONE.encode() not in stored_bytes(site)
    assert b"clinic-1" not in stored_bytes(site)
    assert list(site.admin.get("/api/v1/fits/1/simulator").json()["variables"]) == ["area"]
    assert site.admin.post("/api/v1/fits/1/simulate", json={"segment": {"area": ["N"]}}).json() == before
    assert [link["name"] for link in site.admin.get(f"{url}/links").json()["items"]] == ["Everyone"]

    upload(site, responses_of(with_phones(range(40, 80))), study_id=1)
    assert set(stored(site, 1).respondents.variables) == {"area", "wave"}
    assert PHONE.encode() not in stored_bytes(site)


def test_a_variable_that_is_in_use_stays(site, url):
    site.admin.post(f"{url}/scenarios", json={"name": "North", "content": {"segment": {"area": ["N"]}}})
    fit = site.admin.post(f"{url}/fits", json={"name": "By clinic", "spec": {"covariates": ["Clinic"]}}).json()
    assert delete(site, url, "Mobile").status_code == 409
    site.admin.post(f"/api/v1/jobs/{fit['job']['id']}/cancel")
    before = all_rows(site)
    for name, cause in (("area", "scenario 'North'"), ("clinic", "fit 'By clinic'"), ("age", "no variable 'age'")):
        assert cause in delete(site, url, "Mobile", name).text
    assert all_rows(site) == before

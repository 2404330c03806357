import csv
import io

import numpy as np
import openpyxl
import pytest
from sqlalchemy import func, select

from app.fits import cache
from app.fits.form import form_fields
from app.fits.rows import FitChunk, FitRow
from menusim.evaluation.measures import measure
from menusim.evaluation.prediction import predict
from menusim.models.fit_file import read_fit
from menusim.models.fitting import fit_study
from menusim.models.spec import Spec, needs
from tests.support.furnished import LOGIT
from tests.support.site import small_study
from tests.support.study_files import write_study
from worker.work import Work

TOO_SHORT = {"burn_in": 10, "iterations": 10, "seed": 7}


@pytest.fixture(scope="module")
def logit_fit():
    return fit_study(small_study(), Spec(**LOGIT))


def start(site, study_id, spec, **fields):
    return site.analyst.post(f"/api/v1/studies/{study_id}/fits", json={"spec": spec} | fields)


def test_a_fit_through_the_queue_equals_the_librarys_and_publishes_itself(site, logit_fit):
    queued = start(site, site.add_study(), LOGIT, name="=First <fit>").json()
    url = f"/api/v1/fits/{queued['id']}"
    assert site.analyst.get(f"{url}/summary").status_code == site.analyst.post(f"{url}/publish").status_code == 409
    assert "data-job=" in site.analyst.get(f"/fits/{queued['id']}").text
    site.run_jobs()

    fit = site.analyst.get(url).json()
    assert (fit["job"]["state"], fit["published"], fit["data_digest"]) == ("done", True, logit_fit.data_digest)
    assert site.analyst.get(f"{url}/summary").json()["log_likelihood"] == logit_fit.summary.log_likelihood
    assert site.analyst.get(f"{url}/measures").json()["mae"] == measure(logit_fit, small_study()).mae
    assert read_fit(io.BytesIO(site.analyst.get(f"{url}/file").content)).summary == logit_fit.summary
    assert "=First &lt;fit&gt;" in site.analyst.get(f"/fits/{fit['id']}").text


def test_a_fit_records_the_cleaning_of_its_day_and_warns_if_it_has_not_converged(sqlite_site):
    client, study = sqlite_site.analyst, sqlite_site.add_study()
    cleaning = f"/api/v1/studies/{study}/selection"
    client.put(cleaning, json={"speeder_fraction": 0.4}).raise_for_status()
    fit = start(sqlite_site, study, TOO_SHORT | {"selection": {"hold_out_tasks": 1}}).json()
    client.put(cleaning, json={})
    sqlite_site.run_jobs()

    url = f"/api/v1/fits/{fit['id']}"
    spec = read_fit(io.BytesIO(client.get(f"{url}/file").content)).spec
    assert (spec.seed, spec.selection.speeder_fraction, spec.selection.hold_out_tasks) == (7, 0.4, 1)
    assert not client.get(url).json()["published"]
    assert client.post(f"{url}/publish").json()["published"]
    for page in (f"/fits/{fit['id']}", f"/studies/{study}/fits", f"/studies/{study}/simulator"):
        assert "not converged" in client.get(page).text.lower()
    assert "not%20converged" in client.get(f"{url}/coefficients.csv").headers["content-disposition"]
    name = client.get(f"{url}/summary").json()["diagnostics"][0]["name"]
    assert len(client.get(f"{url}/trace", params={"name": name}).json()["chains"]) == 2
    assert client.get(f"{url}/trace", params={"name": "missing"}).status_code == 404


@pytest.mark.parametrize(
    ("spec", "field"), [({"covariates": ["shoe size"]}, "spec.covariates"), ({"price": "piecewise"}, "spec.price")]
)
def test_a_fit_that_cannot_run_is_not_queued(sqlite_site, spec, field):
    response = start(sqlite_site, sqlite_site.add_study(), spec)
    assert (response.status_code, response.json()["error"]["problems"][0]["field"]) == (422, field)
    assert sqlite_site.admin.get("/api/v1/jobs").json()["total"] == 0


def test_a_fit_can_be_cancelled_at_each_stage(sqlite_site, monkeypatch):
    study, stages, report = sqlite_site.add_study(), {}, Work._report

    def state_if_cancelled_at(last_stage):
        def report_and_cancel(work, fraction, stage):
            stages[stage] = None
            if stage == last_stage:
                sqlite_site.admin.post(f"/api/v1/jobs/{work.job.id}/cancel")
                work._beat()
            report(work, fraction, stage)

        monkeypatch.setattr(Work, "_report", report_and_cancel)
        url = f"/api/v1/fits/{start(sqlite_site, study, TOO_SHORT).json()['id']}"
        sqlite_site.run_jobs()
        fit = sqlite_site.analyst.get(url).json()
        return fit["job"]["state"], sqlite_site.analyst.get(f"{url}/file").status_code

    assert state_if_cancelled_at(None) == ("done", 200)
    assert len(stages) >= 3
    assert {state_if_cancelled_at(stage) for stage in list(stages)} == {("cancelled", 409)}


def test_a_viewer_gets_the_published_fit_of_a_granted_study_and_nothing_more(site, logit_fit):
    study = site.add_study()
    first, second = site.add_fit(study, logit_fit), site.add_fit(study, logit_fit)

    def seen():
        return [fit for fit in (first, second) if site.viewer.get(f"/api/v1/fits/{fit}").status_code == 200]

    assert seen() == []
    site.grant(study)
    assert seen() == [first]
    assert site.analyst.post(f"/api/v1/fits/{second}/publish").json()["published"]
    assert seen() == [fit["id"] for fit in site.viewer.get(f"/api/v1/studies/{study}/fits").json()["items"]] == [second]
    url = f"/api/v1/fits/{second}"
    refused = [site.viewer.get(f"{url}/{part}") for part in ("file", "utilities.csv", "summary")]
    refused += [site.viewer.post(f"{url}/publish"), site.viewer.delete(url), site.viewer.get(f"/fits/{second}")]
    refused += [site.viewer.post(f"/api/v1/studies/{study}/fits"), site.viewer.post(f"{url}/predictions")]
    assert {response.status_code for response in refused} == {403}


def test_deleting_a_fit_removes_its_file_and_its_waiting_job(site, logit_fit):
    study = site.add_study()
    for fit in (site.add_fit(study, logit_fit), start(site, study, LOGIT).json()["id"]):
        assert site.analyst.delete(f"/api/v1/fits/{fit}").status_code == 204
    assert site.admin.get("/api/v1/jobs").json()["total"] == 0
    with site.database.begin() as session:
        assert session.scalar(select(func.count()).select_from(FitChunk)) == 0


def test_exports_and_predictions_hold_the_fits_numbers(sqlite_site, logit_fit, tmp_path):
    client, url = sqlite_site.analyst, f"/api/v1/fits/{sqlite_site.add_fit(sqlite_site.add_study(), logit_fit)}"

    def column(response, name):
        return [float(row[name]) for row in csv.DictReader(io.StringIO(response.content.decode("utf-8-sig")))]

    means = [each.mean for each in logit_fit.summary.coefficients]
    assert column(client.get(f"{url}/coefficients.csv"), "mean") == means
    utilities = openpyxl.load_workbook(io.BytesIO(client.get(f"{url}/utilities.xlsx").content)).active
    assert tuple(cell.value for cell in utilities["A"][1:]) == logit_fit.respondents.ids

    files = {"responses": write_study(small_study(), tmp_path)[0].read_bytes()}
    expected = predict(logit_fit, small_study())
    answer = client.post(f"{url}/predictions", files=files).json()
    assert answer["items"] == list(logit_fit.menu.names)
    np.testing.assert_allclose([task["probabilities"] for task in answer["tasks"]], expected, atol=1e-6)
    as_csv = client.post(f"{url}/predictions?format=csv", files=files)
    assert sum(column(as_csv, "probability")) == pytest.approx(expected.sum(), rel=1e-5)
    error = client.post(f"{url}/predictions", files={"responses": ("mine.csv", b"a,b\n1,2\n")}).json()["error"]
    assert (error["status"], error["problems"][0]["file"]) == (422, "mine.csv")


def test_the_cache_keeps_the_fits_last_used_within_its_limit(sqlite_site, logit_fit, monkeypatch):
    monkeypatch.setattr(cache, "_size", lambda fit: 0.4 * sqlite_site.settings.fit_cache_mb * 2**20)
    study = sqlite_site.add_study()
    ids = [sqlite_site.add_fit(study, logit_fit) for _ in range(3)]
    with sqlite_site.database.begin() as session:
        loaded = [cache.loaded_fit(session, session.get(FitRow, ids[index])) for index in (0, 1, 0, 2, 0, 1)]
    assert loaded[0] is loaded[2] is loaded[4]
    assert loaded[1] is not loaded[5]


def test_the_form_has_every_option():
    of_pick_one = {name for name in Spec.model_fields if needs(name).get("model") == ["profiles"]}
    assert {field.name for field in form_fields()} == set(Spec.model_fields) - {"selection"} - of_pick_one
    assert {field.type for field in form_fields() if not field.choices} <= {"integer", "number", "array"}


def test_the_list_of_studies_leads_to_a_running_fit_and_not_to_a_second_one(site):
    study = site.add_study()
    assert "Fit and publish" in site.analyst.get("/studies").text
    site.analyst.post(f"/api/v1/studies/{study}/fits").raise_for_status()
    assert f'<a href="/studies/{study}/simulator">Being fitted' in site.analyst.get("/studies").text

import json
import logging

import pytest
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families

from app.jobs import api as jobs_api
from app.logs import JsonFormatter
from tests.support.furnished import LOGIT

METRICS_TOKEN = "a token for the metrics alone"


@pytest.fixture
def log_lines(caplog):
    caplog.handler.setFormatter(JsonFormatter())
    caplog.set_level(logging.INFO, "app")
    caplog.set_level(logging.INFO, "worker")
    yield lambda: [json.loads(line) for line in caplog.text.splitlines()]
    caplog.handler.setFormatter(None)


def test_the_log_leads_from_a_request_to_its_job_and_holds_no_secret(sqlite_site, log_lines):
    url = f"/api/v1/studies/{sqlite_site.add_study()}/fits"
    response = sqlite_site.analyst.post(url, json={"spec": LOGIT}, headers={"X-Request-ID": "from-the-proxy"})
    sqlite_site.run_jobs()
    other = sqlite_site.anonymous.get("/password/the-secret", headers={"X-Request-ID": 'not "an" id'})

    job, user = response.json()["job"]["id"], sqlite_site.user("analyst").id
    assert [(line["message"], line.get("request_id"), line.get("job_id")) for line in log_lines()] == [
        ("Job queued", "from-the-proxy", job),
        ("Request answered", "from-the-proxy", None),
        ("Job started", None, job),
        ("Job ended", None, job),
        ("Request answered", other.headers["X-Request-ID"], None),
    ]
    assert [(line["route"], line["status"], line.get("user_id")) for line in log_lines() if "route" in line] == [
        ("POST /api/v1/studies/{study_id}/fits", 202, user),
        ("GET /password/{secret}", 404, None),
    ]
    assert "the-secret" not in str(log_lines())
    assert other.headers["X-Request-ID"].isalnum()


def test_a_crash_gives_the_requests_id_and_nothing_of_the_cause(sqlite_site, monkeypatch):
    monkeypatch.setattr(jobs_api, "visible_jobs", lambda user: {}["private"])
    client = TestClient(sqlite_site.serve, headers=sqlite_site.admin.headers, raise_server_exceptions=False)
    error = client.get("/api/v1/jobs", headers={"X-Request-ID": "from-the-proxy"}).json()["error"]
    assert error["status"] == 500
    assert "from-the-proxy" in error["message"]
    assert "private" not in error["message"]


def test_metrics_count_requests_and_jobs_for_an_admin_or_their_own_token(site):
    site.database.settings = site.settings.model_copy(update={"metrics_token": METRICS_TOKEN})
    prometheus = {"Authorization": f"Bearer {METRICS_TOKEN}"}

    def value(name, **labels):
        families = text_string_to_metric_families(site.anonymous.get("/metrics", headers=prometheus).text)
        samples = [sample for family in families for sample in family.samples]
        return sum(sample.value for sample in samples if (sample.name, sample.labels) == (name, labels))

    route = "POST /api/v1/studies/{study_id}/fits"
    before = value("menusim_requests_total", route=route, status="202")
    site.analyst.post(f"/api/v1/studies/{site.add_study()}/fits", json={"spec": LOGIT})
    assert value("menusim_requests_total", route=route, status="202") == before + 1
    assert value("menusim_request_seconds_sum", route=route) > 0
    assert (value("menusim_jobs", state="queued"), value("menusim_jobs", state="done")) == (1, 0)
    assert value("menusim_longest_wait_seconds", lane="normal") > value("menusim_longest_wait_seconds", lane="quick")
    assert [client.get("/metrics").status_code for client in (site.admin, site.analyst)] == [200, 401]
    assert site.anonymous.get("/api/v1/studies", headers=prometheus).status_code == 401

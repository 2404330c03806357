"""What holds for every route."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from app.jobs import api as jobs_api
from app.jobs.queue import queue_job
from app.settings import MEGABYTE
from app.web.security import MAX_BODY_MB
from app.web.turns import MAX_AT_ONCE, MAX_AT_ONCE_OF_CALLER
from tests.support.services import wait_until


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Sec-Fetch-Site": "same-origin"}, 201),
        ({"Origin": "http://testserver"}, 201),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Origin": "http://testserver:81"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_the_cookie_changes_things_only_from_our_own_pages(sqlite_site, headers, status):
    browser = sqlite_site.anonymous
    browser.cookies["menusim_session"] = sqlite_site.secret("session", "viewer")
    assert browser.post("/api/v1/me/tokens", json={"name": "A"}, headers=headers).status_code == status


def test_pages_forbid_inline_code_framing_and_caching(sqlite_site):
    for path in ("/sign-in", "/missing"):
        headers = sqlite_site.anonymous.get(path).headers
        policy = headers["content-security-policy"]
        assert {"default-src 'self'", "frame-ancestors 'none'"} <= set(policy.split("; "))
        assert "unsafe" not in policy
        assert headers["cache-control"] == "no-store"


def test_errors_have_one_shape(site):
    def error(response):
        assert set(response.json()["error"]) == {"status", "message", "problems"}
        return response.status_code, [problem["field"] for problem in response.json()["error"]["problems"]]

    tokens, as_json = "/api/v1/me/tokens", {"Content-Type": "application/json"}
    assert error(site.admin.get("/api/v1/missing")) == (404, [])
    assert error(site.admin.put("/api/v1/jobs")) == (405, [])
    assert error(site.viewer.get("/api/v1/users")) == (403, [])
    assert error(site.admin.get(f"/api/v1/jobs/{10**30}")) == (422, ["job_id"])
    assert error(site.admin.post(tokens, json={"name": " ", "dyas": 1})) == (422, ["name", "dyas"])
    assert error(site.admin.post(tokens, json={"name": "a\0b"})) == (422, ["name"])
    assert error(site.admin.post(tokens, content="{", headers=as_json)) == (422, [None])
    erasures = f"/api/v1/studies/{site.add_study()}/erasures"
    assert error(site.admin.post(erasures, content=r'{"respondents": ["\ud800"]}', headers=as_json)) == (422, [None])
    assert site.admin.get(tokens, headers=as_json).status_code == 200
    assert error(site.admin.post(tokens, content=b" " * (MAX_BODY_MB * MEGABYTE + 1), headers=as_json)) == (413, [])


def test_only_a_signed_in_analyst_may_send_a_large_upload(sqlite_site):
    files = {"responses": ("large.csv", b" " * (MAX_BODY_MB * MEGABYTE))}
    clients = sqlite_site.anonymous, sqlite_site.viewer, sqlite_site.analyst
    assert [client.post("/api/v1/missing", files=files).status_code for client in clients] == [401, 413, 404]


def test_lists_come_a_page_at_a_time(site):
    with site.database.begin() as session:
        for title in "abcde":
            queue_job(session, "fit", {}, title=title, user=None)
    page = site.admin.get("/api/v1/jobs?limit=2&offset=1").json()
    assert ([job["title"] for job in page["items"]], page["total"]) == (["d", "c"], 5)
    assert "offset=3" in site.admin.get("/jobs?limit=2&offset=1").text
    assert site.admin.get("/api/v1/jobs?limit=501").status_code == 422


@pytest.mark.parametrize(("callers", "most"), [(1, MAX_AT_ONCE_OF_CALLER), (50, MAX_AT_ONCE)])
def test_slow_requests_take_turns_and_one_caller_leaves_room_for_others(sqlite_site, monkeypatch, callers, most):
    names = [*(f"user{at % callers}" for at in range(50)), "other"]
    tokens = [{"Authorization": f"Bearer {sqlite_site.secret('api', 'analyst', name)}"} for name in names]
    inside, go_on, list_jobs = [], Event(), jobs_api.visible_jobs

    def slowly(user):
        inside.append(user)
        go_on.wait()
        return list_jobs(user)

    monkeypatch.setattr(jobs_api, "visible_jobs", slowly)
    with sqlite_site.anonymous as client, ThreadPoolExecutor(50) as pool:
        requests = [pool.submit(client.get, "/api/v1/jobs", headers=token) for token in tokens[:-1]]
        try:
            wait_until(lambda: len(inside) >= most)
            assert client.get("/api/v1/me" if callers == 1 else "/readyz", headers=tokens[-1]).status_code == 200
            assert len(inside) == most
        finally:
            go_on.set()
        assert {request.result().status_code for request in requests} == {200}

"""Long requests beside what-ifs. Events order the steps, so nothing here depends on the machine's speed."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event, Thread
from types import SimpleNamespace

import httpx2
import pytest
import uvicorn

from app.jobs import crowding
from app.simulator import api as simulator_api
from app.simulator.subjects import MenuSubject
from app.web import pacing, turns
from menusim.core.errors import Cancelled
from menusim.core.running import Run
from tests.support.services import PATIENCE_SECONDS, wait_until

WHAT_IF, BATCH = "/api/v1/fits/1/simulate", "/api/v1/fits/1/simulate/batch"
SCENARIOS = {"scenarios": {"Dearer": {"Latte": 4.2}}}


@pytest.fixture
def client(furnish, sqlite_site):
    """Of a server in this process, since the usual test client neither hangs up nor streams."""
    site = furnish(sqlite_site)
    server = uvicorn.Server(uvicorn.Config(site.serve, interface="asgi3", lifespan="off", log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (thread := Thread(target=server.run, args=([listener],))).start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        with httpx2.Client(base_url=url, headers=site.viewer.headers, timeout=PATIENCE_SECONDS) as client:
            yield client
        server.should_exit = True
        thread.join()


def hold(monkeypatch, owner, name):
    """Makes a function wait, and report progress, until it is let go. Returns the events of its three stages."""
    began, go_on, stopped, function = Event(), Event(), Event(), getattr(owner, name)

    def held(*arguments, **options):
        began.set()
        try:
            wait_until(lambda: Run().progress(0.25, "Forecasting") or go_on.is_set())
        except Cancelled:
            stopped.set()
            raise
        return function(*arguments, **options)

    monkeypatch.setattr(owner, name, held)
    return began, go_on, stopped


def test_a_batch_waits_while_a_what_if_is_in_progress(client, monkeypatch):
    monkeypatch.setattr(pacing, "PAUSE_SECONDS", PATIENCE_SECONDS)
    monkeypatch.setattr(turns, "SECONDS_IN_FRONT", PATIENCE_SECONDS)
    began, go_on, _ = hold(monkeypatch, MenuSubject, "forecast")
    with ThreadPoolExecutor(2) as pool:
        what_if = pool.submit(client.post, WHAT_IF, json={})
        wait_until(began.is_set)
        batch = pool.submit(client.post, BATCH, json=SCENARIOS)
        wait_until(pacing.right_of_way._queue.locked)
        assert not batch.done()
        go_on.set()
    assert what_if.result().status_code == batch.result().status_code == 200


def test_what_ifs_that_take_long_lose_their_place_in_front(client, monkeypatch):
    monkeypatch.setattr(pacing, "PAUSE_SECONDS", PATIENCE_SECONDS)
    began, go_on, _ = hold(monkeypatch, MenuSubject, "forecast")
    with ThreadPoolExecutor(1) as pool:
        what_if = pool.submit(client.post, WHAT_IF, json={})
        wait_until(began.is_set)
        assert client.post(BATCH, json=SCENARIOS).status_code == 200
        go_on.set()
    assert what_if.result().status_code == 200


def test_jobs_pause_while_a_what_if_has_to_queue_but_never_stop(client, monkeypatch, tmp_path):
    monkeypatch.setattr(crowding, "_marker", lambda: tmp_path / "crowded")
    monkeypatch.setattr(crowding, "CROWDED_SECONDS", 10 * PATIENCE_SECONDS)
    monkeypatch.setattr(turns, "MAX_IN_FRONT", 1)
    monkeypatch.setattr(turns, "SECONDS_IN_FRONT", PATIENCE_SECONDS)
    began, go_on, _ = hold(monkeypatch, MenuSubject, "forecast")
    with ThreadPoolExecutor(2) as pool:
        pool.submit(client.post, WHAT_IF, json={})
        wait_until(began.is_set)
        assert not crowding.is_crowded()
        pool.submit(client.post, WHAT_IF, json={})
        wait_until(crowding.is_crowded)
        go_on.set()
    job = crowding.Courtesy()
    job.give_way()
    time.sleep(0.01)
    start = time.monotonic()
    job.give_way()
    assert time.monotonic() - start >= 0.009 * crowding.LONGEST_PAUSE_RATIO


def test_long_requests_work_in_shifts_and_a_short_one_never_waits(monkeypatch):
    clock = SimpleNamespace(now=0.0, slept=[])
    monkeypatch.setattr(pacing, "time", SimpleNamespace(monotonic=lambda: clock.now, sleep=clock.slept.append))
    monkeypatch.setattr(pacing, "SHIFT_SECONDS", 1.0)
    rota, long, short = pacing.Rota(), [pacing.Pace() for _ in range(3)], pacing.Pace()
    for clock.now in (0.0, 0.5, 1.5):
        for request in long:
            rota.wait(request)
    rota.wait(short)
    assert clock.slept == [1.0, 2.0]


def test_a_what_if_does_not_wait_for_the_turns_that_batches_hold(client, monkeypatch):
    monkeypatch.setattr(turns, "MAX_AT_ONCE", 1)
    began, go_on, _ = hold(monkeypatch, simulator_api, "simulate_many")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(client.post, BATCH, json=SCENARIOS)
        wait_until(began.is_set)
        assert client.post(WHAT_IF, json={}).status_code == 200
        go_on.set()


def test_a_slow_request_reports_progress_before_its_usual_answer_and_stops_if_its_caller_leaves(client, monkeypatch):
    accept = {"Accept": pacing.PROGRESS_TYPE}
    usual = client.post(BATCH, json=SCENARIOS).json()
    _, go_on, stopped = hold(monkeypatch, simulator_api, "simulate_many")
    monkeypatch.setattr(pacing, "PROGRESS_SECONDS", 0.01)

    def last_line(question):
        with client.stream("POST", BATCH, json=question, headers=accept) as response:
            lines = map(json.loads, response.iter_lines())
            assert next(lines) == {"progress": 0.25, "stage": "Forecasting"}
            go_on.set()
            *_, last = lines
        go_on.clear()
        return last

    assert last_line(SCENARIOS) == usual
    assert last_line({"scenarios": {"Unknown": {"Tea": 1}}})["error"]["status"] == 422
    with client.stream("POST", BATCH, json=SCENARIOS, headers=accept):
        assert not stopped.is_set()
    wait_until(stopped.is_set)

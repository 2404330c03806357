from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import delete, select, update
from sqlalchemy.exc import DBAPIError

from app.database import now
from app.jobs.queue import MAX_ACTIVE_JOBS, queue_job
from app.jobs.rows import Job
from app.jobs.sweep import MAX_ATTEMPTS, recover, sweep
from app.studies.rows import StudyRow
from menusim.core.errors import InputError
from tests.support.services import wait_until
from worker import runner


@pytest.fixture
def run(site, monkeypatch):
    """Queues a job and runs the given function as its code. Returns the job as the API then shows it."""

    def run(code):
        monkeypatch.setattr(runner, "resolve_name", lambda name: code)
        job_id = queue(site)
        runner.run_job(site.database, job_id)
        return site.admin.get(f"/api/v1/jobs/{job_id}").json()

    return run


def queue(site, user=None, **options):
    with site.database.begin() as session:
        return queue_job(session, "fit", {"size": 3}, title="Test", user=user, **options).id


def store_a_result(work):
    with work.finish() as (session, job):
        session.add(StudyRow(name="Result"))
        job.result = {"twice": 2 * work.parameters["size"]}


def stored_results(site):
    with site.database.begin() as session:
        return session.scalars(select(StudyRow.name)).all()


def go_silent(site):
    with site.database.begin() as session:
        session.execute(update(Job).values(heartbeat_at=now() - timedelta(hours=1)))


def test_a_job_that_is_delivered_twice_stores_its_result_once(site, run):
    job = run(store_a_result)
    runner.run_job(site.database, job["id"])
    assert (job["state"], job["progress"], job["result"]) == ("done", 1, {"twice": 6})
    assert stored_results(site) == ["Result"]


def test_of_many_workers_one_gets_the_job(site):
    job_id = queue(site)
    with ThreadPoolExecutor(8) as pool:
        claims = list(pool.map(lambda name: runner.claim(site.database, job_id, name), "abcdefgh"))
    assert [claim.attempts for claim in claims if claim] == [1]


def test_progress_shows_while_a_job_runs_and_cancel_stops_it(site, run):
    def code(work):
        url = f"/api/v1/jobs/{work.job.id}"
        work.run.progress(0.25, "Sampling")
        wait_until(lambda: site.admin.get(url).json()["progress"] == 0.25)
        site.admin.post(f"{url}/cancel")
        wait_until(lambda: work.run.progress(0.25, "Sampling"), seconds=30)

    job = run(code)
    assert (job["state"], job["stage"]) == ("cancelled", "Sampling")


def test_a_waiting_job_is_cancelled_at_once(site):
    job_id = queue(site)
    assert site.admin.post(f"/api/v1/jobs/{job_id}/cancel").json()["state"] == "cancelled"
    assert runner.claim(site.database, job_id, None) is None


@pytest.mark.parametrize("event", ["cancelled", "deleted", "given to another worker"])
def test_a_job_that_is_no_longer_the_workers_stores_nothing(site, run, event):
    def code(work):
        if event == "cancelled":
            site.admin.post(f"/api/v1/jobs/{work.job.id}/cancel")
        elif event == "deleted":
            with site.database.begin() as session:
                session.execute(delete(Job))
        else:
            recover(site.database, Job.id == work.job.id, planned=True)
            runner.claim(site.database, work.job.id, "another")
        store_a_result(work)

    assert run(code).get("state") == {"cancelled": "cancelled", "deleted": None}.get(event, "running")
    assert stored_results(site) == []


@pytest.mark.parametrize(
    ("error", "reason"), [(InputError("Too few prices."), "Too few prices."), (KeyError("inner"), "unexpected error")]
)
def test_a_failure_gives_a_reason_and_leaves_nothing_half_written(site, run, error, reason):
    def code(work):
        with work.finish() as (session, _):
            session.add(StudyRow(name="Half"))
            session.flush()
            raise error

    job = run(code)
    assert job["state"] == "failed"
    assert reason in site.admin.get(f"/jobs/{job['id']}").text
    assert stored_results(site) == []


def test_the_sweep_requeues_a_silent_job_and_gives_up_after_three_attempts(site):
    job_id = queue(site)
    for _ in range(MAX_ATTEMPTS):
        assert runner.claim(site.database, job_id, None)
        sweep(site.database)
        assert runner.next_job(site.database, ["normal"]) is None
        go_silent(site)
        sweep(site.database)
    job = site.admin.get(f"/api/v1/jobs/{job_id}").json()
    assert (job["state"], job["attempts"]) == ("failed", 3)
    assert "stopped 3 times" in job["error"]


def test_a_single_fit_goes_before_a_waiting_comparison(site):
    batch, normal, quick = (queue(site, lane=lane) for lane in ("batch", "normal", "quick"))
    assert runner.next_job(site.database, ["quick"]) == quick
    assert runner.next_job(site.database, ["normal", "batch"]) == normal
    runner.claim(site.database, normal, None)
    assert runner.next_job(site.database, ["normal", "batch"]) == batch


def test_a_viewer_sees_only_their_own_jobs_on_granted_studies_and_has_a_quota(site):
    granted, other, viewer = site.add_study(), site.add_study(), site.user("viewer")
    site.grant(granted)
    own = queue(site, viewer, study_id=granted)
    hidden = [queue(site, viewer, study_id=other), queue(site, site.user("analyst"), study_id=granted)]
    assert [job["id"] for job in site.viewer.get("/api/v1/jobs").json()["items"]] == [own]
    assert [site.viewer.post(f"/api/v1/jobs/{job}/cancel").status_code for job in hidden] == [404, 404]
    for _ in range(MAX_ACTIVE_JOBS["viewer"] - 2):
        queue(site, viewer)
    with pytest.raises(Exception, match="429"):
        queue(site, viewer)


def test_a_worker_that_freezes_in_mid_report_does_not_keep_its_job_locked(postgres_site):
    database = postgres_site.database
    database.settings = database.settings.model_copy(update={"job_timeout_seconds": 1})
    with database.begin() as session:
        job = queue_job(session, "fit", {}, title="Fit", user=None)
    runner.claim(database, job.id, "frozen")

    def freeze():
        with database.begin_briefly() as frozen:
            frozen.execute(update(Job).values(progress=0.5))
            recover(database, Job.id == job.id)

    with pytest.raises(DBAPIError):
        freeze()
    assert postgres_site.admin.get(f"/api/v1/jobs/{job.id}").json()["state"] == "queued"

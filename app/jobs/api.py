from datetime import datetime
from typing import Any

from fastapi import APIRouter

from app.accounts.access import CurrentUser
from app.jobs.queue import cancel_job, get_job, visible_jobs
from app.jobs.rows import Job, State
from app.web.dependencies import Db, Id, View
from app.web.pagination import Page, Paging

router = APIRouter(prefix="/jobs", tags=["jobs"])


class JobView(View):
    id: int
    kind: str
    title: str
    study_id: int | None
    state: State
    progress: float
    stage: str
    seconds_left: float | None
    attempts: int
    cancel_requested: bool
    error: str | None
    result_url: str | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class JobDetail(JobView):
    result: dict[str, Any] | None


@router.get("")
def list_jobs(session: Db, user: CurrentUser, paging: Paging, state: State | None = None) -> Page[JobView]:
    query = visible_jobs(user)
    return paging.of(session, query.where(Job.state == state) if state else query, JobView.model_validate)


@router.get("/{job_id}")
def read_job(session: Db, user: CurrentUser, job_id: Id) -> JobDetail:
    return JobDetail.model_validate(get_job(session, user, job_id))


@router.post("/{job_id}/cancel")
def cancel(session: Db, user: CurrentUser, job_id: Id) -> JobView:
    job = get_job(session, user, job_id)
    cancel_job(session, job)
    return JobView.model_validate(job)

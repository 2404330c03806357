from fastapi import APIRouter, Request, Response

from app.accounts.access import CurrentUser
from app.jobs.queue import get_job, visible_jobs
from app.web.dependencies import Db, Id
from app.web.pagination import Paging
from app.web.rendering import redirect, render

router = APIRouter(prefix="/jobs")


@router.get("")
def jobs_page(request: Request, session: Db, user: CurrentUser, paging: Paging) -> Response:
    return render(request, "jobs/list.html", jobs=paging.of(session, visible_jobs(user), lambda job: job))


@router.get("/{job_id}")
def job_page(request: Request, session: Db, user: CurrentUser, job_id: Id) -> Response:
    job = get_job(session, user, job_id)
    if job.state == "done" and job.result_url:
        return redirect(job.result_url)
    return render(request, "jobs/job.html", job=job)

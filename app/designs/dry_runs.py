"""Trying a design on simulated respondents."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field
from sqlalchemy.orm import Session

from app.accounts.access import Analyst
from app.accounts.rows import User
from app.designs.store import VisibleDesign, load_design
from app.fits.cache import loaded_fit
from app.fits.lookup import get_fit
from app.jobs.api import JobView
from app.jobs.queue import queue_job
from app.web.dependencies import Body, Db, Id
from app.web.rendering import download_table
from menusim.core.errors import refusal
from menusim.design.spec import MenuPrior
from menusim.evaluation.dry_run.answers import MAX_SIMULATED, USUAL_RESPONDENTS, simulate_answers
from menusim.evaluation.dry_run.precision import Trial, checked_trial
from menusim.models.fit import Fit

router = APIRouter()


class WantedDryRun(Trial):
    fit_id: Id | None = Field(None, description="A basket fit with the design's items, in place of the prior")


class Sample(Body):
    respondents: int = Field(USUAL_RESPONDENTS, ge=2, le=MAX_SIMULATED)
    seed: int = Field(0, ge=0, lt=2**32)
    fit_id: Id | None = Field(None, description="For a menu: a basket fit with its items, in place of the prior")


class MenuSample(Sample):
    prior: MenuPrior | None = Field(None, description="Empty: that of the design's spec")


def _earlier_fit(session: Session, user: User, fit_id: int | None) -> Fit | None:
    return loaded_fit(session, get_fit(session, user, fit_id)) if fit_id else None


@router.post("/designs/{design_id}/dry-run", status_code=202)
def start_dry_run(session: Db, user: Analyst, design: VisibleDesign, wanted: WantedDryRun) -> JobView:
    """The job's result says how precisely 200, 400 and 800 respondents would forecast a price rise."""
    checked_trial(load_design(design), _earlier_fit(session, user, wanted.fit_id), wanted)
    parameters = {"design_id": design.id, "trial": wanted.model_dump(mode="json")}
    study_id = wanted.fit_id and get_fit(session, user, wanted.fit_id).study_id
    job = queue_job(session, "dry-run", parameters, title=f"Dry run: {design.name}", user=user, study_id=study_id)
    job.result_url = f"/designs/{design.id}?job={job.id}"
    return JobView.model_validate(job)


@router.get("/designs/{design_id}/simulated-answers.csv", response_class=Response)
def download_simulated_answers(
    session: Db, user: Analyst, design: VisibleDesign, sample: Annotated[Sample, Query()]
) -> Response:
    """Answers under the design's prior. They import with `design_id` or, for a menu, with its file."""
    return simulate_menu_answers(session, user, design, MenuSample(**sample.model_dump()))


@router.post("/designs/{design_id}/simulated-answers.csv", response_class=Response)
def simulate_menu_answers(session: Db, user: Analyst, design: VisibleDesign, sample: MenuSample) -> Response:
    """The same, under another prior for a menu design."""
    if sample.prior and design.kind != "menu":
        raise refusal("A pick-one design is simulated under its own prior. Leave this out.", "prior")
    answers = simulate_answers(
        load_design(design),
        sample.prior,
        fit=_earlier_fit(session, user, sample.fit_id),
        respondents=sample.respondents,
        seed=sample.seed,
    )
    return download_table([answers], f"{design.name} simulated answers.csv")

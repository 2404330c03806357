from datetime import datetime
from typing import Literal

from fastapi import APIRouter, Depends, Response
from pydantic import (
    BaseModel,
    Field,
    SkipValidation,
    ValidationError,
)

from app.accounts.access import Analyst, CurrentUser, VisibleStudy, require_analyst
from app.blobs import read_blob
from app.fits import store
from app.fits.cache import loaded_fit
from app.fits.lookup import FinishedFit, VisibleFit, visible_fits
from app.fits.rows import FitChunk, FitRow
from app.jobs.api import JobView
from app.studies.rows import StudyRow
from app.studies.store import load_answers
from app.validation_errors import problems_of
from app.web.dependencies import Body, Db, Name, View, found
from app.web.pagination import Page, Paging
from app.web.rendering import download, download_table
from menusim.core.errors import InputError, problems_under, refusal
from menusim.evaluation.measures import Measures
from menusim.models.fit import Summary
from menusim.models.fitting import spec_for
from menusim.models.sheets import coefficient_sheet, utility_sheet
from menusim.models.spec import Spec

router = APIRouter(tags=["fits"])

ANALYSTS = [Depends(require_analyst)]
SHEETS = {"coefficients": coefficient_sheet, "utilities": utility_sheet}


class NewFit(Body):
    name: Name | None = None
    # Checked by `spec_in`, since which options count depends on the study.
    spec: SkipValidation[Spec] = Field(
        Spec(),
        description="With no `model`, the one that suits the study. "
        "Fields of `selection` that are left out come from the study's cleaning",
    )

    def spec_in(self, study: StudyRow, field: str = "spec") -> Spec:
        """`field` is where the request holds it."""
        given: object = self.spec if "spec" in self.model_fields_set else {}
        if not isinstance(given, dict):
            raise refusal("Give the specification as an object.", field)
        with problems_under(field):
            try:
                return spec_for(study.kind, given)
            except ValidationError as error:
                raise InputError(problems_of(error.errors())) from error


class FitChanges(Body):
    name: Name


class FitView(View):
    id: int
    study_id: int
    comparison_id: int | None
    name: str
    spec: Spec
    job: JobView
    published: bool
    out_of_date: bool = Field(description="Whether a later wave of answers was added after the fit began")
    converged: bool | None = Field(description="Empty, like the fields below, until the job is done")
    respondents: int | None
    tasks: int | None
    data_digest: str | None = Field(description="SHA-256 of the answers that were fitted")
    seconds: float | None
    created_at: datetime


class Trace(BaseModel):
    name: str
    chains: list[list[float]]


@router.post("/studies/{study_id}/fits", status_code=202)
def start_fit(session: Db, user: Analyst, study: VisibleStudy, new: NewFit | None = None) -> FitView:
    """Queues a fit, or refuses one that could not run. With no body, it is the default model."""
    checked = check_fit(session, study, new or NewFit())
    return FitView.model_validate(store.queue_fit(session, study, checked.spec, user, checked.name))


@router.post("/studies/{study_id}/fits/check", dependencies=ANALYSTS)
def check_fit(session: Db, study: VisibleStudy, new: NewFit) -> NewFit:
    """Queues nothing. Gives the name and specification that the fit would have, or the reason to refuse it."""
    spec = new.spec_in(study)
    spec = spec.model_copy(update={"selection": store.selection_with(study, spec.selection)})
    store.check_spec(load_answers(session, study.id), spec, "spec")
    return NewFit(name=new.name or spec.label, spec=spec)


@router.get("/studies/{study_id}/fits")
def list_fits(session: Db, user: CurrentUser, study: VisibleStudy, paging: Paging) -> Page[FitView]:
    """Newest first. A viewer gets only the published fit."""
    return paging.of(session, visible_fits(user).where(FitRow.study_id == study.id), FitView.model_validate)


@router.get("/fits/{fit_id}")
def read_fit(fit: VisibleFit) -> FitView:
    return FitView.model_validate(fit)


@router.patch("/fits/{fit_id}", dependencies=ANALYSTS)
def rename_fit(fit: VisibleFit, changes: FitChanges) -> FitView:
    fit.name = changes.name
    return FitView.model_validate(fit)


@router.delete("/fits/{fit_id}", status_code=204, dependencies=ANALYSTS)
def delete_fit(session: Db, fit: VisibleFit) -> None:
    store.delete_fit(session, fit)


@router.post("/fits/{fit_id}/publish", dependencies=ANALYSTS)
def publish_fit(session: Db, fit: FinishedFit) -> FitView:
    """Makes this the fit that the study's viewers get."""
    store.publish_fit(session, fit)
    return FitView.model_validate(fit)


@router.get("/fits/{fit_id}/summary", dependencies=ANALYSTS)
def read_summary(fit: FinishedFit) -> Summary:
    """Coefficients, R-hat, effective sample sizes and notes."""
    return store.summary_of(fit)


@router.get("/fits/{fit_id}/measures", dependencies=ANALYSTS)
def read_measures(fit: FinishedFit) -> Measures:
    return store.measures_of(fit)


@router.get("/fits/{fit_id}/trace", dependencies=ANALYSTS)
def read_trace(session: Db, fit: FinishedFit, name: str) -> Trace:
    """Each chain's draws of a quantity that the summary's diagnostics name."""
    return Trace(name=name, chains=found(loaded_fit(session, fit).estimate.traces.get(name), "trace").tolist())


@router.get("/fits/{fit_id}/file", dependencies=ANALYSTS, response_class=Response)
def download_fit(session: Db, fit: FinishedFit) -> Response:
    """The fit file, for the command line and Python."""
    return download(read_blob(session, FitChunk, fit.id), f"{fit.name}.fit")


@router.get("/fits/{fit_id}/{table}.{format}", dependencies=ANALYSTS, response_class=Response)
def export_table(
    session: Db, fit: FinishedFit, table: Literal["coefficients", "utilities"], format: Literal["csv", "xlsx"]
) -> Response:
    """The population's coefficients, or each respondent's utilities."""
    return download_table([SHEETS[table](loaded_fit(session, fit))], fit.file_name(table, format))

"""Calibrations to a till's sales, which are saved with a fit under a name."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Depends, Form, UploadFile
from pydantic import Field, ValidationError
from sqlalchemy import select, update

from app.accounts.access import Analyst, CurrentUser
from app.audit.log import audit
from app.calibrations.rows import CalibrationRow
from app.calibrations.store import check_name_is_free, keep_sales_file, visible_calibrations
from app.fits.cache import loaded_fit
from app.fits.lookup import FinishedFit
from app.fits.rows import FitRow
from app.jobs.api import JobView
from app.jobs.queue import queue_job
from app.validation_errors import problems_of
from app.web.dependencies import Body, Db, Id, Name, View, found
from app.web.pagination import Page, Paging
from app.web.uploads import uploaded_file
from menusim.core.errors import InputError, problems_under, refusal
from menusim.core.numbers import DecimalMark
from menusim.forecast.calibration import KnownSales, scenario_of_sales
from menusim.forecast.pick_one.products import Lineup
from menusim.forecast.price_response import HIGHEST_SCALE, LOWEST_SCALE
from menusim.forecast.till.learning import TillReport

router = APIRouter(tags=["calibrations"])


class NewCalibration(Body):
    name: Name
    sales: UploadFile | None = Field(None, description="A till's file of item, sales and price, by store and week")
    price_scale: float | None = Field(
        None, ge=LOWEST_SCALE, le=HIGHEST_SCALE, description="Sets the price response by hand, and needs no file"
    )
    lineup: str | None = Field(None, description="For a pick-one fit, as JSON: the products that were on the market")
    decimal_mark: DecimalMark | None = Field(None, description="Only needed to settle numbers such as 1.250")


class CalibrationChanges(Body):
    published: bool = Field(description="Whether the fit's simulator opens with it, and viewers may use it")


class CalibrationView(View):
    id: int
    fit_id: int
    name: str
    label: str
    published: bool
    created_at: datetime


class CalibrationDetail(CalibrationView):
    report: TillReport


def _calibration_in_path(session: Db, user: Analyst, calibration_id: Id) -> CalibrationRow:
    return found(session.get(CalibrationRow, calibration_id), "calibration")


SavedCalibration = Annotated[CalibrationRow, Depends(_calibration_in_path)]


@router.post("/fits/{fit_id}/calibrations", status_code=202)
def start_calibration(
    session: Db, user: Analyst, fit: FinishedFit, new: Annotated[NewCalibration, Form(media_type="multipart/form-data")]
) -> JobView:
    """The job's result has the `calibration_id`. The file is deleted when the job ends."""
    if new.sales is None and new.price_scale is None:
        raise refusal("Choose a file of sales, or give a scale.", "sales")
    check_name_is_free(session, fit.id, new.name)
    file = new.sales and uploaded_file(new.sales, "sales")
    lineup = _lineup_in(new.lineup) if new.lineup else None
    if file:
        scenario_of_sales(loaded_fit(session, fit), KnownSales(lineup=lineup))
    parameters = new.model_dump(exclude={"sales", "lineup"})
    parameters |= {"fit_id": fit.id, "file": file and file.name, "lineup": lineup and lineup.model_dump(mode="json")}
    job = queue_job(
        session, "calibration", parameters, title=f"Calibration: {new.name}", user=user, study_id=fit.study_id
    )
    if file:
        keep_sales_file(session, job.id, file.data)
    return JobView.model_validate(job)


def _lineup_in(text: str) -> Lineup:
    try:
        return Lineup.model_validate_json(text)
    except ValidationError as error:
        with problems_under("lineup"):
            raise InputError(problems_of(error.errors())) from error


@router.get("/fits/{fit_id}/calibrations")
def list_calibrations(session: Db, user: CurrentUser, fit: FinishedFit, paging: Paging) -> Page[CalibrationView]:
    """Newest first. A viewer gets only the published one."""
    return paging.of(session, visible_calibrations(user, fit.id), CalibrationView.model_validate)


@router.get("/calibrations/{calibration_id}")
def read_calibration(row: SavedCalibration) -> CalibrationDetail:
    """With its scales, its back-test and the notes on its file."""
    return CalibrationDetail.model_validate(row)


@router.patch("/calibrations/{calibration_id}")
def publish_calibration(session: Db, row: SavedCalibration, changes: CalibrationChanges) -> CalibrationView:
    """A fit has at most one that is published."""
    study_id = session.scalar(select(FitRow.study_id).filter_by(id=row.fit_id).with_for_update(key_share=True))
    if changes.published:
        others = update(CalibrationRow).filter_by(fit_id=row.fit_id).where(CalibrationRow.id != row.id)
        session.execute(others.values(published=False))
    row.published = changes.published
    audit(session, "calibration.published" if row.published else "calibration.withdrawn", study_id, row.name)
    return CalibrationView.model_validate(row)


@router.delete("/calibrations/{calibration_id}", status_code=204)
def delete_calibration(session: Db, row: SavedCalibration) -> None:
    audit(session, "calibration.deleted", session.get_one(FitRow, row.fit_id).study_id, row.name)
    session.delete(row)

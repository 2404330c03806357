"""Saved calibrations, and the till's file while its job runs."""

import io
from dataclasses import replace

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python
from sqlalchemy import Select, bindparam, delete, select
from sqlalchemy.orm import Session

from app.accounts.rows import User
from app.audit.log import audit
from app.blobs import read_blob, write_blob
from app.calibrations.rows import CalibrationRow
from app.fits.rows import FitRow
from app.jobs.rows import Checkpoint, CheckpointChunk
from menusim.core.errors import Cancelled, refusal
from menusim.core.names import quoted
from menusim.forecast.calibration import KnownSales
from menusim.forecast.till.learning import TillCalibration

# As a checkpoint, the file is in no study archive, and is swept away however its job ends.
SALES_FILE = "sales file"

_KNOWN = TypeAdapter(KnownSales)
_SAVED = select(CalibrationRow.name, CalibrationRow.published, CalibrationRow.known).filter_by(fit_id=bindparam("fit"))


def visible_calibrations(user: User, fit_id: int) -> Select[CalibrationRow]:
    """Newest first. A viewer gets only the published one."""
    query = select(CalibrationRow).filter_by(fit_id=fit_id).order_by(CalibrationRow.id.desc())
    return query if user.is_analyst else query.filter_by(published=True)


def usable_calibrations(session: Session, fit_id: int, only_published: bool) -> dict[str, KnownSales]:
    rows = session.connection().execute(_SAVED, {"fit": fit_id})
    return {name: _KNOWN.validate_python(known) for name, published, known in rows if published or not only_published}


def check_name_is_free(session: Session, fit_id: int, name: str) -> None:
    if session.scalar(select(CalibrationRow.id).filter_by(fit_id=fit_id, name=name)):
        raise refusal(f"This fit already has a calibration {quoted(name)}. Use another name, or delete it.", "name")


def save_calibration(session: Session, fit: FitRow, name: str, found: TillCalibration) -> CalibrationRow:
    check_name_is_free(session, fit.id, name)
    known, report = to_jsonable_python(replace(found.known, name=name)), to_jsonable_python(found.report)
    row = CalibrationRow(fit_id=fit.id, name=name, label=found.calibration.label, known=known, report=report)
    session.add(row)
    session.flush()
    audit(session, "calibration.saved", fit.study_id, name)
    return row


def keep_sales_file(session: Session, job_id: int, data: bytes) -> None:
    session.add(row := Checkpoint(job_id=job_id, key=SALES_FILE))
    session.flush()
    write_blob(session, CheckpointChunk, row.id, io.BytesIO(data))


def kept_sales_file(session: Session, job_id: int) -> bytes:
    if (kept := session.scalar(select(Checkpoint.id).filter_by(job_id=job_id, key=SALES_FILE))) is None:
        raise Cancelled
    with read_blob(session, CheckpointChunk, kept) as file:
        return file.read()


def drop_sales_file(session: Session, job_id: int) -> None:
    session.execute(delete(Checkpoint).filter_by(job_id=job_id, key=SALES_FILE))

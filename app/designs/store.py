"""Designs into SQL and back. Every analyst sees all of them."""

from typing import Annotated

from fastapi import Depends, HTTPException
from sqlalchemy import Select, delete, select
from sqlalchemy.orm import Session

from app.accounts.access import Analyst
from app.accounts.rows import User
from app.audit.log import audit
from app.designs.rows import DesignRow
from app.jobs.queue import queue_job
from app.jobs.rows import Job
from app.web.dependencies import Db, Id, found
from menusim.design.designs import Design
from menusim.design.findings import Evaluation
from menusim.design.packing import pack_design, unpack_design
from menusim.design.spec import DesignSpec
from menusim.design.spec_files import parse_spec


def all_designs() -> Select[DesignRow]:
    return select(DesignRow).order_by(DesignRow.id.desc())


def get_design(session: Session, design_id: int) -> DesignRow:
    return found(session.get(DesignRow, design_id), "design")


def _design_in_path(session: Db, user: Analyst, design_id: Id) -> DesignRow:
    return get_design(session, design_id)


VisibleDesign = Annotated[DesignRow, Depends(_design_in_path)]


def queue_design(
    session: Session, user: User, name: str, spec: DesignSpec, uploaded: Design | None = None
) -> DesignRow:
    job = queue_job(session, "design", {}, title=f"Design: {name}", user=user)
    row = DesignRow(
        job=job,
        name=name,
        kind=spec.kind,
        uploaded=uploaded is not None,
        versions=spec.versions,
        tasks=spec.tasks,
        spec=spec.model_dump(mode="json"),
        arrays=uploaded and pack_design(uploaded),
    )
    session.add(row)
    session.flush()
    job.result_url = f"/designs/{row.id}"
    return row


def delete_design(session: Session, row: DesignRow) -> None:
    """The design goes with its job, and a worker that has lost its job stops."""
    audit(session, "design.deleted", None, row.name)
    session.execute(delete(Job).where(Job.id == row.job_id))


def spec_of(row: DesignRow) -> DesignSpec:
    return parse_spec(row.spec)


def load_design(row: DesignRow) -> Design:
    if row.arrays is None:
        raise _unfinished(row)
    return unpack_design(row.arrays, spec_of(row))


def evaluation_of(row: DesignRow) -> Evaluation:
    if row.evaluation is None:
        raise _unfinished(row)
    return Evaluation.model_validate(row.evaluation)


def _unfinished(row: DesignRow) -> HTTPException:
    return HTTPException(409, f"The design has no result. Its job's state is '{row.job.state}'.")

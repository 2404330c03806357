"""The record of uploads, publishing, sharing, deletion and changes to access."""

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from app.accounts.rows import User
from app.audit.rows import AuditEntry
from app.logs import request_id
from app.studies.rows import StudyRow

NOBODY = "system"


def act_as(session: Session, user: User | None) -> None:
    """Names whom this transaction's entries are put down to."""
    session.info["actor"] = user.email if user else NOBODY


def audit(session: Session, action: str, study: StudyRow | int | None = None, detail: str = "") -> None:
    """In the transaction of the action itself. `detail` must hold no secret and no respondent's data."""
    row = session.get(StudyRow, study) if isinstance(study, int) else study
    entry = AuditEntry(
        actor=session.info.get("actor", NOBODY),
        action=action,
        study_id=row and row.id,
        study_name=row and row.name,
        detail=detail,
        request_id=request_id.get(),
    )
    session.add(entry)


def audit_entries(study_id: int | None = None) -> Select[AuditEntry]:
    """Newest first."""
    query = select(AuditEntry).order_by(AuditEntry.id.desc())
    return query.where(AuditEntry.study_id == study_id) if study_id else query

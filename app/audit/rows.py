from sqlalchemy.orm import Mapped

from app.database import Row


class AuditEntry(Row):
    """Who did what. It has no foreign keys, so it outlives the user and the study."""

    __tablename__ = "audit_entries"

    actor: Mapped[str]
    action: Mapped[str]
    study_id: Mapped[int | None]
    study_name: Mapped[str | None]
    detail: Mapped[str]
    request_id: Mapped[str | None]

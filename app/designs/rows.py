from typing import Any, Literal

from sqlalchemy import ForeignKey, String
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.database import Row
from app.jobs.rows import Job


class DesignRow(Row):
    """A design from the moment it is queued. Its job adds the evaluation and, unless it was uploaded, the tasks."""

    __tablename__ = "designs"

    job_id: Mapped[int] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), unique=True)
    name: Mapped[str]
    kind: Mapped[Literal["profiles", "menu"]] = mapped_column(String)
    uploaded: Mapped[bool]
    versions: Mapped[int]
    tasks: Mapped[int]  # in each version
    spec: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    arrays: Mapped[bytes | None] = mapped_column(deferred=True)
    evaluation: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)

    job: Mapped[Job] = relationship(lazy="joined", innerjoin=True)

    @property
    def is_done(self) -> bool:
        return self.job.state == "done"

from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.blobs import Chunk
from app.database import Base, Row
from app.jobs.rows import Job

DELETED_VARIABLES = "deleted_variables"


class FitRow(Row):
    """A fit from the moment it is queued. Its results are empty until its job is done, and never change after."""

    __tablename__ = "fits"

    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"), index=True)
    job_id: Mapped[int] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), unique=True)
    comparison_id: Mapped[int | None] = mapped_column(ForeignKey("comparisons.id", ondelete="SET NULL"), index=True)
    name: Mapped[str]
    spec: Mapped[dict[str, Any]]

    out_of_date: Mapped[bool] = mapped_column(default=False, server_default="0")  # answers were added after it began

    converged: Mapped[bool | None]
    data_digest: Mapped[str | None]
    respondents: Mapped[int | None]
    tasks: Mapped[int | None]
    seconds: Mapped[float | None]
    measures: Mapped[dict[str, Any] | None]
    summary: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)
    share_points: Mapped[list[Any] | None] = mapped_column(deferred=True)

    job: Mapped[Job] = relationship(lazy="joined", innerjoin=True)
    publication: Mapped["Publication | None"] = relationship(lazy="joined", viewonly=True)

    @property
    def is_done(self) -> bool:
        return self.job.state == "done"

    @property
    def published(self) -> bool:
        return self.publication is not None

    @property
    def deleted_variables(self) -> tuple[str, ...]:
        """Those taken out of its file since. Nothing else in that file ever changes."""
        return tuple(self.job.parameters.get(DELETED_VARIABLES, ()))

    def file_name(self, contents: str, suffix: str) -> str:
        return f"{self.name} {contents}{'' if self.converged else ' (not converged)'}.{suffix}"


class FitChunk(Chunk):
    __tablename__ = "fit_chunks"

    owner_id: Mapped[int] = mapped_column(ForeignKey("fits.id", ondelete="CASCADE"), primary_key=True)


class Publication(Base):
    """The one fit of a study that its viewers get."""

    __tablename__ = "publications"

    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"), primary_key=True)
    fit_id: Mapped[int] = mapped_column(ForeignKey("fits.id", ondelete="CASCADE"), unique=True)

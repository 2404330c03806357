from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ForeignKey, String, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from app.blobs import Chunk
from app.database import Row, now

State = Literal["queued", "running", "done", "failed", "cancelled"]
# Quick jobs have workers of their own. The other workers take batch jobs only when no normal job waits.
Lane = Literal["quick", "normal", "batch"]

ACTIVE_STATES = ("queued", "running")


class Job(Row):
    __tablename__ = "jobs"

    kind: Mapped[str]
    title: Mapped[str]
    lane: Mapped[Lane] = mapped_column(String)
    parameters: Mapped[dict[str, Any]]
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id", ondelete="SET NULL"), index=True)
    study_id: Mapped[int | None] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"), index=True)

    state: Mapped[State] = mapped_column(String, default="queued", index=True)
    attempts: Mapped[int] = mapped_column(default=0)
    worker: Mapped[str | None]  # the process that last claimed it
    cancel_requested: Mapped[bool] = mapped_column(default=False)
    progress: Mapped[float] = mapped_column(default=0.0)
    stage: Mapped[str] = mapped_column(default="")
    seconds_left: Mapped[float | None]
    # While it runs, when the worker last reported. While it waits, when it was last sent to the queue.
    heartbeat_at: Mapped[datetime] = mapped_column(default=now)
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]

    error: Mapped[str | None]
    result: Mapped[dict[str, Any] | None]
    result_url: Mapped[str | None]  # the page that shows the result

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE_STATES


class Checkpoint(Row):
    """The latest saved state of one strand of an unfinished job."""

    __tablename__ = "checkpoints"
    __table_args__ = (UniqueConstraint("job_id", "key"),)

    job_id: Mapped[int] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"))
    key: Mapped[str]


class CheckpointChunk(Chunk):
    __tablename__ = "checkpoint_chunks"

    owner_id: Mapped[int] = mapped_column(ForeignKey("checkpoints.id", ondelete="CASCADE"), primary_key=True)

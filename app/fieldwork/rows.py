from datetime import datetime
from typing import Any, Literal

from sqlalchemy import Double, ForeignKey, Index, String, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from app.database import Base, Row, now

State = Literal["open", "paused", "closed"]
Outcome = Literal["started", "complete", "screened_out", "full"]


class SurveyRow(Row):
    """A design in the field. It has its own copy of the design, and goes along with its study once it has one."""

    __tablename__ = "surveys"

    study_id: Mapped[int | None] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"), unique=True)
    design_id: Mapped[int | None] = mapped_column(ForeignKey("designs.id", ondelete="SET NULL"), index=True)
    name: Mapped[str]
    state: Mapped[State] = mapped_column(String, default="open")
    secret: Mapped[str]  # ends the respondents' link
    id_secret: Mapped[str]  # hashes panel ids, and becomes that of the study
    changed_at: Mapped[datetime] = mapped_column(default=now)
    setup: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    spec: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    arrays: Mapped[bytes] = mapped_column(deferred=True)

    @property
    def path(self) -> str:
        return f"/s/{self.id}/{self.secret}"


class PictureRow(Base):
    __tablename__ = "survey_pictures"

    survey_id: Mapped[int] = mapped_column(ForeignKey("surveys.id", ondelete="CASCADE"), primary_key=True)
    subject: Mapped[str] = mapped_column(primary_key=True)
    digest: Mapped[str]  # names it in addresses, so that browsers can keep it
    data: Mapped[bytes]


class InterviewRow(Row):
    __tablename__ = "interviews"
    __table_args__ = (UniqueConstraint("survey_id", "respondent"), Index(None, "survey_id", "created_at"))

    survey_id: Mapped[int] = mapped_column(ForeignKey("surveys.id", ondelete="CASCADE"))
    respondent: Mapped[str]  # the pseudonym of the panel's id, or else of the browser's key
    key_digest: Mapped[str]
    outcome: Mapped[Outcome] = mapped_column(String)
    version: Mapped[int | None]  # unless screened out
    variables: Mapped[dict[str, Any]] = mapped_column(default=dict)
    answered: Mapped[int] = mapped_column(default=0)
    seconds: Mapped[float] = mapped_column(Double, default=0.0)  # of all its answers
    active_at: Mapped[datetime] = mapped_column(default=now)
    collected: Mapped[bool] = mapped_column(default=False)  # into the study


class AnswerRow(Base):
    __tablename__ = "interview_answers"

    interview_id: Mapped[int] = mapped_column(ForeignKey("interviews.id", ondelete="CASCADE"), primary_key=True)
    task: Mapped[int] = mapped_column(primary_key=True)  # from 1
    answer: Mapped[dict[str, Any]]

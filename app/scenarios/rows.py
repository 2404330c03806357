from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.accounts.rows import User
from app.database import Row, now


class ScenarioRow(Row):
    """It belongs to the study and not to a fit, so it outlives each of them."""

    __tablename__ = "scenarios"
    __table_args__ = (UniqueConstraint("study_id", "name"),)

    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"))
    name: Mapped[str]
    content: Mapped[dict[str, Any]]
    version: Mapped[int] = mapped_column(default=1)
    author_id: Mapped[int | None] = mapped_column(ForeignKey("users.id", ondelete="SET NULL"), index=True)
    editor_id: Mapped[int | None] = mapped_column(ForeignKey("users.id", ondelete="SET NULL"), index=True)
    saved_at: Mapped[datetime] = mapped_column(default=now)

    editor: Mapped[User | None] = relationship(foreign_keys=[editor_id], lazy="joined", viewonly=True)

    @property
    def saved_by(self) -> str | None:
        return (self.editor.name or self.editor.email) if self.editor else None


class ShareLink(Row):
    """Holds the finished report, so that a visitor can neither reach the fit nor make the server forecast."""

    __tablename__ = "share_links"

    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"), index=True)
    fit_id: Mapped[int] = mapped_column(ForeignKey("fits.id", ondelete="CASCADE"), index=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), index=True)
    name: Mapped[str]
    digest: Mapped[str] = mapped_column(unique=True)  # SHA-256 of the secret in the link
    expires_at: Mapped[datetime]
    with_costs: Mapped[bool] = mapped_column(default=False, server_default="0")
    report: Mapped[dict[str, Any]] = mapped_column(deferred=True)

    user: Mapped[User] = relationship(lazy="joined", innerjoin=True)

    @property
    def shared_by(self) -> str:
        return self.user.name or self.user.email

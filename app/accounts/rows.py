from datetime import datetime
from typing import Literal

from sqlalchemy import ForeignKey, String
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.database import Base, Row

Role = Literal["viewer", "analyst", "admin"]
TokenKind = Literal["session", "api", "setup", "password"]


class User(Row):
    __tablename__ = "users"

    email: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str]
    role: Mapped[Role] = mapped_column(String)
    password_hash: Mapped[str | None]  # None until the user follows their link
    version: Mapped[int] = mapped_column(default=1, server_default="1")  # counts an admin's edits
    grants: Mapped[list["Grant"]] = relationship(cascade="all, delete-orphan", passive_deletes=True)

    @property
    def is_admin(self) -> bool:
        return self.role == "admin"

    @property
    def is_analyst(self) -> bool:
        """An admin can do all that an analyst can."""
        return self.role != "viewer"

    @property
    def has_password(self) -> bool:
        return self.password_hash is not None

    @property
    def study_ids(self) -> list[int]:
        return sorted(grant.study_id for grant in self.grants)


class Grant(Base):
    """Lets a viewer see a study."""

    __tablename__ = "grants"

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), primary_key=True)
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"), primary_key=True)


class Token(Row):
    """A browser session, an API token or a one-time link. Only the secret's SHA-256 is kept."""

    __tablename__ = "tokens"

    kind: Mapped[TokenKind] = mapped_column(String)
    digest: Mapped[str] = mapped_column(unique=True)
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), index=True)
    issuer_id: Mapped[int | None]  # the admin who made a password link, and so knows its secret
    name: Mapped[str] = mapped_column(default="")
    expires_at: Mapped[datetime | None]


class SignInAttempt(Row):
    """A password check that has not succeeded."""

    __tablename__ = "sign_in_attempts"

    email: Mapped[str] = mapped_column(index=True)
    address: Mapped[str] = mapped_column(index=True)

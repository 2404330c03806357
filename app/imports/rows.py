from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.blobs import Chunk
from app.database import Base, Row

UNCONFIRMED_LIFETIME = timedelta(days=1)


class ImportRow(Row):
    """Files that an admin uploaded. Their answers join a study once the admin has confirmed them."""

    __tablename__ = "imports"

    # Before the confirmation, only a later wave has a study.
    study_id: Mapped[int | None] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"), index=True)
    confirmed: Mapped[bool] = mapped_column(default=False)
    mapping: Mapped[dict[str, Any]] = mapped_column(default=dict)
    waves: Mapped[list[Any] | None]  # the names of those that it added to its study
    # How often it has been checked again. What an earlier check found is neither stored nor confirmed.
    revision: Mapped[int] = mapped_column(default=0, server_default="0")

    # These hold some respondents' data, or the key to it, so they go once the import has been confirmed.
    preview: Mapped[dict[str, Any] | None]  # only if the last check found no problem
    findings: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)  # a draft's outline and problems
    id_secret: Mapped[str | None]

    uploads: Mapped[list["UploadRow"]] = relationship(order_by="UploadRow.id", viewonly=True)
    originals: Mapped[list["OriginalRow"]] = relationship(order_by="OriginalRow.id", viewonly=True)

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(each.name for each in self.uploads or self.originals if each.role != "mapping"))

    @property
    def expires_at(self) -> datetime | None:
        return None if self.confirmed else self.created_at + UNCONFIRMED_LIFETIME


class _FileRow(Row):
    __abstract__ = True

    import_id: Mapped[int] = mapped_column(ForeignKey("imports.id", ondelete="CASCADE"), index=True)
    role: Mapped[str]
    name: Mapped[str]


class UploadRow(_FileRow):
    """A file's table as it was read, without its personal data."""

    __tablename__ = "uploads"

    rows: Mapped[int]
    columns: Mapped[int]


class UploadChunk(Chunk):
    __tablename__ = "upload_chunks"

    owner_id: Mapped[int] = mapped_column(ForeignKey("uploads.id", ondelete="CASCADE"), primary_key=True)


class OriginalRow(_FileRow):
    """A draft's file as it was sent, personal data and all. It is kept briefly, and is in no backup or archive."""

    __tablename__ = "originals"


class OriginalChunk(Chunk):
    __tablename__ = "original_chunks"

    owner_id: Mapped[int] = mapped_column(ForeignKey("originals.id", ondelete="CASCADE"), primary_key=True)


class IdSecret(Base):
    """What a study's personal ids are hashed with. Each study has its own, so an archive gives away no other's."""

    __tablename__ = "id_secrets"

    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"), primary_key=True)
    secret: Mapped[str]

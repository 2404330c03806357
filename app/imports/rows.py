from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from app.blobs import Chunk
from app.database import Row


class ImportRow(Row):
    """Files that were read without problems. Their answers join a study once the admin has confirmed them."""

    __tablename__ = "imports"

    # Before the confirmation, only a later wave has a study.
    study_id: Mapped[int | None] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"), index=True)
    confirmed: Mapped[bool] = mapped_column(default=False)
    mapping: Mapped[dict[str, Any]]
    # It shows some respondents' answers, so it goes once it has been confirmed.
    preview: Mapped[dict[str, Any] | None]


class UploadRow(Row):
    """A file's table as it was read, without its personal data."""

    __tablename__ = "uploads"

    import_id: Mapped[int] = mapped_column(ForeignKey("imports.id", ondelete="CASCADE"), index=True)
    role: Mapped[str]
    name: Mapped[str]
    rows: Mapped[int]
    columns: Mapped[int]


class UploadChunk(Chunk):
    __tablename__ = "upload_chunks"

    owner_id: Mapped[int] = mapped_column(ForeignKey("uploads.id", ondelete="CASCADE"), primary_key=True)

from typing import Any

from sqlalchemy import BigInteger, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from app.blobs import Chunk
from app.database import Row


class ImportRow(Row):
    """Files that were read without problems. They belong to a study once the admin has confirmed them."""

    __tablename__ = "imports"

    study_id: Mapped[int | None] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"), index=True)
    options: Mapped[dict[str, Any]]  # how the files were read
    preview: Mapped[dict[str, Any]]


class UploadRow(Row):
    __tablename__ = "uploads"

    import_id: Mapped[int] = mapped_column(ForeignKey("imports.id", ondelete="CASCADE"), index=True)
    role: Mapped[str]  # "responses" or "menu"
    name: Mapped[str]
    size: Mapped[int] = mapped_column(BigInteger)


class UploadChunk(Chunk):
    __tablename__ = "upload_chunks"

    owner_id: Mapped[int] = mapped_column(ForeignKey("uploads.id", ondelete="CASCADE"), primary_key=True)

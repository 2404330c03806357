"""Large files in SQL. They are cut into chunks, so none passes a database's size limit or sits in memory whole."""

from tempfile import SpooledTemporaryFile
from typing import IO

from sqlalchemy import insert, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from app.database import Base
from app.settings import MEGABYTE

CHUNK_BYTES = 4 * MEGABYTE


class Chunk(Base):
    """Each owner has a subclass whose `owner_id` is a cascading foreign key, so a file goes when its owner does."""

    __abstract__ = True

    owner_id: Mapped[int] = mapped_column(primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    data: Mapped[bytes]


def scratch_file() -> IO[bytes]:
    return SpooledTemporaryFile(CHUNK_BYTES)


def write_blob(session: Session, table: type[Chunk], owner_id: int, file: IO[bytes]) -> int:
    """Stores the whole file and returns its size."""
    file.seek(0)
    for position, data in enumerate(iter(lambda: file.read(CHUNK_BYTES), b"")):
        session.execute(insert(table).values(owner_id=owner_id, position=position, data=data))
    return file.tell()


def read_blob(session: Session, table: type[Chunk], owner_id: int) -> IO[bytes]:
    """A temporary copy, which the caller closes."""
    file = scratch_file()
    query = select(table.data).where(table.owner_id == owner_id).order_by(table.position)
    file.writelines(session.scalars(query.execution_options(yield_per=1)))
    file.seek(0)
    return file

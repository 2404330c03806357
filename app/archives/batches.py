"""Reading a table's rows in batches that fit in memory."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import ColumnElement, Table, select
from sqlalchemy.orm import Session

from app.blobs import Chunk

ROWS_IN_BATCH = 2000


def batches(session: Session, table: Table, *which: ColumnElement[bool]) -> Iterator[list[dict[str, Any]]]:
    holds_files = any(table is owner.__table__ for owner in Chunk.__subclasses__())
    query = select(table).where(*which).order_by(*table.primary_key)
    result = session.execute(query.execution_options(yield_per=1 if holds_files else ROWS_IN_BATCH))
    return ([dict(row) for row in batch] for batch in result.mappings().partitions())

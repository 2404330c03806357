"""Lists, a page at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Depends, Query
from pydantic import BaseModel
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

Item = TypeVar("Item")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    total: int
    limit: int
    offset: int


@dataclass
class Window:
    limit: Annotated[int, Query(ge=1, le=500)] = 50
    offset: Annotated[int, Query(ge=0, lt=2**31)] = 0

    def of(self, session: Session, query: Select[Any], view: Callable[[Any], Item]) -> Page[Item]:
        """This window of an ordered query."""
        total = session.scalar(select(func.count()).select_from(query.order_by(None).subquery())) or 0
        rows = session.scalars(query.limit(self.limit).offset(self.offset)).all()
        return Page(items=[view(row) for row in rows], total=total, limit=self.limit, offset=self.offset)


Paging = Annotated[Window, Depends()]

from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from app.database import Row


class CalibrationRow(Row):
    """It is measured against one fit's response to prices, so it ends with that fit. It holds no row of sales."""

    __tablename__ = "calibrations"
    __table_args__ = (UniqueConstraint("fit_id", "name"),)

    fit_id: Mapped[int] = mapped_column(ForeignKey("fits.id", ondelete="CASCADE"))
    name: Mapped[str]
    label: Mapped[str]
    published: Mapped[bool] = mapped_column(default=False)
    known: Mapped[dict[str, Any]]
    report: Mapped[dict[str, Any]] = mapped_column(deferred=True)

from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.database import Row
from app.fits.tables import FitRow


class ComparisonRow(Row):
    """Fits of one study on the same answers."""

    __tablename__ = "comparisons"

    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"), index=True)
    name: Mapped[str]
    quick: Mapped[bool]
    # The name of each published configuration that the study does not suit, and why.
    refused: Mapped[list[Any]]

    fits: Mapped[list[FitRow]] = relationship(order_by=FitRow.id, viewonly=True)

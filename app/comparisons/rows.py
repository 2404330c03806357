import math
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.database import Row
from app.fits.rows import FitRow


class ComparisonRow(Row):
    """Fits of one study on the same answers."""

    __tablename__ = "comparisons"

    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"), index=True)
    name: Mapped[str]
    quick: Mapped[bool]
    # The name of each configuration that the study does not suit, and why.
    refused: Mapped[list[Any]]

    fits: Mapped[list[FitRow]] = relationship(order_by=FitRow.id, viewonly=True)

    @property
    def unfinished(self) -> int:
        return sum(fit.job.is_active for fit in self.fits)

    @property
    def ranked(self) -> list[FitRow]:
        """The lowest mean absolute error first, and fits that have none last."""
        return sorted(self.fits, key=lambda fit: math.inf if (mae := (fit.measures or {}).get("mae")) is None else mae)

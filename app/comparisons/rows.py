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
    def comparable(self) -> list[FitRow]:
        """The finished fits of the same answers as the last to begin. A wave or an erasure may have come between."""
        done = [fit for fit in self.fits if fit.is_done]
        newest = max(done, key=lambda fit: (not fit.out_of_date, fit.job.started_at or fit.created_at), default=None)
        same = [fit for fit in done if newest and _answers(fit) == _answers(newest)]
        return sorted(same, key=lambda fit: math.inf if (mae := (fit.measures or {}).get("mae")) is None else mae)

    @property
    def outdated(self) -> list[int]:
        comparable = self.comparable
        return [fit.id for fit in self.fits if fit.is_done and fit not in comparable]

    @property
    def ranked(self) -> list[FitRow]:
        """The lowest mean absolute error first. Those that cannot be compared come last."""
        comparable = self.comparable
        return [*comparable, *(fit for fit in self.fits if fit not in comparable)]


def _answers(fit: FitRow) -> tuple[object, ...]:
    """What was fitted, and whether answers were added since, which may all be holdouts."""
    return fit.data_digest, fit.out_of_date

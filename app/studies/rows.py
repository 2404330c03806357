from typing import Any

from sqlalchemy import Double, ForeignKey, ForeignKeyConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.database import Base, Row
from app.studies.formats import DEFAULT_CURRENCY, DEFAULT_LOCALE, NUMBER_FORMATS, NumberFormat


class StudyRow(Row):
    __tablename__ = "studies"

    name: Mapped[str]
    kind: Mapped[str] = mapped_column(default="menu", server_default="menu")  # a `Kind`
    # A pick-one study's attributes and concept names, which its tasks' bytes refer to.
    frame: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)
    currency: Mapped[str] = mapped_column(default=DEFAULT_CURRENCY, server_default=DEFAULT_CURRENCY)
    locale: Mapped[str] = mapped_column(default=DEFAULT_LOCALE, server_default=DEFAULT_LOCALE)
    simulated: Mapped[bool] = mapped_column(default=False, server_default="0")
    # The `Selection` that new fits start from.
    selection: Mapped[dict[str, Any]] = mapped_column(default=dict, server_default="{}")
    # The `Overview` or `PickOneOverview` of the answers.
    overview: Mapped[dict[str, Any]] = mapped_column(default=dict, server_default="{}")
    # A menu's `Feature`s and `Discount`s.
    features: Mapped[list[Any]] = mapped_column(default=list, server_default="[]", deferred=True)
    discounts: Mapped[list[Any]] = mapped_column(default=list, server_default="[]", deferred=True)

    @property
    def number_format(self) -> NumberFormat:
        return NUMBER_FORMATS[self.locale]


class _Part(Base):
    __abstract__ = True

    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"), primary_key=True, sort_order=-2)
    position: Mapped[int] = mapped_column(primary_key=True, sort_order=-1)


class ItemRow(_Part):
    __tablename__ = "menu_items"

    name: Mapped[str]
    section: Mapped[str]
    base_price: Mapped[float] = mapped_column(Double)
    price_levels: Mapped[list[Any]]
    cost: Mapped[float | None] = mapped_column(Double)
    requires: Mapped[str | None]
    bundle_of: Mapped[list[Any]]
    max_quantity: Mapped[int] = mapped_column(server_default="1")
    ours: Mapped[bool] = mapped_column(server_default="1")
    excludes: Mapped[list[Any]] = mapped_column(server_default="[]")
    features: Mapped[dict[str, Any]] = mapped_column(server_default="{}")
    beside: Mapped[list[Any]] = mapped_column(server_default="[]")
    prohibitions: Mapped[list[Any]] = mapped_column(server_default="[]")


class LimitRow(_Part):
    __tablename__ = "pick_limits"

    section: Mapped[str]
    minimum: Mapped[int]
    maximum: Mapped[int | None]


class RespondentRow(_Part):
    __tablename__ = "respondents"

    label: Mapped[str]  # the id in the survey
    holdout: Mapped[bool]
    weight: Mapped[float] = mapped_column(Double)
    variables: Mapped[dict[str, Any]]


class TaskRow(Base):
    __tablename__ = "tasks"
    __table_args__ = (
        ForeignKeyConstraint(
            ["study_id", "respondent"], ["respondents.study_id", "respondents.position"], ondelete="CASCADE"
        ),
    )

    study_id: Mapped[int] = mapped_column(primary_key=True)
    respondent: Mapped[int] = mapped_column(primary_key=True)
    turn: Mapped[int] = mapped_column(primary_key=True)
    label: Mapped[str]
    holdout: Mapped[bool]
    seconds: Mapped[float | None] = mapped_column(Double)
    # As `Study.pack` lays them out.
    shown: Mapped[bytes]
    chosen: Mapped[bytes]

    person: Mapped[RespondentRow] = relationship(viewonly=True)

"""A stored pick-one fit, ready for questions."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException
from sqlalchemy.orm import Session

from app.fits.cache import loaded_fit
from app.fits.lookup import FinishedFit
from app.fits.rows import FitRow
from app.studies.rows import StudyRow
from app.web.dependencies import Db
from menusim.core.numbers import DecimalMark
from menusim.forecast.pick_one.market import MarketResult, ProductMarket, simulate_market
from menusim.models.fit import Fit


def pick_one(study: StudyRow) -> StudyRow:
    if study.kind != "pick-one":
        raise HTTPException(409, "This needs a pick-one study, and this is a menu study.")
    return study


@dataclass(frozen=True)
class Subject:
    study: StudyRow
    row: FitRow
    fit: Fit

    @property
    def decimal_mark(self) -> DecimalMark:
        """For numbers that are sent as text."""
        return self.study.number_format.decimal_mark

    def forecast(self, market: ProductMarket) -> MarketResult:
        return simulate_market(self.fit, market, self.decimal_mark)


def pick_one_subject(session: Session, row: FitRow) -> Subject:
    return Subject(pick_one(session.get_one(StudyRow, row.study_id)), row, loaded_fit(session, row))


def _subject_in_path(session: Db, row: FinishedFit) -> Subject:
    return pick_one_subject(session, row)


PickOneFit = Annotated[Subject, Depends(_subject_in_path)]

"""From a stored fit and a request to a simulator."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException
from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from app.accounts.access import CurrentUser
from app.accounts.rows import User
from app.fits.cache import loaded_simulator
from app.fits.lookup import get_fit
from app.fits.rows import FitRow
from app.simulator.bodies import Setting, WhatIf
from app.studies.rows import ItemRow, StudyRow
from app.web.dependencies import Db, Id
from menusim.core.numbers import DecimalMark
from menusim.core.running import Run
from menusim.forecast.calibration import KnownSales
from menusim.forecast.pick_one.market import MarketResult, ProductMarket, simulate_market
from menusim.forecast.simulator import Simulator
from menusim.forecast.what_if import Forecast, simulate
from menusim.models.fit import Fit
from menusim.study.study import Kind

# Threads save a what-if of less work a few milliseconds, and cost a busy server more than that.
LEAST_WORK_FOR_THREADS = 10_000_000

_COSTS = select(ItemRow.name, ItemRow.cost).filter_by(study_id=bindparam("study_id"))


@dataclass(frozen=True)
class Subject:
    """A stored fit, ready for one user's questions."""

    study: StudyRow
    row: FitRow
    everyone: Simulator
    costs: dict[str, float | None]  # of a menu's items today, which may have changed since the fit

    @property
    def fit(self) -> Fit:
        return self.everyone.fit

    @property
    def decimal_mark(self) -> DecimalMark:
        """For numbers that are sent as text."""
        return self.study.number_format.decimal_mark

    def simulator(self, setting: Setting) -> Simulator:
        known = KnownSales(**dict(setting.calibration)) if setting.calibration else None
        return self.everyone.viewed(setting.segment, known).with_costs(setting.costs, usual=self.costs)

    def forecast(self, what_if: WhatIf) -> Forecast:
        simulator = self.simulator(what_if)
        if simulator.work() < LEAST_WORK_FOR_THREADS:
            simulator = simulator.with_run(Run(threads=1))
        return simulate(
            simulator, what_if.prices, base=what_if.base, customers=what_if.customers, base_name=what_if.base_name
        )

    def forecast_market(self, market: ProductMarket) -> MarketResult:
        return simulate_market(self.everyone, market, self.decimal_mark)


def subject_of(session: Session, row: FitRow, user: User | None = None) -> Subject:
    """A viewer's simulator is guarded. Analysts can download each respondent's utilities anyway."""
    study, simulator = session.get_one(StudyRow, row.study_id), loaded_simulator(session, row)
    menu = simulator.fit.menu_if_any
    items = session.connection().execute(_COSTS, {"study_id": study.id}).all() if menu else ()
    costs = {name: cost for name, cost in items if menu and name in menu.position}
    return Subject(study, row, simulator.guarded() if user and not user.is_analyst else simulator, costs)


def of_kind(study: StudyRow, kind: Kind) -> StudyRow:
    if study.kind != kind:
        raise HTTPException(409, f"This needs a {kind} study, and this is a {study.kind} study.")
    return study


def _subject_in_path(kind: Kind) -> Callable[..., Subject]:
    def subject(session: Db, user: CurrentUser, fit_id: Id) -> Subject:
        found = subject_of(session, get_fit(session, user, fit_id), user)
        of_kind(found.study, kind)
        return found

    return subject


MenuFit = Annotated[Subject, Depends(_subject_in_path("menu"))]
PickOneFit = Annotated[Subject, Depends(_subject_in_path("pick-one"))]

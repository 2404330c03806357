"""From a stored fit and a request to a simulator."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Self

from fastapi import Depends, HTTPException
from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from app.accounts.access import CurrentUser
from app.accounts.rows import User
from app.calibrations.store import usable_calibrations
from app.fits.cache import loaded_simulator
from app.fits.lookup import get_fit
from app.fits.rows import FitRow
from app.simulator.bodies import Setting, WhatIf
from app.studies.rows import ItemRow, StudyRow
from app.studies.store import load_menu
from app.web.dependencies import Db, Id
from menusim.core.numbers import DecimalMark
from menusim.core.running import Run
from menusim.forecast.calibration import KnownSales
from menusim.forecast.new_bundles import without_bundle_costs
from menusim.forecast.pick_one.market import MarketResult, ProductMarket, simulate_market
from menusim.forecast.pick_one.products import check_names
from menusim.forecast.prices import check_items, check_price_list
from menusim.forecast.simulator import Simulator
from menusim.forecast.what_if import Forecast, simulate
from menusim.models.fit import Fit
from menusim.study.pick_one.study import Frame
from menusim.study.study import Kind

# Threads save a what-if of less work a few milliseconds, and cost a busy server more than that.
LEAST_WORK_FOR_THREADS = 10_000_000

_COSTS = select(ItemRow.name, ItemRow.cost).filter_by(study_id=bindparam("study_id"))


@dataclass(frozen=True)
class Subject(ABC):
    """A stored fit, ready for one user's questions. Each kind of study has its own `question` for a what-if."""

    question: ClassVar[type[WhatIf | ProductMarket]]

    study: StudyRow
    row: FitRow
    everyone: Simulator

    @classmethod
    def load(cls, session: Session, study: StudyRow, row: FitRow, everyone: Simulator) -> Self:
        return cls(study, row, everyone)

    @staticmethod
    @abstractmethod
    def check_names(session: Session, study: StudyRow, asked: Any) -> None:
        """What can be checked of a question without a fit."""

    @abstractmethod
    def forecast(self, asked: Any) -> Forecast | MarketResult: ...

    @abstractmethod
    def forecast_without_costs(self, asked: Any) -> Forecast | MarketResult:
        """As if no cost were known."""

    @property
    def fit(self) -> Fit:
        return self.everyone.fit

    @property
    def decimal_mark(self) -> DecimalMark:
        """For numbers that are sent as text."""
        return self.study.number_format.decimal_mark


@dataclass(frozen=True)
class MenuSubject(Subject):
    question = WhatIf

    costs: dict[str, float | None]  # of the items today, which may have changed since the fit

    @classmethod
    def load(cls, session: Session, study: StudyRow, row: FitRow, everyone: Simulator) -> Self:
        items = session.connection().execute(_COSTS, {"study_id": study.id}).all()
        return cls(study, row, everyone, {name: cost for name, cost in items if name in everyone.menu.position})

    @staticmethod
    def check_names(session: Session, study: StudyRow, asked: WhatIf) -> None:
        menu = load_menu(session, study.id)
        for part in ("prices", "base"):
            check_price_list(menu, getattr(asked, part), part)
        check_items(menu, asked.costs, "costs", keyed=True)

    def simulator(self, setting: Setting) -> Simulator:
        known = None
        if given := setting.calibration:
            known = (
                self.everyone.saved(given.saved) if given.saved else KnownSales(given.sales, given.basis, given.prices)
            )
            known = known.at_scale(given.price_scale)
        return self.everyone.viewed(setting.segment, known).with_costs(setting.costs, usual=self.costs)

    def forecast(self, asked: WhatIf) -> Forecast:
        simulator = self.simulator(asked)
        if simulator.work() < LEAST_WORK_FOR_THREADS:
            simulator = simulator.with_run(Run(threads=1))
        return simulate(simulator, asked.prices, base=asked.base, customers=asked.customers, base_name=asked.base_name)

    def forecast_without_costs(self, asked: WhatIf) -> Forecast:
        bare = {"costs": {}, "prices": without_bundle_costs(asked.prices), "base": without_bundle_costs(asked.base)}
        return replace(self, costs=dict.fromkeys(self.fit.menu.names)).forecast(asked.model_copy(update=bare))


class PickOneSubject(Subject):
    question = ProductMarket

    @staticmethod
    def check_names(session: Session, study: StudyRow, asked: ProductMarket) -> None:
        check_names(asked, Frame.model_validate(study.frame).attributes)

    def forecast(self, asked: ProductMarket) -> MarketResult:
        return simulate_market(self.everyone, asked, self.decimal_mark)

    def forecast_without_costs(self, asked: ProductMarket) -> MarketResult:
        return self.forecast(asked.without_costs())


SUBJECTS: dict[str, type[Subject]] = {"menu": MenuSubject, "pick-one": PickOneSubject}


def subject_of(session: Session, row: FitRow, user: User | None = None) -> Subject:
    """A viewer's simulator is guarded. Analysts can download each respondent's utilities anyway."""
    study, simulator = session.get_one(StudyRow, row.study_id), loaded_simulator(session, row)
    is_viewer = user is not None and not user.is_analyst
    if saved := usable_calibrations(session, row.id, only_published=is_viewer):
        simulator = simulator.with_saved(saved)
    return SUBJECTS[study.kind].load(session, study, row, simulator.guarded() if is_viewer else simulator)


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


MenuFit = Annotated[MenuSubject, Depends(_subject_in_path("menu"))]
PickOneFit = Annotated[PickOneSubject, Depends(_subject_in_path("pick-one"))]

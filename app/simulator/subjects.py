"""From a stored fit and a request to a simulator. Simulators are kept for as long as their fit is."""

import weakref
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Annotated

from fastapi import Depends, HTTPException
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.fits.cache import loaded_fit
from app.fits.lookup import FinishedFit
from app.fits.rows import FitRow
from app.simulator.bodies import Calibration, Setting, WhatIf
from app.studies.rows import ItemRow, StudyRow
from app.web.dependencies import Db
from menusim.core.arrays import Floats
from menusim.core.errors import InputError
from menusim.core.running import Run
from menusim.forecast.calibration import KnownSales, calibrate
from menusim.forecast.simulator import Simulator
from menusim.forecast.what_if import Forecast, simulate
from menusim.models.fit import Fit

SIMULATORS_OF_FIT = 16
# Threads save a what-if of less work a few milliseconds, and cost a busy server more than that.
LEAST_WORK_FOR_THREADS = 10_000_000

_simulators: weakref.WeakKeyDictionary[Fit, Callable[[str, bool], Simulator]] = weakref.WeakKeyDictionary()


def _simulator_cache(fit: Fit) -> Callable[[str, bool], Simulator]:
    """Gives the simulator for a `Setting` as JSON. `fit` is a weak proxy, or the cache would keep the fit alive."""

    @lru_cache(SIMULATORS_OF_FIT)
    def offsets(calibration: str) -> Floats:
        try:
            return calibrate(fit, KnownSales(**dict(Calibration.model_validate_json(calibration))))
        except InputError as error:
            raise InputError([replace(each, field=f"calibration.{each.field}") for each in error.problems]) from error

    @lru_cache(SIMULATORS_OF_FIT)
    def simulator(key: str, for_what_if: bool) -> Simulator:
        setting = Setting.model_validate_json(key)
        shifts = offsets(setting.calibration.model_dump_json()) if setting.calibration else None
        made = Simulator(fit, segment=setting.segment, calibration=shifts)
        is_small = for_what_if and made.work() < LEAST_WORK_FOR_THREADS
        return made.on_draws(made.market.draws, Run(threads=1)) if is_small else made

    return simulator


@dataclass(frozen=True)
class Subject:
    study: StudyRow
    row: FitRow
    fit: Fit
    costs: dict[str, float | None]  # the study's today, which may have changed since the fit

    def simulator(self, setting: Setting, for_what_if: bool = False) -> Simulator:
        if self.fit not in _simulators:
            _simulators[self.fit] = _simulator_cache(weakref.proxy(self.fit))
        key = setting.model_dump_json(include={"segment", "calibration"})
        return _simulators[self.fit](key, for_what_if).with_costs(self.costs | setting.costs)

    def forecast(self, what_if: WhatIf) -> Forecast:
        simulator = self.simulator(what_if, for_what_if=True)
        return simulate(simulator, what_if.prices, base=what_if.base, customers=what_if.customers)


def subject_of(session: Session, row: FitRow) -> Subject:
    study = session.get_one(StudyRow, row.study_id)
    if study.kind != "menu":
        raise HTTPException(409, "This needs a menu study, and this is a pick-one study.")
    fit = loaded_fit(session, row)
    costs = session.execute(select(ItemRow.name, ItemRow.cost).filter_by(study_id=study.id))
    return Subject(study, row, fit, {name: cost for name, cost in costs if name in fit.menu.position})


def _subject_in_path(session: Db, row: FinishedFit) -> Subject:
    return subject_of(session, row)


MenuFit = Annotated[Subject, Depends(_subject_in_path)]

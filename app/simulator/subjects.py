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
from app.fits.tables import FitRow
from app.simulator.bodies import Calibration, Setting, WhatIf
from app.studies.tables import ItemRow, StudyRow
from app.web.dependencies import Db
from menusim.arrays import Floats
from menusim.errors import InputError
from menusim.fits.fit import Fit
from menusim.simulation.calibration import KnownSales, calibrate
from menusim.simulation.forecast import Forecast, simulate
from menusim.simulation.simulator import Simulator

SIMULATORS_OF_FIT = 16

_simulators: weakref.WeakKeyDictionary[Fit, Callable[[str], Simulator]] = weakref.WeakKeyDictionary()


def _simulator_cache(fit: Fit) -> Callable[[str], Simulator]:
    """Gives the simulator for a `Setting` as JSON. `fit` is a weak proxy, or the cache would keep the fit alive."""

    @lru_cache(SIMULATORS_OF_FIT)
    def offsets(calibration: str) -> Floats:
        try:
            return calibrate(fit, KnownSales(**dict(Calibration.model_validate_json(calibration))))
        except InputError as error:
            raise InputError([replace(each, field=f"calibration.{each.field}") for each in error.problems]) from error

    @lru_cache(SIMULATORS_OF_FIT)
    def simulator(key: str) -> Simulator:
        setting = Setting.model_validate_json(key)
        shifts = offsets(setting.calibration.model_dump_json()) if setting.calibration else None
        return Simulator(fit, segment=setting.segment, calibration=shifts)

    return simulator


@dataclass(frozen=True)
class Subject:
    study: StudyRow
    row: FitRow
    fit: Fit
    costs: dict[str, float | None]  # the study's today, which may have changed since the fit

    def simulator(self, setting: Setting) -> Simulator:
        if self.fit not in _simulators:
            _simulators[self.fit] = _simulator_cache(weakref.proxy(self.fit))
        key = setting.model_dump_json(include={"segment", "calibration"})
        return _simulators[self.fit](key).with_costs(self.costs | setting.costs)

    def forecast(self, what_if: WhatIf) -> Forecast:
        return simulate(self.simulator(what_if), what_if.prices, base=what_if.base, customers=what_if.customers)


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

"""What a scenario holds in each kind of study, and the report that it gives."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError
from sqlalchemy.orm import Session

from app.fits.rows import FitRow
from app.profiles.subjects import pick_one_subject
from app.simulator.bodies import WhatIf
from app.simulator.subjects import subject_of
from app.studies.rows import StudyRow
from app.studies.store import load_menu
from app.validation_errors import problems_of
from menusim.core.errors import InputError
from menusim.forecast.pick_one.market import MarketResult, ProductMarket
from menusim.forecast.pick_one.products import check_names
from menusim.forecast.prices import check_items
from menusim.forecast.what_if import Forecast
from menusim.study.pick_one.study import Frame

REPORT_TEMPLATES = {"menu": "simulator/report.html", "pick-one": "profiles/report.html"}


@dataclass(frozen=True)
class Report:
    """Totals over respondents only, since a share link shows all of it."""

    name: str
    base_name: str
    customers: float
    study_name: str
    simulated: bool
    currency: str
    locale: str
    fit_name: str
    out_of_date: bool
    forecast: Forecast | MarketResult


@contextmanager
def _as_input() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise InputError(problems_of(error.errors())) from error


@_as_input()
def checked_content(session: Session, study: StudyRow, content: dict[str, Any]) -> dict[str, Any]:
    if study.kind == "pick-one":
        market = ProductMarket.model_validate(content)
        check_names(market, Frame.model_validate(study.frame).attributes)
        return market.model_dump(mode="json")
    what_if, menu = WhatIf.model_validate(content), load_menu(session, study.id)
    for part in ("prices", "base", "costs"):
        check_items(menu, getattr(what_if, part), part, keyed=True)
    return what_if.model_dump(mode="json")


@_as_input()
def report_of(session: Session, fit: FitRow, name: str, content: dict[str, Any]) -> Report:
    study = session.get_one(StudyRow, fit.study_id)
    about = study.name, study.simulated, study.currency, study.locale, fit.name, fit.out_of_date
    if study.kind == "pick-one":
        market = ProductMarket.model_validate(content)
        return Report(
            name, market.base_label, market.customers, *about, pick_one_subject(session, fit).forecast(market)
        )
    what_if = WhatIf.model_validate(content)
    return Report(name, what_if.base_label, what_if.customers, *about, subject_of(session, fit).forecast(what_if))

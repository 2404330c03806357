"""What a scenario holds in each kind of study, and the report that it gives."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from pydantic import ValidationError
from sqlalchemy.orm import Session

from app.accounts.rows import User
from app.fits.rows import FitRow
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
    facts: dict[str, str]  # all that the numbers rest on
    warnings: tuple[str, ...]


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
def report_of(
    session: Session, fit: FitRow, name: str, content: dict[str, Any], user: User | None = None, with_costs: bool = True
) -> Report:
    """Without costs, the forecast is made as if none were known."""
    subject = subject_of(session, fit, user)
    study = subject.study
    asked: WhatIf | ProductMarket
    forecast: Forecast | MarketResult
    if study.kind == "pick-one":
        asked = ProductMarket.model_validate(content)
        forecast = subject.forecast_market(asked if with_costs else asked.without_costs())
    else:
        asked = WhatIf.model_validate(content)
        if not with_costs:
            subject = replace(subject, costs=dict.fromkeys(subject.fit.menu.names))
            asked = asked.model_copy(update={"costs": {}})
        forecast = subject.forecast(asked)
    about = study.name, study.simulated, study.currency, study.locale, fit.name, fit.out_of_date
    return Report(
        name, asked.base_label, asked.customers, *about, forecast, forecast.source.facts, forecast.source.warnings
    )

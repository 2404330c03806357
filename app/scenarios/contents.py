"""What a scenario holds in each kind of study, and the report that it gives."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError
from sqlalchemy.orm import Session

from app.accounts.rows import User
from app.fits.rows import FitRow
from app.simulator.subjects import SUBJECTS, subject_of
from app.studies.rows import StudyRow
from app.validation_errors import problems_of
from menusim.core.errors import InputError
from menusim.forecast.pick_one.market import MarketResult
from menusim.forecast.what_if import Forecast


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
    kind = SUBJECTS[study.kind]
    asked = kind.question.model_validate(content)
    kind.check_names(session, study, asked)
    return asked.model_dump(mode="json")


@_as_input()
def report_of(
    session: Session, fit: FitRow, name: str, content: dict[str, Any], user: User | None = None, with_costs: bool = True
) -> Report:
    """Without costs, the forecast is made as if none were known."""
    subject = subject_of(session, fit, user)
    study, asked = subject.study, subject.question.model_validate(content)
    forecast = subject.forecast(asked) if with_costs else subject.forecast_without_costs(asked)
    about = study.name, study.simulated, study.currency, study.locale, fit.name, fit.out_of_date
    return Report(
        name, asked.base_label, asked.customers, *about, forecast, forecast.source.facts, forecast.source.warnings
    )

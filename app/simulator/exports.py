"""A what-if as CSV or as an Excel workbook."""

from typing import Literal

from fastapi import APIRouter, Response
from pydantic import Field

from app.fits.rows import FitRow
from app.simulator.bodies import PriceList, WhatIf
from app.simulator.subjects import MenuFit
from app.studies.rows import StudyRow
from app.web.dependencies import Name
from app.web.rendering import download_table
from menusim.core.errors import InputError, Problem
from menusim.forecast import sheets
from menusim.forecast.baskets import forecasts_baskets
from menusim.forecast.orders import forecast_orders

MAX_OTHERS = 20

router = APIRouter(prefix="/fits/{fit_id}", tags=["simulator"])


class Export(WhatIf):
    name: Name = "Scenario"
    others: dict[Name, PriceList] = Field({}, max_length=MAX_OTHERS, description="More scenarios, by name")


def about_facts(study: StudyRow, fit: FitRow) -> dict[str, object]:
    return {
        "Study": f"{study.name} (simulated data)" if study.simulated else study.name,
        "Fit": f"{fit.name} (out of date)" if fit.out_of_date else fit.name,
        "Currency": study.currency,
    }


@router.post("/simulate/export.{format}", response_class=Response)
def export_forecast(subject: MenuFit, body: Export, format: Literal["csv", "xlsx"]) -> Response:
    """The CSV has a row for each item, and is a scenario file too. The workbook adds totals, orders and notes."""
    if body.name in body.others:
        raise InputError(Problem("Another scenario in this export has this name.", field="name"))
    study, simulator = subject.study, subject.simulator(body)
    scenarios = {body.name: body.prices} | body.others
    forecasts = {name: subject.forecast(body.model_copy(update={"prices": each})) for name, each in scenarios.items()}
    chosen = [sheets.item_sheet(forecasts)]
    if format == "xlsx":
        chosen.insert(0, sheets.totals_sheet({name: each.totals for name, each in forecasts.items()}))
        if forecasts_baskets(simulator.market):
            chosen.append(sheets.order_sheet({body.name: forecast_orders(simulator, body.prices, base=body.base)}))
        facts = about_facts(study, subject.row) | {"Customers": body.customers, "Changes are from": body.base_label}
        chosen.append(sheets.about_sheet(facts, simulator.source))
    return download_table(chosen, f"{study.name} {body.name}.{format}")

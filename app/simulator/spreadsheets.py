"""A working simulator as a download."""

from fastapi import APIRouter, Response
from pydantic import Field

from app.simulator.bodies import WhatIf
from app.simulator.exports import export_facts
from app.simulator.subjects import MenuFit, PickOneFit, Subject
from app.web.dependencies import Body
from app.web.rendering import download
from menusim.forecast.pick_one.market import ProductMarket
from menusim.forecast.pick_one.products import Lineup
from menusim.forecast.prices import Prices
from menusim.forecast.simulator import Simulator

router = APIRouter(prefix="/fits/{fit_id}", tags=["simulator"])


class SpreadsheetOptions(Body):
    with_costs: bool = Field(False, description="Put each cost in the file, for anyone who gets it to read")


class Spreadsheet(WhatIf, SpreadsheetOptions):
    pass


class MarketSpreadsheet(ProductMarket, SpreadsheetOptions):
    pass


@router.post("/simulate/spreadsheet", response_class=Response)
def menu_spreadsheet(subject: MenuFit, body: Spreadsheet) -> Response:
    """A workbook that forecasts by itself, starting from `prices`."""
    return _spreadsheet(subject, subject.simulator(body), body.prices, body)


@router.post("/market/spreadsheet", response_class=Response)
def market_spreadsheet(subject: PickOneFit, body: MarketSpreadsheet) -> Response:
    """A workbook that forecasts these products by itself, at any prices."""
    return _spreadsheet(subject, subject.everyone, body, body)


def _spreadsheet(
    subject: Subject, simulator: Simulator, start: Prices | Lineup, body: Spreadsheet | MarketSpreadsheet
) -> Response:
    from menusim.forecast.spreadsheet.workbook import working_spreadsheet  # Its writer is slow to import.

    facts = export_facts(subject)
    data = working_spreadsheet(
        simulator,
        start,
        customers=body.customers,
        with_costs=body.with_costs,
        title=facts["Study"],
        facts=facts,
        decimal_mark=subject.decimal_mark,
    )
    return download(data, f"{subject.study.name} simulator.xlsx")

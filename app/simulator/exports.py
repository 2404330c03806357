"""Forecasts and insights as CSV or as an Excel workbook."""

from collections.abc import Callable, Mapping
from typing import Literal

from fastapi import APIRouter, Response
from pydantic import Field

from app.simulator.bodies import PriceList, WhatIf
from app.simulator.subjects import MenuFit, PickOneFit, Subject
from app.web.dependencies import Name
from app.web.rendering import download_table
from menusim.core.errors import refusal
from menusim.forecast import sheets
from menusim.forecast.baskets import forecasts_baskets
from menusim.forecast.orders import forecast_orders
from menusim.forecast.pick_one import sheets as product_sheets
from menusim.forecast.pick_one.insights import insights
from menusim.forecast.pick_one.market import LINEUP_FACTS, ProductMarket, split_market
from menusim.forecast.pick_one.products import Lineup, Text
from menusim.forecast.pick_one.variations import sensitivity
from menusim.forecast.source import Source
from menusim.forecast.worth import feature_worths
from menusim.tables.sheets import Sheet

MAX_OTHERS = 20
MOST_PRODUCTS_VARIED = 10
Format = Literal["csv", "xlsx"]

router = APIRouter(prefix="/fits/{fit_id}", tags=["simulator"])


class Export(WhatIf):
    name: Name = "Scenario"
    others: dict[Name, PriceList] = Field({}, max_length=MAX_OTHERS, description="More scenarios, by name")


class MarketExport(ProductMarket):
    name: Name = "Scenario"
    others: dict[Name, Lineup] = Field({}, max_length=MAX_OTHERS, description="More scenarios, by name")
    variable: Text | None = Field(None, description="A respondent variable that the workbook splits by")


@router.post("/simulate/export.{format}", response_class=Response)
def export_forecast(subject: MenuFit, body: Export, format: Format) -> Response:
    """The CSV has a row for each item, and is a scenario file too. The workbook adds totals, orders and notes."""
    _check_name(body.name, body.others)
    scenarios = {body.name: body.prices} | body.others
    forecasts = {name: subject.forecast(body.model_copy(update={"prices": each})) for name, each in scenarios.items()}
    items = sheets.item_sheet(forecasts)

    def workbook() -> list[Sheet]:
        simulator = subject.simulator(body)
        tables = [sheets.totals_sheet({name: each.totals for name, each in forecasts.items()}), items]
        if any(each.new_bundles for each in forecasts.values()):
            tables.append(sheets.bundle_sheet({name: each.new_bundles for name, each in forecasts.items()}))
        if forecasts_baskets(simulator.market) and not any(each.inferred for each in forecasts[body.name].items):
            tables.append(sheets.order_sheet({body.name: forecast_orders(simulator, body.prices, base=body.base)}))
        if simulator.menu.features:
            tables.append(sheets.worth_sheet({body.name: feature_worths(simulator, body.prices)}))
        return tables

    source = forecasts[body.name].source.warning(
        *(text for each in forecasts.values() for text in each.source.warnings)
    )
    return _download(subject, f"{subject.study.name} {body.name}.{format}", source, items, workbook)


@router.post("/market/export.{format}", response_class=Response)
def export_market(subject: PickOneFit, body: MarketExport, format: Format) -> Response:
    """The CSV has a row for each product, and is a scenario file too. The workbook adds totals and sensitivity."""
    _check_name(body.name, body.others)
    markets = {body.name: body} | {name: body.model_copy(update=dict(each)) for name, each in body.others.items()}
    results = {name: subject.forecast(market.calibrated_as(body)) for name, market in markets.items()}
    products = product_sheets.product_sheet(results)

    def workbook() -> list[Sheet]:
        simulator, mark = subject.everyone, subject.decimal_mark
        ours = [each.name for each in body.products if each.ours][:MOST_PRODUCTS_VARIED]
        varied = {body.name: [sensitivity(simulator, body, name, mark) for name in ours]}
        tables = [products, product_sheets.totals_sheet(results), product_sheets.sensitivity_sheet(varied)]
        if body.variable:
            tables.append(product_sheets.split_sheet(split_market(simulator, body, body.variable, mark)))
        return tables

    source = results[body.name].source
    for name in body.others:
        own = results[name].source.facts
        differing = (label for label in LINEUP_FACTS if own.get(label) != results[body.name].source.facts.get(label))
        source = source.stating({f"{label} in {name}": own.get(label, "As usual") for label in differing})
    return _download(subject, f"{subject.study.name} {body.name}.{format}", source, products, workbook)


@router.get("/market/insights.{format}", response_class=Response)
def download_insights(subject: PickOneFit, format: Format, variable: Text | None = None, group: Text = "") -> Response:
    """For everyone, or for one group of a respondent variable."""
    found = insights(subject.everyone, None if variable is None else {variable: [group]})
    table, name = product_sheets.insight_sheet(found), subject.row.file_name(f"insights {group}".strip(), format)
    return _download(subject, name, found.source.warning(*found.notes), table, lambda: [table])


def _check_name(name: str, others: Mapping[str, object]) -> None:
    if name in others:
        raise refusal("Another scenario in this export has this name.", "name")


def export_facts(subject: Subject) -> dict[str, str]:
    study, fit = subject.study, subject.row
    return {
        "Study": f"{study.name} (simulated data)" if study.simulated else study.name,
        "Fit": f"{fit.name} (out of date)" if fit.out_of_date else fit.name,
        "Currency": study.currency,
    }


def _download(
    subject: Subject, name: str, source: Source, table: Sheet, workbook: Callable[[], list[Sheet]]
) -> Response:
    """The one `table` as CSV, or the `workbook`. Either says all that its numbers rest on."""
    source = source.stating(export_facts(subject))
    if name.endswith(".csv"):
        return download_table([sheets.with_source(table, source)], name)
    return download_table([*workbook(), sheets.about_sheet(source)], name)

"""A pick-one fit's insights and markets as CSV or as an Excel workbook."""

from typing import Literal

from fastapi import APIRouter, Response
from pydantic import Field

from app.profiles.subjects import PickOneFit
from app.simulator.exports import MAX_OTHERS, about_facts
from app.web.dependencies import Name
from app.web.rendering import download_table
from menusim.core.errors import InputError, Problem
from menusim.forecast.pick_one.insights import insights
from menusim.forecast.pick_one.market import ProductMarket, split_market
from menusim.forecast.pick_one.products import Lineup, Text
from menusim.forecast.pick_one.variations import sensitivity
from menusim.forecast.sheets import about_sheet
from menusim.optimisation import pick_one_sheets

MOST_PRODUCTS_VARIED = 10

router = APIRouter(prefix="/fits/{fit_id}/market", tags=["pick-one studies"])


class MarketExport(ProductMarket):
    name: Name = "Scenario"
    others: dict[Name, Lineup] = Field({}, max_length=MAX_OTHERS, description="More scenarios, by name")
    variable: Text | None = Field(None, description="A respondent variable that the workbook splits by")


@router.get("/insights.{format}", response_class=Response)
def download_insights(
    subject: PickOneFit, format: Literal["csv", "xlsx"], variable: Text | None = None, group: Text = ""
) -> Response:
    """For everyone, or for one group of a respondent variable."""
    found = insights(subject.fit, None if variable is None else {variable: [group]})
    sheets = [pick_one_sheets.insight_sheet(found), about_sheet(about_facts(subject.study, subject.row), found.source)]
    return download_table(sheets, subject.row.file_name(f"insights {group}".strip(), format))


@router.post("/export.{format}", response_class=Response)
def export_market(subject: PickOneFit, body: MarketExport, format: Literal["csv", "xlsx"]) -> Response:
    """The CSV has a row for each product, and is a scenario file too. The workbook adds totals and sensitivity."""
    if body.name in body.others:
        raise InputError(Problem("Another scenario in this export has this name.", field="name"))
    markets = {body.name: body} | {name: body.model_copy(update=dict(each)) for name, each in body.others.items()}
    results = {name: subject.forecast(market) for name, market in markets.items()}
    sheets, fit, mark = [pick_one_sheets.product_sheet(results)], subject.fit, subject.decimal_mark
    if format == "xlsx":
        ours = [each.name for each in body.products if each.ours][:MOST_PRODUCTS_VARIED]
        facts = about_facts(subject.study, subject.row) | {"Customers": body.customers}
        sheets += [
            pick_one_sheets.totals_sheet(results),
            pick_one_sheets.sensitivity_sheet({body.name: [sensitivity(fit, body, name, mark) for name in ours]}),
            *([pick_one_sheets.split_sheet(split_market(fit, body, body.variable, mark))] if body.variable else []),
            about_sheet(facts | {"Changes are from": body.base_label or "No base"}, results[body.name].source),
        ]
    return download_table(sheets, f"{subject.study.name} {body.name}.{format}")

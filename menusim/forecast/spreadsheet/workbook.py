"""A working simulator in a file, for someone who has no server."""

import io
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import xlsxwriter

from menusim.core.errors import InputError
from menusim.core.numbers import DecimalMark
from menusim.forecast.offering import offering
from menusim.forecast.pick_one.market import Contest
from menusim.forecast.pick_one.products import Lineup, described
from menusim.forecast.prices import Prices
from menusim.forecast.simulator import COSTS_FACT, Simulator, as_simulator
from menusim.forecast.source import Source
from menusim.forecast.spreadsheet.distilling import TRIALS, Distilled, Errors, distil
from menusim.forecast.spreadsheet.front import FRONT, HEADING_FILL, Front, address
from menusim.forecast.spreadsheet.workings import Workings
from menusim.forecast.what_if import CUSTOMERS, check_customers
from menusim.models.fit import Fit
from menusim.models.scenario import Scenario
from menusim.tables.sources import cell_text

HOW_TO = "Type in the yellow cells. Changes are from the starting prices. Profit needs a cost for all that is ours."
METHOD = (
    "A table of what each price does alone, measured on the simulator, with corrections for changes that meet. "
    "It holds no respondent's data, and gives no intervals."
)
NOT_IN_A_WORKBOOK = (COSTS_FACT, "Intervals", "Customers", "Changes are from")


def working_spreadsheet(
    subject: Fit | Simulator,
    start: Prices | Lineup | None = None,
    *,
    customers: float = CUSTOMERS,
    with_costs: bool = False,
    title: str = "Price simulator",
    facts: Mapping[str, str] | None = None,
    decimal_mark: DecimalMark | None = None,
) -> bytes:
    """An .xlsx file that starts at a menu's prices, or at a pick-one market. `facts` are more for its notes."""
    check_customers(customers)
    simulator, scenario, source = _setting(as_simulator(subject), start, decimal_mark)
    if not with_costs:
        scenario = replace(scenario, costs=np.full(len(scenario.names), np.nan))
    distilled, source, data = distil(simulator, scenario), source.stating(facts or {}), io.BytesIO()
    offers = distilled.offers.tolist()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as workbook:
        # Every result is stored, so the file must not say that it awaits its first calculation.
        workbook.calc_on_load = False
        error = _in_words(distilled.with_prices)
        lines = [
            f"Segment: {source.facts['Segment']}. {source.calibration_label or 'Not calibrated to real sales'}.",
            f"Error against the full simulator, inside the tested prices: {error}.",
            HOW_TO,
        ]
        noun = "Item" if simulator.fit.surveyed else "Product"
        Front(workbook, scenario, distilled, customers).write(title, lines, " ".join(source.warnings), noun)
        _write_about(workbook, source, distilled)
        inputs = [(f"{FRONT}!{address('price', at)}", f"{FRONT}!{address('switch', at)}") for at in offers]
        workings = Workings(distilled.stand_in, [scenario.names[at] for at in offers], scenario.prices[offers], inputs)
        workings.write(workbook, workbook.add_format({"bold": True, "bg_color": HEADING_FILL, "bottom": 1}))
    return data.getvalue()


def _setting(
    simulator: Simulator, start: Prices | Lineup | None, decimal_mark: DecimalMark | None
) -> tuple[Simulator, Scenario, Source]:
    if not isinstance(start, Lineup):
        if simulator.fit.kind == "pick-one":
            raise InputError("Give the products that are on the market.")
        simulator = offering(simulator, prices=start)
        return simulator, simulator.scenario(start), simulator.source
    contest = Contest(simulator, start, decimal_mark)
    products = {
        f"Product: {name}": "; ".join(
            f"{key}: {cell_text(value)}"
            for key, value in described(contest.coding, values).items()
            if value is not None
        )
        for name, values in zip(contest.scenario.names, contest.scenario.attributes.T, strict=True)
    }
    return contest.simulator, contest.scenario, contest.stated(contest.simulator.source).stating(products)


def _in_words(errors: Errors) -> str:
    return f"{errors.units:.1%} of the change in units, and {errors.revenue:.1%} of the change in revenue"


def _write_about(workbook: Any, source: Source, distilled: Distilled) -> None:
    rows = [("Warning", warning) for warning in source.warnings]
    rows += [(label, fact) for label, fact in source.facts.items() if label not in NOT_IN_A_WORKBOOK]
    rows += [("Stand-in", METHOD), ("Error when prices move", _in_words(distilled.with_prices))]
    if distilled.with_offers_off:
        rows.append(("Error with up to four off too", _in_words(distilled.with_offers_off)))
    trials = f"{TRIALS} new scenarios of prices, and as many with some off"
    measured = f"All misses added up, over all changes added up, in {trials}."
    rows.append(("How errors were measured", measured))
    if (distilled.paid != 1).any():
        rows.append(("Discounts", "They take the same part off each item's revenue as at the starting prices."))
    sheet = workbook.add_worksheet("About")
    styles = [workbook.add_format({"text_wrap": True, "valign": "top", "bold": bold}) for bold in (True, False)]
    for column, (width, style) in enumerate(zip((32, 110), styles, strict=True)):
        sheet.set_column(column, column, width)
        for row, texts in enumerate(rows):
            sheet.write_string(row, column, texts[column], style)
    sheet.hide_gridlines(2)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)

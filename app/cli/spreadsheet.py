"""The `spreadsheet` command."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.market import (
    Calibration,
    Customers,
    PriceScale,
    Rule,
    SalesBasis,
    ScenarioName,
    Scenarios,
    Segments,
    WithoutNone,
    chosen_scenario,
    simulator_of,
)
from app.cli.options import Decimal, FitFile, check_output
from app.cli.progress import Threads, progress_bar
from menusim.core.errors import InputError


def spreadsheet(
    fit: FitFile,
    out: Annotated[Path, typer.Option(help="The .xlsx file to write.")],
    scenarios: Scenarios = None,
    scenario: ScenarioName = None,
    with_costs: Annotated[bool, typer.Option("--with-costs", help="Put the costs in the file.")] = False,
    customers: Customers = 1000,
    segment: Segments = None,
    calibrate: Calibration = None,
    sales_are: SalesBasis = "orders",
    price_scale: PriceScale = None,
    rule: Rule = "draws",
    without_none: WithoutNone = False,
    decimal_mark: Decimal = None,
    threads: Threads = None,
) -> None:
    """Write a workbook in which anyone can type prices and see units, revenue and profit."""
    from menusim.forecast.spreadsheet.workbook import working_spreadsheet
    from menusim.models.fit_file import load_fit

    check_output(out, fit, scenarios, calibrate)
    if out.suffix.lower() != ".xlsx":
        raise InputError("End the name of --out in .xlsx.")
    result = load_fit(fit)
    prices, lineup = chosen_scenario(result, scenarios, scenario, decimal_mark, without_none)
    with progress_bar(threads) as run:
        simulator = simulator_of(result, segment, calibrate, sales_are, decimal_mark, run, rule, lineup, price_scale)
        out.write_bytes(working_spreadsheet(simulator, lineup or prices, customers=customers, with_costs=with_costs))

"""The `calibrate` command."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from app.cli import text
from app.cli.market import PriceScale, ScenarioName, Scenarios, WithoutNone, chosen_scenario
from app.cli.options import Decimal, FitFile, check_output
from app.cli.progress import Threads, progress_bar


def calibrate(
    fit: FitFile,
    sales: Annotated[Path, typer.Argument(metavar="SALES", help="A till's item, sales and price, by store and week.")],
    out: Annotated[Path | None, typer.Option(help="A .json file to save it in, which --calibrate takes.")] = None,
    back_test: Annotated[Path | None, typer.Option(help="A CSV or Excel file for the back-test's points.")] = None,
    scenarios: Scenarios = None,
    scenario: ScenarioName = None,
    without_none: WithoutNone = False,
    price_scale: PriceScale = None,
    decimal_mark: Decimal = None,
    threads: Threads = None,
) -> None:
    """Learn sales levels and the price response from a till's sales, and print the response's scales as CSV."""
    from dataclasses import astuple

    from menusim.core.errors import InputError
    from menusim.forecast.sales_file import save_calibration
    from menusim.forecast.till.learning import calibrate_to_till
    from menusim.forecast.till.reading import read_till
    from menusim.models.fit_file import load_fit
    from menusim.tables.sheets import Sheet, save_sheets, write_csv

    for path in filter(None, (out, back_test)):
        check_output(path, fit, sales, scenarios)
    if out and out.suffix.lower() != ".json":
        raise InputError("End the name of --out in .json.")
    result = load_fit(fit)
    _, lineup = chosen_scenario(result, scenarios, scenario, decimal_mark, without_none)
    with progress_bar(threads) as run:
        till = read_till(sales, lineup or result.menu, decimal_mark)
        found = calibrate_to_till(result, till, lineup, price_scale=price_scale, run=run)
    text.notes([*found.report.remarks, f"{found.calibration.description}."])
    if out:
        save_calibration(found.known, out)
    if back_test:
        points = found.report.back_test.points if found.report.back_test else ()
        save_sheets(
            back_test, [Sheet("Back-test", ("period", "item", "actual", "before", "after"), map(astuple, points))]
        )
    write_csv(Sheet("Scales", ("of", "scale", "lower", "upper"), map(astuple, found.report.scales)), sys.stdout)

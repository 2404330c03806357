"""The `simulate` command."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from app.cli import text
from app.cli.market import Calibration, Customers, SalesBasis, Segments, names_in, segment_of, simulator_of
from app.cli.options import Decimal, FitFile
from app.cli.products import Rule, WithoutNone, market_table, markets_of
from app.cli.progress import Threads, progress_bar
from menusim.core.errors import InputError
from menusim.core.wording import listed


def simulate(
    fit: FitFile,
    scenarios: Annotated[Path, typer.Argument(metavar="SCENARIOS", help="A file of scenario, item and price.")],
    table: Annotated[
        Literal["shares", "items", "totals", "orders", "elasticities", "sensitivity"],
        typer.Option(
            help="items adds units, revenue, profit and changes. orders needs a basket fit, "
            "and sensitivity a pick-one fit."
        ),
    ] = "shares",
    base: Annotated[
        str | None, typer.Option(help="The scenario that changes are measured from.", show_default="the base prices")
    ] = None,
    any_of: Annotated[
        list[str] | None,
        typer.Option(metavar="A|B", help="With --table orders: the chance of at least one of these. Repeat for more."),
    ] = None,
    customers: Customers = 1000,
    segment: Segments = None,
    calibrate: Calibration = None,
    sales_are: SalesBasis = "orders",
    rule: Rule = "draws",
    without_none: WithoutNone = False,
    decimal_mark: Decimal = None,
    threads: Threads = None,
) -> None:
    """Print the forecast for each scenario as CSV, with 90% intervals for the population."""
    from menusim.forecast import sheets, what_if
    from menusim.forecast.batch import simulate_many
    from menusim.forecast.orders import forecast_orders
    from menusim.forecast.pick_one.scenarios import read_lineups
    from menusim.forecast.prices import extrapolated, highest_price, named_prices
    from menusim.forecast.scenario_file import read_scenarios
    from menusim.forecast.sensitivity import elasticities
    from menusim.models.fit_file import load_fit
    from menusim.tables.sheets import write_csv

    result = load_fit(fit)
    if any_of and table != "orders":
        raise InputError("--any-of needs --table orders.")
    if not result.menu:
        if calibrate:
            raise InputError("--calibrate needs a fit of a menu study.")
        lineups = read_lineups(scenarios, result, decimal_mark)
        view = {"rule": rule, "segment": segment_of(segment), "customers": customers}
        write_csv(market_table(result, markets_of(lineups, base, not without_none, view), table), sys.stdout)
        return
    if rule != "draws" or without_none or table == "sensitivity":
        raise InputError("--rule, --without-none and --table sensitivity need a fit of a pick-one study.")
    with progress_bar(threads) as run:
        simulator = simulator_of(result, segment, calibrate, sales_are, decimal_mark, run)
        arrays = read_scenarios(scenarios, result.menu, decimal_mark, highest_price(result))
        named = {name: named_prices(result.menu, prices) for name, prices in arrays.items()}
        if base is not None and base not in named:
            raise InputError(f"{scenarios} has no scenario '{base}'. It has {listed(list(named))}.")
        before = None if base is None else named[base]
        if table in ("shares", "totals"):
            batch = simulate_many(simulator, named, base=before, customers=customers)
            totals = {each.scenario: each.totals for each in batch.outcomes}
            sheet = sheets.share_sheet(batch) if table == "shares" else sheets.totals_sheet(totals)
        else:
            if table == "items":
                sheet = sheets.item_sheet(
                    {name: what_if.simulate(simulator, named[name], base=before, customers=customers) for name in named}
                )
            elif table == "orders":
                sets = [names_in(each) for each in any_of or ()]
                sheet = sheets.order_sheet(
                    {name: forecast_orders(simulator, named[name], base=before, sets=sets) for name in named}
                )
            else:
                sheet = sheets.elasticity_sheet({name: elasticities(simulator, named[name]) for name in named})
    if untested := [name for name, prices in arrays.items() if extrapolated(result, prices).any()]:
        text.notes([f"These scenarios have prices outside the tested range: {listed(untested)}."])
    write_csv(sheet, sys.stdout)

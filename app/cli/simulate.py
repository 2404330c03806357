"""The `simulate` command."""

from __future__ import annotations

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli import text
from app.cli.market import (
    Calibration,
    Customers,
    Rule,
    SalesBasis,
    Segments,
    WithoutNone,
    names_in,
    scenario_named,
    simulator_of,
)
from app.cli.options import Decimal, FitFile
from app.cli.progress import Threads, progress_bar
from menusim.core.errors import InputError
from menusim.core.wording import listed

if TYPE_CHECKING:
    from menusim.forecast.pick_one.products import Lineup
    from menusim.forecast.prices import Prices
    from menusim.forecast.simulator import Simulator
    from menusim.tables.sheets import Sheet

TABLES = {
    "menu": ("shares", "items", "totals", "orders", "elasticities"),
    "pick-one": ("shares", "items", "totals", "sensitivity"),
}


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
    from menusim.forecast.pick_one.scenarios import read_lineups
    from menusim.forecast.scenario_file import read_price_lists
    from menusim.models.fit_file import load_fit
    from menusim.tables.sheets import write_csv

    result = load_fit(fit)
    if any_of and table != "orders":
        raise InputError("--any-of needs --table orders.")
    if table not in TABLES[result.kind]:
        raise InputError(f"A {result.kind} fit has no table '{table}'. Choose one of {listed(TABLES[result.kind])}.")
    with progress_bar(threads) as run:
        view = partial(simulator_of, result, segment, calibrate, sales_are, decimal_mark, run, rule)
        if result.kind == "pick-one":
            lineups = read_lineups(scenarios, result, decimal_mark, none=not without_none)
            sold_in = scenario_named(lineups, next(iter(lineups)) if base is None else base)
            sheet = _market_table(view(sold_in), lineups, None if base is None else sold_in, customers, table)
        elif without_none or rule != "draws":
            raise InputError("--rule and --without-none need a fit of a pick-one study.")
        else:
            named = read_price_lists(scenarios, result, decimal_mark)
            before = None if base is None else scenario_named(named, base)
            sheet = _menu_table(view(), named, before, customers, table, [names_in(each) for each in any_of or ()])
    write_csv(sheet, sys.stdout)


def _menu_table(
    simulator: Simulator,
    named: dict[str, Prices],
    base: Prices | None,
    customers: float,
    table: str,
    sets: list[list[str]],
) -> Sheet:
    import numpy as np

    from menusim.forecast import sheets, what_if
    from menusim.forecast.batch import simulate_many
    from menusim.forecast.orders import forecast_orders
    from menusim.forecast.prices import extrapolated
    from menusim.forecast.sensitivity import elasticities

    arrays = ((name, np.array([*prices.values()], dtype=float)) for name, prices in named.items())
    if untested := [name for name, prices in arrays if extrapolated(simulator.fit, prices).any()]:
        text.notes([f"These scenarios have prices outside the tested range: {listed(untested)}."])
    if table == "items":
        return sheets.item_sheet(
            {name: what_if.simulate(simulator, named[name], base=base, customers=customers) for name in named}
        )
    if table == "orders":
        return sheets.order_sheet(
            {name: forecast_orders(simulator, named[name], base=base, sets=sets) for name in named}
        )
    if table == "elasticities":
        return sheets.elasticity_sheet({name: elasticities(simulator, named[name]) for name in named})
    batch = simulate_many(simulator, named, base=base, customers=customers)
    if table == "totals":
        return sheets.totals_sheet({each.scenario: each.totals for each in batch.outcomes})
    return sheets.share_sheet(batch)


def _market_table(
    simulator: Simulator, lineups: dict[str, Lineup], base: Lineup | None, customers: float, table: str
) -> Sheet:
    from menusim.forecast.pick_one import sheets
    from menusim.forecast.pick_one.market import ProductMarket, simulate_market
    from menusim.forecast.pick_one.variations import sensitivity

    markets = {name: ProductMarket(**dict(each), base=base, customers=customers) for name, each in lineups.items()}
    results = {name: simulate_market(simulator, market) for name, market in markets.items()}
    cautions = [
        f"{name}, {each.name}: {note}" for name in results for each in results[name].products for note in each.cautions
    ]
    text.notes([listed(cautions)] if cautions else [])
    if table == "sensitivity":
        return sheets.sensitivity_sheet(
            {
                name: [sensitivity(simulator, market, each.name) for each in market.products if each.ours]
                for name, market in markets.items()
            }
        )
    return {"shares": sheets.share_sheet, "items": sheets.product_sheet, "totals": sheets.totals_sheet}[table](results)

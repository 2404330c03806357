"""The `simulate` command."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli import text
from app.cli.market import (
    Calibration,
    Customers,
    Described,
    PriceScale,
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
from menusim.core.running import Run, usable_cores
from menusim.core.wording import listed

if TYPE_CHECKING:
    from menusim.forecast.pick_one.products import Lineup
    from menusim.forecast.prices import Prices
    from menusim.forecast.simulator import Simulator
    from menusim.models.fit import Fit
    from menusim.tables.sheets import Sheet

TABLES = {
    "menu": ("shares", "items", "totals", "orders", "elasticities", "features", "bundles"),
    "pick-one": ("shares", "items", "totals", "sensitivity"),
}
BATCHED, SCENARIOS_IN_BATCH = ("shares", "totals"), 100


def simulate(
    fit: FitFile,
    scenarios: Annotated[Path, typer.Argument(metavar="SCENARIOS", help="A file of scenario, item and price.")],
    table: Annotated[
        Literal["shares", "items", "totals", "orders", "elasticities", "features", "bundles", "sensitivity"],
        typer.Option(
            help="items adds units, revenue, profit and changes. features values each level. "
            "bundles has what each new one takes and gains. It and orders need a basket fit, "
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
    price_scale: PriceScale = None,
    rule: Rule = "draws",
    without_none: WithoutNone = False,
    decimal_mark: Decimal = None,
    threads: Threads = None,
) -> None:
    """Print the forecast for each scenario as CSV, with 90% intervals for the population."""
    from menusim.forecast.pick_one.scenarios import read_lineups
    from menusim.forecast.scenario_file import read_price_lists
    from menusim.models.fit_file import load_fit

    result = load_fit(fit)
    if any_of and table != "orders":
        raise InputError("--any-of needs --table orders.")
    if table not in TABLES[result.kind]:
        raise InputError(f"A {result.kind} fit has no table '{table}'. Choose one of {listed(TABLES[result.kind])}.")
    # On a terminal, the rows themselves show the progress, and a bar would overwrite them.
    with nullcontext(Run(threads=threads or usable_cores())) if sys.stdout.isatty() else progress_bar(threads) as run:
        view = partial(
            simulator_of, result, segment, calibrate, sales_are, decimal_mark, run, rule, price_scale=price_scale
        )
        if result.kind == "pick-one":
            lineups = read_lineups(scenarios, result, decimal_mark, none=not without_none)
            sold_in = scenario_named(lineups, next(iter(lineups)) if base is None else base)
            cautions: list[str] = []
            of_markets = partial(_market_table, None if base is None else sold_in, customers, table, cautions)
            _write_as_they_come(view(sold_in), lineups, of_markets, at_once=1)
            text.notes([listed(cautions)] if cautions else [])
        elif without_none or rule != "draws":
            raise InputError("--rule and --without-none need a fit of a pick-one study.")
        else:
            named = read_price_lists(scenarios, result, decimal_mark)
            before = None if base is None else scenario_named(named, base)
            has_bundles = _note_doubts(result, named)
            sets = [names_in(each) for each in any_of or ()]
            of_menus = partial(_menu_table, before, customers, table, sets, has_bundles)
            _write_as_they_come(view(), named, of_menus, at_once=SCENARIOS_IN_BATCH if table in BATCHED else 1)


def _write_as_they_come(
    simulator: Simulator,
    named: Mapping[str, Described],
    table_of: Callable[[Simulator, dict[str, Described]], Sheet],
    at_once: int,
) -> None:
    """A few scenarios at a time, so that memory does not grow with their number."""
    from menusim.tables.sheets import write_csv

    names = list(named)

    def part(first: int) -> Sheet:
        some = {name: named[name] for name in names[first : first + at_once]}
        run = simulator.run.part(first / len(names), (first + len(some)) / len(names))
        run.progress(0, "Forecasting")
        return table_of(simulator.with_run(run), some)

    opening = part(0)
    later = (row for first in range(at_once, len(names), at_once) for row in part(first).rows)
    write_csv(replace(opening, rows=chain(opening.rows, later)), sys.stdout)


def _note_doubts(fit: Fit, named: Mapping[str, Prices]) -> bool:
    """Prints what is inferred or extrapolated, and tells whether any scenario has a new bundle."""
    from menusim.forecast.offering import assumptions, offering
    from menusim.forecast.prices import untested
    from menusim.forecast.simulator import Simulator

    simulator, outside, assumed = Simulator(fit), [], dict[str, None]()
    for name, prices in named.items():
        view = offering(simulator, prices=prices)
        assumed |= dict.fromkeys(assumptions(view.fit))
        if untested(view.fit, view.scenario(prices)).any():
            outside.append(name)
    text.notes(
        [*assumed, *[f"These scenarios have prices outside the tested range: {listed(outside)}."] * bool(outside)]
    )
    return bool(assumed)


def _menu_table(
    base: Prices | None,
    customers: float,
    table: str,
    sets: list[list[str]],
    has_bundles: bool,
    simulator: Simulator,
    named: dict[str, Prices],
) -> Sheet:
    from menusim.forecast import sheets, what_if
    from menusim.forecast.batch import simulate_many
    from menusim.forecast.orders import forecast_orders
    from menusim.forecast.sensitivity import elasticities
    from menusim.forecast.worth import feature_worths

    if table in ("items", "bundles"):
        forecasts = {name: what_if.simulate(simulator, named[name], base=base, customers=customers) for name in named}
        if table == "items":
            return sheets.item_sheet(forecasts, has_bundles)
        return sheets.bundle_sheet({name: each.new_bundles for name, each in forecasts.items()})
    if table == "orders":
        return sheets.order_sheet(
            {name: forecast_orders(simulator, named[name], base=base, sets=sets) for name in named}
        )
    if table == "features":
        return sheets.worth_sheet({name: feature_worths(simulator, named[name]) for name in named})
    if table == "elasticities":
        return sheets.elasticity_sheet({name: elasticities(simulator, named[name]) for name in named})
    batch = simulate_many(simulator, named, base=base, customers=customers)
    if table == "totals":
        return sheets.totals_sheet({each.scenario: each.totals for each in batch.outcomes})
    return sheets.share_sheet(batch)


def _market_table(
    base: Lineup | None,
    customers: float,
    table: str,
    cautions: list[str],
    simulator: Simulator,
    lineups: dict[str, Lineup],
) -> Sheet:
    """Adds to `cautions`."""
    from menusim.forecast.pick_one import sheets
    from menusim.forecast.pick_one.market import ProductMarket, simulate_market
    from menusim.forecast.pick_one.variations import sensitivity

    markets = {name: ProductMarket(**dict(each), base=base, customers=customers) for name, each in lineups.items()}
    results = {name: simulate_market(simulator, market) for name, market in markets.items()}
    cautions += [
        f"{name}, {each.name}: {note}" for name in results for each in results[name].products for note in each.cautions
    ]
    if table == "sensitivity":
        return sheets.sensitivity_sheet(
            {
                name: [sensitivity(simulator, market, each.name) for each in market.products if each.ours]
                for name, market in markets.items()
            }
        )
    return {"shares": sheets.share_sheet, "items": sheets.product_sheet, "totals": sheets.totals_sheet}[table](results)

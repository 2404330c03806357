"""The `best-product` command."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from app.cli import text
from app.cli.market import (
    Calibration,
    Customers,
    PriceScale,
    Rule,
    SalesBasis,
    Segments,
    WithoutNone,
    assignment,
    names_in,
    scenario_named,
    simulator_of,
)
from app.cli.options import Decimal, FitFile
from menusim.core.running import Run


def best_product(
    fit: FitFile,
    scenarios: Annotated[Path, typer.Argument(metavar="SCENARIOS", help="A file with a row for each product.")],
    product: Annotated[str, typer.Option(help="The product that may change.")],
    scenario: Annotated[str | None, typer.Option(help="The market to search in.", show_default="the first")] = None,
    objective: Annotated[
        Literal["share", "revenue", "profit"], typer.Option(help="Summed over our products.")
    ] = "revenue",
    keep: Annotated[list[str] | None, typer.Option(help="An attribute that stays as it is. Repeat for more.")] = None,
    level_cost: Annotated[
        list[str] | None, typer.Option(metavar="ATTRIBUTE|LEVEL=COST", help="What a level adds to a unit's cost.")
    ] = None,
    count: Annotated[int, typer.Option(help="How many of the best to print.")] = 5,
    rule: Rule = "draws",
    without_none: WithoutNone = False,
    customers: Customers = 1000,
    segment: Segments = None,
    calibrate: Calibration = None,
    sales_are: SalesBasis = "orders",
    price_scale: PriceScale = None,
    decimal_mark: Decimal = None,
) -> None:
    """Print, as CSV, the forms of one product that earn the most in a pick-one market."""
    from menusim.core.numbers import parse_number
    from menusim.forecast.pick_one.scenarios import read_lineups
    from menusim.models.fit_file import load_fit
    from menusim.optimisation.products import ProductSearch, best_products, proposal_sheet
    from menusim.tables.sheets import write_csv

    result, costs = load_fit(fit), dict[str, dict[str, float]]()
    for level, cost in (assignment("--level-cost", each, "size|L=2.50") for each in level_cost or ()):
        attribute, *label = names_in(level)
        costs.setdefault(attribute, {})["|".join(label)] = parse_number(cost, decimal_mark)
    lineups = read_lineups(scenarios, result, decimal_mark, none=not without_none)
    lineup = scenario_named(lineups, next(iter(lineups)) if scenario is None else scenario)
    simulator = simulator_of(result, segment, calibrate, sales_are, decimal_mark, Run(), rule, lineup, price_scale)
    search = ProductSearch(
        products=lineup.products,
        level_costs=costs,
        none=lineup.none,
        customers=customers,
        product=product,
        objective=objective,
        keep=tuple(keep or ()),
        count=count,
    )
    best = best_products(simulator, search)
    text.notes([best.effort, f"Changes are from {best.source.facts['Changes are from']}."])
    write_csv(proposal_sheet(best), sys.stdout)

"""The market of a pick-one fit on the command line: its side of `simulate`, and `best-product`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from app.cli import text
from app.cli.market import Customers, Segments, assignment, names_in, segment_of
from app.cli.options import Decimal, FitFile
from menusim.core.errors import InputError
from menusim.core.wording import listed

if TYPE_CHECKING:
    from menusim.forecast.pick_one.market import ProductMarket
    from menusim.forecast.pick_one.products import Lineup
    from menusim.models.fit import Fit
    from menusim.tables.sheets import Sheet

Rule = Annotated[
    Literal["draws", "first-choice"],
    typer.Option(help="For a pick-one fit: probabilities averaged over draws, or everyone's first choice."),
]
WithoutNone = Annotated[bool, typer.Option("--without-none", help="For a pick-one fit: everyone buys something.")]


def _scenario(lineups: dict[str, Lineup], name: str) -> Lineup:
    if name not in lineups:
        raise InputError(f"There is no scenario '{name}'. The file has {listed(list(lineups))}.")
    return lineups[name]


def markets_of(
    lineups: dict[str, Lineup], base: str | None, none: bool, view: dict[str, Any]
) -> dict[str, ProductMarket]:
    from menusim.forecast.pick_one.market import ProductMarket

    lineups = {name: lineup.model_copy(update={"none": none}) for name, lineup in lineups.items()}
    view = view | {"base": None if base is None else _scenario(lineups, base)}
    return {name: ProductMarket.model_validate(dict(lineup) | view) for name, lineup in lineups.items()}


def market_table(fit: Fit, markets: dict[str, ProductMarket], table: str) -> Sheet:
    """Also prints what a reader of the numbers must know."""
    from menusim.forecast.pick_one.market import simulate_market
    from menusim.forecast.pick_one.variations import sensitivity
    from menusim.optimisation import pick_one_sheets

    sheets = {
        "shares": pick_one_sheets.share_sheet,
        "items": pick_one_sheets.product_sheet,
        "totals": pick_one_sheets.totals_sheet,
    }
    if table not in (*sheets, "sensitivity"):
        raise InputError(f"A pick-one fit has no table '{table}'. Choose shares, items, totals or sensitivity.")
    results = {name: simulate_market(fit, market) for name, market in markets.items()}
    cautions = [
        f"{name}, {each.name}: {note}" for name in results for each in results[name].products for note in each.cautions
    ]
    text.notes([*next(iter(results.values())).source.warnings, *([listed(cautions)] if cautions else [])])
    if table in sheets:
        return sheets[table](results)
    return pick_one_sheets.sensitivity_sheet(
        {name: [sensitivity(fit, m, each.name) for each in m.products if each.ours] for name, m in markets.items()}
    )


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
    decimal_mark: Decimal = None,
) -> None:
    """Print, as CSV, the forms of one product that earn the most in a pick-one market."""
    from menusim.core.numbers import parse_number
    from menusim.forecast.pick_one.scenarios import read_lineups
    from menusim.models.fit_file import load_fit
    from menusim.optimisation.pick_one_sheets import proposal_sheet
    from menusim.optimisation.products import ProductSearch, best_products
    from menusim.tables.sheets import write_csv

    result, costs = load_fit(fit), dict[str, dict[str, float]]()
    for level, cost in (assignment("--level-cost", each, "size|L=2.50") for each in level_cost or ()):
        attribute, *label = names_in(level)
        costs.setdefault(attribute, {})["|".join(label)] = parse_number(cost, decimal_mark)
    lineups = read_lineups(scenarios, result, decimal_mark)
    search = ProductSearch(
        products=_scenario(lineups, next(iter(lineups)) if scenario is None else scenario).products,
        level_costs=costs,
        none=not without_none,
        rule=rule,
        segment=segment_of(segment),
        customers=customers,
        product=product,
        objective=objective,
        keep=tuple(keep or ()),
        count=count,
    )
    best = best_products(result, search)
    text.notes([*best.source.warnings, best.effort])
    write_csv(proposal_sheet(best), sys.stdout)

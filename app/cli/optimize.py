"""The `optimize` command."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from app.cli import text
from app.cli.market import Calibration, Customers, PriceScale, SalesBasis, Segments, assignment, names_in, simulator_of
from app.cli.options import Decimal, FitFile, Json
from app.cli.progress import Threads, progress_bar
from menusim.core.errors import InputError, Problem
from menusim.core.wording import listed

if TYPE_CHECKING:
    from menusim.core.numbers import DecimalMark
    from menusim.forecast.prices import Prices
    from menusim.models.fit import Fit
    from menusim.optimisation.assortment import BestDrop, BestReach
    from menusim.optimisation.bundles import BestBundles
    from menusim.optimisation.prices import BestPrices


def optimize(
    fit: FitFile,
    objective: Literal["revenue", "profit"] = "revenue",
    start: Annotated[
        Path | None, typer.Option(help="A file with one scenario to start from.", show_default="the base prices")
    ] = None,
    bound: Annotated[
        list[str] | None, typer.Option(metavar="ITEM=LOW:HIGH", help="In place of the tested range. Repeat for more.")
    ] = None,
    lock: Annotated[
        list[str] | None, typer.Option(metavar="ITEM", help="Leave this item as it is. Repeat for more.")
    ] = None,
    ending: Annotated[
        list[float] | None, typer.Option(help="An allowed ending, such as .95, or 80 for 580. Repeat for more.")
    ] = None,
    step: Annotated[float | None, typer.Option(help="Prices are multiples of this.")] = None,
    ladder: Annotated[
        list[str] | None, typer.Option(metavar="A|B|C", help="Each is dearer than the one before. Repeat for more.")
    ] = None,
    bundle: Annotated[
        list[str] | None, typer.Option(metavar="MEAL=A|B", help="It costs less than its parts. Repeat for more.")
    ] = None,
    together: Annotated[
        list[str] | None, typer.Option(metavar="A|B", help="Their prices move by the same amount. Repeat for more.")
    ] = None,
    max_average_rise: Annotated[float | None, typer.Option(help="0.03 caps the average rise at 3%.")] = None,
    min_orders: Annotated[float | None, typer.Option(help="0.99 keeps 99% of the orders.")] = None,
    caution: Annotated[
        float | None, typer.Option(help="How much an unsure gain is marked down. 0 is not at all.", show_default="1")
    ] = None,
    drop: Annotated[int | None, typer.Option(metavar="K", help="Instead, drop the K items that lose least.")] = None,
    reach: Annotated[int | None, typer.Option(metavar="K", help="Instead, list the K items that reach most.")] = None,
    new_bundles: Annotated[
        int | None, typer.Option(metavar="K", help="Instead, propose the K new bundles that gain most.")
    ] = None,
    section: Annotated[str | None, typer.Option(help="With --reach: choose from this section.")] = None,
    customers: Customers = 1000,
    segment: Segments = None,
    calibrate: Calibration = None,
    sales_are: SalesBasis = "orders",
    price_scale: PriceScale = None,
    json: Json = False,
    decimal_mark: Decimal = None,
    threads: Threads = None,
) -> None:
    """Print the best prices for a menu, as a scenario file."""
    from pydantic_core import to_json

    from menusim.forecast.offering import assumptions, offering
    from menusim.models.fit_file import load_fit
    from menusim.optimisation.assortment import best_reach, best_to_drop
    from menusim.optimisation.bundles import best_bundles
    from menusim.optimisation.goal import BundleGoal, DropGoal, PriceGoal, ReachGoal
    from menusim.optimisation.prices import optimise

    rules = _rules(bound, ladder, bundle, decimal_mark)
    rules |= {"endings": ending or [], "step": step, "max_average_rise": max_average_rise, "min_orders": min_orders}
    rules |= {} if caution is None else {"caution": caution}
    rules["together"] = [names_in(each) for each in together or ()]
    without_locks = [reach is not None, new_bundles is not None]
    searches = [any(rule not in (None, [], {}) for rule in rules.values()), drop is not None, *without_locks]
    if sum(searches) > 1 or (any(without_locks) and lock) or (section and reach is None):
        raise InputError(
            "Ask for one search: prices with their rules, --drop with --lock, --reach with --section, or --new-bundles."
        )
    result = load_fit(fit)
    if result.kind == "pick-one":
        raise InputError("This is a fit of a pick-one study. Use 'menusim best-product'.")
    prices = _start(result, start, decimal_mark)
    found: BestPrices | BestDrop | BestReach | BestBundles
    with progress_bar(threads) as run, _without_solver_output():
        simulator = simulator_of(result, segment, calibrate, sales_are, decimal_mark, run, price_scale=price_scale)
        if reach is not None:
            found = best_reach(simulator, ReachGoal(count=reach, section=section), prices)
        elif new_bundles is not None:
            found = best_bundles(
                simulator, BundleGoal(count=new_bundles, objective=objective), prices, customers=customers
            )
        elif drop is not None:
            fewer = DropGoal(count=drop, objective=objective, keep=tuple(lock or ()))
            found = best_to_drop(simulator, fewer, prices, customers=customers)
        else:
            goal = PriceGoal(objective=objective, locked=tuple(lock or ()), **rules)
            found = optimise(simulator, goal, prices, customers=customers, frontier=json)
    text.notes([*assumptions(offering(result, start=prices).fit), *found.notes])
    if json:
        typer.echo(to_json(found, indent=2))
    else:
        _print(found)


@contextmanager
def _without_solver_output() -> Iterator[None]:
    """SciPy's integer solver prints stray debugging lines from C++, which would spoil the scenario file."""
    output = os.dup(1)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 1)
            yield
    finally:
        os.dup2(output, 1)
        os.close(output)


def _rules(
    bounds: list[str] | None, ladders: list[str] | None, bundles: list[str] | None, mark: DecimalMark | None
) -> dict[str, Any]:
    from menusim.core.numbers import parse_number

    def ends(given: str) -> dict[str, float]:
        lowest, colon, highest = given.partition(":")
        if not colon:
            raise InputError("Write --bound as in 'Latte=3.50:4.20', or leave one side empty.")
        return {name: parse_number(end, mark) for name, end in (("lowest", lowest), ("highest", highest)) if end}

    ranges = (assignment("--bound", each, "Latte=3.50:4.20") for each in bounds or ())
    meals = (assignment("--bundle", each, "Meal=Burger|Fries") for each in bundles or ())
    return {
        "bounds": {item: ends(given) for item, given in ranges},
        "ladders": [names_in(each) for each in ladders or ()],
        "bundles": [{"item": item, "parts": names_in(parts)} for item, parts in meals],
    }


def _start(fit: Fit, path: Path | None, mark: DecimalMark | None) -> Prices:
    from menusim.forecast.scenario_file import read_price_lists

    if path is None:
        return {}
    scenarios = read_price_lists(path, fit, mark)
    if len(scenarios) != 1:
        raise InputError(Problem(f"Keep one scenario to start from. It has {listed(list(scenarios))}.", str(path)))
    return next(iter(scenarios.values()))


def _print(found: BestPrices | BestDrop | BestReach | BestBundles) -> None:
    from menusim.forecast.sheets import bundle_sheet, scenario_sheet
    from menusim.optimisation.assortment import BestReach
    from menusim.optimisation.bundles import BestBundles
    from menusim.tables.sheets import Sheet, write_csv

    if isinstance(found, BestReach):
        rows = [(each.item, each.reach.value, each.reach.lower, each.reach.upper) for each in found.steps]
        write_csv(Sheet("Reach", ("item", "reach", "lower", "upper"), rows), sys.stdout)
        return
    if isinstance(found, BestBundles):
        write_csv(bundle_sheet({each.item: [each] for each in found.proposals}), sys.stdout)
        return
    gain = found.gain
    typer.echo(
        f"For {found.forecast.customers:,.0f} customers, {found.objective} goes from {gain.base:,.2f} to "
        f"{gain.value:,.2f}: {gain.change:+,.2f} (90% interval {gain.change_lower:+,.2f} to {gain.change_upper:+,.2f})."
        + " That is within the noise."
        * gain.within_noise,
        err=True,
    )
    write_csv(scenario_sheet({f"best {found.objective}": found.prices}), sys.stdout)

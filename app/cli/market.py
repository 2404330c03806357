"""The options that the commands which forecast share."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

import typer

from app.cli import text
from menusim.core.errors import InputError
from menusim.core.wording import listed

if TYPE_CHECKING:
    from menusim.core.numbers import DecimalMark
    from menusim.core.running import Run
    from menusim.forecast.calibration import KnownSales
    from menusim.forecast.pick_one.products import Lineup
    from menusim.forecast.prices import Prices
    from menusim.forecast.simulator import Simulator
    from menusim.models.fit import Fit

Segments = Annotated[
    list[str] | None,
    typer.Option("--segment", metavar="VARIABLE=GROUP", help="Keep this group of respondents. Repeat for more."),
]
Calibration = Annotated[
    Path | None,
    typer.Option(
        "--calibrate",
        help="A till's item, sales and price by store and week; or item and known sales, at base prices or in the "
        "base or first market; or a .json file from 'menusim calibrate'.",
    ),
]
PriceScale = Annotated[
    float | None, typer.Option(help="Set the response to prices by hand, as a multiple of the survey's.")
]
Scenarios = Annotated[Path | None, typer.Option(help="A scenario file. A pick-one fit needs one, for its products.")]
ScenarioName = Annotated[str | None, typer.Option(help="The one to use of --scenarios.", show_default="the first")]
SalesBasis = Annotated[
    Literal["orders", "mix"],
    typer.Option("--sales-are", help="orders: shares of customers, from 0 to 1. mix: units sold."),
]
Customers = Annotated[float, typer.Option(help="How many customers units, revenue and profit are for.")]
Rule = Annotated[
    Literal["draws", "first-choice"],
    typer.Option(help="For a pick-one fit: probabilities averaged over draws, or everyone's first choice."),
]
WithoutNone = Annotated[bool, typer.Option("--without-none", help="For a pick-one fit: everyone buys something.")]
Described = TypeVar("Described")


def scenario_named(scenarios: Mapping[str, Described], name: str) -> Described:
    if name not in scenarios:
        raise InputError(f"There is no scenario '{name}'. The file has {listed(list(scenarios))}.")
    return scenarios[name]


def chosen_scenario(
    fit: Fit, file: Path | None, name: str | None, decimal_mark: DecimalMark | None, without_none: bool
) -> tuple[Prices, Lineup | None]:
    """A menu's prices, or else a pick-one market."""
    from menusim.forecast.pick_one.scenarios import read_lineups
    from menusim.forecast.scenario_file import read_price_lists

    if file is None:
        if fit.kind == "pick-one" or name:
            raise InputError("Give --scenarios: a file of scenarios, as 'menusim simulate' takes.")
        return {}, None
    if fit.kind == "pick-one":
        lineups = read_lineups(file, fit, decimal_mark, none=not without_none)
        return {}, scenario_named(lineups, name or next(iter(lineups)))
    price_lists = read_price_lists(file, fit, decimal_mark)
    return scenario_named(price_lists, name or next(iter(price_lists))), None


def assignment(option: str, given: str, example: str) -> tuple[str, str]:
    name, equals, value = given.partition("=")
    if not equals:
        raise InputError(f"Write {option} as in '{example}'.")
    return name.strip(), value.strip()


def names_in(given: str) -> list[str]:
    return [name.strip() for name in given.split("|")]


def segment_of(options: list[str] | None) -> dict[str, list[str]]:
    segment: dict[str, list[str]] = {}
    for variable, group in (assignment("--segment", each, "region=North") for each in options or ()):
        segment.setdefault(variable, []).append(group)
    return segment


def simulator_of(
    fit: Fit,
    segments: list[str] | None,
    sales: Path | None,
    basis: Literal["orders", "mix"],
    decimal_mark: DecimalMark | None,
    run: Run,
    rule: Literal["draws", "first-choice"] = "draws",
    sold_in: Lineup | None = None,
    price_scale: float | None = None,
) -> Simulator:
    """Also prints what a reader of the numbers must know. `sold_in` is the market of a pick-one study's sales."""
    from menusim.forecast.calibration import KnownSales, calibrate
    from menusim.forecast.simulator import Simulator

    known = _known_sales(fit, sales, basis, decimal_mark, sold_in, price_scale, run) if sales else KnownSales()
    calibrated = calibrate(fit, known.at_scale(price_scale), rule=rule) if sales or price_scale is not None else None
    simulator = Simulator(fit, segment=segment_of(segments), calibration=calibrated, rule=rule, run=run)
    text.notes([*simulator.source.warnings, *([f"{calibrated.description}."] if calibrated else [])])
    return simulator


def _known_sales(
    fit: Fit,
    file: Path,
    basis: Literal["orders", "mix"],
    decimal_mark: DecimalMark | None,
    sold_in: Lineup | None,
    price_scale: float | None,
    run: Run,
) -> KnownSales:
    from menusim.forecast.calibration import KnownSales
    from menusim.forecast.sales_file import COLUMNS, load_calibration, sales_in
    from menusim.forecast.till.learning import calibrate_to_till
    from menusim.forecast.till.reading import till_in
    from menusim.tables.table import read_table

    if file.suffix.lower() == ".json":
        return load_calibration(file)
    table, offers = read_table(file, COLUMNS), sold_in or fit.menu
    if table.find("price") is None:
        return KnownSales(sales_in(table, offers, decimal_mark), basis, lineup=sold_in)
    found = calibrate_to_till(fit, till_in(table, offers, decimal_mark), sold_in, price_scale=price_scale, run=run)
    text.notes(found.report.remarks)
    return found.known

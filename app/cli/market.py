"""The options that `simulate`, `optimize` and `best-product` share."""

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
    from menusim.forecast.pick_one.products import Lineup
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
        help="A file of item and known sales: at base prices, or in the base or first market.",
    ),
]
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
) -> Simulator:
    """Also prints what a reader of the numbers must know. `sold_in` is the market of a pick-one study's sales."""
    from menusim.forecast.calibration import KnownSales, calibrate
    from menusim.forecast.sales_file import read_sales
    from menusim.forecast.simulator import Simulator

    known = KnownSales(read_sales(sales, sold_in or fit.menu, decimal_mark), basis, lineup=sold_in) if sales else None
    calibration = calibrate(fit, known, rule=rule) if known else None
    simulator = Simulator(fit, segment=segment_of(segments), calibration=calibration, rule=rule, run=run)
    text.notes([*simulator.source.warnings, *([f"Calibrated to the sales in {sales}."] if sales else [])])
    return simulator

"""The options that `simulate` and `optimize` share."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli import text
from menusim.core.errors import InputError

if TYPE_CHECKING:
    from menusim.core.numbers import DecimalMark
    from menusim.core.running import Run
    from menusim.forecast.simulator import Simulator
    from menusim.models.fit import Fit

Segments = Annotated[
    list[str] | None,
    typer.Option("--segment", metavar="VARIABLE=GROUP", help="Keep this group of respondents. Repeat for more."),
]
Calibration = Annotated[
    Path | None, typer.Option("--calibrate", help="Match known sales at the base prices: a file of item and sales.")
]
SalesBasis = Annotated[
    Literal["orders", "mix"],
    typer.Option("--sales-are", help="orders: shares of customers, from 0 to 1. mix: units sold."),
]
Customers = Annotated[float, typer.Option(help="How many customers units, revenue and profit are for.")]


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
) -> Simulator:
    """Also prints what a reader of the numbers must know."""
    from menusim.forecast.calibration import KnownSales, calibrate
    from menusim.forecast.sales_file import read_sales
    from menusim.forecast.simulator import Simulator

    offsets = calibrate(fit, KnownSales(read_sales(sales, fit.menu, decimal_mark), basis)) if sales else None
    simulator = Simulator(fit, segment=segment_of(segments), calibration=offsets, run=run)
    text.notes([*simulator.source.warnings, *([f"Calibrated to the sales in {sales}."] if sales else [])])
    return simulator

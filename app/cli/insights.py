"""The commands that read a pick-one fit's utilities: `insights` and `next-design`."""

from __future__ import annotations

from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import text
from app.cli.market import Segments, segment_of
from app.cli.options import FitFile, Json, check_output

if TYPE_CHECKING:
    from menusim.forecast.pick_one.insights import Insights, Interval


def insights(
    fit: FitFile,
    json: Json = False,
    segment: Segments = None,
    out: Annotated[Path | None, typer.Option(help="Also save the table to this .csv or .xlsx file.")] = None,
) -> None:
    """Print a pick-one fit's utilities, importances and willingness to pay."""
    from pydantic_core import to_json

    from menusim.forecast.pick_one import insights as library
    from menusim.forecast.pick_one.sheets import insight_sheet
    from menusim.models.fit_file import load_fit
    from menusim.tables.sheets import save_sheets

    found = library.insights(load_fit(fit), segment_of(segment))
    text.notes([*found.source.warnings, *found.notes])
    if out:
        check_output(out, fit)
        save_sheets(out, [insight_sheet(found)])
    if json:
        typer.echo(to_json(found, indent=2))
    else:
        _print_insights(found)


def _cells(interval: Interval | None) -> tuple[str, str]:
    if interval is None:
        return "", ""
    spread = f"{interval.lower:z,.3f} to {interval.upper:z,.3f}"
    return f"{interval.value:z,.3f}", spread if interval.upper > interval.lower else ""


def _print_insights(found: Insights) -> None:
    for each in found.attributes:
        share = each.importance
        text.heading(f"{each.name}: importance {share.value:.1%} ({share.lower:.1%} to {share.upper:.1%})")
        rows = [(level.level, *_cells(level.utility), *_cells(level.willingness_to_pay)) for level in each.levels]
        if each.willingness_to_pay_per_unit:
            rows.append(("one unit more", "", "", *_cells(each.willingness_to_pay_per_unit)))
        worth = ("worth", "90% interval") if each.levels[0].willingness_to_pay else ("", "")
        text.table(("", "utility", "90% interval", *worth), rows)
    for pair in found.interactions:
        text.heading(" × ".join(pair.attributes))
        cells = zip(product(pair.rows, pair.columns), pair.utilities, strict=True)
        text.table(("", "utility", "90% interval"), [(" × ".join(levels), *_cells(each)) for levels, each in cells])
    if found.none_utility:
        text.heading("None option")
        text.table(("", "utility", "90% interval"), [("None", *_cells(found.none_utility))])


def next_design(fit: FitFile) -> None:
    """Print a design spec, as JSON, whose prior is a pick-one fit. 'menusim design' takes it."""
    from menusim.forecast.pick_one import next_design as prior
    from menusim.models.fit_file import load_fit

    result = load_fit(fit)
    text.notes(result.warnings)
    typer.echo(prior.next_design(result).model_dump_json(indent=2, exclude_unset=True))

"""The `compare` command."""

from __future__ import annotations

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import text
from app.cli.options import AnyMenu, Decimal, Responses, check_output, export_of, selection_of
from app.cli.progress import Threads, progress_bar
from menusim.core.errors import InputError, Problem

if TYPE_CHECKING:
    from menusim.evaluation.leaderboard import Entry
    from menusim.models.fit import Fit


def compare(
    context: typer.Context,
    responses: Responses,
    menu: AnyMenu = None,
    published: Annotated[
        bool, typer.Option("--published", help="The 28 configurations of Wynimko (2022), and the basket model.")
    ] = False,
    quick: Annotated[bool, typer.Option("--quick", help="Shorten the chains.")] = False,
    only: Annotated[
        list[str] | None,
        typer.Option(help="Keep the configurations whose name holds this text, such as SCE. Repeat it for more."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The same seed gives the same fits.")] = 0,
    out: Annotated[Path | None, typer.Option(help="Also save the table to a .csv or .xlsx file.")] = None,
    fits: Annotated[Path | None, typer.Option(help="Save each fit in this folder.")] = None,
    decimal_mark: Decimal = None,
    threads: Threads = None,
) -> None:
    """Fit several models to a study, and print how well each forecasts the holdouts."""
    from menusim.evaluation import comparing, configurations
    from menusim.evaluation.leaderboard import leaderboard_sheet
    from menusim.models.fit_file import save_fit
    from menusim.study.selection import select
    from menusim.tables.sheets import save_sheets, write_csv

    if out:
        check_output(out, responses, menu, context=context)
    study = export_of(context, responses, menu, decimal_mark).study
    selection = configurations.with_holdouts(study, selection_of(context))
    text.notes([*select(study, selection).notes, *([configurations.QUICK_NOTE] if quick else [])])
    offered = (configurations.published if published else configurations.usual)(study, selection, quick)
    accepted, refused = configurations.screen(study, comparing.narrowed(offered, only or (), seed))
    if not accepted:
        raise InputError([Problem(f"{each.name}: {each.reason}") for each in refused])
    text.notes(f"Left out '{each.name}'. {each.reason}" for each in refused)
    if fits:
        fits.mkdir(parents=True, exist_ok=True)

    def finished(entry: Entry, fit: Fit) -> None:
        if fits:
            save_fit(fit, fits / f"{re.sub(r'[ ,]+', '-', entry.name.lower())}.fit")
        doubt = "" if entry.converged else ", not converged"
        typer.echo(f"{entry.name}: MAE {text.figure(entry.measures.mae)} in {fit.seconds:,.1f} s{doubt}", err=True)

    with progress_bar(threads) as run:
        sheet = leaderboard_sheet(comparing.compare(study, accepted, run, finished))
    write_csv(sheet, sys.stdout)
    if out:
        save_sheets(out, [sheet])

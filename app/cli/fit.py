"""The `fit` command."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli import text
from app.cli.options import Decimal, Responses, check_output, spec_of
from app.cli.progress import Threads, progress_bar
from menusim.errors import InputError


def fit(
    context: typer.Context,
    responses: Responses,
    out: Annotated[Path, typer.Option(help="Where to save the fit.")],
    menu: Annotated[Path | None, typer.Option(help="The menu, as CSV or Excel.")] = None,
    decimal_mark: Decimal = None,
    threads: Threads = None,
) -> None:
    """Fit a model to a study, and save it."""
    from app.cli.report import convergence_warning
    from menusim.fits.file import save_fit
    from menusim.fits.fitting import fit_study
    from menusim.reading.studies import read_files
    from menusim.studies.notes import study_notes

    if menu is None:
        raise InputError("Name the menu file with --menu. Studies without a menu cannot be fitted.")
    spec = spec_of(context)
    check_output(out, responses, menu)
    reading = read_files(responses, menu, decimal_mark)
    early_notes = [*reading.notes, *study_notes(reading.study)]
    text.notes(early_notes)
    with progress_bar(threads) as run:
        result = fit_study(reading.study, spec, run)
    save_fit(result, out)
    text.notes([*(note for note in result.summary.notes if note not in early_notes), *convergence_warning(result)])
    typer.echo(
        f"{spec.label}: fitted {result.task_count:,} tasks of {len(result.respondents):,} respondents "
        f"in {result.seconds:.1f} s. Saved to {out}.",
        err=True,
    )

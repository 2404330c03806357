"""The `fit` command."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli import text
from app.cli.options import AnyMenu, Decimal, Responses, check_output, export_of, spec_of
from app.cli.progress import Threads, progress_bar


def fit(
    context: typer.Context,
    responses: Responses,
    out: Annotated[Path, typer.Option(help="Where to save the fit.")],
    menu: AnyMenu = None,
    decimal_mark: Decimal = None,
    threads: Threads = None,
) -> None:
    """Fit a model to a study, and save it."""
    from menusim.models.fit_file import save_fit
    from menusim.models.fitting import fit_study

    spec = spec_of(context) if menu else spec_of(context, model="profiles")
    check_output(out, responses, menu, context=context)
    study = export_of(context, responses, menu, decimal_mark).study
    early_notes = study.notes()
    text.notes(early_notes)
    with progress_bar(threads) as run:
        result = fit_study(study, spec, run)
    save_fit(result, out)
    text.notes([*(note for note in result.summary.notes if note not in early_notes), *result.warnings])
    typer.echo(
        f"{spec.label}: fitted {result.task_count:,} tasks of {len(result.respondents):,} respondents "
        f"in {result.seconds:.1f} s. Saved to {out}.",
        err=True,
    )

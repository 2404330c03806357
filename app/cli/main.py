"""The `menusim` command. Each command imports its heavy modules itself, so that `--help` is quick."""

import io
import os
import sys

import typer

from app.cli import (
    archives,
    calibrate,
    compare,
    counts,
    designs,
    fieldwork,
    fit,
    importing,
    insights,
    optimize,
    predict,
    products,
    report,
    serve,
    simulate,
    spreadsheet,
    users,
)
from app.cli.options import ExportCommand, SelectionCommand, SpecCommand
from menusim.core.errors import MenusimError

BAD_INPUT = 2

cli = typer.Typer(
    help="A market simulator for menu-based conjoint studies.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
cli.command()(serve.serve)
cli.command(cls=ExportCommand)(importing.mapping)
cli.command(cls=ExportCommand)(importing.convert)
cli.command()(importing.template)
cli.command(cls=SelectionCommand)(counts.inspect)
cli.command(cls=SelectionCommand)(counts.counts)
cli.command(cls=SpecCommand)(fit.fit)
cli.command(cls=SelectionCommand)(compare.compare)
cli.command(cls=ExportCommand)(report.report)
cli.command(cls=ExportCommand)(predict.predict)
cli.command()(insights.insights)
cli.command()(products.best_product)
cli.command()(designs.simulate_answers)
cli.command()(insights.next_design)
cli.command()(simulate.simulate)
cli.command()(optimize.optimize)
cli.command()(calibrate.calibrate)
cli.command()(spreadsheet.spreadsheet)
cli.command()(designs.design)
cli.command()(designs.evaluate_design)
cli.command()(designs.dry_run)
cli.command()(fieldwork.open_survey)
cli.command()(fieldwork.collect)
cli.command()(serve.worker)
cli.command()(serve.migrate)
cli.command()(serve.check)
cli.command()(users.add_user)
cli.command()(users.reset_password)
cli.command()(users.token)
cli.command()(archives.backup)
cli.command()(archives.restore)
cli.command()(archives.export_study)
cli.command()(archives.import_study)


def main() -> None:
    # menusim spreads its work over the cores itself, and BLAS's idle threads would spin on them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        cli()
    except Exception as error:
        message = explain(error)
        if message is None:
            raise
        typer.echo(f"Error: {message}", err=True)
        sys.exit(BAD_INPUT)


def explain(error: Exception) -> str | None:
    """The message for an error that the user can mend."""
    from pydantic import ValidationError
    from starlette.exceptions import HTTPException

    from app.disk import OUT_OF_SPACE, is_out_of_space
    from app.validation_errors import message_naming_fields, problems_of

    if isinstance(error, ValidationError):
        return message_naming_fields(problems_of(error.errors()))
    if isinstance(error, HTTPException):
        return error.detail
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else str(error)
    if is_out_of_space(error):
        return OUT_OF_SPACE
    return str(error) if isinstance(error, MenusimError) else None

"""The commands for a survey's export: `mapping`, `convert` and `template`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import text
from app.cli.options import AnyMenu, Decimal, Responses, check_output, files_of
from menusim.core.errors import InputError, Problem
from menusim.core.wording import counted, listed

if TYPE_CHECKING:
    from menusim.importing.ledger import ColumnEntry, Ledger, RowEntry

Folder = Annotated[Path, typer.Option("--out", help="The folder to write to. It is made if it does not exist.")]


def mapping(context: typer.Context, responses: Responses, menu: AnyMenu = None, decimal_mark: Decimal = None) -> None:
    """Print a mapping for an export, to check and then pass with --mapping. Guesses go to standard error."""
    from menusim.importing.proposing import propose_mapping

    files = files_of(context, responses, menu, decimal_mark)
    proposal = propose_mapping(files.tables, files.given, files.menu)
    text.notes([*proposal.changes, *(note for _, table in files.tables for note in table.notes)])
    text.notes(f"Check this guess. {doubt}" for doubt in proposal.doubts)
    typer.echo(proposal.mapping.model_dump_json(indent=2))


def convert(
    context: typer.Context,
    responses: Responses,
    out: Folder,
    menu: AnyMenu = None,
    problems: Annotated[Path | None, typer.Option(help="Save every problem to this .csv or .xlsx file.")] = None,
    decimal_mark: Decimal = None,
) -> None:
    """Write an export in the layout that needs no mapping. For a menu study without --menu, propose a menu."""
    from menusim.importing.reading import read_unattended
    from menusim.importing.writing import study_sheets
    from menusim.models.menu_limits import with_limit_notes
    from menusim.tables.problems import problem_sheet
    from menusim.tables.sheets import save_sheets

    try:
        export = read_unattended(files_of(context, responses, menu, decimal_mark), proposes_menu=True)
    except InputError as error:
        if problems:
            check_output(problems, responses, menu, context=context)
            save_sheets(problems, [problem_sheet(error.problems)])
        raise
    text.notes(with_limit_notes(export).notes)
    sheets = study_sheets(export.study)
    for path, sheet in zip(_new_files(out, list(sheets)), sheets.values(), strict=True):
        save_sheets(path, [sheet])


def template(
    out: Folder, layout: Annotated[str, typer.Argument(help="A layout. Any other word lists them.")] = "menu-tasks"
) -> None:
    """Write a small simulated study in one of the layouts, with its mapping."""
    from menusim.importing.templates import LAYOUTS, template_files

    if layout not in LAYOUTS:
        raise InputError(f"Choose one of these layouts: {', '.join(LAYOUTS)}.")
    files = template_files(layout)
    for path, content in zip(_new_files(out, list(files)), files.values(), strict=True):
        path.write_bytes(content)


def _new_files(folder: Path, names: list[str]) -> list[Path]:
    paths = [folder / name for name in names]
    if taken := [path for path in paths if path.exists()]:
        raise InputError([Problem("This file exists already. Choose another folder.", str(path)) for path in taken])
    folder.mkdir(parents=True, exist_ok=True)
    typer.echo(f"Writing {', '.join(names)} to {folder}.", err=True)
    return paths


def print_ledger(ledger: "Ledger") -> None:
    for file in dict.fromkeys(entry.file for entry in ledger.columns):
        text.heading(f"What became of {file}")
        for rows in (entry for entry in ledger.rows if entry.file == file):
            where = f", the first in row {rows.first_rows[0]}" if rows.first_rows else ""
            typer.echo(f"  {_fate(rows)}: {counted(rows.count, rows.unit)}{where}")
        for columns in (entry for entry in ledger.columns if entry.file == file):
            names = listed(columns.columns) if columns.used else ", ".join(columns.columns)
            typer.echo(f"  {_fate(columns)}: {names}")
    text.heading("The mapping's fields")
    for origin in dict.fromkeys(entry.origin for entry in ledger.fields):
        typer.echo(f"  {origin.title()}: {', '.join(each.field for each in ledger.fields if each.origin == origin)}")


def _fate(entry: "ColumnEntry | RowEntry") -> str:
    return f"Used as {entry.fate}" if entry.used else f"Left out ({entry.fate})"

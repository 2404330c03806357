"""The `design` and `evaluate-design` commands."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli import text
from app.cli.options import check_output
from app.cli.progress import Threads, progress_bar
from menusim.core.errors import InputError

if TYPE_CHECKING:
    from menusim.design.findings import Evaluation, Precision
    from menusim.design.preview import DesignTask

MenuFile = Annotated[Path | None, typer.Option(help="A menu file, which supplies the items of a price design.")]


def design(
    spec: Annotated[Path, typer.Argument(help="What to design, as TOML or JSON.")],
    out: Annotated[Path | None, typer.Option(help="A .csv or .xlsx file.", show_default="standard output")] = None,
    seed: Annotated[int | None, typer.Option(help="Replaces the spec's seed.")] = None,
    menu: MenuFile = None,
    layout: Annotated[
        Literal["standard", "sawtooth", "qualtrics", "codes"], typer.Option(help="Codes is for menus.")
    ] = "standard",
    time_limit: Annotated[float | None, typer.Option(help="Seconds. Replaces the spec's limit.")] = None,
    threads: Threads = None,
) -> None:
    """Generate a design: profiles for a pick-one study, or prices for a menu."""
    from menusim.design.evaluation import evaluate
    from menusim.design.generate import generate
    from menusim.design.spec_files import parse_spec, spec_data
    from menusim.design.writing import check_layout, design_sheets
    from menusim.tables.sheets import save_sheets, write_csv

    options = {name: value for name, value in {"seed": seed, "time_limit": time_limit}.items() if value is not None}
    wanted = parse_spec(spec_data(spec, menu) | options, spec.name)
    check_layout(wanted.kind, layout)
    if out:
        check_output(out, spec, menu)
    with _naming(spec), progress_bar(threads) as run:
        result = generate(wanted, run.part(0, 0.9))
        evaluation = evaluate(result, wanted, run.part(0.9, 1))
    sheets = design_sheets(result, layout, evaluation)
    if out is None:
        write_csv(sheets[0], sys.stdout)
    elif out.suffix.lower() == ".xlsx":
        save_sheets(out, sheets)
    else:
        # Scripts and survey tools read this file, and would take a byte-order mark for part of the first name.
        with out.open("w", encoding="utf-8", newline="") as stream:
            write_csv(sheets[0], stream, for_spreadsheet=True)
    text.notes(evaluation.notes)
    for label, value, meaning in evaluation.headlines:
        typer.echo(f"{label}: {value} ({meaning})", err=True)


def evaluate_design(
    design: Annotated[Path, typer.Argument(help="A design, as CSV or Excel.")],
    spec: Annotated[Path | None, typer.Option(help="Its attributes, prior and rules.")] = None,
    menu: MenuFile = None,
    against: Annotated[Path | None, typer.Option(help="Another design, for the relative efficiency.")] = None,
    respondents: Annotated[int, typer.Option(min=1, max=10**7, help="For the standard errors.")] = 300,
    target: Annotated[float | None, typer.Option(min=1e-4, max=1000, help="The largest standard error wanted.")] = None,
    preview: Annotated[int | None, typer.Option(help="Only show the tasks of this version.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object.")] = False,
    threads: Threads = None,
) -> None:
    """Show a design's efficiency, balance, overlap and expected standard errors."""
    from menusim.design.evaluation import efficiency_against, evaluate
    from menusim.design.preview import tasks_of_version
    from menusim.design.reading import read_design
    from menusim.design.spec_files import spec_data

    with _naming(spec or design):
        read, wanted = read_design(design, spec_data(spec, menu), spec.name if spec else None)
    if preview is not None:
        for task in tasks_of_version(read, preview):
            _print_task(task)
        return
    relative = efficiency_against(read, read_design(against, wanted.model_dump())[0], wanted) if against else None
    with progress_bar(threads) as run:
        evaluation = evaluate(read, wanted, run)
    precision = evaluation.precision(respondents, target)
    if as_json:
        more = {"precision": precision.model_dump(), "relative_efficiency": relative}
        typer.echo(json.dumps(evaluation.model_dump() | more, indent=2))
        return
    compared = [("Relative efficiency", f"{relative:.1%}", f"against {against.name}")] if against else []
    text.table((), evaluation.headlines + compared, text_columns=3)
    _print_details(evaluation, precision)


def simulate_answers(
    design: Annotated[Path, typer.Argument(help="A pick-one design, as CSV or Excel.")],
    spec: Annotated[Path, typer.Argument(help="Its spec, whose prior gives the utilities.")],
    respondents: Annotated[int, typer.Option(min=2, max=20_000)] = 300,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Print simulated answers to a pick-one design, as CSV. 'menusim fit --design' takes them."""
    from menusim.design.reading import read_design
    from menusim.design.spec_files import spec_data
    from menusim.importing.from_design import simulated_answers
    from menusim.tables.sheets import write_csv

    write_csv(simulated_answers(*read_design(design, spec_data(spec, None), spec.name), respondents, seed), sys.stdout)


@contextmanager
def _naming(file: Path) -> Iterator[None]:
    """Puts the file's name on the problems that have none."""
    try:
        yield
    except InputError as error:
        raise InputError([replace(each, file=each.file or file.name) for each in error.problems]) from error


def _print_details(evaluation: "Evaluation", precision: "Precision") -> None:
    text.heading("Balance")
    shares = {"Shown": "shown"} if evaluation.kind == "menu" else {"Overlap": "overlap", "Constant": "constant"}
    rows = [
        [each.name, " ".join(map(str, each.counts)), *(f"{getattr(each, name):.0%}" for name in shares.values())]
        for each in evaluation.balance
    ]
    text.table(["", "Times that each level is shown", *shares], rows, text_columns=2)
    if precision.effects:
        what = f"elasticities at a share of {evaluation.assumed_share:.1%}" if evaluation.assumed_share else "utilities"
        text.heading(f"Standard errors of {what}, with {precision.respondents:,} respondents")
        text.table((), [(each.name, text.figure(each.standard_error, 3)) for each in precision.effects])
        text.heading(f"All are within {precision.target:g} with {precision.respondents_needed:,} respondents.")
    text.notes(evaluation.notes, err=False)


def _print_task(task: "DesignTask") -> None:
    text.heading(f"Task {task.task}{' (holdout)' * task.holdout}")
    if task.offers:
        text.table((), [(each.section, each.item, text.figure(each.price)) for each in task.offers], text_columns=2)
        return
    none = ["None of these"] * task.none_option
    header = ["", *(f"Option {number + 1}" for number in range(len(task.profiles))), *none]
    rows = [
        [name, *(profile[at] or "-" for profile in task.profiles), *[""] * len(none)]
        for at, name in enumerate(task.attributes)
    ]
    text.table(header, rows, text_columns=len(header))

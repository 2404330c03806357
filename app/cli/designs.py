"""The commands that make, judge and try designs."""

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
    from menusim.design.designs import Design
    from menusim.design.findings import Evaluation, Precision
    from menusim.design.preview import DesignTask

DesignFile = Annotated[Path, typer.Argument(help="A design, as CSV or Excel.")]
SpecWithPrior = Annotated[Path, typer.Argument(help="Its spec, whose prior says how people choose.")]
EarlierFit = Annotated[Path | None, typer.Option(help="For a menu: a basket fit, in place of the prior.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1)]
AsJson = Annotated[bool, typer.Option("--json", help="One JSON object.")]
MenuFile = Annotated[Path | None, typer.Option(help="A menu file, which supplies the items of a price design.")]
DiscountsFile = Annotated[Path | None, typer.Option(help="The menu's discounts, with a row for each.")]


def design(
    spec: Annotated[Path, typer.Argument(help="What to design, as TOML or JSON.")],
    out: Annotated[Path | None, typer.Option(help="A .csv or .xlsx file.", show_default="standard output")] = None,
    seed: Annotated[int | None, typer.Option(help="Replaces the spec's seed.")] = None,
    menu: MenuFile = None,
    discounts: DiscountsFile = None,
    layout: Annotated[
        Literal["standard", "sawtooth", "qualtrics", "codes"], typer.Option(help="Codes is for menus.")
    ] = "standard",
    time_limit: Annotated[float | None, typer.Option(help="Seconds. Replaces the spec's limit.")] = None,
    threads: Threads = None,
) -> None:
    """Generate a design: profiles for a pick-one study, or prices for a menu."""
    from menusim.design.evaluation import evaluate_design as evaluate
    from menusim.design.generate import generate
    from menusim.design.spec_files import parse_spec, spec_data
    from menusim.design.writing import check_csv, check_layout, design_sheets, formula_texts, labels_sheet
    from menusim.models.menu_limits import within_limits
    from menusim.tables.sheets import save_sheets, write_csv

    options = {name: value for name, value in {"seed": seed, "time_limit": time_limit}.items() if value is not None}
    wanted = parse_spec(spec_data(spec, menu, discounts) | options, spec.name)
    check_layout(wanted.kind, layout)
    labels = out.with_name(f"{out.stem}-labels.xlsx") if out and out.suffix.lower() != ".xlsx" else None
    for file in filter(None, (out, labels)):
        check_output(file, spec, menu, discounts)
    with _naming(spec), progress_bar(threads) as run:
        result = generate(within_limits(wanted), run.part(0, 0.9))
        evaluation = evaluate(result, run.part(0.9, 1))
    sheets = design_sheets(result, layout, evaluation)
    if out is None:
        write_csv(sheets[0], sys.stdout)
    elif labels is None:
        save_sheets(out, sheets)
    else:
        check_csv(result, layout)
        # Scripts and survey tools read this file, and would take a byte-order mark for part of the first name.
        with out.open("w", encoding="utf-8", newline="") as stream:
            write_csv(sheets[0], stream, for_spreadsheet=True)
        if layout != "standard":
            save_sheets(labels, [labels_sheet(result)])
            text.notes([f"The file holds codes, and {labels.name} says what they stand for."])
        elif texts := formula_texts(result):
            remedy = "For a survey tool, write a workbook or use a --layout of codes."
            text.notes([f"An apostrophe keeps a spreadsheet from running {texts[0]}. {remedy}"])
    text.notes(evaluation.notes)
    for label, value, meaning in evaluation.headlines:
        typer.echo(f"{label}: {value} ({meaning})", err=True)


def evaluate_design(
    design: DesignFile,
    spec: Annotated[Path | None, typer.Option(help="Its attributes, prior and rules.")] = None,
    menu: MenuFile = None,
    discounts: DiscountsFile = None,
    against: Annotated[Path | None, typer.Option(help="Another design, for the relative efficiency.")] = None,
    respondents: Annotated[int, typer.Option(min=1, max=10**7, help="For the standard errors.")] = 300,
    target: Annotated[float | None, typer.Option(min=1e-4, max=1000, help="The largest standard error wanted.")] = None,
    preview: Annotated[int | None, typer.Option(help="Only show the tasks of this version.")] = None,
    as_json: AsJson = False,
    threads: Threads = None,
) -> None:
    """Show a design's efficiency, balance, overlap and expected standard errors."""
    from menusim.design.evaluation import efficiency_against
    from menusim.design.evaluation import evaluate_design as evaluate
    from menusim.design.preview import tasks_of_version
    from menusim.design.reading import design_from

    read = _read(design, spec, menu, discounts)
    if preview is not None:
        for task in tasks_of_version(read, preview):
            _print_task(task)
        return
    relative = efficiency_against(read, design_from(against, read.spec.model_dump())) if against else None
    with progress_bar(threads) as run:
        evaluation = evaluate(read, run)
    precision = evaluation.precision(respondents, target)
    if as_json:
        more = {"precision": precision.model_dump(), "relative_efficiency": relative}
        typer.echo(json.dumps(evaluation.model_dump() | more, indent=2))
        return
    compared = [("Relative efficiency", f"{relative:.1%}", f"against {against.name}")] if against else []
    text.table((), evaluation.headlines + compared, text_columns=3)
    _print_details(evaluation, precision)


def simulate_answers(
    design: DesignFile,
    spec: SpecWithPrior,
    menu: MenuFile = None,
    discounts: DiscountsFile = None,
    fit: EarlierFit = None,
    respondents: Annotated[int, typer.Option(min=2, max=20_000)] = 300,
    seed: Seed = 0,
) -> None:
    """Print simulated answers to a design, as CSV. 'menusim fit' takes them, with --menu or --design."""
    from menusim.evaluation.dry_run import answers
    from menusim.models.fit_file import load_fit
    from menusim.tables.sheets import write_csv

    read = _read(design, spec, menu, discounts)
    earlier = load_fit(fit) if fit else None
    write_csv(answers.simulate_answers(read, fit=earlier, respondents=respondents, seed=seed), sys.stdout)


def dry_run(
    design: DesignFile,
    spec: SpecWithPrior,
    menu: MenuFile = None,
    discounts: DiscountsFile = None,
    fit: EarlierFit = None,
    rise: Annotated[float, typer.Option(min=0.01, max=0.5, help="As a fraction of the base price.")] = 0.1,
    target: Annotated[float, typer.Option(min=0.001, max=0.5, help="The widest margin for all prices.")] = 0.02,
    section: Annotated[str | None, typer.Option(show_default="the one with the most revenue")] = None,
    item: Annotated[str | None, typer.Option(show_default="the one with the most revenue")] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
    threads: Threads = None,
) -> None:
    """Show how precisely 200, 400 or 800 respondents to a menu design would forecast a price rise."""
    from menusim.evaluation.dry_run import precision
    from menusim.models.fit_file import load_fit

    read = _read(design, spec, menu, discounts)
    asked = {"rise": rise, "target": target, "section": section, "item": item, "seed": seed}
    with progress_bar(threads) as run:
        found = precision.dry_run(read, load_fit(fit) if fit else None, run=run, **asked)
    if as_json:
        typer.echo(found.model_dump_json(indent=2))
        return
    text.heading(f"What a rise of {100 * rise:g}% does to the revenue of those items, on simulated answers")
    rows = [
        [
            each.name,
            f"{each.change:+.1%}",
            *(f"±{margin:.1%} ({chance:.0%})" for margin, chance in zip(each.margins, each.right_sign, strict=True)),
            f"±{each.target:.1%} needs {each.respondents_needed:,}",
        ]
        for each in found.rises
    ]
    text.table(["Rise in", "Change", *(f"{size} respondents" for size in found.sample_sizes), "Target"], rows)
    text.heading("A margin is half of a 90% interval. In brackets is the chance of the right sign.")
    typer.echo(f"Advised: {found.advised_respondents:,} respondents.")
    text.notes(found.notes, err=False)


def _read(design: Path, spec: Path | None, menu: Path | None, discounts: Path | None) -> "Design":
    from menusim.design.reading import read_design

    with _naming(spec or design):
        return read_design(design, spec, menu, discounts)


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
        if evaluation.kind == "menu":
            typer.echo("That is for single prices at equal shares. 'menusim dry-run' advises a sample size.")
    text.notes(evaluation.notes, err=False)


def _print_task(task: "DesignTask") -> None:
    text.heading(f"Task {task.task}{' (holdout)' * task.holdout}")
    if task.offers:
        names = (", ".join([each.item, *map(": ".join, each.features.items())]) for each in task.offers)
        rows = [[each.section, name, text.figure(each.price)] for each, name in zip(task.offers, names, strict=True)]
        text.table((), rows, text_columns=2)
        return
    none = ["None of these"] * task.none_option
    header = ["", *(f"Option {number + 1}" for number in range(len(task.profiles))), *none]
    rows = [
        [name, *(profile[at] or "-" for profile in task.profiles), *[""] * len(none)]
        for at, name in enumerate(task.attributes)
    ]
    text.table(header, rows, text_columns=len(header))

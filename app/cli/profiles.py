"""The commands for pick-one studies, and the pick-one side of those that serve both kinds."""

from __future__ import annotations

import sys
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import text
from app.cli.options import FitFile, Json, check_output
from app.cli.text import figure

if TYPE_CHECKING:
    from menusim.evaluation.measures import Measures
    from menusim.forecast.pick_one.insights import Insights, Interval
    from menusim.study.pick_one.counts import ProfileCounts
    from menusim.study.pick_one.overview import PickOneOverview


def insights(
    fit: FitFile,
    json: Json = False,
    out: Annotated[Path | None, typer.Option(help="Also save the table to this .csv or .xlsx file.")] = None,
) -> None:
    """Print a pick-one fit's utilities, importances and willingness to pay."""
    from pydantic_core import to_json

    from menusim.forecast.pick_one import insights as library
    from menusim.models.fit_file import load_fit
    from menusim.optimisation.pick_one_sheets import insight_sheet
    from menusim.tables.sheets import save_sheets

    found = library.insights(load_fit(fit))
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
    from app.cli.report import convergence_warning
    from menusim.forecast.pick_one import next_design as prior
    from menusim.models.fit_file import load_fit

    result = load_fit(fit)
    text.notes(convergence_warning(result))
    typer.echo(prior.next_design(result).model_dump_json(indent=2, exclude_unset=True))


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


def print_overview(overview: PickOneOverview) -> None:
    sizes = " to ".join(map(str, dict.fromkeys((overview.fewest_concepts, overview.most_concepts))))
    ending = ", and none" if overview.none_option else ", with a dual response" if overview.dual_response else ""
    text.facts(
        {
            "Respondents": f"{overview.respondents:,}, of whom {overview.holdout_respondents:,} are held out",
            "Tasks": f"{overview.tasks:,}, with {overview.holdout_tasks:,} held out from the other respondents",
            "Concepts in a task": sizes + ending,
            "Weights": "yes" if overview.weighted else "none",
            "Variables": ", ".join(variable.name for variable in overview.variables) or "none",
        }
    )
    text.heading("Attributes")
    text.facts(
        {
            each.name: " | ".join(each.levels) or f"a number from {each.values[0]:g} to {each.values[-1]:g}"
            for each in overview.attributes
        }
    )
    text.notes(overview.notes, err=False)


def print_counts(counts: ProfileCounts) -> None:
    none = "" if counts.none_share is None else f" In {counts.none_share:.1%}, they would buy nothing."
    typer.echo(f"{counts.tasks:,} tasks of {counts.respondents:,} respondents.{none}")
    for table in (*counts.tables, counts.positions):
        text.heading(f"{table.attributes[0]} (chi-square {table.chi_square:.1f}, p {table.p_value:.3f})")
        rows = [
            (each.levels[0], f"{each.shown:,}", f"{each.chosen:,}", figure(each.share and 100 * each.share, 1, "%"))
            for each in table.counts
        ]
        text.table(("", "shown", "chosen", "share"), rows)


def print_measures(measures: Measures) -> None:
    text.heading(f"On {measures.holdout_orders:,} answers from the {measures.orders_judged_on}")
    hits, chance = (figure(each, 1, "%") for each in (measures.first_choice_hit_rate, measures.chance_hit_rate))
    text.facts(
        {
            "Likeliest answer was given": f"{hits}, against {chance} by chance",
            "Probability of the answer given": figure(measures.hit_rate, 1, "%"),
            "Log-likelihood of an answer": figure(measures.holdout_log_likelihood, 3),
            "Mean absolute error of shares": f"{figure(measures.mae)} points, on the {measures.shares_judged_on}",
        }
    )

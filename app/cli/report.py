"""The `report` command."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli import text
from app.cli.options import Decimal, FitFile, Json, check_output, export_of
from app.cli.progress import Threads, progress_bar
from app.cli.text import figure
from menusim.core.errors import InputError

if TYPE_CHECKING:
    from collections.abc import Sequence

    from menusim.evaluation.measures import Measures
    from menusim.models.agreement import Agreement
    from menusim.models.fit import Fit
    from menusim.tables.sheets import Sheet


def report(
    context: typer.Context,
    fit: FitFile,
    json: Json = False,
    draws: Annotated[bool, typer.Option("--draws", help="Print the population's draws as CSV.")] = False,
    responses: Annotated[
        Path | None, typer.Option(help="The file that was fitted. Adds the measures on its holdouts.")
    ] = None,
    coefficients: Annotated[Path | None, typer.Option(help="Save the coefficients to a .csv or .xlsx file.")] = None,
    utilities: Annotated[Path | None, typer.Option(help="Save each respondent's utilities likewise.")] = None,
    decimal_mark: Decimal = None,
    threads: Threads = None,
) -> None:
    """Describe a fit: its convergence, coefficients and measures."""
    from pydantic_core import to_json

    from menusim.evaluation.measures import fit_measures, measure
    from menusim.models.fit_file import load_fit
    from menusim.tables.sheets import write_csv

    if draws and (json or responses):
        raise InputError("--draws prints CSV and nothing else. Leave out --json and --responses.")
    result = load_fit(fit)
    _export(result, coefficients, utilities, (fit, responses))
    if draws:
        text.notes(result.warnings)
        write_csv(_draw_sheet(result), sys.stdout)
        return
    measures = fit_measures(result)
    if responses:
        study = export_of(context, responses, result.menu_if_any, decimal_mark).study
        with progress_bar(threads) as run:
            measures = measure(result, study, run)
    if json:
        typer.echo(to_json(_as_json(result, measures), indent=2, inf_nan_mode="null"))
    else:
        _print_report(result, measures)


def _export(fit: Fit, coefficients: Path | None, utilities: Path | None, inputs: tuple[Path | None, ...]) -> None:
    from menusim.models.sheets import coefficient_sheet, utility_sheet
    from menusim.tables.sheets import save_sheets

    sheets: dict[Path, list[Sheet]] = {}
    for path, sheet in ((coefficients, coefficient_sheet), (utilities, utility_sheet)):
        if path:
            check_output(path, *inputs)
            sheets.setdefault(path, []).append(sheet(fit))
    for path, contents in sheets.items():
        save_sheets(path, contents)


def _draw_sheet(fit: Fit) -> Sheet:
    import numpy as np

    from menusim.tables.sheets import Sheet

    traces = fit.estimate.traces
    if not traces:
        raise InputError("This fit has no chains. Only --method hb gives draws.")
    # Means, then standard deviations, then whatever else was watched for convergence.
    means = {each.name: traces[each.name] for each in fit.summary.coefficients if each.name in traces}
    others = sorted(traces, key=lambda name: not name.startswith("sd("))
    traces = means | {name: traces[name] for name in others if np.ptp(traces[name]) > 0}
    values = np.stack(list(traces.values()), axis=-1)
    rows = (
        (chain + 1, draw + 1, *(f"{value:.7g}" for value in values[chain, draw].tolist()))
        for chain, draw in np.ndindex(values.shape[:2])
    )
    return Sheet("Draws", ("chain", "draw", *traces), rows)


def _as_json(fit: Fit, measures: Measures) -> dict[str, Any]:
    summary = fit.summary
    return {
        "model": fit.spec.model,
        "method": fit.spec.method,
        "log_likelihood": summary.log_likelihood,
        "null_log_likelihood": summary.null_log_likelihood,
        "converged": summary.converged,
        "seconds": fit.seconds,
        "iterations": summary.iterations,
        "respondents": len(fit.respondents),
        "tasks": fit.task_count,
        "data_digest": fit.data_digest,
        "share_rule": summary.share_rule,
        "notes": summary.notes,
        "warnings": fit.warnings,
        "agreement": summary.agreement,
        "spec": fit.spec,
        "measures": measures,
        "coefficients": {each.name: each.mean for each in summary.coefficients},
        "standard_errors": {each.name: each.standard_error for each in summary.coefficients},
        "unclustered_errors": {
            each.name: each.unclustered_error for each in summary.coefficients if each.unclustered_error is not None
        },
        "deviations": {each.name: each.deviation for each in summary.coefficients if each.deviation is not None},
        "diagnostics": summary.diagnostics,
    }


def _print_report(fit: Fit, measures: Measures) -> None:
    from app.studies.formats import NumberFormat

    summary = fit.summary
    typer.echo(fit.spec.label)
    overview = {
        "Data": f"{fit.task_count:,} tasks of {len(fit.respondents):,} respondents",
        "Converged": "yes" if summary.converged else "NO",
    }
    if summary.diagnostics:
        overview["Largest R-hat"] = figure(max(each.r_hat for each in summary.diagnostics), 3)
        overview["Smallest effective sample"] = figure(
            min(each.effective_sample_size for each in summary.diagnostics), 0
        )
    text.facts(
        overview
        | {
            "Log-likelihood": figure(summary.log_likelihood),
            "Percent certainty": figure(measures.percent_certainty, 1, "%"),
            "Root likelihood": figure(measures.rlh, 4),
            "Parameters": figure(measures.parameters, 0),
            "Answers used": figure(100 * measures.data_used, 0, "%"),
            "Time": f"{fit.seconds:.1f} s for {summary.iterations:,} iterations",
            "Share rule": summary.share_rule,
        }
    )
    text.notes([*fit.warnings, *summary.notes, *measures.notes], err=False)
    if measures.shares_judged_on:
        (_print_order_measures if measures.chance_hit_rate is None else _print_choice_measures)(measures)
    if summary.agreement:
        _print_agreement(summary.agreement)
    text.heading("Coefficients")
    text.table(
        ("", "mean", "std. error", "deviation"),
        [
            (
                each.name,
                *(
                    figure(value, NumberFormat.decimals_for(each.standard_error))
                    for value in (each.mean, each.standard_error, each.deviation)
                ),
            )
            for each in summary.coefficients
        ],
    )


def _print_agreement(agreement: Sequence[Agreement]) -> None:
    text.heading("Does the forecast agree with the survey? The change in units, in percent, when prices rise by 1%")
    rows = [
        (
            f"{each.name} (section)" if each.scope == "section" else each.name,
            *(figure(value, 2) for value in (each.survey, each.lower, each.upper, each.model)),
            "NO" if each.disagrees else "yes",
        )
        for each in agreement
    ]
    text.table(("", "survey", "5%", "95%", "model", "agrees"), rows)


def _print_order_measures(measures: Measures) -> None:
    text.heading(f"Mean absolute error of shares, in points, on the {measures.shares_judged_on}")
    groups = [(group.name, figure(group.mae)) for group in (*measures.mae_by_frequency, *measures.mae_by_section)]
    text.table((), [("All items", figure(measures.mae)), *groups])
    text.heading(f"Single orders, on {measures.holdout_orders:,} from the {measures.orders_judged_on}")
    text.facts(
        {
            "Hit rate": figure(measures.hit_rate, 1, "%"),
            "Hit rate, over five items": figure(measures.hit_rate_large_orders, 1, "%"),
            "Items per order": f"{figure(measures.predicted_items)}, and {figure(measures.observed_items)} observed",
            "Log-likelihood of an order": figure(measures.holdout_log_likelihood, 3),
            "The same, item by item": figure(measures.holdout_item_log_likelihood, 3),
        }
    )


def _print_choice_measures(measures: Measures) -> None:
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

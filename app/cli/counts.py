"""The commands that look at a study without fitting it: `inspect` and `counts`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli import text
from app.cli.importing import print_ledger
from app.cli.options import AnyMenu, Decimal, Json, Responses, check_output, export_of, files_of, selection_of
from app.cli.text import figure

if TYPE_CHECKING:
    from menusim.study.order_counts import Counts
    from menusim.study.overview import Overview
    from menusim.study.pick_one.counts import PickOneCounts
    from menusim.study.pick_one.overview import PickOneOverview
    from menusim.study.selection_preview import SelectionPreview


def inspect(
    context: typer.Context, responses: Responses, menu: AnyMenu = None, json: Json = False, decimal_mark: Decimal = None
) -> None:
    """Show what was understood of a study, and preview cleaning and holdouts."""
    from pydantic_core import to_json

    from menusim.importing.reading import read_unattended
    from menusim.models.menu_limits import with_limit_notes
    from menusim.study.overview import Overview
    from menusim.study.selection_preview import preview_selection

    selection, reading = (
        selection_of(context),
        with_limit_notes(read_unattended(files_of(context, responses, menu, decimal_mark))),
    )
    study, notes = reading.study, reading.notes
    overview = study.overview(notes, reading.rows)
    undecided = overview.needs_rule_policy and not selection.rule_breaks
    preview = None if undecided else preview_selection(study, selection)
    if json:
        parts = {"mapping": reading.mapping, "ledger": reading.ledger, "overview": overview, "selection": preview}
        typer.echo(to_json(parts, indent=2))
        return
    typer.echo(f"{responses.name} has a row for each {reading.mapping.rows}.")
    if isinstance(overview, Overview):
        _print_overview(overview)
    else:
        _print_pick_one_overview(overview)
    print_ledger(reading.ledger)
    if preview:
        _print_preview(preview)
    else:
        text.notes(["A fit needs --rule-breaks drop-tasks, drop-respondents or drop-rules."], err=False)


def _print_overview(overview: Overview) -> None:
    text.facts(
        {
            "Menu": f"{overview.items:,} items in {overview.sections:,} sections",
            "Respondents": f"{overview.respondents:,}, of whom {overview.holdout_respondents:,} are held out",
            "Tasks": f"{overview.tasks:,}, with {overview.holdout_tasks:,} held out from the other respondents",
            "Items per order": f"{overview.items_per_order:.2f}, and {overview.empty_share:.1%} of orders are empty",
            "Weights": "yes" if overview.weighted else "none",
            "Answer times": "yes" if overview.timed else "none",
            "Variables": ", ".join(variable.name for variable in overview.variables) or "none",
        }
    )
    text.notes(overview.notes, err=False)
    if overview.broken_rules:
        text.heading("Answers that break a menu rule")
        rows = [(rule.description, f"{rule.tasks:,}", str(rule.examples[0].row)) for rule in overview.broken_rules]
        text.table(("", "tasks", "first row"), rows)


def _print_preview(preview: SelectionPreview) -> None:
    text.heading(
        f"A fit would use {preview.fitted_tasks:,} tasks of {preview.fitted_respondents:,} respondents, "
        f"with {preview.holdout_tasks:,} tasks held out."
    )
    text.notes(preview.notes, err=False)
    if preview.removals:
        text.heading("Respondents whom cleaning leaves out")
        rows = [
            (each.respondent, each.sample, figure(each.seconds_per_task, 1), f"{each.empty_share:.0%}")
            for each in preview.removals
        ]
        text.table(("respondent", "sample", "seconds a task", "empty orders"), rows, text_columns=2)


def counts(
    context: typer.Context,
    responses: Responses,
    menu: AnyMenu = None,
    sample: Annotated[Literal["all", "estimation", "holdout"], typer.Option(help="Which tasks to count.")] = "all",
    top: Annotated[int, typer.Option(min=1, help="How many baskets and cross-price tests to list.")] = 20,
    significance: Annotated[float, typer.Option(min=0, max=1, help="For the cross-price tests.")] = 0.05,
    pair: Annotated[list[str] | None, typer.Option(help="Give it twice, to count two attributes together.")] = None,
    json: Json = False,
    out: Annotated[Path | None, typer.Option(help="Also save every table to this .xlsx file.")] = None,
    decimal_mark: Decimal = None,
) -> None:
    """Count what was chosen: by item, price, section and basket, or in a pick-one study by level."""
    from menusim.study.count_sheets import count_sheets
    from menusim.study.counts import count_study
    from menusim.study.pick_one.counts import PickOneCounts
    from menusim.study.selection import select
    from menusim.tables.sheets import save_sheets

    selection, study = selection_of(context), export_of(context, responses, menu, decimal_mark).study
    selected = select(study, selection)
    text.notes(selected.notes)
    result = count_study(selected.study, sample, top, significance, pair or ())
    if out:
        check_output(out, responses, menu, context=context)
        save_sheets(out, count_sheets(result))
    if json:
        typer.echo(result.model_dump_json(indent=2))
    elif isinstance(result, PickOneCounts):
        _print_level_counts(result)
    else:
        _print_counts(result, top, significance)


def _print_counts(result: Counts, top: int, significance: float) -> None:
    from menusim.study.count_sheets import basket_name

    typer.echo(
        f"{result.tasks:,} orders from {result.respondents:,} respondents, with {result.items_per_order:.2f} items "
        f"and a spend of {result.mean_spend:,.2f} on average. {result.empty_share:.1%} are empty."
    )
    text.heading("Items")
    rows = [
        (
            item.item,
            "  ".join(f"{level.share:5.1%} at {level.price:<5.2f}" for level in item.levels),
            f"{item.chosen:,}",
            f"{item.share:.1%}",
            f"{item.own_price.chi_square:.1f}",
            f"{item.own_price.p_value:.3f}",
        )
        for item in result.items
    ]
    text.table(("", "share by price", "chosen", "share", "chi-square", "p"), rows, text_columns=2)
    text.heading("Sections")
    sections = [(each.section, f"{each.chosen:,}", f"{each.share_of_orders:.1%}") for each in result.sections]
    text.table(("", "chosen", "in orders"), sections)
    text.heading(f"Top baskets, of {result.distinct_baskets:,}")
    baskets = [
        (basket_name(each.items), f"{each.orders:,}", f"{each.cumulative_share:.1%}") for each in result.top_baskets
    ]
    text.table(("", "orders", "cumulative"), baskets)
    text.heading("Items in an order")
    text.table((), [(str(each.items), f"{each.share:.1%}") for each in result.sizes if each.orders], text_columns=0)
    text.heading("Spend on an order")
    text.table((), [(f"from {each.lowest:,.2f}", f"{each.share:.1%}") for each in result.spend if each.orders])
    text.heading(
        f"Cross prices: {len(result.cross_prices):,} of {result.cross_prices_tested:,} tests pass, "
        f"and about {significance * result.cross_prices_tested:,.0f} would by chance"
    )
    tests = [
        (
            test.price_of,
            test.item,
            ("as often", "more", "less")[test.direction],
            f"{test.chi_square:.1f}",
            f"{test.p_value:.4f}",
        )
        for test in result.cross_prices[:top]
    ]
    text.table(("when this costs more", "this item", "is chosen", "chi-square", "p"), tests, text_columns=3)


def _print_pick_one_overview(overview: PickOneOverview) -> None:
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


def _print_level_counts(counts: PickOneCounts) -> None:
    none = "" if counts.none_share is None else f" In {counts.none_share:.1%}, they would buy nothing."
    typer.echo(f"{counts.tasks:,} tasks of {counts.respondents:,} respondents.{none}")
    for table in (*counts.tables, counts.positions, *filter(None, [counts.joint])):
        text.heading(f"{' × '.join(table.attributes)} (chi-square {table.chi_square:.1f}, p {table.p_value:.3f})")
        rows = [
            (
                " × ".join(each.levels),
                f"{each.shown:,}",
                f"{each.chosen:,}",
                figure(each.share and 100 * each.share, 1, "%"),
            )
            for each in table.counts
        ]
        text.table(("", "shown", "chosen", "share"), rows)

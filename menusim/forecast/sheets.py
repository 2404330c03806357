"""Forecasts as tables, for CSV and Excel."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from menusim.forecast.batch import Batch
from menusim.forecast.bundle_effects import BundleEffect
from menusim.forecast.figures import Figure, Totals
from menusim.forecast.orders import Orders
from menusim.forecast.prices import Prices
from menusim.forecast.sensitivity import Elasticities
from menusim.forecast.simulator import Source
from menusim.forecast.source import describe_segment
from menusim.forecast.terms import DISCOUNT_TERMS, PRICE
from menusim.forecast.what_if import Forecast
from menusim.forecast.worth import Worths
from menusim.study.menu import JOINER
from menusim.tables.sheets import DECIMAL, MONEY, Sheet

PARTS = ("value", "lower", "upper", "base", "change", "change_lower", "change_upper")
SHARE = "0.00%"
ITEM_FORMATS = {"share": SHARE, "units": "#,##0.0", "revenue": MONEY, "profit": MONEY}


def figure_cells(figure: Figure | None) -> list[float | None]:
    return [getattr(figure, part) if figure else None for part in PARTS]


def figure_columns(formats: Mapping[str, str]) -> dict[str, str]:
    """The columns of each figure, with their format."""
    return {name if part == "value" else f"{name}_{part}": code for name, code in formats.items() for part in PARTS}


def scenario_sheet(scenarios: Mapping[str, Prices]) -> Sheet:
    entries = [
        (name, item, entry if isinstance(entry, Mapping) else {PRICE: entry})
        for name, prices in scenarios.items()
        for item, entry in prices.items()
    ]
    columns = dict.fromkeys([PRICE, *(key for *_, entry in entries for key in entry)])
    rows = [(name, item, *(_cell(entry.get(column)) for column in columns)) for name, item, entry in entries]
    return Sheet("Scenarios", ("scenario", "item", *columns), rows, {PRICE: MONEY})


def _cell(term: object) -> object:
    return JOINER.join(term) if isinstance(term, list | tuple) else term


def share_sheet(batch: Batch) -> Sheet:
    rows = (
        (each.scenario, *row)
        for each in batch.outcomes
        for row in zip(batch.items, each.prices, each.shares, each.lower, each.upper, strict=True)
        if row[1] is not None or row[0] not in batch.inferred
    )
    formats = {"price": MONEY} | dict.fromkeys(("share", "lower", "upper"), SHARE)
    return Sheet("Shares", ("scenario", "item", *formats), rows, formats)


def totals_sheet(totals: Mapping[str, Totals]) -> Sheet:
    rows = [
        (name, measure, *figure_cells(figure), figure.within_noise)
        for name, each in totals.items()
        for measure, figure in vars(each).items()
        if figure
    ]
    return Sheet("Totals", ("scenario", "measure", *PARTS, "within_noise"), rows, dict.fromkeys(PARTS, "#,##0.00#"))


def item_sheet(forecasts: Mapping[str, Forecast], with_bundles: bool = False) -> Sheet:
    """It is also a scenario file. Rivals, features and new bundles add columns, and a changed discount adds a row.

    `with_bundles` keeps the bundles' columns for scenarios that are still to come.
    """
    formats = {"price": MONEY, "base_price": MONEY} | figure_columns(ITEM_FORMATS)
    first = next(iter(forecasts.values()))
    ours = ["ours"] * (not all(each.ours for each in first.items))
    features = dict.fromkeys(name for each in first.items for name in each.features)
    with_bundles |= any(each.inferred for forecast in forecasts.values() for each in forecast.items)
    terms = DISCOUNT_TERMS if first.totals.discounts else ()
    header = (
        "scenario",
        "item",
        "section",
        *formats,
        "extrapolated",
        "calibrated",
        "converged",
        "segment",
        *ours,
        *features,
        *("inferred", "bundle_of") * with_bundles,
    )
    rows: list[tuple[Any, ...]] = []
    for name, forecast in forecasts.items():
        rows += [
            (
                *(name, each.item, each.section, each.price, each.base_price),
                *(cell for measure in ITEM_FORMATS for cell in figure_cells(getattr(each, measure))),
                *(each.extrapolated, forecast.source.calibrated, forecast.source.converged),
                describe_segment(forecast.source.segment),
                *[each.ours] * len(ours),
                *(None if each.price is None else each.features.get(name) for name in features),
                *(each.inferred, JOINER.join(each.bundle_of) if each.inferred else None) * with_bundles,
                *[None] * len(terms),
            )
            for each in forecast.items
        ]
        rows += [
            (name, each.name, *[None] * (len(header) - 2), each.at_least, each.percent, each.amount)
            for each in forecast.changed_discounts
        ]
    return Sheet("Items", (*header, *terms), rows, formats)


def bundle_sheet(effects: Mapping[str, Sequence[BundleEffect]]) -> Sheet:
    """Each change is from the same scenario without the bundle."""
    units = dict.fromkeys(("parts", "other_bundles", "other_items", "orders"), ITEM_FORMATS["units"])
    measures = {"share": SHARE, **units, "revenue": MONEY, "profit": MONEY}
    formats = {PRICE: MONEY} | figure_columns(measures)
    rows = [
        (
            name,
            each.item,
            _cell(each.bundle_of),
            each.price,
            *(c for m in measures for c in figure_cells(vars(each)[m])),
        )
        for name, found in effects.items()
        for each in found
    ]
    return Sheet("New bundles", ("scenario", "item", "bundle_of", *formats), rows, formats)


def worth_sheet(worths: Mapping[str, Worths]) -> Sheet:
    rows = [
        (name, each.feature, level.level, each.reference, level.worth, level.lower, level.upper)
        for name, found in worths.items()
        for each in found.features
        for level in each.levels
    ]
    formats = dict.fromkeys(("worth", "lower", "upper"), MONEY)
    return Sheet("Features", ("scenario", "feature", "level", "against", *formats), rows, formats)


def order_sheet(orders: Mapping[str, Orders]) -> Sheet:
    def rows(name: str, each: Orders) -> Iterator[tuple[Any, ...]]:
        for size, share in enumerate(each.sizes):
            yield name, "size", f"{size} or more" if size == len(each.sizes) - 1 else str(size), *figure_cells(share)
        for kind, listed in (("basket", each.baskets), ("pair", each.pairs), ("at least one", each.at_least_one)):
            yield from ((name, kind, " | ".join(entry.items), *figure_cells(entry.share)) for entry in listed)

    formats = figure_columns({"share": SHARE})
    return Sheet(
        "Orders", ("scenario", "kind", "items", *formats), [r for e in orders.items() for r in rows(*e)], formats
    )


def elasticity_sheet(matrices: Mapping[str, Elasticities]) -> Sheet:
    rows = (
        (name, priced, *cells)
        for name, each in matrices.items()
        for row, priced in enumerate(each.priced)
        for cells in zip(each.items, each.values[row], each.lower[row], each.upper[row], strict=True)
    )
    formats = dict.fromkeys(("elasticity", "lower", "upper"), DECIMAL)
    return Sheet("Elasticities", ("scenario", "price_of", "share_of", *formats), rows, formats)


def about_sheet(source: Source) -> Sheet:
    return Sheet("About", ("fact", "value"), [*source.facts.items(), *(("Warning", text) for text in source.warnings)])


def with_source(sheet: Sheet, source: Source) -> Sheet:
    """For a CSV, which has no place for notes: each row also says what it rests on."""
    notes = " | ".join(f"{label}: {text}" for label, text in source.facts.items()), " ".join(source.warnings)
    rows = ((*row, *notes) for row in sheet.rows)
    return replace(sheet, header=(*sheet.header, "rests_on", "warnings"), rows=rows)

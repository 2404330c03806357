"""A pick-one fit's insights and markets as tables, for CSV and Excel."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

from menusim.core.names import header_key
from menusim.forecast.figures import Figure, Result
from menusim.forecast.pick_one.insights import Insights, Interval
from menusim.forecast.pick_one.market import MarketResult, MarketSplit
from menusim.forecast.pick_one.products import NONE_PRODUCT
from menusim.forecast.pick_one.scenarios import name_column
from menusim.forecast.pick_one.variations import Sensitivity, Variation
from menusim.forecast.sheets import ITEM_FORMATS, SHARE, figure_cells, figure_columns
from menusim.forecast.source import describe_segment
from menusim.tables.sheets import DECIMAL, MONEY, PERCENT, Sheet

RESULT = figure_columns(ITEM_FORMATS)
VARIATION = figure_columns({"share": SHARE} | {f"our_{name}": code for name, code in ITEM_FORMATS.items()})


def _result(result: Result) -> list[float | None]:
    return [cell for measure in ITEM_FORMATS for cell in figure_cells(getattr(result, measure))]


def _share_alone(share: Figure) -> list[float | None]:
    return [*figure_cells(share), *figure_cells(None) * (len(ITEM_FORMATS) - 1)]


def variation_cells(each: Variation) -> list[Any]:
    return [*figure_cells(each.share), *_result(each.ours), " ".join(each.cautions)]


def share_sheet(results: Mapping[str, MarketResult]) -> Sheet:
    def rows() -> Iterator[list[Any]]:
        for name, result in results.items():
            shares = [(each.name, each.price if each.available else None, each.share) for each in result.products]
            for item, price, share in [*shares, *([(NONE_PRODUCT, None, result.none)] if result.none else [])]:
                yield [name, item, price, share.value, share.lower, share.upper]

    formats = {"price": MONEY} | dict.fromkeys(("share", "lower", "upper"), SHARE)
    return Sheet("Shares", ("scenario", "item", *formats), rows(), formats)


def product_sheet(results: Mapping[str, MarketResult]) -> Sheet:
    """It is also a scenario file."""
    attributes = list(next(iter(results.values())).products[0].attributes)
    taken = set(map(header_key, attributes))
    facts = ("cost", "ours", "available")

    def rows() -> Iterator[list[Any]]:
        for name, result in results.items():
            about = result.source.converged, describe_segment(result.source.segment)
            for each in result.products:
                own = *each.attributes.values(), each.cost, each.ours, each.available
                yield [name, each.name, *own, *_result(each), " ".join(each.cautions), *about]
            if result.none:
                blanks = [None] * (len(attributes) + len(facts))
                yield [name, NONE_PRODUCT, *blanks, *_share_alone(result.none), "", *about]

    # Where an attribute has a column's name, the column steps aside.
    rest = [
        f"product_{name}" if name in taken else name for name in (*facts, *RESULT, "cautions", "converged", "segment")
    ]
    formats = {name: code for name, code in RESULT.items() if name not in taken}
    return Sheet("Products", ("scenario", name_column(attributes), *attributes, *rest), rows(), formats)


def totals_sheet(results: Mapping[str, MarketResult]) -> Sheet:
    """Of our products."""
    return Sheet("Totals", ("scenario", *RESULT), [[name, *_result(r.ours)] for name, r in results.items()], RESULT)


def sensitivity_sheet(found: Mapping[str, list[Sensitivity]]) -> Sheet:
    rows = (
        [name, each.product, attribute.name, level.level, level.current, *variation_cells(level)]
        for name, of_products in found.items()
        for each in of_products
        for attribute in each.attributes
        for level in attribute.levels
    )
    header = ("scenario", "item", "attribute", "level", "current", *VARIATION, "cautions")
    return Sheet("Sensitivity", header, rows, VARIATION)


def split_sheet(split: MarketSplit) -> Sheet:
    def rows() -> Iterator[list[Any]]:
        for each in split.groups:
            start = split.variable, each.group, each.base_size.respondents
            for name, share in [*zip(split.products, each.shares, strict=True), (NONE_PRODUCT, each.none)]:
                if share:
                    yield [*start, name, *_share_alone(share)]
            yield [*start, "(all our products)", *_result(each.ours)]

    return Sheet("Segments", ("variable", "group", "respondents", "item", *RESULT), rows(), RESULT)


def insight_sheet(found: Insights) -> Sheet:
    def cells(interval: Interval | None) -> tuple[float | None, ...]:
        return (interval.value, interval.lower, interval.upper) if interval else (None, None, None)

    def columns(*names: str) -> list[str]:
        return [f"{name}{end}" for name in names for end in ("", "_lower", "_upper")]

    rows = []
    for each in found.attributes:
        for level in each.levels:
            figures = *cells(level.utility), *cells(level.willingness_to_pay), *cells(each.importance)
            rows.append((each.name, level.level, *figures))
        if each.willingness_to_pay_per_unit:
            rows.append((each.name, "(per unit)", *cells(None), *cells(each.willingness_to_pay_per_unit), *cells(None)))
    for pair in found.interactions:
        for levels, utility in zip(product(pair.rows, pair.columns), pair.utilities, strict=True):
            rows.append((" × ".join(pair.attributes), " × ".join(levels), *cells(utility), *cells(None), *cells(None)))
    if found.none_utility:
        rows.append(("None option", "", *cells(found.none_utility), *cells(None), *cells(None)))
    header = ["attribute", "level", *columns("utility", "willingness_to_pay", "importance")]
    return Sheet("Insights", header, rows, {name: PERCENT if "importance" in name else DECIMAL for name in header})

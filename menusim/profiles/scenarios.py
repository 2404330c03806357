"""Scenario files for a pick-one fit: a row for each product, with `scenario`, `item` and its attributes."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from pydantic import ValidationError

from menusim.errors import InputError, Problem
from menusim.fits.fit import Fit
from menusim.profiles.coding import Coding
from menusim.profiles.market import MarketResult
from menusim.profiles.products import MAX_PRODUCTS, NONE_PRODUCT, Lineup, Product, offer_of
from menusim.profiles.study import MAX_NUMBER
from menusim.profiles.tastes import tastes_of
from menusim.reading.cells import Cells
from menusim.reading.names import header_key
from menusim.reading.numbers import DecimalMark
from menusim.reading.sources import Source
from menusim.reading.table import Table, read_table
from menusim.writing.tables import Sheet

MAX_SCENARIOS = 10_000
NAME_COLUMNS = ("item", "product", "concept")


def read_lineups(source: Source, fit: Fit, decimal_mark: DecimalMark | None = None) -> dict[str, Lineup]:
    """`cost` and `ours` are optional. An empty price takes a product off the market, and other columns are ignored."""
    coding = tastes_of(fit).coding
    table = read_table(source, ("scenario", *NAME_COLUMNS, *(each.name for each in coding.attributes)))
    cells, taken = Cells(table, decimal_mark), {header_key(each.name) for each in coding.attributes}

    def optional(name: str) -> int | None:
        return None if name in taken else table.find(name)

    name_column = next((name for name in NAME_COLUMNS if optional(name) is not None), NAME_COLUMNS[0])
    scenario_column, product_column = table.require("scenario", name_column)
    scenarios, names = cells.labels(scenario_column, required=True)
    if len(names) > MAX_SCENARIOS or np.bincount(scenarios).max() > MAX_PRODUCTS:
        raise InputError(table.problem(f"A file has at most {MAX_SCENARIOS:,} scenarios of {MAX_PRODUCTS} products."))
    cells.labels(product_column, required=True)
    columns = _attribute_columns(cells, coding)
    costs = (
        [np.nan] * len(table) if (at := optional("cost")) is None else cells.numbers([at], MAX_NUMBER)[:, 0].tolist()
    )
    ours = [True] * len(table) if (at := optional("ours")) is None else (cells.flags([at])[:, 0] == 1).tolist()
    cells.check()

    rows_of: dict[str, list[int]] = {name: [] for name in names}
    for row, scenario in enumerate(scenarios.tolist()):
        rows_of[names[scenario]].append(row)
    lineups = {}
    for name, rows in rows_of.items():
        products = [
            _product(coding, table.cell(row, product_column), {n: each[row] for n, each in columns.items()})
            | {"cost": None if np.isnan(costs[row]) else costs[row], "ours": ours[row]}
            for row in rows
        ]
        try:
            lineups[name] = Lineup.model_validate({"products": products})
            offer_of(coding, lineups[name])
        except InputError as error:
            cells.problems += [_placed(table, rows, each) for each in error.problems]
        except ValidationError as error:
            field = ".".join(map(str, error.errors()[0]["loc"]))
            cells.problems.append(_placed(table, rows, Problem(f"{error.errors()[0]['msg']}.", field=field)))
    cells.check()
    return lineups


def _attribute_columns(cells: Cells, coding: Coding) -> dict[str, list[Any]]:
    columns: dict[str, list[Any]] = {}
    positions = cells.table.require(*(each.name for each in coding.attributes))
    flags = {index for factor in coding.factors if factor.flags for index in factor.attributes}
    for index, (attribute, column) in enumerate(zip(coding.attributes, positions, strict=True)):
        if attribute.levels:
            codes, texts = cells.labels(column)
            columns[attribute.name] = [texts[code] or None for code in codes.tolist()]
        elif index in flags:
            columns[attribute.name] = (cells.flags([column])[:, 0] == 1).astype(float).tolist()
        else:
            numbers = cells.numbers([column], MAX_NUMBER, signed=True)[:, 0].tolist()
            columns[attribute.name] = [None if number != number else number for number in numbers]
    return columns


def _product(coding: Coding, name: str, attributes: dict[str, Any]) -> dict[str, Any]:
    price = next((factor for factor in coding.factors if factor.attributes == (coding.price,)), None)
    if price and attributes[price.name] is None and price.options[-1] != (None,):
        return {"name": name, "attributes": attributes | {price.name: price.options[0][0]}, "available": False}
    return {"name": name, "attributes": attributes}


def _placed(table: Table, rows: list[int], problem: Problem) -> Problem:
    """A problem of a lineup's field, at its cell of the file."""
    _, index, _, name = [*(problem.field or "").split(".", 3), "", "", ""][:4]
    return table.problem(problem.message, rows[int(index or 0)], table.find(name) if name else None)


def lineup_sheet(lineups: Mapping[str, Lineup]) -> Sheet:
    """As `read_lineups` takes them. Products that are off the market are left out."""
    products = [(name, each) for name, lineup in lineups.items() for each in lineup.products if each.available]
    attributes = list(dict.fromkeys(name for _, each in products for name in each.attributes))
    extras = [name for name in ("cost", "ours") if name not in map(header_key, attributes)]

    def row(name: str, product: Product) -> list[Any]:
        return [
            name,
            product.name,
            *map(product.attributes.get, attributes),
            *(getattr(product, each) for each in extras),
        ]

    name_column = next(name for name in NAME_COLUMNS if name not in map(header_key, attributes))
    return Sheet("Scenarios", ("scenario", name_column, *attributes, *extras), [row(*each) for each in products])


def share_sheet(results: Mapping[str, MarketResult]) -> Sheet:
    """Revenue and profit are for one customer."""

    def rows() -> Iterator[list[Any]]:
        for name, result in results.items():
            for each in result.products:
                money = [figure and figure.value for figure in (each.revenue, each.profit)]
                price = each.price if each.available else None
                yield [name, each.name, price, each.share.value, each.share.lower, each.share.upper, *money]
            if result.none:
                yield [name, NONE_PRODUCT, None, result.none.value, result.none.lower, result.none.upper, None, None]

    return Sheet("Shares", ("scenario", "item", "price", "share", "lower", "upper", "revenue", "profit"), rows())

"""Scenario files for a pick-one fit: a row for each product, with `scenario`, `item` and its attributes."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from pydantic import ValidationError

from menusim.core.errors import InputError, Problem
from menusim.core.names import header_key, name_key, quoted
from menusim.core.numbers import DecimalMark
from menusim.forecast.pick_one.products import MAX_PRODUCTS, Lineup, offer_of
from menusim.forecast.pick_one.tastes import tastes_of
from menusim.importing.concept_columns import NONE_NAMES
from menusim.models.fit import Fit
from menusim.models.pick_one.coding import Coding
from menusim.study.overview import known
from menusim.study.pick_one.study import MAX_NUMBER
from menusim.tables.cells import Cells
from menusim.tables.sources import Source
from menusim.tables.table import Table, read_table

MAX_SCENARIOS = 10_000
NAME_COLUMNS = ("item", "product", "concept")


def name_column(attributes: Iterable[str]) -> str:
    """The first name for the products' column that no attribute has."""
    taken = set(map(header_key, attributes))
    return next((name for name in NAME_COLUMNS if name not in taken), "product_name")


def read_lineups(source: Source, fit: Fit, decimal_mark: DecimalMark | None = None) -> dict[str, Lineup]:
    """`cost`, `ours` and `available` are optional, and other columns are ignored.

    An empty price takes a product off the market too. A row for the none option, as in an export, is passed over.
    """
    coding = tastes_of(fit).coding
    attributes = [each.name for each in coding.attributes]
    table = read_table(source, ("scenario", *NAME_COLUMNS, *attributes))
    cells, taken = Cells(table, decimal_mark), set(map(header_key, attributes))

    def optional(name: str) -> int | None:
        return table.find(f"product_{name}" if name in taken else name)

    def flags(name: str) -> list[bool]:
        return [True] * len(table) if (at := optional(name)) is None else (cells.flags([at])[:, 0] == 1).tolist()

    given = (name for name in NAME_COLUMNS if name not in taken and table.find(name) is not None)
    scenario_column, product_column = table.require("scenario", next(given, name_column(attributes)))
    scenarios, names = cells.labels(scenario_column, required=True)
    spellings: dict[str, int] = {}
    scenarios = np.array([spellings.setdefault(name_key(name), at) for at, name in enumerate(names)])[scenarios]
    if len(names) > MAX_SCENARIOS or np.bincount(scenarios).max() > MAX_PRODUCTS + 1:
        raise InputError(table.problem(f"A file has at most {MAX_SCENARIOS:,} scenarios of {MAX_PRODUCTS} products."))
    cells.labels(product_column, required=True)
    columns, at = _attribute_columns(cells, coding), optional("cost")
    costs = [np.nan] * len(table) if at is None else cells.numbers([at], MAX_NUMBER)[:, 0].tolist()
    ours, available = flags("ours"), flags("available")
    cells.check()

    rows_of: dict[str, list[int]] = {names[at]: [] for at in spellings.values()}
    for row, scenario in enumerate(scenarios.tolist()):
        is_none = coding.none_option and header_key(table.cell(row, product_column)) in NONE_NAMES
        if not is_none or any(each[row] for each in columns.values()):
            rows_of[names[scenario]].append(row)
    lineups = {}
    for name, rows in rows_of.items():
        if not rows:
            raise InputError(table.problem(f"The scenario {quoted(name)} has no product. Add one."))
        products = [
            {"cost": known(costs[row]), "ours": ours[row], "available": available[row]}
            | _product(coding, table.cell(row, product_column), {n: each[row] for n, each in columns.items()})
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
            columns[attribute.name] = list(map(known, numbers))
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

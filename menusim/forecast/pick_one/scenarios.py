"""Scenario files for a pick-one fit: a row for each product, with `scenario`, `item` and its attributes."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from pydantic import ValidationError

from menusim.core.errors import InputError, Problem
from menusim.core.names import header_key, name_key, quoted
from menusim.core.numbers import DecimalMark
from menusim.core.validation import plain_message
from menusim.forecast.pick_one.products import MAX_PRODUCTS, Lineup, product_scenario
from menusim.importing.pick_one.attribute_columns import NONE_NAMES
from menusim.models.fit import Fit
from menusim.models.pick_one.coding import ProductCoding
from menusim.models.pick_one.predictor import pick_one_predictor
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


def read_lineups(
    source: Source, fit: Fit, decimal_mark: DecimalMark | None = None, none: bool = True
) -> dict[str, Lineup]:
    """`cost`, `ours` and `available` are optional, and other columns are ignored.

    An empty price takes a product off the market too. A row for the none option, as in an export, is passed over.
    """
    coding = pick_one_predictor(fit).coding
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
    columns, at = _attribute_columns(cells, coding, product_column), optional("cost")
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
            lineups[name] = Lineup.model_validate({"products": products, "none": none})
            product_scenario(coding, lineups[name])
        except InputError as error:
            cells.problems += [_placed(table, rows, each) for each in error.problems]
        except ValidationError as error:
            field = ".".join(map(str, error.errors()[0]["loc"]))
            cells.problems.append(_placed(table, rows, Problem(plain_message(error.errors()[0]), field=field)))
    cells.check()
    return lineups


def _attribute_columns(cells: Cells, coding: ProductCoding, product_column: int) -> dict[str, list[Any]]:
    """An attribute with no column is read from the products' names, if those are its levels."""
    columns: dict[str, list[Any]] = {}
    table, names = cells.table, {name_key(name) for name in cells.labels(product_column)[1]}
    named = [
        each.name
        for each in coding.attributes
        if table.find(each.name) is None and names & set(map(name_key, each.levels))
    ]
    listed = iter(table.require(*(each.name for each in coding.attributes if each.name not in named)))
    positions = [product_column if each.name in named else next(listed) for each in coding.attributes]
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


def _product(coding: ProductCoding, name: str, attributes: dict[str, Any]) -> dict[str, Any]:
    price = next((factor for factor in coding.factors if factor.attributes == (coding.price,)), None)
    if price and attributes[price.name] is None and price.options[-1] != (None,):
        return {"name": name, "attributes": attributes | {price.name: price.options[0][0]}, "available": False}
    return {"name": name, "attributes": attributes}


def _placed(table: Table, rows: list[int], problem: Problem) -> Problem:
    """A problem of a lineup's field, at its cell of the file."""
    _, index, _, name = [*(problem.field or "").split(".", 3), "", "", ""][:4]
    return table.problem(problem.message, rows[int(index or 0)], table.find(name) if name else None)

"""Reads the features and discounts of a scenario file."""

import numpy as np

from menusim.core.arrays import Floats
from menusim.core.errors import InputError
from menusim.core.names import quoted
from menusim.core.numbers import BLANKS, DecimalMark
from menusim.forecast.terms import DISCOUNT_TERMS, PRICE, Terms, discounts_in, features_in
from menusim.study.menu import Menu
from menusim.study.menu_file import menu_positions
from menusim.study.pick_one.study import MAX_NUMBER
from menusim.tables.cells import Cells
from menusim.tables.table import Table


def terms_from(table: Table, menu: Menu, decimal_mark: DecimalMark | None) -> dict[str, Terms]:
    """By scenario. A column named like a feature sets it, and a row that names a discount changes that."""
    if not menu.features and not menu.discounts:
        return {}
    cells, (scenario_column, item_column) = Cells(table, decimal_mark), table.require("scenario", "item")
    subjects = [*menu.names, *(each.name for each in menu.discounts)]
    positions, is_text = (
        menu_positions(cells, item_column, menu, with_discounts=True),
        {each.name for each in menu.features if each.levels},
    )
    keys = [*(each.name for each in menu.features), *(DISCOUNT_TERMS if menu.discounts else ())]
    is_off = np.isnan(cells.prices(table.require(PRICE))[:, 0])
    found: dict[str, Terms] = {}
    for key, column in ((key, column) for key in keys if (column := table.find(key)) is not None):
        numbers = None if key in is_text else _numbers(cells, key, column)
        for row in np.flatnonzero(table.codes[:, column]).tolist():
            text, name = table.cell(row, column), subjects[positions[row]]
            if text.casefold() in BLANKS:
                continue
            value = text if numbers is None else float(numbers[row])
            entry = found.setdefault(table.cell(row, scenario_column), {}).setdefault(name, {})
            if entry.setdefault(key, value) != value:
                message = f"{quoted(name)} has another {quoted(key)} in an earlier row of the same scenario. Keep one."
                cells.problems.append(table.problem(message, row, column))
            elif message := _fault(menu, {name: entry if positions[row] >= len(menu) else {key: value}}):
                cells.problems.append(table.problem(message, row, column))
            elif positions[row] < len(menu) and is_off[row] and _changes(menu, {name: {key: value}}):
                message = f"An empty price takes {quoted(name)} off the menu. To change it, give its price too."
                cells.problems.append(table.problem(message, row, column))
    cells.check()
    return found


def _numbers(cells: Cells, key: str, column: int) -> Floats:
    return cells.percents(column) if key == "percent" else cells.numbers([column], MAX_NUMBER, signed=True)[:, 0]


def _changes(menu: Menu, terms: Terms) -> bool:
    return not np.array_equal(features_in(menu, terms, ""), menu.base_features, equal_nan=True)


def _fault(menu: Menu, terms: Terms) -> str:
    try:
        features_in(menu, terms, "")
        discounts_in(menu, terms, "")
    except InputError as error:
        return error.problems[0].message
    return ""

"""Reads a menu file."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from menusim.core.arrays import Ints
from menusim.core.names import header_key, name_key, quoted, suggestion
from menusim.core.numbers import BLANKS, DecimalMark, readings, why_unreadable
from menusim.study.discount_file import read_discounts
from menusim.study.menu import JOINER, MAX_ITEMS, Item, Menu, PickLimit
from menusim.study.menu_checks import menu_faults
from menusim.study.references import names_in, spellings
from menusim.tables.cells import Cells
from menusim.tables.sources import Source
from menusim.tables.table import Table, read_table

REQUIRED_COLUMNS = ("item", "section", "base_price")
OPTIONAL_COLUMNS = ("price_levels", "requires", "cost", "bundle_of", "min_picks", "max_picks")
FURTHER_COLUMNS = ("max_quantity", "ours", "excludes")
# Once there is a fit, the menu is settled.
CORRECT_NAME = "Use the name of an item that was surveyed."


def read_menu(source: Source, decimal_mark: DecimalMark | None = None, discounts: Source | None = None) -> Menu:
    """Any other column may be a feature, so items keep its cells until responses show whether it is one."""
    menu = menu_from(read_table(source, REQUIRED_COLUMNS), decimal_mark)
    return menu if discounts is None else replace(menu, discounts=read_discounts(discounts, menu, decimal_mark))


def menu_from(table: Table, decimal_mark: DecimalMark | None = None) -> Menu:
    cells = Cells(table, decimal_mark)
    item_column, section_column, price_column = table.require(*REQUIRED_COLUMNS)
    if len(table) > MAX_ITEMS:
        cells.problems.append(table.problem(f"A menu can have at most {MAX_ITEMS:,} items. Is this the right file?"))
        cells.check()
    names, sections = _names(cells, item_column), _names(cells, section_column)
    _report_repeats(cells, names, item_column)
    base_prices = _amounts(cells, "base_price")
    for row in (row for row, price in enumerate(base_prices) if price is None):
        cells.problems.append(table.problem("The price is missing. Enter the item's usual price.", row, price_column))
    costs, levels = _amounts(cells, "cost"), price_levels_as_written(cells)
    known, quantities, ours = spellings(names, sections), _quantities(cells), _ours(cells)
    others = [at for at, name in enumerate(table.header) if name and not is_menu_column(name)]

    def references(row: int, column: str) -> tuple[str, ...]:
        return names_in(table.cell(row, table.find(column)), known)

    items = tuple(
        Item(
            name=names[row],
            section=sections[row],
            base_price=base_prices[row] or 0.0,
            price_levels=tuple(sorted(set(levels[row]))),
            cost=costs[row],
            requires=JOINER.join(references(row, "requires")) or None,
            bundle_of=references(row, "bundle_of"),
            max_quantity=quantities[row],
            ours=ours[row],
            excludes=references(row, "excludes"),
            features={
                table.header[at]: table.values[table.codes[row, at]]
                for at in others
                if table.cell(row, at).casefold() not in BLANKS
            },
        )
        for row in range(len(table))
    )
    menu = Menu(items, _limits(cells, sections))
    if all(names) and len(set(names)) == len(names):
        cells.problems += [
            table.problem(fault.message, fault.item, table.find(fault.column)) for fault in menu_faults(menu)
        ]
    cells.check()
    return menu


def is_menu_column(name: str) -> bool:
    return header_key(name) in map(header_key, REQUIRED_COLUMNS + OPTIONAL_COLUMNS + FURTHER_COLUMNS)


def _names(cells: Cells, column: int) -> list[str]:
    """Each row's name, in the first spelling that the column has for it."""
    positions, labels = cells.labels(column, required=True)
    spelling: dict[str, str] = {}
    return [spelling.setdefault(name_key(labels[at]), " ".join(labels[at].split())) for at in positions]


def _report_repeats(cells: Cells, names: Sequence[str], column: int) -> None:
    first_rows: dict[str, int] = {}
    for row, name in enumerate(names):
        if name and first_rows.setdefault(name, row) != row:
            earlier = cells.table.row_numbers[first_rows[name]]
            message = f"{quoted(name)} is already in row {earlier}. Give each item one row and its own name."
            cells.problems.append(cells.table.problem(message, row, column))


def _amounts(cells: Cells, name: str) -> list[float | None]:
    column = cells.table.find(name)
    if column is None:
        return [None] * len(cells.table)
    return [None if math.isnan(value) else value for value in cells.numbers([column])[:, 0].tolist()]


def _quantities(cells: Cells) -> list[int]:
    """A fraction becomes 0, which the menu's checks refuse."""
    return [1 if most is None else int(most) * most.is_integer() for most in _amounts(cells, "max_quantity")]


def _ours(cells: Cells) -> list[bool]:
    column = cells.table.find("ours")
    return [True] * len(cells.table) if column is None else [bool(flag) for flag in cells.flags([column])[:, 0]]


def price_levels_as_written(cells: Cells) -> list[tuple[float, ...]]:
    table, column = cells.table, cells.table.find("price_levels")
    parts = [
        [part.strip() for part in table.cell(row, column).split(JOINER) if name_key(part) not in BLANKS]
        for row in range(len(table))
    ]
    mark = cells.mark_for([readings(part) for row in parts for part in row])
    levels: list[tuple[float, ...]] = []
    for row, texts in enumerate(parts):
        if column is not None and isinstance(number := table.values[table.codes[row, column]], float):
            levels.append((number,))
            continue
        values = {text: readings(text).under(mark) for text in texts}
        for text in (text for text, value in values.items() if value is None):
            cells.problems.append(table.problem(f"{why_unreadable(text)} Join levels with '{JOINER}'.", row, column))
        levels.append(tuple(value for text in texts if (value := values[text]) is not None))
    return levels


def _limits(cells: Cells, sections: Sequence[str]) -> tuple[PickLimit, ...]:
    minimums, maximums = (_limit_of_sections(cells, sections, name) for name in ("min_picks", "max_picks"))
    return tuple(
        PickLimit(section, minimums.get(section, 0), maximums.get(section))
        for section in dict.fromkeys(sections)
        if minimums.get(section) or section in maximums
    )


def _limit_of_sections(cells: Cells, sections: Sequence[str], name: str) -> dict[str, int]:
    limits: dict[str, int] = {}
    for row, (section, value) in enumerate(zip(sections, _amounts(cells, name), strict=True)):
        if value is None:
            continue
        if not value.is_integer():
            message = f"{value:g} is not a whole number of picks. Round it."
        elif limits.setdefault(section, int(value)) != value:
            message = f"An earlier row of {quoted(section)} says {limits[section]}, not {value:g}. Keep one limit."
        else:
            continue
        cells.problems.append(cells.table.problem(message, row, cells.table.find(name)))
    return limits


def menu_positions(
    cells: Cells, column: int, menu: Menu, remedy: str = CORRECT_NAME, with_discounts: bool = False
) -> Ints:
    """Each row's position on the menu, where discounts may follow the items. An unknown name is reported once."""
    positions, names = cells.labels(column, required=True)
    offered = (*menu.names, *(each.name for each in menu.discounts if with_discounts))
    known = {name_key(name): position for position, name in enumerate(offered)}
    lookup = np.array([known.get(name_key(name), -1 if name else 0) for name in names])
    if (lookup < 0).any():
        first_rows = np.diff(np.maximum.accumulate(positions), prepend=-1) > 0
        cells.report(first_rows & (lookup < 0)[positions], [column], lambda name, _: not_on_menu(name, menu, remedy))
    return np.asarray(lookup[positions])


def not_on_menu(name: str, menu: Menu, remedy: str = CORRECT_NAME) -> str:
    return f"{quoted(name)} is not on the menu. {remedy}{suggestion(name, menu.names)}"

"""A menu for responses that came without one."""

from collections.abc import Iterable
from itertools import repeat

import numpy as np

from menusim.core.arrays import Floats
from menusim.core.errors import InputError
from menusim.core.numbers import DecimalMark
from menusim.importing.columns import first_of_groups
from menusim.study.menu import MAX_ITEMS, MAX_NAME_LENGTH, Item, Menu
from menusim.tables.cells import Cells
from menusim.tables.table import Table

ONLY_SECTION = "Menu"
SECTION_COLUMNS = ("section", "category")
MOST_LEVELS = 12


def menu_from_responses(table: Table, decimal_mark: DecimalMark | None) -> Menu:
    """From the canonical table. An item's base price is the middle one of its prices."""
    cells = Cells(table, decimal_mark)
    sections: Iterable[str] = repeat(ONLY_SECTION)
    if table.find("item") is None:
        columns = [
            at
            for at, name in enumerate(table.header)
            if name.startswith("price_") and f"chosen_{name[6:]}" in table.header
        ]
        names = [table.header[at].removeprefix("price_") for at in columns]
        prices = list(cells.prices(columns).T) if columns else []
    else:
        item_column, price_column = table.require("item", "price")
        items, names = cells.labels(item_column, required=True)
        shown = cells.prices([price_column])[:, 0]
        prices = [shown[items == at] for at in range(min(len(names), MAX_ITEMS))]
        if found := [at for name in SECTION_COLUMNS if (at := table.find(name)) is not None]:
            sections = (table.cell(row, found[0])[:MAX_NAME_LENGTH] or ONLY_SECTION for row in first_of_groups(items))
    cells.check()
    if not 0 < len(names) <= MAX_ITEMS or max(map(len, names)) > MAX_NAME_LENGTH:
        message = f"A menu has 1 to {MAX_ITEMS:,} items, with names of up to {MAX_NAME_LENGTH} characters."
        raise InputError(table.problem(f"{message} Check which columns hold the items, or add a menu file."))
    return Menu(tuple(map(_item, names, sections, prices)))


def proposal_notes(menu: Menu) -> list[str]:
    notes = ["There is no menu file, so the menu is proposed from the responses. Check its sections and base prices."]
    if all(
        item.price_levels and all(level.is_integer() and level <= MOST_LEVELS for level in item.price_levels)
        for item in menu.items
    ):
        notes.append("Every price is a small whole number. If these are level codes, add a menu with 'price_levels'.")
    return notes


def _item(name: str, section: str, prices: Floats) -> Item:
    shown = prices[~np.isnan(prices)]
    levels = np.unique(shown)
    are_levels = len(levels) <= MOST_LEVELS
    middle = np.quantile(levels if are_levels else shown, 0.5, method="lower") if len(shown) else 0.0
    return Item(name, section, float(middle), tuple(levels.tolist()) if are_levels else ())

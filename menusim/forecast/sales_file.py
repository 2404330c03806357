"""Reads a file of known sales."""

import numpy as np

from menusim.core.errors import InputError
from menusim.core.names import quoted
from menusim.core.numbers import DecimalMark
from menusim.study.menu import Menu
from menusim.study.menu_file import menu_positions
from menusim.tables.cells import Cells
from menusim.tables.sources import Source
from menusim.tables.table import read_table

COLUMNS = ("item", "sales")


def read_sales(source: Source, menu: Menu, decimal_mark: DecimalMark | None = None) -> dict[str, float]:
    """By item. An empty cell means that the item's sales are unknown."""
    table = read_table(source, COLUMNS)
    cells = Cells(table, decimal_mark)
    item_column, sales_column = table.require(*COLUMNS)
    items, sales = menu_positions(cells, item_column, menu), cells.numbers([sales_column])[:, 0]
    cells.check()
    repeated = ~np.isin(np.arange(len(items)), np.unique(items, return_index=True)[1])
    cells.report(repeated, [item_column], lambda name, row: f"{quoted(name)} is in an earlier row too. Keep one.")
    cells.check()
    if np.isnan(sales).all():
        raise InputError(table.problem("No item has sales. Fill in the column 'sales'."))
    return {menu.names[item]: float(sold) for item, sold in zip(items, sales, strict=True) if not np.isnan(sold)}

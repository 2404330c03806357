"""Files of known sales: a table of them, or a whole calibration that was saved."""

from os import PathLike
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter, ValidationError

from menusim.core.arrays import Ints
from menusim.core.errors import InputError, Problem
from menusim.core.names import name_key, quoted, suggestion
from menusim.core.numbers import DecimalMark
from menusim.forecast.calibration import KnownSales
from menusim.forecast.pick_one.products import Lineup
from menusim.study.menu import Menu
from menusim.study.menu_file import menu_positions
from menusim.tables.cells import Cells
from menusim.tables.sources import Source
from menusim.tables.table import Table, read_table

COLUMNS = ("item", "sales")


def save_calibration(known: KnownSales, path: str | PathLike[str]) -> None:
    Path(path).write_bytes(TypeAdapter(KnownSales).dump_json(known, indent=1))


def load_calibration(path: str | PathLike[str]) -> KnownSales:
    try:
        return TypeAdapter(KnownSales).validate_json(Path(path).read_bytes())
    except ValidationError as error:
        raise InputError(Problem("This is not a calibration that 'menusim calibrate' saved.", str(path))) from error


def read_sales(source: Source, offers: Menu | Lineup, decimal_mark: DecimalMark | None = None) -> dict[str, float]:
    """By item, or by product. An empty cell means that its sales are unknown."""
    return sales_in(read_table(source, COLUMNS), offers, decimal_mark)


def offer_names(offers: Menu | Lineup) -> tuple[str, ...]:
    return offers.names if isinstance(offers, Menu) else tuple(product.name for product in offers.products)


def sales_in(table: Table, offers: Menu | Lineup, decimal_mark: DecimalMark | None = None) -> dict[str, float]:
    names, cells = offer_names(offers), Cells(table, decimal_mark)
    item_column, sales_column = table.require(*COLUMNS)
    if isinstance(offers, Menu):
        items = menu_positions(cells, item_column, offers)
    else:
        items = _product_positions(cells, item_column, names)
    sales = cells.numbers([sales_column])[:, 0]
    cells.check()
    repeated = ~np.isin(np.arange(len(items)), np.unique(items, return_index=True)[1])
    cells.report(repeated, [item_column], lambda name, row: f"{quoted(name)} is in an earlier row too. Keep one.")
    cells.check()
    if np.isnan(sales).all():
        raise InputError(table.problem("No item has sales. Fill in the column 'sales'."))
    return {names[item]: float(sold) for item, sold in zip(items, sales, strict=True) if not np.isnan(sold)}


def _product_positions(cells: Cells, column: int, names: tuple[str, ...]) -> Ints:
    codes, labels = cells.labels(column, required=True)
    position = {name_key(name): at for at, name in enumerate(names)}
    found = np.array([position.get(name_key(label), -1) for label in labels])[codes]
    cells.report(
        found < 0,
        [column],
        lambda name, row: f"{quoted(name)} is not in the market that was sold in.{suggestion(name, names)}",
    )
    return np.asarray(found)

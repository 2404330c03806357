"""Reads a till's file of sales, as a till system writes it."""

from dataclasses import replace
from typing import Literal

import numpy as np

from menusim.core.arrays import Bools, Floats, Ints
from menusim.core.errors import InputError
from menusim.core.names import name_key, quoted
from menusim.core.numbers import DecimalMark
from menusim.core.wording import counted, listed
from menusim.forecast.pick_one.products import Lineup
from menusim.forecast.sales_file import offer_names
from menusim.forecast.till.occasions import occasions_in
from menusim.forecast.till.sales import Till
from menusim.study.menu import Menu
from menusim.tables.cells import Cells
from menusim.tables.sources import Source
from menusim.tables.table import Table, read_table

COLUMNS = ("item", "sales", "price")
MAX_COUNT = 1e12
MAX_CELLS = 12_000_000
# A price this many times above or below an offer's median is a slip, a staff meal or a gift.
ODD_PRICE = 4
TOTALS = ("total", "totals", "grand total", "subtotal", "all")


def read_till(source: Source, offers: Menu | Lineup, decimal_mark: DecimalMark | None = None) -> Till:
    """Its `notes` count all that was left out, netted or added up."""
    return till_in(read_table(source, COLUMNS), offers, decimal_mark)


def till_in(table: Table, offers: Menu | Lineup, decimal_mark: DecimalMark | None = None) -> Till:
    item_column, sales_column, price_column = table.require(*COLUMNS)
    traffic_is: Literal["customers", "orders"] = "orders" if table.find("customers") is None else "customers"
    traffic_column, cells, names = table.find(traffic_is), Cells(table, decimal_mark), offer_names(offers)
    offer, notes = _offers(cells, item_column, names)
    unknown = (offer < 0) | _totals(table, item_column)
    units = cells.numbers([sales_column], MAX_COUNT, signed=True, skip=unknown)[:, 0]
    prices = np.abs(cells.numbers([price_column], signed=True, skip=unknown)[:, 0])
    traffic = None if traffic_column is None else cells.numbers([traffic_column], MAX_COUNT, skip=unknown)[:, 0]
    cells.check()

    blank = ~unknown & np.isnan(units + prices)
    odd = _odd_prices(offer, np.where(unknown | blank, np.nan, prices))
    rows = np.flatnonzero(~(unknown | blank | odd))
    if not (units[rows] > 0).any():
        raise InputError(table.problem("No row has both units sold and a price. Fill in 'sales' and 'price'."))
    taken = item_column, sales_column, price_column, table.find("customers"), table.find("orders")
    occasions = occasions_in(table, rows, offer[rows], taken)
    shape = len(occasions.stores), len(names)
    if shape[0] * shape[1] > MAX_CELLS:
        message = f"Stores × periods × items come to more than {MAX_CELLS:,}. Add up days to weeks, or use fewer weeks."
        raise InputError(table.problem(message))
    cell = occasions.of_row * len(names) + offer[rows]
    copies = _copies(table, rows, cell)
    rows, cell = rows[~copies], cell[~copies]
    sold, paid = (each.reshape(shape) for each in _added_up(cell, units[rows], prices[rows], shape[0] * shape[1]))
    till = Till(names, sold, paid, occasions.stores, occasions.periods, occasions.period_names, None, traffic_is)
    if traffic is not None and not np.isnan(traffic[rows]).all():
        till = replace(till, traffic=_traffic(cells, traffic_column or 0, traffic, rows, cell // len(names)))
    unsized = np.zeros(shape[0], dtype=bool) if till.traffic is None else ~(till.traffic > 0)
    till = till.on(~unsized)
    has_sales = till.units.sum(axis=0) > 0
    if not has_sales.any():
        raise InputError(table.problem(f"Nothing was sold, net of returns, where there were {traffic_is}."))
    counts = {
        "Rows of totals, left out": (unknown & (offer >= 0)).sum(),
        "Rows without sales or a price, left out": blank.sum(),
        f"Rows with a price over {ODD_PRICE} times above or below the item's usual one, left out": odd.sum(),
        "Rows repeated exactly, counted once": copies.sum(),
        "Rows of returns, taken off the sales": (units[rows] < 0).sum(),
        "Further rows for one item, store and period, added to the first": len(cell) - len(np.unique(cell)),
        f"Periods of a store without {traffic_is}, left out": unsized.sum(),
        "Gaps, where a store has no row for an item in a period, treated as unknown": (~till.known[:, has_sales]).sum(),
    }
    notes = [*table.notes, occasions.note, *notes, *(f"{what}: {count:,}." for what, count in counts.items() if count)]
    if unsold := [quoted(name) for name, has in zip(names, has_sales, strict=True) if not has]:
        notes.append(f"No sales in the file, so the survey's appeal is kept: {listed(unsold)}.")
    return replace(till.of(has_sales), notes=tuple(notes))


def _offers(cells: Cells, column: int, names: tuple[str, ...]) -> tuple[Ints, list[str]]:
    """Each row's offer, or -1, and a note on those. A till also sells what the survey left out."""
    codes, labels = cells.labels(column)
    position = {name_key(name): at for at, name in enumerate(names)}
    found = np.array([position.get(name_key(label), -1) for label in labels])
    strangers = listed([quoted(label) for label, at in zip(labels, found, strict=True) if at < 0])
    if (found < 0).all():
        message = f"No item is one of the fit's. The file has {strangers}. Name them as in {listed(names)}."
        raise InputError(cells.table.header_problem(message, column))
    rows = (found < 0)[codes].sum()
    return found[codes], [f"Unknown items, left out with their {counted(rows, 'row')}: {strangers}."] * bool(rows)


def _totals(table: Table, item_column: int) -> Bools:
    """Rows that sum others, such as those of the store 'Total'. A word that fills a whole column marks none."""
    is_total = np.array([isinstance(value, str) and value.casefold() in TOTALS for value in table.values])
    marks = is_total[table.codes]
    marks[:, item_column] = False
    return np.asarray(marks[:, ~marks.all(axis=0)].any(axis=1))


def _odd_prices(offer: Ints, prices: Floats) -> Bools:
    odd = np.zeros(len(offer), dtype=bool)
    for each in np.unique(offer[~np.isnan(prices)]):
        own = np.flatnonzero(offer == each)
        if usual := np.nanmedian(prices[own]):
            odd[own] = (prices[own] > ODD_PRICE * usual) | (prices[own] < usual / ODD_PRICE)
    return odd


def _copies(table: Table, rows: Ints, cell: Ints) -> Bools:
    """Rows that repeat an earlier one in every column. Where the rows are single sales, equal ones are no copies."""
    copies, counts = np.zeros(len(rows), dtype=bool), np.bincount(cell)
    if np.median(counts[counts > 0]) <= 2:
        shared = np.flatnonzero(counts[cell] > 1)
        copies[shared] = True
        copies[shared[np.unique(table.codes[rows[shared]], axis=0, return_index=True)[1]]] = False
    return copies


def _added_up(cell: Ints, units: Floats, prices: Floats, size: int) -> tuple[Floats, Floats]:
    """For each cell, the units net of returns, and the mean price that was paid. Returns alone leave a gap."""
    weights = np.where(units < 0, 0.0, units + 1e-9)
    with np.errstate(invalid="ignore"):
        paid = np.bincount(cell, weights * prices, size) / np.bincount(cell, weights, size)
    return np.maximum(np.bincount(cell, units, size), 0.0), paid


def _traffic(cells: Cells, column: int, counts: Floats, rows: Ints, occasion: Ints) -> Floats:
    """[occasion]. The count may stand in each of an occasion's rows, or in only one."""
    traffic, differs = np.zeros(occasion.max() + 1), np.zeros(len(counts), dtype=bool)
    np.maximum.at(traffic, occasion, np.nan_to_num(counts[rows]))
    differs[rows] = (counts[rows] > 0) & (counts[rows] != traffic[occasion])
    remedy = "Give the count for the whole store in each, or remove the column."
    cells.report(differs, [column], lambda *_: f"Another row of this store and period has another number. {remedy}")
    cells.check()
    return traffic

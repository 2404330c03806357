"""Reads a scenario file."""

from collections.abc import Sequence

import numpy as np

from menusim.core.arrays import Floats
from menusim.core.errors import InputError
from menusim.core.names import quoted
from menusim.core.numbers import DecimalMark
from menusim.forecast.pick_one.products import Lineup
from menusim.forecast.pick_one.scenarios import read_lineups
from menusim.forecast.prices import Prices, highest_price, named_prices, never_shown
from menusim.models.fit import Fit
from menusim.study.menu import Menu
from menusim.study.menu_file import menu_positions
from menusim.tables.cells import Cells
from menusim.tables.sources import Source
from menusim.tables.table import read_table

COLUMNS = ("scenario", "item", "price")
MAX_SCENARIOS = 100_000


def read_any_scenarios(
    source: Source, fit: Fit, decimal_mark: DecimalMark | None = None
) -> dict[str, Prices] | dict[str, Lineup]:
    """By name: a menu's prices, or a pick-one study's products."""
    if fit.kind == "pick-one":
        return read_lineups(source, fit, decimal_mark)
    return read_price_lists(source, fit, decimal_mark)


def read_price_lists(source: Source, fit: Fit, decimal_mark: DecimalMark | None = None) -> dict[str, Prices]:
    arrays = read_scenarios(source, fit.menu, decimal_mark, highest_price(fit), fit.unshown)
    return {name: named_prices(fit.menu, prices) for name, prices in arrays.items()}


def read_scenarios(
    source: Source,
    menu: Menu,
    decimal_mark: DecimalMark | None = None,
    highest: float = np.inf,
    unshown: Sequence[str] = (),
) -> dict[str, Floats]:
    """Each scenario's price for every item: the base price unless the file has one, and NaN if it is off the menu."""
    table = read_table(source, COLUMNS)
    cells = Cells(table, decimal_mark)
    scenario_column, item_column, price_column = table.require(*COLUMNS)
    scenarios, names = cells.labels(scenario_column, required=True)
    if len(names) > MAX_SCENARIOS:
        raise InputError(table.problem(f"There are more than {MAX_SCENARIOS:,} scenarios. Split the file."))
    items, given = menu_positions(cells, item_column, menu), cells.prices([price_column])[:, 0]
    cells.check()
    _, first_rows, pair_of_row = np.unique(scenarios * len(menu) + items, return_index=True, return_inverse=True)
    earlier = first_rows[pair_of_row]
    cells.report(
        ~np.isclose(given, given[earlier], rtol=0, atol=0, equal_nan=True),
        [item_column],
        lambda name, row: (
            f"{quoted(name)} has another price in row {table.row_numbers[earlier[row]]} of the same scenario. Keep one."
        ),
    )
    cells.report(
        given > highest, [price_column], lambda price, row: f"{price} is too high: the limit is {highest:,.0f}."
    )
    is_unshown = np.array([name in unshown for name in menu.names])
    cells.report(is_unshown[items] & ~np.isnan(given), [item_column], lambda name, row: never_shown(name))
    cells.check()
    prices = np.tile(np.where(is_unshown, np.nan, menu.base_prices), (len(names), 1))
    prices[scenarios, items] = given
    empty = (menu.on_offer(prices).sum(axis=1) == 0)[scenarios] & (np.diff(scenarios, append=-1) != 0)
    cells.report(
        empty, [scenario_column], lambda name, row: f"Every item is off the menu in {quoted(name)}. Price one."
    )
    cells.check()
    return dict(zip(names, prices, strict=True))

"""Reads a scenario file."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar

import numpy as np

from menusim.core.arrays import Floats, Ints
from menusim.core.errors import InputError
from menusim.core.names import quoted
from menusim.core.numbers import DecimalMark
from menusim.forecast.bundle_rows import split_off_bundles
from menusim.forecast.pick_one.products import Lineup
from menusim.forecast.pick_one.scenarios import read_lineups
from menusim.forecast.prices import Prices, highest_price, named_prices, never_shown
from menusim.forecast.terms import with_terms
from menusim.forecast.terms_file import terms_from
from menusim.models.fit import Fit
from menusim.study.menu import Menu
from menusim.study.menu_file import menu_positions
from menusim.tables.cells import Cells
from menusim.tables.sources import Source
from menusim.tables.table import Table, read_table

COLUMNS = ("scenario", "item", "price")
MAX_SCENARIOS = 100_000

Value = TypeVar("Value")


class OnDemand(Mapping[str, Value]):
    """Makes a scenario when it is asked for, so that memory follows the file and not the menu."""

    def __init__(self, names: Sequence[str], make: Callable[[int], Value]) -> None:
        self._positions, self._make = {name: at for at, name in enumerate(names)}, make

    def __getitem__(self, name: str) -> Value:
        return self._make(self._positions[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._positions)

    def __len__(self) -> int:
        return len(self._positions)


def read_any_scenarios(
    source: Source, fit: Fit, decimal_mark: DecimalMark | None = None
) -> dict[str, Prices] | dict[str, Lineup]:
    """By name: a menu's prices, or a pick-one study's products."""
    if fit.kind == "pick-one":
        return read_lineups(source, fit, decimal_mark)
    return dict(read_price_lists(source, fit, decimal_mark))


def read_price_lists(source: Source, fit: Fit, decimal_mark: DecimalMark | None = None) -> Mapping[str, Prices]:
    table = read_table(source, COLUMNS)
    names = _scenario_labels(Cells(table))[1]
    bundles, table = split_off_bundles(table, fit, decimal_mark)
    arrays = _prices(table, fit.menu, decimal_mark, highest_price(fit), fit.unshown) if len(table) else {}
    terms = terms_from(table, fit.menu, decimal_mark) if len(table) else {}

    def price_list(at: int) -> Prices:
        prices = named_prices(fit.menu, arrays.get(names[at], fit.base_prices))
        return with_terms(prices, terms.get(names[at], {})) | bundles.get(names[at], {})

    return OnDemand(names, price_list)


def _scenario_labels(cells: Cells) -> tuple[Ints, list[str]]:
    scenarios, names = cells.labels(cells.table.require(*COLUMNS)[0], required=True)
    if len(names) > MAX_SCENARIOS:
        raise InputError(cells.table.problem(f"There are more than {MAX_SCENARIOS:,} scenarios. Split the file."))
    return scenarios, names


def _prices(
    table: Table, menu: Menu, decimal_mark: DecimalMark | None, highest: float, unshown: Sequence[str]
) -> Mapping[str, Floats]:
    """Each scenario's price for every item: the base price unless the file has one, and NaN if it is off the menu."""
    cells = Cells(table, decimal_mark)
    scenario_column, item_column, price_column = table.require(*COLUMNS)
    scenarios, names = _scenario_labels(cells)
    items, given = menu_positions(cells, item_column, menu, with_discounts=True), cells.prices([price_column])[:, 0]
    cells.check()
    is_item, width = items < len(menu), len(menu) + len(menu.discounts)
    cells.report(
        ~is_item & ~np.isnan(given),
        [price_column],
        lambda *_: "A discount has no price. Give its 'percent' or 'amount'.",
    )
    _, first_rows, pair_of_row = np.unique(scenarios * width + items, return_index=True, return_inverse=True)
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
    cells.report(
        np.isin(items, np.flatnonzero(is_unshown)) & ~np.isnan(given),
        [item_column],
        lambda name, row: never_shown(name),
    )
    cells.check()
    usual, by_scenario = np.where(is_unshown, np.nan, menu.base_prices), np.argsort(scenarios, kind="stable")
    starts = np.searchsorted(scenarios[by_scenario], np.arange(len(names) + 1))

    def prices_of(scenario: int) -> Floats:
        prices, rows = usual.copy(), by_scenario[starts[scenario] : starts[scenario + 1]]
        rows = rows[is_item[rows]]
        prices[items[rows]] = given[rows]
        return prices

    bare = [at for at in np.unique(scenarios[np.isnan(given)]).tolist() if not menu.on_offer(prices_of(at)).any()]
    empty = np.isin(scenarios, bare) & (np.diff(scenarios, append=-1) != 0)
    cells.report(
        empty, [scenario_column], lambda name, row: f"Every item is off the menu in {quoted(name)}. Price one."
    )
    cells.check()
    return OnDemand(names, prices_of)

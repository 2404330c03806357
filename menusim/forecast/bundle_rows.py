"""The rows of a scenario file that add a new bundle."""

from dataclasses import replace

import numpy as np

from menusim.core.errors import InputError
from menusim.core.names import name_key, quoted
from menusim.core.numbers import BLANKS, DecimalMark
from menusim.forecast.new_bundles import NewBundle
from menusim.forecast.offering import MAX_NEW_BUNDLES, checked_parts
from menusim.forecast.prices import highest_price
from menusim.models.fit import Fit
from menusim.study.menu import JOINER, Menu
from menusim.tables.cells import PRICES_IN_WORDS, Cells
from menusim.tables.table import Table


def split_off_bundles(
    table: Table, fit: Fit, decimal_mark: DecimalMark | None
) -> tuple[dict[str, dict[str, NewBundle]], Table]:
    """Each scenario's new bundles, and the other rows. A row may leave out the parts and cost of an earlier one."""
    parts_column, cost_column = table.find("bundle_of"), table.find("cost")
    if parts_column is None:
        return {}, table
    cells, highest = Cells(table, decimal_mark), highest_price(fit)
    scenario_column, item_column, price_column = table.require("scenario", "item", "price")
    listed = _parts_by_row(table, fit.menu, item_column, parts_column)
    others = ~np.isin(np.arange(len(table)), list(listed))
    prices = cells.numbers([price_column], highest, words=PRICES_IN_WORDS)[:, 0]
    costs = (
        np.full(len(table), np.nan) if cost_column is None else cells.numbers([cost_column], highest, skip=others)[:, 0]
    )
    cells.labels(scenario_column, required=True)

    found: dict[str, dict[str, NewBundle]] = {}
    names: dict[str, str] = {}
    latest: dict[str, NewBundle] = {}
    for row, parts in listed.items():
        typed = table.cell(row, item_column)
        name = names.setdefault(name_key(typed), typed)
        price, cost = (None if np.isnan(each[row]) else float(each[row]) for each in (prices, costs))
        if not parts:
            parts, cost = tuple(latest[name]["bundle_of"]), latest[name]["cost"] if cost is None else cost
        latest[name] = NewBundle(price=price, bundle_of=parts, cost=cost)
        if fault := _fault(fit, name, latest[name], found.setdefault(table.cell(row, scenario_column), {})):
            cells.problems.append(table.problem(fault, row, parts_column))
    cells.check()
    return found, replace(table, codes=table.codes[others], row_numbers=table.row_numbers[others])


def _parts_by_row(table: Table, menu: Menu, item_column: int, parts_column: int) -> dict[int, tuple[str, ...]]:
    """For the rows of new bundles. One that only repeats a surveyed bundle's parts is not among them."""
    surveyed = {name_key(item.name): {*map(name_key, item.bundle_of)} for item in menu.items}
    (items, names), (listings, texts) = (Cells(table).labels(column) for column in (item_column, parts_column))
    keys, found, met = [*map(name_key, names)], {}, set()
    lists = [
        tuple(filter(None, map(str.strip, text.split(JOINER)))) * (text.casefold() not in BLANKS) for text in texts
    ]
    for row, (item, listing) in enumerate(zip(items.tolist(), listings.tolist(), strict=True)):
        key, parts = keys[item], lists[listing]
        if ({*map(name_key, parts)} != surveyed.get(key)) if parts else key in met:
            found[row] = parts
            met.add(key)
    return found


def _fault(fit: Fit, name: str, bundle: NewBundle, of_scenario: dict[str, NewBundle]) -> str | None:
    """Adds the bundle to those of its scenario."""
    if of_scenario.setdefault(name, bundle) != bundle:
        return f"{quoted(name)} has another price, cost or part in an earlier row of the same scenario. Keep one."
    if len(of_scenario) > MAX_NEW_BUNDLES:
        return f"A scenario may have at most {MAX_NEW_BUNDLES} new bundles."
    try:
        checked_parts(fit, name, bundle, "bundle_of")
    except InputError as error:
        return error.problems[0].message
    return None

"""Reads and checks a menu's discounts."""

from collections.abc import Iterator, Sequence

import numpy as np

from menusim.core.errors import InputError
from menusim.core.names import name_key, quoted
from menusim.core.numbers import MAX_PRICE, DecimalMark
from menusim.study.menu import MAX_NAME_LENGTH, Discount, Menu
from menusim.study.menu_checks import MenuFault, unknown_name
from menusim.study.references import names_in, spellings
from menusim.tables.cells import Cells
from menusim.tables.sources import Source
from menusim.tables.table import Table, read_table

DISCOUNT_COLUMNS = ("discount", "items", "at_least", "percent", "amount", "off")
MAX_DISCOUNTS = 20


def read_discounts(source: Source, menu: Menu, decimal_mark: DecimalMark | None = None) -> tuple[Discount, ...]:
    return discounts_from(read_table(source, DISCOUNT_COLUMNS), menu, decimal_mark)


def discounts_from(table: Table, menu: Menu, decimal_mark: DecimalMark | None = None) -> tuple[Discount, ...]:
    name_column, items_column = table.require("discount", "items")
    if len(table) > MAX_DISCOUNTS:
        raise InputError(table.problem(f"A menu can have at most {MAX_DISCOUNTS} discounts. Is this the right file?"))
    cells, known = Cells(table, decimal_mark), spellings(menu.names, menu.sections)

    def numbers(name: str) -> list[float]:
        if (column := table.find(name)) is None:
            return [np.nan] * len(table)
        return list((cells.percents(column) if name == "percent" else cells.numbers([column])[:, 0]).tolist())

    least, percents, amounts = map(numbers, ("at_least", "percent", "amount"))
    cells.check()
    discounts = tuple(
        Discount(
            name=table.cell(row, name_column),
            items=names_in(table.cell(row, items_column), known),
            at_least=1 if np.isnan(least[row]) else int(least[row]) * least[row].is_integer(),
            percent=float(np.nan_to_num(percents[row])),
            amount=float(np.nan_to_num(amounts[row])),
            off=names_in(table.cell(row, table.find("off")), known),
        )
        for row in range(len(table))
    )
    for row, discount in enumerate(discounts):
        if np.isnan(percents[row]) and np.isnan(amounts[row]):
            message = "The discount has no size. Enter a 'percent' or an 'amount'."
            cells.problems.append(table.problem(message, row, table.find("percent")))
        elif 0 < discount.percent < 1 and not table.cell(row, table.find("percent")).endswith("%"):
            # A spreadsheet keeps a cell that shows 10% as 0.1.
            message = f"This is under 1%. For {100 * discount.percent:g}%, enter {100 * discount.percent:g}."
            cells.problems.append(table.problem(message, row, table.find("percent")))
    faults = discount_faults(menu, discounts)
    cells.problems += [table.problem(fault.message, fault.item, table.find(fault.column)) for fault in faults]
    cells.check()
    return discounts


def discount_faults(menu: Menu, discounts: Sequence[Discount]) -> list[MenuFault]:
    """Each fault's `item` is the position of its discount."""
    keys, items = [name_key(each.name) for each in discounts], set(map(name_key, menu.names))
    return [
        MenuFault(at, *fault)
        for at, discount in enumerate(discounts)
        for fault in _faults(menu, discount, is_repeat=keys[at] in {*keys[:at], *items})
    ]


def _faults(menu: Menu, discount: Discount, is_repeat: bool) -> Iterator[tuple[str, str]]:
    if not 0 < len(discount.name) <= MAX_NAME_LENGTH:
        yield "discount", f"Give the discount a name of up to {MAX_NAME_LENGTH} characters."
    elif is_repeat:
        yield "discount", f"An item or an earlier discount is called {quoted(discount.name)}. Give each its own name."
    lists = (("items", discount.items), ("off", discount.off))
    unknown = [(column, name) for column, names in lists for name in names if not menu.named([name])]
    yield from ((column, unknown_name(name, menu)) for column, name in unknown)
    most = menu.most_units(discount.items)
    if not unknown and not 1 <= discount.at_least <= most:
        yield "at_least", f"Enter a whole number from 1 to {most}, the most of these items that an order can hold."
    if not 0 <= discount.percent <= 100:
        yield "percent", f"A discount cannot be {discount.percent:g}%. Enter 0 to 100, or give it as an 'amount'."
    if not 0 <= discount.amount <= MAX_PRICE:
        yield "amount", f"Enter an amount from 0 to {MAX_PRICE:,.0f}."
    if discount.percent and discount.amount:
        yield "amount", "The discount has both a percent and an amount. Keep one, or make it two discounts."

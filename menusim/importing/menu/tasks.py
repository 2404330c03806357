"""Reads a menu study from the columns of its offers."""

from collections.abc import Sequence

import numpy as np

from menusim.core.arrays import Bools, Floats, Ints
from menusim.core.errors import InputError
from menusim.core.names import quoted
from menusim.core.numbers import DecimalMark
from menusim.importing.answers import BLANK, CHOSEN, NOT_CHOSEN
from menusim.importing.columns import Column, first_of_groups
from menusim.importing.findings import Findings
from menusim.importing.interviews import Interviews, tasks_of
from menusim.importing.mapping import Mapping
from menusim.importing.menu.columns import Offer
from menusim.importing.menu.items import ADD_TO_MENU
from menusim.importing.menu.price_checks import check_price_units, false_prices
from menusim.importing.menu.quantities import with_quantities
from menusim.study.menu import Menu
from menusim.study.menu_file import menu_positions
from menusim.study.study import MenuTasks
from menusim.tables.table import Table

MAX_ANSWERS = 50_000_000  # tasks times items


def prices_of(offers: Sequence[Offer], findings: Findings, mark: DecimalMark | None) -> Floats:
    """[row, offer]"""
    with findings.cells([offer.price for offer in offers], mark) as cells:
        return cells.prices(range(len(offers)))


def menu_tasks(
    interviews: Interviews,
    offers: Sequence[Offer],
    shown: Floats,
    menu: Menu,
    findings: Findings,
    mapping: Mapping,
    mark: DecimalMark | None,
) -> tuple[Menu, MenuTasks, tuple[Ints, Ints]]:
    """`shown` are the offers' prices. Raises `InputError` with every problem that has been found.

    Gives the menu as the answers settle it, the tasks, and the task and item of each [row, offer].
    """
    table: Table = offers[0].price.origin(0)[0]
    shape = (interviews.task_count, len(menu))
    if shape[0] * shape[1] > MAX_ANSWERS:
        raise InputError(table.problem(f"Tasks times items is over {MAX_ANSWERS:,}. Import fewer respondents."))
    places = (interviews.task_of_row[:, None], np.broadcast_to(_items(interviews, offers, menu, findings), shown.shape))
    prices, chosen = np.full(shape, np.nan), np.zeros(shape, dtype=bool)
    prices[places] = shown
    if flags := [offer.chosen for offer in offers if offer.chosen is not None]:
        menu, units = with_quantities(menu, offers, places[1], _choices(flags, shown, findings), mapping, findings)
        chosen = chosen.astype(units.dtype, copy=False)
        chosen[places] = units
    elif menu.has_quantities:
        chosen = chosen.astype(np.uint8)
    tasks = tasks_of(interviews, findings, mark)
    findings.check()
    check_price_units(table, menu, prices)
    for bad, message in false_prices(menu, prices, chosen.astype(bool, copy=False)) if flags else ():
        for offer, rows in zip(offers, bad[places].T, strict=True):
            findings.report(offer.price, rows, lambda *_, message=message: message)
    findings.check()
    return menu, MenuTasks(**vars(tasks), prices=prices, chosen=chosen), places


def _items(interviews: Interviews, offers: Sequence[Offer], menu: Menu, findings: Findings) -> Ints:
    """[row, offer], or a shape that broadcasts to it: positions on the menu. Reports rows that repeat another."""
    column, task = offers[0].item, interviews.task_of_row
    if not isinstance(column, Column):
        _report_repeats(interviews, findings, task, None)
        return np.array([[menu.position[str(offer.item)] for offer in offers]])
    with findings.cells([column]) as cells:
        items = menu_positions(cells, 0, menu, ADD_TO_MENU)
    if not cells.problems:
        _report_repeats(interviews, findings, task * len(menu) + items, column)
    return items[:, None]


def _report_repeats(interviews: Interviews, findings: Findings, groups: Ints, item: Column | None) -> None:
    if np.bincount(groups).max() > 1:
        earlier = first_of_groups(groups)[groups]
        findings.report(
            item or interviews.columns.task,
            earlier != np.arange(len(groups)),
            lambda text, row: interviews.repeat_message(quoted(text) if item else "", row, earlier[row]),
        )


def _choices(flags: Sequence[Column], prices: Floats, findings: Findings) -> Bools:
    states = np.column_stack([column.codes for column in flags])
    # Among ticks a blank is a no. Among zeros and ones it is a lost answer.
    if (states == NOT_CHOSEN).any():
        for column, lost in zip(flags, ((states == BLANK) & ~np.isnan(prices)).T, strict=True):
            findings.report(
                column,
                lost,
                lambda *_: "The item has a price but no answer. Enter 1 or 0, or empty the price if it was not shown.",
            )
    return np.asarray(states == CHOSEN)

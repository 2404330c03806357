"""Reads a menu study from its responses, with a row for each task or a row for each item shown."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from menusim.core.arrays import Bools, Floats, Ints
from menusim.core.errors import InputError, Problem
from menusim.core.names import name_key, quoted
from menusim.core.numbers import DecimalMark
from menusim.importing.price_checks import check_price_units, false_prices
from menusim.importing.respondents import SHARED_COLUMNS, Interviews
from menusim.study.menu import Menu
from menusim.study.menu_file import menu_positions, not_on_menu, read_menu
from menusim.study.study import MenuStudy, MenuTasks
from menusim.tables.cells import BLANK_FLAG, Cells
from menusim.tables.sources import Source
from menusim.tables.table import Table, read_table

Layout = Literal["wide", "long"]
LONG_COLUMNS = ("item", "price", "chosen")
MAX_ANSWERS = 50_000_000  # tasks times items
_ITEM_COLUMN = re.compile(r"(price|chosen)[_.-]_?(.+)")


@dataclass(frozen=True, eq=False)
class Reading:
    study: MenuStudy
    layout: Layout
    notes: tuple[str, ...]  # what in the files was left out or assumed
    rows: Ints  # each task's first row in the responses file


class _Answers(NamedTuple):
    prices: Floats
    chosen: Bools
    columns: list[int]
    report_prices: Callable[[Bools, str], None]  # takes the places as [task, item]


def read_study(responses: Source, menu: Source | Menu, decimal_mark: DecimalMark | None = None) -> MenuStudy:
    """Raises `InputError` with every problem found. `decimal_mark` settles numbers such as 1.250."""
    return read_files(responses, menu, decimal_mark).study


def read_files(
    responses: Source, menu: Source | Menu, decimal_mark: DecimalMark | None = None, answers: bool = True
) -> Reading:
    """Without `answers`, the choices are not read and need not be there: nothing counts as chosen."""
    menu = menu if isinstance(menu, Menu) else read_menu(menu, decimal_mark)
    return study_from(read_table(responses, ("respondent", "task", *LONG_COLUMNS)), menu, decimal_mark, answers)


def study_from(table: Table, menu: Menu, decimal_mark: DecimalMark | None = None, answers: bool = True) -> Reading:
    """From the canonical table. Without `answers`, the choices need not be there and nothing counts as chosen."""
    cells = Cells(table, decimal_mark)
    interviews = Interviews(cells)
    if len(interviews.task_ids) * len(menu) > MAX_ANSWERS:
        raise InputError(table.problem(f"Tasks times items is over {MAX_ANSWERS:,}. Import fewer respondents."))
    item_columns = _item_columns(table)
    is_wide = bool(item_columns) and sum(table.find(name) is not None for name in LONG_COLUMNS) < 2
    prices, chosen, used, report = (
        _read_wide(interviews, menu, item_columns, answers) if is_wide else _read_long(interviews, menu, answers)
    )
    taken = {*used, *map(table.find, SHARED_COLUMNS)}
    respondents = interviews.respondents([column for column in range(len(table.header)) if column not in taken])
    holdout, seconds = interviews.task_holdouts(), interviews.task_seconds()
    cells.check()
    check_price_units(table, menu, prices)
    for places, message in false_prices(menu, prices, chosen) if answers else ():
        report(places, message)
    cells.check()
    tasks = MenuTasks(interviews.respondent_of_task, interviews.task_ids, holdout, seconds, prices, chosen)
    rows = table.row_numbers[interviews.first_row_of_task]
    return Reading(MenuStudy(menu, respondents, tasks), "wide" if is_wide else "long", tuple(interviews.notes), rows)


def _item_columns(table: Table) -> dict[tuple[str, str], int]:
    """The columns named like `price_<item>` and `chosen_<item>`, by kind and item."""
    columns: dict[tuple[str, str], int] = {}
    for column, name in enumerate(table.header):
        if (parts := _ITEM_COLUMN.fullmatch(name_key(name))) and columns.setdefault(
            (parts[1], parts[2]), column
        ) != column:
            raise InputError(table.header_problem("Two columns have this name. Remove or rename one.", column))
    return columns


def _read_wide(interviews: Interviews, menu: Menu, columns: dict[tuple[str, str], int], answers: bool) -> _Answers:
    cells, table = interviews.cells, interviews.table
    keys = [name_key(name) for name in menu.names]
    problems: list[Problem] = []
    for (kind, key), column in columns.items():
        # A lone column such as `price_awareness` describes the respondent.
        if kind == "price" and key not in keys and ("chosen", key) in columns:
            problems.append(table.header_problem(not_on_menu(table.header[column][len("price_") :], menu), column))
    for name, key in zip(menu.names, keys, strict=True):
        for kind in (kind for kind in ("price", "chosen")[: 1 + answers] if (kind, key) not in columns):
            message = f"The column {quoted(f'{kind}_{name}')} is missing. Add it, or take the item off the menu."
            problems.append(table.header_problem(message))
    if problems:
        raise InputError(problems)
    price_columns, chosen_columns = (
        [columns[kind, key] for key in keys if (kind, key) in columns] for kind in ("price", "chosen")
    )
    rows = interviews.first_row_of_task
    _report_repeats(interviews, rows[interviews.task_of_row], interviews.task_column, "task")
    prices = cells.prices(price_columns)
    chosen = _choices(cells, chosen_columns, prices) if answers else np.zeros(prices.shape, dtype=bool)
    if not np.array_equal(rows, np.arange(len(table))):
        prices, chosen = prices[rows], chosen[rows]
    return _Answers(
        prices,
        chosen,
        price_columns + chosen_columns,
        lambda bad, message: cells.report(bad[interviews.task_of_row], price_columns, lambda *_: message),
    )


def _read_long(interviews: Interviews, menu: Menu, answers: bool) -> _Answers:
    cells, table = interviews.cells, interviews.table
    item_column, price_column, *chosen_columns = table.require(*LONG_COLUMNS[: 2 + answers])
    items = menu_positions(cells, item_column, menu)
    shape = (len(interviews.task_ids), len(menu))
    rows = np.arange(len(table), dtype=np.int32)
    places = (interviews.task_of_row, items)
    if not cells.problems:
        first_rows = np.full(shape, len(table), dtype=np.int32)
        np.minimum.at(first_rows.reshape(-1), np.ravel_multi_index(places, shape), rows)
        _report_repeats(interviews, first_rows[places], item_column, "item")
    row_prices = cells.prices([price_column])
    prices, chosen = np.full(shape, np.nan), np.zeros(shape, dtype=bool)
    prices[places] = row_prices[:, 0]
    if answers:
        chosen[places] = _choices(cells, chosen_columns, row_prices)[:, 0]
    return _Answers(
        prices,
        chosen,
        [column for name in LONG_COLUMNS if (column := table.find(name)) is not None],
        lambda bad, message: cells.report(bad[places], [price_column], lambda *_: message),
    )


def _report_repeats(interviews: Interviews, first_rows: Ints, column: int, unit: str) -> None:
    def message(text: str, row: int) -> str:
        what = interviews.describe(row) if unit == "task" else f"{quoted(text)} in {interviews.describe(row)}"
        earlier = interviews.table.row_numbers[first_rows[row]]
        return f"This repeats {what}, from row {earlier}. Remove one row, or give each task its own number."

    interviews.cells.report(first_rows != np.arange(len(first_rows)), [column], message)


def _choices(cells: Cells, columns: list[int], prices: Floats) -> Bools:
    flags = cells.flags(columns)
    # Among ticks a blank is a no. Among zeros and ones it is a lost answer.
    if (flags == 0).any():
        cells.report(
            (flags == BLANK_FLAG) & ~np.isnan(prices),
            columns,
            lambda *_: "The item has a price but no answer. Enter 1 or 0, or empty the price if it was not shown.",
        )
    return np.asarray(flags == 1)

"""Matches the columns of an export with the items of a menu, and names those that one of them lacks."""

from collections.abc import Collection, Sequence

import numpy as np

from menusim.core.arrays import Bools
from menusim.core.errors import InputError, Problem
from menusim.core.names import bare_key, id_key, name_key, quoted, suggestion, unique_bare_keys
from menusim.core.wording import listed
from menusim.importing.answers import CHOSEN, Ticks
from menusim.importing.columns import Column, Place
from menusim.importing.findings import Findings
from menusim.importing.frame import Frame
from menusim.importing.mapping import ItemColumns, Mapping, mapping_error
from menusim.importing.patterns import filled, for_each_task, found_in
from menusim.study.menu import MAX_ITEMS, Menu
from menusim.study.menu_file import not_on_menu
from menusim.tables.table import Table

ADD_TO_MENU = "Add it to the menu, or correct the name."
# What an item that the mapping leaves out is called.
NO_ITEM = ""

Names = dict[str, tuple[str, ...]]  # by item, its column in each task


class ItemNames:
    """A later wave may lack some of the menu's items."""

    def __init__(self, mapping: Mapping, menu: Menu | None, is_wave: bool = False) -> None:
        self.menu, self._mapping, self.is_wave = menu, mapping, is_wave
        self.are_counted = mapping.other_answers == "units" or bool(menu and menu.has_quantities)
        self._of_codes = {id_key(code): item for code, item in mapping.items.items()}
        self._spellings = {name_key(name): name for name in (menu.names if menu else ())}
        self._bare_names = unique_bare_keys(menu.names if menu else ())

    def name(self, text: str) -> str:
        """In one spelling, whichever column or cell it comes from."""
        name = self._of_codes.get(id_key(text), text)
        return self._spellings.setdefault(name_key(name), self._bare_names.get(bare_key(name), name))

    def knows(self, item: str) -> bool:
        return item != NO_ITEM and (self.menu is None or item in self.menu.position)

    def columns(
        self, table: Table, columns: ItemColumns | None, field: str, tasks: Sequence[str], required: bool = True
    ) -> Names:
        """Not all of these need be in the table."""
        if columns is None:
            return {}
        if isinstance(columns, dict):
            named = {self.name(item): tuple(for_each_task(each, tasks, field)) for item, each in columns.items()}
            if self.menu and (unknown := [item for item in named if not self.knows(item)]):
                raise mapping_error(not_on_menu(unknown[0], self.menu, ADD_TO_MENU), field)
            return named
        patterns = for_each_task(columns, tasks, field)
        found: Names = {}
        for text in found_in(table.header, patterns, "item", field):
            names, item = tuple(filled(pattern, item=text) for pattern in patterns), self.name(text)
            if item != NO_ITEM and name_key(found.setdefault(item, names)[0]) != name_key(names[0]):
                raise mapping_error(f"Two columns stand for {quoted(item)}. Give each its item.", "items")
        if required and not found:
            raise mapping_error(f"No column of {table.file} is named like {quoted(patterns[0])}.", field)
        if len(found) > 2 * MAX_ITEMS:
            raise mapping_error(f"Over {2 * MAX_ITEMS:,} columns are named like {quoted(patterns[0])}.", field)
        return found

    def priced(self, frame: Frame, findings: Findings, table: Table, ticks: Names) -> Names:
        """The columns of prices. A lone one in the responses, such as `price_awareness`, describes the respondent."""
        is_design = table is not frame.table
        names = self.columns(table, self._mapping.price, "price", () if is_design else frame.task_names)
        names = {item: each for item, each in names.items() if not any(map(findings.has_fate, _places(table, each)))}
        is_item = {item: is_design or item in ticks or len(_places(table, each)) > 1 for item, each in names.items()}
        if self.menu is None:
            return {item: each for item, each in names.items() if is_item[item] or self._mapping.picks}
        if unknown := [item for item in names if is_item[item] and not self.knows(item)]:
            raise InputError([self._not_on_menu(item, _places(table, names[item])[0], self.menu) for item in unknown])
        return {item: each for item, each in names.items() if self.knows(item)}

    def _not_on_menu(self, item: str, place: Place, menu: Menu) -> Problem:
        message = not_on_menu(item, menu, ADD_TO_MENU)
        if item.isdecimal():
            message = (
                f"This column is of item {item}, and the menu has {len(menu)} items. "
                "Add those that it lacks, or say in the mapping's 'items' what each number stands for."
            )
        return place[0].header_problem(message, place[1])

    def refuse_unpriced(self, frame: Frame, findings: Findings, priced: Collection[str], ticks: Names) -> None:
        unpriced = [item for item in (self.menu.names if self.menu else ()) if item not in priced]
        if self.is_wave and priced and (dropped := [item for item in unpriced if item not in ticks]):
            findings.notes.append(f"No column is of {listed([*map(quoted, dropped)])}: not shown in this wave.")
            unpriced = [item for item in unpriced if item in ticks]
        table = frame.tables.design or frame.table
        if not priced and not unpriced:
            raise mapping_error("The columns of prices and those of choices name different items.", "items")
        if unpriced:
            raise InputError([self._lacks(frame, table, "price", item, "has the price of") for item in unpriced])

    def refuse_unanswered(self, frame: Frame, items: Sequence[str]) -> None:
        if items:
            raise InputError([self._lacks(frame, frame.table, "chosen", item, "says who chose") for item in items])

    def _lacks(self, frame: Frame, table: Table, field: str, item: str, verb: str) -> Problem:
        pattern, start = getattr(self._mapping, field), f"No column {verb} {quoted(item)}."
        if isinstance(pattern, str) and "{item}" in pattern:
            code = next((code for code, name in self._mapping.items.items() if name == item), item)
            start = f"The column {quoted(frame.names(pattern, field, item=code)[0])} is missing."
        elif table is not frame.table and self._mapping.option:
            start = f"No row {verb} {quoted(item)}."
        return table.header_problem(f"{start} Add it, or take the item off the menu.")

    def leave_out_strays(self, frame: Frame, findings: Findings, ticks: Names) -> None:
        """Columns among the ticks that are of no item. A lone one, such as `chosen_store`, describes the respondent."""
        for item, names in ticks.items():
            if len(places := _places(frame.table, names)) > 1:
                findings.leave_out(places, "of no item that has a price")
                findings.notes.append(
                    f"Left out {quoted(names[0])} and its like in other tasks, as no item is called {quoted(item)}. "
                    "If it is an item, add it to the menu and its prices to the files."
                )


def _places(table: Table, names: Sequence[str]) -> list[Place]:
    return [(table, at) for name in dict.fromkeys(names) if (at := table.find(name)) is not None]


def refuse_gaps(
    frame: Frame,
    findings: Findings,
    prices: dict[str, Column],
    price_names: Names,
    ticks: dict[str, Ticks],
    tick_names: Names,
) -> None:
    """A task may lack an item's columns, but not only its price or only its choice."""
    table, tasks = frame.table, frame.task_names or ("",)

    def absent(names: Names, item: str) -> Bools:
        return ~frame.found(names[item], "tasks") if item in names else np.zeros(len(tasks), dtype=bool)

    def in_task(rows: Bools) -> Bools:
        return np.asarray(rows.reshape(-1, len(tasks)).any(axis=0))

    def missing(name: str, why: str) -> Problem:
        free = [each for at, each in enumerate(table.header) if not findings.has_fate((table, at))]
        message = f"The column {quoted(name)} is missing, although {why}. Add it, or correct its header."
        return table.header_problem(f"{message}{suggestion(name, free)}")

    has_prices = np.logical_or.reduce([~absent(price_names, item) for item in price_names or prices])
    has_ticks = np.logical_or.reduce([~absent(tick_names, item) for item in ticks or prices])
    whole, problems = has_prices & has_ticks, []
    if lost := [tasks[at] for at in np.flatnonzero(~has_prices & ~has_ticks)]:
        findings.notes.append(f"There are no columns for task {listed(lost)}. Add them if it was asked.")
    for at in np.flatnonzero(has_prices != has_ticks):
        has, lacks, names = ("prices", "choices", tick_names) if has_prices[at] else ("choices", "prices", price_names)
        example = quoted(next(iter(names.values()))[at])
        message = f"Task {tasks[at]} has {has} and no {lacks}. Add columns such as {example}"
        problems.append(table.header_problem(f"{message}, or take it off the mapping's 'tasks'."))
    for item, price in prices.items():
        no_price, no_tick = absent(price_names, item), absent(tick_names, item)
        if not (no_price.any() or no_tick.any()):
            continue
        for at in np.flatnonzero(whole & no_tick & in_task(~price.blank)):
            problems.append(missing(tick_names[item][at], f"task {tasks[at]} showed {quoted(item)}"))
        is_chosen = in_task(ticks[item].flags.codes == CHOSEN) if item in ticks else ~no_tick
        for at in np.flatnonzero(whole & no_price & is_chosen):
            problems.append(missing(price_names[item][at], f"task {tasks[at]} has choices of {quoted(item)}"))
        if without := [tasks[at] for at in np.flatnonzero(whole & no_price)]:
            findings.notes.append(f"{quoted(item)} has no price column in task {listed(without)}: not shown there.")
    if problems:
        raise InputError(problems)

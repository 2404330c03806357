"""The prices and choices of a menu study's export, as columns of the canonical table."""

from dataclasses import replace

import numpy as np

from menusim.core.arrays import Bools
from menusim.core.names import bare_key, id_key, name_key, quoted, unique_bare_keys
from menusim.core.numbers import BLANKS, readings
from menusim.core.wording import counted, listed
from menusim.importing.answers import BLANK, CHOSEN, FLAGS, NOT_CHOSEN, TickReader, pick_key, picked
from menusim.importing.columns import Column
from menusim.importing.designs import Design
from menusim.importing.frame import Frame, any_label, no_label
from menusim.importing.mapping import Columns, ItemColumns, mapping_error
from menusim.importing.patterns import filled, for_each_task, found_in
from menusim.study.menu import MAX_ITEMS, Menu
from menusim.tables.cells import UNKNOWN_FLAG, flag_of

NOTHING = ("0", "none", "nothing", "none of these", "none of the above", "no thanks", *BLANKS)


class MenuColumns:
    """Call `read` once. Whatever is still wrong in its columns is for the canonical reader to find."""

    def __init__(self, frame: Frame, menu: Menu | None, answers: bool) -> None:
        self.frame, self.mapping, self.menu, self.answers = frame, frame.mapping, menu, answers
        self._ticks = TickReader(frame)
        self._items_of_codes = {id_key(code): item for code, item in self.mapping.items.items()}
        self._spellings = {name_key(name): name for name in (menu.names if menu else ())}
        self._bare_names = unique_bare_keys(menu.names if menu else ())
        self._price_levels = {name_key(item): levels for item, levels in self.mapping.price_levels.items()}
        self._price_label = no_label if self.mapping.prices == "codes" else any_label
        self._design = None if frame.tables.design is None else Design(frame, frame.tables.design)

    def _item(self, text: str) -> str:
        """In one spelling, whichever column or cell it comes from."""
        name = self._items_of_codes.get(id_key(text), text)
        return self._spellings.setdefault(name_key(name), self._bare_names.get(bare_key(name), name))

    def _where_shown(self, price: Column, shown: Columns | None) -> Column:
        if codes := {_amount(text) for text in self.mapping.not_shown_prices}:
            price = price.emptied(price.lookup(lambda text: _amount(text) in codes, bool))
        if shown is None:
            return price
        column = self.frame.column(shown, "shown", lambda text: flag_of(text) >= 0)
        flags = column.lookup(flag_of)
        self.frame.report(column, flags == UNKNOWN_FLAG, lambda text, _: f"{quoted(text)} is not 1 for shown, or 0.")
        return price.emptied(flags != 1)

    def read(self) -> tuple[dict[str, Column], Bools]:
        """The columns, and the frame's rows that belong to answered tasks."""
        if self.mapping.price is None:
            raise mapping_error(
                "No columns hold the prices. Add 'price_<item>' or a design file, or map them.", "price"
            )
        if self.answers and self.mapping.chosen is None and not self.mapping.picks:
            raise mapping_error("No columns say what was chosen. Add 'chosen_<item>', or map them.", "chosen")
        frame, is_long = self.frame, self.mapping.rows == "option"
        columns, reached = self._long(self.mapping.price) if is_long else self._wide(self.mapping.price)
        frame.notes += self._ticks.notes()
        if isinstance(self.mapping.shown, str):
            frame.notes.append(f"An item counts as shown only where {quoted(self.mapping.shown)} says so.")
        if not self.answers:
            return columns, reached
        filled_in = frame.in_task(self._ticks.filled)
        if not self._ticks.blank_is_no:
            return columns, filled_in
        empty = reached & ~filled_in & frame.finished
        if empty.any() and frame.task_names and self.mapping.finished is None:
            frame.notes.append(
                f"Nothing is ticked in {counted(empty.sum(), 'task')}, and each counts as an empty order. "
                "If some interviews were broken off, map the column that says which were finished."
            )
        if frame.repeats > 1 and (silent := empty.reshape(-1, frame.repeats).all(axis=1).sum()):
            frame.notes.append(
                f"Nothing at all is ticked in {counted(silent, 'interview')}, whose tasks count as empty orders. "
                "If those people were screened out, say so in the mapping's 'leave_out', or clean them out."
            )
        return columns, filled_in | empty

    def _long(self, price_column: ItemColumns) -> tuple[dict[str, Column], Bools]:
        frame, mapping = self.frame, self.mapping
        if mapping.option is None:
            raise mapping_error("No column holds the item. Add 'item', or map one.", "option")
        item = frame.column(mapping.option, "option").convert(self._item)
        price = frame.column(_one(price_column, "price"), "price", self._price_label)
        price = self._where_shown(price, None if mapping.shown is None else _one(mapping.shown, "shown"))
        if mapping.prices == "codes":
            price = self._money(price, item)
        columns = {"item": item, "price": price}
        if self.answers:
            ticks = self._ticks.read(_one(mapping.chosen, "chosen"))
            columns |= {"price": price.emptied(ticks.not_shown), "chosen": ticks.flags}
        return columns, np.ones(len(frame), dtype=bool)

    def _wide(self, price_columns: ItemColumns) -> tuple[dict[str, Column], Bools]:
        frame, mapping = self.frame, self.mapping
        tick_columns = {} if mapping.chosen is None else self._by_item(mapping.chosen, "chosen")
        prices = self._prices(price_columns, tick_columns)
        reached = np.zeros(len(frame), dtype=bool)
        shown = {} if mapping.shown is None else self._by_item(mapping.shown, "shown")
        for item in prices:
            reached |= ~prices[item].blank
            prices[item] = price = self._where_shown(prices[item], shown.get(item))
            if mapping.prices == "codes":
                prices[item] = self._money(price, frame.beside.convert(lambda _, item=item: item))  # type: ignore[misc]
        if self._design and mapping.version:
            reached |= ~frame.about_respondent(mapping.version, "version").blank
        prices |= self._fixed_prices()
        chosen = {}
        for item, columns in tick_columns.items():
            if not self.answers:
                frame.column(columns, "chosen", optional=True)
            elif item in prices or not self.menu or item in self.menu.position:
                ticks = self._ticks.read(columns, item, optional=True)
                chosen[item] = ticks.flags
                if item in prices:
                    prices[item] = prices[item].emptied(ticks.not_shown)
        if self.answers:
            if self._ticks.blank_is_no and mapping.picks:
                chosen = {
                    item: replace(each, codes=np.maximum(each.codes, NOT_CHOSEN)) for item, each in chosen.items()
                }
            chosen |= self._picks([item for item in prices if item not in chosen])
        named = {f"price_{item}": column for item, column in prices.items()}
        return named | {f"chosen_{item}": column for item, column in chosen.items()}, reached

    def _by_item(self, columns: ItemColumns, field: str, in_design: bool = False) -> dict[str, tuple[str, ...]]:
        """Each item's column in each task."""
        tasks = () if in_design else self.frame.task_names
        if isinstance(columns, dict):
            return {self._item(item): tuple(for_each_task(each, tasks, field)) for item, each in columns.items()}
        table = self._design.table if in_design and self._design else self.frame.table
        patterns = for_each_task(columns, tasks, field)
        found: dict[str, tuple[str, ...]] = {}
        for text in found_in(table.header, patterns, "item", field):
            names = tuple(filled(pattern, item=text) for pattern in patterns)
            if name_key(found.setdefault(self._item(text), names)[0]) != name_key(names[0]):
                raise mapping_error(f"Two columns stand for {quoted(self._item(text))}. Give each its item.", "items")
        if not found:
            raise mapping_error(f"No column of {table.file} is named like {quoted(patterns[0])}.", field)
        if len(found) > 2 * MAX_ITEMS:
            raise mapping_error(f"Over {2 * MAX_ITEMS:,} columns are named like {quoted(patterns[0])}.", field)
        return found

    def _prices(self, columns: ItemColumns, ticks: dict[str, tuple[str, ...]]) -> dict[str, Column]:
        frame, design = self.frame, self._design
        if design and self.mapping.option is not None:
            price = frame.read(design.table, _one(columns, "price"), self._price_label)
            option = frame.read(design.table, self.mapping.option).convert(self._item)
            design.rows_by_option(option)
            positions, items = option.numbered()
            for item in items:
                self._require_on_menu(item)
            return {item: design.of_tasks(price, np.flatnonzero(positions == at)) for at, item in enumerate(items)}
        # A lone column such as `price_awareness` describes the respondent.
        by_item = {
            item: names
            for item, names in self._by_item(columns, "price", design is not None).items()
            if item in ticks or (item in self.menu.position if self.menu else bool(self.mapping.picks))
        }
        if design:
            return {
                item: design.of_tasks(frame.read(design.table, names[0], self._price_label))
                for item, names in by_item.items()
            }
        return {item: frame.column(names, "price", self._price_label, True) for item, names in by_item.items()}

    def _require_on_menu(self, item: str) -> None:
        if self.menu and item not in self.menu.position:
            raise mapping_error(f"{quoted(item)} is not on the menu. Say which item it stands for.", "items")

    def _fixed_prices(self) -> dict[str, Column]:
        items, prices = [self._item(name) for name in self.mapping.fixed_prices], {}
        for item in items:
            if self.menu is None or item not in self.menu.position:
                raise mapping_error(f"{quoted(item)} needs a base price from the menu.", "fixed_prices")
            price = float(self.menu.base_prices[self.menu.position[item]])
            prices[item] = Column(np.ones(len(self.frame), np.int32), ["", price], self.frame.beside.origin)
        if items:
            self.frame.notes.append(f"Taken as always shown at the base price: {listed([*map(quoted, items)])}.")
        return prices

    def _money(self, codes: Column, item: Column) -> Column:
        items, names = item.numbered()
        levels = [self._price_levels.get(name_key(name), ()) for name in names]
        counts = np.array([len(each) for each in levels])

        def level(text: str) -> int:
            key = id_key(text)
            return 0 if key in BLANKS else int(key) if key.isdecimal() and len(key) < 5 else -1

        def message(text: str, row: int) -> str:
            name, count = quoted(names[items[row]]), counts[items[row]]
            if not count:
                return f"{name} has no price levels for the codes to count. Give the menu its 'price_levels'."
            return f"{quoted(text)} is not a price level of {name}. Use 1 to {count}, or 0 if it was not shown."

        found = codes.lookup(level)
        bad = (found < 0) | (found > counts[items])
        self.frame.report(codes, bad, message)
        places = np.where(bad | (found == 0), 0, (np.cumsum(counts) - counts)[items] + found)
        return Column(places.astype(np.int32), ["", *(price for each in levels for price in each)], codes.origin)

    def _picks(self, unticked: list[str]) -> dict[str, Column]:
        chosen: dict[str, Column] = {}
        for group in self.mapping.picks:
            coded = [item and self._item(item) for item in group.items]
            items = [item for item in coded if item] or unticked
            for item in items:
                self._require_on_menu(item)
            codes = {str(code): item for code, item in enumerate(coded, 1)} or self.mapping.items
            names = (
                dict.fromkeys(map(pick_key, NOTHING), "")
                | {pick_key(item): item for item in items}
                | {pick_key(code): item and self._item(item) for code, item in codes.items()}
            )
            column = self.frame.column(group.columns, "picks", lambda text, known=names: pick_key(text) in known)  # type: ignore[misc]
            self._ticks.filled |= ~column.blank
            for item, rows in picked(self.frame, column, names, items).items():
                earlier = chosen[item].codes if item in chosen else BLANK
                flags = np.maximum(np.where(rows, CHOSEN, NOT_CHOSEN), earlier).astype(np.int8)
                chosen[item] = Column(flags, FLAGS, column.origin)
        return chosen


def _amount(text: str) -> float | str:
    number = readings(text).under(".")
    return name_key(text) if number is None else number


def _one(columns: ItemColumns | Columns | None, field: str) -> str:
    if not isinstance(columns, str):
        raise mapping_error("With a row for each item, name one column.", field)
    return columns

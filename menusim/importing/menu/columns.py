"""Finds the prices and choices of a menu study's items in an export."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from menusim.core.arrays import Bools, Ints
from menusim.core.errors import InputError
from menusim.core.names import id_key, name_key, quoted
from menusim.core.numbers import BLANKS, readings
from menusim.core.wording import counted, listed
from menusim.importing.answers import (
    BLANK,
    CHOSEN,
    FLAGS,
    NOT_CHOSEN,
    Ticks,
    is_flag,
    on_offer,
    pick_key,
    picked,
    ticks_in,
)
from menusim.importing.columns import NO_ROW, Column, first_of_groups
from menusim.importing.designs import screens_of
from menusim.importing.findings import Findings
from menusim.importing.frame import Frame, LabelTest, any_label, no_label
from menusim.importing.kept_rows import finished_rows
from menusim.importing.labels import labels_named
from menusim.importing.mapping import Columns, ItemColumns, mapping_error
from menusim.importing.menu.items import ADD_TO_MENU, ItemNames, Names, refuse_gaps
from menusim.study.menu_file import not_on_menu

NOTHING = ("0", "none", "nothing", "none of these", "none of the above", "no thanks", *BLANKS)


@dataclass(frozen=True, eq=False)
class Offer:
    """One item's columns or, where a row is an item, the columns of them all."""

    item: str | Column
    price: Column
    chosen: Column | None  # of FLAGS
    quantities: Column | None = None  # as in `Ticks`

    def take(self, rows: Ints) -> "Offer":
        item = self.item if isinstance(self.item, str) else self.item.take(rows)
        return Offer(
            item, self.price.take(rows), *(each and each.take(rows) for each in (self.chosen, self.quantities))
        )


@dataclass(frozen=True, eq=False)
class MenuColumns:
    offers: list[Offer]
    answered: Bools  # [row]


def menu_columns(frame: Frame, findings: Findings, items: ItemNames, answers: bool) -> MenuColumns:
    """Without `answers`, the choices are not read and need not be there."""
    mapping = frame.mapping
    if isinstance(mapping.shown, str):
        findings.notes.append(f"An item counts as shown only where {quoted(mapping.shown)} says so.")
    if mapping.prices == "codes" and (levels := next(iter(mapping.price_levels.items()), None)):
        prices = ", ".join(f"{price:g}" for price in levels[1])
        findings.notes.append(f"Prices are read as level codes. Those of {quoted(levels[0])} stand for {prices}.")
        for item in mapping.price_levels:
            labels_named(frame.tables.labels, findings, item)
    return (_long if mapping.rows == "option" else _wide)(frame, findings, items, answers)


def _long(frame: Frame, findings: Findings, items: ItemNames, answers: bool) -> MenuColumns:
    mapping = frame.mapping
    if mapping.option is None:
        raise mapping_error("No column holds the item. Add 'item', or map one.", "option")
    item = findings.use(frame.column(mapping.option, "option")).convert(items.name)
    price = findings.use(frame.column(_one(mapping.price, "price"), "price", _price_label(frame)))
    price = _price_shown(frame, findings, price, item, None if mapping.shown is None else _one(mapping.shown, "shown"))
    reached = np.ones(len(frame), dtype=bool)
    if not answers:
        _pass_over(frame, findings, [mapping.chosen] if isinstance(mapping.chosen, str) else [])
        return MenuColumns([Offer(item, price, None)], reached)
    ticks = ticks_in(frame, findings, _one(mapping.chosen, "chosen"), counted=items.are_counted)
    offer = Offer(item, price.emptied(ticks.not_shown), ticks.flags, ticks.quantities)
    return MenuColumns([offer], _answered(frame, findings, [ticks], ~reached, reached))


def _wide(frame: Frame, findings: Findings, items: ItemNames, answers: bool) -> MenuColumns:
    mapping = frame.mapping
    tick_names = items.columns(frame.table, mapping.chosen, "chosen", frame.task_names, answers)
    prices, price_names = _prices(frame, findings, items, tick_names)
    reached = np.full(len(frame), not prices)
    shown = items.columns(frame.table, mapping.shown, "shown", frame.task_names)
    for item, price in prices.items():
        reached |= ~price.blank
        prices[item] = _price_shown(frame, findings, price, frame.constant(item), shown.get(item))
    if frame.tables.design and mapping.version:
        reached |= ~frame.about_respondent(mapping.version, "version").blank
    for item, price in _fixed_prices(frame, findings, items, prices).items():
        prices[item] = _where_shown(frame, findings, price, shown.get(item))
    items.refuse_unpriced(frame, findings, prices, tick_names)
    if not answers:
        _pass_over(frame, findings, list(tick_names.values()))
        return MenuColumns([Offer(item, price, None) for item, price in prices.items()], reached)
    items.leave_out_strays(frame, findings, {item: names for item, names in tick_names.items() if item not in prices})
    ticks = {
        item: ticks_in(frame, findings, tick_names[item], item, True, items.are_counted)
        for item in prices
        if item in tick_names
    }
    refuse_gaps(frame, findings, prices, price_names, ticks, tick_names)
    chosen = {item: each.flags for item, each in ticks.items()}
    if mapping.picks and not any(each.has_noes for each in ticks.values()):
        chosen = {item: replace(each, codes=np.maximum(each.codes, NOT_CHOSEN)) for item, each in chosen.items()}
    picks, has_picks, refused = _picks(frame, findings, items, [item for item in prices if item not in chosen])
    chosen |= picks
    items.refuse_unanswered(frame, [item for item in prices if item not in chosen])
    offers = [
        Offer(item, price.emptied(ticks[item].not_shown), chosen[item], ticks[item].quantities)
        if item in ticks
        else Offer(item, price, chosen[item])
        for item, price in prices.items()
    ]
    _suspect_empty_screens(frame, findings, offers)
    return MenuColumns(
        offers, _answered(frame, findings, list(ticks.values()), has_picks, reached & ~refused) & ~refused
    )


def _suspect_empty_screens(frame: Frame, findings: Findings, offers: Sequence[Offer]) -> None:
    """A row of the design that lost its prices would look like many respondents' faults."""
    if (design := frame.tables.design) is None or frame.mapping.option is not None:
        return
    screens = screens_of(frame, Findings(), design)
    unpriced = np.logical_and.reduce([screens.of_task != NO_ROW, *(each.price.blank for each in offers)])
    ordered = np.logical_or.reduce([each.chosen.codes == CHOSEN for each in offers if each.chosen is not None])
    message = "Respondents chose items in this task, and it has no prices. Fill them in."
    findings.suspect(screens.in_tasks(screens.task), unpriced & ordered, lambda *_: message, screens.of_task)


def _pass_over(frame: Frame, findings: Findings, choices: Sequence[Columns]) -> None:
    for columns in choices:
        findings.leave_out(frame.column(columns, "chosen", optional=True).sources, "a prediction needs no choices")


def _answered(frame: Frame, findings: Findings, ticks: Sequence[Ticks], has_picks: Bools, reached: Bools) -> Bools:
    """[row]. Where a blank is a no, a task that was `reached` and has nothing ticked is an empty order."""
    filled = frame.in_task(np.logical_or.reduce([has_picks, *(each.filled for each in ticks)]))
    if any(each.has_noes for each in ticks):
        return filled
    empty = reached & ~filled & finished_rows(frame, findings)
    if empty.any() and frame.task_names and frame.mapping.finished is None:
        findings.notes.append(
            f"Nothing is ticked in {counted(empty.sum(), 'task')}, and each counts as an empty order. "
            "If some interviews were broken off, map the column that says which were finished."
        )
    if frame.repeats > 1 and (silent := empty.reshape(-1, frame.repeats).all(axis=1).sum()):
        findings.notes.append(
            f"Nothing at all is ticked in {counted(silent, 'interview')}, whose tasks count as empty orders. "
            "If those people were screened out, say so in the mapping's 'leave_out', or clean them out."
        )
    return np.asarray(filled | empty)


def _price_label(frame: Frame) -> LabelTest:
    return no_label if frame.mapping.prices == "codes" else any_label


def _prices(frame: Frame, findings: Findings, items: ItemNames, ticks: Names) -> tuple[dict[str, Column], Names]:
    """By item: its prices as the file has them and, if that file is the responses, the names of their columns."""
    mapping, design, label = frame.mapping, frame.tables.design, _price_label(frame)
    if design is None:
        names = items.priced(frame, findings, frame.table, ticks)
        frame.check_room(len(names))
        return {item: findings.use(frame.column(each, "price", label, True)) for item, each in names.items()}, names
    screens = screens_of(frame, findings, design)
    if mapping.option is None:
        screens.rows_by_option(frame, screens.task)
        names = items.priced(frame, findings, design, ticks)
        frame.check_room(len(names))
        columns = {item: findings.use(frame.read(design, name, "price", label)) for item, (name,) in names.items()}
        return {item: screens.in_tasks(column) for item, column in columns.items()}, {}
    price = findings.use(frame.read(design, _one(mapping.price, "price"), "price", label))
    option = findings.use(frame.read(design, mapping.option, "option")).convert(items.name)
    screens.rows_by_option(frame, option)
    positions, listed_items = option.labels
    frame.check_room(len(listed_items))
    if items.menu and (unknown := [at for at, item in enumerate(listed_items) if not items.knows(item)]):
        firsts = np.isin(np.arange(len(option)), first_of_groups(positions)[unknown])
        menu = items.menu
        raise InputError(option.problems(firsts, lambda item, _: not_on_menu(item, menu, ADD_TO_MENU)))
    return {item: screens.in_tasks(price, np.flatnonzero(positions == at)) for at, item in enumerate(listed_items)}, {}


def _fixed_prices(frame: Frame, findings: Findings, items: ItemNames, priced: dict[str, Column]) -> dict[str, Column]:
    menu, prices = items.menu, {}
    for item in map(items.name, frame.mapping.fixed_prices):
        if menu is None or item not in menu.position:
            raise mapping_error(f"{quoted(item)} needs a base price from the menu.", "fixed_prices")
        if item in priced and not priced[item].blank.all():
            raise mapping_error(f"The files have prices for {quoted(item)}. Take it off the list.", "fixed_prices")
        prices[item] = frame.constant(float(menu.base_prices[menu.position[item]]))
    if prices:
        findings.notes.append(f"Taken as always shown at the base price: {listed([*map(quoted, prices)])}.")
    return prices


def _price_shown(frame: Frame, findings: Findings, price: Column, item: Column, shown: Columns | None) -> Column:
    """In money, and empty where the item was not shown."""
    if codes := {_amount(text) for text in frame.mapping.not_shown_prices}:
        price = price.emptied(price.lookup(lambda text: _amount(text) in codes, bool))
    price = _where_shown(frame, findings, price, shown)
    return _money(frame, findings, price, item) if frame.mapping.prices == "codes" else price


def _where_shown(frame: Frame, findings: Findings, price: Column, shown: Columns | None) -> Column:
    return price if shown is None else price.emptied(~on_offer(findings, frame.column(shown, "shown", is_flag)))


def _money(frame: Frame, findings: Findings, codes: Column, item: Column) -> Column:
    items, names = item.numbered()
    by_key = {name_key(name): levels for name, levels in frame.mapping.price_levels.items()}
    levels = [by_key.get(name_key(name), ()) for name in names]
    counts = np.array([len(each) for each in levels])

    def level(text: str) -> int:
        key = id_key(text)
        return 0 if key in BLANKS else int(key) if key.isdecimal() and len(key) < 5 else -1

    def message(text: str, row: int) -> str:
        name, count = quoted(names[items[row]]), counts[items[row]]
        if not count:
            return f"{name} has no price levels for the codes to count. Add labels, or the menu's 'price_levels'."
        return f"{quoted(text)} is not a price level of {name}. Use 1 to {count}, or 0 if it was not shown."

    found = codes.lookup(level)
    bad = (found < 0) | (found > counts[items])
    findings.suspect(codes, bad, message, np.where(counts[items] == 0, -1 - items, np.arange(len(items))))
    places = np.where(bad | (found == 0), 0, (np.cumsum(counts) - counts)[items] + found)
    return replace(codes, codes=places.astype(np.int32), values=["", *(price for each in levels for price in each)])


def _picks(
    frame: Frame, findings: Findings, items: ItemNames, unticked: list[str]
) -> tuple[dict[str, Column], Bools, Bools]:
    """The flags of each item that is picked by name or code, the rows with a pick, and those with a refusal."""
    chosen: dict[str, Column] = {}
    filled, refused = np.zeros((2, len(frame)), dtype=bool)
    missing = {text for texts in frame.table.user_missing.values() for text in texts}
    for group in frame.mapping.picks:
        coded = [item and items.name(item) for item in group.items]
        offered = [item for item in coded if item] or unticked
        if unknown := [item for item in offered if not items.knows(item)]:
            raise mapping_error(f"{quoted(unknown[0])} is not on the menu. {ADD_TO_MENU}", "picks")
        codes = {str(code): item for code, item in enumerate(coded, 1)} or frame.mapping.items
        names = (
            dict.fromkeys(map(pick_key, NOTHING), "")
            | {pick_key(item): item for item in offered}
            | {pick_key(code): item and items.name(item) for code, item in codes.items()}
        )
        refusals = {text for text in missing if pick_key(text) not in names}
        column = frame.column(group.columns, "picks", _among(names, refusals))
        refused |= column.lookup(refusals.__contains__, bool)
        filled |= ~findings.use(column).blank
        for item, rows in picked(findings, column, names, offered).items():
            earlier = chosen[item].codes if item in chosen else BLANK
            flags = np.maximum(np.where(rows, CHOSEN, NOT_CHOSEN), earlier).astype(np.int8)
            chosen[item] = Column(flags, FLAGS, column.origin)
    return chosen, filled, refused


def _among(names: Collection[str], others: Collection[str]) -> LabelTest:
    return lambda text: pick_key(text) in names or text in others


def _amount(text: str) -> float | str:
    number = readings(text).under(".")
    return name_key(text) if number is None else number


def _one(columns: ItemColumns | None, field: str) -> str:
    if not isinstance(columns, str):
        raise mapping_error("With a row for each item, name one column.", field)
    return columns

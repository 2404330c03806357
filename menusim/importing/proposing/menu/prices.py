"""Proposes the columns of a menu study's prices, and whether they hold level codes."""

from collections.abc import Sequence

from menusim.core.names import bare_key, id_key, quoted
from menusim.core.numbers import readings
from menusim.core.wording import listed
from menusim.design.writing import CODE_PREFIX
from menusim.importing import vocabulary
from menusim.importing.labels import labelled_prices
from menusim.importing.origins import is_unstamped
from menusim.importing.proposing.draft import Draft, are_whole, without_gaps
from menusim.importing.proposing.families import SAMPLED, Family, ItemFinder, breadth, families
from menusim.study.menu import Item
from menusim.study.menu_file import menu_from, price_levels_as_written
from menusim.tables.cells import Cells
from menusim.tables.table import Table

_OWN_CODES = CODE_PREFIX + "{item}"


def propose_prices(draft: Draft, candidates: list[Family], finder: ItemFinder, names: Sequence[str]) -> Family | None:
    """Where each item has columns of its own, or a design. Returns the family of those columns, if they are one."""
    design, family = draft.tables.design, None
    if design and draft.mapping.option:
        draft.set(price=draft.find(vocabulary.PRICE, design))
        columns = [draft.mapping.price] if isinstance(draft.mapping.price, str) else []
    elif design and (by_item := _column_of_each_item(design, finder, names)):
        draft.set(f"Each item's column in {design.file} is taken as its price.", price=by_item)
        columns = list(by_item.values())
    else:
        candidates = families(design.header, ["item"], finder) if design else candidates
        family = _price_family(draft, design or draft.table, candidates, names)
        columns = list(family.members) if family else []
        draft.claimed |= set(columns)
    propose_price_codes(draft, design or draft.table, columns)
    if draft.mapping.rows == "respondent" and family and not design:
        draft.set(tasks=without_gaps(family.parts("task")))
    return family


def propose_fixed_prices(draft: Draft, prices: Family | None, ticked: Sequence[str]) -> None:
    priced = {bare_key(draft.mapping.items.get(part, part)) for part in (prices.parts("item") if prices else ())}
    if unpriced := tuple(name for name in ticked if bare_key(name) not in priced):
        doubt = f"No column has the price of {listed([*map(quoted, unpriced)])}: the base price is taken."
        draft.set(doubt, fixed_prices=unpriced)


def _column_of_each_item(design: Table, finder: ItemFinder, names: Sequence[str]) -> dict[str, str]:
    """For names that follow no one pattern, such as `Att 3 - Latte`."""
    named = [(item, name) for name in design.header if (item := finder.named_in(name))]
    has_pattern = any(
        len(each.members) == len(named) and each.named for each in families(design.header, ["item"], finder)
    )
    return dict(named) if len(named) == len(dict(named)) == len(names) and not has_pattern else {}


def _price_family(draft: Draft, table: Table, candidates: list[Family], names: Sequence[str]) -> Family | None:
    def has_amounts(family: Family) -> bool:
        texts = [text for name in list(family.members)[:SAMPLED] for text in draft.texts(name, table)]
        return not are_whole(texts, 0, 2) and all(readings(text) != (None, None) for text in texts)

    given = [each for each in candidates if each.pattern == draft.mapping.price]
    worded = given or [each for each in candidates if vocabulary.PRICE_WORD.search(each.pattern)]
    worded = worded or [each for each in candidates if each.pattern == _OWN_CODES and table is draft.tables.design]
    family = max(worded or filter(has_amounts, candidates), key=lambda each: breadth(each, names), default=None)
    if family:
        draft.set(
            None if worded else f"The columns {quoted(family.pattern)} are taken as prices.", price=family.pattern
        )
    return family


def propose_price_codes(draft: Draft, table: Table, columns: Sequence[str]) -> None:
    by_item = _price_levels(draft)
    if not by_item:
        return
    levels = list(by_item.values())
    texts = {text for name in columns for text in draft.texts(name, table)}
    labelled = any(name in table.label_codes for name in columns) and any(
        readings(text) == (None, None) for text in texts
    )
    codes = {code for name in columns for code in draft.codes(name, table)} if labelled else texts
    are_prices = all(
        float(id_key(code)) in {level for each in levels for level in each} for code in codes if code.isdecimal()
    )
    is_same_everywhere = len({each for each in levels if each}) == 1
    if codes and are_whole(codes, 0, max(map(len, levels))) and not (are_prices and is_same_everywhere) and any(levels):
        is_sure = draft.mapping.price == _OWN_CODES and draft.tables.labels is not None
        doubt = "The prices are taken as codes, which count each item's price levels from 1."
        draft.set(None if is_sure else doubt, prices="codes")
    if draft.mapping.prices == "codes":
        draft.set(price_levels=by_item)


def _price_levels(draft: Draft) -> dict[str, tuple[float, ...]]:
    """Each item's, in code order. A saved mapping may know that order, but the prices are always these files'."""
    menu, table, saved = draft.menu, draft.tables.menu, draft.saved
    if menu is None:
        return dict(saved.price_levels) if is_unstamped(saved) else {}
    written = {}
    if table is not None:
        cells = Cells(table, draft.mapping.decimal_mark)
        written = dict(zip(menu_from(table, cells.decimal_mark).names, price_levels_as_written(cells), strict=True))

    def levels(item: Item) -> tuple[float, ...]:
        if labelled := labelled_prices(draft.tables.labels, item.name, draft.mapping.decimal_mark):
            return labelled
        known = saved.price_levels.get(item.name, ())
        if is_unstamped(saved) and known and not item.price_levels:
            return known
        is_same = {*known} == {*item.price_levels} and (is_unstamped(saved) or item.name not in written)
        return known if is_same else written.get(item.name, item.price_levels)

    return {item.name: levels(item) for item in menu.items}

"""Proposes the columns of a menu study's prices and choices."""

import re
from collections import Counter
from collections.abc import Sequence

from menusim.core.names import bare_key, id_key, name_key, quoted
from menusim.core.numbers import readings
from menusim.core.wording import listed
from menusim.importing import vocabulary
from menusim.importing.answers import names_items
from menusim.importing.designs import FIXED_VERSION
from menusim.importing.mapping import Columns, Picks
from menusim.importing.origins import is_unstamped
from menusim.importing.patterns import filled
from menusim.importing.proposing.answers import only_ticks, propose_answers
from menusim.importing.proposing.draft import Draft, are_whole, without_gaps
from menusim.importing.proposing.families import Family, ItemFinder, families, has_gaps
from menusim.importing.vocabulary import ITEM_COLUMN
from menusim.study.menu import Item
from menusim.study.menu_file import menu_from, price_levels_as_written
from menusim.tables.cells import Cells
from menusim.tables.table import Table

MOST_TICK_VALUES = 12
# How many of a family's columns show what it holds.
SAMPLED = 20
_CODE_LIST = re.compile(r"\d+([,;| ]+\d+)*")


def propose_menu_columns(draft: Draft) -> None:
    (_long if draft.mapping.rows == "option" else _wide)(draft)


def _long(draft: Draft) -> None:
    if (shown := draft.find(vocabulary.SHOWN)) and draft.holds_flags(shown) and draft.is_about_tasks(shown):
        draft.set(shown=shown)
        draft.claimed.add(shown)
    draft.set(price=draft.find(vocabulary.PRICE) or draft.only(vocabulary.PRICE_WORD.search) or "price")
    if (chosen := draft.find(vocabulary.CHOSEN)) is None and (flags := only_ticks(draft)):
        draft.set(f"{quoted(flags)} is taken as the choice.", chosen=flags)
    else:
        draft.set(chosen=chosen or "chosen")
    mapping = draft.mapping
    _number_items(draft, draft.texts(mapping.option or ""), {}, ())
    if isinstance(mapping.price, str) and isinstance(mapping.chosen, str):
        draft.claimed |= {mapping.price, mapping.chosen}
        _propose_price_codes(draft, draft.table, [mapping.price])
        propose_answers(draft, {mapping.chosen: ""})


def _wide(draft: Draft) -> None:
    design, by_respondent = draft.tables.design, draft.mapping.rows == "respondent"
    price_table, item_column = design or draft.table, draft.mapping.option if design else None
    listed_items = draft.texts(item_column, design) if item_column else []
    names = (
        draft.menu.names if draft.menu else listed_items or _names_in_header(price_table, by_respondent and not design)
    )
    finder, placeholders = (
        ItemFinder(name for name in names if not name.isdecimal()),
        ["task", "item"][not by_respondent :],
    )
    _propose_shown(draft, placeholders, finder)
    candidates = _plain_families(draft.unclaimed()) if not by_respondent else []
    if len(candidates) < 2:
        candidates = families(draft.unclaimed(), placeholders, finder)
    prices = None
    if item_column:
        draft.set(price=draft.find(vocabulary.PRICE, design))
        price_columns = [draft.mapping.price] if isinstance(draft.mapping.price, str) else []
    elif design and (by_item := _column_of_each_item(design, finder, names)):
        draft.set(f"Each item's column in {design.file} is taken as its price.", price=by_item)
        price_columns = list(by_item.values())
    else:
        prices = _price_family(
            draft, price_table, families(design.header, ["item"], finder) if design else candidates, names
        )
        price_columns = list(prices.members) if prices else []
        draft.claimed |= set(price_columns)
    _propose_price_codes(draft, price_table, price_columns)
    if by_respondent and prices and not design:
        draft.set(tasks=without_gaps(prices.parts("task")))
    free = [each for each in candidates if draft.claimed.isdisjoint(each.members)]
    ticks = _tick_family(draft, free, prices, names, is_exact=True)
    ticked = _propose_ticks(draft, ticks, prices, listed_items)
    names = names or list(draft.mapping.items.values())
    _propose_picks(draft, [name for name in names if bare_key(name) not in ticked], bool(ticks))
    if draft.mapping.chosen is None and not draft.mapping.picks:
        # The reader then names the column or the item that is missing.
        ticked = _propose_ticks(draft, _tick_family(draft, free, prices, names, is_exact=False), prices, listed_items)
    if by_respondent:
        draft.complete_tasks()
        _propose_task_columns(draft)
    # Tick boxes that are named after the items, with no prices anywhere and no version that could lead to some.
    has_no_prices = bool(ticks and ticks.named) and not (
        design or draft.mapping.price or draft.find(vocabulary.VERSION)
    )
    if draft.menu and (prices or has_no_prices):
        priced = {bare_key(draft.mapping.items.get(part, part)) for part in (prices.parts("item") if prices else ())}
        if unpriced := tuple(name for name in names if bare_key(name) not in priced and bare_key(name) in ticked):
            doubt = f"No column has the price of {listed([*map(quoted, unpriced)])}: the base price is taken."
            draft.set(doubt, fixed_prices=unpriced)


def _propose_ticks(draft: Draft, ticks: Family | None, prices: Family | None, listed_items: Sequence[str]) -> list[str]:
    """Also names the items that the files only number. Returns the keys of those that have ticks."""
    if ticks and draft.mapping.rows == "respondent":
        _count_tasks(draft, ticks)
    numbered = [each for each in (ticks, prices) if each and not each.named]
    descriptions = {
        parts["item"]: text
        for each in reversed(numbered)
        for name, parts in each.members.items()
        if (text := draft.table.descriptions.get(name))
    }
    if not draft.mapping.items:
        codes = [part for each in numbered for part in each.parts("item")] or listed_items
        named = (
            prices.parts("item") if prices and prices.named else [each for each in listed_items if each not in codes]
        )
        _number_items(draft, codes, descriptions, named)
    if ticks is None:
        return []
    draft.claimed |= set(ticks.members)
    draft.set(chosen=_for_tasks(draft, ticks))
    items = {name: draft.mapping.items.get(parts["item"], parts["item"]) for name, parts in ticks.members.items()}
    propose_answers(draft, items)
    return [bare_key(item) for item in items.values()]


def _propose_shown(draft: Draft, placeholders: Sequence[str], finder: ItemFinder) -> None:
    worded = [name for name in draft.unclaimed() if vocabulary.SHOWN_WORD.search(name) and draft.holds_flags(name)]
    found = [each for each in families(worded, placeholders, finder) if vocabulary.SHOWN_WORD.search(each.pattern)]
    if family := max(found, key=lambda each: (len(each.members), each.task_comes_first), default=None):
        draft.set(shown=family.pattern)
        draft.claimed |= set(family.members)


def _column_of_each_item(design: Table, finder: ItemFinder, names: Sequence[str]) -> dict[str, str]:
    """For names that follow no one pattern, such as `Att 3 - Latte`."""
    named = [(item, name) for name in design.header if (item := finder.named_in(name))]
    has_pattern = any(
        len(each.members) == len(named) and each.named for each in families(design.header, ["item"], finder)
    )
    return dict(named) if len(named) == len(dict(named)) == len(names) and not has_pattern else {}


def _plain_families(header: Sequence[str]) -> list[Family]:
    """`price_<item>` and `chosen_<item>`, whatever the items are called."""
    found: dict[str, Family] = {}
    for name in header:
        if match := ITEM_COLUMN.fullmatch(name):
            family = found.setdefault(match[1].lower(), Family(f"{match[1]}{match[2]}{{item}}", {}, True))
            family.members[name] = {"item": match[3]}
    is_numbered = all(part["item"].isdecimal() for each in found.values() for part in each.members.values())
    return [Family(each.pattern, each.members, not is_numbered) for each in found.values()]


def _names_in_header(table: Table, with_tasks: bool) -> list[str]:
    """What is left of a price column's name without the word for price and the task's number."""
    task = r"^\W*[a-z]{0,4}\d+[\W_]+|[\W_]+[a-z]{0,4}\d+$" if with_tasks else "(?!)"
    rests = (
        vocabulary.PRICE_WORD.sub("", name).strip(" _.-") for name in table.header if vocabulary.PRICE_WORD.search(name)
    )
    return [name for rest in rests if (name := re.sub(task, "", rest, count=1, flags=re.I).strip(" _.-"))]


def _size(family: Family, names: Sequence[str]) -> tuple[bool, int, bool, bool]:
    return family.named, len(family.members), len(family.parts("item")) == len(names), family.task_comes_first


def _price_family(draft: Draft, table: Table, candidates: list[Family], names: Sequence[str]) -> Family | None:
    def has_amounts(family: Family) -> bool:
        texts = [text for name in list(family.members)[:SAMPLED] for text in draft.texts(name, table)]
        return not are_whole(texts, 0, 2) and all(readings(text) != (None, None) for text in texts)

    given = [each for each in candidates if each.pattern == draft.mapping.price]
    worded = given or [each for each in candidates if vocabulary.PRICE_WORD.search(each.pattern)]
    family = max(worded or filter(has_amounts, candidates), key=lambda each: _size(each, names), default=None)
    if family:
        draft.set(
            None if worded else f"The columns {quoted(family.pattern)} are taken as prices.", price=family.pattern
        )
    return family


def _tick_family(
    draft: Draft, candidates: list[Family], prices: Family | None, names: Sequence[str], is_exact: bool
) -> Family | None:
    """Numbers say nothing about which items they stand for, so if `is_exact` every item must have one."""
    sections = set(map(name_key, draft.menu.sections if draft.menu else ()))

    def most_values(family: Family) -> int:
        return max(len(draft.texts(name)) for name in list(family.members)[:SAMPLED])

    def could_be(family: Family) -> bool:
        count, wanted = len(family.parts("item")), len(names) or len((prices or family).parts("item"))
        is_close = most_values(family) <= 2 and wanted <= 2 * count <= 4 * wanted
        fits = family.named or (count == wanted if is_exact else is_close)
        are_sections = set(map(name_key, family.parts("item"))) <= sections and count < len(names)
        return fits and 0 < most_values(family) <= MOST_TICK_VALUES and not are_sections

    def rank(family: Family) -> tuple[object, ...]:
        """Ticks have fewer values than ratings."""
        return family.pattern == draft.preferred_ticks, most_values(family) <= 2, *_size(family, names)

    if "chosen" in draft.given:
        pattern = draft.mapping.chosen
        first = next(iter(pattern), None) if isinstance(pattern, tuple) else None
        return next(
            (each for each in candidates if pattern == each.pattern or (first and _first_task(each) == first)), None
        )
    worded = [each for each in candidates if vocabulary.CHOSEN_WORD.search(each.pattern) and each.named]
    ranked = sorted(worded or filter(could_be, candidates), key=lambda each: _size(each, names), reverse=True)
    # A family that covers much less than the widest is a part of another, or a single grid of the questionnaire.
    ranked = sorted((each for each in ranked if 2 * len(each.members) > len(ranked[0].members)), key=rank, reverse=True)
    if not ranked:
        return None
    family = ranked[0]
    rivals = [each for each in ranked if each.members.keys().isdisjoint(family.members)]
    draft.rival_ticks = list({frozenset(each.members): each.pattern for each in reversed(rivals)}.values())[::-1]
    if rivals or not vocabulary.CHOSEN_WORD.search(family.pattern):
        others = f" It could also be {listed([*map(quoted, draft.rival_ticks)], 3)}." if rivals else ""
        draft.set(f"The columns {quoted(family.pattern)} are taken as the choices.{others}", chosen=family.pattern)
    return family


def _count_tasks(draft: Draft, family: Family) -> None:
    """Where the prices and the choices are numbered alike, a task that only one of them has is kept, to be named."""
    asked, priced = family.parts("task"), draft.mapping.tasks
    sizes = Counter(version for version, _ in draft.screens())
    designed = _counting(0 if FIXED_VERSION in sizes else min(sizes.values(), default=0))
    if priced:
        draft.set(tasks=without_gaps(asked) if {*priced} < {*asked} else priced)
    else:
        draft.set(tasks=designed if has_gaps(asked, designed) else _counting(len(asked)))


def _counting(count: int) -> tuple[str, ...]:
    return tuple(str(number + 1) for number in range(count))


def _first_task(family: Family) -> str:
    return filled(family.pattern, task=next(iter(family.parts("task")), ""))


def _for_tasks(draft: Draft, family: Family) -> Columns:
    """Questions may be numbered otherwise than their tasks."""
    tasks = family.parts("task")
    draft.note_order(family)
    if tasks == draft.mapping.tasks or len(tasks) != len(draft.mapping.tasks):
        return family.pattern
    return tuple(filled(family.pattern, task=task) for task in tasks)


def _number_items(draft: Draft, codes: Sequence[str], descriptions: dict[str, str], priced: Sequence[str]) -> None:
    """Gives names to items that the file only numbers. Without a menu, the items that are `priced` by name serve."""
    names, codes = draft.menu.names if draft.menu else priced, sorted(set(codes), key=lambda code: (len(code), code))
    if not codes or not all(map(str.isdecimal, codes)) or any(code in names for code in codes):
        return
    if names:
        finder = ItemFinder(names)
        described = [finder.named_in(descriptions.get(code, "")) for code in codes]
    else:
        described = [descriptions.get(code, "").rpartition(" - ")[2].strip() or None for code in codes]
    found = {code: name for code, name in zip(codes, described, strict=True) if name}
    # A box such as "None of these" is no item.
    if len({*found.values()}) == len(found) >= min(len(codes), len(names) or len(codes)):
        draft.set(items=found)
    elif not names:
        draft.set(items={code: f"Item {code}" for code in codes})
    elif are_whole(codes, 1, len(names)) or {*codes} > {*_counting(len(names))}:
        order = "the menu's order" if draft.menu else "the order of their prices"
        doubt = f"The items are taken to be numbered in {order}, with {quoted(names[0])} as 1."
        draft.set(doubt, items=dict(zip(_counting(len(names)), names, strict=True)))


def _price_levels(draft: Draft) -> dict[str, tuple[float, ...]]:
    """Each item's, in code order. A saved mapping may know that order, but the prices are always this menu's."""
    menu, table, saved = draft.menu, draft.tables.menu, draft.saved
    if menu is None:
        return dict(saved.price_levels) if is_unstamped(saved) else {}
    written = {}
    if table is not None:
        cells = Cells(table, draft.mapping.decimal_mark)
        written = dict(zip(menu_from(table, cells.decimal_mark).names, price_levels_as_written(cells), strict=True))

    def levels(item: Item) -> tuple[float, ...]:
        known = saved.price_levels.get(item.name, ())
        if is_unstamped(saved) and known and not item.price_levels:
            return known
        is_same = {*known} == {*item.price_levels} and (is_unstamped(saved) or item.name not in written)
        return known if is_same else written.get(item.name, item.price_levels)

    return {item.name: levels(item) for item in menu.items}


def _propose_price_codes(draft: Draft, table: Table, columns: Sequence[str]) -> None:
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
        draft.set("The prices are taken as codes, which count each item's price levels from 1.", prices="codes")
    if draft.mapping.prices == "codes":
        draft.set(price_levels=by_item)


def _propose_picks(draft: Draft, unticked: list[str], has_ticks: bool) -> None:
    if not unticked and "picks" not in draft.given:
        return
    if draft.mapping.rows == "respondent":
        found = families(draft.unclaimed(), ["task"])
        count = len(draft.mapping.tasks)
        candidates = [
            each
            for each in found
            if not count or len(each.members) == count or has_gaps(each.parts("task"), draft.mapping.tasks)
        ]
    else:
        candidates = [Family(name, {name: {}}, False) for name in draft.unclaimed()]
    menu, groups, doubts = draft.menu, list[Picks](), []
    sections = ItemFinder(menu.sections if menu else ())
    for family in candidates:
        texts = [text for name in family.members for text in draft.texts(name)]
        codes = [code for name in family.members for code in draft.codes(name)]
        section = sections.named_in(family.pattern.replace("{task}", " "))
        of_section = [
            item.name for item in (menu.items if menu else ()) if item.section == section and item.name in unticked
        ]
        are_codes = bool(codes) and all(map(_CODE_LIST.fullmatch, codes))
        items: Sequence[str] | None = None
        if 2 * sum(names_items(text, unticked) for text in texts[:20]) > len(texts[:20]):
            items = ()
        elif are_codes and of_section:
            items = of_section
        elif are_codes and not (has_ticks or groups) and not all(map(str.isdecimal, codes)):
            items = unticked
        elif not (has_ticks or groups) and vocabulary.CHOSEN_WORD.search(family.pattern):
            items = unticked if are_codes else ()
        if items is None or not draft.claimed.isdisjoint(family.members):
            continue
        if draft.mapping.rows == "respondent" and not draft.mapping.tasks:
            _count_tasks(draft, family)
        if items:
            doubts.append(
                f"In {quoted(family.pattern)}, codes are taken to count from {quoted(items[0])}, in the menu's order."
            )
        groups.append(Picks.model_construct(columns=_for_tasks(draft, family), items=tuple(items)))
        draft.claimed |= set(family.members)
        draft.note_missing(list(family.members))
    draft.set(" ".join(doubts), picks=tuple(groups))


def _propose_task_columns(draft: Draft) -> None:
    for family in families(draft.unclaimed(), ["task"]):
        if family.parts("task") != draft.mapping.tasks:
            continue
        for field, word in (("holdout_task", "holdout"), ("seconds", "second")):
            if word in family.pattern.lower():
                draft.set(None, **{field: family.pattern})
                draft.claimed |= set(family.members)

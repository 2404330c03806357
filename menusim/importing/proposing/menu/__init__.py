"""Proposes the columns of a menu study's prices and choices."""

import re
from collections.abc import Sequence

from menusim.core.names import bare_key, quoted
from menusim.importing import vocabulary
from menusim.importing.proposing.answers import only_ticks, propose_answers
from menusim.importing.proposing.draft import Draft
from menusim.importing.proposing.families import Family, ItemFinder, families
from menusim.importing.proposing.menu.features import offer_features, propose_features
from menusim.importing.proposing.menu.picks import propose_picks
from menusim.importing.proposing.menu.prices import propose_fixed_prices, propose_price_codes, propose_prices
from menusim.importing.proposing.menu.ticks import number_items, propose_ticks, tick_family
from menusim.importing.vocabulary import ITEM_COLUMN
from menusim.tables.table import Table


def propose_menu_columns(draft: Draft) -> None:
    propose_features(draft)
    (_long if draft.mapping.rows == "option" else _wide)(draft)
    offer_features(draft)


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
    number_items(draft, draft.texts(mapping.option or ""), {}, ())
    if isinstance(mapping.price, str) and isinstance(mapping.chosen, str):
        draft.claimed |= {mapping.price, mapping.chosen}
        propose_price_codes(draft, draft.table, [mapping.price])
        propose_answers(draft, {mapping.chosen: ""})


def _wide(draft: Draft) -> None:
    design, by_respondent = draft.tables.design, draft.mapping.rows == "respondent"
    listed_items = draft.texts(draft.mapping.option, design) if design and draft.mapping.option else []
    in_header = _names_in_header(design or draft.table, by_respondent and not design)
    names = draft.menu.names if draft.menu else listed_items or in_header
    finder = ItemFinder(name for name in names if not name.isdecimal())
    placeholders = ["task", "item"] if by_respondent else ["item"]
    _propose_shown(draft, placeholders, finder)
    candidates = _plain_families(draft.unclaimed()) if not by_respondent else []
    if len(candidates) < 2:
        candidates = families(draft.unclaimed(), placeholders, finder)
    prices = propose_prices(draft, candidates, finder, names)
    free = [each for each in candidates if draft.claimed.isdisjoint(each.members)]
    ticks = tick_family(draft, free, prices, names, is_exact=True)
    ticked = propose_ticks(draft, ticks, prices, listed_items)
    names = names or list(draft.mapping.items.values())
    propose_picks(draft, [name for name in names if bare_key(name) not in ticked], bool(ticks))
    if draft.mapping.chosen is None and not draft.mapping.picks:
        # The reader then names the column or the item that is missing.
        ticked = propose_ticks(draft, tick_family(draft, free, prices, names, is_exact=False), prices, listed_items)
    if by_respondent:
        draft.complete_tasks()
        _propose_task_columns(draft)
    # Boxes that are named after the items need no prices, unless a version points to a design that is missing.
    is_unpriced = ticks and ticks.named and not (design or draft.mapping.price or draft.find(vocabulary.VERSION))
    if draft.menu and (prices or is_unpriced):
        propose_fixed_prices(draft, prices, [name for name in names if bare_key(name) in ticked])


def _propose_shown(draft: Draft, placeholders: Sequence[str], finder: ItemFinder) -> None:
    worded = [name for name in draft.unclaimed() if vocabulary.SHOWN_WORD.search(name) and draft.holds_flags(name)]
    found = [each for each in families(worded, placeholders, finder) if vocabulary.SHOWN_WORD.search(each.pattern)]
    if family := max(found, key=lambda each: (len(each.members), each.task_comes_first), default=None):
        draft.set(shown=family.pattern)
        draft.claimed |= set(family.members)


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


def _propose_task_columns(draft: Draft) -> None:
    for family in families(draft.unclaimed(), ["task"]):
        if family.parts("task") != draft.mapping.tasks:
            continue
        for field, word in (("holdout_task", "holdout"), ("seconds", "second")):
            if word in family.pattern.lower():
                draft.set(None, **{field: family.pattern})
                draft.claimed |= set(family.members)

"""A menu for responses that came without one."""

from collections.abc import Sequence

import numpy as np

from menusim.core.arrays import Floats, Ints
from menusim.core.errors import InputError
from menusim.importing.columns import Column, first_of_groups
from menusim.importing.findings import Findings
from menusim.importing.frame import Frame
from menusim.importing.menu.columns import Offer
from menusim.study.menu import MAX_ITEMS, MAX_NAME_LENGTH, Item, Menu

ONLY_SECTION = "Menu"
SECTION_COLUMNS = ("section", "category")
MOST_LEVELS = 12


def proposed_menu(frame: Frame, findings: Findings, rows: Ints, offers: Sequence[Offer], prices: Floats) -> Menu:
    """`prices` are [row, offer]. An item's base price is the middle one of its prices."""
    if isinstance(column := offers[0].item, Column):
        findings.report(column, column.blank, lambda *_: "The cell is empty. Fill it in, or remove the row.")
        positions, names = column.labels
        shown = [prices[positions == at, 0] for at in range(min(len(names), MAX_ITEMS))]
        sections = _sections(frame, findings, rows[first_of_groups(positions)])
    else:
        names, shown, sections = [str(offer.item) for offer in offers], list(prices.T), [ONLY_SECTION] * len(offers)
    findings.check()
    if len(names) > MAX_ITEMS or max(map(len, names)) > MAX_NAME_LENGTH:
        message = f"A menu has 1 to {MAX_ITEMS:,} items, with names of up to {MAX_NAME_LENGTH} characters."
        raise InputError(frame.table.problem(f"{message} Check which columns hold the items, or add a menu file."))
    menu = Menu(tuple(map(_item, names, sections, shown)))
    findings.notes.append(
        "There is no menu file, so the menu is proposed from the responses. Check its sections and base prices."
    )
    if all(item.price_levels and all(map(_could_be_code, item.price_levels)) for item in menu.items):
        findings.notes.append(
            "Every price is a small whole number. If these are level codes, add a menu with 'price_levels'."
        )
    return menu


def _could_be_code(price: float) -> bool:
    return price.is_integer() and price <= MOST_LEVELS


def _sections(frame: Frame, findings: Findings, first_rows: Ints) -> list[str]:
    name = next((name for name in SECTION_COLUMNS if frame.table.find(name) is not None), None)
    column = frame.beside if name is None else findings.use(frame.column(name, "section"))
    return [column.text(row)[:MAX_NAME_LENGTH] or ONLY_SECTION for row in first_rows.tolist()]


def _item(name: str, section: str, prices: Floats) -> Item:
    shown = prices[~np.isnan(prices)]
    levels = np.unique(shown)
    are_levels = len(levels) <= MOST_LEVELS
    middle = np.quantile(levels if are_levels else shown, 0.5, method="lower") if len(shown) else 0.0
    return Item(name, section, float(middle), tuple(levels.tolist()) if are_levels else ())

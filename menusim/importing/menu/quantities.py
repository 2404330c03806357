"""Reads how many of each item were ordered."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from menusim.core.arrays import Bools, Counts, Ints
from menusim.core.names import quoted
from menusim.core.numbers import readings
from menusim.core.wording import counted, listed
from menusim.importing.answers import undeclared_quantity
from menusim.importing.columns import Column
from menusim.importing.findings import Findings
from menusim.importing.mapping import Mapping
from menusim.importing.menu.columns import Offer
from menusim.study.menu import MAX_QUANTITY, Menu


def with_quantities(
    menu: Menu, offers: Sequence[Offer], items: Ints, ticked: Bools, mapping: Mapping, findings: Findings
) -> tuple[Menu, Counts]:
    """`items`, `ticked` and the counts are [row, offer]. The menu gains the quantities that the mapping declares."""
    if not menu.has_quantities and all(offer.quantities is None for offer in offers):
        return menu, ticked
    units, is_plain = ticked.astype(np.uint8), menu.max_quantities == 1
    limits = np.where(is_plain, {"units": MAX_QUANTITY, "quantities": np.inf}.get(mapping.other_answers, 1), 0)
    limits = np.maximum(limits, menu.max_quantities)
    for at, offer in enumerate(offers):
        if offer.quantities is not None:
            units[:, at] = np.maximum(units[:, at], _checked(offer.quantities, limits[items[:, at]], findings))
    if mapping.other_answers == "quantities" and (once := is_plain[items] & (units > 1)).any():
        units[once] = 1
        where = counted(once.sum(), "answer")
        findings.notes.append(f"Quantities count as chosen, once. A quantity is over 1 in {where}.")
    most = menu.max_quantities.copy()
    np.maximum.at(most, items[units > 1], units[units > 1])
    if raised := [quoted(menu.names[item]) for item in np.flatnonzero(most > menu.max_quantities)]:
        findings.notes.append(f"The largest number ordered is taken as the 'max_quantity' of {listed(raised)}.")
        pairs = zip(menu.items, most.tolist(), strict=True)
        menu = replace(menu, items=tuple(replace(item, max_quantity=limit) for item, limit in pairs))
    return menu, units if menu.has_quantities else ticked


def _checked(column: Column, limits: Counts, findings: Findings) -> Counts:
    numbers = column.lookup(lambda text: (readings(text).under(".") or 0.5) if text else 0, float)
    is_whole = (numbers >= 0) & (numbers % 1 == 0)

    def message(text: str, row: int) -> str:
        if not is_whole[row]:
            return f"{quoted(text)} is not a number of units. Enter a whole number, with 0 for none."
        if limits[row] == 1:
            return undeclared_quantity(text)
        remedy = "" if limits[row] == MAX_QUANTITY else ", or raise the item's 'max_quantity' in the menu file"
        return f"{quoted(text)} is over the most that an order can hold, {limits[row]:g}. Correct it{remedy}."

    bad = ~is_whole | (numbers > limits)
    findings.report(column, bad, message)
    return np.where(bad, 0, np.minimum(numbers, MAX_QUANTITY))

"""Finds numbers that are not the prices that respondents saw. They would fit without complaint, and mislead."""

from collections.abc import Iterator

import numpy as np

from menusim.core.arrays import Bools, Floats
from menusim.core.errors import InputError
from menusim.core.names import quoted
from menusim.study.menu import Menu
from menusim.tables.table import Table

UNIT_MISMATCH = 20
NOT_SHOWN_CODES = (0, 99, 999, 9999, 99999)
# A real price that should have got this many choices, and got none, is too unlikely.
EXPECTED_CHOICES = 10


def check_price_units(table: Table, menu: Menu, prices: Floats) -> None:
    """Refuses level codes, and cents beside a menu in whole units."""
    lowest, highest = np.fmin.reduce(prices), np.fmax.reduce(prices)
    compared = (highest > 0) & (menu.base_prices > 0)
    if np.isnan(highest).all():
        raise InputError(table.problem("No item has a price in any task. Fill in the prices that were shown."))
    if not compared.any():
        return
    base, lowest, highest = menu.base_prices[compared], lowest[compared], highest[compared]
    outside = (base < lowest) | (base > highest)
    is_codes = outside.mean() > 0.5 and highest.max() <= 12 and (lowest <= 1).all() and not np.any(prices % 1 > 0)
    ratio = np.median(np.clip(base, lowest, highest) / base)
    if is_codes or not 1 / UNIT_MISMATCH < ratio < UNIT_MISMATCH:
        example = int(np.argmax(outside))
        cause = "look like level codes" if is_codes else "are in another unit than the menu's"
        raise InputError(
            table.problem(
                f"The prices {cause}: {quoted(menu.names[np.flatnonzero(compared)[example]])} is shown at "
                f"{lowest[example]:g} to {highest[example]:g}, but its base price is {base[example]:g}. "
                "Write the amounts that respondents saw, in the same unit in both files."
            )
        )


def false_prices(menu: Menu, prices: Floats, chosen: Bools) -> Iterator[tuple[Bools, str]]:
    """Where, as [task, item], and why. A price that the menu lists is always believed."""
    base, lowest, highest = menu.base_prices, np.fmin.reduce(prices), np.fmax.reduce(prices)
    for code in NOT_SHOWN_CODES:
        unlisted = np.array([code not in (item.base_price, *item.price_levels) for item in menu.items])
        suspects = unlisted & (lowest <= code) & (code <= highest) & ((code == 0) | (code > 3 * base))
        if not suspects.any():
            continue
        at = (prices == code) & suspects
        shares = chosen.sum(axis=0) / np.maximum((~np.isnan(prices) & ~at).sum(axis=0), 1)
        if not chosen[at].any() and at.sum(axis=0) @ shares >= EXPECTED_CHOICES:
            yield (
                at,
                f"Nothing was ever chosen at a price of {code}. If it means not shown, empty these cells or put it in "
                "the mapping's 'not_shown_prices'. If it is a price, add it to the menu's 'price_levels'.",
            )
            return
    ceiling = UNIT_MISMATCH * np.array([max((item.base_price, *item.price_levels)) or np.inf for item in menu.items])
    if (highest > ceiling).any():
        yield (
            prices > ceiling,
            f"This is over {UNIT_MISMATCH} times the item's price on the menu. Check its unit and its decimal mark. "
            "If it is right, add it to the menu's 'price_levels'.",
        )

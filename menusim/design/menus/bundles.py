"""Keeps each bundle cheaper than its parts. Where a task leaves one of them out, there is nothing to compare."""

import numpy as np

from menusim.core.arrays import Bools, Floats, Ints
from menusim.core.errors import refusal
from menusim.core.names import quoted
from menusim.study.menu import Menu

# Less than this is the rounding of a sum.
LEAST_SAVING = 1e-7


def bundles_of(menu: Menu) -> Ints:
    return np.flatnonzero([bool(item.bundle_of) for item in menu.items])


def saving_signs(menu: Menu) -> Ints:
    """[bundle, item]: 1 for a part and -1 for the bundle, so that the product with prices is the saving."""
    signs = np.zeros((len(bundles_of(menu)), len(menu)), dtype=np.int8)
    for own, bundle in zip(signs, bundles_of(menu), strict=True):
        own[[menu.position[part] for part in menu.items[bundle].bundle_of]], own[bundle] = 1, -1
    return signs


def saves_nothing(menu: Menu, prices: Floats) -> Bools:
    """[task, bundle], from prices [task, item]."""
    signs = saving_signs(menu).T.astype(float)
    return np.asarray((np.nan_to_num(prices) @ signs < LEAST_SAVING) & (np.isnan(prices) @ np.abs(signs) == 0))


def cheaper_bundles(menu: Menu, prices: Floats) -> Floats:
    """Where a bundle saves nothing it steps down through its levels, and then its parts step up through theirs."""
    prices, bundles = prices.copy(), bundles_of(menu)
    # A bundle that is a part of another may be pushed both ways, so the number of steps has a limit.
    for _ in range(sum(len(item.price_levels) for item in menu.items) + 1):
        faults = np.argwhere(saves_nothing(menu, prices))
        if not len(faults):
            return prices
        for task, bundle in faults:
            _step(menu, prices[task], int(bundles[bundle]), turn=int(task))
    raise refusal("The bundles cannot all cost less than their parts. Lower their prices.", "bundles_save")


def _step(menu: Menu, prices: Floats, bundle: int, turn: int) -> None:
    """Parts take turns by task to rise first, so that each keeps its low prices in some tasks."""
    item = menu.items[bundle]
    parts = [menu.position[part] for part in item.bundle_of]
    if prices[parts].sum() - prices[bundle] >= LEAST_SAVING:
        return
    if lower := [level for level in item.price_levels if level < prices[bundle]]:
        prices[bundle] = lower[-1]
        return
    higher = {part: [level for level in menu.items[part].price_levels if level > prices[part]] for part in parts}
    part = next((each for each in np.roll(parts, turn).tolist() if higher[each]), None)
    if part is None:
        raise refusal(
            f"{quoted(item.name)} never costs less than its parts, which come to at most {prices[parts].sum():g}. "
            "Lower its prices, or turn off the rule that bundles save.",
            "bundles_save",
        )
    prices[part] = higher[part][0]

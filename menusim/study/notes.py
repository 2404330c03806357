"""What an analyst should know about a study before trusting a fit of it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from menusim.core.arrays import Bools, Floats
from menusim.core.wording import listed
from menusim.study.features import feature_notes

if TYPE_CHECKING:
    from menusim.study.study import MenuStudy

LEVEL_TOLERANCE = 0.005
# Fewer choices than this can all fall on one price by chance.
FEWEST_TO_SEPARATE = 5


def study_notes(study: MenuStudy) -> list[str]:
    """Judged on the tasks that a fit would use."""
    menu, tasks = study.menu, study.for_estimation().tasks
    if not len(tasks):
        return ["Every task is a holdout, so nothing can be fitted. Check the columns 'sample' and 'holdout_task'."]
    offered = menu.on_offer(tasks.prices)
    ordered = tasks.ordered
    possible = offered & menu.requirement_met(ordered)
    shown, choices = np.asarray(offered.any(axis=0)), (ordered & possible).sum(axis=0)
    lowest, highest = np.fmin.reduce(tasks.prices), np.fmax.reduce(tasks.prices)
    notes = []

    def note(items: Bools, message: str) -> None:
        if items.any():
            notes.append(message.format(listed([f"'{menu.names[item]}'" for item in np.flatnonzero(items)])))

    note(~shown, "Never shown in a fitted task: {}. The answers say nothing about demand there. Check the item names.")
    note(
        shown & (choices == 0),
        "Nobody chose {}. Forecasts will be near zero at any price. Check that the choices were exported.",
    )
    note(
        (choices > 0) & (choices == possible.sum(axis=0)),
        "Everybody who could chose {}. Forecasts will be near the maximum at any price. Check how choices are coded.",
    )
    note(
        shown & (lowest == highest),
        "The price never varies for {}, so the answers cannot measure its effect. Test at least two prices.",
    )
    note(
        _separated(tasks.prices, ordered & possible, ~ordered & possible),
        "The price alone decides who chose {}, so the answers put no limit on its effect. "
        "Check that the prices were recorded whatever the choice.",
    )
    note(
        (menu.base_prices < lowest - LEVEL_TOLERANCE) | (menu.base_prices > highest + LEVEL_TOLERANCE),
        "The base price is outside the tested prices for {}, so base forecasts are extrapolated. Check 'base_price'.",
    )
    note(
        np.array(
            [_off_levels(item.price_levels, prices) for item, prices in zip(menu.items, tasks.prices.T, strict=True)]
        ),
        "Some prices shown for {} are not among the menu's 'price_levels'. The prices shown are used.",
    )
    return notes + ([] if tasks.features is None else feature_notes(menu, tasks.features, tasks.prices))


def _separated(prices: Floats, taken: Bools, passed: Bools) -> Bools:
    """[item]: whether every price at which it was taken is below, or above, all those at which it was passed over."""
    (low, high), (other_low, other_high) = (
        (prices.min(axis=0, where=each, initial=np.inf), prices.max(axis=0, where=each, initial=-np.inf))
        for each in (taken, passed)
    )
    enough = np.minimum(taken.sum(axis=0), passed.sum(axis=0)) >= FEWEST_TO_SEPARATE
    return np.asarray(enough & ((high < other_low) | (low > other_high)))


def _off_levels(levels: tuple[float, ...], prices: Floats) -> bool:
    if not levels:
        return False
    distances = np.abs(np.unique(prices)[:, None] - np.array(levels))
    return bool((distances > LEVEL_TOLERANCE).all(axis=1).any())

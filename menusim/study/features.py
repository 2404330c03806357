"""Whether the tasks of a study can measure what a feature does."""

import numpy as np

from menusim.core.arrays import Floats
from menusim.core.names import quoted
from menusim.core.wording import listed
from menusim.study.menu import Feature, Menu


def feature_notes(menu: Menu, values: Floats, prices: Floats) -> list[str]:
    """Of the tasks that a fit would use. `values` is [task, feature, item]."""
    notes = []
    for at, feature in enumerate(menu.features):
        seen = np.unique(values[:, at][~np.isnan(prices)])
        if why := why_unmeasurable(feature, values[:, at], prices):
            notes.append(f"Do not rely on forecasts that change {quoted(feature.name)}. {why}")
        elif unseen := [quoted(level) for code, level in enumerate(feature.levels) if code not in seen]:
            notes.append(
                f"No fitted task showed {listed(unseen)} of {quoted(feature.name)}, so forecasts with it are a guess."
            )
    return notes


def why_unmeasurable(feature: Feature, values: Floats, prices: Floats) -> str | None:
    """`values` and `prices` are [task, item]."""
    shown = ~np.isnan(prices) & ~np.isnan(values)
    pairs = [(values[rows, item], prices[rows, item]) for item, rows in enumerate(shown.T) if rows.any()]
    varying = [(own, price) for own, price in pairs if np.ptp(own) > 0]
    if not varying:
        return "It never varies within an item, so its effect is part of the item's own. Test at least two values."
    if all(_follows(own, price, is_number=not feature.levels) for own, price in varying):
        return "It changes only together with the price, so the price's effect holds both. Vary it on its own."
    return None


def _follows(values: Floats, prices: Floats, is_number: bool) -> bool:
    order = np.argsort(prices)
    same_price, changes = np.diff(prices[order]) == 0, np.diff(values[order]) != 0
    if (same_price & changes).any():
        return False
    # Where few prices come twice, only a straight line or a few steps show a tie.
    if same_price.mean() > 0.5 or changes.sum() < min(len(np.unique(values)), len(values) / 10):
        return True
    return is_number and len(values) > 2 and bool(abs(np.corrcoef(values, prices)[0, 1]) > 0.999)

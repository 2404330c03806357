"""What each new bundle does to the rest of its scenario."""

from dataclasses import dataclass

import numpy as np

from menusim.forecast.figures import Figure, Sales, figures, offer_shares, totals
from menusim.forecast.simulator import Simulator


@dataclass(frozen=True)
class BundleEffect:
    """Each change is from the same scenario without this bundle."""

    item: str
    bundle_of: tuple[str, ...]
    price: float
    share: Figure
    # The units of its parts sold singly, of other bundles, and of the rest of our items.
    parts: Figure
    other_bundles: Figure
    other_items: Figure
    orders: Figure
    revenue: Figure
    profit: Figure | None


def bundle_effects(simulator: Simulator, now: Sales, customers: float) -> tuple[BundleEffect, ...]:
    """For those on the menu."""
    items = simulator.menu.named(simulator.fit.inferred)
    return tuple(_effect(simulator, now, item, customers) for item in items if now.scenario.available[item])


def _effect(simulator: Simulator, now: Sales, item: int, customers: float) -> BundleEffect:
    menu = simulator.menu
    bundle, is_other = menu.items[item], np.arange(len(menu)) != item
    without = simulator.sales(now.scenario.at(np.where(is_other, now.prices, np.nan)))
    is_part, is_bundle = np.isin(menu.names, bundle.bundle_of), np.array([bool(each.bundle_of) for each in menu.items])
    groups = np.array([is_part, is_bundle & ~is_part, ~is_bundle & ~is_part]) & is_other & menu.ours
    units = figures(*(each.by_offer(customers).map(lambda sold: sold @ groups.T) for each in (now, without)))
    summed, share = totals(now, without, customers), offer_shares(now, without)[item]
    about = bundle.name, bundle.bundle_of, float(now.prices[item]), share
    return BundleEffect(*about, units[0], units[1], units[2], summed.orders, summed.revenue, summed.profit)

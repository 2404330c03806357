"""How an item's utility follows its own price.

Part-worths that are interpolated between levels are a piecewise line with a cut at each level, so both share the code.
The outer segments go on beyond the tested prices.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from menusim.core.arrays import Floats
from menusim.core.errors import refusal
from menusim.core.names import quoted
from menusim.core.wording import listed
from menusim.inference.logit.blocks import Parameter
from menusim.models.menu_logit.groups import price_groups
from menusim.models.menu_logit.layout import UNBOUNDED, LogitLayout, PriceColumn
from menusim.models.spec import Spec
from menusim.study.menu import Menu
from menusim.study.study import MenuStudy

MOST_PART_WORTHS = 12
# The logarithm stops falling below this fraction of the lowest price, so that a free item has a finite utility.
LOG_FLOOR = 1e-3
LEVELS_TO_IDENTIFY = 500


def tested_levels(study: MenuStudy) -> list[Floats]:
    """The distinct prices at which each item was on offer."""
    prices = study.tasks.prices
    return [np.unique(own[offered]) for own, offered in zip(prices.T, study.menu.on_offer(prices).T, strict=True)]


def price_scale(levels: Sequence[Floats]) -> float:
    """A typical price. With prices over it, a coefficient is close to an elasticity."""
    return float(np.mean([(own[0] + own[-1]) / 2 for own in levels])) or 1.0


def add_own_prices(
    layout: LogitLayout, study: MenuStudy, spec: Spec, levels: list[Floats], modelled: set[int]
) -> list[str]:
    """Returns notes."""
    menu, notes, unmoved, shared = study.menu, [], [], []
    if spec.price == "part-worth" and spec.effects != "item":
        raise refusal(
            "Part-worths belong to one item's price levels. To share effects, use a piecewise price.", "price"
        )
    for everyone in price_groups(study, spec):
        group = [item for item in everyone if item in modelled]
        own_levels = [levels[item] for item in group]
        if all(len(own) < 2 for own in own_levels):
            unmoved += group
            continue
        name = _group_name(menu, group, spec)
        if spec.effects == "substitutes" and len(group) > 1:
            shared.append(f"({listed([menu.names[item] for item in group], 20)})")
        for parameter, shape in _shapes(name, own_levels, menu.base_prices[group].min(), spec):
            index = layout.add_parameter(parameter._replace(sign=-1 if spec.own_price_sign == "negative" else 0))
            for item in group:
                layout.item_terms[item].append((index, layout.add_column(shape._replace(item=item))))
    if unmoved:
        names = listed([quoted(menu.names[item]) for item in unmoved])
        notes.append(f"The model has no effect for the price of {names}: changing it does not change a forecast.")
    if spec.effects == "substitutes":
        found = f"These groups share a price effect: {listed(shared, 20)}."
        notes.append(found if shared else "No substitutes were found, so each item has its own price effect.")
    return notes


def _group_name(menu: Menu, group: list[int], spec: Spec) -> str:
    if spec.effects == "generic":
        return "All items"
    return menu.names[group[0]] + (" and its substitutes" if len(group) > 1 else "")


def _shapes(name: str, levels: list[Floats], lowest_base: float, spec: Spec) -> list[tuple[Parameter, PriceColumn]]:
    scale, lowest, highest = price_scale(levels), min(own[0] for own in levels), max(own[-1] for own in levels)
    if spec.price == "linear":
        return [(Parameter(f"{name}: price", 1 / scale), PriceColumn(0, scale))]
    if spec.price == "log-linear":
        floor = LOG_FLOOR * float(min(lowest, lowest_base))
        if not floor:
            raise refusal(f"A price of 0 has no logarithm ({name}). Use a linear or piecewise price.", "price")
        return [(Parameter(f"{name}: log price"), PriceColumn(0, low=floor, logarithmic=True))]
    cuts = _cuts(name, levels, spec)
    spans = zip(pairwise([lowest, *cuts, highest]), pairwise([-UNBOUNDED, *cuts, UNBOUNDED]), strict=True)
    # The reported coefficient is the change of utility across the segment.
    return [
        (Parameter(f"{name}: price {low:.10g} to {high:.10g}", float(high - low) / scale), PriceColumn(0, scale, *ends))
        for (low, high), ends in spans
    ]


def _cuts(name: str, levels: list[Floats], spec: Spec) -> list[float]:
    prices = np.sort(np.concatenate(levels))
    if spec.price == "part-worth":
        if len(prices) > MOST_PART_WORTHS:
            raise refusal(
                f"{quoted(name)} was shown at {len(prices):,} prices, and part-worths take at most "
                f"{MOST_PART_WORTHS}. Use a piecewise price.",
                "price",
            )
        return [float(price) for price in prices[1:-1]]
    distinct = np.unique(prices)
    wanted = spec.cut_points or np.quantile(distinct, np.arange(1, spec.segments) / spec.segments, method="nearest")
    cuts: list[float] = []
    for cut in (float(cut) for cut in np.unique(wanted) if prices[0] < cut < prices[-1]):
        if _slopes_are_identified(levels, [*cuts, cut]):
            cuts.append(cut)
        elif spec.cut_points:
            raise refusal(
                f"With a cut at {cut:g}, the tested prices cannot tell the slopes apart ({name}). "
                "Remove that cut point, or leave the cut points empty to have them suggested.",
                "cut_points",
            )
    return cuts


def _slopes_are_identified(levels: list[Floats], cuts: list[float]) -> bool:
    """Each item has a constant, so only the steps between an item's own prices inform the slopes."""
    edges = np.array([-np.inf, *cuts, np.inf])
    some = (own[np.linspace(0, len(own) - 1, min(len(own), LEVELS_TO_IDENTIFY)).round().astype(int)] for own in levels)
    steps = np.vstack([np.diff(np.clip(own[:, None], edges[:-1], edges[1:]), axis=0) for own in some])
    return bool(np.linalg.matrix_rank(steps, rtol=1e-8) == len(cuts) + 1)

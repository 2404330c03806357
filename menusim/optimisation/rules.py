"""Ladders, bundles, prices that move as one, and the cap on the average rise. Each is linear in the prices."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from menusim.core.arrays import Floats
from menusim.core.errors import InputError, Problem
from menusim.core.names import quoted
from menusim.forecast.prices import check_items
from menusim.optimisation.goal import MAX_RULES, PriceGoal
from menusim.study.menu import Menu

MAX_ROWS = 5 * MAX_RULES


@dataclass(frozen=True, eq=False)
class Rule:
    """`weights @ prices <= limit`."""

    weights: Floats
    limit: float
    field: str
    wording: str


def price_rules(menu: Menu, start: Floats, shares: Floats, goal: PriceGoal, margin: float) -> list[Rule]:
    """`shares` are those at the starting prices. One price is below another if it is at least `margin` less."""
    rules = []
    for field, item, dearer, asked_for in _comparisons(menu, goal):
        check_items(menu, [item, *dearer], field)
        if np.isnan(start[[menu.position[name] for name in (item, *dearer)]]).any():
            if not asked_for:
                continue
            raise InputError(Problem("This rule names an item that is off the menu.", field=field))
        weights = _full_price(menu, [item]) - _full_price(menu, dearer)
        if asked_for or weights @ np.nan_to_num(start) <= -margin * (1 - 1e-6):
            rules.append(Rule(weights, -margin, field, f"{quoted(item)} below {' + '.join(map(quoted, dearer))}"))
        if len(rules) > MAX_ROWS:
            raise InputError(Problem(f"The rules may compare at most {MAX_ROWS:,} pairs of prices.", field="ladders"))
    for index, names in enumerate(goal.together):
        for one, other in pairwise(names):
            gap = (np.array(menu.names) == one) - 1.0 * (np.array(menu.names) == other)
            wording = f"{quoted(one)} moving with {quoted(other)}"
            rules += [
                Rule(each, float(each @ np.nan_to_num(start)), f"together.{index}", wording) for each in (gap, -gap)
            ]
    shares = shares * menu.ours
    spent = float(shares @ np.nan_to_num(start))
    if goal.max_average_rise is not None and spent > 0:
        # In units of a typical price, like the other rules, so that one tolerance suits all.
        typical = shares.sum()
        limit = (1 + goal.max_average_rise) * spent / typical
        wording = f"the average rise within {100 * goal.max_average_rise:g}%"
        rules.append(Rule(shares / typical, limit, "max_average_rise", wording))
    return rules


def _comparisons(menu: Menu, goal: PriceGoal) -> Iterator[tuple[str, str, Sequence[str], bool]]:
    for item in menu.items:
        if item.bundle_of:
            yield "bundles", item.name, item.bundle_of, False
    for index, ladder in enumerate(goal.ladders):
        for cheaper, dearer in pairwise(ladder):
            yield f"ladders.{index}", cheaper, [dearer], True
    for index, bundle in enumerate(goal.bundles):
        yield f"bundles.{index}", bundle.item, bundle.parts, True


def _full_price(menu: Menu, names: Sequence[str]) -> Floats:
    """The weights that add up what an order of these items costs."""
    weights = np.zeros(len(menu))
    for name in names:
        weights[menu.lineage(menu.position[name])] = 1.0
    return weights

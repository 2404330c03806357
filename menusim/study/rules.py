"""Answers that break the menu's rules."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from menusim.core.arrays import Bools, Ints
from menusim.study.menu import NO_PARENT, Menu

if TYPE_CHECKING:
    from menusim.study.study import MenuStudy

RuleKind = Literal["not_shown", "requires", "bundle", "min_picks", "max_picks"]


@dataclass(frozen=True, eq=False)
class RuleBreak:
    """One rule, and every task that breaks it."""

    kind: RuleKind
    subject: str  # an item or, for a limit, a section
    other: str | None  # the item that is required, or the bundle's part
    description: str
    tasks: Ints


def rule_breaks(study: MenuStudy) -> list[RuleBreak]:
    """Empty if every order is one that the menu allows."""
    return [
        RuleBreak(kind, subject, other, description, np.flatnonzero(broken))
        for kind, subject, other, description, broken in _rules(study)
        if broken.any()
    ]


def _rules(study: MenuStudy) -> Iterator[tuple[RuleKind, str, str | None, str, Bools]]:
    menu, chosen = study.menu, np.ascontiguousarray(study.tasks.chosen.T)
    not_shown = np.ascontiguousarray(np.isnan(study.tasks.prices).T)
    for index, item in enumerate(menu.items):
        name, ordered = item.name, chosen[index]
        yield "not_shown", name, None, f"'{name}' is chosen but has no price", ordered & not_shown[index]
        if item.requires:
            without = ordered & ~chosen[menu.parents[index]]
            yield "requires", name, item.requires, f"'{name}' is chosen without '{item.requires}'", without
        for part in item.bundle_of:
            both = ordered & chosen[menu.position[part]]
            yield "bundle", name, part, f"'{name}' is chosen together with its part '{part}'", both
    if menu.limits:
        offered = menu.on_offer(study.tasks.prices)
    for limit in menu.limits:
        section, picks = limit.section, menu.picks(limit.section)
        taken = chosen[picks].sum(axis=0)
        if limit.maximum is not None:
            yield "max_picks", section, None, f"'{section}' has more picks than {limit.maximum}", taken > limit.maximum
        too_few = taken < np.minimum(limit.minimum, offered[:, picks].sum(axis=1))
        if (parent := menu.shared_parent(section)) != NO_PARENT:
            too_few &= chosen[parent]
        yield "min_picks", section, None, f"'{section}' has fewer picks than {limit.minimum}", too_few


def broken_tasks(study: MenuStudy, breaks: Sequence[RuleBreak]) -> Bools:
    broken = np.zeros(len(study.tasks), dtype=bool)
    for each in breaks:
        broken[each.tasks] = True
    return broken


def without_rules(menu: Menu, breaks: Sequence[RuleBreak]) -> Menu:
    """The menu without the rules that were broken."""
    broken = {(each.kind, each.subject, each.other) for each in breaks}
    items = tuple(
        replace(
            item,
            requires=None if ("requires", item.name, item.requires) in broken else item.requires,
            bundle_of=tuple(part for part in item.bundle_of if ("bundle", item.name, part) not in broken),
        )
        for item in menu.items
    )
    limits = (
        replace(
            limit,
            minimum=0 if ("min_picks", limit.section, None) in broken else limit.minimum,
            maximum=None if ("max_picks", limit.section, None) in broken else limit.maximum,
        )
        for limit in menu.limits
    )
    return Menu(items, tuple(limit for limit in limits if limit.minimum or limit.maximum is not None))

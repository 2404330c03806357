"""Answers that break the menu's rules."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from menusim.core.arrays import Bools, Counts, Floats, Ints
from menusim.study.menu import JOINER, Item, Menu

if TYPE_CHECKING:
    from menusim.study.study import MenuStudy

# A combination that should have been ordered this often, and never was, was not on offer.
EXPECTED_ORDERS = 5

RuleKind = Literal["not_shown", "requires", "excludes", "bundle", "max_quantity", "min_picks", "max_picks"]


@dataclass(frozen=True, eq=False)
class RuleBreak:
    """One rule, and every task that breaks it."""

    kind: RuleKind
    subject: str  # an item or, for a limit, a section
    other: str | None  # what is required or excluded, or the bundle's part
    description: str
    tasks: Ints


def rule_breaks(study: MenuStudy) -> list[RuleBreak]:
    """Empty if every order is one that the menu allows."""
    return [
        RuleBreak(kind, subject, other, description, np.flatnonzero(broken))
        for kind, subject, other, description, broken in _rules(study.menu, study.tasks.prices, study.tasks.chosen)
        if broken.any()
    ]


def keeps_rules(menu: Menu, prices: Floats, chosen: Counts) -> Bools:
    """[order]: whether the menu allows each of `chosen` [order, item]. `prices` is that shape too, or [item]."""
    kept = np.ones(len(chosen), dtype=bool)
    for *_, broken in _rules(menu, np.broadcast_to(prices, chosen.shape), chosen):
        kept &= ~broken
    return kept


def _rules(menu: Menu, prices: Floats, units: Counts) -> Iterator[tuple[RuleKind, str, str | None, str, Bools]]:
    chosen, not_shown = np.ascontiguousarray(units.T, dtype=bool), np.ascontiguousarray(np.isnan(prices).T)
    for index, item in enumerate(menu.items):
        name, ordered = item.name, chosen[index]
        yield "not_shown", name, None, f"'{name}' is chosen but has no price", ordered & not_shown[index]
        if units.dtype != bool:
            most = item.max_quantity
            yield "max_quantity", name, None, f"More than {most} of '{name}' are chosen", units[:, index] > most
        if options := list(menu.required[index]):
            wanted = " or ".join(f"'{each}'" for each in menu.requirement(item))
            without = ordered & ~chosen[options].any(axis=0)
            yield "requires", name, item.requires, f"'{name}' is chosen without {wanted}", without
        for other in item.excludes:
            both = ordered & chosen[[at for at in menu.named([other]) if at != index]].any(axis=0)
            yield "excludes", name, other, f"'{name}' is chosen together with '{other}'", both
        for part in (part for part in item.bundle_of if part not in (*item.beside, *item.excludes)):
            both = ordered & chosen[menu.position[part]]
            yield "bundle", name, part, f"'{name}' is chosen together with its part '{part}'", both
    if menu.limits:
        offered = menu.on_offer(prices)
    for limit in menu.limits:
        section, picks = limit.section, menu.picks(limit.section)
        taken = chosen[picks].sum(axis=0)
        if limit.maximum is not None:
            yield "max_picks", section, None, f"'{section}' has more picks than {limit.maximum}", taken > limit.maximum
        too_few = taken < np.minimum(limit.minimum, offered[:, picks].sum(axis=1))
        if shared := list(menu.shared_requirement(section)):
            too_few &= chosen[shared].any(axis=0)
        yield "min_picks", section, None, f"'{section}' has fewer picks than {limit.minimum}", too_few


def with_parts_beside(menu: Menu, ordered: Bools) -> Menu:
    """The menu that lets each bundle be ordered with those of its parts that these orders, [order, item], hold it with.

    A part that the bundle `excludes` stays forbidden.
    """

    def settled(at: int, item: Item) -> Item:
        if not item.bundle_of:
            return item
        together = np.asarray(ordered[ordered[:, at]].any(axis=0))
        together[menu.named(item.excludes)] = False
        beside = tuple(part for part in item.bundle_of if part in item.beside or together[menu.position[part]])
        return replace(item, beside=beside)

    return replace(menu, items=tuple(settled(at, item) for at, item in enumerate(menu.items)))


def without_idle_rivals(menu: Menu, ordered: Bools) -> Menu:
    """An item of ours that requires a section no longer accepts its rivals, if these orders never let one stand in.

    A rival's plan often shares a section with ours only so that one pick limit covers them all.
    """

    def settled(item: Item, options: tuple[int, ...], holds: Bools) -> Item:
        ours = [at for at in options if menu.ours[at]]
        names_a_rival = any(
            name in menu.position and not menu.ours[menu.position[name]] for name in menu.requirement(item)
        )
        if not item.ours or len(ours) in (0, len(options)) or names_a_rival:
            return item
        with_ours = ordered[:, ours].any(axis=1)
        with_rivals = ordered[:, list(options)].any(axis=1) & ~with_ours
        expected = with_rivals.sum() * (holds & with_ours).sum() / max(with_ours.sum(), 1)
        if (holds & with_rivals).any() or expected < EXPECTED_ORDERS:
            return item
        return replace(item, requires=JOINER.join(menu.names[at] for at in ours))

    return replace(menu, items=tuple(map(settled, menu.items, menu.required, ordered.T))) if menu.has_rivals else menu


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
            excludes=tuple(other for other in item.excludes if ("excludes", item.name, other) not in broken),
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
    return replace(
        menu, items=items, limits=tuple(limit for limit in limits if limit.minimum or limit.maximum is not None)
    )

"""A menu spec with its names resolved, and the refusal of one that no design can satisfy."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from menusim.core.arrays import Bools, Floats, Ints
from menusim.core.errors import refusal
from menusim.core.names import name_key, position_of, quoted
from menusim.core.wording import counted
from menusim.design.feasibility import check_total
from menusim.design.menus.bundles import cheaper_bundles
from menusim.design.menus.features import FeaturePlan, check_features, items_named, plan_features
from menusim.design.plan import refuse_repeats
from menusim.design.spec import MAX_TASKS, ItemSpec, MenuSpec
from menusim.study.discount_file import discount_faults
from menusim.study.menu import JOINER, Discount, Item, Menu, PickLimit
from menusim.study.menu_checks import menu_faults
from menusim.study.references import names_in, spellings

USUAL_STEP = 0.1
HOLDOUTS = 3
MAX_PRICES = 2_000_000
MAX_LEVELS_IN_ALL = 4000


@dataclass(frozen=True, eq=False)
class MenuPlan:
    spec: MenuSpec
    menu: Menu  # every item has its price levels, from low to high
    cheaper: Bools  # [item, other]: a ladder puts the item below the other, directly or not
    availability: list[tuple[Ints, float]]  # items that are shown or left out together, and how often they are shown
    features: FeaturePlan

    @property
    def task_count(self) -> int:
        return self.spec.tasks * self.spec.versions

    @cached_property
    def level_counts(self) -> Ints:
        return np.array([len(item.price_levels) for item in self.menu.items])

    @cached_property
    def prices(self) -> Floats:
        """[item, level], padded with the highest."""
        most = self.level_counts.max()
        return np.array([(item.price_levels + item.price_levels[-1:] * most)[:most] for item in self.menu.items])

    @property
    def holdout_prices(self) -> Floats:
        """[task, item]: all low, at base and high."""
        return np.array([self.prices[:, 0], self.menu.base_prices, self.prices[:, -1]])[: HOLDOUTS * self.spec.holdouts]

    def with_savings(self, prices: Floats) -> Floats:
        """[task, item]: the nearest prices at which every bundle saves, unless the spec lets them be."""
        if self.spec.bundles_save and self.breaks_ladder(prices := cheaper_bundles(self.menu, prices)).any():
            message = "The bundles cannot always cost less than their parts and keep the ladders too."
            raise refusal(f"{message} Lower the bundles' prices, or remove a ladder.", "ladders")
        return prices

    def breaks_ladder(self, prices: Floats) -> Bools:
        """[task], from prices [task, item]."""
        broken = np.zeros(len(prices), dtype=bool)
        for item in np.flatnonzero(self.cheaper.any(axis=1)):
            broken |= (prices[:, [item]] >= prices[:, self.cheaper[item]]).any(axis=1)
        return broken


def make_menu_plan(spec: MenuSpec) -> MenuPlan:
    features = plan_features(spec, _menu(spec))
    menu = features.menu
    cheaper = np.zeros((len(menu), len(menu)), dtype=bool)
    for ladder in spec.ladders:
        steps = [position_of(name, menu.names, "on the menu", "ladders") for name in ladder]
        cheaper[steps[:-1], steps[1:]] = True
    for middle in np.flatnonzero(cheaper.any(axis=0)):
        cheaper[cheaper[:, middle]] |= cheaper[middle]
    availability = [(items_named(menu, name, "availability"), share) for name, share in spec.availability.items()]
    return MenuPlan(spec, menu, cheaper, availability, features)


def _menu(spec: MenuSpec) -> Menu:
    names = [each.item for each in spec.items]
    refuse_repeats(names, "{} is on the menu twice. Remove or rename one.", "items")
    sections = spellings((), (each.section for each in reversed(spec.items)))
    known, limits = spellings(names, sections.values()), dict[str, PickLimit]()

    def listed(texts: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for text in texts for name in names_in(text, known)))

    items = []
    for each in spec.items:
        section = sections[name_key(each.section)]
        items.append(
            Item(
                each.item,
                section,
                each.base_price,
                _price_levels(each),
                each.cost,
                requires=JOINER.join(listed([each.requires or ""])) or None,
                bundle_of=listed(each.bundle_of),
                max_quantity=each.max_quantity,
                ours=each.ours,
                excludes=listed(each.excludes),
            )
        )
        limit = PickLimit(section, each.min_picks, each.max_picks)
        if limit != PickLimit(section) and limits.setdefault(section, limit) != limit:
            raise refusal(f"The items of {quoted(section)} give it different limits. Give them on one item.", "items")
    discounts = tuple(
        Discount(each.discount, listed(each.items), each.at_least, each.percent, each.amount, listed(each.off))
        for each in spec.discounts
    )
    menu = Menu(tuple(items), tuple(limits.values()), discounts=discounts)
    for fault in menu_faults(menu)[:1]:
        raise refusal(fault.message, "items")
    for fault in discount_faults(menu, discounts)[:1]:
        raise refusal(f"{quoted(discounts[fault.item].name)}: {fault.message}", "discounts")
    return menu


def _price_levels(item: ItemSpec) -> tuple[float, ...]:
    if item.price_levels or not item.base_price:
        return tuple(sorted(set(item.price_levels or [0.0])))
    decimals = max(2, -math.floor(math.log10(max(USUAL_STEP * item.base_price, 1e-9))))
    step = round(USUAL_STEP * item.base_price, decimals)
    return tuple(sorted({round(item.base_price - step, 9), item.base_price, round(item.base_price + step, 9)}))


def check_menu_plan(plan: MenuPlan) -> None:
    spec = plan.spec
    most = min(MAX_TASKS, MAX_PRICES // (len(plan.menu) * (1 + len(plan.menu.features))))
    check_total(spec.tasks + HOLDOUTS * spec.holdouts, spec.versions, most)
    value_counts = [len(plan.features.tested[item][at]) for at, item in plan.features.varied]
    if (levels := plan.level_counts.sum() + sum(value_counts)) > MAX_LEVELS_IN_ALL:
        message = f"The menu has {levels:,} prices and values to test, and the limit is {MAX_LEVELS_IN_ALL:,}."
        raise refusal(f"{message} Test fewer.", "items")
    varying = int((plan.level_counts > 1).sum())
    if not varying:
        raise refusal("No price can vary. Give at least one item two price levels.", "items")
    _check_ladders(plan)
    _check_bundles(plan)
    check_features(plan.features, plan.with_savings(plan.holdout_prices))
    shares = np.ones(len(plan.menu))
    for items, share in plan.availability:
        shares[items] *= share
    shown = np.array([shares[plan.menu.lineage(item)].prod() for item in range(len(shares))])
    fewest = max(varying + sum(value_counts) - len(value_counts) + 1, math.ceil((plan.level_counts / shown).max()))
    if plan.task_count < fewest:
        raise refusal(
            f"{counted(plan.task_count, 'task')} cannot show every level and separate the effects of "
            f"{counted(varying, 'price')}{' and the features' * bool(value_counts)}. "
            f"Use at least {math.ceil(fewest / spec.tasks):,} versions, or "
            f"{math.ceil(fewest / spec.versions):,} tasks.",
            "versions",
        )


def _check_ladders(plan: MenuPlan) -> None:
    """Levels can be used equally often if, and only if, the ladder holds between prices of equal rank."""
    items = plan.menu.items
    for item in np.flatnonzero(plan.cheaper.diagonal())[:1]:
        raise refusal(f"The ladders put {quoted(items[item].name)} below itself. Remove one of its steps.", "ladders")
    for low, high in ((items[first], items[second]) for first, second in np.argwhere(plan.cheaper)):
        few, many = len(low.price_levels), len(high.price_levels)
        pairs = [(low.price_levels[((at + 1) * few - 1) // many], price) for at, price in enumerate(high.price_levels)]
        for below, above in pairs + [(low.base_price, high.base_price)] * plan.spec.holdouts:
            if below >= above:
                raise refusal(
                    f"{quoted(low.name)} cannot always cost less than {quoted(high.name)} with every price in equal "
                    f"use. Lower its price of {below:g} to under {above:g}, or raise that one.",
                    "ladders",
                )


def _check_bundles(plan: MenuPlan) -> None:
    """A design starts from prices of equal rank, and ends with its holdouts."""
    ranks = np.unique(np.concatenate([np.arange(count) / count for count in set(plan.level_counts)])) + 1e-9
    starts = plan.prices[np.arange(len(plan.menu)), (ranks[:, None] * plan.level_counts).astype(np.intp)]
    plan.with_savings(np.vstack([starts, plan.holdout_prices]))

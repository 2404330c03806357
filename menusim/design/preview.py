"""A version's tasks as a respondent meets them, and a menu's rules as a page applies them."""

from collections.abc import Iterable

import numpy as np
from pydantic import BaseModel, Field

from menusim.core.errors import InputError, Problem
from menusim.design.designs import Design, MenuDesign
from menusim.design.menus.features import value_text
from menusim.study.attributes import ABSENT
from menusim.study.menu import Discount, Menu


class ShownItem(BaseModel):
    item: str
    section: str
    price: float
    requires: str | None
    features: dict[str, str] = {}


class DesignTask(BaseModel):
    task: int
    holdout: bool
    attributes: list[str] = Field([], description="Those that the task shows")
    profiles: list[list[str | None]] = Field([], description="Each profile's level of those attributes")
    none_option: bool = False
    offers: list[ShownItem] = Field([], description="The items that a menu task shows")


def tasks_of_version(design: Design, version: int) -> list[DesignTask]:
    questionnaire = design.questionnaire
    if not 1 <= version <= questionnaire.version_count:
        raise InputError(Problem(f"Choose a version from 1 to {questionnaire.version_count}.", field="version"))
    views = []
    for number, task in enumerate(questionnaire.rows_of(version), 1):
        views.append(view := DesignTask(task=number, holdout=bool(questionnaire.holdout[task])))
        if isinstance(design, MenuDesign):
            view.offers = _offers(design, task)
            continue
        levels = design.levels[task, design.shown[task]]
        shown = {at: each for at, each in enumerate(design.coding.attributes) if (levels[:, at] != ABSENT).any()}
        view.attributes, view.none_option = [each.name for each in shown.values()], design.coding.none_option
        view.profiles = [[(*each.levels, None)[profile[at]] for at, each in shown.items()] for profile in levels]
    return views


def _offers(design: MenuDesign, task: int) -> list[ShownItem]:
    menu, prices, offers = design.menu, design.prices[task].tolist(), []
    for at in np.flatnonzero(menu.on_offer(design.prices[task])).tolist():
        item, codes = menu.items[at], () if design.features is None else design.features[task, :, at]
        pairs = zip(menu.features, codes, strict=True)
        texts = {each.name: value_text(each, code) for each, code in pairs if not np.isnan(code)}
        offers.append(
            ShownItem(item=item.name, section=item.section, price=prices[at], requires=item.requires, features=texts)
        )
    return offers


class ItemRules(BaseModel):
    item: str
    most: int
    needs_one_of: list[str]
    never_with: list[str]
    # These are as the menu has them, and may name sections.
    requires: tuple[str, ...]
    excludes: tuple[str, ...]
    bundle_of: tuple[str, ...]


class SectionRules(BaseModel):
    section: str
    picks: list[str]
    minimum: int
    maximum: int | None
    binds_with_one_of: list[str]


class DiscountRules(BaseModel):
    discount: Discount
    counted: list[str]
    reduced: list[str]


class MenuRules(BaseModel):
    """With every name resolved to items."""

    items: list[ItemRules]
    sections: list[SectionRules]
    discounts: list[DiscountRules]


def menu_rules(menu: Menu) -> MenuRules:
    def names(positions: Iterable[int]) -> list[str]:
        return [menu.names[at] for at in positions]

    items = [
        ItemRules(
            item=item.name,
            most=item.max_quantity,
            needs_one_of=names(options),
            never_with=[],
            requires=menu.requirement(item),
            excludes=item.excludes,
            bundle_of=item.bundle_of,
        )
        for item, options in zip(menu.items, menu.required, strict=True)
    ]
    for first, second in menu.exclusions:
        items[first].never_with.append(menu.names[second])
        items[second].never_with.append(menu.names[first])
    sections = [
        SectionRules(
            **vars(limit),
            picks=names(menu.picks(limit.section)),
            binds_with_one_of=names(menu.shared_requirement(limit.section)),
        )
        for limit in menu.limits
    ]
    discounts = [
        DiscountRules(
            discount=each,
            counted=names(np.flatnonzero(menu.among(each.items))),
            reduced=names(np.flatnonzero(menu.among(each.off))),
        )
        for each in menu.discounts
    ]
    return MenuRules(items=items, sections=sections, discounts=discounts)

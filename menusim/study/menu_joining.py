"""Puts two waves of a menu study on one menu."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from menusim.core.arrays import Bools
from menusim.core.errors import InputError
from menusim.core.names import name_key, quoted, respelled
from menusim.core.wording import listed
from menusim.study.menu import MAX_ITEMS, Item, Menu
from menusim.study.menu_checks import menu_faults
from menusim.study.study import MenuStudy


def aligned(earlier: MenuStudy, later: MenuStudy) -> tuple[MenuStudy, MenuStudy]:
    known, given = earlier.menu, _respelled(later.menu, earlier.menu)
    if known.position.keys().isdisjoint(given.names):
        raise InputError("The wave has none of the study's items. Use the study's names, or import a new study.")
    menu = Menu(
        (*known.items, *(item for item in given.items if item.name not in known.position)),
        (*known.limits, *(limit for limit in given.limits if limit.section not in known.sections)),
    )
    if len(menu) > MAX_ITEMS:
        raise InputError(f"With the wave's items, the menu has more than {MAX_ITEMS:,}. Import a new study.")
    if faults := menu_faults(menu):
        raise InputError(f"The wave's menu does not fit the study's. {faults[0].message}")
    return _on_menu(earlier, menu), _on_menu(replace(later, menu=given), menu)


def without_offers_of(gone: MenuStudy, rest: MenuStudy) -> MenuStudy:
    return _without_items(rest, _is_shown(gone) & ~_is_shown(rest))


def offers_shown(study: MenuStudy) -> list[str]:
    return [study.menu.names[item] for item in np.flatnonzero(_is_shown(study))]


def differences(earlier: MenuStudy, later: MenuStudy) -> Iterator[str]:
    before, after = earlier.tasks.prices, later.tasks.prices
    is_outside = (np.fmin.reduce(after) < np.fmin.reduce(before)) | (np.fmax.reduce(after) > np.fmax.reduce(before))
    if names := [quoted(earlier.menu.names[item]) for item in np.flatnonzero(is_outside)]:
        yield f"This wave has prices outside the study's for {listed(names)}. The study keeps its base prices."


def _respelled(menu: Menu, known: Menu) -> Menu:
    names = dict(zip(menu.names, respelled(menu.names, known.names, name_key), strict=True))
    sections = dict(zip(menu.sections, respelled(menu.sections, known.sections, name_key), strict=True))

    def renamed(item: Item) -> Item:
        rules: dict[str, Any] = {
            "requires": item.requires and names[item.requires],
            "bundle_of": tuple(names[part] for part in item.bundle_of),
        }
        return replace(item, name=names[item.name], section=sections[item.section], **rules)

    limits = (replace(limit, section=sections[limit.section]) for limit in menu.limits)
    return Menu(tuple(map(renamed, menu.items)), tuple(limits))


def _on_menu(study: MenuStudy, menu: Menu) -> MenuStudy:
    """An item that the study lacks was not shown."""
    if menu.names == study.menu.names:
        return replace(study, menu=menu)
    columns, widths = [study.menu.position.get(name, -1) for name in menu.names], ((0, 0), (0, 1))
    prices = np.pad(study.tasks.prices, widths, constant_values=np.nan).take(columns, axis=1)
    chosen = np.pad(study.tasks.chosen, widths).take(columns, axis=1)
    return replace(study, menu=menu, tasks=replace(study.tasks, prices=prices, chosen=chosen))


def _is_shown(study: MenuStudy) -> Bools:
    return np.asarray(~np.isnan(study.tasks.prices).all(axis=0))


def _without_items(study: MenuStudy, unwanted: Bools) -> MenuStudy:
    """An item stays if the rule of one that stays names it."""
    menu = study.menu
    kept = [item for item, goes in zip(menu.items, unwanted, strict=True) if not goes]
    if any(unwanted[menu.position[name]] for item in kept for name in _named_by(item)):
        named = {name for item in kept for name in _named_by(item)}
        return _without_items(study, unwanted & ~np.isin(menu.names, list(named)))
    sections = {item.section for item in kept}
    return _on_menu(study, Menu(tuple(kept), tuple(limit for limit in menu.limits if limit.section in sections)))


def _named_by(item: Item) -> tuple[str, ...]:
    return (*item.bundle_of, item.requires) if item.requires else item.bundle_of

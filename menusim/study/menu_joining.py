"""Puts two waves of a menu study on one menu."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from menusim.core.arrays import Bools, Floats
from menusim.core.errors import InputError
from menusim.core.names import level_key, name_key, quoted, respelled
from menusim.core.wording import listed
from menusim.study.menu import JOINER, MAX_ITEMS, Feature, Item, Menu
from menusim.study.menu_checks import menu_faults
from menusim.study.study import MenuStudy


def aligned(earlier: MenuStudy, later: MenuStudy) -> tuple[MenuStudy, MenuStudy]:
    known, given = earlier.menu, _respelled(later.menu, earlier.menu)
    if known.position.keys().isdisjoint(given.names):
        raise InputError("The wave has none of the study's items. Use the study's names, or import a new study.")
    later_items = {item.name: item for item in given.items}
    menu = Menu(
        (
            *(_widened(item, later_items.get(item.name, item)) for item in known.items),
            *(item for item in given.items if item.name not in known.position),
        ),
        (*known.limits, *(limit for limit in given.limits if limit.section not in known.sections)),
        _joined_features(known, given),
        known.discounts or given.discounts,
    )
    if given.discounts and given.discounts != menu.discounts:
        raise InputError("The wave's discounts differ from the study's. Leave out the file, or import a new study.")
    if len(menu) > MAX_ITEMS:
        raise InputError(f"With the wave's items, the menu has more than {MAX_ITEMS:,}. Import a new study.")
    if faults := menu_faults(menu):
        raise InputError(f"The wave's menu does not fit the study's. {faults[0].message}")
    return _on_menu(earlier, menu), _on_menu(replace(later, menu=given), menu)


def _widened(item: Item, later: Item) -> Item:
    """The item with what a later wave allows of it besides."""
    beside = tuple(part for part in item.bundle_of if part in (*item.beside, *later.beside))
    most = max(item.max_quantity, later.max_quantity)
    return replace(item, max_quantity=most, beside=beside, features=later.features | item.features)


def _joined_features(known: Menu, given: Menu) -> tuple[Feature, ...]:
    features = {each.name: each for each in known.features}
    for later in given.features:
        first = features.get(later.name, later)
        if bool(first.levels) != bool(later.levels):
            raise InputError(f"{quoted(later.name)} is a number in one wave and text in the other. Write it alike.")
        ends = (*(first.span or ()), *(later.span or ()))
        levels = tuple(dict.fromkeys((*first.levels, *later.levels)))
        features[later.name] = Feature(later.name, levels, (min(ends), max(ends)) if ends else None)
    return tuple(features.values())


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

    features = {
        each.name: _respelled_feature(each, name, known)
        for each, name in zip(menu.features, _spelled(menu.features, known.features), strict=True)
    }

    def spelled(group: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(names.get(name) or sections[name] for name in group)

    def renamed(item: Item) -> Item:
        rules: dict[str, Any] = {field: spelled(getattr(item, field)) for field in ("bundle_of", "excludes", "beside")}
        rules["requires"] = JOINER.join(spelled(menu.requirement(item))) or None
        rules["features"] = {
            features[each.name].name: features[each.name].value(each.code(item.features[each.name]))
            for each in menu.features
            if each.name in item.features
        }
        return replace(item, name=names[item.name], section=sections[item.section], **rules)

    limits = (replace(limit, section=sections[limit.section]) for limit in menu.limits)
    discounts = (replace(each, items=spelled(each.items), off=spelled(each.off)) for each in menu.discounts)
    return Menu(tuple(map(renamed, menu.items)), tuple(limits), tuple(features.values()), tuple(discounts))


def _spelled(features: tuple[Feature, ...], known: tuple[Feature, ...]) -> tuple[str, ...]:
    return respelled([each.name for each in features], [each.name for each in known], name_key)


def _respelled_feature(feature: Feature, name: str, known: Menu) -> Feature:
    levels = next((each.levels for each in known.features if each.name == name), ())
    return replace(feature, name=name, levels=respelled(feature.levels, levels, level_key))


def _on_menu(study: MenuStudy, menu: Menu) -> MenuStudy:
    """An item that the study lacks was not shown, and a feature that it lacks had its base values."""
    prices, chosen = study.tasks.prices, study.tasks.chosen
    columns, widths = [study.menu.position.get(name, -1) for name in menu.names], ((0, 0), (0, 1))
    if menu.names != study.menu.names:
        prices = np.pad(prices, widths, constant_values=np.nan).take(columns, axis=1)
        chosen = np.pad(chosen, widths).take(columns, axis=1)
    chosen = chosen.astype(np.uint8 if menu.has_quantities else bool, copy=False)
    features = _features_on(study, menu, columns) if menu.features else None
    return replace(study, menu=menu, tasks=replace(study.tasks, prices=prices, chosen=chosen, features=features))


def _features_on(study: MenuStudy, menu: Menu, columns: list[int]) -> Floats:
    values = np.full((len(study.tasks), len(menu.features), len(menu)), np.nan)
    position = {each.name: at for at, each in enumerate(menu.features)}
    for at, own in enumerate(study.menu.features):
        assert study.tasks.features is not None
        shown = np.pad(study.tasks.features[:, at], ((0, 0), (0, 1)), constant_values=np.nan).take(columns, axis=1)
        if own.levels:
            codes = np.array([*map(menu.features[position[own.name]].code, own.levels), np.nan])
            shown = codes[np.nan_to_num(shown, nan=-1).astype(int)]
        values[:, position[own.name]] = shown
    return np.where(np.isnan(values), menu.base_features, values)


def _is_shown(study: MenuStudy) -> Bools:
    return np.asarray(~np.isnan(study.tasks.prices).all(axis=0))


def _without_items(study: MenuStudy, unwanted: Bools) -> MenuStudy:
    """An item stays if a discount, or the rule of one that stays, names it."""
    menu = study.menu
    kept = [item for item, goes in zip(menu.items, unwanted, strict=True) if not goes]
    names = [name for item in kept for name in (*item.bundle_of, *item.excludes, *menu.requirement(item))]
    names += [name for each in menu.discounts for name in (*each.items, *each.off)]
    if (named := unwanted & menu.among(tuple(names)) & bool(names)).any():
        return _without_items(study, unwanted & ~named)
    sections = {item.section for item in kept}
    limits = tuple(limit for limit in menu.limits if limit.section in sections)
    return _on_menu(study, replace(menu, items=tuple(kept), limits=limits))

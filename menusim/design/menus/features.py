"""The features that a menu design varies: their values for each item, and the combinations that it prohibits."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from menusim.core.arrays import Bools, Floats, Ints
from menusim.core.errors import InputError, refusal
from menusim.core.names import header_key, name_key, position_of, quoted
from menusim.core.numbers import parse_number
from menusim.design.plan import refuse_repeats
from menusim.design.spec import MenuSpec
from menusim.study.menu import Feature, Menu, Prohibition
from menusim.study.menu_file import is_menu_column
from menusim.tables.sources import cell_text

ITEM, PRICE = "item", "price"
MAX_FORMS = 4096
# The columns of a design file and of responses.
RESERVED = ("version", "level", "respondent", "task", "sample", "holdout_task", "weight", "seconds", "chosen", PRICE)
_NUMBER = re.compile(r"-?\d{1,12}(\.\d{1,9})?")


@dataclass(frozen=True, eq=False)
class CodedProhibition:
    items: Ints
    prices: list[float] | None  # None for any
    codes: dict[int, list[float]]  # by feature


@dataclass(frozen=True, eq=False)
class FeaturePlan:
    menu: Menu
    tested: list[list[tuple[float, ...]]]  # [item][feature]: codes. Only the base value, maybe NaN, if it is fixed
    prohibitions: list[CodedProhibition]

    @cached_property
    def varied(self) -> list[tuple[int, int]]:
        """Each feature and item with several values."""
        return [(at, item) for item, own in enumerate(self.tested) for at, codes in enumerate(own) if len(codes) > 1]

    def forms(self, item: int) -> Floats:
        """[form, feature]: every combination of the item's values."""
        return np.array(list(product(*self.tested[item])), dtype=float)

    def prohibited(self, item: int, prices: Floats, codes: Floats) -> Bools:
        """For prices [...] and codes [..., feature], which broadcast."""
        found = np.zeros(np.broadcast_shapes(prices.shape, codes.shape[:-1]), dtype=bool)
        for each in (each for each in self.prohibitions if item in each.items):
            matches = ~np.isnan(prices) if each.prices is None else np.isin(prices, each.prices)
            for feature, banned in each.codes.items():
                matches = matches & np.isin(codes[..., feature], banned)
            found |= matches
        return found


def items_named(menu: Menu, name: str, field: str) -> Ints:
    """An item, or the items of a section. An item takes a name that both have."""
    at = position_of(name, menu.names + menu.sections, "an item or a section", field)
    return np.array([at]) if at < len(menu) else np.flatnonzero(menu.section_index == at - len(menu))


def feature_column(menu: Menu, feature: int, item: int) -> str:
    return f"{menu.features[feature].name}_{menu.names[item]}"


def plan_features(spec: MenuSpec, menu: Menu) -> FeaturePlan:
    """Its menu has the spec's features. The menu file's other columns are left behind."""
    refuse_repeats(spec.features, "Two features are named {}. Rename one.", "features")
    features, bases, tested = [], [], []
    for name, wanted in spec.features.items():
        if header_key(name) in map(header_key, RESERVED) or is_menu_column(name):
            raise refusal(f"{quoted(name)} names a column of the files. Rename the feature.", "features")
        cells = [
            {name_key(key): cell for key, cell in each.features.items()}.get(name_key(name)) for each in spec.items
        ]
        given = [None if cell is None else cell_text(cell) for cell in cells]
        texts = _texts_of_items(menu, name, wanted, given)
        base = [text or next(iter(own), None) for text, own in zip(given, texts, strict=True)]
        features.append(feature := _feature(name, [*(text for own in texts for text in own), *filter(None, base)]))
        bases.append([np.nan if text is None else code_of(feature, text, "features") for text in base])
        tested.append([tuple(dict.fromkeys(code_of(feature, text, "features") for text in own)) for own in texts])
        for item, own in enumerate(tested[-1]):
            if feature.levels and own and bases[-1][item] not in own:
                message = f"The base {name} of {quoted(menu.names[item])} is {quoted(base[item] or '')}."
                raise refusal(f"{message} Add it to the values to test, or change it in the menu.", "features")
    items = []
    for at, plain in enumerate(menu.items):
        values = {each.name: each.value(base[at]) for each, base in zip(features, bases, strict=True)}
        items.append(replace(plain, features={name: value for name, value in values.items() if value is not None}))
    menu = replace(menu, items=tuple(items), features=tuple(features))
    by_item = [[own[at] or (base[at],) for own, base in zip(tested, bases, strict=True)] for at in range(len(menu))]
    prohibitions = [_prohibition(menu, each) for each in spec.prohibitions]
    return FeaturePlan(_with_prohibitions(menu, prohibitions), by_item, prohibitions)


def _with_prohibitions(menu: Menu, prohibitions: list[CodedProhibition]) -> Menu:
    """So that a study of the design knows them."""
    items = list(menu.items)
    for each in prohibitions:
        values = {menu.features[at].name: tuple(map(menu.features[at].level, own)) for at, own in each.codes.items()}
        stated = Prohibition(values, tuple(each.prices or ()))
        for at in (at for at in np.unique(each.items) if values.keys() <= items[at].features.keys()):
            items[at] = replace(items[at], prohibitions=(*items[at].prohibitions, stated))
    return replace(menu, items=tuple(items))


def _texts_of_items(
    menu: Menu, name: str, wanted: Sequence[str] | dict[str, tuple[str, ...]], bases: list[str | None]
) -> list[Sequence[str]]:
    if not isinstance(wanted, dict):
        if not any(bases):
            message = (
                f"No item has a value of {quoted(name)}. Give the menu that column, or name the items that have it."
            )
            raise refusal(message, "features")
        return [wanted if base else () for base in bases]
    texts: list[Sequence[str]] = [()] * len(menu)
    groups = [(items_named(menu, key, "features"), own) for key, own in wanted.items()]
    # An item's own values replace its section's.
    for items, own in sorted(groups, key=lambda group: -len(group[0])):
        for item in items:
            texts[item] = own
    return texts


def _feature(name: str, texts: list[str]) -> Feature:
    if all(map(_NUMBER.fullmatch, texts)):
        return Feature(name, span=(min(map(float, texts)), max(map(float, texts))))
    spellings: dict[str, str] = {}
    for text in texts:
        spellings.setdefault(name_key(text), text)
    return Feature(name, tuple(spellings.values()))


def code_of(feature: Feature, text: str, field: str) -> float:
    if feature.levels:
        return float(position_of(text, feature.levels, f"a value of {quoted(feature.name)}", field))
    return _number(text, field)


def value_text(feature: Feature, code: float) -> str:
    return feature.levels[int(code)] if feature.levels else cell_text(float(code))


def _number(text: str, field: str) -> float:
    try:
        return float(text) if _NUMBER.fullmatch(text) else parse_number(text)
    except InputError as error:
        raise refusal(str(error), field) from error


def _prohibition(menu: Menu, stated: dict[str, tuple[str, ...]]) -> CodedProhibition:
    field, items, prices, codes = "prohibitions", np.arange(len(menu)), None, {}
    names = [*(each.name for each in menu.features), ITEM, PRICE]
    for key, texts in stated.items():
        at = position_of(key, names, "a feature, 'item' or 'price'", field)
        if names[at] == ITEM:
            items = np.concatenate([items_named(menu, text, field) for text in texts])
        elif names[at] == PRICE:
            prices = [_number(text, field) for text in texts]
        else:
            codes[at] = [code_of(menu.features[at], text, field) for text in texts]
    if not codes or len(codes) + (prices is not None) < 2:
        raise refusal("A prohibition joins a feature's value with another feature's, or with a price.", field)
    return CodedProhibition(items, prices, codes)


def check_features(plan: FeaturePlan, holdout_prices: Floats) -> None:
    """Every price needs a form, every value a place, and every prohibition something to prohibit."""
    menu, field = plan.menu, "prohibitions"
    for at in sorted(set(range(len(menu.features))) - {at for at, _ in plan.varied}):
        raise refusal(f"{quoted(menu.features[at].name)} never varies. Give an item two values of it.", "features")
    for item, own in enumerate(plan.tested if menu.features else ()):
        name = quoted(menu.names[item])
        if (count := math.prod(map(len, own))) > MAX_FORMS:
            message = f"The features of {name} have {count:,} combinations, and the limit is {MAX_FORMS:,}."
            raise refusal(f"{message} Test fewer values.", "features")
        levels, forms = menu.items[item].price_levels, plan.forms(item)
        prices = np.r_[levels, holdout_prices[:, item]]
        allowed = ~plan.prohibited(item, prices[:, None], forms)
        for price in prices[~allowed.any(axis=1)]:
            raise refusal(f"The prohibitions leave no form of {name} at {price:g}. Remove one, or that price.", field)
        shown = forms[allowed[: len(levels)].any(axis=0)]
        for at in (at for at, varied in plan.varied if varied == item):
            for code in np.setdiff1d(own[at], shown[:, at]):
                value = quoted(value_text(menu.features[at], code))
                raise refusal(f"The prohibitions never let {name} have {value}. Remove one, or that value.", field)
    for number, each in enumerate(plan.prohibitions, 1):
        alone = replace(plan, prohibitions=[each])
        prices_of = (np.array(menu.items[item].price_levels)[:, None] for item in each.items)
        if not any(
            alone.prohibited(item, own, plan.forms(item)).any() for item, own in zip(each.items, prices_of, strict=True)
        ):
            raise refusal(f"No item is tested with what prohibition {number} names. Correct it, or remove it.", field)

"""A fit whose menu also has new bundles. Forecasts and searches then treat them as they do any item."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, cast
from weakref import WeakKeyDictionary

import numpy as np

from menusim.core.arrays import Floats
from menusim.core.names import quoted
from menusim.core.wording import counted
from menusim.models.basket.predictor import BasketPredictor
from menusim.models.bundles.evidence import Evidence
from menusim.models.bundles.parts import Parts
from menusim.models.bundles.predictor import Appeal, BundlesPredictor
from menusim.models.fit import Fit, SurveyedMenu
from menusim.models.predictor import Predictor
from menusim.study.menu import Item

SECTION = "New bundles"

_EVIDENCE: WeakKeyDictionary[Fit, Evidence] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class FitWithBundles(Fit):
    original: Fit
    appeals: tuple[Appeal, ...]

    @cached_property
    def predictor(self) -> Predictor:
        return BundlesPredictor(evidence_of(self.original).model, self.appeals)

    @cached_property
    def replicate_weights(self) -> dict[tuple[int, int], Floats]:
        return self.original.replicate_weights

    @cached_property
    def base_prices(self) -> Floats:
        """A new bundle is off the menu until it is given a price."""
        return np.append(self.original.base_prices, np.full(len(self.appeals), np.nan))

    @property
    def inferred(self) -> tuple[str, ...]:
        return self.menu.names[len(self.original.menu) :]

    @property
    def warnings(self) -> tuple[str, ...]:
        return (*self.original.warnings, *(assumption(self.original, quoted(name)) for name in self.inferred))


def evidence_of(fit: Fit) -> Evidence:
    if fit not in _EVIDENCE:
        _EVIDENCE[fit] = Evidence(fit)
    return _EVIDENCE[fit]


def go_together(fit: Fit, items: tuple[int, ...]) -> bool:
    return Parts(cast(BasketPredictor, fit.predictor), items).go_together


def assumption(fit: Fit, subject: str) -> str:
    opening = f"{subject} is inferred, not surveyed: its appeal is each person's taste for its parts, plus"
    if surveyed := len(evidence_of(fit)):
        return f"{opening} a worth beyond them like that of the survey's {counted(surveyed, 'bundle')}."
    return f"{opening} a guess at its worth beyond them, which is very unsure as the survey had no bundle to show it."


def with_bundles(fit: Fit, bundles: Mapping[str, tuple[int, ...]]) -> FitWithBundles:
    """`bundles` has each one's parts. Its tested prices are the discounts that were tested for surveyed bundles."""
    menu, evidence = fit.menu, evidence_of(fit)
    appeals = tuple(Appeal(evidence, Parts(evidence.model, parts)) for parts in bundles.values())
    prices = np.outer([each.parts.full_price for each in appeals], evidence.price_ratios)
    is_in_whole_units = (fit.tested_prices == fit.tested_prices.round()).all()
    lowest, usual, highest = prices.round(0 if is_in_whole_units else 2).T
    items = (
        Item(name, SECTION, float(price), bundle_of=tuple(menu.names[part] for part in parts))
        for (name, parts), price in zip(bundles.items(), usual, strict=True)
    )
    tested = np.vstack([fit.tested_prices, np.column_stack([lowest, highest])])
    surveyed = SurveyedMenu(replace(menu, items=(*menu.items, *items)), tested, fit.unshown)
    kept: dict[str, Any] = {each.name: getattr(fit, each.name) for each in fields(Fit)} | {"surveyed": surveyed}
    return FitWithBundles(**kept, original=fit, appeals=appeals)

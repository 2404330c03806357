"""What a pick-one fit knows about products. It keeps this as its structure."""

from functools import cached_property
from typing import Any

import numpy as np
from pydantic import model_validator

from menusim.core.arrays import Floats
from menusim.study.attributes import Coding, Frozen
from menusim.study.pick_one.study import Attribute


class Factor(Frozen):
    """One decision about a product: an attribute, or one out of several 0/1 attributes that exclude each other."""

    name: str
    attributes: tuple[int, ...]
    labels: tuple[str, ...]
    options: tuple[tuple[float | None, ...], ...]  # [option, attribute]: the values that were tested
    continuous: bool  # whether numbers between the options make sense
    flags: bool  # whether its attributes are all 0 or 1

    @cached_property
    def values(self) -> Floats:
        return np.array(self.options, dtype=float)


class ProductCoding(Coding):
    """A fit's coding, with the decisions that make up a product and the options that may be combined."""

    study_attributes: tuple[Attribute, ...]
    price: int | None = None  # among `attributes`
    factors: tuple[Factor, ...] = ()
    # Each lists options by factor. No product has one of them in every factor.
    prohibitions: tuple[dict[int, list[int]], ...] = ()
    example: tuple[tuple[float | None, ...], ...] = ()  # [product, attribute]: a market to start from

    @model_validator(mode="before")
    @classmethod
    def _from_fit_file_1(cls, stored: dict[str, Any]) -> dict[str, Any]:
        pairs = stored.get("never_together", ())
        return {"prohibitions": [{first: [one], second: [other]} for first, one, second, other in pairs]} | stored

    def main_effects(self, factor: Factor) -> Floats:
        """[option, parameter]: features that give each option's utility in an average product, centred on 0."""
        products = np.full((len(self.attributes), len(factor.options)), np.nan)
        products[list(factor.attributes)] = factor.values.T
        features = self.encode(products).T
        return np.asarray(features - features.mean(axis=0))

    def average_slope(self, factor: Factor) -> Floats:
        """[parameter]: the change in features for one unit of a number, on average over its tested range."""
        effects, numbers = self.main_effects(factor), factor.values[:, 0]
        low, high = np.nanargmin(numbers), np.nanargmax(numbers)
        return np.asarray((effects[high] - effects[low]) / (numbers[high] - numbers[low]))

"""How a product's attributes become the features of a logit. A fit keeps this as its structure.

A product is a value for each attribute: a number, a level's position, or NaN where the attribute is not shown.
"""

from functools import cached_property

import numpy as np
from pydantic import BaseModel, ConfigDict

from menusim.core.arrays import Floats, Ints
from menusim.study.pick_one.study import Attribute


class _Value(BaseModel):
    model_config = ConfigDict(frozen=True)


class Coded(_Value):
    """One attribute. With `knots` it is a number, whose features run in straight lines through them."""

    name: str
    column: int  # among the study's attributes
    levels: tuple[str, ...] = ()  # the study's
    amounts: tuple[float, ...] = ()  # of those levels, where they are read as numbers
    unseen: tuple[int, ...] = ()  # levels that no fitted task showed
    knots: tuple[float, ...] = ()
    table: tuple[tuple[float, ...], ...]  # [level or knot, feature], 0 on average

    @cached_property
    def width(self) -> int:
        return len(self.table[0])

    def values_in(self, shown: Floats) -> Floats:
        """This attribute's values, from a study's [..., attribute]."""
        values = shown[..., self.column]
        return np.array([*self.amounts, np.nan])[_positions(values)] if self.amounts else values

    def encode(self, values: Floats) -> Floats:
        """[feature, ...]. An attribute that is not shown is average."""
        table = np.array(self.table).T
        if not self.knots:
            return np.pad(table, [(0, 0), (0, 1)]).take(_positions(values), axis=1)
        knots = np.array(self.knots)
        slopes = np.diff(table) / np.diff(knots)
        at_zero = table[:, :-1] - slopes * knots[:-1]
        # The first and the last segment run on beyond their knots.
        segment = np.searchsorted(knots[1:-1], values) if len(knots) > 2 else np.zeros((1,) * values.ndim, dtype=int)
        features = slopes[:, segment] * values
        features += at_zero[:, segment]
        features[:, np.isnan(values)] = 0.0
        return np.asarray(features)


def _positions(values: Floats) -> Ints:
    return np.asarray(np.fmax(values, -1), dtype=np.intp)


class Term(_Value):
    """An attribute's main effect, the interaction of two, or the fact that an attribute is not shown."""

    attributes: tuple[int, ...]
    not_shown: bool = False
    kept: tuple[int, ...]  # its features that the answers can tell apart from earlier ones


class Factor(_Value):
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


class Coding(_Value):
    study_attributes: tuple[Attribute, ...]
    attributes: tuple[Coded, ...]
    terms: tuple[Term, ...]
    none_option: bool = False
    # The last parameter is then the none option's utility. Without one, that is 0 and products have `offsets`.
    none_constant: bool = False
    offsets: tuple[float, ...] = ()
    price: int | None = None  # among `attributes`
    factors: tuple[Factor, ...] = ()
    # Options that no concept combined, each as factor, option, factor, option.
    never_together: tuple[tuple[int, int, int, int], ...] = ()
    example: tuple[tuple[float | None, ...], ...] = ()  # [product, attribute]: a market to start from

    @cached_property
    def size(self) -> int:
        return sum(len(term.kept) for term in self.terms) + self.none_constant

    @cached_property
    def spans(self) -> list[slice]:
        """Each term's parameters."""
        ends = np.cumsum([len(term.kept) for term in self.terms]).tolist()
        return [slice(end - len(term.kept), end) for term, end in zip(self.terms, ends, strict=True)]

    @property
    def none_features(self) -> Floats:
        return np.append(np.zeros(self.size - 1), self.none_constant)

    def products_in(self, shown: Floats) -> list[Floats]:
        """[attribute][...], from a study's [..., attribute]."""
        return [each.values_in(shown) for each in self.attributes]

    def encode(self, products: Floats | list[Floats]) -> Floats:
        """[attribute, ...] as [parameter, ...]."""
        features = np.empty((self.size, *products[0].shape))
        for term, span in zip(self.terms, self.spans, strict=True):
            first, last = term.attributes[0], term.attributes[-1]
            if term.not_shown:
                features[span] = np.isnan(products[first])
            elif first == last:
                features[span] = self.attributes[first].encode(products[first])
            else:
                one, other = (self.attributes[index].encode(products[index]) for index in term.attributes)
                of_one, of_other = np.divmod(np.array(term.kept, dtype=int), len(other))
                features[span] = one[of_one] * other[of_other]
        if self.none_constant:
            features[-1] = 0.0
        if self.offsets:
            features.T[...] += np.array(self.offsets)
        return features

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

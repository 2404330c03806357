"""How attributes become the features of a logit, in designs and in fits.

A concept is a value for each attribute: a number, a level's position, or NaN where the attribute is not shown. A
design's concepts, its profiles, hold only positions. Parameters come term by term, and the none option's is last.
"""

import math
from functools import cached_property

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from menusim.core.arrays import Floats, Ints
from menusim.core.names import position_of, quoted

# In a profile, the level of an attribute that its task leaves out.
ABSENT = -1
NONE_NAME = "None option"


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)

    def __eq__(self, other: object) -> bool:
        """By the fields alone, since cached arrays cannot be compared."""
        return isinstance(other, Frozen) and type(self) is type(other) and self.model_dump() == other.model_dump()


class DesignRules(Frozen):
    """What a design was made for, which the answers to it cannot show."""

    prohibitions: tuple[dict[str, tuple[str, ...]], ...] = Field(
        (), max_length=1000, description="No product has, in every attribute of an entry, one of the levels listed"
    )
    interactions: tuple[tuple[str, str], ...] = Field((), max_length=200, description="Pairs of attributes to fit")


class Coded(Frozen):
    """One attribute. With `knots` it is a number, whose features run in straight lines through them."""

    name: str
    column: int  # among the study's attributes
    levels: tuple[str, ...] = ()  # the study's
    amounts: tuple[float, ...] = ()  # of those levels, where they are read as numbers
    unseen: tuple[int, ...] = ()  # levels that no fitted task showed
    knots: tuple[float, ...] = ()
    table: tuple[tuple[float, ...], ...]  # [level or knot, feature]

    @cached_property
    def width(self) -> int:
        return len(self.table[0])

    @cached_property
    def level_table(self) -> Floats:
        """[level, feature]"""
        return self.encode(np.array(self.amounts or range(len(self.levels)), dtype=float)).T

    @property
    def scale(self) -> float:
        """The largest coded value, which makes a slope comparable with a level's utility."""
        return float(np.abs(self.table).max())

    def level(self, name: str, field: str) -> int:
        return position_of(name, self.levels, f"a level of {quoted(self.name)}", field)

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
    return np.asarray(np.fmax(values, ABSENT), dtype=np.intp)


class Term(Frozen):
    """An attribute's main effect, the interaction of two, or the fact that an attribute is not shown."""

    attributes: tuple[int, ...]
    not_shown: bool = False
    kept: tuple[int, ...]  # its features that the answers can tell apart from earlier ones


class Coding(Frozen):
    attributes: tuple[Coded, ...]
    terms: tuple[Term, ...]
    none_option: bool = False
    # The last parameter is then the none option's utility. Without one, that is 0 and products have `offsets`.
    none_constant: bool = False
    offsets: tuple[float, ...] = ()

    @cached_property
    def level_counts(self) -> Ints:
        return np.array([len(attribute.levels) for attribute in self.attributes])

    @cached_property
    def scales(self) -> Floats:
        """Each parameter's largest coded value."""
        scales = [
            math.prod(self.attributes[at].scale for at in term.attributes) for term in self.terms for _ in term.kept
        ]
        return np.array(scales + [1.0] * self.none_constant)

    def attribute(self, name: str, field: str) -> int:
        return position_of(name, (attribute.name for attribute in self.attributes), "an attribute", field)

    def term_name(self, term: Term) -> str:
        name = " × ".join(self.attributes[index].name for index in term.attributes)
        return f"{name}: not shown" if term.not_shown else name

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

    def encode_profiles(self, levels: Ints) -> Floats:
        """[..., attribute] as [..., parameter]."""
        return np.ascontiguousarray(np.moveaxis(self.encode(self.products_in(levels.astype(float))), 0, -1))

    def encode_tasks(self, levels: Ints) -> Floats:
        """[task, concept, attribute] as [task, alternative, parameter]. The none option is the last alternative."""
        none = np.broadcast_to(self.none_features, (len(levels), int(self.none_option), self.size))
        return np.concatenate([self.encode_profiles(levels), none], axis=1)

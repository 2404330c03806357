"""Attributes, and the columns that they become in a logit model.

A profile is a level position for each attribute. Parameters come in this order: each attribute's (effects coding: one
for every level but the last; or one slope for a numeric attribute), each interaction's, then the none option's.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from menusim.core.arrays import Floats, Ints
from menusim.core.errors import InputError, Problem
from menusim.core.names import name_key, position_of, quoted

# The level of an attribute that a task leaves out. It picks the row of zeros that ends each table.
ABSENT = -1
NONE_NAME = "None option"


def refuse_repeats(names: Iterable[str], message: str, field: str) -> None:
    seen = set()
    for name in names:
        if name_key(name) in seen:
            raise InputError(Problem(message.format(quoted(name)), field=field))
        seen.add(name_key(name))


@dataclass(frozen=True)
class Attribute:
    name: str
    levels: tuple[str, ...]
    values: tuple[float, ...] | None = None  # of a numeric attribute

    @cached_property
    def table(self) -> Floats:
        """[level, parameter]. Numeric values are measured from the middle of their range."""
        if self.values is not None:
            return np.array([[value - (min(self.values) + max(self.values)) / 2] for value in self.values])
        return np.vstack([np.eye(len(self.levels) - 1), -np.ones(len(self.levels) - 1)])

    @property
    def scale(self) -> float:
        """The largest coded value, which makes a slope comparable with a level's utility."""
        return float(np.abs(self.table).max())

    @property
    def effect_names(self) -> list[str]:
        return [self.name] if self.values else [f"{self.name}: {level}" for level in self.levels]

    @property
    def effects(self) -> Floats:
        """[effect, parameter]: every level's utility or, for a number, the utility at the top of its range."""
        return np.array([[self.scale]]) if self.values else self.table

    def level(self, name: str, field: str) -> int:
        return position_of(name, self.levels, f"a level of {quoted(self.name)}", field)


@dataclass(frozen=True)
class Term:
    """A main effect or an interaction."""

    attributes: tuple[int, ...]
    columns: slice
    table: Floats  # [level, parameter] or [level, level, parameter]


@dataclass(frozen=True)
class Coding:
    attributes: tuple[Attribute, ...]
    interactions: tuple[tuple[int, int], ...] = ()
    none_option: bool = False

    @cached_property
    def level_counts(self) -> Ints:
        return np.array([len(attribute.levels) for attribute in self.attributes])

    @cached_property
    def size(self) -> int:
        widths = [attribute.table.shape[1] for attribute in self.attributes]
        return sum(widths) + sum(widths[a] * widths[b] for a, b in self.interactions) + self.none_option

    @cached_property
    def terms(self) -> list[Term]:
        terms, start = [], 0
        for members in [(index,) for index in range(len(self.attributes))] + list(self.interactions):
            table = self.attributes[members[0]].table
            if len(members) == 2:
                table = np.einsum("ai,bj->abij", table, self.attributes[members[-1]].table)
                table = table.reshape(*table.shape[:2], -1)
            terms.append(Term(members, slice(start, start + table.shape[-1]), table))
            start += table.shape[-1]
        return terms

    def term_name(self, term: Term) -> str:
        return " × ".join(self.attributes[index].name for index in term.attributes)

    def _names(self, with_last_level: bool) -> list[str]:
        each = [a.effect_names if with_last_level else a.effect_names[: a.table.shape[1]] for a in self.attributes]
        names = [" × ".join(parts) for term in self.terms for parts in product(*(each[a] for a in term.attributes))]
        return names + [NONE_NAME] * self.none_option

    @property
    def parameter_names(self) -> list[str]:
        return self._names(with_last_level=False)

    @property
    def effect_names(self) -> list[str]:
        return self._names(with_last_level=True)

    @cached_property
    def effects(self) -> Floats:
        """[effect, parameter]: the utilities that people read, last levels included, none of which has a unit."""
        blocks = []
        for term in self.terms:
            first, *rest = (self.attributes[index].effects for index in term.attributes)
            blocks.append((np.kron(first, rest[0]) if rest else first) @ np.eye(self.size)[term.columns])
        return np.vstack([*blocks, np.eye(self.size)[self.size - self.none_option :]])

    @cached_property
    def scales(self) -> Floats:
        """Each parameter's largest coded value."""
        return np.asarray(np.abs(self.effects).max(axis=0))

    def attribute(self, name: str, field: str) -> int:
        return position_of(name, (attribute.name for attribute in self.attributes), "an attribute", field)

    def encode(self, levels: Ints) -> Floats:
        """[..., attribute] as [..., parameter]."""
        coded = np.zeros((*levels.shape[:-1], self.size))
        for term in self.terms:
            padded = np.pad(term.table, [(0, 1)] * len(term.attributes) + [(0, 0)])
            coded[..., term.columns] = padded[tuple(levels[..., index] for index in term.attributes)]
        return coded

    def encode_tasks(self, levels: Ints) -> Floats:
        """[task, concept, attribute] as [task, alternative, parameter]. The none option is the last alternative."""
        coded = self.encode(levels)
        if not self.none_option:
            return coded
        none = np.broadcast_to(np.eye(self.size)[-1], (len(levels), 1, self.size))
        return np.concatenate([coded, none], axis=1)

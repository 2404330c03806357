"""What each input of a menu's circuit stands for."""

from typing import NamedTuple

import numpy as np

from menusim.core.arrays import Array, Counts, Floats, Ints
from menusim.models.basket.circuit import ONE, ZERO, Circuit
from menusim.study.menu import Menu

MOST_OCCASIONS = 8
# A menu with no more sections than this has fewer occasions to shape its orders, and can afford finer counts.
FEW_SECTIONS = 6


class Savings(NamedTuple):
    """A discount's inputs, which count only in the orders that earn it and hold an item that it is taken off."""

    counted: Ints  # the items whose units earn it
    off: Ints
    by_unit: range  # an input for each item in `off`
    by_order: int


class Inputs:
    """The utilities come first: of the items, their further units and the savings. Then the waivers and the terms."""

    def __init__(self, menu: Menu) -> None:
        sections = len(menu.sections)
        self.occasions = min(MOST_OCCASIONS, sections)
        # Orders are told apart by whether they draw on 0, 1, ... or at least this many sections.
        self.widest = min(3, sections) if sections <= FEW_SECTIONS else 1
        # A section's picks are told apart up to this many.
        self.most_picks = 4 if sections <= 2 else 3 if sections <= FEW_SECTIONS else 2
        self.items, self._max_quantities = len(menu), menu.max_quantities
        # The input that counts once for each unit of an item after the first.
        self.further = {int(item): len(menu) + at for at, item in enumerate(np.flatnonzero(menu.max_quantities > 1))}
        self.utilities = len(menu) + len(self.further)
        self.thresholds = tuple(discount.at_least for discount in menu.discounts)
        self.savings: list[Savings] = []
        for discount in menu.discounts:
            counted, off = (np.flatnonzero(menu.among(names)) for names in (discount.items, discount.off))
            by_unit = range(self.utilities, self.utilities + len(off))
            self.savings.append(Savings(counted, off, by_unit, by_unit.stop))
            self.utilities = by_unit.stop + 1
        # A waiver (section, n) is 1 where no more than n of the section's picks are on offer, and otherwise 0.
        self.waivers = [(limit.section, n) for limit in menu.limits for n in range(limit.minimum)]
        shapes = [(self.occasions, sections), (self.occasions, self.widest + 1), (sections, self.most_picks - 1)]
        shapes.append((1, max(menu.max_quantities.max() - 2, 0)))
        ends = np.cumsum([np.prod(shape) for shape in shapes])
        self.shape_terms = int(ends[-1])
        parts = np.split(np.arange(self.shape_terms), ends[:-1])
        # [occasion, section], [occasion, sections drawn on], [section, picks - 2] and [an item's unit - 3]
        self.section_used, self.width, self.repeats, (self.later_units,) = map(np.reshape, parts, shapes)
        self.count = self.utilities + len(self.waivers) + self.shape_terms

    def term(self, circuit: Circuit, index: Ints) -> int:
        return circuit.inputs[self.utilities + len(self.waivers) + int(index)]

    @property
    def usual_terms(self) -> Floats:
        """0, but each unit of an item is less wanted than the last: as in a Poisson count, and a little more so."""
        terms, units = np.zeros(self.shape_terms), 3 + np.arange(len(self.later_units))
        terms[self.later_units] = -np.log(units / 2) - 0.03 * (units - 2)
        return terms

    def of_units(self, item: int) -> list[int]:
        """The inputs of which each unit of the item has one."""
        return [item, self.further[item]] if item in self.further else [item]

    def any_units(self, circuit: Circuit, item: int) -> int:
        """The total weight of one unit of the item, of two, and so on up to its maximum."""
        if item not in self.further:
            return circuit.inputs[item]
        further, later = circuit.inputs[self.further[item]], ZERO
        for term in self.later_units[: self._max_quantities[item] - 2][::-1]:
            later = circuit.step(later, ONE, circuit.product(further, self.term(circuit, term)), ZERO)
        return circuit.step(circuit.step(later, ONE, further, ZERO), ONE, circuit.inputs[item], ZERO)

    def utility_counts(self, chosen: Counts, thresholds: tuple[int, ...] | None = None) -> Array:
        """[order, utility]: how many times each counts in orders [order, item]."""
        columns: list[Array] = [chosen > 0, np.maximum(chosen[:, [*self.further]], np.uint8(1)) - 1]
        for savings, at_least in zip(self.savings, thresholds or self.thresholds, strict=True):
            earned = (chosen[:, savings.counted].sum(axis=1) >= at_least) & chosen[:, savings.off].any(axis=1)
            columns += [earned[:, None] * chosen[:, savings.off], earned]
        return np.column_stack(columns)

    def later_unit_counts(self, chosen: Counts) -> Floats:
        """[order, unit - 3]: how many of the order's items have a third unit, a fourth, and so on."""
        counts = np.zeros((len(chosen), len(self.later_units)))
        for column in range(len(self.later_units)):
            counts[:, column] = (chosen >= column + 3).sum(axis=1)
        return counts

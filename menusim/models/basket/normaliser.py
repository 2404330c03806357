"""The sum of the weights of every order that a menu allows, as a circuit.

Items that no rule ties to another are summed section by section, in a few steps each. Tied items are decided one at a
time, and partial orders that leave the same choices open are merged, so no order is ever listed.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple, TypeVar, cast

import numpy as np

from menusim.core.arrays import Bools, Floats
from menusim.core.errors import InputError
from menusim.models.basket.circuit import ONE, ZERO, Circuit
from menusim.models.basket.discounts import with_discounts
from menusim.models.basket.inputs import Inputs
from menusim.study.menu import Menu, PickLimit

# Stored fits rely on this: it decides whether the normaliser keeps bundles apart from their parts.
MAX_PARTIAL_ORDERS = 2_000

State = TypeVar("State", bound=Hashable)


class _Partial(NamedTuple):
    """All that the rest of an order needs to know of the choices made so far."""

    width: int = 0
    picks: tuple[int, ...] = ()  # the sections of its tied picks, sorted, until each section is closed
    banned: frozenset[int] = frozenset()
    needed: frozenset[frozenset[int]] = frozenset()  # sets of undecided items, and one of each must be taken
    met: frozenset[int] = frozenset()  # undecided items that need none of their undecided options
    bound: frozenset[int] = frozenset()  # sections whose minimum applies because their shared requirement is met


# Each move gives what a partial order may become on an occasion, with the factor that this adds to its weight.
Plan = list[Callable[[Circuit, int, _Partial], Iterable[tuple[_Partial, int]]]]


class _Entangled(Exception):
    pass


@lru_cache(maxsize=8)
def normaliser_of(menu: Menu) -> "Normaliser":
    """Where bundles share too many parts to be kept apart from them, the sum lets an order hold both."""
    with suppress(_Entangled):
        return Normaliser(menu)
    loose = replace(menu, items=tuple(replace(item, beside=item.bundle_of) for item in menu.items))
    with suppress(_Entangled):
        return Normaliser(loose, tuple(sorted({*menu.exclusions} - {*loose.exclusions})))
    raise InputError(
        "The menu's rules tie too many items together to sum over every order. Put a maximum on the picks from "
        "their sections, or remove some entries in 'excludes' or 'requires'."
    )


class Normaliser:
    def __init__(self, menu: Menu, overlaps: tuple[tuple[int, int], ...] = ()) -> None:
        """`overlaps` are the pairs of a bundle and a part that `menu` allows only to make the sum possible."""
        self.menu, self.overlaps = menu, overlaps
        self.inputs = Inputs(menu)
        self._limits = [
            next((limit for limit in menu.limits if limit.section == name), PickLimit(name)) for name in menu.sections
        ]
        self._anchors = [menu.shared_requirement(limit.section) if limit.minimum else () for limit in self._limits]
        self._options = [frozenset(options) for options in menu.required]
        self._children: list[list[int]] = [[] for _ in menu.items]
        for child, options in enumerate(menu.required):
            for option in options:
                self._children[option].append(child)
        self._excluded: list[set[int]] = [set() for _ in menu.items]
        for one, other in menu.exclusions:
            self._excluded[one].add(other)
            self._excluded[other].add(one)
        self._tied = self._find_tied()
        self._best_plan = self._cheapest_plan()

    def waived(self, prices: Floats) -> Floats:
        """[..., waiver]: the waivers' values at prices [..., item]."""
        offered = self.menu.on_offer(prices)
        values = np.zeros((*prices.shape[:-1], len(self.inputs.waivers)), dtype=np.float32)
        for column, (section, count) in enumerate(self.inputs.waivers):
            values[..., column] = offered[..., self.menu.picks(section)].sum(axis=-1) <= count
        return values

    def allows_empty(self, prices: Floats) -> Bools:
        """[...]: whether an order may be empty at prices [..., item]."""
        always = {limit.section for limit, anchors in zip(self._limits, self._anchors, strict=True) if not anchors}
        needed = np.array([section in always and picks == 0 for section, picks in self.inputs.waivers], dtype=bool)
        return np.asarray(self.waived(prices)[..., needed].all(axis=-1))

    def build(self, extra_inputs: int = 0, thresholds: tuple[int, ...] | None = None) -> tuple[Circuit, int]:
        """The circuit and its root. `thresholds` take the place of the discounts' own `at_least`."""
        circuit, root = self._sum(self._best_plan, self.inputs.occasions, extra_inputs)
        return circuit, with_discounts(circuit, root, self.inputs, thresholds)

    def _cheapest_plan(self) -> Plan:
        costs = []

        def weigh(plan: Plan) -> None:
            with suppress(_Entangled):
                costs.append((len(self._sum(plan, occasions=min(2, self.inputs.occasions))[0].steps), plan))

        weigh(self._plan(self._fewest_waiting()))
        weigh(by_section := self._plan(self._bundles_first()))
        if not costs:
            raise _Entangled
        if self.menu.exclusions:
            weigh(self._factored(by_section))
        return min(costs, key=itemgetter(0))[1]

    def _factored(self, plan: Plan) -> Plan:
        """The same, with the moves up to each closing of a section as one, which many partial orders can share."""
        ends = [at + 1 for at, move in enumerate(plan) if cast(partial[object], move).func == self._close]
        return [partial(self._together, plan[start:end]) for start, end in pairwise([0, *ends, len(plan)])]

    def _together(
        self, moves: Plan, circuit: Circuit, occasion: int, order: _Partial
    ) -> Iterator[tuple[_Partial, int]]:
        for after, node in _follow(moves, circuit, occasion, order._replace(width=0)).items():
            yield after._replace(width=min(order.width + after.width, self.inputs.widest)), node

    def _sum(self, plan: Plan, occasions: int, extra_inputs: int = 0) -> tuple[Circuit, int]:
        inputs = self.inputs
        circuit = Circuit(inputs.count + extra_inputs)
        terms = []
        for occasion in range(occasions):
            partials = _follow(plan, circuit, occasion, _Partial())
            terms += [(node, inputs.term(circuit, inputs.width[occasion, p.width])) for p, node in partials.items()]
        return circuit, circuit.sum_of_products(terms)

    def _find_tied(self) -> set[int]:
        """Items that any rule but a plain upgrade touches, with the items that they require."""
        tied = {
            item
            for item, options in enumerate(self._options)
            if self._excluded[item] or len(options) > 1 or (options and self.menu.is_pick[item])
        }
        while required := {option for item in tied for option in self._options[item]} - tied:
            tied |= required
        return tied

    def _neighbours(self, item: int) -> set[int]:
        return {*self._excluded[item], *self._children[item], *self._options[item]} & self._tied

    def _fewest_waiting(self) -> Iterator[int]:
        """The tied items in an order that leaves few others waiting, which suits bundles that share few parts."""
        neighbours = {item: self._neighbours(item) for item in self._tied}
        undecided, waiting = set(self._tied), set[int]()
        while undecided:
            item = min(undecided, key=lambda i: (len((waiting | neighbours[i]) & undecided - {i}), i not in waiting, i))
            undecided.remove(item)
            waiting = (waiting | neighbours[item]) & undecided
            yield item

    def _bundles_first(self) -> list[int]:
        """Then the rest by section, which suits a menu that allows few bundles in an order."""
        menu = self.menu
        return sorted(self._tied, key=lambda item: (not menu.items[item].bundle_of, menu.section_index[item], item))

    def _plan(self, order: Iterable[int]) -> Plan:
        """Decides the tied items in this order, and closes each section once it can."""
        awaited = {
            section: self._tied & {*self.menu.picks(name).tolist(), *self._anchors[section]}
            for section, name in enumerate(self.menu.sections)
        }
        undecided = set(self._tied)
        plan: Plan = []
        for item in order:
            undecided.remove(item)
            plan.append(partial(self._decide, item, frozenset(undecided)))
            plan += [partial(self._close, s) for s, items in awaited.items() if item in items and not items & undecided]
        # Steps before the first section closes are the same on every occasion, so untied sections come last.
        return plan + [partial(self._close, section) for section, items in awaited.items() if not items]

    def _item_weight(self, circuit: Circuit, item: int) -> int:
        """The weight of an item with any choice of its untied upgrades."""
        weight = self.inputs.any_units(circuit, item)
        for child in self._children[item]:
            if child not in self._tied:
                weight = circuit.step(self._item_weight(circuit, child), ONE, weight, ZERO)
        return weight

    def _counted(self, section: int, picks: int) -> int | None:
        """The count, as far as the rules and the model tell counts apart, or None if it is past the maximum."""
        limit = self._limits[section]
        if limit.maximum is not None:
            return picks if picks <= limit.maximum else None
        return min(picks, max(limit.minimum, self.inputs.most_picks))

    def _decide(
        self, item: int, undecided: frozenset[int], circuit: Circuit, occasion: int, order: _Partial
    ) -> Iterator[tuple[_Partial, int]]:
        banned, met = order.banned - {item}, order.met - {item}
        waiting = undecided.intersection(self._children[item])
        settled = {child for child in waiting if self._options[child].isdisjoint(undecided)}
        if all(still_needed := frozenset(options - {item} for options in order.needed)):
            yield order._replace(banned=banned | (settled - met), needed=still_needed, met=met - settled), ONE
        section = int(self.menu.section_index[item])
        before = order.picks.count(section)
        after = self._counted(section, before + int(self.menu.is_pick[item]))
        if item not in order.banned and after is not None:
            needed = {options for options in order.needed if item not in options}
            if item not in order.met and (options := self._options[item] & undecided):
                needed.add(options)
            taken = order._replace(
                picks=tuple(sorted(order.picks + (section,) * (after - before))),
                banned=banned | (undecided & self._excluded[item]),
                needed=frozenset(needed),
                met=(met | waiting) - settled,
                bound=order.bound | {each for each, anchors in enumerate(self._anchors) if item in anchors},
            )
            yield taken, self._item_weight(circuit, item)

    def _close(self, section: int, circuit: Circuit, occasion: int, order: _Partial) -> Iterator[tuple[_Partial, int]]:
        """Adds the section's untied picks, and the terms and rules that depend on its count."""
        bound = not self._anchors[section] or section in order.bound
        by_use: dict[bool, list[tuple[int, int]]] = {False: [], True: []}
        for untied, node in self._untied_picks(circuit, section).items():
            picks = self._counted(section, order.picks.count(section) + untied)
            if picks is not None:
                by_use[picks > 0].append((node, self._count_weight(circuit, section, picks, bound)))
        closed = order._replace(picks=tuple(s for s in order.picks if s != section), bound=order.bound - {section})
        used = self.inputs.term(circuit, self.inputs.section_used[occasion, section])
        yield closed, circuit.sum_of_products(by_use[False])
        yield (
            closed._replace(width=min(order.width + 1, self.inputs.widest)),
            circuit.product(circuit.sum_of_products(by_use[True]), used),
        )

    def _untied_picks(self, circuit: Circuit, section: int) -> dict[int, int]:
        """For each count, the total weight of the ways to pick that many."""

        def leave_or_take(weight: int, picks: int) -> list[tuple[int, int]]:
            more = self._counted(section, picks + 1)
            return [(picks, ONE)] if more is None else [(picks, ONE), (more, weight)]

        counts = {0: ONE}
        for item in self.menu.picks(self.menu.sections[section]).tolist():
            if item not in self._tied:
                counts = _advance(circuit, counts, partial(leave_or_take, self._item_weight(circuit, item)))
        return counts

    def _count_weight(self, circuit: Circuit, section: int, picks: int, bound: bool) -> int:
        limit = self._limits[section]
        weight = (
            ONE
            if picks < 2
            else self.inputs.term(circuit, self.inputs.repeats[section, min(picks, self.inputs.most_picks) - 2])
        )
        if bound and picks < limit.minimum:
            waiver = self.inputs.utilities + self.inputs.waivers.index((limit.section, picks))
            return circuit.product(weight, circuit.inputs[waiver])
        return weight


def _follow(plan: Plan, circuit: Circuit, occasion: int, start: _Partial) -> dict[_Partial, int]:
    partials = {start: ONE}
    for move in plan:
        partials = _advance(circuit, partials, partial(move, circuit, occasion))
        if len(partials) > MAX_PARTIAL_ORDERS:
            raise _Entangled
    return partials


def _advance(
    circuit: Circuit, weights: dict[State, int], moves: Callable[[State], Iterable[tuple[State, int]]]
) -> dict[State, int]:
    """Moves every state on, and adds up the weights of those that meet."""
    terms: dict[State, list[tuple[int, int]]] = defaultdict(list)
    for state, node in weights.items():
        for following, factor in moves(state):
            if factor != ZERO:
                terms[following].append((node, factor))
    return {state: circuit.sum_of_products(each) for state, each in terms.items()}

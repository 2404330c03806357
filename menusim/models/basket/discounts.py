"""Discounts in the circuit. Orders are sorted by the discounts that they earn, and each kind gains its savings."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from menusim.core.arrays import Floats
from menusim.core.errors import InputError
from menusim.models.basket.circuit import ONE, ZERO, Circuit
from menusim.models.basket.inputs import Inputs
from menusim.study.menu import Discount

MAX_STEPS = 200_000

Tally = tuple[int, ...]


def with_discounts(circuit: Circuit, root: int, inputs: Inputs, thresholds: tuple[int, ...] | None = None) -> int:
    """The root, with each order's weight times the savings that it earns."""
    if not inputs.savings:
        return root
    conditions = []
    for savings, at_least in zip(inputs.savings, thresholds or inputs.thresholds, strict=True):
        counted, off = (_units_of(circuit, inputs, items.tolist()) for items in (savings.counted, savings.off))
        conditions.append([(counted, at_least)] if counted <= off and at_least else [(counted, at_least), (off, 1)])
    caps: dict[frozenset[int], int] = defaultdict(int)
    for units, at_least in (condition for each in conditions for condition in each):
        caps[units] = max(caps[units], at_least)

    by_earned: dict[tuple[int, ...], list[tuple[int, int]]] = defaultdict(list)
    for tally, node in _by_tally(circuit, root, caps).items():
        counts = dict(zip(caps, tally, strict=True))
        earned = tuple(at for at, each in enumerate(conditions) if all(counts[units] >= n for units, n in each))
        by_earned[earned].append((node, ONE))
    return circuit.sum_of_products(
        [_saving(circuit, circuit.sum_of_products(terms), inputs, earned) for earned, terms in by_earned.items()]
    )


def _units_of(circuit: Circuit, inputs: Inputs, items: Sequence[int]) -> frozenset[int]:
    return frozenset(circuit.inputs[each] for item in items for each in inputs.of_units(item))


def _saving(circuit: Circuit, root: int, inputs: Inputs, earned: Sequence[int]) -> tuple[int, int]:
    """The root with these discounts' savings on each unit, and the factor for their savings on the order."""
    cheaper: dict[int, int] = {}
    for savings in (inputs.savings[each] for each in earned):
        for item, saving in zip(savings.off.tolist(), savings.by_unit, strict=True):
            for unit in _units_of(circuit, inputs, [item]):
                cheaper[unit] = circuit.product(cheaper.get(unit, unit), circuit.inputs[saving])
    _check_size(circuit)
    by_order = circuit.product_of(circuit.inputs[inputs.savings[each].by_order] for each in earned)
    return circuit.replaced(root, cheaper), by_order


def _by_tally(circuit: Circuit, root: int, caps: Mapping[frozenset[int], int]) -> dict[Tally, int]:
    """The sums of the root's terms by how many inputs they hold from each set, counted up to the set's cap."""

    @cache
    def added(one: Tally, other: Tally) -> Tally:
        return tuple(min(a + b, cap) for a, b, cap in zip(one, other, caps.values(), strict=True))

    series = {
        node: {tuple(min(int(node in units), cap) for units, cap in caps.items()): node}
        for node in range(circuit.inputs.stop)
    }
    series[ZERO] = {}
    for node, step in circuit.steps_behind([root]):
        a, b, c, d = (series[operand] for operand in step)
        series[node] = sums = dict(d)
        for left in a | b:
            for right, factor in c.items():
                tally = added(left, right)
                sums[tally] = circuit.step(a.get(left, ZERO), b.get(left, ZERO), factor, sums.get(tally, ZERO))
            _check_size(circuit)
    return series[root]


def _check_size(circuit: Circuit) -> None:
    if len(circuit.steps) > MAX_STEPS:
        raise InputError(
            "The discounts can be earned in too many ways to sum over every order. Use fewer discounts, let them "
            "count the same items, or lower 'at_least'."
        )


def expected_reductions(
    inputs: Inputs, discounts: Sequence[Discount], prices: Floats, units: Floats, counts: Floats
) -> Floats:
    """[item, column], from the expected units [item, column] and counts of the savings [saving, column].

    Amounts are spread, and reductions are held to the price, by expected spending and not order by order.
    """
    paid = np.atleast_2d(np.nan_to_num(prices)).T
    reductions, first = np.zeros(units.shape), inputs.savings[0].by_unit.start
    for discount, savings in zip(discounts, inputs.savings, strict=True):
        spent = paid[savings.off] * counts[savings.by_unit.start - first : savings.by_unit.stop - first]
        subtotal, amount = spent.sum(axis=0), discount.amount * counts[savings.by_order - first]
        rate = discount.percent / 100 + amount / np.where(subtotal > 0, subtotal, np.inf)
        reductions[savings.off] += spent * np.minimum(rate, 1.0)
    return np.asarray(np.minimum(reductions, paid * units), dtype=np.float32)

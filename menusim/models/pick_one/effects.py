"""The parameters of one attribute, and the figures that are reported in their place."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.linalg import helmert

from menusim.core.arrays import Floats
from menusim.core.numbers import number_text
from menusim.study.attributes import Coded


@dataclass(frozen=True, eq=False)
class Effect:
    coded: Coded
    signs: tuple[int, ...]  # [feature]
    readout: dict[str, Floats]  # each reported figure as a combination of the parameters
    origin: Floats  # [feature]: what centring took away


def slopes(base: Coded, values: Floats, cuts: Sequence[float], sign: int, standard: bool) -> Effect:
    """A slope for each segment between the cut points. `values` are those shown."""
    low, high, mean = float(values.min()), float(values.max()), float(values.mean())
    knots = np.array([low, *cuts, high])
    lengths = np.diff(knots)
    two_values = not ((values > low) & (values < high)).any()
    # One unit is a yes against a no, or half of the range unless outliers stretch that.
    unit = high - low if two_values else min((high - low) / 2, 2 * float(values.std()))
    # However many segments there are, the prior for the whole range stays the same.
    scales = unit * np.sqrt(lengths / (high - low)) if standard else np.ones(len(lengths))
    at_mean = np.clip(mean - knots[:-1], 0, lengths) / scales
    table = np.clip(knots[:, None] - knots[:-1], 0, lengths) / scales - at_mean
    origin = at_mean + np.eye(len(lengths))[0] * low / scales
    names = [f"{base.name}: {number_text(a)} to {number_text(b)}" for a, b in pairwise(knots)] if cuts else [base.name]
    coded = base.model_copy(update={"knots": tuple(knots.tolist()), "table": _rows(table)})
    return Effect(coded, (sign,) * len(lengths), dict(zip(names, np.diag(1 / scales), strict=True)), origin)


def part_worths(base: Coded, labels: Sequence[str], order: Sequence[int]) -> Effect:
    """A utility for each level or knot, summing to 0. Those in `order` never fall along it.

    Free levels get orthonormal contrasts, under which the prior treats all of them alike.
    """
    seen = [level for level in range(len(labels)) if level not in base.unseen]
    ranked = [level for level in order if level in seen]
    table = np.zeros((len(labels), len(seen) - 1))
    steps = max(len(ranked) - 1, 0)
    if steps:
        table[ranked, :steps] = np.tri(steps + 1, steps, -1)
        table[[level for level in seen if level not in ranked], steps:] = np.eye(len(seen) - len(ranked))
        table[seen] -= table[seen].mean(axis=0)
    else:
        table[seen] = helmert(len(seen)).T
    readout = {f"{base.name}: {labels[level]}": table[level] for level in seen if len(seen) > 1}
    signs = (1,) * steps + (0,) * (table.shape[1] - steps)
    return Effect(base.model_copy(update={"table": _rows(table)}), signs, readout, np.zeros(table.shape[1]))


def _rows(table: Floats) -> tuple[tuple[float, ...], ...]:
    return tuple(map(tuple, table.tolist()))

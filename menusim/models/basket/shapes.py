"""The part of an order's weight that depends only on how many picks it has from each section."""

import math
from typing import NamedTuple

import numpy as np

from menusim.core.arrays import Bools, Floats, Ints
from menusim.kernels.compile import kernel
from menusim.models.basket.inputs import Inputs
from menusim.study.menu import Menu


class Shapes(NamedTuple):
    """The distinct shapes among some orders, as the shape terms that each adds up on each occasion."""

    starts: Ints  # [shape + 1]
    terms: Ints  # [entry, occasion]
    counts: Floats  # [shape]: how many of the orders have it


def shapes_of(menu: Menu, inputs: Inputs, chosen: Bools) -> tuple[Shapes, Ints]:
    """The shapes, and which of them each order has."""
    picks = np.stack([chosen[:, menu.picks(section)].sum(axis=1) for section in menu.sections], axis=1)
    picks, which, counts = np.unique(
        np.minimum(picks, inputs.most_picks), axis=0, return_inverse=True, return_counts=True
    )
    widths = np.minimum((picks > 0).sum(axis=1), inputs.widest)
    present = np.hstack(
        [
            picks > 0,
            widths[:, None] == np.arange(inputs.widest + 1),
            (picks[:, :, None] == np.arange(2, inputs.most_picks + 1)).reshape(len(picks), inputs.repeats.size),
        ]
    )
    terms = np.hstack([inputs.section_used, inputs.width, np.tile(inputs.repeats.ravel(), (inputs.occasions, 1))])
    shape, column = np.nonzero(present)
    starts = np.searchsorted(shape, np.arange(len(picks) + 1))
    return Shapes(starts, np.ascontiguousarray(terms.T[column]), counts.astype(float)), which.ravel()


@kernel
def log_shape_weights(shapes: Shapes, terms: Floats, out: Floats, term_slopes: Floats) -> None:
    """Fills `out` [shape], and adds the gradient of its sum over the orders to `term_slopes`."""
    occasions = shapes.terms.shape[1]
    parts = np.empty(occasions)
    for shape in range(len(out)):
        entries = range(shapes.starts[shape], shapes.starts[shape + 1])
        largest, weight = -math.inf, 0.0
        for occasion in range(occasions):
            parts[occasion] = 0.0
            for entry in entries:
                parts[occasion] += terms[shapes.terms[entry, occasion]]
            largest = max(largest, parts[occasion])
        for occasion in range(occasions):
            parts[occasion] = math.exp(parts[occasion] - largest)
            weight += parts[occasion]
        out[shape] = largest + math.log(weight)
        for entry in entries:
            for occasion in range(occasions):
                term_slopes[shapes.terms[entry, occasion]] += shapes.counts[shape] * parts[occasion] / weight

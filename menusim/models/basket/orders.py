"""Draws whole orders from the model, by walking its normaliser from the root to one of its terms."""

from collections import defaultdict

import numpy as np

from menusim.core.arrays import Array, Counts, Floats
from menusim.core.running import give_way
from menusim.models.basket.circuit import ONE, ZERO, Circuit
from menusim.models.basket.inputs import Inputs
from menusim.models.basket.kernels.arguments import LOG_ZERO


def draw_orders(
    circuit: Circuit, root: int, inputs: Inputs, input_logs: Floats, repeats: int, random: np.random.Generator
) -> Counts:
    """[repeat * column, item]: the units in orders for each column of `input_logs` [input, column]."""
    steps = circuit.steps_behind([root])
    columns = input_logs.shape[1]
    logs = dict(zip(circuit.inputs, input_logs, strict=True))
    logs |= {ZERO: np.full(columns, LOG_ZERO, np.float32), ONE: np.zeros(columns, np.float32)}
    for node, (a, b, c, d) in steps:
        give_way()
        logs[node] = np.logaddexp(np.logaddexp(logs[a], logs[b]) + logs[c], logs[d])

    # Only a plain product, which leaves nothing to chance, can be reached more than once.
    reached: dict[int, Array] = defaultdict(lambda: np.zeros((repeats, columns), dtype=np.uint8))
    reached[root][:] = 1
    for node, (a, b, c, d) in reversed(steps):
        give_way()
        here, chance = reached.pop(node), random.random((repeats, columns), dtype=np.float32)
        through_d, through_b = (np.exp(np.minimum(term - logs[node], 0)) for term in (logs[d], logs[b] + logs[c]))
        takes_product, takes_a = here * (chance >= through_d), here * (chance >= through_d + through_b)
        reached[a] += takes_a
        reached[b] += takes_product - takes_a
        reached[c] += takes_product
        reached[d] += here - takes_product
    units = np.stack([reached[node].ravel() for node in circuit.inputs[: inputs.items]], axis=1)
    for item, further in inputs.further.items():
        units[:, item] += reached[circuit.inputs[further]].ravel()
    return units

"""Polynomials with non-negative terms, written as circuits that the kernels can run.

A node is a number. It is ZERO, ONE, an input, or a step `(a + b) * c + d` on four earlier nodes. With no subtraction,
a circuit loses no precision to cancellation and can be run on logarithms too.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from menusim.core.arrays import Ints

ZERO, ONE = 0, 1
FIRST_INPUT = 2

Step = tuple[int, int, int, int]


class Program(NamedTuple):
    """A circuit on registers, which start as ZERO, ONE and the inputs."""

    steps: Ints  # [step, 5]: the registers of the result, a, b, c and d
    outputs: Ints
    input_count: int
    register_count: int


class Circuit:
    def __init__(self, input_count: int) -> None:
        self.inputs = range(FIRST_INPUT, FIRST_INPUT + input_count)
        self.steps: dict[int, Step] = {}
        self._known: dict[Step, int] = {}

    def step(self, a: int, b: int, c: int, d: int) -> int:
        """The node for `(a + b) * c + d`. Constants are folded, and a repeated step is the same node."""
        a, b = max(a, b), min(a, b)
        if ZERO in (a, c):
            return d
        if b == ZERO:
            a, c = max(a, c), min(a, c)
            if c == ONE and d == ZERO:
                return a
        node = self._known.setdefault((a, b, c, d), self.inputs.stop + len(self.steps))
        self.steps[node] = (a, b, c, d)
        return node

    def product(self, left: int, right: int) -> int:
        return self.step(left, ZERO, right, ZERO)

    def product_of(self, nodes: Iterable[int]) -> int:
        return reduce(self.product, nodes, ONE)

    def sum_of_products(self, terms: Iterable[tuple[int, int]]) -> int:
        """Terms with the same second factor share a step."""
        by_factor: dict[int, list[int]] = defaultdict(list)
        for node, factor in terms:
            if ZERO not in (node, factor):
                by_factor[factor].append(node)
        result = ZERO
        for factor in sorted(by_factor):
            nodes = by_factor[factor]
            if factor == ONE:
                result = nodes.pop()
            for start in range(0, len(nodes), 2):
                result = self.step(nodes[start], nodes[start + 1] if start + 1 < len(nodes) else ZERO, factor, result)
        return result

    def steps_behind(self, nodes: Iterable[int]) -> list[tuple[int, Step]]:
        """The steps that these nodes depend on, in the order in which they run."""
        needed, found = set(nodes), []
        for node, step in reversed(self.steps.items()):
            if node in needed:
                needed.update(step)
                found.append((node, step))
        return found[::-1]

    def log_derivatives(self, root: int, inputs: Sequence[int]) -> list[int]:
        """The derivative of the root by the logarithm of each input: the sum of the terms that hold that input."""
        slope: dict[int, int] = defaultdict(int, {root: ONE})
        for node, (a, b, c, d) in reversed(self.steps_behind([root])):
            slope[d] = self.step(slope[node], ZERO, ONE, slope[d])
            slope[c] = self.step(a, b, slope[node], slope[c])
            slope[a] = self.step(slope[node], ZERO, c, slope[a])
            slope[b] = self.step(slope[node], ZERO, c, slope[b])
        return [self.product(node, slope[node]) for node in inputs]

    def without(self, steps: Sequence[tuple[int, Step]], inputs: Iterable[int]) -> int:
        """The last of these steps, with the inputs set to zero."""
        last = steps[-1][0] if steps else ONE
        return self._rerun(steps, dict.fromkeys(inputs, ZERO)).get(last, last)

    def replaced(self, root: int, inputs: Mapping[int, int]) -> int:
        """The root, with other nodes in place of these inputs."""
        return self._rerun(self.steps_behind([root]), inputs).get(root, root)

    def _rerun(self, steps: Sequence[tuple[int, Step]], inputs: Mapping[int, int]) -> dict[int, int]:
        changed = dict(inputs)
        for node, step in steps:
            if not changed.keys().isdisjoint(step):
                changed[node] = self.step(*(changed.get(operand, operand) for operand in step))
        return changed

    def by_degree(self, root: int, inputs: Iterable[int], degrees: int) -> list[int]:
        """The sums of the root's terms that hold 0, 1, ... `degrees - 1` of these inputs."""
        padding = [ZERO] * degrees
        series = {node: [node, *padding] for node in range(self.inputs.stop)}
        series |= {node: [ZERO, node, *padding] for node in inputs}
        for node, step in self.steps_behind([root]):
            a, b, c, d = (series[operand] for operand in step)
            series[node] = list(d[:degrees])
            for degree in range(degrees):
                for part in range(degree + 1):
                    series[node][degree] = self.step(a[part], b[part], c[degree - part], series[node][degree])
        return series[root][:degrees]

    def program(self, outputs: Sequence[int]) -> Program:
        """Reuses a register once its value is no longer needed, which keeps the work in the processor's cache."""
        steps, depth = self.steps_behind(outputs), dict[int, int]()
        for node, step in steps:
            depth[node] = 1 + max(depth.get(operand, 0) for operand in step)
        # Steps of one depth do not wait for each other, so the processor runs several at once.
        steps.sort(key=lambda each: depth[each[0]])
        last_use = {operand: node for node, step in steps for operand in step if operand in self.steps}
        for node in outputs:
            last_use.pop(node, None)
        register = {node: node for node in range(self.inputs.stop)}
        register_count = self.inputs.stop
        free: list[int] = []
        rows = []
        for node, step in steps:
            free += [register[operand] for operand in set(step) if last_use.get(operand) == node]
            if not free:
                free.append(register_count)
                register_count += 1
            register[node] = free.pop()
            rows.append([register[each] for each in (node, *step)])
        return Program(
            steps=np.array(rows, dtype=np.uint32).reshape(-1, 5),
            outputs=np.array([register[node] for node in outputs], dtype=np.uint32),
            input_count=len(self.inputs),
            register_count=register_count,
        )

"""The distinct orders in a set of tasks."""

from dataclasses import dataclass

import numpy as np

from menusim.core.arrays import Array, Bools, Ints


@dataclass(frozen=True, eq=False)
class BasketCounts:
    baskets: Bools  # [basket, item], the most frequent first
    counts: Ints  # [basket]
    basket_of_task: Ints


def count_baskets(chosen: Bools) -> BasketCounts:
    """`chosen` is [task, item]. Among equally frequent baskets the smaller comes first."""
    first_tasks, positions, counts = distinct_rows(np.packbits(chosen, axis=1))
    baskets = chosen[first_tasks]
    order = np.lexsort((-np.arange(len(counts)), baskets.sum(axis=1), -counts))
    return BasketCounts(baskets[order], counts[order], np.argsort(order)[positions])


def distinct_rows(array: Array) -> tuple[Ints, Ints, Ints]:
    """Where each distinct row first occurs, which of them every row is, and how often each occurs."""
    keys = np.ascontiguousarray(array).view(f"V{array.shape[1] * array.itemsize}")[:, 0]
    return np.unique(keys, return_index=True, return_inverse=True, return_counts=True)[1:]

"""The distinct orders in a set of tasks."""

from dataclasses import dataclass

import numpy as np

from menusim.arrays import Bools, Ints


@dataclass(frozen=True, eq=False)
class BasketCounts:
    baskets: Bools  # [basket, item], the most frequent first
    counts: Ints  # [basket]
    basket_of_task: Ints


def count_baskets(chosen: Bools) -> BasketCounts:
    """`chosen` is [task, item]. Among equally frequent baskets the smaller comes first."""
    packed = np.ascontiguousarray(np.packbits(chosen, axis=1))
    keys = packed.view(f"V{packed.shape[1]}")[:, 0]
    _, first_tasks, positions, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    baskets = chosen[first_tasks]
    order = np.lexsort((-np.arange(len(counts)), baskets.sum(axis=1), -counts))
    return BasketCounts(baskets[order], counts[order], np.argsort(order)[positions])

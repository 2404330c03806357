"""Brings every pair of items' table of price levels near its target, by trading an item's levels between two tasks.

A cell is one level of one item, or the item's absence. An item that a task leaves out keeps a level all the same, so
trading with that task changes how often each level is shown.
"""

from typing import NamedTuple

from menusim.core.arrays import Bools, Floats, Ints
from menusim.design.menus.bundles import LEAST_SAVING
from menusim.kernels.compile import helper
from menusim.kernels.uncounted import uncounted_kernel

# An item's own balance counts as much as all its pairs, several times over.
BALANCE_WEIGHT = 8


class PriceCells(NamedTuple):
    levels: Ints  # [task, item]
    cells: Ints  # [task, item]
    shown: Bools  # [task, item]
    first_cells: Ints  # [item]
    excess: Floats  # [cell, cell]: tasks that have both, over the target. The diagonal is the cell's own count
    prices: Floats  # [item, level]
    order: Ints  # [item, other]: -1 if the item must cost less, 1 if more
    on_ladder: Bools  # [item]
    saving_signs: Ints  # [bundle, item]


@helper
def _breaks_ladder(grid: PriceCells, task: int, item: int, level: int) -> bool:
    if grid.on_ladder[item] and grid.shown[task, item]:
        for other in range(len(grid.order)):
            gap = grid.prices[item, level] - grid.prices[other, grid.levels[task, other]]
            if grid.order[item, other] and grid.shown[task, other] and gap * grid.order[item, other] <= 0:
                return True
    return False


@helper
def _spoils_saving(grid: PriceCells, task: int, item: int, level: int) -> bool:
    for bundle in range(len(grid.saving_signs)):
        if grid.saving_signs[bundle, item]:
            saving, all_shown = 0.0, True
            for other in range(len(grid.order)):
                if grid.saving_signs[bundle, other]:
                    own = level if other == item else grid.levels[task, other]
                    saving += grid.saving_signs[bundle, other] * grid.prices[other, own]
                    all_shown &= grid.shown[task, other]
            if all_shown and saving < LEAST_SAVING:
                return True
    return False


@helper
def _is_allowed(grid: PriceCells, task: int, item: int, level: int) -> bool:
    return not (_breaks_ladder(grid, task, item, level) or _spoils_saving(grid, task, item, level))


@helper
def _cost(grid: PriceCells, task: int, item: int, level: int) -> float:
    """Half of what a new level adds to the sum of squared excesses of the item's pairs."""
    old, new, own = grid.cells[task, item], grid.first_cells[item] + level, grid.cells[task]
    cost = len(own) - 1.0 - grid.excess[new, old] + grid.excess[old, old]
    for other in range(len(own)):
        cost += grid.excess[new, own[other]] - grid.excess[old, own[other]]
    return float(cost)


@helper
def _set(grid: PriceCells, task: int, item: int, level: int) -> None:
    grid.levels[task, item] = level
    if grid.shown[task, item]:
        old, new = grid.cells[task, item], grid.first_cells[item] + level
        for other in range(len(grid.order)):
            cell = grid.cells[task, other]
            if other != item:
                grid.excess[old, cell] = grid.excess[cell, old] = grid.excess[old, cell] - 1
                grid.excess[new, cell] = grid.excess[cell, new] = grid.excess[new, cell] + 1
        grid.excess[old, old] -= 1
        grid.excess[new, new] += 1
        grid.cells[task, item] = new


@uncounted_kernel
def trade(grid: PriceCells, item: int, pairs: Ints) -> None:
    """Trades the item's levels within each pair of tasks where that keeps ladders and savings, and does no harm."""
    items = len(grid.order)
    for pair in range(len(pairs)):
        first, second = pairs[pair, 0], pairs[pair, 1]
        if not grid.shown[first, item]:
            first, second = second, first
        own, other = grid.levels[first, item], grid.levels[second, item]
        if own == other or not grid.shown[first, item]:
            continue
        cost = _cost(grid, first, item, other)
        if grid.shown[second, item]:
            cost += _cost(grid, second, item, own)
            for each in range(items):
                cost -= 2 * (grid.cells[first, each] == grid.cells[second, each])
        else:
            old, new = grid.cells[first, item], grid.first_cells[item] + other
            cost += BALANCE_WEIGHT * items * (grid.excess[new, new] - grid.excess[old, old] + 1)
        if cost < 1e-3 and _is_allowed(grid, first, item, other) and _is_allowed(grid, second, item, own):
            _set(grid, first, item, other)
            _set(grid, second, item, own)

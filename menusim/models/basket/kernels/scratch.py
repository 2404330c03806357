"""The kernels' working rows, and how a program runs on them."""

import math
from typing import NamedTuple

import numpy as np

from menusim.core.arrays import Floats
from menusim.kernels.compile import helper
from menusim.kernels.functions import exp, log, log_add_exp
from menusim.kernels.lanes import CACHE_LINE_BYTES, WIDTH, Lanes, load, spread, store, total, where
from menusim.kernels.uncounted import uncounted_kernel
from menusim.models.basket.circuit import ONE, ZERO, Program
from menusim.models.basket.kernels.arguments import (
    HIGHEST_NORMALISER,
    LOG_ZERO,
    LOWEST_NORMALISER,
    Frame,
)


class Scratch(NamedTuple):
    logs: Floats  # [register, lane]: logarithms of a program's inputs, which start with the utilities
    values: Floats  # [register, lane]
    results: Floats  # [output, lane]
    items: Floats  # [item + 1, ITEM_ROWS, lane]; the last is the price level
    nests: Floats  # [nest + 1, NEST_ROWS, lane]; the last is the whole menu


# Of an item: its weight at usual prices and in this task, its offset within the tested range and from the reference,
# what its price takes from its utility for each unit of sensitivity, and what its features add.
USUAL_WEIGHT, WEIGHT, INSIDE, DISTANCE, PAIN, FEATURES, BY_UTILITY, BY_TASTE, BY_SLOPE, BY_KINK = range(10)
ITEM_ROWS = BY_KINK + 1
# Of a nest or the menu. A task's rows from APPEAL on are followed by the same at usual prices, at USUAL + row.
APPEAL, BILL, CHANCE, WORTH, USUAL = range(5)
DRIFT, LOG_RATIO, SPAN, KEPT, BY_SHIFT, BY_BILL, BY_USUAL = range(2 * USUAL, 2 * USUAL + 7)
NEST_ROWS = BY_USUAL + 1
# Some of the menu's rows differ. The first three are the chance that the budget binds, the strain on it, and the lean
# towards ordering.
BINDING, STRAIN, LEAN, SENSITIVITY, BY_EVERY_ITEM = CHANCE, WORTH, KEPT, USUAL + BILL, SPAN


@helper
def lane_rows(count: int) -> Floats:
    spare = np.zeros((count + 1) * WIDTH, dtype=np.float32)
    start = (CACHE_LINE_BYTES - np.int64(spare.ctypes.data) % CACHE_LINE_BYTES) // 4
    return spare[start : start + count * WIDTH].reshape(count, WIDTH)


@helper
def _lane_table(count: int, rows: int) -> Floats:
    return lane_rows(count * rows).reshape(count, rows, WIDTH)


@helper
def new_scratch(frame: Frame, registers: int, outputs: int) -> Scratch:
    scratch = Scratch(
        lane_rows(registers),
        lane_rows(registers),
        lane_rows(outputs),
        _lane_table(len(frame.items) + 1, ITEM_ROWS),
        _lane_table(len(frame.starts), NEST_ROWS),
    )
    set_input(scratch, ZERO, spread(LOG_ZERO))
    set_input(scratch, ONE, spread(0.0))
    return scratch


@helper
def with_results(scratch: Scratch, program: Program) -> Scratch:
    """The same registers, with room for this program's results."""
    return Scratch(scratch.logs, scratch.values, lane_rows(len(program.outputs)), scratch.items, scratch.nests)


@helper
def add_to(value: Lanes, rows: Floats, row: int) -> None:
    store(load(rows, row) + value, rows, row)


@helper
def set_input(scratch: Scratch, register: int, logarithm: Lanes) -> None:
    store(logarithm, scratch.logs, register)
    store(exp(logarithm), scratch.values, register)


@helper
def set_terms(scratch: Scratch, frame: Frame, first: int, terms: Floats) -> float:
    """Sets the inputs from `first` on, but leaves out the empty order. Returns the logarithm of its weight."""
    for index in range(len(terms)):
        set_input(scratch, first + index, spread(terms[index]))
    empty_weight = 0.0
    for term in frame.empty_terms:
        set_input(scratch, first + term, spread(LOG_ZERO))
        empty_weight += math.exp(terms[term])
    return math.log(empty_weight)


@helper
def sensitivity_of(scratch: Scratch) -> Lanes:
    return load(scratch.nests, len(scratch.nests) - 1, SENSITIVITY)


@helper
def gained(rows: Floats, row: int) -> Lanes:
    return load(rows, row) - load(rows, USUAL + row)


@uncounted_kernel
def _run_on_logarithms(program: Program, logs: Floats, results: Floats) -> None:
    steps = program.steps
    for step in range(len(steps)):
        term = log_add_exp(load(logs, steps[step, 1]), load(logs, steps[step, 2])) + load(logs, steps[step, 3])
        store(log_add_exp(term, load(logs, steps[step, 4])), logs, steps[step, 0])
    log_normaliser = load(logs, program.outputs[0])
    store(log_normaliser, results, 0)
    for output in range(1, len(program.outputs)):
        store(exp(load(logs, program.outputs[output]) - log_normaliser), results, output)


@uncounted_kernel
def run_program(program: Program, scratch: Scratch) -> None:
    """The first result is the logarithm of the first output, and the others are divided by that output."""
    steps, values = program.steps, scratch.values
    for step in range(len(steps)):
        term = (load(values, steps[step, 1]) + load(values, steps[step, 2])) * load(values, steps[step, 3])
        store(term + load(values, steps[step, 4]), values, steps[step, 0])
    normaliser = load(values, program.outputs[0])
    store(log(normaliser), scratch.results, 0)
    inverse, everything = 1.0 / normaliser, normaliser
    for output in range(1, len(program.outputs)):
        value = load(values, program.outputs[output])
        everything += value
        store(value * inverse, scratch.results, output)
    if total(where(everything < HIGHEST_NORMALISER, where(normaliser > LOWEST_NORMALISER, 0.0, 1.0), 1.0)) > 0:
        _run_on_logarithms(program, scratch.logs, scratch.results)

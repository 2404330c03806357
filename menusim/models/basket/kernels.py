"""The basket model's hot loops. Each works on one tile of WIDTH people, or tasks, at a time.

tastes      [item + 1, lane]   each item's utility at its centre price, then concern: the sinh of log price sensitivity
offsets     [row, lane]        each item's price offset or NOT_SHOWN, the menu's price level, the waivers' logarithms
logs        [register, lane]   logarithms of a program's inputs; those of the items are their utilities
values      [register, lane]   a program's registers
"""

import math
from typing import NamedTuple

import numpy as np

from menusim.core.arrays import Floats, Ints
from menusim.kernels.compile import helper, kernel
from menusim.kernels.functions import exp, log, log_add_exp, maximum, minimum
from menusim.kernels.lanes import WIDTH, Lanes, load, spread, sqrt, store, total, where
from menusim.models.basket.circuit import FIRST_INPUT, ONE, ZERO, Program

NOT_SHOWN = 1e30
LOG_ZERO = -1e9
LOWEST_UTILITY, HIGHEST_UTILITY = -60.0, 60.0
HIGHEST_WEIGHT = 0.999 * math.exp(HIGHEST_UTILITY)
TINY = 1e-30
# Outside this range a float32 normaliser may have lost terms, and the tile is run again on logarithms.
LOWEST_NORMALISER, HIGHEST_NORMALISER = 1e-12, 1e30


class Nests(NamedTuple):
    """The items by section, for those that require nothing. Add-ons follow, from `starts[-1]`."""

    items: Ints
    starts: Ints
    shown: Floats  # [item]: how often each was on offer in the survey


class Response(NamedTuple):
    """How people respond to prices, apart from their own sensitivity. Gradients by these have the same form."""

    slopes: Floats  # [item + 1]: by each item's offset, then by the price level
    spills: Floats  # [nest + 1]: the share of lost appeal that stays in each section, and then on the menu


class Scratch(NamedTuple):
    logs: Floats
    values: Floats
    results: Floats  # [output, lane]
    usual: Floats  # [item, lane]: each item's part in its section's usual appeal
    weights: Floats  # [item, lane]: each item's part in its section's appeal in this task
    nests: Floats  # [nest + 1, NEST_ROWS, lane]; the last is the whole menu


USUAL, APPEAL, LOG_RATIO, KEPT, SHIFT, RESIDUAL, USUAL_SLOPE = range(7)
NEST_ROWS = 7


@helper
def _lane_rows(count: int) -> Floats:
    return np.zeros((count, WIDTH), dtype=np.float32)


@helper
def _new_scratch(program: Program, nests: Nests) -> Scratch:
    items = len(nests.items)
    scratch = Scratch(
        _lane_rows(program.register_count),
        _lane_rows(program.register_count),
        _lane_rows(len(program.outputs)),
        _lane_rows(items),
        _lane_rows(items),
        _lane_rows(len(nests.starts) * NEST_ROWS).reshape(len(nests.starts), NEST_ROWS, WIDTH),
    )
    _set_input(scratch, ZERO, spread(LOG_ZERO))
    _set_input(scratch, ONE, spread(0.0))
    return scratch


@helper
def _set_input(scratch: Scratch, register: int, logarithm: Lanes) -> None:
    store(logarithm, scratch.logs, register)
    store(exp(logarithm), scratch.values, register)


@helper
def _set_last_inputs(scratch: Scratch, program: Program, logarithms: Floats) -> None:
    first = FIRST_INPUT + program.input_count - len(logarithms)
    for index in range(len(logarithms)):
        _set_input(scratch, first + index, spread(logarithms[index]))


@helper
def _bounded(utility: Lanes) -> Lanes:
    return minimum(maximum(utility, LOWEST_UTILITY), HIGHEST_UTILITY)


@helper
def _start_people(scratch: Scratch, nests: Nests, tastes: Floats) -> Lanes:
    """Finds each section's usual appeal to these people, and returns their price sensitivity."""
    whole = spread(TINY)
    for nest in range(len(nests.starts) - 1):
        appeal = spread(TINY)
        for place in range(nests.starts[nest], nests.starts[nest + 1]):
            item = nests.items[place]
            part = nests.shown[item] * exp(_bounded(load(tastes, item)))
            store(part, scratch.usual, item)
            appeal += part
        store(appeal, scratch.nests, nest, USUAL)
        store(spread(0.0), scratch.nests, nest, USUAL_SLOPE)
        whole += appeal
    store(whole, scratch.nests, len(nests.starts) - 1, USUAL)
    concern = load(tastes, len(nests.items))
    return concern + sqrt(1.0 + concern * concern)


@helper
def _set_task(
    scratch: Scratch, nests: Nests, response: Response, tastes: Floats, sensitivity: Lanes, offsets: Floats
) -> None:
    """Sets the inputs of the items and the waivers."""
    items, menu, rows = len(nests.items), len(nests.starts) - 1, scratch.nests
    level = response.slopes[items] * load(offsets, items)
    for place in range(items):
        item = nests.items[place]
        if place == nests.starts[menu]:
            level = spread(0.0)
        offset = load(offsets, item)
        utility = _bounded(load(tastes, item) - sensitivity * (response.slopes[item] * offset + level))
        _set_input(scratch, FIRST_INPUT + item, where(offset < NOT_SHOWN, utility, LOG_ZERO))
    for row in range(items + 1, len(offsets)):
        _set_input(scratch, FIRST_INPUT + row - 1, load(offsets, row))
    whole = spread(TINY)
    for nest in range(menu):
        appeal = spread(TINY)
        for place in range(nests.starts[nest], nests.starts[nest + 1]):
            appeal += load(scratch.values, FIRST_INPUT + nests.items[place])
        log_ratio = log(appeal / load(rows, nest, USUAL))
        kept = appeal * exp(-response.spills[nest] * log_ratio)
        store(appeal, rows, nest, APPEAL)
        store(log_ratio, rows, nest, LOG_RATIO)
        store(kept, rows, nest, KEPT)
        whole += kept
    whole_log_ratio = log(whole / load(rows, menu, USUAL))
    store(whole, rows, menu, KEPT)
    store(whole_log_ratio, rows, menu, LOG_RATIO)
    for nest in range(menu):
        shift = -response.spills[nest] * load(rows, nest, LOG_RATIO) - response.spills[menu] * whole_log_ratio
        factor = exp(shift)
        for place in range(nests.starts[nest], nests.starts[nest + 1]):
            item = nests.items[place]
            weight = load(scratch.values, FIRST_INPUT + item)
            store(weight, scratch.weights, item)
            store(weight * factor, scratch.values, FIRST_INPUT + item)
            store(load(scratch.logs, FIRST_INPUT + item) + shift, scratch.logs, FIRST_INPUT + item)


@kernel
def _run_on_logarithms(program: Program, logs: Floats, results: Floats) -> None:
    steps = program.steps
    for step in range(len(steps)):
        term = log_add_exp(load(logs, steps[step, 1]), load(logs, steps[step, 2])) + load(logs, steps[step, 3])
        store(log_add_exp(term, load(logs, steps[step, 4])), logs, steps[step, 0])
    log_normaliser = load(logs, program.outputs[0])
    store(log_normaliser, results, 0)
    for output in range(1, len(program.outputs)):
        store(exp(load(logs, program.outputs[output]) - log_normaliser), results, output)


@helper
def _run(program: Program, scratch: Scratch) -> None:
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


@helper
def _undo_shifts(scratch: Scratch, nests: Nests, spills: Floats, residuals: Floats, spill_slopes: Floats) -> None:
    """Turns `residuals`, the slopes by the shifted utilities, into slopes by the utilities before the shift.

    Its last row becomes the slope by the utility of the price level.
    """
    menu, rows = len(nests.starts) - 1, scratch.nests
    whole = spread(0.0)
    for nest in range(menu):
        residual = spread(0.0)
        for place in range(nests.starts[nest], nests.starts[nest + 1]):
            residual += load(residuals, nests.items[place])
        store(residual, rows, nest, RESIDUAL)
        whole += residual
    store(load(spill_slopes, menu) - whole * load(rows, menu, LOG_RATIO), spill_slopes, menu)
    by_kept = -spills[menu] * whole / load(rows, menu, KEPT)
    by_usual = spills[menu] * whole / load(rows, menu, USUAL)
    by_level = spread(0.0)
    for nest in range(menu):
        by_log_kept = by_kept * load(rows, nest, KEPT)
        by_shift = load(rows, nest, RESIDUAL) + by_log_kept
        store(load(spill_slopes, nest) - by_shift * load(rows, nest, LOG_RATIO), spill_slopes, nest)
        usual_slope = by_usual + spills[nest] * by_shift / load(rows, nest, USUAL)
        store(load(rows, nest, USUAL_SLOPE) + usual_slope, rows, nest, USUAL_SLOPE)
        by_weight = (by_log_kept - spills[nest] * by_shift) / load(rows, nest, APPEAL)
        for place in range(nests.starts[nest], nests.starts[nest + 1]):
            item = nests.items[place]
            weight = load(scratch.weights, item)
            # At its bound a utility has no slope. A false one would drive a price that separates the answers ever up.
            residual = where(weight < HIGHEST_WEIGHT, load(residuals, item) + by_weight * weight, 0.0)
            store(residual, residuals, item)
            by_level += residual
    store(by_level, residuals, len(nests.items))


@kernel
def forecast(
    program: Program, nests: Nests, response: Response, terms: Floats, tastes: Floats, offsets: Floats, out: Floats
) -> None:
    """Fills `out` [row, tile * lane] with the program's results, and then with the utilities if it has room.

    `tastes` and `offsets` have tiles on a first axis, but one tile of offsets may serve all.
    """
    scratch = _new_scratch(program, nests)
    _set_last_inputs(scratch, program, terms)
    outputs = len(program.outputs)
    for tile in range(len(tastes)):
        sensitivity = _start_people(scratch, nests, tastes[tile])
        _set_task(scratch, nests, response, tastes[tile], sensitivity, offsets[min(tile, len(offsets) - 1)])
        _run(program, scratch)
        for row in range(outputs):
            store(load(scratch.results, row), out, row, tile * WIDTH)
        for row in range(outputs, len(out)):
            store(load(scratch.logs, FIRST_INPUT + row - outputs), out, row, tile * WIDTH)


@kernel
def offset_gradient(
    program: Program, nests: Nests, response: Response, tastes: Floats, offsets: Floats, residuals: Floats, out: Floats
) -> None:
    """Adds to `out` [item + 1] the slopes by the offsets, given those by the utilities [tile, item + 1, lane]."""
    scratch = _new_scratch(program, nests)
    unused = _lane_rows(len(response.spills))
    for tile in range(len(tastes)):
        sensitivity = _start_people(scratch, nests, tastes[tile])
        _set_task(scratch, nests, response, tastes[tile], sensitivity, offsets)
        _undo_shifts(scratch, nests, response.spills, residuals[tile], unused)
        for item in range(len(out)):
            out[item] -= response.slopes[item] * total(sensitivity * load(residuals, tile, item))


class Answers(NamedTuple):
    """The tasks. A turn is one task of each person in a tile."""

    turn_starts: Ints  # [tile + 1]
    answered: Floats  # [turn, lane]: 1, or 0 where that person has fewer tasks
    offsets: Floats  # [turn, item + waiver, lane]
    chosen: Floats  # [turn, item, lane]


@kernel
def log_likelihood(
    program: Program,
    nests: Nests,
    answers: Answers,
    response: Response,
    terms: Floats,
    tastes: Floats,
    response_slopes: Response,
    term_slopes: Floats,
) -> float:
    """The sum over tasks of the chosen utilities less the log normaliser, with its gradient.

    The program's outputs are the normaliser and its log derivatives by the items and the terms. `tastes` is
    overwritten with its own gradient.
    """
    items = len(nests.items)
    scratch = _new_scratch(program, nests)
    _set_last_inputs(scratch, program, terms)
    residuals, by_taste, by_offset = _lane_rows(items + 1), _lane_rows(items + 1), _lane_rows(items + 1)
    by_slope, by_spill, by_term = _lane_rows(items + 1), _lane_rows(len(response.spills)), _lane_rows(len(terms))
    result = 0.0
    for tile in range(len(tastes)):
        sensitivity = _start_people(scratch, nests, tastes[tile])
        for turn in range(answers.turn_starts[tile], answers.turn_starts[tile + 1]):
            _set_task(scratch, nests, response, tastes[tile], sensitivity, answers.offsets[turn])
            _run(program, scratch)
            answered = load(answers.answered, turn)
            fit = -answered * load(scratch.results, 0)
            for item in range(items):
                chosen = load(answers.chosen, turn, item)
                fit += chosen * load(scratch.logs, FIRST_INPUT + item)
                store(chosen - answered * load(scratch.results, 1 + item), residuals, item)
            result += total(fit)
            for term in range(len(terms)):
                store(load(by_term, term) - answered * load(scratch.results, 1 + items + term), by_term, term)
            _undo_shifts(scratch, nests, response.spills, residuals, by_spill)
            for item in range(items + 1):
                residual = load(residuals, item)
                store(load(by_taste, item) + residual, by_taste, item)
                store(load(by_offset, item) + residual * load(answers.offsets, turn, item), by_offset, item)
        for nest in range(len(nests.starts) - 1):
            for place in range(nests.starts[nest], nests.starts[nest + 1]):
                item = nests.items[place]
                through_usual = load(scratch.nests, nest, USUAL_SLOPE) * load(scratch.usual, item)
                store(load(by_taste, item) + through_usual, by_taste, item)
        by_sensitivity, concern = spread(0.0), load(tastes, tile, items)
        for item in range(items + 1):
            pull = -sensitivity * load(by_offset, item)
            store(load(by_slope, item) + pull, by_slope, item)
            by_sensitivity += response.slopes[item] * pull
            store(load(by_taste, item), tastes, tile, item)
            store(spread(0.0), by_taste, item)
            store(spread(0.0), by_offset, item)
        store(by_sensitivity / (sensitivity - concern), tastes, tile, items)
    _add_totals(by_slope, response_slopes.slopes)
    _add_totals(by_spill, response_slopes.spills)
    _add_totals(by_term, term_slopes)
    return result


@helper
def _add_totals(rows: Floats, out: Floats) -> None:
    for row in range(len(rows)):
        out[row] += total(load(rows, row))

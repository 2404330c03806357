"""Forecasts, and their gradient by the prices."""

import math

from menusim.core.arrays import Floats, Ints
from menusim.kernels.compile import helper, kernel
from menusim.kernels.functions import exp, log_add_exp
from menusim.kernels.lanes import WIDTH, load, spread, store, total
from menusim.kernels.uncounted import uncounted_kernel
from menusim.models.basket.circuit import FIRST_INPUT, ONE, Program
from menusim.models.basket.kernels.arguments import (
    LOG_ZERO,
    ROUNDING,
    Frame,
    Openings,
    Response,
)
from menusim.models.basket.kernels.backward import (
    new_slopes,
    undo_task,
)
from menusim.models.basket.kernels.forward import (
    disregard_add_ons,
    first_feature,
    inclusive_value_of,
    set_prices,
    set_task,
    start_people,
    utility_count,
)
from menusim.models.basket.kernels.scratch import (
    BY_BILL,
    BY_EVERY_ITEM,
    BY_SHIFT,
    BY_UTILITY,
    LEAN,
    WEIGHT,
    Scratch,
    lane_rows,
    new_scratch,
    run_program,
    sensitivity_of,
    set_input,
    set_terms,
    with_results,
)


@uncounted_kernel
def _run_on_empty_order(program: Program, empty: Scratch, frame: Frame, first_term: int, terms: Floats) -> None:
    """The program's results where nothing else can be ordered. They depend on the waivers alone."""
    for item in range(len(frame.items)):
        set_input(empty, FIRST_INPUT + item, spread(LOG_ZERO))
    for term in frame.empty_terms:
        set_input(empty, first_term + term, spread(terms[term]))
    run_program(program, empty)
    for term in frame.empty_terms:
        set_input(empty, first_term + term, spread(LOG_ZERO))


@kernel
def forecast(
    program: Program,
    openings: Openings,
    frame: Frame,
    response: Response,
    terms: Floats,
    tastes: Floats,
    offsets: Floats,
    out: Floats,
) -> None:
    """Fills `out` [row, tile * lane] with the program's results. If it has room, the utilities follow, and then the
    change in the empty order's log weight.

    `terms` are the logarithms of the program's last inputs. `tastes` and `offsets` have tiles on a first axis, but one
    tile of offsets may serve all.
    """
    utilities, outputs = utility_count(frame, response), len(program.outputs)
    first_term = FIRST_INPUT + program.input_count - len(terms)
    has_waivers = first_term > FIRST_INPUT + utilities
    scratch = new_scratch(frame, max(program.register_count, openings.program.register_count), outputs)
    opened, empty = with_results(scratch, openings.program), with_results(scratch, program)
    log_empty_weight = set_terms(scratch, frame, first_term, terms)
    for tile in range(len(tastes)):
        shown = offsets[min(tile, len(offsets) - 1)]
        if tile < len(offsets):
            set_prices(scratch, frame, response, shown)
        start_people(scratch, frame, response, tastes[tile])
        set_task(scratch, frame, response, tastes[tile], shown)
        if len(openings.items):
            disregard_add_ons(openings, opened, frame, response, tastes[tile])
            # That program has used the registers of any further inputs.
            for register in range(FIRST_INPUT + openings.program.input_count, FIRST_INPUT + program.input_count):
                set_input(scratch, register, spread(terms[register - first_term]))
        run_program(program, scratch)
        # With this, one logit over all orders gives ordering at all the chance that its own level does.
        change = (1.0 - response.pulls[-1]) * inclusive_value_of(scratch, log_empty_weight)
        change -= load(scratch.nests[-1], LEAN)
        if len(out) > outputs:
            for row in range(utilities):
                store(load(scratch.logs, FIRST_INPUT + row), out, outputs + row, tile * WIDTH)
            store(change, out, outputs + utilities, tile * WIDTH)
        if tile == 0 or (tile < len(offsets) and has_waivers):
            _run_on_empty_order(program, empty, frame, first_term, terms)
        # A program whose first output is ONE is no sum over orders, so the empty one has no part in it.
        log_empty = spread(LOG_ZERO) if program.outputs[0] == ONE else load(empty.results, 0) + change
        log_normaliser = log_add_exp(load(scratch.results, 0), log_empty)
        ordering, not_ordering = exp(load(scratch.results, 0) - log_normaliser), exp(log_empty - log_normaliser)
        store(log_normaliser, out, 0, tile * WIDTH)
        for row in range(1, outputs):
            mean = ordering * load(scratch.results, row) + not_ordering * load(empty.results, row)
            store(mean, out, row, tile * WIDTH)


@helper
def _response_of(stacked: Response, draw: int) -> Response:
    return Response(
        stacked.slopes[draw],
        stacked.kinks[draw],
        stacked.outer_slopes[draw],
        stacked.spills[draw],
        stacked.section_kinks[draw],
        stacked.uses[draw],
        stacked.pulls[draw],
        stacked.squeezes[draw],
        stacked.traffic[draw],
        stacked.drifts[draw],
        stacked.further_levels[draw],
        stacked.further_gains[draw],
        stacked.further_slopes[draw],
        stacked.savings[draw],
        stacked.disregards[draw],
    )


@kernel
def mean_forecast(
    program: Program,
    openings: Openings,
    frame: Frame,
    responses: Response,
    terms: Floats,
    tastes: Floats,
    shifts: Floats,
    draws: Ints,
    offsets: Floats,
    weights: Floats,
    out: Floats,
) -> None:
    """Fills `out` [draw, row, column] with each `forecast` under the weights [draw, column, tile * lane].

    `responses`, `terms` and `tastes` have all stored draws on a first axis. Any `shifts` [row, 1] add to the tastes.
    """
    people = weights.shape[2]
    personal = lane_rows(len(program.outputs) * people // WIDTH).reshape(-1, people)
    for at, draw in enumerate(draws):
        own = tastes[draw] + shifts if len(shifts) else tastes[draw]
        forecast(program, openings, frame, _response_of(responses, draw), terms[draw], own, offsets, personal)
        for row in range(len(personal)):
            for column in range(weights.shape[1]):
                mean = spread(0.0)
                for first in range(0, people, WIDTH):
                    mean += load(personal, row, first) * load(weights, at, column, first)
                out[at, row, column] = total(mean)


@kernel
def offset_gradient(
    frame: Frame, response: Response, tastes: Floats, offsets: Floats, by_utilities: Floats, out: Floats
) -> None:
    """Adds to `out` the slopes by the items' offsets, the price level, the indices and the features' entries.

    `by_utilities` [tile, item + 1, lane] has those by the shifted utilities, and then by the lean towards ordering.
    """
    items = len(frame.items)
    scratch = new_scratch(frame, FIRST_INPUT + len(offsets) + len(frame.further_items), 0)
    unused = new_slopes(response)
    set_prices(scratch, frame, response, offsets)
    for tile in range(len(tastes)):
        start_people(scratch, frame, response, tastes[tile])
        set_task(scratch, frame, response, tastes[tile], offsets)
        for item in range(items):
            store(load(by_utilities, tile, item), scratch.items, item, BY_UTILITY)
        store(load(by_utilities, tile, items), scratch.nests[-1], BY_SHIFT)
        undo_task(scratch, frame, response, unused)
        sensitivity = sensitivity_of(scratch)
        by_every_item, by_lean = total(load(scratch.nests[-1], BY_EVERY_ITEM)), total(load(scratch.nests[-1], BY_SHIFT))
        for nest in range(len(frame.starts) - 1):
            for place in range(frame.starts[nest], frame.starts[nest + 1]):
                item = frame.items[place]
                own, offset = scratch.items[item], offsets[item, 0]
                by_pain = -total(sensitivity * load(own, BY_UTILITY))
                if frame.lowest[item] <= offset <= frame.highest[item]:
                    change = offset - frame.reference[item]
                    slope = response.slopes[item] + response.kinks[item] * change / math.hypot(change, ROUNDING)
                    by_item_bill = total(load(scratch.nests, nest, BY_BILL) * load(own, WEIGHT))
                    out[item] += slope * by_pain + frame.offset_bills[item] * by_item_bill
                    out[item] += response.traffic[0, item] * by_every_item + response.traffic[1, item] * by_lean
                else:
                    out[item] += response.outer_slopes[int(offset > frame.highest[item]), item] * by_pain
        out[items] -= response.slopes[items] * total(sensitivity * load(scratch.items, items, BY_UTILITY))
        for nest in range(len(frame.starts)):
            by_shift = total(load(scratch.nests, nest, BY_SHIFT))
            for index in range(response.drifts.shape[1]):
                out[items + 1 + index] += response.drifts[nest, index] * by_shift
        for entry in range(len(frame.feature_items)):
            by_utility = load(scratch.items, frame.feature_items[entry], BY_UTILITY)
            taste = load(tastes, tile, frame.feature_tastes[entry])
            out[first_feature(frame, response) + entry] += total(by_utility * taste)

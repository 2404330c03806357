"""The basket model's hot loops. Each works on one tile of WIDTH people, or tasks, at a time.

tastes      [row, lane]        each item's utility at its centre price, CONCERN, READINESS, PURSE, then any APPETITE
                               and the tastes for features
offsets     [row, lane]        each item's price offset or NOT_SHOWN, the price level, the indices, the features'
                               entries, the money of each saving, the waivers' logs
logs        [register, lane]   logarithms of a program's inputs. The utilities come first: those of the items, of
                               their further units and of the savings
values      [register, lane]   a program's registers

A name that starts with `by_` is a slope of the result by that quantity.
"""

import math
from typing import NamedTuple

import numpy as np

from menusim.core.arrays import Floats, Ints
from menusim.kernels.compile import helper, kernel
from menusim.kernels.functions import exp, log, log_add_exp, maximum, minimum
from menusim.kernels.lanes import CACHE_LINE_BYTES, WIDTH, Lanes, load, spread, sqrt, store, total, where
from menusim.kernels.uncounted import uncounted_kernel
from menusim.models.basket.circuit import FIRST_INPUT, ONE, ZERO, Program

NOT_SHOWN = 1e30
LOG_ZERO = -1e9
LOWEST_UTILITY, HIGHEST_UTILITY = -60.0, 60.0
HIGHEST_WEIGHT = 0.999 * math.exp(HIGHEST_UTILITY)
LOWEST_LOG_ODDS, HIGHEST_ODDS = -200.0, 1e30
TINY = 1e-30
# Outside this range a float32 normaliser may have lost terms, and the tile is run again on logarithms.
LOWEST_NORMALISER, HIGHEST_NORMALISER = 1e-12, 1e30
# The kink is rounded over about this offset, so that every forecast has a gradient.
ROUNDING = 0.03
# The same for the logarithm of a section's appeal.
SECTION_ROUNDING = 0.5

# The tastes after the items': the sinh of log price sensitivity, the lean towards ordering at all, and the budget.
CONCERN, READINESS, PURSE = range(3)
GENERAL_TASTES = 3
# The liking for further units, on a menu with quantities.
APPETITE = GENERAL_TASTES
NOT_NEEDED = np.zeros(0, dtype=np.float32)


class Frame(NamedTuple):
    """What the menu and the survey fix. A nest is a section's main items or, after all of those, its add-ons."""

    items: Ints  # by nest
    starts: Ints  # [nest + 1]
    empty_terms: Ints  # the shape terms of the empty order
    further_items: Ints  # those of which an order may hold several
    feature_items: Ints  # [entry]: the item whose utility it adds to
    feature_tastes: Ints  # [entry]: the row of tastes that multiplies it
    # The rest are by item.
    shown: Floats  # how often it was on offer
    lowest: Floats  # the offsets that were tested
    highest: Floats
    reference: Floats  # the offset that divides cuts from rises
    mean_distance: Floats  # from the reference, in the survey
    centre_bills: Floats  # what it adds to the bill at its centre price
    offset_bills: Floats  # and for each unit of offset


class Response(NamedTuple):
    """How people respond to prices, apart from their own tastes. Gradients by these have the same form."""

    slopes: Floats  # [item + 1]: by each item's offset, then by the price level
    kinks: Floats  # [item]: by the offset's distance from the reference
    outer_slopes: Floats  # [2, item]: by the offset below the tested range, and above it
    spills: Floats  # [section + 1]: the share of lost appeal that stays in each section, and then on the menu
    section_kinks: Floats  # [section]: what it loses as its log appeal moves either way from the usual
    uses: Floats  # [nest]: the odds of drawing on it, for each unit of appeal
    pulls: Floats  # [nest + 1]: of each nest's worth on ordering at all, then that of the inclusive value
    squeezes: Floats  # [nest + 1]: what strain on the budget takes from each nest, then from ordering at all
    traffic: Floats  # [2, item]: what its offset adds to every item, and to ordering at all
    drifts: Floats  # [nest + 1, index]: what each price index adds to each nest, then to ordering at all
    further_levels: Floats = NOT_NEEDED  # [further item]: a further unit's utility where the first one's is 0
    further_gains: Floats = NOT_NEEDED  # [further item]: and its slope by the first one's
    further_slopes: Floats = NOT_NEEDED  # [further item]: by the item's offset, on top of that
    savings: Floats = NOT_NEEDED  # [saving]: by the money that a discount saves
    disregards: Floats = NOT_NEEDED  # [opener]: the part of its add-ons' worth that does not count in choosing it


class Openings(NamedTuple):
    """The program's outputs are ONE, then for each item the weights of its orders with any add-ons and with none, and
    then the entries: those sums' log derivatives that are not always 0."""

    program: Program
    items: Ints  # [opener]
    sums: Ints  # [entry]: whose derivative it is
    rows: Ints  # [entry]: by which utility or, after all of those, which term


class Scratch(NamedTuple):
    logs: Floats
    values: Floats
    results: Floats  # [output, lane]
    items: Floats  # [item + 1, ITEM_ROWS, lane]; the last is the price level
    nests: Floats  # [nest + 1, NEST_ROWS, lane]; the last is the whole menu


# Of an item: its weight at usual prices and in this task, its offset within the tested range and from the reference,
# what its features add to its utility, and its offset times the sensitivity.
USUAL_WEIGHT, WEIGHT, INSIDE, DISTANCE, FEATURES, FURTHER_PAIN, BY_UTILITY, BY_TASTE, BY_SLOPE, BY_KINK = range(10)
ITEM_ROWS = BY_KINK + 1
# Of a nest or the menu. A task's rows from APPEAL on are followed by the same at usual prices, at USUAL + row.
APPEAL, BILL, CHANCE, WORTH, USUAL = range(5)
LOG_RATIO, SPAN, KEPT, BY_SHIFT, BY_BILL, BY_USUAL = range(2 * USUAL, 2 * USUAL + 6)
NEST_ROWS = BY_USUAL + 1
# The menu's rows differ: the chance that the budget binds, the strain on it, the lean towards ordering, and a slope.
BINDING, STRAIN, LEAN, BY_EVERY_ITEM = CHANCE, WORTH, KEPT, SPAN


@helper
def _lane_rows(count: int) -> Floats:
    spare = np.zeros((count + 1) * WIDTH, dtype=np.float32)
    start = (CACHE_LINE_BYTES - np.int64(spare.ctypes.data) % CACHE_LINE_BYTES) // 4
    return spare[start : start + count * WIDTH].reshape(count, WIDTH)


@helper
def _lane_table(count: int, rows: int) -> Floats:
    return _lane_rows(count * rows).reshape(count, rows, WIDTH)


@helper
def _new_scratch(frame: Frame, registers: int, outputs: int) -> Scratch:
    scratch = Scratch(
        _lane_rows(registers),
        _lane_rows(registers),
        _lane_rows(outputs),
        _lane_table(len(frame.items) + 1, ITEM_ROWS),
        _lane_table(len(frame.starts), NEST_ROWS),
    )
    _set_input(scratch, ZERO, spread(LOG_ZERO))
    _set_input(scratch, ONE, spread(0.0))
    return scratch


@helper
def _add(value: Lanes, rows: Floats, row: int) -> None:
    store(load(rows, row) + value, rows, row)


@helper
def _set_input(scratch: Scratch, register: int, logarithm: Lanes) -> None:
    store(logarithm, scratch.logs, register)
    store(exp(logarithm), scratch.values, register)


@helper
def _set_terms(scratch: Scratch, frame: Frame, first: int, terms: Floats) -> float:
    """Sets the inputs from `first` on, but leaves out the empty order. Returns the logarithm of its weight."""
    for index in range(len(terms)):
        _set_input(scratch, first + index, spread(terms[index]))
    empty_weight = 0.0
    for term in frame.empty_terms:
        _set_input(scratch, first + term, spread(LOG_ZERO))
        empty_weight += math.exp(terms[term])
    return math.log(empty_weight)


@helper
def _bounded(utility: Lanes) -> Lanes:
    return minimum(maximum(utility, LOWEST_UTILITY), HIGHEST_UTILITY)


@helper
def _softplus(value: Lanes) -> Lanes:
    return log_add_exp(value, spread(0.0))


@helper
def _sensitivity(frame: Frame, tastes: Floats) -> Lanes:
    concern = load(tastes, len(frame.items) + CONCERN)
    return concern + sqrt(1.0 + concern * concern)


@helper
def _item_bill(frame: Frame, item: int, inside: Lanes) -> Lanes:
    return frame.centre_bills[item] + frame.offset_bills[item] * inside


@helper
def _weigh_nest(rows: Floats, at: int, appeal: Lanes, weighted_bills: Lanes, odds: Lanes) -> Lanes:
    """Fills a nest's rows from `at`, and returns its expected part of the bill."""
    odds, bill = minimum(odds, HIGHEST_ODDS), weighted_bills / appeal
    chance = odds / (1.0 + odds)
    store(appeal, rows, at + APPEAL)
    store(bill, rows, at + BILL)
    store(chance, rows, at + CHANCE)
    store(log(1.0 + odds), rows, at + WORTH)
    return chance * bill


@helper
def _weigh_menu(rows: Floats, at: int, appeal: Lanes, over_budget: Lanes) -> None:
    strain = _softplus(over_budget)
    store(appeal, rows, at + APPEAL)
    store(exp(over_budget - strain), rows, at + BINDING)
    store(strain, rows, at + STRAIN)


@helper
def _gained(rows: Floats, row: int) -> Lanes:
    return load(rows, row) - load(rows, USUAL + row)


@uncounted_kernel
def _start_people(scratch: Scratch, frame: Frame, response: Response, tastes: Floats) -> None:
    """Fills the rows at usual prices."""
    whole, bill = spread(TINY), spread(0.0)
    for nest in range(len(frame.starts) - 1):
        appeal, bills = spread(TINY), spread(0.0)
        for place in range(frame.starts[nest], frame.starts[nest + 1]):
            item = frame.items[place]
            weight = frame.shown[item] * exp(_bounded(load(tastes, item)))
            store(weight, scratch.items, item, USUAL_WEIGHT)
            appeal += weight
            bills += weight * frame.centre_bills[item]
        bill += _weigh_nest(scratch.nests[nest], USUAL, appeal, bills, response.uses[nest] * appeal)
        if nest < len(response.spills) - 1:
            whole += appeal
    _weigh_menu(scratch.nests[-1], USUAL, whole, bill - load(tastes, len(frame.items) + PURSE))


@helper
def _pain(scratch: Scratch, frame: Frame, response: Response, item: int, offset: Lanes, level: Lanes) -> Lanes:
    """What an item's price takes from its utility, for each unit of sensitivity."""
    inside = minimum(maximum(offset, frame.lowest[item]), frame.highest[item])
    change, beyond = inside - frame.reference[item], offset - inside
    distance = sqrt(change * change + ROUNDING**2) - frame.mean_distance[item]
    store(inside, scratch.items, item, INSIDE)
    store(distance, scratch.items, item, DISTANCE)
    outer_slope = where(beyond < 0.0, response.outer_slopes[0, item], response.outer_slopes[1, item])
    return response.slopes[item] * inside + (level + response.kinks[item] * distance + outer_slope * beyond)


@helper
def _drift(frame: Frame, response: Response, offsets: Floats, nest: int) -> Lanes:
    drift = spread(0.0)
    for index in range(response.drifts.shape[1]):
        drift += response.drifts[nest, index] * load(offsets, len(frame.items) + 1 + index)
    return drift


@helper
def _first_feature(frame: Frame, response: Response) -> int:
    """Its row of the offsets."""
    return len(frame.items) + 1 + int(response.drifts.shape[1])


@helper
def _utility_count(frame: Frame, response: Response) -> int:
    return len(frame.items) + len(frame.further_items) + len(response.savings)


@helper
def _set_features(scratch: Scratch, frame: Frame, tastes: Floats, offsets: Floats, first: int) -> None:
    for item in frame.feature_items:
        store(spread(0.0), scratch.items, item, FEATURES)
    for entry in range(len(frame.feature_items)):
        liking = load(tastes, frame.feature_tastes[entry]) * load(offsets, first + entry)
        _add(liking, scratch.items[frame.feature_items[entry]], FEATURES)


@helper
def _set_further_units(scratch: Scratch, frame: Frame, response: Response, tastes: Floats) -> None:
    items = len(frame.items)
    for place in range(len(frame.further_items)):
        item = frame.further_items[place]
        first_unit = maximum(load(scratch.logs, FIRST_INPUT + item), LOWEST_LOG_ODDS)
        pain = _sensitivity(frame, tastes) * load(scratch.items, item, INSIDE)
        store(pain, scratch.items, item, FURTHER_PAIN)
        level = response.further_levels[place] + load(tastes, items + APPETITE) - response.further_slopes[place] * pain
        _set_input(scratch, FIRST_INPUT + items + place, level + response.further_gains[place] * first_unit)


@uncounted_kernel
def _set_task(scratch: Scratch, frame: Frame, response: Response, tastes: Floats, offsets: Floats) -> None:
    """Sets the inputs of the utilities and the waivers. It also fills the menu's row LEAN."""
    items, sections, nests = len(frame.items), len(response.spills) - 1, len(frame.starts) - 1
    sensitivity, menu = _sensitivity(frame, tastes), scratch.nests[nests]
    _set_features(scratch, frame, tastes, offsets, _first_feature(frame, response))
    first_saving = _first_feature(frame, response) + len(frame.feature_items)
    for place in range(len(offsets) - first_saving):
        logarithm = load(offsets, first_saving + place)
        if place < len(response.savings):
            logarithm *= response.savings[place] * sensitivity
        _set_input(scratch, FIRST_INPUT + items + len(frame.further_items) + place, logarithm)
    whole, bill, to_all, lean = spread(TINY), spread(0.0), spread(0.0), load(tastes, items + READINESS)
    for nest in range(nests):
        rows, appeal, bills = scratch.nests[nest], spread(TINY), spread(0.0)
        level = response.slopes[items] * load(offsets, items) if nest < sections else spread(0.0)
        for place in range(frame.starts[nest], frame.starts[nest + 1]):
            item = frame.items[place]
            offset = load(offsets, item)
            taste = load(tastes, item) + load(scratch.items, item, FEATURES)
            utility = _bounded(taste - sensitivity * _pain(scratch, frame, response, item, offset, level))
            utility = where(offset < NOT_SHOWN, utility, LOG_ZERO)
            weight = exp(utility)
            store(utility, scratch.logs, FIRST_INPUT + item)
            store(weight, scratch.items, item, WEIGHT)
            appeal += weight
            inside = load(scratch.items, item, INSIDE)
            bills += weight * _item_bill(frame, item, inside)
            to_all += response.traffic[0, item] * inside
            lean += response.traffic[1, item] * inside
        kept = appeal
        if nest < sections:
            log_ratio = log(appeal / load(rows, USUAL + APPEAL))
            span = sqrt(log_ratio * log_ratio + SECTION_ROUNDING**2)
            kept *= exp(-response.spills[nest] * log_ratio - response.section_kinks[nest] * (span - SECTION_ROUNDING))
            whole += kept
            store(log_ratio, rows, LOG_RATIO)
            store(span, rows, SPAN)
            store(kept, rows, KEPT)
        bill += _weigh_nest(rows, 0, appeal, bills, response.uses[nest] * kept)
        lean += response.pulls[nest] * _gained(rows, WORTH)
    _weigh_menu(menu, 0, whole, bill - load(tastes, items + PURSE))
    whole_log_ratio, strain = log(whole / load(menu, USUAL + APPEAL)), _gained(menu, STRAIN)
    store(whole_log_ratio, menu, LOG_RATIO)
    store(lean + _drift(frame, response, offsets, nests) - response.squeezes[nests] * strain, menu, LEAN)
    for nest in range(nests):
        shift = to_all + _drift(frame, response, offsets, nest) - response.squeezes[nest] * strain
        if nest < sections:
            log_ratio = load(scratch.nests, nest, LOG_RATIO)
            shift -= response.section_kinks[nest] * (load(scratch.nests, nest, SPAN) - SECTION_ROUNDING)
            shift += -response.spills[nest] * log_ratio - response.spills[sections] * whole_log_ratio
        factor = exp(shift)
        for place in range(frame.starts[nest], frame.starts[nest + 1]):
            item = frame.items[place]
            store(load(scratch.items, item, WEIGHT) * factor, scratch.values, FIRST_INPUT + item)
            _add(shift, scratch.logs, FIRST_INPUT + item)
    _set_further_units(scratch, frame, response, tastes)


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
def _with_results(scratch: Scratch, program: Program) -> Scratch:
    """The same registers, with room for this program's results."""
    return Scratch(scratch.logs, scratch.values, _lane_rows(len(program.outputs)), scratch.items, scratch.nests)


@helper
def _opening_sum(opened: Scratch, index: int) -> Lanes:
    return maximum(load(opened.results, 1 + index), TINY)


@helper
def _add_ons_worth(opened: Scratch, opener: int) -> Lanes:
    return log(_opening_sum(opened, 2 * opener)) - log(_opening_sum(opened, 2 * opener + 1))


@uncounted_kernel
def _disregard_add_ons(openings: Openings, opened: Scratch, frame: Frame, response: Response, tastes: Floats) -> None:
    _run(openings.program, opened)
    for opener in range(len(openings.items)):
        register = FIRST_INPUT + openings.items[opener]
        disregarded = response.disregards[opener] * _add_ons_worth(opened, opener)
        _set_input(opened, register, load(opened.logs, register) - disregarded)
    _set_further_units(opened, frame, response, tastes)


@helper
def _inclusive_value(scratch: Scratch, log_empty_weight: float) -> Lanes:
    """The log odds of all other orders against the empty one, after a run that left it out."""
    return maximum(load(scratch.results, 0) - log_empty_weight, LOWEST_LOG_ODDS)


@helper
def _new_slopes(response: Response) -> Response:
    """Lanes for the slopes by a response. It has none beyond the tested range."""
    return Response(
        _lane_rows(len(response.slopes)),
        _lane_rows(len(response.kinks)),
        _lane_rows(0),
        _lane_rows(len(response.spills)),
        _lane_rows(len(response.section_kinks)),
        _lane_rows(len(response.uses)),
        _lane_rows(len(response.pulls)),
        _lane_rows(len(response.squeezes)),
        _lane_rows(response.traffic.size),
        _lane_rows(response.drifts.size),
        _lane_rows(len(response.further_levels)),
        _lane_rows(len(response.further_gains)),
        _lane_rows(len(response.further_slopes)),
        _lane_rows(len(response.savings)),
        _lane_rows(len(response.disregards)),
    )


@uncounted_kernel
def _undo_task(scratch: Scratch, frame: Frame, response: Response, by: Response) -> None:
    """Goes back through `_set_task`, from BY_UTILITY of the shifted utilities and the menu's BY_SHIFT of the lean.

    BY_UTILITY becomes the slope by each utility before its shift, and by that of the price level. The slopes by the
    nests' parameters are added to `by`, and those by what is usual to the rows BY_USUAL.
    """
    sections, nests = len(response.spills) - 1, len(frame.starts) - 1
    menu = scratch.nests[nests]
    by_every_item, by_whole_shift, by_strain, by_lean = spread(0.0), spread(0.0), spread(0.0), load(menu, BY_SHIFT)
    for nest in range(nests):
        by_shift = spread(0.0)
        for place in range(frame.starts[nest], frame.starts[nest + 1]):
            by_shift += load(scratch.items, frame.items[place], BY_UTILITY)
        store(by_shift, scratch.nests, nest, BY_SHIFT)
        by_every_item += by_shift
        if nest < sections:
            by_whole_shift += by_shift
    store(by_every_item, menu, BY_EVERY_ITEM)
    for nest in range(nests + 1):
        by_strain -= response.squeezes[nest] * load(scratch.nests, nest, BY_SHIFT)
        _add(-_gained(menu, STRAIN) * load(scratch.nests, nest, BY_SHIFT), by.squeezes, nest)
    _add(-by_whole_shift * load(menu, LOG_RATIO), by.spills, sections)
    _add(-by_strain, menu, BY_USUAL)
    by_bill, by_level = by_strain * load(menu, BINDING), spread(0.0)
    store(by_bill, menu, BY_BILL)
    by_kept = -response.spills[sections] * by_whole_shift / load(menu, APPEAL)
    by_usual = response.spills[sections] * by_whole_shift / load(menu, USUAL + APPEAL)
    for nest in range(nests):
        rows = scratch.nests[nest]
        chance, bill, inverse = load(rows, CHANCE), load(rows, BILL), 1.0 / load(rows, APPEAL)
        by_log_appeal = chance * (by_lean * response.pulls[nest] + by_bill * bill * (1.0 - chance))
        _add(by_log_appeal, by.uses, nest)
        _add(by_lean * _gained(rows, WORTH), by.pulls, nest)
        if nest < sections:
            by_log_appeal += by_kept * load(rows, KEPT)
            by_spilt = load(rows, BY_SHIFT) + by_log_appeal
            log_ratio, span = load(rows, LOG_RATIO), load(rows, SPAN)
            _add(-by_spilt * log_ratio, by.spills, nest)
            _add(by_spilt * (SECTION_ROUNDING - span), by.section_kinks, nest)
            by_log_ratio = -by_spilt * (response.spills[nest] + response.section_kinks[nest] * log_ratio / span)
            _add(by_usual - by_log_ratio / load(rows, USUAL + APPEAL), rows, BY_USUAL)
            by_log_appeal += by_log_ratio
        by_weighted_bills = by_bill * chance * inverse
        by_weight = by_log_appeal * inverse - by_weighted_bills * bill
        store(by_weighted_bills, rows, BY_BILL)
        for place in range(frame.starts[nest], frame.starts[nest + 1]):
            item = frame.items[place]
            own = scratch.items[item]
            weight, item_bill = load(own, WEIGHT), _item_bill(frame, item, load(own, INSIDE))
            by_utility = load(own, BY_UTILITY) + (by_weight + by_weighted_bills * item_bill) * weight
            # At its bound a utility has no slope. A false one would drive a price that separates the answers ever up.
            by_utility = where(weight < HIGHEST_WEIGHT, by_utility, 0.0)
            store(by_utility, own, BY_UTILITY)
            if nest < sections:
                by_level += by_utility
    store(by_level, scratch.items, len(frame.items), BY_UTILITY)


@kernel
def forecast(
    program: Program,
    normaliser: Program,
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
    utilities, outputs = _utility_count(frame, response), len(program.outputs)
    first_term = FIRST_INPUT + program.input_count - len(terms)
    registers = max(program.register_count, normaliser.register_count, openings.program.register_count)
    scratch = _new_scratch(frame, registers, outputs)
    opened = _with_results(scratch, openings.program)
    log_empty_weight = _set_terms(scratch, frame, first_term, terms)
    for tile in range(len(tastes)):
        _start_people(scratch, frame, response, tastes[tile])
        _set_task(scratch, frame, response, tastes[tile], offsets[min(tile, len(offsets) - 1)])
        if len(openings.items):
            _disregard_add_ons(openings, opened, frame, response, tastes[tile])
        for term in frame.empty_terms:
            _set_input(scratch, first_term + term, spread(LOG_ZERO))
        _run(normaliser, scratch)
        # With this, one logit over all orders gives ordering at all the chance that its own level does.
        change = (1.0 - response.pulls[-1]) * _inclusive_value(scratch, log_empty_weight)
        change -= load(scratch.nests[-1], LEAN)
        for term in frame.empty_terms:
            _set_input(scratch, first_term + term, terms[term] + change)
        # The normaliser has used the registers of any further inputs.
        for register in range(FIRST_INPUT + normaliser.input_count, FIRST_INPUT + program.input_count):
            _set_input(scratch, register, spread(terms[register - first_term]))
        _run(program, scratch)
        for row in range(outputs):
            store(load(scratch.results, row), out, row, tile * WIDTH)
        if len(out) > outputs:
            for row in range(utilities):
                store(load(scratch.logs, FIRST_INPUT + row), out, outputs + row, tile * WIDTH)
            store(change, out, outputs + utilities, tile * WIDTH)


@kernel
def offset_gradient(
    frame: Frame, response: Response, tastes: Floats, offsets: Floats, by_utilities: Floats, out: Floats
) -> None:
    """Adds to `out` the slopes by the items' offsets, the price level, the indices and the features' entries.

    `by_utilities` [tile, item + 1, lane] has those by the shifted utilities, and then by the lean towards ordering.
    """
    items = len(frame.items)
    scratch = _new_scratch(frame, FIRST_INPUT + len(offsets) + len(frame.further_items), 0)
    unused = _new_slopes(response)
    for tile in range(len(tastes)):
        _start_people(scratch, frame, response, tastes[tile])
        _set_task(scratch, frame, response, tastes[tile], offsets)
        for item in range(items):
            store(load(by_utilities, tile, item), scratch.items, item, BY_UTILITY)
        store(load(by_utilities, tile, items), scratch.nests[-1], BY_SHIFT)
        _undo_task(scratch, frame, response, unused)
        sensitivity = _sensitivity(frame, tastes[tile])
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
            out[_first_feature(frame, response) + entry] += total(by_utility * taste)


class Answers(NamedTuple):
    """The tasks. A turn is one task of each person in a tile."""

    turn_starts: Ints  # [tile + 1]
    ordered: Floats  # [turn, lane]: 1, or 0 for an empty order and where that person has fewer tasks
    optional: Floats  # [turn, lane]: 1 for a task whose rules allow an empty order
    offsets: Floats  # [turn, row, lane]
    chosen: Floats  # [turn, utility, lane]: how many times each counts in the order


@helper
def _undo_extra_utility(
    scratch: Scratch, frame: Frame, response: Response, place: int, by_utility: Lanes, by: Response, by_general: Floats
) -> None:
    """Passes on the slope by the utility of a further unit or, after all of those, of a saving."""
    if place < len(frame.further_items):
        item = frame.further_items[place]
        first_unit = maximum(load(scratch.logs, FIRST_INPUT + item), LOWEST_LOG_ODDS)
        _add(by_utility, by_general, APPETITE)
        _add(by_utility, by.further_levels, place)
        _add(by_utility * first_unit, by.further_gains, place)
        by_slope = -by_utility * load(scratch.items, item, FURTHER_PAIN)
        _add(by_slope, by.further_slopes, place)
        _add(by_slope * response.further_slopes[place], by_general, CONCERN)
        _add(by_utility * response.further_gains[place], scratch.items[item], BY_UTILITY)
    else:
        by_logarithm = by_utility * load(scratch.logs, FIRST_INPUT + len(frame.items) + place)
        _add(by_logarithm, by_general, CONCERN)
        _add(by_logarithm, by.savings, place - len(frame.further_items))


@uncounted_kernel
def _undo_disregard(
    openings: Openings,
    opened: Scratch,
    frame: Frame,
    response: Response,
    by: Response,
    by_terms: Floats,
    by_general: Floats,
) -> None:
    items, utilities, openers = len(frame.items), _utility_count(frame, response), len(openings.items)
    for opener in range(openers):
        by_shift = load(opened.items, openings.items[opener], BY_UTILITY)
        _add(-by_shift * _add_ons_worth(opened, opener), by.disregards, opener)
    for entry in range(len(openings.rows)):
        index, row = openings.sums[entry], openings.rows[entry]
        by_worth = -response.disregards[index // 2] * load(opened.items, openings.items[index // 2], BY_UTILITY)
        mean_count = load(opened.results, 1 + 2 * openers + entry) / _opening_sum(opened, index)
        by_input = (1.0 - 2.0 * (index % 2)) * by_worth * mean_count
        if row < items:
            _add(by_input, opened.items[row], BY_UTILITY)
        elif row < utilities:
            _undo_extra_utility(opened, frame, response, row - items, by_input, by, by_general)
        else:
            _add(by_input, by_terms, row - utilities)


@uncounted_kernel
def _answer_turn(
    program: Program,
    scratch: Scratch,
    openings: Openings,
    opened: Scratch,
    frame: Frame,
    answers: Answers,
    turn: int,
    response: Response,
    log_empty_weight: float,
    by: Response,
    by_terms: Floats,
    by_general: Floats,
) -> float:
    """The turn's part of the log-likelihood. Its slopes are added up, by lane."""
    items, menu = len(frame.items), scratch.nests[-1]
    ordered, optional = load(answers.ordered, turn), load(answers.optional, turn)
    _run(program, scratch)
    inclusive_value = _inclusive_value(scratch, log_empty_weight)
    log_odds = response.pulls[-1] * inclusive_value + load(menu, LEAN)
    log_chance = -_softplus(-log_odds)
    fit = optional * (log_chance - (1.0 - ordered) * log_odds) - ordered * load(scratch.results, 0)
    by_lean = optional * (ordered - exp(log_chance))
    by_log_normaliser = where(inclusive_value > LOWEST_LOG_ODDS, response.pulls[-1] * by_lean - ordered, 0.0)
    utilities = _utility_count(frame, response)
    for row in range(utilities):
        chosen = load(answers.chosen, turn, row)
        fit += chosen * load(scratch.logs, FIRST_INPUT + row)
        by_utility = chosen + by_log_normaliser * load(scratch.results, 1 + row)
        if row < items:
            store(by_utility, scratch.items, row, BY_UTILITY)
        else:
            _undo_extra_utility(scratch, frame, response, row - items, by_utility, by, by_general)
    for term in range(len(by_terms)):
        _add(by_log_normaliser * load(scratch.results, 1 + utilities + term), by_terms, term)
    if len(openings.items):
        _undo_disregard(openings, opened, frame, response, by, by_terms, by_general)
    _add(by_lean * inclusive_value, by.pulls, len(by.pulls) - 1)
    store(by_lean, menu, BY_SHIFT)
    _undo_task(scratch, frame, response, by)
    _add(by_lean, by_general, READINESS)
    _add(-load(menu, BY_BILL), by_general, PURSE)
    for item in range(items + 1):
        own = scratch.items[item]
        by_utility = load(own, BY_UTILITY)
        _add(by_utility, own, BY_TASTE)
        _add(by_utility * load(answers.offsets, turn, item), own, BY_SLOPE)
        _add(by_utility * load(own, DISTANCE), own, BY_KINK)
    for item in range(items):
        _add(load(menu, BY_EVERY_ITEM) * load(scratch.items, item, INSIDE), by.traffic, item)
        _add(by_lean * load(scratch.items, item, INSIDE), by.traffic, items + item)
    for entry in range(len(frame.feature_items)):
        by_utility = load(scratch.items, frame.feature_items[entry], BY_UTILITY)
        offset = load(answers.offsets, turn, _first_feature(frame, response) + entry)
        _add(by_utility * offset, by_general, frame.feature_tastes[entry] - items)
    indices = response.drifts.shape[1]
    for nest in range(len(frame.starts)):
        by_shift = load(scratch.nests, nest, BY_SHIFT)
        for index in range(indices):
            _add(by_shift * load(answers.offsets, turn, items + 1 + index), by.drifts, nest * indices + index)
    return total(fit)


@helper
def _take(rows: Floats, row: int) -> Lanes:
    """A sum that is complete, whose row starts again."""
    value = load(rows, row)
    store(spread(0.0), rows, row)
    return value


@uncounted_kernel
def _finish_people(
    scratch: Scratch, frame: Frame, response: Response, tastes: Floats, by: Response, by_general: Floats
) -> None:
    """Goes back through `_start_people`, and overwrites the tastes with the slopes by them."""
    items, menu, sensitivity = len(frame.items), scratch.nests[-1], _sensitivity(frame, tastes)
    by_bill, by_lean = _take(menu, BY_USUAL) * load(menu, USUAL + BINDING), _take(by_general, READINESS)
    store(by_lean, tastes, items + READINESS)
    store(_take(by_general, PURSE) - by_bill, tastes, items + PURSE)
    for nest in range(len(frame.starts) - 1):
        rows = scratch.nests[nest]
        chance, bill = load(rows, USUAL + CHANCE), load(rows, USUAL + BILL)
        by_log_appeal = chance * (by_bill * bill * (1.0 - chance) - by_lean * response.pulls[nest])
        _add(by_log_appeal, by.uses, nest)
        by_weighted_bills = by_bill * chance / load(rows, USUAL + APPEAL)
        by_weight = _take(rows, BY_USUAL) + by_log_appeal / load(rows, USUAL + APPEAL) - by_weighted_bills * bill
        for place in range(frame.starts[nest], frame.starts[nest + 1]):
            item = frame.items[place]
            own = scratch.items[item]
            through_usual = (by_weight + by_weighted_bills * frame.centre_bills[item]) * load(own, USUAL_WEIGHT)
            store(_take(own, BY_TASTE) + through_usual, tastes, item)
    for row in range(GENERAL_TASTES, len(by_general)):
        store(_take(by_general, row), tastes, items + row)
    by_log_sensitivity = _take(by_general, CONCERN)
    for item in range(items + 1):
        by_slope = -sensitivity * _take(scratch.items[item], BY_SLOPE)
        _add(by_slope, by.slopes, item)
        by_log_sensitivity += response.slopes[item] * by_slope
        if item < items:
            by_kink = -sensitivity * _take(scratch.items[item], BY_KINK)
            _add(by_kink, by.kinks, item)
            by_log_sensitivity += response.kinks[item] * by_kink
    store(by_log_sensitivity / (sensitivity - load(tastes, items + CONCERN)), tastes, items + CONCERN)


@kernel
def log_likelihood(
    program: Program,
    openings: Openings,
    frame: Frame,
    answers: Answers,
    response: Response,
    terms: Floats,
    tastes: Floats,
    by_response: Response,
    by_terms: Floats,
) -> float:
    """The log-likelihood, but for the shapes of the orders that are not empty. Its gradient is added to the `by_`s.

    The program's outputs are the normaliser and its log derivatives by the utilities and the terms. `tastes` is
    overwritten with its own gradient. Those by the uses and the savings are by their logarithms.
    """
    scratch = _new_scratch(frame, max(program.register_count, openings.program.register_count), len(program.outputs))
    opened = _with_results(scratch, openings.program)
    log_empty_weight = _set_terms(scratch, frame, FIRST_INPUT + program.input_count - len(terms), terms)
    by, term_lanes = _new_slopes(response), _lane_rows(len(terms))
    by_general = _lane_rows(tastes.shape[1] - len(frame.items))
    result, by_readiness = 0.0, 0.0
    for tile in range(len(tastes)):
        own = tastes[tile]
        _start_people(scratch, frame, response, own)
        for turn in range(answers.turn_starts[tile], answers.turn_starts[tile + 1]):
            _set_task(scratch, frame, response, own, answers.offsets[turn])
            if len(openings.items):
                _disregard_add_ons(openings, opened, frame, response, own)
            result += _answer_turn(
                program,
                scratch,
                openings,
                opened,
                frame,
                answers,
                turn,
                response,
                log_empty_weight,
                by,
                term_lanes,
                by_general,
            )
        _finish_people(scratch, frame, response, own, by, by_general)
        by_readiness += total(load(own, len(frame.items) + READINESS))
    _add_totals(term_lanes, by_terms)
    for term in frame.empty_terms:
        by_terms[term] -= response.pulls[-1] * by_readiness * math.exp(terms[term] - log_empty_weight)
    _add_totals(by.slopes, by_response.slopes)
    _add_totals(by.kinks, by_response.kinks)
    _add_totals(by.spills, by_response.spills)
    _add_totals(by.section_kinks, by_response.section_kinks)
    _add_totals(by.uses, by_response.uses)
    _add_totals(by.pulls, by_response.pulls)
    _add_totals(by.squeezes, by_response.squeezes)
    _add_totals(by.traffic, by_response.traffic.reshape(-1))
    _add_totals(by.drifts, by_response.drifts.reshape(-1))
    _add_totals(by.further_levels, by_response.further_levels)
    _add_totals(by.further_gains, by_response.further_gains)
    _add_totals(by.further_slopes, by_response.further_slopes)
    _add_totals(by.savings, by_response.savings)
    _add_totals(by.disregards, by_response.disregards)
    return result


@helper
def _add_totals(rows: Floats, out: Floats) -> None:
    for row in range(len(rows)):
        out[row] += total(load(rows, row))

"""From tastes and prices to the inputs of a menu's circuit."""

from menusim.core.arrays import Floats
from menusim.kernels.compile import helper
from menusim.kernels.functions import exp, log, log_add_exp, maximum, minimum
from menusim.kernels.lanes import Lanes, load, spread, sqrt, store, where
from menusim.kernels.uncounted import uncounted_kernel
from menusim.models.basket.circuit import FIRST_INPUT
from menusim.models.basket.kernels.arguments import (
    APPETITE,
    CONCERN,
    HIGHEST_ODDS,
    HIGHEST_UTILITY,
    LOG_ZERO,
    LOWEST_LOG_ODDS,
    LOWEST_UTILITY,
    NOT_SHOWN,
    PURSE,
    READINESS,
    ROUNDING,
    SECTION_ROUNDING,
    TINY,
    Frame,
    Openings,
    Response,
)
from menusim.models.basket.kernels.scratch import (
    APPEAL,
    BILL,
    BINDING,
    CHANCE,
    DISTANCE,
    DRIFT,
    FEATURES,
    INSIDE,
    KEPT,
    LEAN,
    LOG_RATIO,
    PAIN,
    SENSITIVITY,
    SPAN,
    STRAIN,
    USUAL,
    USUAL_WEIGHT,
    WEIGHT,
    WORTH,
    Scratch,
    add_to,
    gained,
    run_program,
    sensitivity_of,
    set_input,
)


@helper
def _bounded(utility: Lanes) -> Lanes:
    return minimum(maximum(utility, LOWEST_UTILITY), HIGHEST_UTILITY)


@helper
def softplus(value: Lanes) -> Lanes:
    return log_add_exp(value, spread(0.0))


@helper
def item_bill(frame: Frame, item: int, inside: Lanes) -> Lanes:
    return frame.centre_bills[item] + frame.offset_bills[item] * inside


@helper
def above_usual(frame: Frame, item: int, inside: Lanes) -> Lanes:
    """An item that is not shown counts as at its highest price. Left in, that would make traffic a free constant."""
    return inside - (1 - frame.shown[item]) * frame.highest[item]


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
    strain = softplus(over_budget)
    store(appeal, rows, at + APPEAL)
    store(exp(over_budget - strain), rows, at + BINDING)
    store(strain, rows, at + STRAIN)


@uncounted_kernel
def start_people(scratch: Scratch, frame: Frame, response: Response, tastes: Floats) -> None:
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
    concern = load(tastes, len(frame.items) + CONCERN)
    store(concern + sqrt(1.0 + concern * concern), scratch.nests[-1], SENSITIVITY)


@uncounted_kernel
def set_prices(scratch: Scratch, frame: Frame, response: Response, offsets: Floats) -> None:
    """Fills the rows that depend on a task's prices, and not on who sees them."""
    items, sections, nests = len(frame.items), len(response.spills) - 1, len(frame.starts) - 1
    to_all, to_ordering = spread(0.0), spread(0.0)
    for nest in range(nests):
        level = response.slopes[items] * load(offsets, items) if nest < sections else spread(0.0)
        for place in range(frame.starts[nest], frame.starts[nest + 1]):
            item = frame.items[place]
            offset = load(offsets, item)
            inside = minimum(maximum(offset, frame.lowest[item]), frame.highest[item])
            change, beyond = inside - frame.reference[item], offset - inside
            distance = sqrt(change * change + ROUNDING**2) - frame.mean_distance[item]
            outer_slope = where(beyond < 0.0, response.outer_slopes[0, item], response.outer_slopes[1, item])
            pain = response.slopes[item] * inside + (level + response.kinks[item] * distance + outer_slope * beyond)
            store(inside, scratch.items, item, INSIDE)
            store(distance, scratch.items, item, DISTANCE)
            store(pain, scratch.items, item, PAIN)
            to_all += response.traffic[0, item] * above_usual(frame, item, inside)
            to_ordering += response.traffic[1, item] * above_usual(frame, item, inside)
    for nest in range(nests + 1):
        drift = to_all if nest < nests else to_ordering
        for index in range(response.drifts.shape[1]):
            drift += response.drifts[nest, index] * load(offsets, items + 1 + index)
        store(drift, scratch.nests, nest, DRIFT)


@helper
def first_feature(frame: Frame, response: Response) -> int:
    """Its row of the offsets."""
    return len(frame.items) + 1 + int(response.drifts.shape[1])


@helper
def utility_count(frame: Frame, response: Response) -> int:
    return len(frame.items) + len(frame.further_items) + len(response.savings)


@helper
def _set_features(scratch: Scratch, frame: Frame, tastes: Floats, offsets: Floats, first: int) -> None:
    for item in frame.feature_items:
        store(spread(0.0), scratch.items, item, FEATURES)
    for entry in range(len(frame.feature_items)):
        liking = load(tastes, frame.feature_tastes[entry]) * load(offsets, first + entry)
        add_to(liking, scratch.items[frame.feature_items[entry]], FEATURES)


@helper
def _set_further_units(scratch: Scratch, frame: Frame, response: Response, tastes: Floats) -> None:
    items = len(frame.items)
    for place in range(len(frame.further_items)):
        item = frame.further_items[place]
        first_unit = maximum(load(scratch.logs, FIRST_INPUT + item), LOWEST_LOG_ODDS)
        pain = sensitivity_of(scratch) * load(scratch.items, item, INSIDE)
        level = response.further_levels[place] + load(tastes, items + APPETITE) - response.further_slopes[place] * pain
        set_input(scratch, FIRST_INPUT + items + place, level + response.further_gains[place] * first_unit)


@uncounted_kernel
def set_task(scratch: Scratch, frame: Frame, response: Response, tastes: Floats, offsets: Floats) -> None:
    """Sets the inputs of the utilities and the waivers, after `set_prices`. It also fills the menu's row LEAN."""
    items, sections, nests = len(frame.items), len(response.spills) - 1, len(frame.starts) - 1
    sensitivity, menu = sensitivity_of(scratch), scratch.nests[nests]
    _set_features(scratch, frame, tastes, offsets, first_feature(frame, response))
    first_saving = first_feature(frame, response) + len(frame.feature_items)
    for place in range(len(offsets) - first_saving):
        logarithm = load(offsets, first_saving + place)
        if place < len(response.savings):
            logarithm *= response.savings[place] * sensitivity
        set_input(scratch, FIRST_INPUT + items + len(frame.further_items) + place, logarithm)
    whole, bill, lean = spread(TINY), spread(0.0), load(tastes, items + READINESS)
    for nest in range(nests):
        rows, appeal, bills = scratch.nests[nest], spread(TINY), spread(0.0)
        for place in range(frame.starts[nest], frame.starts[nest + 1]):
            item = frame.items[place]
            taste = load(tastes, item) + load(scratch.items, item, FEATURES)
            utility = _bounded(taste - sensitivity * load(scratch.items, item, PAIN))
            utility = where(load(offsets, item) < NOT_SHOWN, utility, LOG_ZERO)
            weight = exp(utility)
            store(utility, scratch.logs, FIRST_INPUT + item)
            store(weight, scratch.items, item, WEIGHT)
            appeal += weight
            bills += weight * item_bill(frame, item, load(scratch.items, item, INSIDE))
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
        lean += response.pulls[nest] * gained(rows, WORTH)
    _weigh_menu(menu, 0, whole, bill - load(tastes, items + PURSE))
    whole_log_ratio, strain = log(whole / load(menu, USUAL + APPEAL)), gained(menu, STRAIN)
    store(whole_log_ratio, menu, LOG_RATIO)
    store(lean + load(menu, DRIFT) - response.squeezes[nests] * strain, menu, LEAN)
    for nest in range(nests):
        shift = load(scratch.nests, nest, DRIFT) - response.squeezes[nest] * strain
        if nest < sections:
            log_ratio = load(scratch.nests, nest, LOG_RATIO)
            shift -= response.section_kinks[nest] * (load(scratch.nests, nest, SPAN) - SECTION_ROUNDING)
            shift += -response.spills[nest] * log_ratio - response.spills[sections] * whole_log_ratio
        factor = exp(shift)
        for place in range(frame.starts[nest], frame.starts[nest + 1]):
            item = frame.items[place]
            store(load(scratch.items, item, WEIGHT) * factor, scratch.values, FIRST_INPUT + item)
            add_to(shift, scratch.logs, FIRST_INPUT + item)
    _set_further_units(scratch, frame, response, tastes)


@helper
def opening_sum(opened: Scratch, index: int) -> Lanes:
    return maximum(load(opened.results, 1 + index), TINY)


@helper
def add_ons_worth(opened: Scratch, opener: int) -> Lanes:
    return log(opening_sum(opened, 2 * opener)) - log(opening_sum(opened, 2 * opener + 1))


@uncounted_kernel
def disregard_add_ons(openings: Openings, opened: Scratch, frame: Frame, response: Response, tastes: Floats) -> None:
    run_program(openings.program, opened)
    for opener in range(len(openings.items)):
        register = FIRST_INPUT + openings.items[opener]
        disregarded = response.disregards[opener] * add_ons_worth(opened, opener)
        set_input(opened, register, load(opened.logs, register) - disregarded)
    _set_further_units(opened, frame, response, tastes)


@helper
def inclusive_value_of(scratch: Scratch, log_empty_weight: float) -> Lanes:
    """The log odds of all other orders against the empty one, after a run that left it out."""
    return maximum(load(scratch.results, 0) - log_empty_weight, LOWEST_LOG_ODDS)

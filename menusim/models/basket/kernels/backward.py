"""The forward pass in reverse: from the slopes by the utilities to those by tastes and parameters."""

from menusim.core.arrays import Floats
from menusim.kernels.compile import helper
from menusim.kernels.functions import maximum
from menusim.kernels.lanes import Lanes, load, spread, store, where
from menusim.kernels.uncounted import uncounted_kernel
from menusim.models.basket.circuit import FIRST_INPUT
from menusim.models.basket.kernels.arguments import (
    APPETITE,
    CONCERN,
    GENERAL_TASTES,
    HIGHEST_WEIGHT,
    LOWEST_LOG_ODDS,
    PURSE,
    READINESS,
    SECTION_ROUNDING,
    Frame,
    Openings,
    Response,
)
from menusim.models.basket.kernels.forward import add_ons_worth, item_bill, opening_sum, utility_count
from menusim.models.basket.kernels.scratch import (
    APPEAL,
    BILL,
    BINDING,
    BY_BILL,
    BY_EVERY_ITEM,
    BY_KINK,
    BY_SHIFT,
    BY_SLOPE,
    BY_TASTE,
    BY_USUAL,
    BY_UTILITY,
    CHANCE,
    INSIDE,
    KEPT,
    LOG_RATIO,
    SPAN,
    STRAIN,
    USUAL,
    USUAL_WEIGHT,
    WEIGHT,
    WORTH,
    Scratch,
    add_to,
    gained,
    lane_rows,
    sensitivity_of,
)


@helper
def new_slopes(response: Response) -> Response:
    """Lanes for the slopes by a response. It has none beyond the tested range."""
    return Response(
        lane_rows(len(response.slopes)),
        lane_rows(len(response.kinks)),
        lane_rows(0),
        lane_rows(len(response.spills)),
        lane_rows(len(response.section_kinks)),
        lane_rows(len(response.uses)),
        lane_rows(len(response.pulls)),
        lane_rows(len(response.squeezes)),
        lane_rows(response.traffic.size),
        lane_rows(response.drifts.size),
        lane_rows(len(response.further_levels)),
        lane_rows(len(response.further_gains)),
        lane_rows(len(response.further_slopes)),
        lane_rows(len(response.savings)),
        lane_rows(len(response.disregards)),
    )


@uncounted_kernel
def undo_task(scratch: Scratch, frame: Frame, response: Response, by: Response) -> None:
    """Goes back through `set_task`, from BY_UTILITY of the shifted utilities and the menu's BY_SHIFT of the lean.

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
        add_to(-gained(menu, STRAIN) * load(scratch.nests, nest, BY_SHIFT), by.squeezes, nest)
    add_to(-by_whole_shift * load(menu, LOG_RATIO), by.spills, sections)
    add_to(-by_strain, menu, BY_USUAL)
    by_bill, by_level = by_strain * load(menu, BINDING), spread(0.0)
    store(by_bill, menu, BY_BILL)
    by_kept = -response.spills[sections] * by_whole_shift / load(menu, APPEAL)
    by_usual = response.spills[sections] * by_whole_shift / load(menu, USUAL + APPEAL)
    for nest in range(nests):
        rows = scratch.nests[nest]
        chance, bill, inverse = load(rows, CHANCE), load(rows, BILL), 1.0 / load(rows, APPEAL)
        by_log_appeal = chance * (by_lean * response.pulls[nest] + by_bill * bill * (1.0 - chance))
        add_to(by_log_appeal, by.uses, nest)
        add_to(by_lean * gained(rows, WORTH), by.pulls, nest)
        if nest < sections:
            by_log_appeal += by_kept * load(rows, KEPT)
            by_spilt = load(rows, BY_SHIFT) + by_log_appeal
            log_ratio, span = load(rows, LOG_RATIO), load(rows, SPAN)
            add_to(-by_spilt * log_ratio, by.spills, nest)
            add_to(by_spilt * (SECTION_ROUNDING - span), by.section_kinks, nest)
            by_log_ratio = -by_spilt * (response.spills[nest] + response.section_kinks[nest] * log_ratio / span)
            add_to(by_usual - by_log_ratio / load(rows, USUAL + APPEAL), rows, BY_USUAL)
            by_log_appeal += by_log_ratio
        by_weighted_bills = by_bill * chance * inverse
        by_weight = by_log_appeal * inverse - by_weighted_bills * bill
        store(by_weighted_bills, rows, BY_BILL)
        for place in range(frame.starts[nest], frame.starts[nest + 1]):
            item = frame.items[place]
            own = scratch.items[item]
            weight, own_bill = load(own, WEIGHT), item_bill(frame, item, load(own, INSIDE))
            by_utility = load(own, BY_UTILITY) + (by_weight + by_weighted_bills * own_bill) * weight
            # At its bound a utility has no slope. A false one would drive a price that separates the answers ever up.
            by_utility = where(weight < HIGHEST_WEIGHT, by_utility, 0.0)
            store(by_utility, own, BY_UTILITY)
            if nest < sections:
                by_level += by_utility
    store(by_level, scratch.items, len(frame.items), BY_UTILITY)


@helper
def undo_extra_utility(
    scratch: Scratch, frame: Frame, response: Response, place: int, by_utility: Lanes, by: Response, by_general: Floats
) -> None:
    """Passes on the slope by the utility of a further unit or, after all of those, of a saving."""
    if place < len(frame.further_items):
        item = frame.further_items[place]
        first_unit = maximum(load(scratch.logs, FIRST_INPUT + item), LOWEST_LOG_ODDS)
        add_to(by_utility, by_general, APPETITE)
        add_to(by_utility, by.further_levels, place)
        add_to(by_utility * first_unit, by.further_gains, place)
        by_slope = -by_utility * sensitivity_of(scratch) * load(scratch.items, item, INSIDE)
        add_to(by_slope, by.further_slopes, place)
        add_to(by_slope * response.further_slopes[place], by_general, CONCERN)
        add_to(by_utility * response.further_gains[place], scratch.items[item], BY_UTILITY)
    else:
        by_logarithm = by_utility * load(scratch.logs, FIRST_INPUT + len(frame.items) + place)
        add_to(by_logarithm, by_general, CONCERN)
        add_to(by_logarithm, by.savings, place - len(frame.further_items))


@uncounted_kernel
def undo_disregard(
    openings: Openings,
    opened: Scratch,
    frame: Frame,
    response: Response,
    by: Response,
    by_terms: Floats,
    by_general: Floats,
) -> None:
    items, utilities, openers = len(frame.items), utility_count(frame, response), len(openings.items)
    for opener in range(openers):
        by_shift = load(opened.items, openings.items[opener], BY_UTILITY)
        add_to(-by_shift * add_ons_worth(opened, opener), by.disregards, opener)
    for entry in range(len(openings.rows)):
        index, row = openings.sums[entry], openings.rows[entry]
        by_worth = -response.disregards[index // 2] * load(opened.items, openings.items[index // 2], BY_UTILITY)
        mean_count = load(opened.results, 1 + 2 * openers + entry) / opening_sum(opened, index)
        by_input = (1.0 - 2.0 * (index % 2)) * by_worth * mean_count
        if row < items:
            add_to(by_input, opened.items[row], BY_UTILITY)
        elif row < utilities:
            undo_extra_utility(opened, frame, response, row - items, by_input, by, by_general)
        else:
            add_to(by_input, by_terms, row - utilities)


@helper
def _take(rows: Floats, row: int) -> Lanes:
    """A sum that is complete, whose row starts again."""
    value = load(rows, row)
    store(spread(0.0), rows, row)
    return value


@uncounted_kernel
def finish_people(
    scratch: Scratch, frame: Frame, response: Response, tastes: Floats, by: Response, by_general: Floats
) -> None:
    """Goes back through `start_people`, and overwrites the tastes with the slopes by them."""
    items, menu, sensitivity = len(frame.items), scratch.nests[-1], sensitivity_of(scratch)
    by_bill, by_lean = _take(menu, BY_USUAL) * load(menu, USUAL + BINDING), _take(by_general, READINESS)
    store(by_lean, tastes, items + READINESS)
    store(_take(by_general, PURSE) - by_bill, tastes, items + PURSE)
    for nest in range(len(frame.starts) - 1):
        rows = scratch.nests[nest]
        chance, bill = load(rows, USUAL + CHANCE), load(rows, USUAL + BILL)
        by_log_appeal = chance * (by_bill * bill * (1.0 - chance) - by_lean * response.pulls[nest])
        add_to(by_log_appeal, by.uses, nest)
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
        add_to(by_slope, by.slopes, item)
        by_log_sensitivity += response.slopes[item] * by_slope
        if item < items:
            by_kink = -sensitivity * _take(scratch.items[item], BY_KINK)
            add_to(by_kink, by.kinks, item)
            by_log_sensitivity += response.kinks[item] * by_kink
    store(by_log_sensitivity / (sensitivity - load(tastes, items + CONCERN)), tastes, items + CONCERN)

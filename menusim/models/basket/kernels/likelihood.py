"""The log-likelihood of a study's answers, and its gradient."""

import math

from menusim.core.arrays import Floats
from menusim.kernels.compile import helper, kernel
from menusim.kernels.functions import exp
from menusim.kernels.lanes import load, store, total, where
from menusim.kernels.uncounted import uncounted_kernel
from menusim.models.basket.circuit import FIRST_INPUT, Program
from menusim.models.basket.kernels.arguments import (
    LOWEST_LOG_ODDS,
    PURSE,
    READINESS,
    Answers,
    Frame,
    Openings,
    Response,
)
from menusim.models.basket.kernels.backward import (
    finish_people,
    new_slopes,
    undo_disregard,
    undo_extra_utility,
    undo_task,
)
from menusim.models.basket.kernels.forward import (
    above_usual,
    disregard_add_ons,
    first_feature,
    inclusive_value_of,
    set_prices,
    set_task,
    softplus,
    start_people,
    utility_count,
)
from menusim.models.basket.kernels.scratch import (
    BY_BILL,
    BY_EVERY_ITEM,
    BY_KINK,
    BY_SHIFT,
    BY_SLOPE,
    BY_TASTE,
    BY_UTILITY,
    DISTANCE,
    INSIDE,
    LEAN,
    Scratch,
    add_to,
    lane_rows,
    new_scratch,
    run_program,
    set_terms,
    with_results,
)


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
    run_program(program, scratch)
    inclusive_value = inclusive_value_of(scratch, log_empty_weight)
    log_odds = response.pulls[-1] * inclusive_value + load(menu, LEAN)
    log_chance = -softplus(-log_odds)
    fit = optional * (log_chance - (1.0 - ordered) * log_odds) - ordered * load(scratch.results, 0)
    by_lean = optional * (ordered - exp(log_chance))
    by_log_normaliser = where(inclusive_value > LOWEST_LOG_ODDS, response.pulls[-1] * by_lean - ordered, 0.0)
    utilities = utility_count(frame, response)
    for row in range(utilities):
        chosen = load(answers.chosen, turn, row)
        fit += chosen * load(scratch.logs, FIRST_INPUT + row)
        by_utility = chosen + by_log_normaliser * load(scratch.results, 1 + row)
        if row < items:
            store(by_utility, scratch.items, row, BY_UTILITY)
        else:
            undo_extra_utility(scratch, frame, response, row - items, by_utility, by, by_general)
    for term in range(len(by_terms)):
        add_to(by_log_normaliser * load(scratch.results, 1 + utilities + term), by_terms, term)
    if len(openings.items):
        undo_disregard(openings, opened, frame, response, by, by_terms, by_general)
    add_to(by_lean * inclusive_value, by.pulls, len(by.pulls) - 1)
    store(by_lean, menu, BY_SHIFT)
    undo_task(scratch, frame, response, by)
    add_to(by_lean, by_general, READINESS)
    add_to(-load(menu, BY_BILL), by_general, PURSE)
    for item in range(items + 1):
        own = scratch.items[item]
        by_utility = load(own, BY_UTILITY)
        add_to(by_utility, own, BY_TASTE)
        add_to(by_utility * load(answers.offsets, turn, item), own, BY_SLOPE)
        add_to(by_utility * load(own, DISTANCE), own, BY_KINK)
    for item in range(items):
        dearness = above_usual(frame, item, load(scratch.items, item, INSIDE))
        add_to(load(menu, BY_EVERY_ITEM) * dearness, by.traffic, item)
        add_to(by_lean * dearness, by.traffic, items + item)
    for entry in range(len(frame.feature_items)):
        by_utility = load(scratch.items, frame.feature_items[entry], BY_UTILITY)
        offset = load(answers.offsets, turn, first_feature(frame, response) + entry)
        add_to(by_utility * offset, by_general, frame.feature_tastes[entry] - items)
    indices = response.drifts.shape[1]
    for nest in range(len(frame.starts)):
        by_shift = load(scratch.nests, nest, BY_SHIFT)
        for index in range(indices):
            add_to(by_shift * load(answers.offsets, turn, items + 1 + index), by.drifts, nest * indices + index)
    return total(fit)


@helper
def _add_totals(rows: Floats, out: Floats) -> None:
    for row in range(len(rows)):
        out[row] += total(load(rows, row))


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
    scratch = new_scratch(frame, max(program.register_count, openings.program.register_count), len(program.outputs))
    opened = with_results(scratch, openings.program)
    log_empty_weight = set_terms(scratch, frame, FIRST_INPUT + program.input_count - len(terms), terms)
    by, term_lanes = new_slopes(response), lane_rows(len(terms))
    by_general = lane_rows(tastes.shape[1] - len(frame.items))
    result, by_readiness = 0.0, 0.0
    for tile in range(len(tastes)):
        own = tastes[tile]
        start_people(scratch, frame, response, own)
        for turn in range(answers.turn_starts[tile], answers.turn_starts[tile + 1]):
            set_prices(scratch, frame, response, answers.offsets[turn])
            set_task(scratch, frame, response, own, answers.offsets[turn])
            if len(openings.items):
                disregard_add_ons(openings, opened, frame, response, own)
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
        finish_people(scratch, frame, response, own, by, by_general)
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

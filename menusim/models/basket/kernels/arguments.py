"""What the basket model's kernels take. Each works on one tile of WIDTH people, or tasks, at a time.

tastes      [row, lane]        each item's utility at its centre price, CONCERN, READINESS, PURSE, then any APPETITE
                               and the tastes for features
offsets     [row, lane]        each item's price offset or NOT_SHOWN, the price level, the indices, the features'
                               entries, the money of each saving, the waivers' logs

A name that starts with `by_` is a slope of the result by that quantity.
"""

import math
from typing import NamedTuple

import numpy as np

from menusim.core.arrays import Floats, Ints
from menusim.models.basket.circuit import Program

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


class Answers(NamedTuple):
    """The tasks. A turn is one task of each person in a tile."""

    turn_starts: Ints  # [tile + 1]
    ordered: Floats  # [turn, lane]: 1, or 0 for an empty order and where that person has fewer tasks
    optional: Floats  # [turn, lane]: 1 for a task whose rules allow an empty order
    offsets: Floats  # [turn, row, lane]
    chosen: Floats  # [turn, utility, lane]: how many times each counts in the order

"""Pearson's chi-square tests of whether a choice depends on a price."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import chdtrc

from menusim.core.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from menusim.study.study import MenuStudy

MOST_LEVELS = 8
PRICE_BANDS = 5
TASKS_IN_CHUNK = 8192


@dataclass(frozen=True, eq=False)
class PriceTests:
    """Each field is [choice, item whose price is tested]. Where nothing can be tested, the p-value is 1."""

    statistic: Floats
    degrees_of_freedom: Ints
    p_value: Floats
    direction: Floats  # 1 if the choice is more frequent at higher prices, -1 if less


def price_levels(prices: Floats) -> tuple[Ints, Floats]:
    """One item's level in each task, or -1 if it was not shown, and each level's lowest, mean and highest price.

    More than `MOST_LEVELS` distinct prices are grouped into bands of about equal size.
    """
    shown = ~np.isnan(prices)
    values, counts = np.unique(prices[shown], return_counts=True)
    bands = np.arange(len(values))
    if len(values) > MOST_LEVELS:
        bands = np.unique((np.cumsum(counts) - counts / 2) * PRICE_BANDS // counts.sum(), return_inverse=True)[1]
    levels = np.full(len(prices), -1, dtype=np.int8)
    levels[shown] = bands[np.searchsorted(values, prices[shown])]
    groups = [bands == band for band in np.unique(bands)]
    ranges = [(values[at][0], np.average(values[at], weights=counts[at]), values[at][-1]) for at in groups]
    return levels, np.array(ranges).reshape(-1, 3)


def price_tests(prices: Floats, chosen: Bools, possible: Bools) -> PriceTests:
    """`prices` is [task, item]. `chosen` and `possible` are [task, choice]: a choice counts only where possible."""
    levels = np.column_stack([price_levels(column)[0] for column in prices.T])
    width = max(int(levels.max(initial=0)) + 1, 1)
    tables = np.zeros((2 * chosen.shape[1], prices.shape[1] * width))
    for start in range(0, len(prices), TASKS_IN_CHUNK):
        rows = slice(start, start + TASKS_IN_CHUNK)
        at_level = (levels[rows, :, None] == np.arange(width, dtype=np.int8)).reshape(-1, tables.shape[1])
        answers = np.hstack([possible[rows], chosen[rows] & possible[rows]])
        tables += answers.T.astype(np.float32) @ at_level.astype(np.float32)
    offers, choices = tables.reshape(2, chosen.shape[1], prices.shape[1], width)
    share = choices.sum(axis=2, keepdims=True) / np.maximum(offers.sum(axis=2, keepdims=True), 1)
    excess, variance = choices - offers * share, offers * share * (1 - share)
    statistic = (excess**2 / np.where(variance > 0, variance, np.inf)).sum(axis=2)
    degrees = np.maximum((variance > 0).sum(axis=2) - 1, 0)
    p_value = np.where(degrees > 0, chdtrc(np.maximum(degrees, 1), statistic), 1.0)
    return PriceTests(statistic, degrees, p_value, np.sign(excess @ np.arange(width)) * (degrees > 0))


def item_price_tests(study: MenuStudy) -> PriceTests:
    """Every item's choice against every item's price. Own prices are on the diagonal."""
    return price_tests(study.tasks.prices, study.tasks.ordered, study.menu.on_offer(study.tasks.prices))

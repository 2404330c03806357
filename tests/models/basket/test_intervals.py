"""Intervals on changes, in simulated markets whose form is not the model's."""

from typing import ClassVar

import numpy as np
import pytest

from benchmarks.markets import Grocer
from menusim.forecast.market import Market
from menusim.models.fitting import fit_study
from menusim.models.spec import Spec
from menusim.study.menu import Item, Menu
from tests.support.baskets import study_of

QUICK = Spec(burn_in=40, iterations=40)


class CornerShop(Grocer):
    sections: ClassVar = {"Bread": (3, 3.0), "Cheese": (3, 6.0), "Jam": (3, 4.0)}


def revenue_change(market, prices):
    base = market.fit.menu.base_prices
    now, before = (
        market.shares(each).map(lambda shares, each=each: shares[..., :-1] @ each) for each in (prices, base)
    )
    return now - before


def test_nine_in_ten_changes_of_revenue_are_inside_their_intervals():
    """The 24 surveys give 192 intervals. If 75% held, about one set of seeds in 20 would reach the bar."""
    shop, held = CornerShop(1), []
    truth, base = shop.truth(), shop.menu.base_prices
    moves = [np.where(shop.section == section, factor, 1) for section in range(3) for factor in (0.9, 1.1)]
    scenarios = [base * move for move in (*moves, 0.9, 1.1)]
    true_changes = [truth(prices) @ prices - truth(base) @ base for prices in scenarios]
    for shop.seed in range(24):
        market = Market(fit_study(shop.study(256, 8), QUICK))
        intervals = [revenue_change(market, prices).interval() for prices in scenarios]
        held += [lower <= true <= upper for (lower, upper), true in zip(intervals, true_changes, strict=True)]
    assert 0.82 <= np.mean(held) <= 0.97


def test_an_interval_grows_faster_than_the_move_far_from_what_was_shown():
    market = Market(fit_study(CornerShop(1).study(1000), QUICK))
    base = market.fit.menu.base_prices
    near, far = (np.ptp(revenue_change(market, base * (1 + move)).interval()) / move for move in (-0.05, -0.35))
    assert abs(far) / 0.65 > 1.3 * abs(near) / 0.95


@pytest.mark.parametrize("slopes", [[0, 3, 3, 3, 3, 3], [-1.5, 3, 3, 3, 3, 3], [0] * 6], ids=["none", "up", "all none"])
def test_a_price_that_loses_no_sales_is_not_said_to_lose_them_for_certain(slopes):
    random, menu = np.random.default_rng(0), Menu(tuple(Item(name, "All", 4.0) for name in "ABCDEF"))
    levels = random.permuted(np.tile([0.85, 1.0, 1.15], (150, 6, 3)), axis=2).swapaxes(1, 2)  # [person, task, item]
    luck = random.logistic(size=levels.shape)
    # Each person has the same three lucks at every price of the first item, so its answers show exactly its slope.
    np.put_along_axis(luck[..., 0], levels[..., 0].argsort(axis=1), np.tile(luck[:, :3, 0], 3), axis=1)
    chosen = random.normal(-1, 1, (150, 1, 6)) + luck > np.multiply(slopes, levels - 1)
    market = Market(
        fit_study(study_of(menu, np.repeat(np.arange(150), 9), 4 * levels.reshape(-1, 6), chosen.reshape(-1, 6)))
    )
    first, second = (
        (market.shares(4 + 0.6 * np.eye(6)[item]) - market.shares(menu.base_prices)).interval()[1][item]
        for item in (0, 1)
    )
    assert first >= 0
    assert second < 0 or not slopes[1]

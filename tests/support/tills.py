"""Simulated tills. Dearer stores and dearer weeks sell more, which is no effect of their prices."""

from functools import cache

import numpy as np

from menusim.forecast.market import Market
from tests.support.furnished import logit_fit
from tests.support.surveys import as_file


def till_rows(
    names, base, shares_at, scale=1.0, stores=12, weeks=8, moves=(0.9, 1, 1.1), chain_wide=False, level=0.8, seed=0
):
    """`shares_at(prices)` gives the survey's shares, and real customers respond `scale` times as strongly."""
    random, rows = np.random.default_rng(seed), []
    wealth, tastes = random.normal(size=stores), random.normal(0, 0.1, (stores, len(base)))
    steps = random.choice(moves, (1 if chain_wide else stores, weeks, len(base)))
    for store, week in np.ndindex(stores, weeks):
        season, customers = np.sin(week), 3000 + 200 * store
        prices = np.round(base * (1 + 0.03 * wealth[store]) * (1 + 0.02 * season) * steps[store % len(steps), week], 3)
        shares = shares_at(base + scale * (prices - base))[: len(base)]
        units = random.poisson(level * customers * shares * np.exp(0.1 * wealth[store] + 0.1 * season + tastes[store]))
        place = {"store": f"S{store}", "week": week + 1, "customers": customers}
        rows += [
            place | {"item": name, "price": price, "sales": sold}
            for name, price, sold in zip(names, prices.tolist(), units.tolist(), strict=True)
        ]
    return rows


def till_file(rows, without=()):
    return as_file([{name: cell for name, cell in row.items() if name not in without} for row in rows], "till.csv")


@cache
def cafe_till():
    """For `logit_fit`, at 1.6 times its response."""
    market, menu = Market(logit_fit(), draws=range(4)), logit_fit().menu
    return till_file(till_rows(menu.names, menu.base_prices, lambda prices: market.shares(prices).value, 1.6))

"""Sales by store, period and offer, with all that is constant in a store or common to a period taken out.

Arrays are [occasion, offer]. Sales are counts with a mean of store's taste × season × the effect of prices.
"""

import numpy as np
from scipy.sparse import csr_array

from menusim.core.arrays import Floats, Ints
from menusim.core.running import give_way
from menusim.forecast.till.sales import Till

MAX_SWEEPS = 40
SETTLED = 1e-4
TINY = 1e-20


def totals_by(groups: Ints, values: Floats) -> Floats:
    """[group, ...], from [occasion, ...]."""
    members = csr_array((np.ones(len(groups), values.dtype), (groups, np.arange(len(groups)))))
    return np.asarray(members @ values)


class Panel:
    """`seasons` [offer] says which offers share a season."""

    def __init__(self, till: Till, seasons: Ints) -> None:
        self.till, self._shares_season = till, np.equal.outer(seasons, seasons).astype(float)
        has_customers = till.traffic is not None and till.traffic_is == "customers"
        # Orders themselves answer to prices, so they cannot stand for the traffic.
        self._exposure = till.known * (till.traffic[:, None] if till.traffic is not None and has_customers else 1.0)
        stores, periods = (totals_by(groups, 1.0 * till.known) > 0 for groups in (till.stores, till.periods))
        season_count = (periods / np.maximum(periods @ self._shares_season, 1)).sum()
        self.freedom = till.known.sum() - stores.sum() - season_count + len(np.unique(seasons))

    def _of_store(self, values: Floats) -> Floats:
        return totals_by(self.till.stores, values)

    def _of_season(self, values: Floats) -> Floats:
        return np.asarray(totals_by(self.till.periods, values) @ self._shares_season)

    def expected(self, price_effects: Floats) -> Floats:
        """The sales under these effects on their logs, with tastes and seasons at their Poisson estimates."""
        till, expected = self.till, self._exposure * np.exp(price_effects)
        in_stores, in_seasons = self._of_store(till.units), self._of_season(till.units)
        for _ in range(MAX_SWEEPS):
            give_way()
            expected *= (in_stores / (self._of_store(expected) + TINY))[till.stores]
            factors = in_seasons / (self._of_season(expected) + TINY)
            expected *= factors[till.periods]
            if np.abs(factors[in_seasons > 0] - 1).max() < SETTLED:
                break
        return np.asarray(expected)

    def unexplained(self, values: Floats, weights: Floats, traffic_variance: float = 0.0) -> Floats:
        """What weighted least squares leaves after tastes, seasons and, as a random effect, each occasion's traffic."""
        till, left, traffic = self.till, values.copy(), np.zeros(len(values))
        in_stores, in_seasons = self._of_store(weights) + TINY, self._of_season(weights) + TINY
        shrunk = traffic_variance / (1 + traffic_variance * weights.sum(axis=1))
        in_occasions, size = weights.sum(axis=1), np.abs(values).max()
        for _ in range(MAX_SWEEPS):
            give_way()
            step = shrunk * (np.einsum("ij,ij->i", weights, left) + in_occasions * traffic) - traffic
            traffic += step
            left -= step[:, None]
            left -= (self._of_store(weights * left) / in_stores)[till.stores]
            seasons = self._of_season(weights * left) / in_seasons
            left -= seasons[till.periods]
            if max(np.abs(seasons).max(), np.abs(step).max()) <= 10 * SETTLED * size:
                break
        return left

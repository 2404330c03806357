"""A stand-in for the simulator that is small enough for formulas, and holds only means over the population.

It works on the log odds of buying each offer. A table holds what each offer does to them alone, at several prices and
when it is off. Those effects are added up, and a few terms for each offer correct the sum where changes meet.
A second table holds what is left to add when two offers of a section are both off.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from menusim.core.arrays import Bools, Floats, Ints

# Each is a product of the sums that `StandIn.sums` names. All are 0 where only one offer changes.
TERMS = (
    ("rivalry",),
    ("near_pairs",),
    ("far_pairs",),
    ("own", "near"),
    ("own", "far"),
    ("near", "far"),
    ("own", "rivalry"),
    ("near", "rivalry"),
    ("own", "own", "near"),
    ("own", "own", "far"),
    ("own", "near", "near"),
    ("own", "near", "far"),
    ("own", "near_pairs"),
    ("own", "far_pairs"),
    ("near", "near_pairs"),
    ("near", "far_pairs"),
    ("far", "near_pairs"),
    ("far", "far_pairs"),
)
LARGEST_CORRECTION, LARGEST_LOG_ODDS, LEAST_RIVALS = 2, 30, 0.05
SMALLEST_SHARE = 1e-7
DECIMALS = 5
RIDGE, SMALLEST_TERM, REWEIGHTINGS = 1e-4, 1e-4, 6


@dataclass(frozen=True, eq=False)
class StandIn:
    """Prices are [scenario, offer], with NaN for off. An offer's steps are its knots, and last being off."""

    knots: Floats  # [offer, knot]: rising prices
    sections: Ints  # [offer]
    required: tuple[tuple[int, ...], ...]  # for each offer, those of which one must be on sale, if there are any
    most: Floats  # [offer]: the units in one order
    start: Floats  # [offer]: log odds
    own: Floats  # [offer, step]
    cross: Floats  # [offer, step, other offer]
    coefficients: Floats  # [offer, term]
    couples: Ints  # [couple, 2]: offers of one section
    both_off: Floats  # [couple, other offer]
    all_buy_one: bool  # so that the shares add up to 1

    def allowed(self, prices: Floats) -> Bools:
        """Which offers have what they require."""
        allowed = np.ones(prices.shape, dtype=bool)
        dependent = [(offer, options) for offer, options in enumerate(self.required) if options]
        for _ in dependent:
            on_sale = allowed & ~np.isnan(prices)
            for offer, options in dependent:
                allowed[:, offer] = on_sale[:, options].any(axis=1)
        return allowed

    def on_sale(self, prices: Floats) -> Bools:
        return self.allowed(prices) & ~np.isnan(prices)

    def couples_off(self, prices: Floats) -> Floats:
        """[scenario, couple]: 1 or 0."""
        return np.asarray(self.weights(prices)[:, self.couples, -1].prod(axis=-1))

    def places(self, prices: Floats) -> tuple[Ints, Floats]:
        """The knot at or below each price, and how far the price is towards the next: 0 to 1, between them."""
        prices, offers = np.nan_to_num(prices), np.arange(len(self.knots))
        below = (prices[..., None] >= self.knots[:, 1:-1]).sum(axis=-1)
        low, high = self.knots[offers, below], self.knots[offers, below + 1]
        return below, (prices - low) / (high - low)

    def weights(self, prices: Floats) -> Floats:
        """[scenario, offer, step]. Effects on others grow no further than half the tested range beyond it."""
        (below, part), count = self.places(prices), self.knots.shape[1]
        part, steps = np.clip(part, -(count // 2), 1 + count // 2)[..., None], np.arange(count + 1)
        priced = (steps == below[..., None]) * (1 - part) + (steps == below[..., None] + 1) * part
        weights = np.where(np.isnan(prices)[..., None], steps == count, priced)
        return np.asarray(weights * self.allowed(prices)[..., None])

    def sums(self, prices: Floats) -> dict[str, Floats]:
        """Each is [scenario, offer]. Near offers are those of its section."""
        (below, part), weights, offers = self.places(prices), self.weights(prices), np.arange(len(self.knots))
        is_near = np.equal.outer(self.sections, self.sections)[:, None]

        def summed(effects: Floats, among: Bools) -> Floats:
            return np.tensordot(weights, effects * among, 2)

        near, far = summed(self.cross, is_near), summed(self.cross, ~is_near)
        return {
            "own": self.own[offers, below] * (1 - part) + self.own[offers, below + 1] * part,
            "near": near,
            "far": far,
            "near_pairs": near**2 - summed(self.cross**2, is_near),
            "far_pairs": far**2 - summed(self.cross**2, ~is_near),
            # In a plain logit, this is the whole correction.
            "rivalry": -np.log(np.maximum(1 + summed(np.exp(-self.cross) - 1, is_near), LEAST_RIVALS)) - near,
            "both_off": self.couples_off(prices) @ self.both_off,
        }

    def _parts(self, prices: Floats) -> tuple[Floats, Floats]:
        """The added effects, and the terms [scenario, offer, term]."""
        sums = self.sums(prices)
        terms = np.stack([np.prod([sums[name] for name in term], axis=0) for term in TERMS], axis=-1)
        return self.start + sums["own"] + sums["near"] + sums["far"] + sums["both_off"], terms

    def units(self, prices: Floats) -> Floats:
        """For an average customer."""
        rough = self.rough_units(prices)
        return rough / np.maximum(rough.sum(axis=1, keepdims=True), SMALLEST_SHARE) if self.all_buy_one else rough

    def rough_units(self, prices: Floats) -> Floats:
        shares = expit(np.maximum(self._log_odds(prices), -LARGEST_LOG_ODDS))
        return np.asarray(self.most * shares * self.on_sale(prices))

    def _log_odds(self, prices: Floats) -> Floats:
        added, terms = self._parts(prices)
        correction = np.clip((terms * self.coefficients).sum(axis=-1), -LARGEST_CORRECTION, LARGEST_CORRECTION)
        return np.asarray(added + correction)

    def with_couples(self, couples: Ints, prices: Floats, units: Floats) -> "StandIn":
        """Made exact where each of the `couples` is off: the simulator gives those `units` at those `prices`."""
        misses = (log_odds(units / self.most) - self._log_odds(prices)) * self.on_sale(prices)
        return replace(self, couples=couples, both_off=misses.round(DECIMALS))

    def corrected(self, prices: Floats, units: Floats) -> "StandIn":
        """With its terms fitted to the simulator's `units`. A scenario counts by its miss relative to its change.

        It makes the misses small, not their squares, so that a few extreme scenarios do not spoil the usual ones.
        """
        (added, terms), shares = self._parts(prices), units / self.most
        changes = np.abs(units - self.most * expit(self.start)).sum(axis=1, keepdims=True)
        weights = units * (1 - shares) / (changes + 0.2 * np.median(changes) + SMALLEST_SHARE)
        terms, gaps = terms * weights[..., None], (log_odds(shares) - added) * weights
        # Terms that hardly move must not get large coefficients from noise.
        floors = (SMALLEST_TERM**2 * (weights**2).sum(axis=0) + SMALLEST_SHARE**4)[:, None, None]
        misses = gaps
        for _ in range(REWEIGHTINGS):
            usual = np.abs(misses).mean(axis=0) + SMALLEST_SHARE**2
            counted = terms * (usual / np.maximum(np.abs(misses), usual))[..., None]
            products = counted.transpose(1, 2, 0) @ terms.transpose(1, 0, 2)
            products += np.eye(len(TERMS)) * (RIDGE * products + floors)
            coefficients = np.linalg.solve(products, np.einsum("sot,so->ot", counted, gaps)[..., None])[..., 0]
            misses = gaps - (terms * coefficients).sum(axis=-1)
        return replace(self, coefficients=coefficients.round(DECIMALS))


def log_odds(shares: Floats) -> Floats:
    return np.asarray(logit(np.clip(shares, SMALLEST_SHARE, 1 - SMALLEST_SHARE)))

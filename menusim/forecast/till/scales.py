"""Estimates how many times as strongly as the surrogate a till's sales respond to each section's prices.

Only a price that differs from its store's usual one, and from the other stores' in that period, is evidence.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from menusim.core.arrays import Floats, Ints
from menusim.core.running import Run
from menusim.forecast.price_response import HIGHEST_SCALE, LOWEST_SCALE
from menusim.forecast.till.panel import TINY, Panel, totals_by
from menusim.forecast.till.sales import Till
from menusim.forecast.till.surrogate import Surrogate

# The prior's standard deviations. Spreads are parts of the overall scale, and the data choose among those of sections.
PRIOR_DEVIATION = 1.0
SECTION_SPREADS = (0.05, 0.1, 0.2, 0.35)
TOGETHER_SPREAD = 0.4
# The survey's pattern of substitution is never quite the shops', which no amount of sales would show in the errors.
DOUBT_OF_FORM = 0.05
# Prices that vary by less than this part, or that leave the scale in more doubt, teach nothing.
LEAST_VARIATION, LEAST_CHAIN_WIDE_VARIATION, LARGEST_ERROR = 0.01, 0.03, 0.4
LEAST_FREEDOM = 8
NEWTON_STEPS = 3


@dataclass(frozen=True, eq=False)
class Scales:
    """The terms are those of `PriceResponse`."""

    sections: Ints  # [offer]
    references: Floats  # [offer]
    weights: Floats  # [offer]: all 0 where `together` is not learned
    section_shares: Floats  # of revenue
    values: Floats  # [section + 1]: each section's scale, then `together`
    covariance: Floats
    chain_wide: bool  # whether a section's offers had to be given one season, as the stores changed prices together

    def perceived(self, moves: Floats) -> Floats:
        """[occasion, offer]"""
        shared = np.outer(moves @ self.weights, self.values[-1] * self.references)
        return np.asarray(moves * self.values[self.sections] + shared)


def price_moves(till: Till, references: Floats) -> Floats:
    """[occasion, offer]. A gap has its store's mean price."""
    moves = np.nan_to_num(till.prices - references)
    usual = totals_by(till.stores, moves) / np.maximum(totals_by(till.stores, 1.0 * till.known), 1)
    return np.where(till.known, moves, usual[till.stores])


def estimate_scales(
    till: Till, surrogate: Surrogate, references: Floats, sections: Ints, together: bool, run: Run
) -> Scales | None:
    """None where the prices hardly vary. `sections` numbers each offer's section from 0."""
    moves = price_moves(till, references)
    sold, count = till.units.sum(axis=0), int(sections.max()) + 1
    start = np.append(np.ones(count), 0.0)
    sold = sold / (sold @ references + TINY)
    surveyed = Scales(
        sections,
        references,
        sold * together,
        totals_by(sections, sold * references),
        start,
        np.empty(0),
        chain_wide=False,
    )
    relative = moves / np.where(references > 0, references, np.inf)
    for seasons, least in ((np.arange(len(sections)), LEAST_VARIATION), (sections, LEAST_CHAIN_WIDE_VARIATION)):
        panel, weights = Panel(till, seasons), till.known * till.units.mean(axis=0)
        # A few offers whose prices vary are enough.
        variances = (weights * panel.unexplained(relative, weights) ** 2).sum(axis=0) / (weights.sum(axis=0) + TINY)
        varies = panel.freedom >= LEAST_FREEDOM and variances.max() >= least**2
        if varies and (found := _Regression(panel, surrogate, moves, surveyed, run).solve()):
            return replace(found, chain_wide=seasons is sections)
    return None


class _Regression:
    """Quasi-likelihood for overdispersed counts, with a normal prior that pulls the sections together."""

    def __init__(self, panel: Panel, surrogate: Surrogate, moves: Floats, start: Scales, run: Run) -> None:
        self.panel, self.surrogate, self.moves, self.start, self.run = panel, surrogate, moves, start, run
        self.count = count = len(start.values)
        expected = panel.expected(surrogate(moves))
        noise, traffic = _variances(panel.till.units, expected)
        weights = expected / (1 + noise * expected)
        # [section, cell]: the weighted part of each section's price effect that nothing else explains.
        self.instruments = np.empty((count, moves.size), dtype=np.float32)
        self.information = np.zeros((count, count))
        for section in range(count):
            run.progress(section / (count + NEWTON_STEPS), "Separating prices from stores and seasons")
            effect = replace(start, values=np.eye(count)[section]).perceived(moves) @ surrogate.slopes
            if section == count - 1:
                # Only total sales tell of `together`. A survey is too often wrong about which offers lose the most.
                effect[:] = np.average(effect, axis=1, weights=weights.sum(axis=0), keepdims=True)
            left = panel.unexplained(effect, weights, traffic)
            self.instruments[section] = (weights * left).ravel()
            products = self.instruments[: section + 1] @ effect.ravel().astype(np.float32)
            self.information[section, : section + 1] = self.information[: section + 1, section] = products

    def _residuals(self, scales: Floats) -> Floats:
        expected = self.panel.expected(self.surrogate(replace(self.start, values=scales).perceived(self.moves)))
        return np.asarray((self.panel.till.units - expected) / (expected + TINY))

    def solve(self) -> Scales | None:
        information, scales, inflation = self.information, self.start.values, 1.0
        overall, is_together = self.start.values, 1 - self.start.values
        total = float(overall @ information @ overall)
        if total * LARGEST_ERROR**2 < 1:
            return None
        # The evidence on `together` that no section's scale could explain. Its errors are of their own size.
        apart = np.append(-np.linalg.lstsq(information[:-1, :-1], information[:-1, -1], rcond=1e-6)[0], 1.0)
        of_apart = max(float(apart @ information @ apart), TINY)
        for step in range(NEWTON_STEPS):
            self.run.progress((self.count + step) / (self.count + NEWTON_STEPS), "Estimating the price response")
            residuals = self._residuals(scales)
            evidence = self.instruments @ residuals.ravel().astype(np.float32) + information @ scales
            inflation = max(self._score_variance(overall, residuals, by_offer=True) / total, 1.0)
            regained = 1 / max(self._score_variance(apart, residuals, by_offer=False) / of_apart, 1.0) - 1 / inflation
            if not step:
                # Until the scales are near their estimates, the residuals overstate the noise.
                inflation, regained = 1.0, 0.0
            scales, covariance = _posterior(
                information / inflation + np.diag(regained * of_apart * is_together),
                evidence / inflation + regained * (apart @ evidence) * is_together,
                float(np.median(scales[:-1])),
            )
            scales[:-1] = np.clip(scales[:-1], LOWEST_SCALE, HIGHEST_SCALE)
        if inflation / total > LARGEST_ERROR**2:
            return None
        return replace(self.start, values=scales, covariance=covariance + DOUBT_OF_FORM**2 * np.outer(scales, scales))

    def _score_variance(self, direction: Floats, residuals: Floats, by_offer: bool) -> float:
        """The largest sandwich estimate, with errors that are alike in an occasion, store, period or offer."""
        till = self.panel.till
        parts = (direction.astype(np.float32) @ self.instruments).reshape(residuals.shape) * residuals
        occasions, lost = parts.sum(axis=1), till.known.sum() / self.panel.freedom
        clusters = [np.bincount(till.stores, occasions), np.bincount(till.periods, occasions)]
        between = [len(sums) * sums.var(ddof=1) for sums in clusters + [parts.sum(axis=0)] * by_offer if len(sums) > 1]
        return float(max(lost * (parts**2).sum(), lost * (occasions**2).sum(), *between))


def _variances(units: Floats, expected: Floats) -> tuple[float, float]:
    """By moments, the relative variances beyond Poisson's: of one cell, and of a whole occasion's traffic."""
    totals = expected.sum(axis=1)
    surprises = units.sum(axis=1) / (totals + TINY)
    within = expected * surprises[:, None]
    noise = max(((units - within) ** 2 - within).sum() / ((within**2).sum() + TINY), 0.0)
    by_chance = totals + noise * (expected**2).sum(axis=1)
    return noise, max(((totals * (surprises - 1)) ** 2 - by_chance).sum() / (totals**2).sum(), 0.0)


def _posterior(information: Floats, evidence: Floats, size: float) -> tuple[Floats, Floats]:
    """The scales' mean and covariance, averaged over the spreads. `evidence` is the information times the estimates."""
    surveyed, means, covariances, log_weights = np.append(np.ones(len(evidence) - 1), 0.0), [], [], []
    for spread in SECTION_SPREADS:
        spreads = size * np.where(surveyed, spread, TOGETHER_SPREAD)
        prior = np.linalg.inv(PRIOR_DEVIATION**2 * np.outer(surveyed, surveyed) + np.diag(spreads**2))
        pull = evidence + prior @ surveyed
        covariances.append(np.linalg.inv(information + prior))
        means.append(covariances[-1] @ pull)
        log_weights.append(
            (np.linalg.slogdet(prior @ covariances[-1])[1] + pull @ means[-1] - surveyed @ prior @ surveyed) / 2
        )
    weights = softmax(log_weights)
    mean = weights @ means
    apart = np.array(means) - mean
    return mean, np.tensordot(weights, covariances, 1) + apart.T @ (weights[:, None] * apart)

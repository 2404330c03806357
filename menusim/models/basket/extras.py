"""The parameters of further units, discounts and openings: their priors, and their form for the kernels."""

import numpy as np
from scipy.special import expit

from menusim.core.arrays import Counts, Floats
from menusim.models.basket.kernels.arguments import Response
from menusim.models.basket.layout import Layout
from menusim.models.basket.linear_prior import LinearPrior
from menusim.models.basket.openings import openers

# The prior's median for the part of a first unit's utility that a further one has too.
GAIN = 0.6


class Extras:
    """Adds to a prior the parts of a `Response` that a plain menu lacks."""

    def __init__(self, prior: LinearPrior, layout: Layout, chosen: Counts, utilities: Floats) -> None:
        """`utilities` [item] are rough means."""
        menu, inputs = layout.menu, layout.normaliser.inputs
        self.names = ["Gain of further units", "Thrift in further units"] * menu.has_quantities + [
            "Heed of discounts"
        ] * bool(menu.discounts)
        self._openers = len(openers(menu))
        self.names += ["Disregard of add-ons"] * bool(self._openers)

        counted = [*inputs.further]
        ones, twos = (np.count_nonzero(chosen[:, counted] == units, axis=0) + 1 for units in (1, 2))
        self._levels = prior.parameters(np.log(twos / ones) - GAIN * (utilities[counted] + 2))
        prior.vary(self._levels, 1.0, groups=0)
        prior.vary(self._levels, 0.5)
        self._log_gain = prior.parameters(np.full(int(menu.has_quantities), np.log(GAIN)))
        prior.vary(self._log_gain, 0.5)
        # The price slope that a further unit has on top of its part of the first one's.
        self._thrift = prior.parameters(np.zeros(int(menu.has_quantities)))
        prior.vary(self._thrift, 0.8)

        # The log odds of the part of a saving that people treat as a cut in the price.
        self._heed = prior.parameters(np.full(int(bool(menu.discounts)), 0.5))
        prior.vary(self._heed, 1.2)
        self._worth = layout.saving_worths

        self._disregard = prior.parameters(np.full(int(bool(self._openers)), 0.3))
        prior.vary(self._disregard, 0.4)

    def reported(self, parameters: Floats) -> Floats:
        """The values that `names` stand for."""
        return np.hstack(
            [
                np.exp(parameters[self._log_gain]),
                parameters[self._thrift],
                expit(parameters[self._heed]),
                parameters[self._disregard],
            ]
        )

    def added_to(self, response: Response, parameters: Floats) -> Response:
        if not self.names:
            return response
        return response._replace(
            further_levels=parameters[self._levels].astype(np.float32),
            further_gains=np.exp(parameters[self._log_gain], dtype=np.float32).repeat(len(self._levels)),
            further_slopes=parameters[self._thrift].astype(np.float32).repeat(len(self._levels)),
            savings=(expit(parameters[self._heed]) * (self._worth @ response.slopes[:-1])).astype(np.float32),
            disregards=parameters[self._disregard].astype(np.float32).repeat(self._openers),
        )

    def pull_back(self, parameters: Floats, response: Response, by: Response, out: Floats) -> None:
        """Sets the slopes by these parameters in `out`, and adds what the savings owe to the price slopes to `by`."""
        if not self.names:
            return
        out[self._levels] = by.further_levels
        out[self._log_gain] = by.further_gains @ response.further_gains
        out[self._thrift] = by.further_slopes.sum()
        out[self._heed] = by.savings.sum() * expit(-parameters[self._heed])
        out[self._disregard] = by.disregards.sum()
        unheeded = self._worth @ response.slopes[:-1]
        by.slopes[:-1] += by.savings / np.where(unheeded == 0, 1.0, unheeded) @ self._worth

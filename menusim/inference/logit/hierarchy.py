"""The hierarchical model of one block, and the choice of steps that suits it. `kernels.hb` describes both."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from menusim.core.arrays import Floats
from menusim.inference.logit.blocks import Block
from menusim.inference.logit.newton import Aggregate
from menusim.inference.logit.panel import lay_out
from menusim.inference.logit.readout import Readout
from menusim.kernels.hb.state import SweepSettings, SweepWorkspace, new_workspace

# The numbers of parameters at which people may take Hamiltonian steps. Each person then holds a matrix of that size.
HAMILTONIAN_SIZES = range(3, 101)
# They pay once a person's information on an average parameter is this many times the prior's.
LEAST_INFORMATION = 1.0
MOST_LEAPFROG_STEPS = 16


@dataclass(frozen=True)
class CovariancePrior:
    """Inverse Wishart, with the scale that makes its inverse `1 / variance` on average, unless `half_t` learns it."""

    half_t: bool = True
    variance: float = 1.0
    extra_degrees_of_freedom: int = 5


def suits_hamiltonian(size: int, information: float) -> bool:
    return size in HAMILTONIAN_SIZES and information >= LEAST_INFORMATION


class Hierarchy:
    """What the chains of a block share. `covariates` is [person, covariate]: 1, then orthonormal columns."""

    def __init__(
        self, block: Block, aggregate: Aggregate, covariates: Floats, prior: CovariancePrior, readout: Readout
    ) -> None:
        self.block, self.covariates, self.prior, self.readout = block, covariates, prior, readout
        # The covariates of only some people would not be orthonormal.
        self.panel, self.people = lay_out(block, keep_everyone=covariates.shape[1] > 1)
        self.start, size = aggregate.solution.coefficients, len(block)
        self.is_hamiltonian = suits_hamiltonian(size, aggregate.information * prior.variance)
        self.settings = SweepSettings(
            people=len(self.people),
            degrees_of_freedom=float(size + prior.extra_degrees_of_freedom),
            half_t=prior.half_t,
            # A measured rule: steps shorten as the factor gains entries, so a path needs more of them.
            leapfrog_steps=min(round(1.6 * size**0.62), MOST_LEAPFROG_STEPS),
        )

    @cached_property
    def iteration_seconds(self) -> float:
        """A guess, from timings of each part. It never looks at a clock, so results may depend on it."""
        logits, size = self.panel.logits, len(self.block)
        alternatives, terms = np.diff(logits.first_alternative), np.diff(logits.first_term[logits.first_alternative])
        likelihood = (20.0 * alternatives + 4.0 * terms)[self.panel.question].sum()
        people, covariance, overhead = len(self.people) * size * (2 + size / 25), size**3 / 10, 1000
        gradients = 1.5 if self.is_hamiltonian else 1.0
        return float(1e-9 * gradients * (likelihood + people + covariance + overhead))

    def workspace(self) -> SweepWorkspace:
        return new_workspace(self.panel, self.covariates[self.people])

"""What a chain of hierarchical Bayes keeps of its iterations after the burn-in."""

from dataclasses import dataclass

import numpy as np

from menusim.core.arrays import Array, Floats
from menusim.inference.logit.hierarchy import Hierarchy
from menusim.kernels.hb.state import ChainState
from menusim.kernels.lanes import WIDTH, aligned_zeros, tiles_for, untiled


@dataclass(frozen=True)
class Schedule:
    """A chain that outgrows `kept * thinning` iterations drops every other draw, and doubles its thinning."""

    burn_in: int
    thinning: int
    kept: int  # draws of the population
    stored: int  # of those, the draws of every person's coefficients too

    def thinning_at(self, sampled: int) -> int:
        """For the next iteration, after `sampled` of them since the burn-in."""
        return self.thinning << (sampled // (self.kept * self.thinning)).bit_length()


class KeptDraws:
    def __init__(self, hierarchy: Hierarchy, schedule: Schedule) -> None:
        self._hierarchy = hierarchy
        (everyone, covariates), size = hierarchy.covariates.shape, len(hierarchy.block)
        # [kept draw, quantity, covariate + 1], as `Readout.describe` gives it
        self.population = np.zeros((schedule.kept, len(hierarchy.readout.names), covariates + 1), dtype=np.float32)
        self.people = np.zeros((schedule.stored, everyone, size), dtype=np.float16)
        self.log_likelihoods = np.zeros(schedule.stored)
        # Over the kept draws: of each person's coefficients, and of the population's means.
        self.person_sums, self._mean_sums = aligned_zeros(tiles_for(len(hierarchy.people)), size, WIDTH), np.zeros(size)
        # Those who were never asked this block's questions are not in the sampler.
        self._unasked = np.setdiff1d(np.arange(everyone), hierarchy.people)

    def arrays(self) -> dict[str, Array]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    def keep(self, first: int, populations: Floats) -> None:
        described = self._hierarchy.readout.describe(populations, self._hierarchy.block.signs)
        self.population[first : first + len(populations)] = described
        self._mean_sums += populations[..., 0].sum(axis=0)

    def store(self, draw: int, state: ChainState, generator: np.random.Generator) -> None:
        hierarchy, people = self._hierarchy, self.people[draw]
        z = generator.standard_normal((len(self._unasked), len(hierarchy.block)))
        people[self._unasked] = np.hstack([hierarchy.covariates[self._unasked], z]) @ state.population.T
        people[hierarchy.people] = untiled(state.coefficients, len(hierarchy.people))
        if hierarchy.block.signs.any():
            people[:] = np.clip(people, *hierarchy.block.bounds)
        self.log_likelihoods[draw] = state.log_likelihoods.sum(dtype=float)

    def halve(self) -> None:
        """Makes room for as many iterations again."""
        for draws in (self.population, self.people, self.log_likelihoods):
            draws[: len(draws) // 2] = draws[1::2]
        self.person_sums /= 2
        self._mean_sums /= 2

    def person_means(self) -> Floats:
        """[person, parameter]"""
        hierarchy, kept = self._hierarchy, len(self.population)
        means = np.zeros(self.people.shape[1:], dtype=np.float32)
        means[hierarchy.people] = untiled(self.person_sums, len(hierarchy.people)) / kept
        means[self._unasked] = np.clip(self._mean_sums / kept, *hierarchy.block.bounds)
        return means

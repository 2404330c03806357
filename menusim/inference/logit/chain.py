"""One chain of the hierarchical Bayes sampler on one block."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import solve_triangular

from menusim.core.arrays import Array, Bools, Floats
from menusim.inference.logit import hamiltonian
from menusim.inference.logit.blocks import MEAN_PRIOR_DEVIATION, Block
from menusim.inference.logit.newton import Aggregate
from menusim.inference.logit.panel import lay_out
from menusim.inference.logit.readout import Readout
from menusim.inference.logit.sweeps import Scratch, Settings, State, sweep
from menusim.inference.strands import Strand
from menusim.kernels.lanes import WIDTH, aligned_zeros, tiled, tiles_for, untiled
from menusim.kernels.logit import Evaluation, log_likelihood
from menusim.kernels.normals import new_stream

TUNING_WINDOWS = 15
# Roughly, between two reports of progress.
NANOSECONDS_IN_CALL = 1e8


@dataclass(frozen=True)
class Prior:
    """The covariance is inverse Wishart, with the scale that makes its inverse `1 / variance` on average."""

    variance: float = 1.0
    extra_degrees_of_freedom: int = 5


@dataclass(frozen=True, eq=False)
class Sample:
    population: Floats  # [kept draw, quantity, covariate + 1], as `Readout.describe` gives it
    people: Floats  # [stored draw, person, parameter], float16
    means: Floats  # [person, parameter], over the kept draws
    log_likelihoods: Floats  # [stored draw]
    iterations: int  # of the chain so far


class Hierarchy:
    """What the chains of a block share. `covariates` is [person, covariate]: 1, then orthonormal columns."""

    def __init__(self, block: Block, aggregate: Aggregate, covariates: Floats, prior: Prior, readout: Readout) -> None:
        self.block, self.covariates, self.prior, self.readout = block, covariates, prior, readout
        # The covariates of only some people would not be orthonormal.
        self.panel, self.people = lay_out(block, keep_everyone=covariates.shape[1] > 1)
        size = len(block)
        degrees = float(size + prior.extra_degrees_of_freedom)
        self.start, self.flies = (
            aggregate.solution.coefficients,
            hamiltonian.suits(size, aggregate.information * prior.variance),
        )
        # The step of the population takes about half of the time, or a quarter where people move well by themselves.
        period, leaps = min(1 + size, max(12, size // 4)) * (3 if self.flies else 1), min(round(1.6 * size**0.62), 16)
        self.settings = Settings(len(self.people), degrees, degrees * prior.variance, period, leaps)

    @cached_property
    def nanoseconds(self) -> float:
        """A guess at the time of an iteration. It never looks at a clock, so results may depend on it."""
        logits, size = self.panel.logits, len(self.block)
        terms = np.diff(logits.first_term[logits.first_alternative])
        visits = (10.0 * np.diff(logits.first_alternative) + 2.0 * terms)[self.panel.question].sum()
        each = float(1000 + 2 * visits + len(self.people) * size * (2 + size / 25) + size**3 / 10)
        return 1.5 * each if self.flies else each

    def scratch(self) -> Scratch:
        tiles, size = tiles_for(len(self.people)), len(self.block)
        sources = size + self.covariates.shape[1]
        return Scratch(
            proposal=aligned_zeros(tiles, size, WIDTH),
            evaluation=Evaluation(
                log_likelihoods=aligned_zeros(tiles, WIDTH),
                gradient=aligned_zeros(tiles, size, WIDTH),
                clipped=aligned_zeros(1, size, WIDTH),
                weights=aligned_zeros(len(self.panel.logits.first_term), WIDTH),
            ),
            position=np.zeros((size, sources)),
            noise=aligned_zeros(size, tiles_for(sources) * WIDTH),
            wide=aligned_zeros(size, sources),
            square=aligned_zeros(size, size),
            products=np.zeros((sources, sources)),
            lower=np.zeros((size, size)),
            upper=np.zeros((size, size)),
            room=hamiltonian.new_room(tiles if self.flies else 0, size),
        )


class Chain:
    def __init__(self, hierarchy: Hierarchy, generator: np.random.Generator) -> None:
        """Starts near the aggregate fit, with a mean and a spread of its own so that R-hat can tell chains apart."""
        self.hierarchy, self.generator = hierarchy, generator
        covariates = hierarchy.covariates[hierarchy.people]
        people, size = len(covariates), len(hierarchy.block)
        deviation = np.sqrt(hierarchy.prior.variance) * generator.uniform(0.7, 2.0)
        population = np.hstack([np.zeros((size, covariates.shape[1])), deviation * np.eye(size)])
        population[:, 0] = hierarchy.start + generator.normal(0, 0.5, size)
        sources = np.hstack([covariates, generator.standard_normal((people, size))])
        coefficients, scratch = tiled(sources @ population.T), hierarchy.scratch()
        log_likelihood(hierarchy.panel, coefficients, scratch.evaluation, True)
        self.state = State(
            coefficients=coefficients,
            log_likelihoods=scratch.evaluation.log_likelihoods,
            sources=tiled(sources),
            population=population,
            stream=new_stream(generator),
            jumps=tiled(np.full(people, 0.5)),
            leap=np.array([0.3]),
            scales=np.zeros_like(population),
            centres=np.zeros_like(population),
            done=np.zeros(1, dtype=int),
        )
        self.flight = (
            hamiltonian.new_flight(scratch.evaluation.gradient, people, generator) if hierarchy.flies else None
        )

    def burn_in(self, iterations: int, strand: Strand) -> None:
        """Tunes the step sizes too, ever more gently. They are fixed afterwards."""
        scratch, moments = self.hierarchy.scratch(), np.zeros((3, *self.state.population.shape))
        windows = np.array_split(np.zeros(iterations, dtype=bool), TUNING_WINDOWS)
        metrics = self.flight and hamiltonian.Metrics(self.flight)
        for window in self._steps(strand, TUNING_WINDOWS, moments=moments, **(metrics.arrays() if metrics else {})):
            if metrics:
                factor, share = self.state.population[:, -len(self.hierarchy.block) :], 2 / (window + 2)
                metrics.update(self.hierarchy.panel, self.state.coefficients, factor, scratch.evaluation, share)
            moments += (self._curvature(scratch) - moments) / min(window + 1, 3)
            weight, first, second = moments
            self.state.centres[:, 1:] = (first / weight)[:, 1:]
            self.state.scales[:] = (second - self.state.centres * first) ** -0.5
            for done, _ in self._advance(scratch, windows[window], 0.3 / (1 + window), scratch.proposal):
                strand.report((window + done) / TUNING_WINDOWS)

    def _steps(self, strand: Strand, count: int, **arrays: Array) -> Iterator[int]:
        return strand.steps(
            count, self.generator, self.state._asdict() | (self.flight._asdict() if self.flight else {}) | arrays
        )

    def _curvature(self, scratch: Scratch) -> Floats:
        """The information in each row of the population given z: on its mean, between that and an entry, on an entry.

        Those who choose a rare item all have a high z, so its mean and spread can only move well together.
        """
        hierarchy, state = self.hierarchy, self.state
        count, size = len(hierarchy.people), len(hierarchy.block)
        covariates = hierarchy.covariates[hierarchy.people]
        effects, factor = np.hsplit(state.population, [covariates.shape[1]])
        inverse = solve_triangular(factor, np.eye(size), lower=True)
        sources = np.hstack([covariates, (untiled(state.coefficients, count) - covariates @ effects.T) @ inverse.T])
        log_likelihood(hierarchy.panel, state.coefficients, scratch.evaluation, True)
        squares = untiled(scratch.evaluation.gradient, count).T.astype(float) ** 2
        first, second = squares @ sources, squares @ sources**2
        prior = hierarchy.settings.prior_scale * np.outer((inverse**2).sum(axis=0), (inverse**2).sum(axis=1))
        second += np.hstack([np.ones_like(effects), prior * (1 + np.eye(size))])
        second[:, 0] = first[:, 0] + MEAN_PRIOR_DEVIATION**-2
        # The diagonal moves by its logarithm.
        units = np.hstack([np.ones_like(effects), np.where(np.eye(size), factor, 1.0)])
        return np.stack([np.broadcast_to(second[:, :1], second.shape), first * units, second * units**2])

    def sample(self, kept: int, thinning: int, stored: int, strand: Strand) -> Sample:
        """`kept` draws of the population, and every person's coefficients at `stored` of them, evenly spaced."""
        hierarchy, scratch = self.hierarchy, self.hierarchy.scratch()
        (everyone, covariates), block = hierarchy.covariates.shape, hierarchy.block
        size = len(block)
        trace = np.zeros((kept, len(hierarchy.readout.names), covariates + 1), dtype=np.float32)
        sums, centre = aligned_zeros(*self.state.coefficients.shape), np.zeros(size)
        people, log_likelihoods = np.zeros((stored, everyone, size), dtype=np.float16), np.zeros(stored)
        absent, edges = np.setdiff1d(np.arange(everyone), hierarchy.people), np.arange(stored + 1) * kept // stored
        results = {"trace": trace, "sums": sums, "centre": centre, "people": people, "fits": log_likelihoods}
        for draw in self._steps(strand, stored, **results):
            keep = np.arange(1, (edges[draw + 1] - edges[draw]) * thinning + 1) % thinning == 0
            row = edges[draw]
            for done, populations in self._advance(scratch, keep, 0.0, sums):
                if len(populations):
                    trace[row : row + len(populations)] = hierarchy.readout.describe(populations, block.signs)
                    centre += populations[..., 0].sum(axis=0) / kept
                    row += len(populations)
                strand.report((draw + done) / stored)
            sources = np.hstack([hierarchy.covariates[absent], self.generator.standard_normal((len(absent), size))])
            people[draw, absent] = sources @ self.state.population.T
            people[draw, hierarchy.people] = untiled(self.state.coefficients, len(hierarchy.people))
            log_likelihoods[draw] = self.state.log_likelihoods.sum(dtype=float)
        for parameter in np.flatnonzero(block.signs):
            lower, upper = (bound[parameter] for bound in block.bounds)
            people[..., parameter] = np.clip(people[..., parameter], lower, upper)
        means = np.zeros((everyone, size), dtype=np.float32)
        means[hierarchy.people] = untiled(sums, len(hierarchy.people)) / kept
        means[absent] = np.clip(centre, *block.bounds)
        return Sample(trace, people, means, log_likelihoods, int(self.state.done[0]))

    def _advance(
        self, scratch: Scratch, keep: Bools, adaptation: float, sums: Floats
    ) -> Iterator[tuple[float, Floats]]:
        """An iteration for each of `keep`. Now and then it yields the fraction done and the populations kept since."""
        hierarchy, settings, size = self.hierarchy, self.hierarchy.settings, len(self.hierarchy.block)
        degrees = settings.degrees_of_freedom + settings.people - size + 1 + np.arange(size)
        in_call = int(NANOSECONDS_IN_CALL / hierarchy.nanoseconds) + 1
        for start in range(0, len(keep), in_call):
            part = keep[start : start + in_call]
            random = np.empty((len(part), size + 3))
            random[:, :size] = np.sqrt(self.generator.chisquare(degrees, (len(part), size)))
            random[:, size:-1] = self.generator.standard_exponential((len(part), 2))
            random[:, -1] = self.generator.random(len(part))
            populations = np.zeros((np.count_nonzero(part), *self.state.population.shape), dtype=np.float32)
            sweep(
                hierarchy.panel, settings, self.state, scratch, self.flight, random, adaptation, part, populations, sums
            )
            yield (start + len(part)) / len(keep), populations

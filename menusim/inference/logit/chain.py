"""One chain of the hierarchical Bayes sampler on one block."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from menusim.core.arrays import Array, Bools, Floats
from menusim.inference.logit.draws import KeptDraws, Schedule
from menusim.inference.logit.hierarchy import Hierarchy
from menusim.inference.logit.tuning import WINDOWS, Tuner, adaptation_in, first_tuning
from menusim.kernels.hb.state import ChainState, PersonDynamics, SweepWorkspace, Variates
from menusim.kernels.hb.sweep import sweep
from menusim.kernels.lanes import WIDTH, aligned_zeros, tiled
from menusim.kernels.logit import log_likelihood, new_likelihood
from menusim.kernels.normals import new_stream

# Roughly, between two reports of progress.
SECONDS_IN_CALL = 0.1
# Chains start apart, so that R-hat can tell whether they have met: the means this far from the aggregate fit's,
# and the deviations between these multiples of the prior's.
START_NOISE, START_DEVIATIONS = 0.5, (0.7, 2.0)
# The range of the factor on the step size of each Hamiltonian path.
JITTER = (0.5, 1.5)


class LogitChain:
    """`effect_units` gives each covariate's effect, by its label, from those of the orthonormal covariates."""

    def __init__(
        self,
        hierarchy: Hierarchy,
        schedule: Schedule,
        effect_units: Mapping[str, Floats],
        generator: np.random.Generator,
    ) -> None:
        self._hierarchy, self._schedule, self._effect_units = hierarchy, schedule, effect_units
        self._generator = generator
        self._state, self._dynamics = _start(hierarchy, generator)
        self._tuning = first_tuning(hierarchy)
        self._tuner: Tuner | None = Tuner(hierarchy, self._tuning, self._dynamics)
        self._iterations_in_call = int(SECONDS_IN_CALL / hierarchy.iteration_seconds) + 1
        self.draws = KeptDraws(hierarchy, schedule)

    @property
    def iteration(self) -> int:
        return int(self._state.iteration[0])

    def advance_to(self, iteration: int) -> Iterator[None]:
        """`iteration` is the end of the burn-in, or one at which the kept draws are full."""
        work = self._hierarchy.workspace()
        while self.iteration < iteration:
            if self._tuner:
                self._burn_in(self._tuner, work)
            else:
                self._sample(work)
            yield

    def traces(self) -> dict[str, Floats]:
        """Of each population mean, standard deviation and covariate effect."""
        traces = {}
        for name, values in zip(self._hierarchy.readout.names, self.draws.population.swapaxes(0, 1), strict=True):
            traces[name], traces[f"sd({name})"] = values[:, 0], values[:, -1]
            for label, units in self._effect_units.items():
                traces[f"{name} × {label}"] = (values[:, 1:-1] @ units).astype(np.float32)
        return traces

    def saved(self) -> dict[str, Any]:
        return {"generator": self._generator.bit_generator.state, **self._arrays()}

    def restore(self, saved: dict[str, Any]) -> None:
        self._generator.bit_generator.state = saved["generator"]
        if saved["iteration"][0] >= self._schedule.burn_in:
            self._tuner = None
        for name, array in self._arrays().items():
            array[...] = saved[name]

    def _arrays(self) -> dict[str, Array]:
        arrays = self._state._asdict() | self._tuning._asdict() | (self._dynamics._asdict() if self._dynamics else {})
        return arrays | {f"own {name}": array for name, array in (self._tuner or self.draws).arrays().items()}

    def _burn_in(self, tuner: Tuner, work: SweepWorkspace) -> None:
        """Some iterations of a window. The step sizes adapt ever more gently, and are fixed afterwards."""
        length = self._schedule.burn_in
        window, start, end = _stretch(self.iteration, length, min(WINDOWS, length))
        if self.iteration == start:
            tuner.start_window(window, self._state, work)
        count = min(end - self.iteration, self._iterations_in_call)
        self._sweep(work, np.zeros(count, dtype=bool), adaptation_in(window))
        if self.iteration == length:
            self._tuner = None

    def _sample(self, work: SweepWorkspace) -> None:
        """Some iterations towards the next stored draw."""
        schedule, done = self._schedule, self.iteration - self._schedule.burn_in
        thinning = schedule.thinning_at(done)
        if done and thinning > schedule.thinning_at(done - 1):
            self.draws.halve()
        draw, _, rows = _stretch(done // thinning, schedule.kept, schedule.stored)
        end = min(rows * thinning, done + self._iterations_in_call)
        populations = self._sweep(work, np.arange(done + 1, end + 1) % thinning == 0, 0.0)
        if len(populations):
            self.draws.keep(done // thinning, populations)
        if end == rows * thinning:
            self.draws.store(draw, self._state, self._generator)

    def _sweep(self, work: SweepWorkspace, keep: Bools, adaptation: float) -> Floats:
        """An iteration for each of `keep`. Gives the populations that it marks."""
        hierarchy = self._hierarchy
        populations = np.zeros((np.count_nonzero(keep), *self._state.population.shape), dtype=np.float32)
        sweep(
            hierarchy.panel,
            hierarchy.settings,
            self._state,
            self._dynamics,
            self._tuning,
            work,
            self._variates(len(keep)),
            adaptation,
            keep,
            populations,
            self.draws.person_sums,
        )
        return populations

    def _variates(self, count: int) -> Variates:
        generator, settings, size = self._generator, self._hierarchy.settings, len(self._hierarchy.block)
        bartlett_degrees = settings.degrees_of_freedom + settings.people - size + 1 + np.arange(size)
        return Variates(
            bartlett=np.sqrt(generator.chisquare(bartlett_degrees, (count, size))),
            prior_scales=np.sqrt(generator.chisquare(settings.degrees_of_freedom + 1, (count, size))),
            common_scale=np.sqrt(generator.chisquare(size, count)),
            effects_test=-generator.standard_exponential(count),
            non_centred_test=-generator.standard_exponential(count),
            common_scale_test=-generator.standard_exponential(count),
            rescaling_test=-generator.standard_exponential(count),
            jitter=generator.uniform(*JITTER, count),
        )


def _stretch(position: int, length: int, count: int) -> tuple[int, int, int]:
    """Of `count` even stretches that make up `length`, the number, start and end of the one that holds `position`."""
    number = ((position + 1) * count - 1) // length
    return number, number * length // count, (number + 1) * length // count


def _start(hierarchy: Hierarchy, generator: np.random.Generator) -> tuple[ChainState, PersonDynamics | None]:
    covariates = hierarchy.covariates[hierarchy.people]
    people, size, typical = len(covariates), len(hierarchy.block), np.sqrt(hierarchy.prior.variance)
    deviation = typical * generator.uniform(*START_DEVIATIONS)
    population = np.hstack([np.zeros((size, covariates.shape[1])), deviation * np.eye(size)])
    population[:, 0] = hierarchy.start + generator.normal(0, START_NOISE, size)
    coefficients = tiled(np.hstack([covariates, generator.standard_normal((people, size))]) @ population.T)
    likelihood = new_likelihood(hierarchy.panel)
    log_likelihood(hierarchy.panel, coefficients, likelihood, True)
    state = ChainState(
        coefficients=coefficients,
        log_likelihoods=likelihood.log_likelihoods,
        population=population,
        prior_scales=np.full(size, typical * np.sqrt(hierarchy.settings.degrees_of_freedom)),
        common_scale=np.array([deviation]),
        stream=new_stream(generator),
        iteration=np.zeros(1, dtype=int),
    )
    if not hierarchy.is_hamiltonian:
        return state, None
    return state, PersonDynamics(
        gradient=likelihood.gradient,
        momentum=aligned_zeros(*coefficients.shape),
        mass_factors=aligned_zeros(len(coefficients), size * (size + 1) // 2, WIDTH),
        thresholds=tiled(generator.uniform(-1, 1, people)),
    )

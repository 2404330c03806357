"""Estimates by hierarchical Bayes."""

from collections.abc import Sequence

import numpy as np

from menusim.arrays import Array, Floats
from menusim.estimation.chain import Chain, Hierarchy, Prior, Sample
from menusim.estimation.diagnostics import convergence_notes, diagnose, have_converged
from menusim.estimation.hierarchical import Length, sample_chains, share_of_burn_in, warm_chains
from menusim.estimation.problem import Problem
from menusim.fits.fit import Coefficient, Estimate, Summary
from menusim.models.covariates import code_covariates
from menusim.models.spec import Spec
from menusim.running import Run

POSTERIOR_MEANS_RULE = "Choice probabilities at each respondent's posterior mean, which understates rare choices"
POSTERIOR_MEANS_NOTE = (
    "Forecasts use posterior means. They understate rare choices, and intervals leave out what is unknown about each "
    "respondent. Use them to reproduce published results, not to set prices."
)


class Sampler:
    """Chains that are burnt in once, and may then be sampled at several lengths."""

    def __init__(self, problem: Problem, spec: Spec) -> None:
        self._problem, self._spec = problem, spec
        covariates = code_covariates(problem.respondents, spec.covariates)
        people = len(covariates.values)
        orthonormal, triangle = np.linalg.qr(covariates.values)
        self._labels, self._to_covariate_units = covariates.labels, np.linalg.inv(triangle) * np.sqrt(people)
        columns = np.hstack([np.ones((people, 1)), orthonormal * np.sqrt(people)])
        prior = Prior(spec.prior_variance, spec.prior_degrees_of_freedom)
        self._hierarchies = [
            Hierarchy(block, columns, prior, problem.readout.within(block.parameters)) for block in problem.blocks
        ]
        self._chains: list[list[Chain]] = []

    def share_of_burn_in(self, spec: Spec) -> float:
        return share_of_burn_in(self._hierarchies, spec.burn_in, self._length(spec))

    def burn_in(self, run: Run) -> None:
        spec, starts = self._spec, [each.solution.coefficients for each in self._problem.aggregates]
        self._chains = warm_chains(self._hierarchies, starts, spec.chains, spec.burn_in, spec.seed, run)

    def estimate(self, spec: Spec, run: Run) -> Estimate:
        """`spec` may differ from the sampler's own in `iterations`, `thinning` and `forecast`."""
        problem, chains = self._problem, [[chain.fork() for chain in block] for block in self._chains]
        blocks = sample_chains(
            chains, self._length(spec), lambda *block: have_converged(diagnose(self._traces(*block))), run
        )
        traces = {
            name: trace
            for hierarchy, samples in zip(self._hierarchies, blocks, strict=True)
            for name, trace in self._traces(hierarchy, samples).items()
        }
        diagnostics = diagnose(traces)
        notes = convergence_notes(diagnostics)
        arrays: dict[str, Array] = {
            "means": problem.joined([np.mean([each.means for each in samples], axis=0) for samples in blocks])
        }
        if spec.forecast == "draws":
            arrays["draws"] = self._interleaved(blocks)
        else:
            notes.append(POSTERIOR_MEANS_NOTE)
        coefficients = self._coefficients(traces)
        means = np.array([traces[name].mean() for name in problem.readout.names])
        return problem.estimate(
            means,
            notes,
            arrays,
            traces,
            log_likelihood=float(sum(np.mean([each.log_likelihoods for each in samples]) for samples in blocks)),
            converged=have_converged(diagnostics),
            coefficients=tuple(coefficients),
            diagnostics=diagnostics,
            iterations=max(block[0].done for block in chains),
            share_rule=Summary.share_rule if spec.forecast == "draws" else POSTERIOR_MEANS_RULE,
        )

    def _length(self, spec: Spec) -> Length:
        draws = self._problem.reporting.stored_draws(len(self._problem.weights))
        return Length(spec.iterations, spec.thinning, max(draws // spec.chains // 2, 1) * 2)

    def _interleaved(self, blocks: Sequence[list[Sample]]) -> Floats:
        """[draw, person, parameter], with the chains taking turns so that the first few draws cover them all."""
        chains, (stored, people, _) = len(blocks[0]), blocks[0][0].people.shape
        draws = np.empty((stored * chains, people, self._problem.size), dtype=np.float16)
        for block, samples in zip(self._problem.blocks, blocks, strict=True):
            for chain, sample in enumerate(samples):
                draws[chain::chains, :, block.parameters] = sample.people
        return draws

    def _traces(self, hierarchy: Hierarchy, samples: list[Sample]) -> dict[str, Floats]:
        """[chain, draw] of each population mean, standard deviation and covariate effect, in reported units."""
        population, traces = np.array([each.population for each in samples]), {}
        for name, figures in zip(hierarchy.readout.names, np.moveaxis(population, 2, 0), strict=True):
            traces[name], traces[f"sd({name})"] = figures[..., 0], figures[..., -1]
            for label, row in zip(self._labels, self._to_covariate_units, strict=True):
                traces[f"{name} × {label}"] = figures[..., 1:-1] @ row
        return {name: trace.astype(np.float32) for name, trace in traces.items()}

    def _coefficients(self, traces: dict[str, Floats]) -> list[Coefficient]:
        def coefficient(name: str) -> Coefficient:
            deviations = traces.get(f"sd({name})")
            deviation = None if deviations is None else float(deviations.mean())
            return Coefficient(name, float(traces[name].mean()), float(traces[name].std()), deviation)

        suffixes = ["", *(f" × {label}" for label in self._labels)]
        return [coefficient(name + end) for end in suffixes for name in self._problem.readout.names]

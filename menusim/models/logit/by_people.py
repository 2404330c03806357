"""Estimates by hierarchical Bayes."""

from collections.abc import Sequence

import numpy as np

from menusim.core.arrays import Array, Floats
from menusim.core.running import Run
from menusim.inference.diagnostics import Diagnostic, convergence_notes, diagnose, have_converged
from menusim.inference.logit.chain import Hierarchy, Prior, Sample
from menusim.inference.logit.hierarchical import Length, run_chains
from menusim.models.covariates import code_covariates
from menusim.models.fit import Coefficient, Estimate, Summary
from menusim.models.logit.problem import Problem
from menusim.models.spec import Spec

POSTERIOR_MEANS_RULE = "Choice probabilities at each respondent's posterior mean, which understates rare choices"
POSTERIOR_MEANS_NOTE = (
    "Forecasts use posterior means. They understate rare choices, and intervals leave out what is unknown about each "
    "respondent. Use them to reproduce published results, not to set prices."
)


def estimate_people(problem: Problem, spec: Spec, run: Run, stored: int) -> Estimate:
    covariates = code_covariates(problem.respondents, spec.covariates)
    people = len(covariates.values)
    orthonormal, triangle = np.linalg.qr(covariates.values)
    to_units = dict(zip(covariates.labels, np.linalg.inv(triangle) * np.sqrt(people), strict=True))
    columns = np.hstack([np.ones((people, 1)), orthonormal * np.sqrt(people)])
    prior = Prior(spec.prior_variance, spec.prior_degrees_of_freedom)
    hierarchies = [
        Hierarchy(block, aggregate, columns, prior, problem.readout.within(block))
        for block, aggregate in zip(problem.blocks, problem.aggregates, strict=True)
    ]
    diagnosed: dict[Hierarchy, tuple[Diagnostic, ...]] = {}

    def has_converged(hierarchy: Hierarchy, samples: list[Sample]) -> bool:
        diagnosed[hierarchy] = diagnose(_traces(hierarchy, samples, to_units))
        return have_converged(diagnosed[hierarchy])

    length = Length(spec.burn_in, spec.iterations, spec.thinning, max(stored // spec.chains // 2, 1) * 2)
    blocks = run_chains(hierarchies, spec.chains, length, has_converged, spec.seed, run)

    traces: dict[str, Floats] = {}
    for hierarchy, samples in zip(hierarchies, blocks, strict=True):
        traces |= _traces(hierarchy, samples, to_units)
    diagnostics = tuple(each for hierarchy in hierarchies for each in diagnosed[hierarchy])
    arrays: dict[str, Array] = {
        "means": problem.joined([np.mean([each.means for each in samples], axis=0) for samples in blocks])
    }
    by_draws = spec.forecast == "draws"
    if by_draws:
        arrays["draws"] = _interleaved(problem, blocks)
    names = [name + end for end in ("", *(f" × {label}" for label in to_units)) for name in problem.readout.names]
    return problem.estimate(
        arrays,
        traces,
        log_likelihood=float(sum(np.mean([each.log_likelihoods for each in samples]) for samples in blocks)),
        converged=have_converged(diagnostics),
        coefficients=tuple(_coefficient(name, traces) for name in names),
        diagnostics=diagnostics,
        iterations=max(samples[0].iterations for samples in blocks),
        notes=(*convergence_notes(diagnostics), *([] if by_draws else [POSTERIOR_MEANS_NOTE])),
        share_rule=Summary.share_rule if by_draws else POSTERIOR_MEANS_RULE,
    )


def _interleaved(problem: Problem, blocks: Sequence[list[Sample]]) -> Floats:
    """[draw, person, parameter], with the chains taking turns so that the first few draws cover them all."""
    chains, (stored, people, _) = len(blocks[0]), blocks[0][0].people.shape
    draws = np.empty((stored * chains, people, problem.size), dtype=np.float16)
    for block, samples in zip(problem.blocks, blocks, strict=True):
        for chain, sample in enumerate(samples):
            draws[chain::chains, :, block.parameters] = sample.people
    return draws


def _traces(hierarchy: Hierarchy, samples: list[Sample], to_units: dict[str, Floats]) -> dict[str, Floats]:
    """[chain, draw] of each population mean, standard deviation and covariate effect."""
    traces, quantities = {}, np.moveaxis(np.array([each.population for each in samples]), 2, 0)
    for name, values in zip(hierarchy.readout.names, quantities, strict=True):
        traces[name], traces[f"sd({name})"] = values[..., 0], values[..., -1]
        traces |= {f"{name} × {label}": (values[..., 1:-1] @ row).astype(np.float32) for label, row in to_units.items()}
    return traces


def _coefficient(name: str, traces: dict[str, Floats]) -> Coefficient:
    deviations, trace = traces.get(f"sd({name})"), traces[name].astype(float)
    deviation = None if deviations is None else float(deviations.mean(dtype=float))
    return Coefficient(name, float(trace.mean()), float(trace.std()), deviation)

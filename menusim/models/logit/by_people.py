"""Estimates by hierarchical Bayes."""

from collections.abc import Sequence

import numpy as np

from menusim.core.arrays import Array, Floats
from menusim.core.running import Run
from menusim.inference.diagnostics import convergence_notes, have_converged
from menusim.inference.logit.draws import KeptDraws
from menusim.inference.logit.hierarchical import Sampling, sample_hierarchies
from menusim.inference.logit.hierarchy import CovariancePrior, Hierarchy
from menusim.models.covariates import code_covariates
from menusim.models.fit import Coefficient, Estimate, Summary
from menusim.models.logit.prepared import PreparedLogit
from menusim.models.spec import Spec

POSTERIOR_MEANS_RULE = "Choice probabilities at each respondent's posterior mean, which understates rare choices"
POSTERIOR_MEANS_NOTE = (
    "Forecasts use posterior means. They understate rare choices, and intervals leave out what is unknown about each "
    "respondent. Use them to reproduce published results, not to set prices."
)


def estimate_people(logit: PreparedLogit, spec: Spec, run: Run, stored: int) -> Estimate:
    covariates = code_covariates(logit.respondents, spec.covariates)
    people = len(covariates.values)
    orthonormal, triangle = np.linalg.qr(covariates.values)
    to_units = dict(zip(covariates.labels, np.linalg.inv(triangle) * np.sqrt(people), strict=True))
    columns = np.hstack([np.ones((people, 1)), orthonormal * np.sqrt(people)])
    prior = CovariancePrior(spec.prior == "half-t", spec.prior_variance, spec.prior_degrees_of_freedom)
    hierarchies = [
        Hierarchy(block, aggregate, columns, prior, logit.readout.within(block))
        for block, aggregate in zip(logit.blocks, logit.aggregates, strict=True)
    ]
    in_chain = max(stored // spec.chains // 2, 1) * 2
    options = Sampling(spec.chains, spec.seed, spec.burn_in, spec.iterations, spec.thinning, in_chain)
    sample = sample_hierarchies(hierarchies, to_units, options, run)
    blocks, traces, diagnostics = sample.draws, sample.traces, sample.diagnostics
    arrays: dict[str, Array] = {
        "means": logit.joined([np.mean([each.person_means() for each in chains], axis=0) for chains in blocks])
    }
    by_draws = spec.forecast == "draws"
    if by_draws:
        arrays["draws"] = _interleaved(logit, blocks)
    names = [name + end for end in ("", *(f" × {label}" for label in to_units)) for name in logit.readout.names]
    return logit.estimate(
        arrays,
        traces,
        log_likelihood=float(sum(np.mean([each.log_likelihoods for each in chains]) for chains in blocks)),
        converged=have_converged(diagnostics),
        coefficients=tuple(_coefficient(name, traces) for name in names),
        diagnostics=diagnostics,
        iterations=sample.iterations,
        notes=(*convergence_notes(diagnostics), *([] if by_draws else [POSTERIOR_MEANS_NOTE])),
        share_rule=Summary.share_rule if by_draws else POSTERIOR_MEANS_RULE,
    )


def _interleaved(logit: PreparedLogit, blocks: Sequence[list[KeptDraws]]) -> Floats:
    """[draw, person, parameter], with the chains taking turns so that the first few draws cover them all."""
    chains, (stored, people, _) = len(blocks[0]), blocks[0][0].people.shape
    draws = np.empty((stored * chains, people, logit.size), dtype=np.float16)
    for block, of_block in zip(logit.blocks, blocks, strict=True):
        for chain, kept in enumerate(of_block):
            draws[chain::chains, :, block.parameters] = kept.people
    return draws


def _coefficient(name: str, traces: dict[str, Floats]) -> Coefficient:
    deviations, trace = traces.get(f"sd({name})"), traces[name].astype(float)
    deviation = None if deviations is None else float(deviations.mean(dtype=float))
    return Coefficient(name, float(trace.mean()), float(trace.std()), deviation)

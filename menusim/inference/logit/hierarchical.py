"""Hierarchical Bayes for a set of blocks: how long the chains run, and how many draws they keep."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from menusim.core.arrays import Floats
from menusim.core.running import Run
from menusim.inference.diagnostics import Diagnostic
from menusim.inference.driver import Ensemble, run_chains
from menusim.inference.logit.chain import LogitChain
from menusim.inference.logit.draws import KeptDraws, Schedule
from menusim.inference.logit.hierarchy import Hierarchy

KEPT_DRAWS = 500
# A model with few quantities keeps more draws, up to the second number.
DRAWS_OF_ALL_QUANTITIES, MOST_KEPT_DRAWS = 50_000, 2500
# A small study is sampled for this long even if it need not be, since nobody notices the time.
UNNOTICED_SECONDS = 0.6
MOST_FIRST_THINNING = 16
MOST_DOUBLINGS = 7
# Chains are not made longer once that would take more than this, for one chain of every block.
MOST_SECONDS = 120.0


@dataclass(frozen=True)
class Sampling:
    """Without `iterations` after the burn-in, a block's chains double in length until they have converged."""

    count: int
    seed: int
    burn_in: int | None
    iterations: int | None
    thinning: int | None
    stored: int  # each chain's draws of every person's coefficients. Even, so that half can make room for later ones


@dataclass(frozen=True, eq=False)
class HierarchicalSample:
    """Every block keeps the same number of draws, however long it ran."""

    draws: list[list[KeptDraws]]  # [block][chain]
    traces: dict[str, Floats]  # [chain, draw]
    diagnostics: tuple[Diagnostic, ...]
    iterations: int  # of the longest chains, with the burn-in


def sample_hierarchies(
    hierarchies: Sequence[Hierarchy], effect_units: Mapping[str, Floats], options: Sampling, run: Run
) -> HierarchicalSample:
    blocks, ensembles = [], []
    for number, hierarchy in enumerate(hierarchies):
        schedule = _schedule(hierarchy, hierarchies, options)
        generators = (np.random.default_rng([options.seed, number, chain]) for chain in range(options.count))
        chains = [LogitChain(hierarchy, schedule, effect_units, generator) for generator in generators]
        doublings = range(1 if options.iterations else 1 + MOST_DOUBLINGS)
        lengths = [schedule.kept * schedule.thinning * 2**each for each in doublings]
        blocks.append(chains)
        ensembles.append(Ensemble(chains, schedule.burn_in, lengths, hierarchy.iteration_seconds))
    diagnostics = run_chains(ensembles, run, MOST_SECONDS)
    return HierarchicalSample(
        draws=[[chain.draws for chain in chains] for chains in blocks],
        traces={name: trace for each in ensembles for name, trace in each.traces().items()},
        diagnostics=tuple(each for of_block in diagnostics for each in of_block),
        iterations=max(chains[0].iteration for chains in blocks),
    )


def _schedule(hierarchy: Hierarchy, hierarchies: Sequence[Hierarchy], options: Sampling) -> Schedule:
    quantities = sum(len(each.readout.names) for each in hierarchies)
    room = min(max(DRAWS_OF_ALL_QUANTITIES // quantities, KEPT_DRAWS), MOST_KEPT_DRAWS)
    if options.iterations:
        thinning = options.thinning or max(options.iterations // room, 1)
        kept = options.iterations // thinning
    else:
        unnoticed = int(UNNOTICED_SECONDS / sum(each.iteration_seconds for each in hierarchies) / KEPT_DRAWS)
        kept, thinning = KEPT_DRAWS, min(max(_least_thinning(hierarchy), unnoticed), MOST_FIRST_THINNING)
        if room >= 2 * kept:
            kept, thinning = 2 * kept, thinning // 2
    return Schedule(options.burn_in or _usual_burn_in(hierarchy), thinning, kept, min(options.stored, kept))


def _usual_burn_in(hierarchy: Hierarchy) -> int:
    """A measured rule. Crank-Nicolson steps take longer to forget the start."""
    size = len(hierarchy.block)
    return 200 + 20 * size if hierarchy.is_hamiltonian else min(400 + 50 * size, 4000)


def _least_thinning(hierarchy: Hierarchy) -> int:
    """With less, a first round has hardly ever converged."""
    return 2 if hierarchy.is_hamiltonian else max(len(hierarchy.block), 4)

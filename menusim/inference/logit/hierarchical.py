"""Hierarchical Bayes for a set of blocks: how long the chains run, and on which threads."""

import itertools
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from menusim.core.running import Run
from menusim.inference.logit.chain import Chain, Hierarchy, Sample
from menusim.inference.strands import Strand

KEPT_DRAWS = 500
# A model with few quantities keeps more draws of a chain whose length is given.
DRAWS_OF_ALL_QUANTITIES = 50_000
UNNOTICED_NANOSECONDS = 0.6e9
MOST_DOUBLINGS = 7
# Chains are not made longer once that would take more than this, for one chain of every block.
MOST_NANOSECONDS = 120e9
STAGES = ("Burn-in", "Sampling", "Sampling until it converges")

Result = TypeVar("Result")


@dataclass(frozen=True)
class Length:
    """Of each chain. Without `iterations` after the burn-in, they double until the block has converged."""

    burn_in: int | None
    iterations: int | None
    thinning: int | None
    stored: int  # draws of every person's coefficients. Even, so that half can make room for later ones


def usual_burn_in(hierarchy: Hierarchy) -> int:
    return 200 + 20 * len(hierarchy.block) if hierarchy.flies else min(400 + 50 * len(hierarchy.block), 4000)


def _usual_thinning(hierarchy: Hierarchy, hierarchies: Sequence[Hierarchy]) -> int:
    needed = 2 if hierarchy.flies else min(max(len(hierarchy.block), 4), 16)
    # A small study is sampled for longer than it must be, since nobody notices the time.
    unnoticed = int(UNNOTICED_NANOSECONDS / sum(each.nanoseconds for each in hierarchies) / KEPT_DRAWS)
    return max(needed, min(unnoticed, 16))


def _most_draws(hierarchies: Sequence[Hierarchy]) -> int:
    quantities = sum(len(each.readout.names) for each in hierarchies)
    return min(max(DRAWS_OF_ALL_QUANTITIES // quantities, KEPT_DRAWS), 5 * KEPT_DRAWS)


def run_chains(
    hierarchies: Sequence[Hierarchy],
    count: int,
    length: Length,
    has_converged: Callable[[Hierarchy, list[Sample]], bool],
    seed: int,
    run: Run,
) -> list[list[Sample]]:
    """[block][chain]. `has_converged` sees each block's final samples too.

    Each chain has its own generator, so threads cannot change the result.
    """
    blocks = {
        block: [Chain(hierarchy, np.random.default_rng([seed, block, chain])) for chain in range(count)]
        for block, hierarchy in enumerate(hierarchies)
    }
    burn_in = {each: length.burn_in or usual_burn_in(each) for each in hierarchies}
    before = sum(each.nanoseconds * burn_in[each] for each in hierarchies)
    # Chains that run until they converge tend to double once.
    after = sum(
        each.nanoseconds * (length.iterations or 2 * KEPT_DRAWS * _usual_thinning(each, hierarchies))
        for each in hierarchies
    )
    share = before / (before + after)
    _each_chain(
        blocks, burn_in, lambda chain, strand: chain.burn_in(burn_in[chain.hierarchy], strand), 0, run.part(0, share)
    )
    return _sample(blocks, length, has_converged, run.part(share, 1))


def _sample(
    blocks: dict[int, list[Chain]], length: Length, has_converged: Callable[[Hierarchy, list[Sample]], bool], run: Run
) -> list[list[Sample]]:
    """Every block keeps the same number of draws, however long it ran."""
    hierarchies = [chains[0].hierarchy for chains in blocks.values()]
    if length.iterations:
        step = length.thinning or max(length.iterations // _most_draws(hierarchies), 1)
        kept, thinning = length.iterations // step, dict.fromkeys(hierarchies, step)
    else:
        kept, thinning = KEPT_DRAWS, {each: _usual_thinning(each, hierarchies) for each in hierarchies}

    def sample(some: Sequence[int], stage: int, part: Run) -> list[list[Sample]]:
        share = min(stage, 2)

        def work(chain: Chain, strand: Strand) -> Sample:
            return chain.sample(kept // share, thinning[chain.hierarchy], min(length.stored, kept) // share, strand)

        iterations = {each: kept // share * thinning[each] for each in hierarchies}
        return _each_chain({index: blocks[index] for index in some}, iterations, work, stage, part)

    unfinished = list(blocks)
    reached = 1.0 if length.iterations else 0.6
    samples = sample(unfinished, 1, run.part(0, reached))
    for doublings in itertools.count():
        unfinished = [index for index in unfinished if not has_converged(hierarchies[index], samples[index])]
        spent = [each.nanoseconds * kept * thinning[each] for each in hierarchies]
        affordable = sum(spent) + sum(spent[index] for index in unfinished) <= MOST_NANOSECONDS
        if length.iterations or not unfinished or not affordable or doublings == MOST_DOUBLINGS:
            break
        for index in unfinished:
            thinning[hierarchies[index]] *= 2
        start, reached = reached, (1 + reached) / 2
        for index, more in zip(unfinished, sample(unfinished, 2 + doublings, run.part(start, reached)), strict=True):
            samples[index] = [_joined(old, new) for old, new in zip(samples[index], more, strict=True)]
    return samples


def _joined(old: Sample, new: Sample) -> Sample:
    """`new` covers as many iterations as `old`, with half as many draws."""
    return Sample(
        population=np.concatenate([old.population[1::2], new.population]),
        people=np.concatenate([old.people[1::2], new.people]),
        means=(old.means + new.means) / 2,
        log_likelihoods=np.concatenate([old.log_likelihoods[1::2], new.log_likelihoods]),
        iterations=new.iterations,
    )


def _each_chain(
    blocks: dict[int, list[Chain]],
    iterations: dict[Hierarchy, int],
    work: Callable[[Chain, Strand], Result],
    stage: int,
    run: Run,
) -> list[list[Result]]:
    chains = {
        f"stage {stage}, block {block}, chain {index}": chain
        for block, own in blocks.items()
        for index, chain in enumerate(own)
    }
    costs = {key: chain.hierarchy.nanoseconds * iterations[chain.hierarchy] for key, chain in chains.items()}
    whole, done, lock = sum(costs.values()), 0.0, threading.Lock()

    def advance(key: str) -> Result:
        reported = 0.0

        def report(fraction: float) -> None:
            nonlocal done, reported
            with lock:
                done, reported = done + (fraction - reported) * costs[key], fraction
                run.progress(min(done / whole, 1.0), STAGES[min(stage, len(STAGES) - 1)])

        return work(chains[key], Strand(key, run.checkpoints, costs[key], report))

    # The longest first, so that no thread is left to finish alone.
    order = sorted(chains, key=lambda key: -costs[key])
    by_key = dict(zip(order, run.map(advance, order), strict=True))
    results = (by_key[key] for key in chains)
    return [[next(results) for _ in own] for own in blocks.values()]

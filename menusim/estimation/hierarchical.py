"""Hierarchical Bayes for a set of blocks: how long the chains run, and on which threads."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from menusim.arrays import Floats
from menusim.estimation.chain import Chain, Hierarchy, Sample, Tick
from menusim.running import Run

KEPT_DRAWS = 500
MOST_DOUBLINGS = 6
# Chains are not made longer once that would take more than this, for one chain of every block.
MOST_NANOSECONDS = 120e9

Result = TypeVar("Result")


@dataclass(frozen=True)
class Length:
    """Of each chain after burn-in. Without `iterations`, it doubles until the block has converged."""

    iterations: int | None
    thinning: int | None
    stored: int  # draws of every person's coefficients. Even, so that half can make room for later ones


def usual_burn_in(hierarchy: Hierarchy) -> int:
    return min(400 + 100 * len(hierarchy.block), 4000)


def _usual_thinning(hierarchy: Hierarchy) -> int:
    return min(max(2 * len(hierarchy.block), 4), 16)


def share_of_burn_in(hierarchies: Sequence[Hierarchy], burn_in: int | None, length: Length) -> float:
    """A guess, for progress. Chains that run until they converge tend to double once."""
    before = sum(each.nanoseconds * (burn_in or usual_burn_in(each)) for each in hierarchies)
    after = sum(
        each.nanoseconds * (length.iterations or 2 * KEPT_DRAWS * _usual_thinning(each)) for each in hierarchies
    )
    return before / (before + after)


def warm_chains(
    hierarchies: Sequence[Hierarchy], starts: Sequence[Floats], count: int, burn_in: int | None, seed: int, run: Run
) -> list[list[Chain]]:
    """[block][chain]. Each chain has its own generator, so threads cannot change the result."""
    blocks = [
        [Chain(hierarchy, start, np.random.default_rng([seed, block, chain])) for chain in range(count)]
        for block, (hierarchy, start) in enumerate(zip(hierarchies, starts, strict=True))
    ]
    iterations = {each: burn_in or usual_burn_in(each) for each in hierarchies}
    _each_chain(
        blocks, iterations, lambda chain, tick: chain.burn_in(iterations[chain.hierarchy], tick), "Burn-in", run
    )
    return blocks


def sample_chains(
    blocks: Sequence[list[Chain]], length: Length, has_converged: Callable[[Hierarchy, list[Sample]], bool], run: Run
) -> list[list[Sample]]:
    """[block][chain]. Every block keeps the same number of draws, however long it ran."""
    hierarchies = [chains[0].hierarchy for chains in blocks]
    if length.iterations:
        step = length.thinning or max(length.iterations // KEPT_DRAWS, 1)
        kept, thinning = length.iterations // step, dict.fromkeys(hierarchies, step)
    else:
        kept, thinning = KEPT_DRAWS, {each: _usual_thinning(each) for each in hierarchies}

    def sample(some: Sequence[int], share: int, stage: str, part: Run) -> list[list[Sample]]:
        def work(chain: Chain, tick: Tick) -> Sample:
            return chain.sample(kept // share, thinning[chain.hierarchy], min(length.stored, kept) // share, tick)

        iterations = {each: kept // share * thinning[each] for each in hierarchies}
        return _each_chain([blocks[index] for index in some], iterations, work, stage, part)

    unfinished = list(range(len(blocks)))
    reached = 1.0 if length.iterations else 0.6
    samples = sample(unfinished, 1, "Sampling", run.part(0, reached))
    for _ in range(0 if length.iterations else MOST_DOUBLINGS):
        unfinished = [index for index in unfinished if not has_converged(hierarchies[index], samples[index])]
        spent = [each.nanoseconds * kept * thinning[each] for each in hierarchies]
        if not unfinished or sum(spent) + sum(spent[index] for index in unfinished) > MOST_NANOSECONDS:
            break
        for index in unfinished:
            thinning[hierarchies[index]] *= 2
        start, reached = reached, (1 + reached) / 2
        later = sample(unfinished, 2, "Sampling until it converges", run.part(start, reached))
        for index, more in zip(unfinished, later, strict=True):
            samples[index] = [_joined(old, new) for old, new in zip(samples[index], more, strict=True)]
    return samples


def _joined(old: Sample, new: Sample) -> Sample:
    """`new` covers as many iterations as `old`, with half as many draws."""
    return Sample(
        population=np.concatenate([old.population[1::2], new.population]),
        people=np.concatenate([old.people[1::2], new.people]),
        means=(old.means + new.means) / 2,
        log_likelihoods=np.concatenate([old.log_likelihoods[1::2], new.log_likelihoods]),
    )


def _each_chain(
    blocks: Sequence[list[Chain]],
    iterations: dict[Hierarchy, int],
    work: Callable[[Chain, Tick], Result],
    stage: str,
    run: Run,
) -> list[list[Result]]:
    chains = [chain for block in blocks for chain in block]
    whole = sum(chain.hierarchy.nanoseconds * iterations[chain.hierarchy] for chain in chains)
    done, lock = 0.0, threading.Lock()

    def advance(chain: Chain) -> Result:
        def tick(count: int) -> None:
            nonlocal done
            with lock:
                done += count * chain.hierarchy.nanoseconds
                run.progress(min(done / whole, 1.0), stage)

        return work(chain, tick)

    results = iter(run.map(advance, chains))
    return [[next(results) for _ in block] for block in blocks]

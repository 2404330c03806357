"""The best k of n things, for a score that is costly to find."""

import math
from collections.abc import Callable, Sequence
from itertools import combinations

Subset = tuple[int, ...]

SWAP_ROUNDS = 3


def greedy_forecasts(candidates: int, count: int) -> int:
    """About how many subsets the search scores if it cannot try all."""
    return 2 * candidates * count


def best_subset(
    candidates: Sequence[int],
    count: int,
    scores: Callable[[list[Subset]], list[float]],
    allowed: Callable[[Subset], bool],
    affordable: float,
    progress: Callable[[float], None],
) -> Subset | None:
    """Tries every subset if no more than `affordable` exist. Otherwise adds one at a time, then swaps."""
    known: dict[Subset, float] = {}

    def best_of(subsets: Sequence[Subset]) -> Subset | None:
        options = [subset for subset in dict.fromkeys(tuple(sorted(each)) for each in subsets) if allowed(subset)]
        new = [subset for subset in options if subset not in known]
        known.update(zip(new, scores(new) if new else [], strict=True))
        return max(options, key=known.__getitem__, default=None)

    def extended(chosen: Subset) -> list[Subset]:
        return [(*chosen, each) for each in candidates if each not in chosen]

    if math.comb(len(candidates), count) <= affordable:
        return best_of(list(combinations(candidates, count)))
    chosen: Subset = ()
    for size in range(count):
        progress(size / count / 2)
        if (larger := best_of(extended(chosen))) is None:
            return None
        chosen = larger
    for swap_round in range(SWAP_ROUNDS):
        before = chosen
        for done, leaving in enumerate(before):
            progress(1 - 0.5 ** (1 + swap_round) * (1 - done / count / 2))
            chosen = best_of([chosen, *extended(tuple(each for each in chosen if each != leaving))]) or chosen
        if chosen == before:
            break
    return chosen

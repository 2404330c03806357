"""The first stage of a partial profile design: which attributes each task holds constant.

Tasks are blocks and attributes are treatments. Every attribute is held equally often, to within one. Annealing then
evens out how often pairs are held together, which ends in a balanced incomplete block design if it finds one. Among
several such runs, the block model's D criterion (Kessels, Jones and Goos, 2011, eq. 16) decides.
"""

import math

import numpy as np

from menusim.core.arrays import Bools, Floats, Ints
from menusim.kernels.compile import kernel

RUNS = 12
ROUNDS = 10
STEPS_IN_ROUND = 40_000
HEATS = (0.13, 0.17, 0.22, 0.27)


@kernel
def _even_out(blocks: Ints, held: Bools, together: Ints, best: Ints, dice: Floats, heat: float, excess: int) -> int:
    """Trades attributes between blocks. `excess` is half of the pair counts' sum of squares over its lower bound.

    Returns the least excess that it met, whose blocks it leaves in `best`.
    """
    least, size = excess + 1, blocks.shape[1]
    for step in range(len(dice)):
        if excess < least:
            least = excess
            for place in range(blocks.size):
                best[place // size, place % size] = blocks[place // size, place % size]
            if least == 0:
                break
        first, own = divmod(int(dice[step, 0] * blocks.size), size)
        second, other = divmod(int(dice[step, 1] * blocks.size), size)
        leaving, coming = blocks[first, own], blocks[second, other]
        if held[first, coming] or held[second, leaving]:
            continue
        for trying in (True, False):
            change = 0
            for block, lost, won in ((first, leaving, coming), (second, coming, leaving)):
                for place in range(size):
                    stays = blocks[block, place]
                    if stays == lost or (held[first, stays] and held[second, stays]):
                        continue
                    change += together[won, stays] - together[lost, stays] + 1
                    if not trying:
                        together[won, stays] = together[stays, won] = together[won, stays] + 1
                        together[lost, stays] = together[stays, lost] = together[lost, stays] - 1
            if trying and change > 0 and dice[step, 2] > math.exp(-change / heat):
                break
            if trying:
                excess += change
        else:
            blocks[first, own], blocks[second, other] = coming, leaving
            held[first, leaving] = held[second, coming] = False
            held[first, coming] = held[second, leaving] = True
    return least


def _as_mask(blocks: Ints, attributes: int) -> Bools:
    return np.asarray((blocks[..., None] == np.arange(attributes)).any(axis=1))


def _excess(together: Ints) -> int:
    counts = together[np.triu_indices(len(together), 1)]
    even, extra = divmod(int(counts.sum()), len(counts))
    return (int((counts**2).sum()) - extra * (even + 1) ** 2 - (len(counts) - extra) * even**2) // 2


def block_criterion(held: Bools) -> float:
    """The log determinant of the attributes' information after block effects. A ridge ranks disconnected designs."""
    counts = held.astype(float)
    information = np.diag(counts.sum(axis=0)) - counts.T @ counts / counts[0].sum()
    return float(np.log(np.linalg.eigvalsh(information)[1:] + 1e-6).sum())


def balanced_constants(tasks: int, level_counts: Ints, constants: int, generator: np.random.Generator) -> Bools:
    """[task, attribute]. The attributes that are held once more than others are those with the fewest levels."""
    attributes = len(level_counts)
    # The attributes that vary form an equally balanced design, so the smaller blocks are the ones searched.
    size = min(constants, attributes - constants)
    start = np.arange(tasks * size).reshape(tasks, size) % attributes

    def as_held(blocks: Ints) -> Bools:
        return _as_mask(blocks, attributes) ^ (size < constants)

    candidates = [as_held(start)]
    for run in range(RUNS if size > 1 else 0):
        blocks, best, least = start.copy(), start.copy(), math.inf
        for _ in range(ROUNDS):
            mask, found = _as_mask(blocks, attributes), blocks.copy()
            together = mask.T.astype(np.intp) @ mask
            dice = generator.random((STEPS_IN_ROUND, 3))
            excess = _even_out(blocks, mask, together, found, dice, HEATS[run % len(HEATS)], _excess(together))
            if excess < least:
                best, least = found, excess
            if least == 0:
                break
        candidates.append(as_held(best))
        if least == 0 and (tasks * size * (size - 1) % (attributes * (attributes - 1)) == 0 or tasks > 200):
            break
    held = max(candidates, key=block_criterion) if size > 1 else candidates[0]
    # Attributes with equally many levels take their places at random.
    by_levels = np.lexsort((generator.random(attributes), level_counts))
    result = np.empty_like(held)
    result[:, by_levels] = held[:, np.argsort(-held.sum(axis=0), kind="stable")]
    return result

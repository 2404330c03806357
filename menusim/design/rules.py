"""The rules that profiles and tasks must keep, checked on whole arrays of levels."""

from dataclasses import dataclass

import numpy as np

from menusim.core.arrays import Bools, Floats, Ints
from menusim.study.attributes import ABSENT, Coding

PROFILES_KEPT = 2048
KEPT_FOR_EACH_LEVEL = 4

# For each attribute that it names, the levels that it covers. A profile with one of them in each is prohibited.
Prohibition = dict[int, list[int]]


def prohibited(levels: Ints, prohibitions: list[Prohibition]) -> Bools:
    """[..., attribute] to [...]."""
    result = np.zeros(levels.shape[:-1], dtype=bool)
    for prohibition in prohibitions:
        result |= np.all([np.isin(levels[..., attribute], covered) for attribute, covered in prohibition.items()], 0)
    return result


def constant(levels: Ints, shown: Bools | None = None) -> Bools:
    """[task, attribute]: the same in all of a task's profiles."""
    same = levels == levels[:, :1]
    return np.asarray((same if shown is None else same | ~shown[..., None]).all(axis=1))


def preference_ranks(coding: Coding, mean: Floats) -> Floats:
    """[attribute, level]: each level's expected utility. The last column is for ABSENT."""
    ranks = np.zeros((len(coding.attributes), coding.level_counts.max() + 1))
    for own, attribute, span in zip(ranks, coding.attributes, coding.spans, strict=False):
        own[: len(attribute.levels)] = np.round(attribute.level_table @ mean[span], 9)
    return ranks


def dominated(levels: Ints, ranks: Floats, shown: Bools | None = None) -> tuple[Bools, Bools]:
    """For each task: whether it repeats a profile, and whether one profile beats another wherever they differ."""
    worth = ranks[np.arange(levels.shape[2]), levels]
    repeats, beaten = np.zeros((2, len(levels)), dtype=bool)
    for first, second in zip(*np.triu_indices(levels.shape[1], 1), strict=True):
        real = True if shown is None else shown[:, second]
        same, gap = levels[:, first] == levels[:, second], worth[:, first] - worth[:, second]
        repeats |= real & same.all(axis=1)
        beaten |= real & ~same.all(axis=1) & ((same | (gap > 0)).all(axis=1) | (same | (gap < 0)).all(axis=1))
    return repeats, beaten


def question_ids(levels: Ints, skip_constants: bool = False) -> Ints:
    """Equal for tasks with the same profiles in any order."""
    if skip_constants:
        levels = np.where(constant(levels)[:, None], ABSENT, levels)
    profiles = np.unique(levels.reshape(-1, levels.shape[2]), axis=0, return_inverse=True)[1]
    return np.unique(np.sort(profiles.reshape(levels.shape[:2])), axis=0, return_inverse=True)[1].ravel()


@dataclass(frozen=True, eq=False)
class Allowed:
    profiles: Ints  # all that are allowed, or a sample that shows every level it can
    count: float  # of all that are allowed: an estimate if it is more than the sample


def allowed_profiles(level_counts: Ints, prohibitions: list[Prohibition]) -> Allowed:
    """Builds profiles one attribute at a time, dropping the prohibited and thinning the rest as it goes."""
    generator = np.random.default_rng(0)
    mentions = np.bincount([a for each in prohibitions for a in each], minlength=len(level_counts))
    order = np.argsort(-mentions, kind="stable").tolist()
    profiles, thinning = np.zeros((1, len(level_counts)), dtype=np.int8), 1.0
    for done, attribute in enumerate(order, 1):
        profiles = np.repeat(profiles, level_counts[attribute], axis=0)
        profiles[:, attribute] = np.arange(len(profiles)) % level_counts[attribute]
        decided = [each for each in prohibitions if attribute in each and set(each) <= set(order[:done])]
        profiles = profiles[~prohibited(profiles, decided)]
        if len(profiles) > 2 * PROFILES_KEPT:
            profiles = profiles[generator.permutation(len(profiles))]
            keep = np.arange(len(profiles)) < PROFILES_KEPT
            for column in profiles.T[order[:done]]:
                by_level = np.argsort(column, kind="stable")
                seen_before = np.arange(len(column)) - np.searchsorted(column[by_level], column[by_level])
                keep[by_level[seen_before < KEPT_FOR_EACH_LEVEL]] = True
            thinning *= len(profiles) / keep.sum()
            profiles = profiles[keep]
    return Allowed(profiles.astype(np.intp), len(profiles) * thinning)

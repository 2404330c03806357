"""Splits a design's tasks into versions that resemble one another."""

import numpy as np

from menusim.core.arrays import Bools, Floats, Ints
from menusim.core.running import Run
from menusim.design import rules
from menusim.design.criteria import information_matrices
from menusim.design.plan import Plan

# Versions trade tasks within groups of about this many tasks, which keeps the work linear in the design's size.
TASKS_IN_GROUP = 600
MOST_PASSES = 12


def even_split(similarity: Floats, size: int, questions: Ints) -> Ints:
    """An order of the tasks in which each run of `size` has a sum of features as near as it can to the others'.

    `similarity` holds the inner products of the tasks' features. No trade brings a version a question that it has.
    """
    count = len(similarity)
    version = np.arange(count) // size
    members = np.eye(count // size)[version]
    pull, has = similarity @ members, np.eye(count)[questions].T @ members
    own, everyone = np.diag(similarity), np.arange(count)
    for _ in range(MOST_PASSES):
        traded = False
        for task in range(count):
            home = version[task]
            change = pull[:, home] - pull[task, home] + pull[task, version] - pull[everyone, version]
            change += own + own[task] - 2 * similarity[task]
            change[(has[questions, home] > 0) | (has[questions[task], version] > 0)] = np.inf
            other = int(change.argmin())
            if change[other] < -1e-9:
                away, traded = version[other], True
                for moved, source, target in ((task, home, away), (other, away, home)):
                    version[moved] = target
                    pull[:, source] -= similarity[moved]
                    pull[:, target] += similarity[moved]
                    has[questions[moved], source] -= 1
                    has[questions[moved], target] += 1
        if not traded:
            break
    return np.argsort(version, kind="stable")


def groups_of_versions(versions: int, size: int) -> list[Ints]:
    """The tasks of each group that has more than one version."""
    groups = np.array_split(np.arange(versions * size).reshape(versions, size), -(-versions * size // TASKS_IN_GROUP))
    return [group.ravel() for group in groups if len(group) > 1]


def _similarity(features: Floats) -> Floats:
    centred = features.reshape(len(features), -1) - features.mean(axis=0).ravel()
    products = centred @ centred.T
    return np.asarray(products / max(np.diag(products).mean(), 1e-12))


def spread_constants(held: Bools, size: int) -> Bools:
    """The first stage's tasks, in an order that balances the constant attributes within each version too."""
    held = held.copy()
    for group in groups_of_versions(len(held) // size, size):
        held[group] = held[group[even_split(_similarity(held[group].astype(float)), size, np.arange(len(group)))]]
    return held


def split_into_versions(plan: Plan, levels: Ints, run: Run) -> Ints:
    """An order of the tasks that gives the versions like information, level counts and constant attributes."""
    order = np.arange(len(levels))
    coding, size = plan.coding, plan.spec.tasks
    for group in groups_of_versions(plan.spec.versions, size):
        run.progress(group[0] / len(levels), "Splitting into versions")
        tasks = coding.encode_tasks(levels[group]) / coding.scales
        mean = (plan.prior.mean * coding.scales)[None]
        spectrum, axes = np.linalg.eigh(information_matrices(tasks, mean)[0])
        spectrum = np.maximum(spectrum, 1e-6 * spectrum[-1] + 1e-12)
        white, white_mean = tasks @ axes / np.sqrt(spectrum), mean @ axes * np.sqrt(spectrum)
        shares = np.stack([information_matrices(task[None], white_mean)[0].astype(np.float32) for task in white])
        counts = (levels[group][..., None] == np.arange(coding.level_counts.max())).sum(axis=1)
        similarity = _similarity(shares) + _similarity(counts.astype(float)) / 2
        if plan.spec.constant_attributes:
            similarity += _similarity(rules.constant(levels[group]).astype(float))
        questions = rules.question_ids(levels[group], not plan.constant_levels_matter)
        order[group] = group[even_split(similarity.astype(float), size, questions)]
    return order

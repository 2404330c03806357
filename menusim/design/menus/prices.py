"""Makes a price design for a menu.

Each item's levels are dealt out evenly within each block of tasks, which is a version unless versions are tiny. In the
joint tasks the deal leans low or high for the whole menu or for each section. Trades among the other tasks then remove
every association between two items but the one that the joint tasks are there to make.
"""

from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from menusim.core.arrays import Bools, Floats, Ints
from menusim.core.running import Run
from menusim.design.designs import MenuDesign, Questionnaire, with_holdouts
from menusim.design.menus.bundles import saving_signs
from menusim.design.menus.dealing import deal_features, holdout_features
from menusim.design.menus.plan import MenuPlan
from menusim.design.menus.swaps import PriceCells, trade

FEWEST_TASKS_IN_BLOCK = 4
# In standard deviations of the deal. At this strength about three in four prices follow a joint move to its extreme.
JOINT_STRENGTH = 1.3
MOST_SWEEPS = 200
FEWEST_SWEEPS = 3
# Pairs of prices looked at, which is a few seconds.
SWEEP_WORK = 8e8
TASKS_IN_CHUNK = 1000


def design_prices(plan: MenuPlan, run: Run) -> MenuDesign:
    spec, generator = plan.spec, np.random.default_rng(plan.spec.seed)
    run.progress(0.0, "Dealing prices")
    sizes = (spec.tasks * count for count in range(1, spec.versions + 1) if spec.versions % count == 0)
    size = next((size for size in sizes if size >= FEWEST_TASKS_IN_BLOCK), plan.task_count)
    leans = _leans(plan, generator)
    joint = leans[:, 0] != 0
    # The items of a ladder, and a bundle and its parts, start at equal ranks, which keeps their order.
    signs = saving_signs(plan.menu)[: None if spec.bundles_save else 0]
    linked = plan.cheaper.copy()
    linked[signs.argmin(axis=1)] |= signs > 0
    groups = connected_components(linked, directed=False)[1]
    leaders = np.unique(groups, return_index=True)[1]
    scores = generator.standard_normal((plan.task_count, len(leaders))) + JOINT_STRENGTH * leans[:, leaders]
    levels = (_even_fractions(scores, size, generator)[:, groups] * plan.level_counts).astype(np.intp)
    grid = _grid(plan, _with_savings(plan, levels), _shown(plan, size, generator), joint, groups, signs)
    _balance(plan, grid, np.flatnonzero(~joint), size, generator, run.part(0, share := 0.5 if spec.features else 1))

    items = np.arange(len(plan.menu))
    prices = np.where(grid.shown, plan.prices[items, grid.levels], np.nan)
    prices = prices[generator.permuted(np.arange(len(prices)).reshape(spec.versions, -1), axis=1).ravel()]
    holdouts = plan.with_savings(plan.holdout_prices)
    questionnaire = Questionnaire.regular(spec.versions, spec.tasks, len(holdouts))
    features = None
    if spec.features:
        dealt = deal_features(plan.features, prices, spec.versions, generator, run.part(share, 1))
        features = with_holdouts(dealt, holdout_features(plan.features, holdouts), spec.versions)
    return MenuDesign(spec, plan.menu, questionnaire, with_holdouts(prices, holdouts, spec.versions), features)


def _with_savings(plan: MenuPlan, levels: Ints) -> Ints:
    prices = plan.with_savings(plan.prices[np.arange(len(plan.menu)), levels])
    return np.asarray((plan.prices < prices[..., None]).sum(axis=2))


def _leans(plan: MenuPlan, generator: np.random.Generator) -> Floats:
    """[task, item]: -1 or 1 in the joint tasks, which are spread evenly and come in opposite pairs."""
    pairs, sections = int(plan.spec.joint_share * plan.task_count / 2), len(plan.menu.sections)
    by_section = generator.choice([-1.0, 1.0], (pairs, sections))
    by_section[::2] = by_section[::2, :1]
    leans = np.zeros((plan.task_count, len(plan.menu)))
    tasks = np.linspace(0, plan.task_count, 2 * pairs, endpoint=False).astype(np.intp)
    leans[tasks] = np.stack([by_section, -by_section], axis=1).reshape(-1, sections)[:, plan.menu.section_index]
    return leans


def _even_fractions(scores: Floats, size: int, generator: np.random.Generator) -> Floats:
    """[task, column] from 0 to 1, in the order of a block's scores, and evenly spaced in each block and overall."""
    blocks, columns = len(scores) // size, scores.shape[1]
    ranks = scores.reshape(blocks, size, columns).argsort(axis=1).argsort(axis=1)
    offsets = generator.random((blocks, 1, columns)).argsort(axis=0) + generator.uniform(0.01, 0.99, columns)
    return np.asarray(((ranks + offsets / blocks) / size).reshape(scores.shape))


def _shown(plan: MenuPlan, size: int, generator: np.random.Generator) -> Bools:
    shown = np.ones((plan.task_count, len(plan.menu)), dtype=bool)
    for items, share in plan.availability:
        shown[:, items] &= _even_fractions(generator.random((plan.task_count, 1)), size, generator) < share
    shown = plan.menu.on_offer(np.where(shown, 0.0, np.nan))
    lineages = [each for each in map(plan.menu.lineage, range(len(plan.menu))) if not plan.menu.required[each[-1]]]
    for task in np.flatnonzero(~shown.any(axis=1)):
        shown[task, lineages[generator.integers(len(lineages))]] = True
    return shown


def _grid(plan: MenuPlan, levels: Ints, shown: Bools, joint: Bools, groups: Ints, signs: Ints) -> PriceCells:
    counts = plan.level_counts
    first_cells = np.cumsum(counts + 1) - (counts + 1)
    cells = first_cells + np.where(shown, levels, counts)
    owner = np.repeat(np.arange(len(counts)), counts + 1)
    level = np.arange(len(owner)) - first_cells[owner]
    is_price = level < counts[owner]
    spread = np.sqrt(np.maximum(counts**2 - 1, 1) / 12)
    score = is_price * (level - (counts[owner] - 1) / 2) / spread[owner]

    # With unrelated prices, two items' cells would share evenly the tasks in which each is shown or left out.
    states = np.hstack([~shown, shown]).astype(np.float32)
    state, share = owner + len(counts) * is_price, np.where(is_price, 1 / counts[owner], 1).astype(np.float32)
    target = (states.T @ states)[np.ix_(state, state)] * np.outer(share, share)
    own_counts = target.diagonal() / share
    correlation = _intended_correlation(plan, score[cells[joint]], groups).astype(np.float32)
    target *= 1 + correlation[np.ix_(owner, owner)] * np.outer(score, score).astype(np.float32)
    np.fill_diagonal(target, own_counts)
    excess = -target
    for start in range(0, len(cells), TASKS_IN_CHUNK):
        chunk = cells[start : start + TASKS_IN_CHUNK]
        marks = np.zeros((len(chunk), len(owner)), dtype=np.float32)
        np.put_along_axis(marks, chunk, 1, axis=1)
        excess += marks.T @ marks
    order = plan.cheaper.T.astype(np.int8) - plan.cheaper
    arrays: list[Any] = [levels, cells.astype(np.uint32), shown, first_cells, excess, plan.prices, order]
    return PriceCells._make(np.ascontiguousarray(each) for each in [*arrays, order.any(axis=1), signs])


def _intended_correlation(plan: MenuPlan, joint_scores: Floats, groups: Ints) -> Floats:
    """[item, item]: what the joint tasks add on average, within sections and between them."""
    products, result = joint_scores.T @ joint_scores / plan.task_count, np.zeros((len(groups), len(groups)))
    same_section = np.equal.outer(plan.menu.section_index, plan.menu.section_index)
    free = np.not_equal.outer(groups, groups) & np.outer(plan.level_counts > 1, plan.level_counts > 1)
    for pairs in (same_section, ~same_section):
        result[pairs] = products[pairs & free].mean() if (pairs & free).any() else 0.0
    return result


def _balance(plan: MenuPlan, grid: PriceCells, free: Ints, size: int, generator: np.random.Generator, run: Run) -> None:
    sweeps = min(max(int(SWEEP_WORK / (len(free) * len(plan.menu) ** 2)), FEWEST_SWEEPS), MOST_SWEEPS)
    blocks = free // size
    first, after = np.searchsorted(blocks, blocks), np.searchsorted(blocks, blocks + 1)
    varying = np.flatnonzero(plan.level_counts > 1).tolist()
    for sweep in range(sweeps):
        for done, item in enumerate(varying):
            run.progress((sweep + done / len(varying)) / sweeps, "Making prices independent")
            partners = first + (generator.random(len(free)) * (after - first)).astype(np.intp)
            trade(grid, item, np.column_stack([free, free[partners]]))

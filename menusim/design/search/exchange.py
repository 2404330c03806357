"""The search's inner loop: try changes to one task at a time, at many prior points at once.

The inverse of the information matrix is kept for each prior point. A visit takes one task out of it, so that a
candidate with differences D from its last alternative is worth log det(I + W D inverse D'), where W is the covariance
of its choice. That is a matrix of the task's size, and a move changes only a few of D's entries.

A cell is one level of a main effect or one pair of levels of an interaction. Under dummy coding, which changes the
criterion by a constant only, each cell fills at most one column.
"""

import math
from typing import NamedTuple

from menusim.core.arrays import Bools, Floats, Ints
from menusim.kernels.compile import helper
from menusim.kernels.functions import exp, log, maximum, minimum
from menusim.kernels.lanes import Lanes, load, spread, store, total
from menusim.kernels.normals import uniform
from menusim.kernels.uncounted import uncounted_kernel

# The kinds of move: give a concept another level, swap two concepts' levels, or make an attribute constant.
SHIFT, SWAP, HOLD = range(3)
# The columns of `Space.moves`, `Space.terms`, `Space.bans` and `Workspace.changes`.
KIND, ATTRIBUTE, CONCEPT, ARGUMENT = range(4)
FIRST_CELL, ONE, ONE_STRIDE, OTHER, OTHER_STRIDE = range(5)
BANNED_ATTRIBUTE, BANNED_LEVELS = range(2)
ROW, COLUMN = range(2)
# The copies of a task: where a walk stands, the step that it tries, and the best that it has met. Forms are not kept
# for the best, and their third copy is scratch space.
CURRENT, TRIAL, BEST = range(3)
SCRATCH = 2
# What elimination finds for each row.
SHRINKAGE, MEAN_SHIFT, ODDS = range(3)
# A numeric level has a quota of showings beside another level, and one of showings in any task.
COMPARED, SHOWN = range(2)
# A step draws a uniform number in each lane, and each has one use. The first three choose its moves.
MOVE_COUNT, ACCEPT_STEP, ACCEPT_FAULT, ACCEPT_PROPOSAL = range(3, 7)
FREED_ATTRIBUTE, FREED_LEVEL, FREED_STRIDE = range(8, 11)
ADD, REMOVE, LOOK = 1.0, -1.0, 0.0
EVERY_ATTRIBUTE = -1  # as a bit for each

# A step makes a second and a third move with these chances, which lets it cross a single move's loss.
SECOND_MOVE_CHANCE, THIRD_MOVE_CHANCE = 0.5, 0.15
# A task that breaks rules may break one more with this chance, to get out of a dead end.
EXTRA_FAULT_CHANCE = 0.03
# A loss of this many times the heat is refused without an exponential.
HOPELESS_LOSS = 10
EMPTY_CELL, NONE_CELL = range(2)
UTILITY_LIMIT = 20.0
SMALLEST_PIVOT = 1e-5
# Rounding must not pass for an improvement, or coordinate exchange would never end.
SMALLEST_GAIN = 1e-5
FAULT_COST = 1e4


class Space(NamedTuple):
    """The model, and the rules that a task must keep."""

    level_counts: Ints
    terms: Ints  # [term, (first cell, attribute, its stride, other attribute, its stride)]
    columns: Ints  # [cell]
    values: Floats  # [cell]
    moves: Ints  # [move, (kind, attribute, concept, shift or other concept)]
    bans: Ints  # [prohibition, condition, (attribute, bits of its levels)]
    ranks: Floats  # [attribute, level]: all equal when dominance is allowed
    salts: Ints  # [attribute, level]: random numbers that add up to a profile's key
    numeric: Ints  # attributes with a quota for each level
    least_constants: int
    most_constants: int
    keys_skip_constants: bool


class DraftTasks(NamedTuple):
    levels: Ints  # [task, concept, attribute]
    held: Bools  # [task, attribute]: constant by the first stage's choice
    keys: Ints  # [task]: equal for tasks that ask the same question
    faults: Ints  # [task]: rules broken
    taken: Ints  # keys of other tasks that must not be repeated
    scope: int  # keys are distinct within each run of this many tasks
    quotas: Floats  # [quota, attribute, level]


class Points(NamedTuple):
    """Prior points in tiles of lanes. Each sweep takes the next set, so that the search cannot overfit one."""

    utilities: Floats  # [set, tile, column, lane]
    weights: Floats  # [tile, lane]
    scout_weights: Floats  # [tile, lane]: for a walk, which uses the first tiles only
    start: Floats  # [tile, column, column]: the inverse before any task


class Pace(NamedTuple):
    steps: int  # random moves in a walk. With 0 it tries each move once, which is coordinate exchange
    walk_heat: float
    heat: float  # at which a walk's proposal is accepted
    bonus: float = 2.0  # for each unit of a quota that is met


class Workspace(NamedTuple):
    inverse: Floats  # [tile, column, column, lane]: the lower half, so that rounding cannot break its symmetry
    products: Floats  # [tile, row, column, lane]: D inverse
    forms: Floats  # [tile, (current, trial, scratch), row, row + 1, lane]: D inverse D' (lower half), then utility
    factors: Floats  # [row, (shrinkage, mean shift, odds), lane]
    changes: Ints  # [change, (row, column)]: entries of D
    amounts: Floats  # [change]
    levels: Ints  # [(current, trial, best), concept, attribute]
    wanted: Floats  # [quota, attribute, level]: what is left of the quotas
    dice: Floats  # [lane]
    stream: Ints


@helper
def _is_constant(levels: Ints, attribute: int) -> bool:
    differences = 0
    for concept in range(1, len(levels)):
        differences += levels[concept, attribute] != levels[0, attribute]
    return differences == 0


@helper
def _move(space: Space, levels: Ints, held: Bools, move: int, dice: Floats) -> int:
    """Makes one move on a task's levels, and returns a bit for each attribute that it changed."""
    kind, attribute = space.moves[move, KIND], space.moves[move, ATTRIBUTE]
    concept, other = space.moves[move, CONCEPT], space.moves[move, ARGUMENT]
    count, touched = space.level_counts[attribute], 1 << attribute
    if kind == SWAP:
        levels[concept, attribute], levels[other, attribute] = levels[other, attribute], levels[concept, attribute]
        return int(touched)
    level = levels[concept, attribute] + other
    level -= count if level >= count else 0
    if kind == HOLD and not _is_constant(levels, attribute):
        # A constant attribute starts to vary in its place.
        for step in range(len(held)):
            freed = (int(dice[FREED_ATTRIBUTE] * len(held)) + step) % len(held)
            if _is_constant(levels, freed):
                size = space.level_counts[freed]
                start, stride = int(dice[FREED_LEVEL] * size), 1 + int(dice[FREED_STRIDE] * (size - 1))
                for each in range(len(levels)):
                    levels[each, freed] = (start + each * stride) % size
                touched |= 1 << freed
                break
    levels[concept, attribute] = level
    if kind == HOLD or held[attribute]:
        for each in range(len(levels)):
            levels[each, attribute] = level
    return int(touched)


@helper
def _faults(space: Space, tasks: DraftTasks, task: int, levels: Ints) -> tuple[int, int]:
    """The number of rules that these levels would break as the task, and their key."""
    concepts, attributes = levels.shape
    faults = constants = skipped = key = 0
    for attribute in range(attributes):
        if _is_constant(levels, attribute):
            constants += 1
            skipped += space.salts[attribute, levels[0, attribute]] * space.keys_skip_constants
    faults += max(space.least_constants - constants, constants - space.most_constants, 0)
    for concept in range(concepts):
        for ban in range(len(space.bans)):
            hit = 1
            for condition in range(space.bans.shape[1]):
                level = levels[concept, space.bans[ban, condition, BANNED_ATTRIBUTE]]
                hit &= space.bans[ban, condition, BANNED_LEVELS] >> level
            faults += hit
        for other in range(concept):
            better = worse = 1
            for attribute in range(attributes):
                own, theirs = levels[concept, attribute], levels[other, attribute]
                gap = space.ranks[attribute, own] - space.ranks[attribute, theirs]
                better &= (own == theirs) | (gap > 0)
                worse &= (own == theirs) | (gap < 0)
            faults += better | worse
        profile = -skipped
        for attribute in range(attributes):
            profile += space.salts[attribute, levels[concept, attribute]]
        # A sum ignores the order of the concepts, and the scrambling keeps their levels from mixing in it.
        key += profile * (profile ^ (profile >> 29))
    first = task - task % tasks.scope
    for other in range(first, first + tasks.scope):
        faults += (tasks.keys[other] == key) & (other != task)
    for other in range(len(tasks.taken)):
        faults += tasks.taken[other] == key
    return faults, key


@helper
def _quota_met(space: Space, levels: Ints, wanted: Floats, used: float) -> float:
    """How much of what is wanted these levels supply. `used` is taken off the wanted count for each."""
    met = 0.0
    for position in range(len(space.numeric)):
        attribute = space.numeric[position]
        for quota in range(SHOWN if _is_constant(levels, attribute) else COMPARED, len(wanted)):
            for concept in range(len(levels)):
                level, earlier = levels[concept, attribute], 0
                for other in range(concept):
                    earlier += levels[other, attribute] == level
                met += min(max(wanted[quota, attribute, level] - earlier, 0.0), 1.0)
                wanted[quota, attribute, level] -= used
    return met


@helper
def _cell(terms: Ints, term: int, levels: Ints, concept: int) -> int:
    """The cell of a term that a concept has. The none option follows the concepts, and has none."""
    if concept == len(levels):
        return EMPTY_CELL
    first, second = levels[concept, terms[term, ONE]], levels[concept, terms[term, OTHER]]
    return int(terms[term, FIRST_CELL] + first * terms[term, ONE_STRIDE] + second * terms[term, OTHER_STRIDE])


@helper
def _list_change(space: Space, work: Workspace, size: int, row: int, cell: int, count: int) -> int:
    """Lists `count` more of a cell in a row of D, and returns the length of the list."""
    work.changes[size, ROW], work.changes[size, COLUMN] = row, space.columns[cell]
    work.amounts[size] = count * space.values[cell]
    return size + int(work.amounts[size] != 0)


@helper
def _list_changes(space: Space, work: Workspace, old: Ints, new: Ints, touched: int) -> int:
    """Lists how D changes from the old levels to the new. If every bit of `touched` is set, it lists all of D."""
    size, fresh, terms, rows = 0, touched == EVERY_ATTRIBUTE, space.terms, work.forms.shape[2]
    for term in range(len(terms)):
        if (touched >> terms[term, ONE] | touched >> terms[term, OTHER]) & 1:
            base_in, base_out = _cell(terms, term, new, rows), EMPTY_CELL if fresh else _cell(terms, term, old, rows)
            for row in range(rows):
                cell_in, cell_out = _cell(terms, term, new, row), EMPTY_CELL if fresh else _cell(terms, term, old, row)
                # Two cells enter the row's difference and two leave it. Equal ones cancel or add up.
                up, other_up, down, other_down = cell_in, base_out, cell_out, base_in
                if up == other_down or other_up == down:
                    down, other_down = other_down, down
                first, second = int(up != down), int(other_up != other_down)
                if up == other_up and down == other_down:
                    first, second = 2 * first, 0
                size = _list_change(space, work, _list_change(space, work, size, row, up, first), row, down, -first)
                size = _list_change(
                    space, work, _list_change(space, work, size, row, other_up, second), row, other_down, -second
                )
    for row in range(rows if fresh and rows == len(new) else 0):
        size = _list_change(space, work, size, row, NONE_CELL, -1)
    return size


@helper
def _add(value: Lanes, forms: Floats, tile: int, part: int, row: int, other: int) -> None:
    store(load(forms, tile, part, row, other) + value, forms, tile, part, row, other)


@helper
def _copy_forms(forms: Floats, tile: int, source: int, target: int) -> None:
    rows = forms.shape[2]
    for row in range(rows):
        for other in range(row + 1):
            store(load(forms, tile, source, row, other), forms, tile, target, row, other)
        store(load(forms, tile, source, row, rows), forms, tile, target, row, rows)


@helper
def _inverse(work: Workspace, tile: int, column: int, other: int) -> Lanes:
    return load(work.inverse, tile, max(column, other), min(column, other))


@helper
def _update_products(work: Workspace, tile: int, size: int) -> None:
    """Brings D inverse up to date with the listed changes."""
    for change in range(size):
        row, column, value = work.changes[change, ROW], work.changes[change, COLUMN], work.amounts[change]
        for other in range(work.inverse.shape[1]):
            moved = load(work.products, tile, row, other) + value * _inverse(work, tile, column, other)
            store(moved, work.products, tile, row, other)


@helper
def _try_changes(utilities: Floats, work: Workspace, tile: int, size: int, fresh: bool) -> None:
    """Fills the trial forms. A fresh task starts from nothing, and its products come first."""
    forms, changes, rows = work.forms, work.changes, work.forms.shape[2]
    if fresh:
        for row in range(rows):
            for other in range(rows + 1):
                store(spread(0.0), forms, tile, CURRENT, row, other)
            for other in range(work.inverse.shape[1]):
                store(spread(0.0), work.products, tile, row, other)
        _update_products(work, tile, size)
    _copy_forms(forms, tile, CURRENT, TRIAL)
    for change in range(size):
        row, column, value = changes[change, ROW], changes[change, COLUMN], work.amounts[change]
        _add(value * load(utilities, tile, column), forms, tile, TRIAL, row, rows)
        for other in range(row + 1 if fresh else rows):
            twice = 2 * value if other == row and not fresh else value
            _add(twice * load(work.products, tile, other, column), forms, tile, TRIAL, max(row, other), min(row, other))
        for earlier in range(0 if fresh else change + 1):
            other = changes[earlier, ROW]
            both = value * work.amounts[earlier] * (2 if other == row and earlier != change else 1)
            entry = _inverse(work, tile, column, changes[earlier, COLUMN])
            _add(both * entry, forms, tile, TRIAL, max(row, other), min(row, other))


@helper
def _eliminate(work: Workspace, tile: int, sign: float) -> Lanes:
    """The factor by which adding the trial task (or, with REMOVE, removing it) multiplies the determinant.

    The choice's covariance is built one alternative at a time, as in Welford's running variance, so the task is a sum
    of rank-one updates. Their coefficients go to `factors`, and their cross terms stay in the scratch forms.
    """
    forms, factors, rows = work.forms, work.factors, work.forms.shape[2]
    _copy_forms(forms, tile, TRIAL, SCRATCH)
    everything = spread(1.0)
    for row in range(rows):
        odds = exp(minimum(maximum(load(forms, tile, SCRATCH, row, rows), -UTILITY_LIMIT), UTILITY_LIMIT))
        store(odds, factors, row, ODDS)
        everything += odds
    so_far, ratio, scale = spread(1.0), spread(1.0), sign / everything
    for row in range(rows):
        odds, own = load(factors, row, ODDS), load(forms, tile, SCRATCH, row, row)
        share = odds / (so_far + odds)
        weight = share * so_far * scale
        so_far += odds
        pivot = maximum(1.0 + weight * own, SMALLEST_PIVOT)
        ratio *= pivot
        reciprocal = 1.0 / pivot
        shrink, shift = weight * reciprocal, share * reciprocal
        store(shrink, factors, row, SHRINKAGE)
        store(shift, factors, row, MEAN_SHIFT)
        for later in range(row + 1, rows):
            cross = load(forms, tile, SCRATCH, later, row)
            for other in range(row + 1, later + 1):
                other_cross = load(forms, tile, SCRATCH, other, row)
                step = shift * (share * own - cross - other_cross) - shrink * cross * other_cross
                _add(step, forms, tile, SCRATCH, later, other)
    return ratio


@helper
def _absorb(work: Workspace, tile: int) -> None:
    """Applies the updates that `_eliminate` found to the inverse. This spends the products."""
    rows, columns = work.products.shape[1], work.products.shape[2]
    for row in range(rows):
        shrink, shift = load(work.factors, row, SHRINKAGE), load(work.factors, row, MEAN_SHIFT)
        for column in range(columns):
            product = load(work.products, tile, row, column)
            scaled = shrink * product
            for other in range(column + 1):
                entry = load(work.inverse, tile, column, other) - scaled * load(work.products, tile, row, other)
                store(entry, work.inverse, tile, column, other)
            for later in range(row + 1, rows):
                step = scaled * load(work.forms, tile, SCRATCH, later, row) + shift * product
                store(load(work.products, tile, later, column) - step, work.products, tile, later, column)


@uncounted_kernel
def _enter(space: Space, utilities: Floats, weights: Floats, work: Workspace, levels: Ints, sign: float) -> float:
    """Adds a task to the inverse (ADD), takes it out (REMOVE) or makes it the current one (LOOK). Returns its worth."""
    size = _list_changes(space, work, levels, levels, EVERY_ATTRIBUTE)
    worth = 0.0
    for tile in range(len(weights)):
        _try_changes(utilities, work, tile, size, True)
        worth += total(load(weights, tile) * log(_eliminate(work, tile, sign or ADD)))
        if sign:
            _absorb(work, tile)
        else:
            _copy_forms(work.forms, tile, TRIAL, CURRENT)
    _quota_met(space, levels, work.wanted, sign)
    return worth


@uncounted_kernel
def restart(space: Space, tasks: DraftTasks, points: Points, work: Workspace, point_set: int) -> float:
    """Builds the inverse afresh, which also clears rounding errors. Returns the criterion, up to a constant."""
    for tile in range(len(points.weights)):
        for column in range(work.inverse.shape[1]):
            for other in range(column + 1):
                store(spread(points.start[tile, column, other]), work.inverse, tile, column, other)
    for quota in range(len(work.wanted)):
        for attribute in range(work.wanted.shape[1]):
            for level in range(work.wanted.shape[2]):
                work.wanted[quota, attribute, level] = tasks.quotas[quota, attribute, level]
    value = 0.0
    for task in range(len(tasks.levels)):
        value += _enter(space, points.utilities[point_set], points.weights, work, tasks.levels[task], ADD)
    return value


@uncounted_kernel
def check_tasks(space: Space, tasks: DraftTasks) -> None:
    """Brings the keys and faults up to date. Of two equal tasks, at least the later is at fault."""
    for task in range(len(tasks.levels)):
        tasks.faults[task], tasks.keys[task] = _faults(space, tasks, task, tasks.levels[task])


@helper
def _copy_levels(source: Ints, target: Ints) -> None:
    for concept in range(len(source)):
        for attribute in range(source.shape[1]):
            target[concept, attribute] = source[concept, attribute]


@helper
def _is_accepted(rise: float, heat: float, chance: float) -> bool:
    """The Metropolis rule."""
    return rise > SMALLEST_GAIN or (rise > -HOPELESS_LOSS * heat and chance < math.exp(rise / heat))


@uncounted_kernel
def _walk(
    space: Space, tasks: DraftTasks, task: int, utilities: Floats, weights: Floats, work: Workspace, pace: Pace
) -> float:
    """Wanders from the removed task by the Metropolis rule. Leaves the best other task that it met as BEST.

    Returns that task's gain. While a task breaks rules, it takes nearly any move that does not break more of them.
    """
    levels, trial, best, dice = work.levels[CURRENT], work.levels[TRIAL], work.levels[BEST], work.dice
    _copy_levels(tasks.levels[task], levels)
    _copy_levels(levels, best)
    worth = _enter(space, utilities, weights, work, levels, LOOK)
    first_met = _quota_met(space, levels, work.wanted, LOOK)
    score = first_score = worth + pace.bonus * first_met
    faults, first_key = _faults(space, tasks, task, levels)
    tasks.faults[task], tasks.keys[task], best_gain = faults, first_key, -math.inf
    for step in range(pace.steps or len(space.moves)):
        store(uniform(work.stream), dice)
        _copy_levels(levels, trial)
        touched = 0
        moves = 1 + (dice[MOVE_COUNT] < SECOND_MOVE_CHANCE) + (dice[MOVE_COUNT] < THIRD_MOVE_CHANCE)
        for part in range(moves if pace.steps else 1):
            move = int(dice[part] * len(space.moves)) if pace.steps else step
            touched |= _move(space, trial, tasks.held[task], move, dice)
        size = _list_changes(space, work, levels, trial, touched)
        trial_worth = 0.0 if size else worth
        for tile in range(len(weights) if size else 0):
            _try_changes(utilities, work, tile, size, False)
            trial_worth += total(load(weights, tile) * log(_eliminate(work, tile, ADD)))
        met = _quota_met(space, trial, work.wanted, LOOK)
        trial_score = trial_worth + pace.bonus * met
        if not (faults or _is_accepted(trial_score - score, pace.walk_heat, dice[ACCEPT_STEP])):
            continue
        trial_faults, key = _faults(space, tasks, task, trial)
        if trial_faults > faults + (faults > 0 and dice[ACCEPT_FAULT] < EXTRA_FAULT_CHANCE):
            continue
        worth, score, faults = trial_worth, trial_score, trial_faults
        _copy_levels(trial, levels)
        for tile in range(len(weights) if size else 0):
            _update_products(work, tile, size)
            _copy_forms(work.forms, tile, TRIAL, CURRENT)
        gain = score - first_score + FAULT_COST * (tasks.faults[task] - faults)
        if (key != first_key or met > first_met) and gain > best_gain:
            best_gain = gain
            _copy_levels(levels, best)
    return best_gain


@uncounted_kernel
def visit(space: Space, tasks: DraftTasks, points: Points, work: Workspace, first: int, last: int, pace: Pace) -> int:
    """Makes visits `first` to `last`, going round the tasks, and returns how many raised the criterion.

    A walk on a few points proposes a task, and all the points judge it.
    """
    improvements, proposal, scouts = 0, work.levels[BEST], points.scout_weights
    for number in range(first, last):
        task, point_set = number % len(tasks.levels), number // len(tasks.levels) % len(points.utilities)
        if task == 0:
            restart(space, tasks, points, work, point_set)
        utilities, levels = points.utilities[point_set], tasks.levels[task]
        lost = _enter(space, utilities, points.weights, work, levels, REMOVE)
        gain = _walk(space, tasks, task, utilities, scouts, work, pace)
        if len(scouts) < len(points.weights) and abs(gain) < FAULT_COST / 2:
            met = _quota_met(space, proposal, work.wanted, LOOK) - _quota_met(space, levels, work.wanted, LOOK)
            gain = lost + _enter(space, utilities, points.weights, work, proposal, LOOK) + pace.bonus * met
        if gain > SMALLEST_GAIN + pace.heat * math.log(work.dice[ACCEPT_PROPOSAL]):
            improvements += gain > SMALLEST_GAIN
            _copy_levels(proposal, levels)
            tasks.faults[task], tasks.keys[task] = _faults(space, tasks, task, levels)
        _enter(space, utilities, points.weights, work, levels, ADD)
    return improvements

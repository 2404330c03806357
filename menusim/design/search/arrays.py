"""Lays a plan out in the arrays that the exchange kernels read."""

from functools import cached_property, reduce
from itertools import combinations

import numpy as np

from menusim.core.arrays import Floats, Ints
from menusim.design.parameters import basis_profiles, coding_of, parameters_giving
from menusim.design.plan import Plan
from menusim.design.quadrature import matched_normals
from menusim.design.search.exchange import HOLD, SHIFT, SWAP, DraftTasks, Points, Space, Workspace, check_tasks
from menusim.kernels.lanes import WIDTH, aligned_zeros, tiled
from menusim.kernels.normals import new_stream
from menusim.study.attributes import Coded, Coding

# Information that every column starts with, so that a design can pass through singular states.
RIDGE = 1e-3
# The panel criterion inverts the respondents' covariance, so no utility is taken to be quite the same for all.
LEAST_RESPONDENT_SD = 0.05


def _dummy_coded(attribute: Coded) -> Coded:
    """The same model with at most one feature for each level, none of them larger than 1."""
    table = np.array(attribute.table)
    table = table / attribute.scale if attribute.amounts else np.maximum(table, 0)
    return Coded(**attribute.model_dump() | {"table": table.tolist()})


class SearchArrays:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        coding = plan.coding
        pairs = [term.attributes for term in coding.terms if len(term.attributes) == 2]
        self._dummy = coding_of([_dummy_coded(each) for each in coding.attributes], pairs, coding.none_option)
        self.space = _space(plan, self._dummy)
        self.is_panel = plan.prior.respondent_sd is not None

    @cached_property
    def to_columns(self) -> Floats:
        """[column, parameter]: turns the plan's parameters into dummy-coded ones with the same choice probabilities."""
        coding = self.plan.coding
        return parameters_giving(self._dummy, coding.encode_profiles(basis_profiles(coding)) - coding.none_features)

    @cached_property
    def respondent_factor(self) -> Floats:
        """[column, parameter]: its product with its transpose is the covariance of respondents' utilities."""
        sd = self.plan.prior.respondent_sd
        floor = LEAST_RESPONDENT_SD / self.plan.coding.scales
        return np.asarray(self.to_columns * (floor if sd is None else np.maximum(sd, floor)))

    def samples(self, sets: int, count: int, generator: np.random.Generator) -> Floats:
        """[set, point, parameter]: the utilities of whoever answers, which in a panel vary around the prior's."""
        prior = self.plan.prior
        points = prior.samples(sets, count, generator)
        if prior.respondent_sd is None:
            return points
        tastes = matched_normals(sets, count, len(prior.mean), generator)
        return np.asarray(points + prior.respondent_sd * generator.permutation(tastes, axis=1))

    def points(self, scouts: Floats | None, judges: Floats, weights: Floats) -> Points:
        """Both are [set, point, parameter]. Without scouts, walks use the judges."""
        parts = [judges] if scouts is None else [scouts, judges]
        utilities = np.concatenate([np.stack([tiled(each @ self.to_columns.T) for each in part]) for part in parts], 1)
        judging = scouting = tiled(weights)
        if scouts is not None:
            scouting = tiled(np.full(scouts.shape[1], 1 / scouts.shape[1]))
            judging = np.vstack([0 * scouting, judging])
        if self.is_panel:
            # A second copy of each tile counts against the criterion.
            utilities = np.repeat(utilities, 2, axis=1)
            judging, scouting = (np.stack([each, -each], axis=1).reshape(-1, WIDTH) for each in (judging, scouting))
        return Points(utilities, judging, scouting, np.tile(np.eye(judges.shape[2]) / RIDGE, (len(judging), 1, 1)))

    def work(self, tiles: int, generator: np.random.Generator) -> Workspace:
        plan, columns, rows = self.plan, self.plan.coding.size, self.plan.rows
        most_changes = rows * (4 * len(plan.coding.terms) + 1) + 1
        return Workspace(
            inverse=aligned_zeros(tiles, columns, columns, WIDTH),
            products=aligned_zeros(tiles, rows, columns, WIDTH),
            forms=aligned_zeros(tiles, 3, rows, rows + 1, WIDTH),
            factors=aligned_zeros(rows, 3, WIDTH),
            changes=np.zeros((most_changes, 2), dtype=np.intp),
            amounts=aligned_zeros(most_changes),
            levels=np.zeros((3, plan.spec.concepts, len(plan.coding.attributes)), dtype=np.intp),
            wanted=np.zeros_like(self.quotas(0)),
            dice=aligned_zeros(WIDTH),
            stream=new_stream(generator),
        )

    def keys(self, levels: Ints) -> Ints:
        """[task]: equal for tasks that ask the same question."""
        keys, faults, taken = (np.zeros(size, dtype=np.intp) for size in (len(levels), len(levels), 0))
        held = np.zeros((len(levels), levels.shape[2]), dtype=bool)
        check_tasks(self.space, DraftTasks(levels, held, keys, faults, taken, 1, self.quotas(0)))
        return keys

    def quotas(self, tasks: int) -> Floats:
        """[quota, attribute, level]: how often each level of a numeric attribute should be compared in so many tasks.

        Where respondents see constant attributes, a second quota counts every showing.
        """
        spec, counts = self.plan.spec, self.plan.coding.level_counts
        shares = [1 - spec.constant_attributes / len(counts)]
        if spec.constant_attributes and not spec.hide_constants:
            shares.append(1.0)
        showings = np.outer(shares, spec.numeric_balance * tasks * spec.concepts / counts)
        return np.asarray(np.floor(showings + 0.5)[..., None] + np.zeros_like(self.plan.ranks))


def _space(plan: Plan, dummy: Coding) -> Space:
    spec, counts = plan.spec, plan.coding.level_counts
    terms, columns, values = [], [0, dummy.size - 1], [0.0, 1.0]
    for term, span in zip(dummy.terms, dummy.spans, strict=True):
        first, second = term.attributes[0], term.attributes[-1]
        is_pair = len(term.attributes) == 2
        terms.append([len(columns), first, counts[second] if is_pair else 1, second, is_pair])
        cells = reduce(np.kron, (dummy.attributes[at].level_table for at in term.attributes))
        columns += (span.start + np.abs(cells).argmax(axis=1)).tolist()
        values += cells.sum(axis=1).tolist()
    numeric = [index for index, each in enumerate(dummy.attributes) if each.amounts and spec.numeric_balance]
    return Space(
        level_counts=counts,
        terms=np.array(terms, dtype=np.intp),
        columns=np.array(columns),
        values=np.array(values, dtype=np.float32),
        moves=_moves(plan),
        bans=_bans(plan),
        ranks=plan.ranks * spec.avoid_dominance,
        salts=np.random.default_rng(0).integers(-(2**62), 2**62, plan.ranks.shape),
        numeric=np.array(numeric, dtype=np.intp),
        least_constants=spec.constant_attributes,
        most_constants=spec.constant_attributes if spec.exact_constants else len(counts),
        keys_skip_constants=not plan.constant_levels_matter,
    )


def _moves(plan: Plan) -> Ints:
    spec, moves = plan.spec, []
    for attribute, levels in enumerate(plan.coding.level_counts):
        moves += [(SHIFT, attribute, concept, by) for concept in range(spec.concepts) for by in range(1, levels)]
        moves += [(SWAP, attribute, *pair) for pair in combinations(range(spec.concepts), 2)] * (
            1 + (spec.concepts == 2)
        )
        if spec.constant_attributes and spec.constant_choice == "efficient":
            moves += [(HOLD, attribute, 0, by) for by in range(2)]
    return np.array(moves, dtype=np.intp)


def _bans(plan: Plan) -> Ints:
    # A condition that every level meets pads the shorter prohibitions.
    bans = np.tile([0, -1], (len(plan.prohibitions), max(map(len, plan.prohibitions), default=1), 1))
    for ban, prohibition in zip(bans, plan.prohibitions, strict=True):
        ban[: len(prohibition)] = [(a, sum(1 << level for level in set(each))) for a, each in prohibition.items()]
    return bans

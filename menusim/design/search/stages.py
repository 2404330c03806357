"""Finds the tasks that maximise the D criterion.

Annealing finds its heat with a pilot, runs many drafts, reheats copies of the best, and polishes the finalists on many
more prior points.
Coordinate exchange is the method of Kessels, Jones and Goos (2011): many random starts, on spherical-radial points.
"""

import math
import time
from collections.abc import Callable
from threading import Lock
from typing import NamedTuple

import numpy as np

from menusim.core.arrays import Bools, Ints
from menusim.core.running import Run
from menusim.design.quadrature import spherical_radial_size
from menusim.design.search.arrays import SearchArrays
from menusim.design.search.budget import FEWEST_SWEEPS, Budget
from menusim.design.search.drafts import Draft, PanelDraft
from menusim.design.search.exchange import Pace, Points
from menusim.kernels.lanes import WIDTH, tiles_for


class Stage(NamedTuple):
    name: str
    share: float  # of the budget
    first_heat: float
    last_heat: float
    tiles: int
    sweeps: int  # in a draft, where the budget allows
    copies: int = 1  # chains for each design that the stage takes over


STAGES = (
    Stage("Exploring", 0.4, 0.017, 0.004, 6, 300),
    Stage("Refining the best", 0.3, 0.013, 0.004, 8, 500, 2),
    Stage("Refining the best", 0.25, 0.012, 0.003, 12, 500, 4),
    Stage("Polishing", 0.05, 0.0, 0.0, 128, 100),
)
WALK_HEAT = 0.06
# The heats suit a task of this many comparisons times parameters. A move matters less in a larger one.
USUAL_TASK_SIZE = 11
# A pilot cools through these multiples of the heats until few enough visits improve the design.
WARMTHS = np.geomspace(12, 1, 12)
PILOT_HEAT = 0.01
PILOT_SHARE = 0.06
FEWEST_PILOT_VISITS, MOST_PILOT_VISITS = 100, 1500
IMPROVING_SHARE = 0.04
# Tasks whose constant attributes are fixed cannot take over each other's parts, so good designs lie further apart.
IMPROVING_SHARE_WHEN_HELD = 0.085

MOST_DRAFTS = 400
POINT_SETS = 32
COOLING_STEPS = 20
SECONDS_IN_SLICE = 0.05
SWEEPS_TO_CONVERGE = 6
MOST_EXCHANGE_SWEEPS = 30
REPAIR_TRIES = 3


class DesignSearch:
    def __init__(self, arrays: SearchArrays, generator: np.random.Generator, run: Run, deadline: float) -> None:
        self.arrays, self.generator, self.run, self.deadline = arrays, generator, run, deadline
        self.budget, self.size = Budget(arrays), arrays.plan.task_count
        self.rough = self._sampled_points(1, 1)
        self.exact = self._fixed_points(self.budget.tiles(STAGES[-1].tiles, 10 * FEWEST_SWEEPS))
        self.smallness = min(1.0, USUAL_TASK_SIZE / (arrays.plan.coding.size * arrays.plan.rows))
        self.cut_short = False
        self._done, self._stage, self._lock = 0.0, "Finding tasks that keep the rules", Lock()

    def best(self, held: Bools, taken: Ints, scope: int) -> Ints | None:
        """[task, concept, attribute], or nothing if no design keeps the rules."""

        def start(generator: np.random.Generator) -> Draft | None:
            draft = (PanelDraft if self.arrays.is_panel else Draft)(self.arrays, held, taken, scope, generator)
            return draft if draft.repair(self.rough, self._report) else None

        first = next(filter(None, map(start, self.generator.spawn(REPAIR_TRIES))), None)
        if first is None:
            return None

        def another(generator: np.random.Generator) -> Draft:
            return (None if self._is_late() else start(generator)) or first.fork(generator)

        method = self._anneal if self.arrays.plan.spec.search == "annealing" else self._exchange
        return self._ranked([*method(another), self._scored(first)])[0].tasks.levels

    def _anneal(self, start: Callable[[np.random.Generator], Draft]) -> list[Draft]:
        drafts = self.run.map(start, self._generators(STAGES[0]))
        warmth = self._warmth(drafts[0])
        drafts = self._cool(STAGES[0], drafts, warmth)
        for stage in STAGES[1:]:
            generators = enumerate(self._generators(stage))
            copies = [drafts[number // stage.copies % len(drafts)].fork(each) for number, each in generators]
            drafts = self._ranked(drafts + self._cool(stage, copies, warmth))
        return drafts

    def _warmth(self, pilot: Draft) -> float:
        """The multiple of the heats at which this problem's designs begin to set."""
        sweeps = self._sweeps(STAGES[0]._replace(share=PILOT_SHARE))
        visits = min(sweeps * self.size // len(WARMTHS), MOST_PILOT_VISITS)
        if visits < FEWEST_PILOT_VISITS:
            return 1.0
        wanted = IMPROVING_SHARE_WHEN_HELD if pilot.tasks.held.any() else IMPROVING_SHARE
        points = self._sampled_points(min(sweeps, POINT_SETS), self._tiles(STAGES[0]))
        work = pilot.begin(points)
        for warmth in WARMTHS:
            self._report()
            if (
                self._is_late()
                or pilot.advance(points, work, visits, self._pace(warmth * PILOT_HEAT)) < wanted * visits
            ):
                break
        return float(warmth)

    def _pace(self, heat: float) -> Pace:
        return Pace(self.budget.steps, WALK_HEAT * self.smallness**0.8, heat * self.smallness)

    def _generators(self, stage: Stage) -> list[np.random.Generator]:
        """One for each of the stage's drafts: an even number, so that two threads end together."""
        return self.generator.spawn(min(max(self._sweeps(stage) // stage.sweeps // 2 * 2, 2), MOST_DRAFTS))

    def _tiles(self, stage: Stage) -> int:
        return self.budget.tiles(stage.tiles, stage.tiles * FEWEST_SWEEPS // (2 if stage.first_heat else 12))

    def _sweeps(self, stage: Stage) -> int:
        return int(stage.share * self.budget.seconds / self.budget.sweep_seconds(self.budget.steps, self._tiles(stage)))

    def _cool(self, stage: Stage, drafts: list[Draft], warmth: float) -> list[Draft]:
        if self._is_late():
            return self._ranked(drafts)
        self._stage, sweeps, steps = stage.name, max(self._sweeps(stage) // len(drafts), 1), self.budget.steps
        points = self._sampled_points(min(sweeps, POINT_SETS if stage.first_heat else 4), self._tiles(stage))
        seconds = sweeps * self.budget.sweep_seconds(steps, self._tiles(stage))
        slices = min(max(COOLING_STEPS, int(seconds / SECONDS_IN_SLICE)), sweeps * self.size)
        if self.arrays.is_panel:
            slices = min(slices, sweeps * self.arrays.plan.spec.versions)

        def cool(draft: Draft) -> Draft:
            if self._is_late():
                return draft
            work = draft.begin(points)
            for heat in np.linspace(stage.first_heat, stage.last_heat, slices) * warmth:
                if self._is_late():
                    break
                draft.advance(points, work, math.ceil(sweeps * self.size / slices), self._pace(heat))
                self._report(stage.share / (slices * len(drafts)))
            return self._scored(draft)

        return self._ranked(self.run.map(cool, drafts))

    def _exchange(self, start: Callable[[np.random.Generator], Draft]) -> list[Draft]:
        self._stage = "Exchanging coordinates"
        wanted = tiles_for(1 + spherical_radial_size(self.arrays.plan.coding.size))
        points = self._fixed_points(self.budget.tiles(wanted, 20 * FEWEST_SWEEPS))
        tiles = len(points.weights)
        sweep = self.budget.sweep_seconds(len(self.arrays.space.moves), tiles, tiles)
        starts = min(max(int(self.budget.seconds / (SWEEPS_TO_CONVERGE * sweep)), 2), 10 * MOST_DRAFTS)

        def climb(generator: np.random.Generator) -> Draft:
            draft = start(generator)
            if not self._is_late():
                work = draft.begin(points)
                for _ in range(MOST_EXCHANGE_SWEEPS):
                    if self._is_late() or not draft.advance(points, work, self.size, Pace(0, 0.0, 0.0)):
                        break
                    self._report()
                draft.score = draft.value(points)
            self._report(1 / starts)
            return draft

        return [self._scored(draft) for draft in self._ranked(self.run.map(climb, self.generator.spawn(starts)))[:8]]

    def _sampled_points(self, sets: int, tiles: int) -> Points:
        """Walks get a tile of their own, which has the prior's mean and covariance by itself."""
        scouts = self.arrays.samples(sets, WIDTH, self.generator) if tiles > 1 else None
        judges = self.arrays.samples(sets, tiles * WIDTH, self.generator)
        return self.arrays.points(scouts, judges, np.full(tiles * WIDTH, 1 / (tiles * WIDTH)))

    def _fixed_points(self, tiles: int) -> Points:
        if self.arrays.is_panel:
            return self._sampled_points(1, tiles)
        points, weights = self.arrays.plan.prior.rule(tiles * WIDTH, self.generator)
        return self.arrays.points(None, points[None], weights)

    def _scored(self, draft: Draft) -> Draft:
        draft.score = draft.value(self.exact) if draft.keeps_rules else -math.inf
        return draft

    @staticmethod
    def _ranked(drafts: list[Draft]) -> list[Draft]:
        """Best first. Of drafts that have reached one design, one is kept."""
        distinct = {round(draft.score, 4) if math.isfinite(draft.score) else -math.inf: draft for draft in drafts}
        return [distinct[score] for score in sorted(distinct, reverse=True)]

    def _is_late(self) -> bool:
        self.cut_short |= time.monotonic() > self.deadline
        return self.cut_short

    def _report(self, more: float = 0.0) -> None:
        with self._lock:
            self._done += more
        self.run.progress(min(self._done, 1.0), self._stage)

"""How much searching a plan gets. Work is counted, not timed, so that a seed gives one design on any machine load."""

from dataclasses import dataclass

from menusim.design.search.arrays import SearchArrays
from menusim.kernels.lanes import WIDTH

# Modelled processor seconds at an effort of 1.
MOST_SECONDS = 30.0
# Small problems are solved long before that.
SWEEPS_FOR_EACH_PARAMETER_SQUARED = 400
FEWEST_SWEEPS = 24
FEWEST_STEPS = 16
MOST_BYTES = 24 * 2**20


@dataclass(frozen=True)
class Budget:
    arrays: SearchArrays

    @property
    def seconds(self) -> float:
        plan = self.arrays.plan
        enough = SWEEPS_FOR_EACH_PARAMETER_SQUARED * plan.coding.size**2 * self.sweep_seconds(self._most_steps, 8)
        return min(plan.spec.effort * min(MOST_SECONDS, enough), plan.spec.time_limit)

    @property
    def _most_steps(self) -> int:
        return max(2 * len(self.arrays.space.moves), FEWEST_STEPS)

    @property
    def _copies(self) -> int:
        return 2 if self.arrays.is_panel else 1

    def sweep_seconds(self, steps: int, tiles: int, walking_tiles: int = 1) -> float:
        """To visit every task once. The constants are nanoseconds on a processor with AVX-512."""
        plan = self.arrays.plan
        rows, columns, terms = plan.rows, plan.coding.size, len(plan.coding.terms)
        rules = plan.spec.concepts * (self.arrays.space.bans.size / 8 + 2 * len(plan.coding.attributes))
        step = 90 + rules + 2 * terms + self._copies * walking_tiles * (25 + 25 * rows**2 + rows * columns)
        update = rows * columns * (2.5 * columns + 10 * terms) + 20 * rows**2 * terms
        return 1e-9 * plan.task_count * (steps * step + self._copies * tiles * update)

    @property
    def steps(self) -> int:
        """The length of a walk: two tries for each move, unless that leaves too few sweeps."""
        affordable = self.seconds / (2 * FEWEST_SWEEPS * self.sweep_seconds(1, 0))
        return max(min(self._most_steps, int(affordable)), FEWEST_STEPS)

    def tiles(self, wanted: int, sweeps: int) -> int:
        """As many of the wanted tiles of prior points as fit in memory, and let so many sweeps fit in the budget."""
        plan = self.arrays.plan
        if plan.prior.criterion != "bayesian" and not self.arrays.is_panel:
            return 1
        fitting = MOST_BYTES // (4 * WIDTH * self._copies * plan.coding.size**2)
        return max(min(wanted, fitting, int(self.seconds / (sweeps * self.sweep_seconds(0, 1)))), 1)

"""A cheap stand-in for the simulator near the till's usual prices, since a forecast for each store and week is slow."""

from dataclasses import dataclass, replace

import numpy as np

from menusim.core.arrays import Floats, Ints
from menusim.forecast.simulator import Simulator
from menusim.models.scenario import Scenario

SMALLEST_SHARE = 1e-9
# In steps. Further out, the curve goes on straight.
CURVED_REACH = 2.0


@dataclass(frozen=True, eq=False)
class Surrogate:
    """The change in each offer's log sales, as a sum of one parabola for the move of each price."""

    slopes: Floats  # [price, offer]
    curvatures: Floats  # [price, offer]
    steps: Floats  # [price]: how far either side it was measured

    def __call__(self, moves: Floats) -> Floats:
        """[occasion, offer], from [occasion, price]."""
        curved = np.clip(moves, -CURVED_REACH * self.steps, CURVED_REACH * self.steps)
        return np.asarray(moves @ self.slopes + (curved * (2 * moves - curved)) @ self.curvatures)

    def of(self, offers: Ints) -> "Surrogate":
        both = np.ix_(offers, offers)
        return replace(self, slopes=self.slopes[both], curvatures=self.curvatures[both], steps=self.steps[offers])


def measure_surrogate(simulator: Simulator, scenario: Scenario, offers: Ints, steps: Floats) -> Surrogate:
    """From two forecasts for each of the `offers`, with its price a step up and a step down."""
    moves = steps[:, None] * np.eye(len(scenario.names))[offers]
    moved = [simulator.repriced(scenario, scenario.prices + move) for move in (0 * moves[0], *moves, *-moves)]
    logs = np.log(np.array(simulator.map(lambda sales: sales.by_offer().value[offers], moved)) + SMALLEST_SHARE)
    up, down = np.split(logs[1:] - logs[0], 2)
    widths = np.where(steps > 0, steps, 1.0)[:, None]
    return Surrogate((up - down) / (2 * widths), (up + down) / (2 * widths**2), steps)

"""A cheap stand-in for the simulator near the till's usual prices, since a forecast for each store and week is slow."""

from dataclasses import dataclass

import numpy as np

from menusim.core.arrays import Floats, Ints
from menusim.forecast.simulator import Simulator
from menusim.models.scenario import Scenario

SMALLEST_SHARE = 1e-9
# In steps. Further out, the curve goes on straight.
CURVED_REACH = 2.0
SHARED_STEP = 0.08


@dataclass(frozen=True, eq=False)
class Surrogate:
    """The change in each offer's log sales: a sum of one parabola for each price's move, and one for their average."""

    slopes: Floats  # [price, offer]
    curvatures: Floats  # [price + 1, offer]
    steps: Floats  # [price + 1]: how far either side it was measured
    averaging: Floats  # [price]: the factors that give the average move, as a part of the prices

    def __call__(self, moves: Floats) -> Floats:
        """[occasion, offer], from [occasion, price]."""
        every = np.column_stack([moves, moves @ self.averaging])
        curved = np.clip(every, -CURVED_REACH * self.steps, CURVED_REACH * self.steps)
        return np.asarray(moves @ self.slopes + (curved * (2 * every - curved)) @ self.curvatures)

    def of(self, offers: Ints) -> "Surrogate":
        curves = np.append(offers, -1)
        slopes, curvatures = self.slopes[np.ix_(offers, offers)], self.curvatures[np.ix_(curves, offers)]
        return Surrogate(slopes, curvatures, self.steps[curves], self.averaging[offers])


def measure_surrogate(simulator: Simulator, scenario: Scenario, offers: Ints, steps: Floats) -> Surrogate:
    """From forecasts with the price of each of the `offers` a step up and a step down, and then with all of them."""
    prices, units = scenario.prices[offers], simulator.sales(scenario).by_offer().value[offers] + SMALLEST_SHARE
    moves = np.vstack([np.diag(steps), SHARED_STEP * prices])
    placed = np.vstack([moves, -moves]) @ np.eye(len(scenario.names))[offers]
    moved = [simulator.repriced(scenario, scenario.prices + move) for move in placed]
    found = np.array(simulator.map(lambda sales: sales.by_offer().value[offers], moved)) + SMALLEST_SHARE
    up, down = np.split(np.log(found / units), 2)
    widths = np.append(np.where(steps > 0, steps, 1.0), SHARED_STEP)
    slopes, curvatures = (up - down) / (2 * widths[:, None]), (up + down) / (2 * widths[:, None] ** 2)
    # The average's parabola is what the others leave unexplained of the move of all prices.
    averaging = units / (units @ prices + SMALLEST_SHARE)
    alone = Surrogate(slopes[:-1], curvatures * (np.arange(len(widths)) < len(offers))[:, None], widths, averaging)
    explained_up, explained_down = alone(np.array([moves[-1], -moves[-1]]))
    slopes[-1] -= (explained_up - explained_down) / (2 * SHARED_STEP)
    curvatures[-1] -= (explained_up + explained_down) / (2 * SHARED_STEP**2)
    return Surrogate(slopes[:-1] + np.outer(averaging, slopes[-1]), curvatures, widths, averaging)

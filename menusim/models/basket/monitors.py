"""What a fit reports of each draw, and the quantities that convergence is judged on."""

from collections.abc import Sequence

import numpy as np

from menusim.core.arrays import Bools, Floats
from menusim.models.basket.draws import Draw
from menusim.models.basket.posterior import Posterior
from menusim.models.basket.predictor import BasketPredictor
from menusim.models.fit import Coefficient
from menusim.models.predictor import Rows

PRICE_RISE = 1.05
GENERAL_TASTES = ("Price concern", "Readiness to order", "Budget")


class Monitors:
    """A row of numbers for each draw, with a name for each column. The first `judged` columns must converge."""

    def __init__(self, posterior: Posterior, covariate_labels: Sequence[str], offered: Bools) -> None:
        """`offered` is [task, item]. The shares are of the fullest task's menu, since the answers fix no fuller one."""
        self._posterior = posterior
        menu = posterior.layout.menu
        self._prices = np.where(offered[offered.sum(axis=1).argmax()], menu.base_prices, np.nan)
        self._extras = [*["Appetite"] * menu.has_quantities, *posterior.layout.columns.names]
        self._tastes = [*menu.names, *GENERAL_TASTES, *self._extras]
        self._slopes = [f"{name}: price" for name in menu.names]
        self._general = [*posterior.population.responses.names, *posterior.population.extras.names]
        self._effects = [f"{name} × {label}" for name in self._tastes for label in covariate_labels]
        judged = [
            *self._slopes,
            *(f"{name}: share" for name in menu.names),
            "Empty orders: share",
            "Revenue: change when all prices rise 5%",
        ]
        self.judged = len(judged)
        self.names = [*judged, *self._tastes, *(f"sd({name})" for name in self._tastes), *self._general, *self._effects]

    def row(self, draw: Draw, parameters: Floats) -> Floats:
        posterior = self._posterior
        layout, prices = posterior.layout, self._prices
        predictor = BasketPredictor(layout, posterior.people, [draw])
        shares, dearer = (predictor.probabilities(0, rise * prices).mean(axis=1) for rise in (1, PRICE_RISE))
        where, rows = posterior.population, Rows.of(layout.menu)
        rates = np.append(np.ones(layout.first_column), layout.feature_rates)
        return np.concatenate(
            [
                -draw.sensitivities(posterior.people).mean() * draw.response.slopes[:-1] / layout.scales,
                shares[rows.units],
                shares[-1:],
                [np.nan_to_num(prices) @ (PRICE_RISE * dearer - shares)[rows.units]],
                rates * parameters[where.means],
                rates * where.deviations(parameters),
                where.responses.reported(parameters),
                where.extras.reported(parameters),
                (rates[:, None] * parameters[where.covariate_effects]).ravel(),
            ],
            dtype=np.float32,
        )

    def coefficients(self, traces: dict[str, Floats]) -> tuple[Coefficient, ...]:
        def coefficient(name: str) -> Coefficient:
            deviations = traces.get(f"sd({name})")
            deviation = None if deviations is None else float(deviations.mean())
            return Coefficient(name, float(traces[name].mean()), float(traces[name].std()), deviation)

        by_item = [name for pair in zip(self._tastes, self._slopes, strict=False) for name in pair]
        general = [name for name in self._general if traces[name].any()]
        return tuple(map(coefficient, [*by_item, *self._extras, *general, *self._effects]))

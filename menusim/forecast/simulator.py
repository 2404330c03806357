"""A fit, seen through a segment, a calibration and item costs. Every forecast starts from one."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

import numpy as np

from menusim.core.arrays import Floats
from menusim.core.errors import InputError, Problem
from menusim.core.names import quoted
from menusim.core.running import Run
from menusim.forecast.figures import Objective, Sales
from menusim.forecast.market import Market, Population, Uncertain
from menusim.forecast.prices import Prices, amounts_by_item
from menusim.forecast.segments import BaseSize, Segment, base_size, segment_members
from menusim.models.fit import NOT_CONVERGED, Fit

Result = TypeVar("Result")

FORECASTS_REMEMBERED = 16
FEWEST_DRAWS = 20
# Work is counted in probabilities: respondents × items × draws. A draw of a small study still costs this much.
LEAST_WORK_OF_DRAW = 30_000

NO_DRAWS = "This fit keeps no draws, so its intervals cover only who was sampled, and are too narrow."
EVERYONE_ALIKE = "This fit treats all respondents alike, so segments cannot differ. Use a hierarchical Bayes fit."


@dataclass(frozen=True)
class Source:
    """What made a set of numbers. Show the warnings wherever the numbers go."""

    model: str
    method: str
    share_rule: str
    draws: int
    converged: bool
    calibrated: bool
    segment: dict[str, list[str]]
    base_size: BaseSize
    warnings: tuple[str, ...]


class Simulator:
    """Safe to share between threads. `calibration` comes from `calibrate`, and `costs` replace the menu's own."""

    def __init__(
        self,
        fit: Fit,
        *,
        segment: Segment | None = None,
        calibration: Floats | None = None,
        costs: Prices | None = None,
        run: Run | None = None,
    ) -> None:
        self.fit = fit
        self.menu = fit.menu
        self.run = run or Run()
        self.members = segment_members(fit.respondents, segment or {})
        self.segment = {name: [kept] if isinstance(kept, str) else list(kept) for name, kept in (segment or {}).items()}
        self.calibration = calibration
        self.costs = self._cost_array(costs)
        market = Market(fit, self.members, run=self.run)
        self._use(market if calibration is None else market.shifted(calibration))

    def _cost_array(self, costs: Prices | None) -> Floats:
        own = np.array([item.cost for item in self.menu.items], dtype=float)
        return amounts_by_item(self.fit, own, costs or {}, "costs", "cost")

    def _use(self, market: Market) -> None:
        self.market = market
        self._shares: Callable[[bytes], Uncertain] = lru_cache(FORECASTS_REMEMBERED)(
            lambda prices: market.shares(np.frombuffer(prices).copy())
        )

    def with_costs(self, costs: Prices | None) -> "Simulator":
        other = copy.copy(self)
        other.costs = self._cost_array(costs)
        return other

    def on_draws(self, draws: Sequence[int], run: Run | None = None) -> "Simulator":
        other = copy.copy(self)
        other.run = run or self.run
        other._use(self.market.on_draws(draws, other.run))
        return other

    def thinned(self, count: int) -> "Simulator":
        """On at most this many draws. The first ones cover every chain evenly."""
        draws = self.market.draws
        return self if count >= len(draws) else self.on_draws(draws[:count])

    def work(self, draws: int | None = None) -> int:
        """What one forecast costs."""
        of_draw = max(self.market.predictor.people * len(self.menu), LEAST_WORK_OF_DRAW)
        return of_draw * (draws or len(self.market.draws))

    def within(self, work: float, forecasts: int, fewest_draws: int = FEWEST_DRAWS) -> "Simulator":
        """Thinned so that this many forecasts take about that much work."""
        return self.thinned(max(fewest_draws, int(work / (forecasts * self.work(1)))))

    def sales(self, prices: Floats) -> Sales:
        return Sales(prices, self.costs, self._shares(np.asarray(prices, dtype=float).tobytes()))

    def map(self, summarise: Callable[[Sales], Result], scenarios: Sequence[Floats] | Floats) -> list[Result]:
        """Summarises the sales at each array of prices, with a scenario on each thread."""
        run = self.run
        market = self.market.on_draws(self.market.draws, Run(threads=max(1, run.threads // max(1, len(scenarios)))))

        def forecast(index: int) -> Result:
            run.progress(index / len(scenarios), "Forecasting")
            return summarise(Sales(scenarios[index], self.costs, market.shares(scenarios[index])))

        return run.map(forecast, range(len(scenarios)))

    def check_costs(self, objective: Objective, prices: Floats) -> None:
        missing = np.flatnonzero(np.isnan(self.costs) & ~np.isnan(prices))
        if objective == "profit" and len(missing):
            others = f" and {len(missing) - 1} more have" if len(missing) > 1 else " has"
            message = f"Profit needs a cost for every item, and {quoted(self.menu.names[missing[0]])}{others} none."
            raise InputError(Problem(f"{message} Give the costs, or choose revenue.", field="objective"))

    @property
    def source(self) -> Source:
        return source_of(self.market, self.segment, self.calibration is not None)


def source_of(population: Population, segment: Segment, calibrated: bool = False) -> Source:
    fit = population.fit
    size = base_size(fit.respondents.weights, population.members)
    warnings = [] if fit.summary.converged else [NOT_CONVERGED]
    if len(population.draws) == 1:
        warnings.append(NO_DRAWS)
    if segment and population.people == 1:
        warnings.append(EVERYONE_ALIKE)
    if size.small:
        worth = f", worth {size.effective_respondents:.0f} after weighting"
        weighted = worth if size.effective_respondents < size.respondents - 0.5 else ""
        warnings.append(f"Small base (n = {size.respondents}{weighted}). Read these numbers as a rough guide.")
    return Source(
        model=fit.spec.model,
        method=fit.spec.method,
        share_rule=fit.summary.share_rule,
        draws=len(population.draws),
        converged=fit.summary.converged,
        calibrated=calibrated,
        segment={name: list(kept) for name, kept in segment.items()},
        base_size=size,
        warnings=tuple(warnings),
    )


def as_simulator(subject: Fit | Simulator) -> Simulator:
    return subject if isinstance(subject, Simulator) else Simulator(subject)

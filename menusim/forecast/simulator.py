"""A fit, seen through a segment, a calibration, a rule of choice and costs. Every forecast starts from one."""

import copy
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from threading import Lock
from typing import Any, TypeVar

import numpy as np
from cachetools import LRUCache

from menusim.core.arrays import Bools, Floats
from menusim.core.errors import InputError, Problem, problems_under, refusal
from menusim.core.names import quoted
from menusim.core.numbers import number_text
from menusim.core.running import Run
from menusim.forecast.calibration import Calibration, KnownSales, calibrate
from menusim.forecast.disclosure import SafeSegments
from menusim.forecast.figures import Sales
from menusim.forecast.market import Market
from menusim.forecast.prices import Prices, cost_array, menu_scenario, with_upgrades_off
from menusim.forecast.segments import Segment, group_sizes, groups_within, segment_members
from menusim.forecast.source import Source as Source
from menusim.forecast.source import source_of
from menusim.models.fit import Fit
from menusim.models.pick_one.predictor import Rule, pick_one_predictor
from menusim.models.scenario import Objective, Scenario
from menusim.study.menu import Menu

Result = TypeVar("Result")

REMEMBERED = 16
FEWEST_DRAWS = 20
# Work is counted in probabilities: respondents × items × draws. A draw of a small study still costs this much.
LEAST_WORK_OF_DRAW = 30_000
# The label of the fact that names costs, which not every reader may see.
COSTS_FACT = "Costs"


class _Recent:
    """The results last used. Work goes on outside the lock, so that kept ones answer meanwhile."""

    def __init__(self) -> None:
        self._kept, self._lock = LRUCache[Hashable, Any](REMEMBERED), Lock()

    def get(self, key: Hashable, make: Callable[[], Result]) -> Result:
        with self._lock:
            result: Result | None = self._kept.get(key)
        if result is None:
            result = make()
            with self._lock:
                self._kept[key] = result
        return result


class Simulator:
    """Safe to share between threads. `calibration` comes from `calibrate`, and `costs` replace a menu's own."""

    def __init__(
        self,
        fit: Fit,
        *,
        segment: Segment | None = None,
        calibration: Calibration | None = None,
        costs: Prices | None = None,
        rule: Rule = "draws",
        run: Run | None = None,
    ) -> None:
        self.fit, self.calibration, self.rule, self.run = fit, calibration, rule, run or Run()
        self.members = segment_members(fit.respondents, segment or {})
        self.segment = {name: [kept] if isinstance(kept, str) else list(kept) for name, kept in (segment or {}).items()}
        self._replaced_costs = dict(costs or {})
        self._costs = cost_array(fit, costs) if costs else None
        self._guard: SafeSegments | None = None
        self._saved: Mapping[str, KnownSales] = {}
        self._demands, self._views, self._calibrations = _Recent(), _Recent(), _Recent()

    @property
    def menu(self) -> Menu:
        return self.fit.menu

    @cached_property
    def market(self) -> Market:
        calibration = self.calibration or Calibration({})
        return Market(self.fit, self.members, run=self.run).adjusted(
            calibration.offsets, self.rule, calibration.response
        )

    @property
    def source(self) -> Source:
        source = source_of(self.market, self.segment, self.calibration, self.rule)
        costs = [
            f"{name} {'unknown' if cost is None else number_text(cost)}" for name, cost in self._replaced_costs.items()
        ]
        return source.stating({COSTS_FACT: f"Replaced: {'; '.join(costs)}"}) if costs else source

    # Other views of the same fit

    def viewed(
        self, segment: Segment | None = None, known: KnownSales | None = None, rule: Rule = "draws"
    ) -> "Simulator":
        """Through a segment, a calibration to known sales and a rule. What is left out stays as it is here."""
        if not segment and known is None and rule == "draws":
            return self
        segment, rule = segment or self.segment, self.rule if rule == "draws" else rule
        if self._guard:
            self._guard.check(segment_members(self.fit.respondents, segment))

        def calibration(known: KnownSales) -> Calibration:
            with problems_under("calibration"):
                return self._calibrations.get((repr(known), rule), lambda: calibrate(self.fit, known, self.run, rule))

        calibrated = calibration(known) if known else self.calibration
        view = self._views.get(
            repr((segment, calibrated, rule)),
            lambda: Simulator(self.fit, segment=segment, calibration=calibrated, rule=rule),
        ).with_run(self.run)
        view._costs, view._replaced_costs, view._guard = self._costs, self._replaced_costs, self._guard
        return view

    def with_saved(self, calibrations: Mapping[str, KnownSales]) -> "Simulator":
        """With calibrations that a question may ask for by name."""
        other = self.with_run(self.run)
        other._saved = calibrations
        return other

    def saved(self, name: str) -> KnownSales:
        if name not in self._saved:
            raise refusal(f"This fit has no calibration {quoted(name)}. Choose another.", "calibration.saved")
        return self._saved[name]

    def with_costs(self, costs: Prices, usual: Prices | None = None) -> "Simulator":
        """`usual` costs stand in for the menu's own, and results do not name them as replaced."""
        other, usual = self.with_run(self.run), usual or {}
        other._costs = cost_array(self.fit, {**usual, **costs})
        other._replaced_costs = {name: cost for name, cost in costs.items() if cost != usual.get(name)}
        return other

    def extended(self, key: Hashable, make: Callable[[], Fit], costs: Floats) -> "Simulator":
        """The same view of a fit whose menu has further items. `key` stands for them, and `costs` are of all items."""
        draws = tuple(self.market.draws)
        view = self._views.get(
            (key, draws),
            lambda: Simulator(make(), segment=self.segment, calibration=self.calibration).on_draws(draws),
        ).with_run(self.run)
        view._costs, view._replaced_costs, view._guard = costs, self._replaced_costs, self._guard
        return view

    def with_run(self, run: Run) -> "Simulator":
        """It shares what this one remembers."""
        market, other = self.market, copy.copy(self)
        other.run, other.market = run, market.on_draws(market.draws, run)
        return other

    def on_draws(self, draws: Sequence[int], run: Run | None = None) -> "Simulator":
        other = self.with_run(run or self.run)
        other.market, other._demands = other.market.on_draws(draws), _Recent()
        return other

    def thinned(self, count: int) -> "Simulator":
        """On at most this many draws. The first ones cover every chain evenly."""
        draws = self.market.draws
        return self if count >= len(draws) else self.on_draws(draws[:count])

    def work(self, draws: int | None = None) -> int:
        """What one forecast of a menu costs."""
        of_draw = max(self.market.people * len(self.menu), LEAST_WORK_OF_DRAW)
        return of_draw * (draws or len(self.market.draws))

    def within(self, work: float, forecasts: int, fewest_draws: int = FEWEST_DRAWS) -> "Simulator":
        """Thinned so that this many forecasts take about that much work."""
        return self.thinned(max(fewest_draws, int(work / (forecasts * self.work(1)))))

    # Groups of respondents

    @cached_property
    def _safe_segments(self) -> SafeSegments | None:
        return SafeSegments(self.fit.respondents) if self.market.people > 1 else None

    def guarded(self) -> "Simulator":
        """For a reader who must not learn what one respondent would buy. It refuses the segments that could tell."""
        other = self.with_run(self.run)
        other._guard = self._safe_segments
        return other

    def _may_show(self, members: Bools) -> bool:
        return self._guard is None or self._guard.allows(members)

    def group_sizes(self) -> dict[str, dict[str, int]]:
        """For each respondent variable, the groups that a segment can keep."""
        return group_sizes(self.fit.respondents, self._may_show)

    def groups(self, variable: str) -> dict[str, Bools]:
        """Who of this segment is in each group of a variable."""
        return groups_within(self.fit.respondents, variable, self.members, self._may_show)

    # Forecasts

    def scenario(self, prices: Prices | None = None, field: str = "prices") -> Scenario:
        """The menu at these prices. `field` is where a request holds them."""
        return menu_scenario(self.fit, prices, field, self._costs)

    def repriced(self, scenario: Scenario, prices: Floats) -> Scenario:
        """The same menu or products at other prices, where NaN takes one off."""
        if self.fit.surveyed:
            return scenario.at(with_upgrades_off(self.menu, prices))
        attributes, on_sale = scenario.attributes.copy(), ~np.isnan(prices)
        prices, row = np.where(on_sale, prices, scenario.prices), pick_one_predictor(self.fit).coding.price
        attributes[row] = np.where(np.isnan(attributes[row]), np.nan, prices)
        return replace(scenario, prices=prices, available=on_sale & scenario.available, attributes=attributes)

    def sales(self, scenario: Scenario) -> Sales:
        return Sales(scenario, self._demands.get(scenario.choice_key, lambda: self.market.demand(scenario)))

    def map(self, summarise: Callable[[Sales], Result], scenarios: Sequence[Scenario]) -> list[Result]:
        """Summarises the sales in each scenario, with a scenario on each thread."""
        run = self.run
        market = self.market.on_draws(self.market.draws, Run(threads=max(1, run.threads // max(1, len(scenarios)))))

        def forecast(index: int) -> Result:
            run.progress(index / len(scenarios), "Forecasting")
            return summarise(Sales(scenarios[index], market.demand(scenarios[index])))

        return run.map(forecast, range(len(scenarios)))


def check_costs(scenario: Scenario, objective: Objective) -> None:
    missing = np.flatnonzero(np.isnan(scenario.our_margins("profit")))
    if objective == "profit" and len(missing):
        others = f" and {len(missing) - 1} more have" if len(missing) > 1 else " has"
        message = f"Profit needs a cost for all that we sell, and {quoted(scenario.names[missing[0]])}{others} none."
        raise InputError(Problem(f"{message} Give the costs, or choose revenue.", field="objective"))


def as_simulator(subject: Fit | Simulator) -> Simulator:
    return subject if isinstance(subject, Simulator) else Simulator(subject)

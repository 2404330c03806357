"""Makes a stand-in from the simulator's forecasts, and measures its error on others."""

from dataclasses import dataclass, replace

import numpy as np

from menusim.core.arrays import Bools, Floats, Ints
from menusim.core.errors import InputError
from menusim.forecast.figures import Sales
from menusim.forecast.simulator import Simulator
from menusim.forecast.spreadsheet.stand_in import DECIMALS, TERMS, StandIn, log_odds
from menusim.models.pick_one.predictor import pick_one_predictor
from menusim.models.scenario import Scenario

MAX_OFFERS = 200
# For at most this many offers: the knots of each, and the scenarios that the corrections learn from.
EFFORT = ((12, 25, 700), (25, 17, 500), (45, 9, 350), (MAX_OFFERS, 5, 240))
TRIALS = 120
MAX_COUPLES = 400
# Of a price that was never varied, either side.
LEAST_SPAN = 0.02


@dataclass(frozen=True)
class Errors:
    """The stand-in's misses in new scenarios, as parts of the changes that the simulator forecasts in them."""

    units: float
    revenue: float


@dataclass(frozen=True, eq=False)
class Distilled:
    offers: Ints  # those of the scenario that are on sale, which are all that the stand-in knows
    tested: Floats  # [offer, 2]: the lowest and highest price that respondents saw
    stand_in: StandIn
    paid: Floats  # [offer]: the part of its revenue at list prices that discounts leave
    with_prices: Errors
    with_offers_off: Errors | None  # None with a single offer


class _Teacher:
    """The simulator, asked about the offers that are on sale."""

    def __init__(self, simulator: Simulator, scenario: Scenario) -> None:
        self.simulator, self.scenario, self.offers = simulator, scenario, np.flatnonzero(scenario.available)
        self.start, self.ours = scenario.prices[self.offers], scenario.ours[self.offers]

    def forecast(self, prices: Floats, start: float, end: float) -> tuple[Floats, Floats]:
        """Units and revenue, each [scenario, offer]. `start` and `end` are its part of the progress."""

        def summarise(sales: Sales) -> Floats:
            takings = sales.of_offers()
            return np.nan_to_num([takings.units.value, takings.revenue.value])[:, self.offers]

        whole = np.full((len(prices), len(self.scenario.names)), np.nan)
        whole[:, self.offers] = prices
        scenarios = [self.simulator.repriced(self.scenario, each) for each in whole]
        possible, found = [each.available.any() for each in scenarios], np.zeros((len(prices), 2, len(self.offers)))
        simulator = self.simulator.with_run(self.simulator.run.part(start, end))
        if any(possible):
            found[possible] = simulator.map(summarise, [each for each in scenarios if each.available.any()])
        return found[:, 0], found[:, 1]


def distil(simulator: Simulator, scenario: Scenario) -> Distilled:
    teacher, random = _Teacher(simulator, scenario), np.random.default_rng(0)
    offers, start = teacher.offers, teacher.start
    if len(offers) > MAX_OFFERS:
        raise InputError(f"A working spreadsheet holds at most {MAX_OFFERS} items. Take some off first.")
    count, lessons = next(effort for most, *effort in EFFORT if len(offers) <= most)
    tested = _tested_prices(simulator, offers)
    knots = np.array([_knots(price, low, high, count) for price, (low, high) in zip(start, tested, strict=True)])
    (units,), (revenue,) = teacher.forecast(start[None], 0, 0)
    stand_in = _tabulated(teacher, knots, units)
    prices = _trials(start, tested, stand_in.sections, np.arange(lessons) % 3 == 0, random)
    stand_in = stand_in.corrected(prices, teacher.forecast(prices, 0.35, 0.6)[0])
    couples = _couples(stand_in.sections, units)
    prices = np.where(np.eye(len(start), dtype=bool)[couples].any(axis=1), np.nan, start)
    stand_in = stand_in.with_couples(couples, prices, teacher.forecast(prices, 0.6, 0.8)[0])
    paid = np.divide(revenue, start * units, out=np.ones(len(start)), where=start * units > 0).round(6)

    def errors(with_off: bool, *progress: float) -> Errors:
        prices = _trials(start, tested, stand_in.sections, np.full(TRIALS, with_off), random)
        (true_units, true_revenue), shown = teacher.forecast(prices, *progress), stand_in.units(prices)
        shown_revenue = (paid * np.nan_to_num(prices) * shown) @ teacher.ours
        return Errors(
            _miss(shown, true_units, units), _miss(shown_revenue, true_revenue @ teacher.ours, revenue @ teacher.ours)
        )

    with_prices = errors(False, 0.8, 0.9)
    return Distilled(offers, tested, stand_in, paid, with_prices, errors(True, 0.9, 1) if len(offers) > 1 else None)


def _tested_prices(simulator: Simulator, offers: Ints) -> Floats:
    if simulator.fit.surveyed:
        return simulator.fit.tested_prices[offers]
    coding = pick_one_predictor(simulator.fit).coding
    if coding.price is None:
        raise InputError("A working spreadsheet is for trying prices, and this fit has no price attribute.")
    knots = coding.attributes[coding.price].knots
    return np.tile([knots[0], knots[-1]], (len(offers), 1)).astype(float)


def _knots(start: float, low: float, high: float, count: int) -> Floats:
    """Even over the tested prices, with the nearest one moved to the starting price."""
    if high <= low:
        low, high = low * (1 - LEAST_SPAN), high * (1 + LEAST_SPAN) or 1.0
    knots = np.linspace(low, high, count)
    nearest, half_step = int(np.abs(knots - start).argmin()), (knots[1] - knots[0]) / 2
    if nearest in (0, count - 1) and abs(knots[nearest] - start) > half_step / 100:
        # An end of the range must stay, so the others close up to make room.
        return np.sort(np.append(np.linspace(low, high, count - 1), start))
    knots[nearest] = start
    return knots


def _tabulated(teacher: _Teacher, knots: Floats, units: Floats) -> StandIn:
    """With what each offer does alone, and no corrections yet. `units` are those at the start."""
    menu, offers, count = teacher.simulator.fit.menu_if_any, teacher.offers, len(knots)
    position = {offer: at for at, offer in enumerate(offers.tolist())}
    steps = np.column_stack([knots, np.full(count, np.nan)])
    is_own = np.eye(count, dtype=bool)[:, None]
    prices, moved = np.where(is_own, steps[..., None], teacher.start), steps != teacher.start[:, None]
    found = np.broadcast_to(units, prices.shape).copy()
    found[moved] = teacher.forecast(prices[moved], 0, 0.35)[0]
    most = menu.max_quantities[offers].astype(float) if menu else np.ones(count)
    effects = (log_odds(found / most) - log_odds(units / most)).round(DECIMALS)
    required = [menu.required[offer] if menu else () for offer in offers]
    stand_in = StandIn(
        knots=knots,
        sections=menu.section_index[offers] if menu else np.zeros(count, dtype=int),
        required=tuple(tuple(position[each] for each in options if each in position) for options in required),
        most=most,
        start=log_odds(units / most),
        own=effects.diagonal(axis1=0, axis2=2).T * ~np.isnan(steps),
        cross=effects,
        coefficients=np.zeros((count, len(TERMS))),
        couples=np.zeros((0, 2), dtype=int),
        both_off=np.zeros((0, count)),
        all_buy_one=not teacher.scenario.none,
    )
    allowed = stand_in.allowed(prices.reshape(-1, count)).reshape(prices.shape)
    return replace(stand_in, cross=effects * (allowed & ~is_own))


def _couples(sections: Ints, units: Floats) -> Ints:
    """[couple, 2]: the offers that share a section. Of too many, those that sell the most are kept."""
    couples = np.argwhere(np.triu(np.equal.outer(sections, sections), 1))
    sizes = units[couples].prod(axis=1)
    return np.asarray(couples[np.sort(np.argsort(-sizes)[:MAX_COUPLES])])


def _trials(start: Floats, tested: Floats, sections: Ints, with_off: Bools, random: np.random.Generator) -> Floats:
    """[scenario, offer]: a few prices, a section's or all, moved alike or apart within those tested."""
    count, trials = len(start), []
    for trial, has_off in enumerate(with_off):
        in_section = sections == random.choice(sections)
        few = random.permutation(count) < random.integers(1, 6)
        chosen = (few, in_section, np.ones(count, dtype=bool), few | in_section)[trial % 4]
        reach = random.uniform(-1, 1, 1 if random.random() < 0.5 else count)
        moved = start + np.abs(reach) * (np.where(reach > 0, tested[:, 1], tested[:, 0]) - start)
        prices = np.where(chosen, moved, start)
        if has_off:
            among = np.flatnonzero(in_section) if random.random() < 0.5 else np.arange(count)
            prices[random.permutation(among)[: min(random.integers(1, 5), count - 1)]] = np.nan
        trials.append(prices)
    return np.array(trials)


def _miss(shown: Floats, true: Floats, start: Floats) -> float:
    change = np.abs(true - start).sum()
    return float(np.abs(shown - true).sum() / change) if change else 0.0

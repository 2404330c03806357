"""Shifts each offer's appeal until the forecast matches known sales."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, Field, model_validator

from menusim.core.arrays import Floats, Ints
from menusim.core.errors import InputError, Problem, refusal
from menusim.core.names import position_of, quoted
from menusim.core.running import Run
from menusim.core.wording import listed
from menusim.forecast.market import Market
from menusim.forecast.pick_one.products import Lineup, Text, product_scenario
from menusim.forecast.price_response import HIGHEST_SCALE, LOWEST_SCALE, PriceResponse
from menusim.forecast.prices import Prices, check_items, menu_scenario
from menusim.models.fit import Fit
from menusim.models.pick_one.predictor import Rule, pick_one_predictor
from menusim.models.predictor import Rows
from menusim.models.scenario import Scenario
from menusim.study.menu import Menu

# "orders": the share of customers who take each offer. "mix": units sold, of which only the proportions count.
Basis = Literal["orders", "mix"]

MAX_ROUNDS = 80
MEMORY = 12
LARGEST_STEP = 2.0
LARGEST_OFFSET = 25.0
FULLEST = 0.95  # of a share or a section, since no finite utility fills one
TOLERANCE = 2e-4  # in log odds
# Shares that a menu rule ties together seldom add up exactly as they are typed.
ROUNDING_OF_SHARES = 0.002


class CalibrationChoice(BaseModel):
    """What a request's calibration may hold beside its `sales`, in either kind of study."""

    saved: Text | None = Field(None, description="The name of a calibration that is saved with the fit")
    price_scale: float | None = Field(
        None,
        strict=True,
        ge=LOWEST_SCALE,
        le=HIGHEST_SCALE,
        description="The price response, as a multiple of the survey's",
    )

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.saved and vars(self).get("sales"):
            raise ValueError("Give sales or a saved calibration, not both.")
        return self


@dataclass(frozen=True)
class KnownSales:
    """Sales of some or all offers, and where they were made: at a menu's `prices`, or among a `lineup` of products.

    With a `response` to prices, there need be no sales.
    """

    sales: Mapping[str, float] = field(default_factory=dict)
    basis: Basis = "orders"
    prices: Prices = field(default_factory=dict)
    lineup: Lineup | None = None
    response: PriceResponse | None = None
    name: str = ""

    def at_scale(self, scale: float | None) -> "KnownSales":
        """With the scale of the price response set by hand, if one is given."""
        if scale is None:
            return self
        references = self.response.references if self.response else {}
        return replace(self, response=PriceResponse(scale, references=references))


@dataclass(frozen=True)
class Calibration:
    offsets: dict[str, float]  # for each offer whose sales are known, what is added to everyone's utility of it
    response: PriceResponse | None = None
    name: str = ""

    @property
    def label(self) -> str:
        """What was calibrated, in a few words."""
        if self.response is None:
            return "Sales levels calibrated"
        if self.response.is_learned:
            return "Sales levels and price response calibrated"
        return "Sales levels calibrated, price response set by hand" if self.offsets else "Price response set by hand"

    @property
    def description(self) -> str:
        parts = [f"{self.label} ({self.name})" if self.name else self.label]
        parts += [f"Known sales: {listed([*self.offsets])}"] * bool(self.offsets)
        scale = f"{self.response.scale:.3g} times" if self.response else "still"
        return ". ".join([*parts, f"The price response is {scale} the survey's"])


def calibrate(fit: Fit, known: KnownSales, run: Run | None = None, rule: Rule = "draws") -> Calibration:
    market = Market(fit, run=run).adjusted({}, rule, known.response)
    if known.response and not known.sales:
        return Calibration({}, known.response, known.name)
    scenario = scenario_of_sales(fit, known)
    items = _checked_positions(scenario, known, fit.menu_if_any)
    target = np.array(list(known.sales.values()), dtype=float)
    if known.basis == "mix":
        target = as_shares(fit.menu_if_any, items, target, float(market.demand(scenario).value[items].sum()))
    rows = items + (Rows.of(fit.menu).buyers.start if fit.surveyed and known.basis == "orders" else 0)
    offsets, shares = closest_offsets(Market(fit, run=run), scenario, rows, target, rule, known.response)
    check_reached([*offsets], shares[rows], target, ROUNDING_OF_SHARES)
    return Calibration(offsets, known.response, known.name)


def closest_offsets(
    market: Market,
    scenario: Scenario,
    rows: Ints,
    target: Floats,
    rule: Rule = "draws",
    response: PriceResponse | None = None,
) -> tuple[dict[str, float], Floats]:
    """The offsets that bring `rows`, of units or of buyers, nearest to their `target`, and the demand then."""
    items = rows % len(scenario.names)
    names, most = (
        [scenario.names[item] for item in items],
        np.where(rows == items, _most_units(scenario.menu, items), 1),
    )
    shift, history = np.zeros(len(items)), list[tuple[Floats, Floats]]()
    closest: tuple[float, dict[str, float], Floats] = np.inf, {}, shift
    for _ in range(MAX_ROUNDS):
        offsets = dict(zip(names, shift.tolist(), strict=True))
        demand = market.adjusted(offsets, rule, response).demand(scenario).value
        gap = _log_odds(target / most) - _log_odds(demand[rows] / most)
        if np.abs(gap).max() < closest[0]:
            closest = np.abs(gap).max(), offsets, demand
        if closest[0] < TOLERANCE:
            break
        history = [*history[-MEMORY:], (shift, gap)]
        shift = np.clip(shift + _anderson_step(history), -LARGEST_OFFSET, LARGEST_OFFSET)
    return closest[1:]


def check_reached(names: Sequence[str], shares: Floats, target: Floats, allowed_miss: float) -> None:
    misses = np.abs(shares - target)
    if misses.max() > allowed_miss:
        name = quoted(names[int(misses.argmax())])
        message = (
            f"No customers could buy these amounts of what is on offer. The furthest off is {name}, at "
            f"{shares[misses.argmax()]:.1%} against {target[misses.argmax()]:.1%}. Check it and its rivals."
        )
        raise InputError(Problem(message, field="sales"))


def scenario_of_sales(fit: Fit, known: KnownSales) -> Scenario:
    if known.lineup:
        return product_scenario(pick_one_predictor(fit).coding, known.lineup, "lineup.")
    if fit.kind == "pick-one":
        raise refusal("Give the products that were on the market when these sales were made.", "lineup")
    return menu_scenario(fit, known.prices)


def _checked_positions(scenario: Scenario, known: KnownSales, menu: Menu | None) -> Ints:
    """Where each offer of the known sales is in the scenario."""
    if menu:
        check_items(menu, known.sales, "sales", keyed=True)
    if len(known.sales) < (2 if known.basis == "mix" else 1):
        raise refusal("Give the share of one item or more, or the units of two or more.", "sales")
    positions = [
        position_of(name, scenario.names, "in the market that was sold in", f"sales.{name}") for name in known.sales
    ]
    problems = []
    for at, (name, amount) in zip(positions, known.sales.items(), strict=True):
        parent = menu.items[at].requires if menu else None
        if not scenario.available[at]:
            fault = f"is off the {'menu at these prices' if menu else 'market'}, so it has no sales"
        elif positions.count(at) > 1:
            fault = "is named twice"
        elif not 0 < amount < np.inf:
            fault = "needs sales above 0. Leave it out, or take it off"
        elif known.basis == "orders" and amount >= 1:
            fault = "needs a share below 100%"
        elif (
            parent
            and parent in known.sales
            and (known.basis == "orders" or _most_units(menu, np.array(at)) == 1)
            and amount >= known.sales[parent]
        ):
            fault = f"must sell less than {quoted(parent)}, which it requires"
        else:
            continue
        problems.append(Problem(f"{quoted(name)} {fault}.", field=f"sales.{name}"))
    if problems:
        raise InputError(problems)
    return np.array(positions)


def as_shares(menu: Menu | None, items: Ints, units: Floats, total: float) -> Floats:
    """Shares in the proportions of the units. They add up to what the model expects, if the menu's limits allow."""
    mix = units / units.max()
    scales = [total / mix.sum(), FULLEST * (_most_units(menu, items) / mix).min()]
    for limit, picks in [(each, menu.picks(each.section)) for each in menu.limits] if menu else []:
        picked = (mix / _most_units(menu, items))[np.isin(items, picks)].sum()
        if limit.maximum and picked:
            scales.append(limit.maximum * (1.0 if limit.minimum == limit.maximum else FULLEST) / picked)
    return np.asarray(mix * min(scales))


def _most_units(menu: Menu | None, items: Ints) -> Ints:
    return menu.max_quantities[items] if menu else np.ones(len(items), dtype=int)


def _anderson_step(history: list[tuple[Floats, Floats]]) -> Floats:
    """The gap alone is a safe but slow step. Anderson's method corrects it by how the last steps moved the gap."""
    shifts, gaps = (np.array(column) for column in zip(*history, strict=True))
    moves, responses = np.diff(shifts, axis=0).T, np.diff(gaps, axis=0).T
    step = gaps[-1] - (moves + responses) @ np.linalg.lstsq(responses, gaps[-1], rcond=1e-6)[0]
    return np.asarray(step * LARGEST_STEP / max(np.abs(step).max(), LARGEST_STEP))


def _log_odds(shares: Floats) -> Floats:
    shares = np.clip(shares, 1e-12, 1 - 1e-7)
    return np.asarray(np.log(shares / (1 - shares)))

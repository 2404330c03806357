"""From a till's sales to a calibration, with a test of it on periods that were left out."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from menusim.core.arrays import Floats, Ints
from menusim.core.errors import InputError
from menusim.core.names import quoted
from menusim.core.numbers import number_text
from menusim.core.running import Run
from menusim.core.wording import counted, listed
from menusim.forecast.calibration import (
    FULLEST,
    Calibration,
    KnownSales,
    as_shares,
    check_reached,
    closest_offsets,
    scenario_of_sales,
)
from menusim.forecast.market import INTERVAL, Market
from menusim.forecast.pick_one.products import Lineup, Product, described
from menusim.forecast.price_response import ALL_PRODUCTS, HIGHEST_SCALE, LOWEST_SCALE, PriceResponse
from menusim.forecast.simulator import Simulator
from menusim.forecast.till.back_test import BackTest, back_test, levels_in
from menusim.forecast.till.sales import Till
from menusim.forecast.till.scales import Scales, estimate_scales, price_moves
from menusim.forecast.till.surrogate import measure_surrogate
from menusim.models.fit import Fit
from menusim.models.pick_one.predictor import pick_one_predictor
from menusim.models.predictor import Rows
from menusim.models.scenario import Scenario

STILL_THE_SURVEYS = (
    "Prices in the file hardly vary, apart from what stores and seasons could explain, "
    "so the price response is still the survey's."
)
CHAIN_WIDE = (
    "Prices changed in all stores together, so each item was compared with the rest of its section. "
    "This takes a section's items to have the same seasons."
)
# Of a share. A till's counts do not keep a menu's rules exactly.
ALLOWED_MISS = 0.02
# Where most prices are this many times those of the survey, they are in another unit.
OTHER_UNIT = 3
# The surrogate is measured this many standard deviations of a price either side, within these parts of the price.
STEP, SMALLEST_STEP, LARGEST_STEP = 1.5, 0.02, 0.5
ORDER_ROUNDS = 4
OVERALL, TOGETHER = "Overall", "When all prices move together"


@dataclass(frozen=True)
class ScaleEstimate:
    of: str  # a section, or one of the two above
    scale: float
    lower: float
    upper: float


@dataclass(frozen=True)
class TillReport:
    scales: tuple[ScaleEstimate, ...]  # the overall one first, and none where the response was not learned
    back_test: BackTest | None
    notes: tuple[str, ...]

    @property
    def remarks(self) -> tuple[str, ...]:
        """The notes, and the back-test in a sentence."""
        if (test := self.back_test) is None:
            return self.notes
        errors = f"{test.error_before:.1%} before calibration and {test.error_after:.1%} after"
        return (
            *self.notes,
            f"In the last {counted(len(test.periods), 'period')}, left out, units were off by {errors}.",
        )


@dataclass(frozen=True)
class TillCalibration:
    calibration: Calibration
    known: KnownSales  # all that is needed to make it again, without the till's rows
    report: TillReport


def calibrate_to_till(
    fit: Fit, till: Till, lineup: Lineup | None = None, *, price_scale: float | None = None, run: Run | None = None
) -> TillCalibration:
    """A pick-one fit needs the `lineup` that was on the market. A `price_scale` is used in place of the learned one."""
    run, listed_at = run or Run(), scenario_of_sales(fit, KnownSales(lineup=lineup))
    till = _on_sale(till, listed_at)
    offers, references = np.array([listed_at.names.index(name) for name in till.offers]), till.usual_prices
    _check_unit(references, listed_at.prices[offers])
    usual = dict(zip(till.offers, references.tolist(), strict=True))
    known = KnownSales(lineup=_repriced(fit, lineup, listed_at, usual)) if lineup else KnownSales(prices=usual)
    levels = _Levels(Market(fit, run=run), scenario_of_sales(fit, known), offers, till)
    names = [fit.menu.items[offer].section if fit.surveyed else ALL_PRODUCTS for offer in offers]
    distinct = list(dict.fromkeys(names))
    sections, moves = np.array([distinct.index(name) for name in names]), price_moves(till, references)

    run.progress(0.0, "Matching the levels of sales")
    roughly = Calibration(levels.matched(np.zeros_like(moves))[0])
    steps = np.clip(STEP * moves.std(axis=0), SMALLEST_STEP * references, LARGEST_STEP * references)
    surrogate = measure_surrogate(
        Simulator(fit, calibration=roughly, run=run.part(0.1, 0.3)), levels.scenario, offers, steps
    )

    def learned(part: Till, kept: Ints, run: Run) -> Scales | None:
        own = np.unique(sections[kept], return_inverse=True)[1]
        if price_scale:
            return None
        # The search for products varies one against fixed rivals, which a move that all prices share would shift.
        return estimate_scales(part, surrogate.of(kept), references[kept], own, together=lineup is None, run=run)

    def perception(found: Scales | None) -> Callable[[Floats], Floats]:
        return found.perceived if found else lambda moves: moves * (price_scale or 1.0)

    found = learned(till, np.arange(len(offers)), run.part(0.3, 0.6))
    by_hand = None if price_scale is None else PriceResponse(price_scale, references=usual)
    known = replace(known, response=_response(found, distinct, usual) if found else by_hand)
    offsets, shares = levels.matched(surrogate(perception(found)(moves)), known.response)
    survey = measure_surrogate(Simulator(fit, run=run.part(0.6, 0.75)), levels.scenario, offers, steps)
    before = levels.surveyed_levels * np.exp(survey(moves))
    tested = back_test(till, before, surrogate, lambda part, kept: perception(learned(part, kept, run.part(0.75, 1))))
    remarks = {STILL_THE_SURVEYS: known.response is None, CHAIN_WIDE: bool(found and found.chain_wide)}
    notes = (*till.notes, *(text for text, applies in remarks.items() if applies))
    return TillCalibration(
        Calibration(offsets, known.response),
        replace(known, sales=dict(zip(till.offers, shares.tolist(), strict=True))),
        TillReport(_estimates(found, distinct) if found else (), tested, notes),
    )


def _on_sale(till: Till, scenario: Scenario) -> Till:
    if np.isnan(scenario.prices).all():
        raise InputError("This fit has no price attribute. Calibrate it to known sales, without prices.")
    on_sale = scenario.available[[scenario.names.index(name) for name in till.offers]]
    if not on_sale.any():
        raise InputError("Nothing in the file is on sale in the simulator. Check its items.")
    if absent := [quoted(name) for name, is_on in zip(till.offers, on_sale, strict=True) if not is_on]:
        till = replace(till, notes=(*till.notes, f"Not on sale in the simulator, and left out: {listed(absent)}."))
    return till.of(on_sale)


def _check_unit(paid: Floats, surveyed: Floats) -> None:
    ratios = paid[surveyed > 0] / surveyed[surveyed > 0]
    if len(ratios) and not 1 / OTHER_UNIT < (ratio := float(np.median(ratios))) < OTHER_UNIT:
        raise InputError(
            f"The file's prices are about {number_text(float(f'{ratio:.2g}'))} times the study's. "
            "Give the price of one unit, in the study's currency."
        )


def _repriced(fit: Fit, lineup: Lineup, scenario: Scenario, prices: dict[str, float]) -> Lineup:
    """Without its costs, which a calibration does not need."""
    coding, values = pick_one_predictor(fit).coding, scenario.attributes.copy()
    values[coding.price] = [prices.get(*pair) for pair in zip(scenario.names, values[coding.price], strict=True)]
    products = (
        Product(name=product.name, attributes=described(coding, own), available=product.available)
        for product, own in zip(lineup.products, values.T, strict=True)
    )
    return Lineup(products=tuple(products), none=lineup.none)


class _Levels:
    """Matches the simulator to the till's sales of its `offers`, in the `scenario` of the till's usual prices."""

    def __init__(self, market: Market, scenario: Scenario, offers: Ints, till: Till) -> None:
        self.market, self.scenario, self.offers, self.till = market, scenario, offers, till
        self.rows = Rows.of(scenario.menu) if scenario.menu else Rows(len(scenario.names))
        self.surveyed = market.demand(scenario).value
        self.per_order = till.traffic is not None and till.traffic_is == "orders"

    @property
    def surveyed_levels(self) -> Floats:
        """For each of the till's customers or orders."""
        return np.asarray(
            self.surveyed[self.offers] / (1 - self.surveyed[self.rows.none_of_ours] if self.per_order else 1)
        )

    def matched(self, price_effects: Floats, response: PriceResponse | None = None) -> tuple[dict[str, float], Floats]:
        """The offsets, and the shares of buyers that they give, once the `price_effects` are out of the sales."""
        till, offers, demand = self.till, self.offers, self.surveyed
        levels, menu = levels_in(till, price_effects), self.market.fit.menu_if_any
        # How many customers order nothing is the model's to say, and moves with the offsets.
        for _ in range(ORDER_ROUNDS if self.per_order else 1):
            if till.traffic is None:
                target = as_shares(menu, offers, levels, float(demand[offers].sum()))
            else:
                target = levels * (1 - demand[self.rows.none_of_ours]) if self.per_order else levels
            fullness = target / (menu.max_quantities[offers] if menu else 1)
            if fullness.max() >= 1:
                most = quoted(till.offers[fullness.argmax()])
                raise InputError(f"{most} sold more units than there were {till.traffic_is}. Check both columns.")
            offsets, demand = closest_offsets(self.market, self.scenario, offers, target, response=response)
            check_reached(till.offers, demand[offers], target, ALLOWED_MISS)
            if 1 - demand[self.rows.none_of_ours] > FULLEST:
                break
        return offsets, demand[self.rows.buyers][offers]


def _response(found: Scales, sections: list[str], references: dict[str, float]) -> PriceResponse:
    *scales, together = found.values.tolist()
    return PriceResponse(
        scale=float(np.clip(found.section_shares @ scales, LOWEST_SCALE, HIGHEST_SCALE)),
        sections=dict(zip(sections, scales, strict=True)),
        together=together,
        covariance=tuple(map(tuple, found.covariance.tolist())),
        references=references,
        weights=dict(zip(references, found.weights.tolist(), strict=True)),
    )


def _estimates(found: Scales, sections: list[str]) -> tuple[ScaleEstimate, ...]:
    sums = [(OVERALL, np.append(found.section_shares, 0))]
    if found.weights.any():
        sums.append((TOGETHER, np.append(found.section_shares, 1)))
    if len(sections) > 1:
        sums += zip(sections, np.eye(len(found.values)), strict=False)

    def estimate(name: str, parts: Floats) -> ScaleEstimate:
        mean, reach = float(parts @ found.values), float(ndtri(INTERVAL[1]) * np.sqrt(parts @ found.covariance @ parts))
        return ScaleEstimate(name, mean, max(mean - reach, 0.0), mean + reach)

    return tuple(estimate(*each) for each in sums)

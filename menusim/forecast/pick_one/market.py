"""Shares, revenue and profit of competing products."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from menusim.core.names import name_key
from menusim.core.numbers import DecimalMark, number_text
from menusim.core.wording import listed
from menusim.forecast.calibration import Basis, CalibrationChoice, KnownSales
from menusim.forecast.figures import Figure, Result, Sales, figures, offer_results, offer_shares, our_result
from menusim.forecast.pick_one.products import (
    MAX_PRODUCTS,
    Cost,
    Lineup,
    Product,
    Strict,
    Text,
    Value,
    cautions,
    described,
    product_scenario,
)
from menusim.forecast.segments import BaseSize
from menusim.forecast.simulator import COSTS_FACT, Simulator, as_simulator
from menusim.forecast.source import Source
from menusim.forecast.split import group_sales, split_source
from menusim.forecast.what_if import CUSTOMERS, MAX_CUSTOMERS, what_if_facts
from menusim.models.fit import Fit
from menusim.models.pick_one.predictor import Rule, pick_one_predictor
from menusim.study.overview import known
from menusim.study.pick_one.study import MAX_ATTRIBUTES, MAX_LEVELS

MATCHED_HERE = (
    "The known sales were matched in this very market, so it shows them. Say which products they were made among."
)
NONE_FACT = "None option"
# Those that can differ between the scenarios of one export.
LINEUP_FACTS = (NONE_FACT, COSTS_FACT)
Groups = Annotated[
    dict[Text, Annotated[list[Text], Field(max_length=MAX_LEVELS)]],
    Field(max_length=MAX_ATTRIBUTES, description="For a respondent variable, the groups to keep"),
]


class ProductSales(Strict, CalibrationChoice):
    sales: dict[Text, Cost] = Field(
        {}, max_length=MAX_PRODUCTS, description="Known sales of some or all products, by name"
    )
    basis: Basis = Field("orders", description="orders: shares of customers, from 0 to 1. mix: units sold")
    lineup: Lineup | None = Field(None, description="The market that these sales were made in. Empty: the base")


class ProductMarket(Lineup):
    """A lineup, and how to look at it."""

    base: Lineup | None = Field(None, description="What changes are measured from. Products are matched by name")
    base_name: Text = Field("", description="What reports call the base")
    rule: Rule = Field("draws", description="Logit probabilities averaged over draws, or everyone's first choice")
    segment: Groups = Field({})
    calibration: ProductSales | None = None
    customers: float = Field(CUSTOMERS, ge=1, le=MAX_CUSTOMERS)

    def without_costs(self) -> Self:
        return super().without_costs().model_copy(update={"base": self.base and self.base.without_costs()})

    def calibrated_as(self, other: "ProductMarket") -> Self:
        """With the other's calibration, which stays tied to the market that its sales were made in."""
        if other.calibration is None or other is self:
            return self
        return self.model_copy(update={"calibration": other.calibration.model_copy(update={"lineup": other.sold_in})})

    @property
    def sold_in(self) -> Lineup:
        """The market that the calibration's sales were made in."""
        return (self.calibration.lineup if self.calibration else None) or self.base or self

    @property
    def base_label(self) -> str:
        return "" if self.base is None else self.base_name or "an earlier market"


@dataclass(frozen=True)
class ProductResult(Result):
    name: str
    attributes: dict[str, Value]  # as they were understood
    price: float | None
    cost: float | None  # with that of its levels
    ours: bool
    available: bool
    cautions: tuple[str, ...]


@dataclass(frozen=True)
class MarketResult:
    products: tuple[ProductResult, ...]
    none: Figure | None  # the share who buy nothing
    ours: Result
    # Products of the base that the lineup lacks. Their share is now 0.
    withdrawn: dict[str, Figure]
    source: Source


@dataclass(frozen=True)
class GroupResult:
    group: str
    base_size: BaseSize
    shares: tuple[Figure, ...]  # of each product
    none: Figure | None
    ours: Result  # for the group's part of the customers


@dataclass(frozen=True)
class MarketSplit:
    variable: str
    products: tuple[str, ...]
    groups: tuple[GroupResult, ...]
    source: Source


class Contest:
    """A market that has been checked against a fit: its scenarios, and the simulator that looks at it as it asks."""

    def __init__(self, subject: Fit | Simulator, market: Lineup, decimal_mark: DecimalMark | None = None) -> None:
        simulator = as_simulator(subject)
        market = market if isinstance(market, ProductMarket) else ProductMarket(**dict(market))
        self.market, self.coding = market, pick_one_predictor(simulator.fit).coding
        self.scenario = self.base = product_scenario(self.coding, market, "", decimal_mark)
        if market.base:
            self.base = product_scenario(self.coding, _comparable(market.base, market), "base.", decimal_mark)
        self.simulator = simulator.viewed(market.segment, self._known_sales(simulator, decimal_mark), market.rule)

    def _known_sales(self, simulator: Simulator, decimal_mark: DecimalMark | None) -> KnownSales | None:
        if (given := self.market.calibration) is None:
            return None
        if given.saved:
            return simulator.saved(given.saved).at_scale(given.price_scale)
        # Only what people choose between, in numbers, so that costs and spellings do not call for a new calibration.
        lineup = self.market.sold_in
        sold_in = product_scenario(self.coding, lineup, "calibration.lineup.", decimal_mark)
        products = (
            Product(name=product.name, attributes=described(self.coding, values), available=product.available)
            for product, values in zip(lineup.products, sold_in.attributes.T, strict=True)
        )
        known = KnownSales(given.sales, given.basis, lineup=Lineup(products=tuple(products), none=lineup.none))
        return known.at_scale(given.price_scale)

    def stated(self, source: Source, base: str | None = None) -> Source:
        """With what the market adds to it. `base` is what changes are from, if not the market's own base."""
        market = self.market
        facts = what_if_facts(market.customers, base or self._described_base())
        if self.coding.none_option and not market.none:
            facts[NONE_FACT] = "Switched off: everyone buys something"
        if costs := [
            f"{name} {level} {number_text(cost)}"
            for name, of in market.level_costs.items()
            for level, cost in of.items()
        ]:
            facts[COSTS_FACT] = f"Levels add: {'; '.join(costs)}"
        given = market.calibration
        unanchored = given is not None and bool(given.sales) and not (given.lineup or market.base)
        return source.stating(facts).warning(*[MATCHED_HERE] * unanchored)

    def _described_base(self) -> str:
        if self.market.base is None:
            return "No base"
        products = listed([name for name, on in zip(self.base.names, self.base.available, strict=True) if on])
        without_none = ", with the none option off" * (self.coding.none_option and not self.base.none)
        return f"{self.market.base_label} ({products}{without_none})"


def _comparable(base: Lineup, now: Lineup) -> Lineup:
    """The base, with today's idea of which products are ours and, where it has no costs, today's costs."""
    today = {name_key(product.name): product for product in now.products}

    def updated(product: Product) -> Product:
        same = today.get(name_key(product.name), product)
        return product.model_copy(
            update={"ours": same.ours, "cost": same.cost if product.cost is None else product.cost}
        )

    level_costs = base.level_costs if any(base.level_costs.values()) else now.level_costs
    return base.model_copy(update={"products": tuple(map(updated, base.products)), "level_costs": level_costs})


def simulate_market(subject: Fit | Simulator, market: Lineup, decimal_mark: DecimalMark | None = None) -> MarketResult:
    """A segment, calibration or rule that the market gives takes the place of a simulator's."""
    contest = Contest(subject, market, decimal_mark)
    scenario, coding = contest.scenario, contest.coding
    now, before = contest.simulator.sales(scenario), contest.simulator.sales(contest.base)
    notes = cautions(coding, scenario.attributes)
    products = [
        ProductResult(
            **vars(result),
            name=scenario.names[at],
            attributes=described(coding, scenario.attributes[:, at]),
            price=known(scenario.prices[at]),
            cost=known(scenario.costs[at]),
            ours=bool(scenario.ours[at]),
            available=bool(scenario.available[at]),
            cautions=tuple(notes[at]),
        )
        for at, result in enumerate(offer_results(now, before, contest.market.customers))
    ]
    return MarketResult(
        products=tuple(products),
        none=_none_share(now, before),
        ours=our_result(now, before, contest.market.customers),
        withdrawn=_withdrawn(now, before),
        source=contest.stated(contest.simulator.source),
    )


def _none_share(now: Sales, base: Sales) -> Figure | None:
    return figures(now.nothing, base.nothing)[0] if now.scenario.none or base.scenario.none else None


def _withdrawn(now: Sales, base: Sales) -> dict[str, Figure]:
    present = set(map(name_key, now.scenario.names))
    gone = {name: at for at, name in enumerate(base.scenario.names) if name_key(name) not in present}
    if not gone:
        return {}
    shares = base.shares.take(list(gone.values()))
    return dict(zip(gone, figures(shares.map(np.zeros_like), shares), strict=True))


def split_market(
    subject: Fit | Simulator, market: Lineup, variable: str, decimal_mark: DecimalMark | None = None
) -> MarketSplit:
    """The groups' units, revenue and profit add up to those of the market's segment."""
    contest = Contest(subject, market, decimal_mark)
    groups = tuple(
        GroupResult(
            group,
            size,
            shares=offer_shares(now, before),
            none=_none_share(now, before) if now.scenario.none else None,
            ours=our_result(now, before, contest.market.customers * size.weighted_share),
        )
        for group, size, now, before in group_sales(contest.simulator, variable, contest.scenario, contest.base)
    )
    return MarketSplit(variable, contest.scenario.names, groups, contest.stated(split_source(contest.simulator)))

"""Shares, revenue and profit of competing products."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from menusim.core.arrays import Bools, Floats, Ints
from menusim.core.names import name_key
from menusim.core.numbers import DecimalMark
from menusim.forecast.figures import Figure, figures
from menusim.forecast.market import Uncertain
from menusim.forecast.pick_one.products import Lineup, Offer, Text, Value, cautions, described, offer_of
from menusim.forecast.pick_one.tastes import Tastes, population_of, tastes_of
from menusim.forecast.segments import BaseSize, base_size, groups_within
from menusim.forecast.simulator import EVERYONE_ALIKE, Source, source_of
from menusim.forecast.what_if import CUSTOMERS, MAX_CUSTOMERS
from menusim.models.fit import Fit
from menusim.study.overview import known
from menusim.study.pick_one.study import MAX_ATTRIBUTES, MAX_LEVELS

Rule = Literal["draws", "first-choice"]
FIRST_CHOICE_RULE = "First choice: in each draw, each respondent buys the product with the highest utility"
ONE_WINNER = "This fit has few distinct tastes, so first choice gives extreme shares. Use a hierarchical Bayes fit."
# Utilities that are closer than this differ only by rounding.
TIE = 1e-4

Groups = Annotated[
    dict[Text, Annotated[list[Text], Field(max_length=MAX_LEVELS)]],
    Field(max_length=MAX_ATTRIBUTES, description="For a respondent variable, the groups to keep"),
]


class ProductMarket(Lineup):
    """A lineup, and how to look at it."""

    base: Lineup | None = Field(None, description="What changes are measured from. Products are matched by name")
    base_name: Text = Field("", description="What reports call the base")
    rule: Rule = Field("draws", description="Logit probabilities averaged over draws, or everyone's first choice")
    segment: Groups = Field({})
    customers: float = Field(CUSTOMERS, ge=1, le=MAX_CUSTOMERS)

    @property
    def base_label(self) -> str:
        return "" if self.base is None else self.base_name or "an earlier market"


@dataclass(frozen=True)
class Result:
    """Revenue needs a price attribute, and profit a cost too."""

    share: Figure
    units: Figure
    revenue: Figure | None
    profit: Figure | None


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


def choice_weights(utilities: Floats, rule: Rule) -> tuple[Floats, Floats]:
    """Each alternative's chance, up to a factor, and the highest utility. Alternatives are the first axis."""
    top = utilities.max(axis=0, initial=-np.inf)
    gaps = utilities - top
    return np.exp(gaps) if rule == "draws" else (gaps > -TIE).astype(np.float32), top


def alternatives(offer: Offer) -> tuple[Floats, Ints]:
    """The features of what is on the market, and where each is among the products and, last, the none option."""
    coding = offer.coding
    places = np.flatnonzero([*offer.available, offer.none])
    return np.vstack([coding.encode(offer.values).T, coding.none_features])[places].astype(np.float32), places


def margins(offer: Offer) -> Floats:
    """[3, product]: what one sale adds to share, revenue and profit. NaN where that is unknown."""
    return np.stack([np.ones(len(offer.names)), offer.prices, offer.prices - offer.costs])


def our_margins(offer: Offer) -> Floats:
    """[3, product + 1]: what each sale, and no sale, brings us."""
    ours = np.where(offer.ours & offer.available, margins(offer), 0.0)
    ours[1:] += 0.0 if offer.coding.price is not None else np.nan
    return np.pad(ours, [(0, 0), (0, 1)])


class Contest:
    """A market that has been checked against a fit."""

    def __init__(self, fit: Fit, market: ProductMarket, decimal_mark: DecimalMark | None = None) -> None:
        self.fit, self.market = fit, market
        self.tastes: Tastes = tastes_of(fit)
        self.offer = offer_of(self.tastes.coding, market, "", decimal_mark)
        self.base = offer_of(self.tastes.coding, market.base, "base.", decimal_mark) if market.base else self.offer
        self.population = population_of(fit, market.segment)

    @property
    def source(self) -> Source:
        source = source_of(self.population, self.market.segment)
        if self.market.rule == "draws":
            return source
        warnings = (*source.warnings, *([] if self.fit.spec.method == "hb" else [ONE_WINNER]))
        return replace(source, share_rule=FIRST_CHOICE_RULE, warnings=warnings)

    def shares(self, offer: Offer, segments: list[Bools] | None = None) -> list[Uncertain]:
        """For the population or for each segment, [product + 1]: each product's share, then that of none."""
        features, places = alternatives(offer)
        spread = np.eye(len(offer.names) + 1)[places]

        def chances(draw: int) -> Floats:
            weights = choice_weights(features @ self.tastes.draws[draw], self.market.rule)[0]
            return np.asarray(weights / weights.sum(axis=0))

        means = [self.population.average(chances)] if segments is None else self.population.averages(chances, segments)
        return [each.map(lambda shares: shares @ spread) for each in means]

    def base_places(self) -> Floats:
        """[base product + 1, product + 1]: 1 where they are the same."""
        before, now = ([*map(name_key, each.names), ""] for each in (self.base, self.offer))
        return np.equal.outer(before, now).astype(float)


def results(now: Uncertain, base: Uncertain, customers: float) -> list[Result]:
    """From [3, case]: the share, revenue and profit for one customer, each NaN where unknown."""
    is_known = ~np.isnan(now.value + base.value)

    def scaled(each: Uncertain) -> Uncertain:
        return each.map(lambda sums: np.nan_to_num(sums)[..., [0, 0, 1, 2], :] * np.array([[1], *[[customers]] * 3]))

    found, count = figures(scaled(now), scaled(base)), is_known.shape[1]
    return [
        Result(share, units, revenue if is_known[1, case] else None, profit if is_known[2, case] else None)
        for case, (share, units, revenue, profit) in enumerate(found[case::count] for case in range(count))
    ]


def our_sums(offer: Offer, shares: Uncertain) -> Uncertain:
    """[3, 1]"""
    return shares.map(lambda each: (each @ our_margins(offer).T)[..., None])


def _comparable(contest: Contest) -> Offer:
    """The base, with today's idea of which products are ours and, where it has no costs, today's costs."""
    base, offer = contest.base, contest.offer
    same = contest.base_places()[:-1, :-1] > 0
    matched, match = same.any(axis=1), same.argmax(axis=1)
    return replace(
        base,
        ours=np.where(matched, offer.ours[match], base.ours),
        own_costs=np.where(matched & np.isnan(base.own_costs), offer.own_costs[match], base.own_costs),
        level_costs=base.level_costs or offer.level_costs,
    )


def simulate_market(fit: Fit, market: ProductMarket, decimal_mark: DecimalMark | None = None) -> MarketResult:
    contest = Contest(fit, market, decimal_mark)
    offer, base, places = contest.offer, _comparable(contest), contest.base_places()
    (now,) = contest.shares(offer)
    (before,) = contest.shares(base) if market.base else (now,)
    same = places[:-1, :-1] > 0
    base_margins = np.where(same.any(axis=0), margins(base)[:, same.argmax(axis=0)], 0.0)
    matched = before.map(lambda shares: shares @ places)
    each = results(
        now.map(lambda shares: shares[..., None, :-1] * margins(offer)),
        matched.map(lambda shares: shares[..., None, :-1] * base_margins),
        market.customers,
    )
    prices, costs, notes = offer.prices.tolist(), offer.costs.tolist(), cautions(offer.coding, offer.values)
    products = [
        ProductResult(
            **vars(result),
            name=offer.names[at],
            attributes=described(offer.coding, offer.values[:, at]),
            price=known(prices[at]),
            cost=known(costs[at]),
            ours=bool(offer.ours[at]),
            available=bool(offer.available[at]),
            cautions=tuple(notes[at]),
        )
        for at, result in enumerate(each)
    ]
    gone = figures(before.map(np.zeros_like), before)
    return MarketResult(
        products=tuple(products),
        none=figures(now, matched)[-1] if offer.none or base.none else None,
        ours=results(our_sums(offer, now), our_sums(base, before), market.customers)[0],
        withdrawn={name: gone[at] for at, name in enumerate(base.names) if not same[at].any()},
        source=contest.source,
    )


def split_market(
    fit: Fit, market: ProductMarket, variable: str, decimal_mark: DecimalMark | None = None
) -> MarketSplit:
    """The groups' units, revenue and profit add up to those of the market's segment."""
    contest = Contest(fit, market, decimal_mark)
    offer, base, places, weights = (
        contest.offer,
        _comparable(contest),
        contest.base_places(),
        contest.population.weights,
    )
    members = groups_within(fit.respondents, variable, contest.population.members)
    found = []
    for label, now, before in zip(
        members, *(contest.shares(each, list(members.values())) for each in (offer, base)), strict=True
    ):
        size = base_size(weights, members[label])
        *shares, none = figures(now, before.map(lambda shares: shares @ places))
        (ours,) = results(our_sums(offer, now), our_sums(base, before), market.customers * size.weighted_share)
        found.append(GroupResult(label, size, tuple(shares), none if offer.none else None, ours))
    source = contest.source
    if contest.tastes.people == 1 and EVERYONE_ALIKE not in source.warnings:
        source = replace(source, warnings=(*source.warnings, EVERYONE_ALIKE))
    return MarketSplit(variable, offer.names, tuple(found), source)

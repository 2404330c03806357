"""Forecasts of whole orders, which only the basket model makes. Items are positions in the menu."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from menusim.core.arrays import Bools, Floats
from menusim.core.errors import InputError
from menusim.forecast.market import Market, Uncertain
from menusim.study.rules import keeps_rules

if TYPE_CHECKING:
    from menusim.models.basket.predictor import BasketPredictor

# Simulated orders nominate the likeliest baskets and pairs, whose chances are then computed exactly.
SIMULATED_PEOPLE, ORDERS_EACH, SIMULATED_DRAWS = 2_048, 16, 16
NOMINEES_FOR_EACH_PLACE = 3


class Ranking(NamedTuple):
    """From the likeliest down."""

    items: list[tuple[int, ...]]
    shares: Uncertain  # [rank]


def forecasts_baskets(market: Market) -> bool:
    return market.fit.spec.model == "basket" and not market.fit.inferred


def _predictor(market: Market) -> "BasketPredictor":
    if not forecasts_baskets(market):
        raise InputError("Only the basket model forecasts whole orders. Fit the study with it.")
    return cast("BasketPredictor", market.predictor)


def order_sizes(market: Market, prices: Floats) -> Uncertain:
    """[11]: the shares of orders with 0, 1, ... 9 items, and with more."""
    predictor, perceived = _predictor(market), market.perceived_prices(prices)
    sizes = market.average(lambda draw: predictor.answer(predictor.questions.sizes, draw, perceived(draw))[1:])
    return sizes.map(lambda each: np.concatenate([each, np.maximum(1 - each.sum(-1, keepdims=True), 0)], axis=-1))


def at_least_one(market: Market, prices: Floats, sets: Sequence[Sequence[int]]) -> Uncertain:
    """[set]: the share of orders with any of the set's items."""
    predictor, perceived = _predictor(market), market.perceived_prices(prices)
    program = predictor.questions.none_of(sets)
    nones = market.average(lambda draw: predictor.answer(program, draw, perceived(draw))[1:])
    return nones.map(lambda each: np.maximum(1 - each, 0))


def together(market: Market, prices: Floats, pairs: Sequence[Sequence[int]]) -> Uncertain:
    """[pair]: the share of orders with both items."""
    either = at_least_one(market, prices, [each for one, other in pairs for each in ([one], [other], [one, other])])
    return either.map(lambda each: np.maximum(each[..., 0::3] + each[..., 1::3] - each[..., 2::3], 0))


def basket_shares(market: Market, prices: Floats, baskets: Bools) -> Uncertain:
    """[basket]: the share of orders that are exactly each of `baskets` [basket, item], which keep the menu's rules."""
    chances, perceived = _predictor(market).order_probabilities(baskets), market.perceived_prices(prices)
    return market.average(lambda draw: chances(draw, perceived(draw)))


def likeliest(market: Market, prices: Floats, count: int = 10) -> tuple[Ranking, Ranking]:
    """The likeliest baskets, apart from the empty one, and the pairs that are most often bought together.

    An item and an upgrade that requires it are not a pair.
    """
    menu, random = market.fit.menu, np.random.default_rng(market.fit.spec.seed)
    draws, nominees = market.draws[:SIMULATED_DRAWS], count * NOMINEES_FOR_EACH_PLACE
    chances = market.weights / market.weights.sum()
    people = random.choice(len(chances), (len(draws), SIMULATED_PEOPLE // len(draws)), p=chances)
    typical = market.perceived_prices(prices)(-1)
    orders = _predictor(market).simulated_orders(dict(zip(draws, people, strict=True)), typical, ORDERS_EACH, random)
    orders = orders[orders.any(axis=1) & keeps_rules(menu, prices, orders)]

    packed = np.packbits(orders, axis=1)
    _, first, times = np.unique(packed.view(f"V{packed.shape[1]}"), return_index=True, return_counts=True)
    baskets = orders[first[np.argsort(-times, kind="stable")[:nominees]]]

    indicators = orders.astype(np.float32)
    both = np.triu(indicators.T @ indicators, 1)
    for item in range(len(menu)):
        both[item, menu.lineage(item)] = both[menu.lineage(item), item] = 0
    commonest = np.argsort(-both.ravel(), kind="stable")[: min(nominees, np.count_nonzero(both))]
    pairs = [divmod(cell, len(menu)) for cell in commonest.tolist()]
    contents = [tuple(np.flatnonzero(basket).tolist()) for basket in baskets]
    return (
        _ranked(contents, basket_shares(market, prices, baskets), count),
        _ranked(pairs, together(market, prices, pairs), count),
    )


def _ranked(items: Sequence[tuple[int, ...]], shares: Uncertain, count: int) -> Ranking:
    best = np.argsort(-shares.value, kind="stable")[:count]
    return Ranking([items[each] for each in best], shares.map(lambda each: each[..., best]))

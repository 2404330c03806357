"""Simulated markets whose people decide in unlike ways, none of them the basket model's. Their truth is known."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from menusim.core.arrays import Bools, Floats
from menusim.study.menu import Item, Menu, PickLimit
from menusim.study.study import MenuStudy, MenuTasks, Respondents

PRICE_STEPS = (0.8, 0.9, 1.0, 1.1, 1.2)
OUT_OF_REACH = 1e4

# Orders [person, item] at prices [person, item]. It draws the same luck whatever the prices are.
Crowd = Callable[[Floats, Generator], Bools]


class SimulatedMarket(ABC):
    """The seed draws the menu and what is liked on it."""

    # The number of items in each section, and their usual price.
    sections: ClassVar[dict[str, tuple[int, float]]]
    limits: ClassVar[tuple[PickLimit, ...]] = ()
    shown: ClassVar[float] = 1.0

    def __init__(self, seed: int) -> None:
        self.seed = seed
        counts, usual = np.transpose(list(self.sections.values()))
        self.section = np.repeat(np.arange(len(counts)), counts.astype(int))
        self.members = [np.flatnonzero(self.section == each) for each in range(len(counts))]
        random = np.random.default_rng([seed, 0])
        self.prices = (usual[self.section] * random.uniform(0.75, 1.3, len(self.section))).round(1) - 0.05
        self.costs = (self.prices * random.uniform(0.25, 0.5, len(self.prices))).round(2)
        self.appeal = random.normal(size=len(self.prices))
        self.styles = random.normal(size=(3, len(self.prices))) / np.sqrt(3)

    @cached_property
    def menu(self) -> Menu:
        sections = np.array(list(self.sections))[self.section].tolist()
        columns = zip(sections, self.prices.round(2).tolist(), self.costs.tolist(), strict=True)
        items = (Item(f"{name} {at + 1}", name, price, cost=cost) for at, (name, price, cost) in enumerate(columns))
        return Menu(tuple(items), self.limits)

    @abstractmethod
    def crowd(self, count: int, random: Generator) -> Crowd: ...

    def _likings(self, count: int, random: Generator) -> Floats:
        """[person, item], with a deviation of about 1.3."""
        shared = 0.5 * self.appeal + 0.7 * random.normal(size=(count, 3)) @ self.styles
        return np.asarray(shared + random.normal(size=(count, len(self.prices))))

    def study(self, people: int = 600, tasks: int = 10, hidden: Sequence[int] = ()) -> MenuStudy:
        random = np.random.default_rng([self.seed, 1])
        crowd, shape = self.crowd(people, random), (people, tasks, len(self.prices))
        prices = (self.prices * random.choice(PRICE_STEPS, shape)).round(2)
        prices[random.random(shape) > self.shown] = np.nan
        prices[..., list(hidden)] = np.nan
        chosen = np.stack([crowd(np.nan_to_num(each, nan=OUT_OF_REACH), random) for each in prices.swapaxes(0, 1)], 1)
        rows = people * tasks
        return MenuStudy(
            self.menu,
            Respondents(tuple(map(str, range(people))), np.zeros(people, bool), np.ones(people), {}),
            MenuTasks(
                np.repeat(np.arange(people), tasks),
                tuple(map(str, range(tasks))) * people,
                np.zeros(rows, bool),
                np.full(rows, np.nan),
                prices.reshape(rows, -1),
                (chosen & ~np.isnan(prices)).reshape(rows, -1),
            ),
        )

    def truth(self, people: int = 50_000) -> Callable[[Floats], Floats]:
        """The population's shares [item] at prices [item], where NaN is off the menu."""
        crowd = self.crowd(people, np.random.default_rng([self.seed, 2]))

        def shares(prices: Floats) -> Floats:
            seen = np.tile(np.nan_to_num(prices, nan=OUT_OF_REACH), (people, 1))
            return np.asarray(crowd(seen, np.random.default_rng([self.seed, 3])).mean(axis=0) * ~np.isnan(prices))

        return shares


class Bistro(SimulatedMarket):
    """Diners choose a dish by what goes with it, since each dish has its own wine and side. Some only drink."""

    sections: ClassVar = {"Dish": (6, 15.0), "Wine": (5, 6.5), "Side": (5, 4.0), "Pudding": (3, 6.0)}

    def crowd(self, count: int, random: Generator) -> Crowd:
        likings, thrift = self._likings(count, random), random.lognormal(1.2, 0.5, (count, 1))
        dishes, rows = self.members[0], np.arange(count)
        matches = np.zeros((len(dishes) + 1, len(self.prices)))
        for members in self.members[1:3]:
            matches[dishes, np.random.default_rng(self.seed).choice(members, len(dishes))] = 2.0
        matches[-1] = -1.5

        def order(prices: Floats, luck: Generator) -> Bools:
            utility = likings - thrift * np.log(prices / self.prices) + luck.normal(size=prices.shape) - 1.6
            extras = [np.maximum((utility[:, None, m] + matches[:, m]).max(axis=2), 0) for m in self.members[1:]]
            dish = (np.column_stack([utility[:, dishes], np.zeros(count)]) + 0.5 * sum(extras)).argmax(axis=1)
            chosen, utility = np.zeros(prices.shape, bool), utility + matches[dish]
            chosen[:, dishes] = dish[:, None] == dishes
            for members in self.members[1:]:
                best = members[utility[:, members].argmax(axis=1)]
                chosen[rows, best] = utility[rows, best] > 0
            return chosen

        return order


class Cinema(SimulatedMarket):
    """The cheapest ticket decides who comes. Treats come out of a purse of their own, which a dear ticket shrinks."""

    sections: ClassVar = {"Ticket": (3, 12.0), "Popcorn": (4, 6.0), "Drink": (4, 4.0), "Sweet": (5, 3.0)}
    limits = (PickLimit("Ticket", maximum=1),)

    def crowd(self, count: int, random: Generator) -> Crowd:
        likings, thrift = self._likings(count, random), random.gamma(3, 0.12, (count, 1))
        tickets, rows = self.members[0], np.arange(count)
        keenness = self.prices[tickets].min() * random.lognormal(0.25, 0.35, count)
        purses = random.lognormal(2.3, 0.5, count)

        def order(prices: Floats, luck: Generator) -> Bools:
            comes = prices[:, tickets].min(axis=1) < keenness * luck.lognormal(0, 0.15, count)
            utility = likings - thrift * (prices - self.prices) + luck.logistic(0, 0.6, prices.shape)
            ticket, chosen = utility[:, tickets].argmax(axis=1), np.zeros(prices.shape, bool)
            chosen[rows, ticket] = True
            left = purses * luck.lognormal(0, 0.2, count) - 0.4 * (prices[rows, ticket] - 12)
            for members in self.members[1:]:
                affordable = np.where(prices[:, members] <= left[:, None], utility[:, members], -np.inf)
                best, buys = members[affordable.argmax(axis=1)], affordable.max(axis=1) > 0.9
                chosen[rows, best] = buys
                left -= buys * prices[rows, best]
            return np.asarray(chosen & comes[:, None])

        return order


class Grocer(SimulatedMarket):
    """In each of nine aisles, shoppers take the first brand on their list that is on the shelf at a tolerable price."""

    sections: ClassVar = {f"Aisle {at + 1}": (4, price) for at, price in enumerate([2, 5, 3, 8, 2.5, 4, 6, 3, 2.0])}
    shown = 0.85

    def crowd(self, count: int, random: Generator) -> Crowd:
        likings, rows = self._likings(count, random), np.arange(count)
        tolerance = 0.1 + 0.12 * likings + random.normal(0, 0.15, (count, 1))
        needs = random.beta(1.2, 1.8, (count, len(self.members)))

        def order(prices: Floats, luck: Generator) -> Bools:
            tolerable = np.log(prices / self.prices) < tolerance + luck.normal(0, 0.1, prices.shape)
            # A deep cut catches the eye, and moves a brand up the list.
            rank = likings + luck.normal(0, 0.6, prices.shape) + 0.8 * (prices < 0.85 * self.prices)
            listed, needed = np.where(tolerable & (likings > 0), rank, -np.inf), luck.random(needs.shape) < needs
            chosen = np.zeros(prices.shape, bool)
            for aisle, members in enumerate(self.members):
                best = members[listed[:, members].argmax(axis=1)]
                chosen[rows, best] = needed[:, aisle] & np.isfinite(listed[rows, best])
            return chosen

        return order


class Salon(SimulatedMarket):
    """Clients avoid regret within a section, and a fifth take price for quality. They add up the bill, and if it
    shocks them, strike off the dearest extra or leave."""

    sections: ClassVar = {"Cut": (4, 40.0), "Colour": (4, 30.0), "Care": (5, 12.0), "Product": (6, 9.0)}

    def crowd(self, count: int, random: Generator) -> Crowd:
        likings, rows = self._likings(count, random), np.arange(count)
        thrift = np.where(random.random((count, 1)) < 0.2, -0.5, random.gamma(4, 0.9, (count, 1)))
        bars = np.array([-0.5, 1.5, 1.2, 1.6]) + random.normal(0, 0.7, (count, len(self.members)))
        patience = random.normal(0.2, 0.12, count)

        def order(prices: Floats, luck: Generator) -> Bools:
            pain = np.where(prices < OUT_OF_REACH, thrift * (prices / self.prices - 1), 50.0)
            mood, chosen = likings + luck.gumbel(-0.4, 0.7, prices.shape), np.zeros(prices.shape, bool)
            for section, members in enumerate(self.members):
                regret = np.logaddexp(0, 2 * (pain[:, members, None] - pain[:, None, members])).mean(axis=2)
                best = members[(mood[:, members] - regret).argmax(axis=1)]
                chosen[rows, best] = mood[rows, best] - 0.6 * pain[rows, best] > bars[:, section]
            rise = (chosen * prices).sum(axis=1) / np.maximum(chosen @ self.prices, 1e-9) - 1
            shock = rise - patience + luck.normal(0, 0.08, count)
            extras = chosen * prices * (self.section > 0)
            chosen[rows, extras.argmax(axis=1)] &= (shock < -0.05) | ~extras.any(axis=1)
            return np.asarray(chosen & (shock < 0.1)[:, None])

        return order


class Takeaway(SimulatedMarket):
    """Households take whatever is worth its price, less for each further dish of a kind. Delivery is free above a
    sum, which they reach with the least unwanted extra if that is cheaper than the fee. Then they may cook instead."""

    sections: ClassVar = {"Curry": (7, 10.0), "Rice": (3, 3.5), "Bread": (4, 3.0), "Starter": (5, 5.0)}
    free_from, fee = 22.0, 3.0

    def crowd(self, count: int, random: Generator) -> Crowd:
        hunger, rows = random.normal(0, 0.15, (count, 1)), np.arange(count)
        usual = np.array([0.0, -0.05, -0.15, -0.35])[self.section]
        worths = self.prices * np.exp(usual + hunger + 0.25 * self._likings(count, random))
        cooking = random.gamma(2, 1.2, count)

        def order(prices: Floats, luck: Generator) -> Bools:
            gains = worths * luck.lognormal(0, 0.25, prices.shape) - prices
            for members in self.members:
                gains[:, members] -= 0.35 * self.prices[members] * (-gains[:, members]).argsort().argsort()
            chosen = gains > 0
            bill = (chosen * prices).sum(axis=1)
            top_ups = np.where(~chosen & (bill[:, None] + prices >= self.free_from), gains, -np.inf)
            chosen[rows, top_ups.argmax(axis=1)] |= (bill < self.free_from) & (top_ups.max(axis=1) > -self.fee)
            gain = (chosen * gains).sum(axis=1) - self.fee * ((chosen * prices).sum(axis=1) < self.free_from)
            return np.asarray(chosen & (gain > cooking + luck.normal(0, 2, count))[:, None])

        return order


MARKETS: dict[str, Callable[[int], SimulatedMarket]] = {
    "bistro": Bistro,
    "cinema": Cinema,
    "grocer": Grocer,
    "salon": Salon,
    "takeaway": Takeaway,
}

"""Leaves each bundle of a simulated study out of the survey in turn, and scores its inferred share against the truth.

python -m benchmarks.bundles [--seeds 11 12]
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.random import Generator

from benchmarks.markets import Crowd, SimulatedMarket
from menusim.core.arrays import Bools, Floats
from menusim.forecast.figures import Figure
from menusim.forecast.new_bundles import NewBundle
from menusim.forecast.what_if import simulate
from menusim.models.fit import Fit
from menusim.models.fitting import fit_study
from menusim.models.spec import Spec
from menusim.study.menu import Menu
from menusim.study.study import MenuStudy

SINGLES, MEALS = 10, 5
PEOPLE, TASKS = 400, 10
TARGET_POINTS = 3.5


class MealMarket(SimulatedMarket):
    """Each meal is a main with a side, a drink or both, at 8% to 20% off. `surveyed` are those that people see."""

    sections: ClassVar = {"Main": (4, 5.5), "Side": (3, 2.5), "Drink": (3, 2.2), "Meal": (MEALS, 0.0)}

    def __init__(self, seed: int, surveyed: tuple[int, ...] = tuple(range(MEALS))) -> None:
        super().__init__(seed)
        random, self.kept = np.random.default_rng([seed, 9]), [*range(SINGLES), *(SINGLES + at for at in surveyed)]
        self.parts = np.zeros((MEALS, SINGLES), dtype=bool)
        mains, sides, drinks = (np.resize(random.permutation(each), MEALS) for each in self.members[:3])
        for meal, parts in enumerate(zip(mains, sides, drinks, strict=True)):
            self.parts[meal, list(parts if meal < 3 else (parts[0], parts[meal - 2]))] = True
        self.prices[SINGLES:] = (self.parts @ self.prices[:SINGLES] * random.uniform(0.8, 0.92, MEALS)).round(1) - 0.01
        self.costs[SINGLES:] = self.parts @ self.costs[:SINGLES]

    @cached_property
    def menu(self) -> Menu:
        items = super().menu.items
        parts = [tuple(items[part].name for part in np.flatnonzero(each)) for each in self.parts]
        meals = (replace(item, bundle_of=each) for item, each in zip(items[SINGLES:], parts, strict=True))
        return Menu((*items[:SINGLES], *meals))

    def survey(self) -> MenuStudy:
        """People never see the other meals, so they order as if those did not exist."""
        study = self.study(PEOPLE, TASKS, hidden=[at for at in range(len(self.prices)) if at not in self.kept])
        tasks = replace(study.tasks, prices=study.tasks.prices[:, self.kept], chosen=study.tasks.chosen[:, self.kept])
        return MenuStudy(Menu(tuple(self.menu.items[at] for at in self.kept)), study.respondents, tasks)


class Calculators(MealMarket):
    """People take the best tray for its money. A meal is its parts, with a bonus that differs by meal and person."""

    def crowd(self, count: int, random: Generator) -> Crowd:
        thrift = random.lognormal(-0.5, 0.4, (count, 1))
        values = self._likings(count, random)[:, :SINGLES] + np.array([-1.0, -1.7, -1.5])[self.section[:SINGLES]]
        values += thrift * self.prices[:SINGLES]
        bonuses = -0.6 + 0.4 * self.appeal[SINGLES:] + random.normal(0, 0.8, (count, 1))
        bonuses += random.normal(0, 0.4, (count, MEALS))
        singles = np.array([np.isin(range(SINGLES), picks) for picks in product(*([-1, *m] for m in self.members[:3]))])
        # A meal fills its parts' sections, and the others stay open.
        fills = self.parts @ (self.section[:SINGLES, None] == self.section[:SINGLES])
        trays = np.vstack(
            [
                np.hstack([singles[~(singles @ full)], np.tile(meal, ((~(singles @ full)).sum(), 1))])
                for full, meal in zip(
                    [np.zeros(SINGLES, bool), *fills], np.eye(MEALS + 1, dtype=bool)[:, 1:], strict=True
                )
            ]
        )

        def order(prices: Floats, luck: Generator) -> Bools:
            today = values + luck.normal(0, 1.0, values.shape)
            meals = today @ self.parts.T + bonuses + luck.normal(0, 0.8, bonuses.shape)
            return np.asarray(trays[((np.hstack([today, meals]) - thrift * prices) @ trays.T).argmax(axis=1)])

        return order


class Browsers(MealMarket):
    """People first look at the meals and mains, and then fill the gaps. A meal has an appeal of its own, and only
    some of its parts'. Prices count in percent."""

    def crowd(self, count: int, random: Generator) -> Crowd:
        likings, thrift = self._likings(count, random), random.gamma(4, 0.8, (count, 1))
        of_parts = likings[:, :SINGLES] @ (self.parts * np.where(self.section[:SINGLES] == 0, 0.7, 0.3)).T
        likings[:, SINGLES:] = of_parts + 0.5 * likings[:, SINGLES:] + random.normal(-0.4, 0.9, (count, 1))
        openers, rows = np.concatenate([self.members[0], self.members[3]]), np.arange(count)

        def order(prices: Floats, luck: Generator) -> Bools:
            utility = likings - thrift * np.log(prices / self.prices) + luck.gumbel(size=prices.shape)
            chosen, first = np.zeros(prices.shape, bool), openers[utility[:, openers].argmax(axis=1)]
            chosen[rows, first] = eats = utility[rows, first] > 1.6 + luck.gumbel(size=count)
            for members in self.members[1:3]:
                best, has_one = members[utility[:, members].argmax(axis=1)], self.parts[:, members].any(axis=1)
                wants = utility[rows, best] + eats > 3.0 + luck.logistic(0, 0.5, count)
                chosen[rows, best] = wants & ~(chosen[:, SINGLES:] @ has_one)
            return chosen

        return order


MARKETS: dict[str, type[MealMarket]] = {"calculators": Calculators, "browsers": Browsers}


class Score(NamedTuple):
    """Each is a forecast and its truth."""

    share: tuple[Figure, float]
    revenue: tuple[Figure, float]  # for a customer. The truth is that of its change
    from_parts: tuple[float, float]  # the change in the summed shares of its parts
    from_meals: tuple[float, float]


def score(market: MealMarket, fit: Fit, meal: int, truth: Callable[[Floats], Floats]) -> Score:
    """Adds a meal to the surveyed menu."""
    item, positions = market.menu.items[SINGLES + meal], np.arange(len(market.prices))
    before = truth(np.where(np.isin(positions, market.kept), market.prices, np.nan))
    change = truth(np.where(np.isin(positions, [*market.kept, SINGLES + meal]), market.prices, np.nan)) - before
    forecast = simulate(fit, {item.name: NewBundle(price=item.base_price, bundle_of=item.bundle_of)})

    def moved(names: tuple[str, ...]) -> tuple[float, float]:
        return sum(forecast[name].share.change for name in names), change[market.menu.named(names)].sum()

    share, revenue = forecast[item.name].share, forecast.totals.revenue_per_customer
    others = moved(fit.menu.names[SINGLES:])
    return Score((share, change[SINGLES + meal]), (revenue, change @ market.prices), moved(item.bundle_of), others)


def report(title: str, scores: list[Score]) -> None:
    shares = 100 * np.array([(each.value, each.lower, each.upper, true) for (each, true), *_ in scores])
    gains = np.array([(each.change, each.change_lower, each.change_upper, true) for _, (each, true), *_ in scores])
    errors, taken = np.abs(shares[:, 0] - shares[:, 3]), 100 * np.mean([each[2:] for each in scores], axis=0)
    inside, gain_inside = (((each[:, 1] <= each[:, 3]) & (each[:, 3] <= each[:, 2])).sum() for each in (shares, gains))
    print(
        f"{title}: {len(scores)} meals with a mean true share of {shares[:, 3].mean():.1f}%\n"
        f"  share: mean error {errors.mean():.1f} points, largest {errors.max():.1f}, "
        f"{(errors <= TARGET_POINTS).sum()} within {TARGET_POINTS}, {inside} inside the interval, "
        f"whose mean width is {(shares[:, 2] - shares[:, 1]).mean():.1f}\n"
        f"  change in its parts {taken[0, 0]:+.1f} points (truly {taken[0, 1]:+.1f}), "
        f"and in other meals {taken[1, 0]:+.1f} ({taken[1, 1]:+.1f})\n"
        f"  revenue for a customer {gains[:, 0].mean():+.2f} (truly {gains[:, 3].mean():+.2f}), "
        f"{gain_inside} inside the interval",
        flush=True,
    )


def fitted(market: MealMarket) -> Fit:
    return fit_study(market.survey(), Spec())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[11, 12])
    seeds = parser.parse_args().seeds
    for name, kind in MARKETS.items():
        one_out, all_out = list[Score](), list[Score]()
        for seed in seeds:
            truth, bare = kind(seed).truth(), kind(seed, ())
            without_any = fitted(bare)
            for meal in range(MEALS):
                market = kind(seed, tuple(other for other in range(MEALS) if other != meal))
                one_out.append(score(market, fitted(market), meal, truth))
                all_out.append(score(bare, without_any, meal, truth))
        report(f"{name}, with the other meals surveyed", one_out)
        report(f"{name}, with no meal surveyed", all_out)


if __name__ == "__main__":
    main()

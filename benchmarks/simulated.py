"""Simulated menu studies of any size. No model in the product has the form of the process that answers them.

Diners fill a tray one item at a time until they would rather stop. A pick dulls the rest of its section, makes one
other section more tempting, and uses up some of a budget.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from menusim.core.arrays import Bools, Floats
from menusim.study.menu import NO_PARENT, Item, Menu
from menusim.study.study import MenuStudy, MenuTasks, Respondents

PRICE_STEPS = (0.9, 1.0, 1.1)
MOST_PICKS = 8
DINERS_AT_ONCE = 2_000


@dataclass(frozen=True)
class Diner:
    """By default, as large as the study of Wynimko (2022)."""

    items: int = 69
    sections: int = 10
    price_slope: float = 1.5
    seed: int = 0

    @cached_property
    def menu(self) -> Menu:
        """Every sixth item is an upgrade of the one before it."""
        random, items = np.random.default_rng(self.seed), list[Item]()
        typical_prices = random.uniform(1.5, 8, self.sections)
        for index in range(self.items):
            section = index * self.sections // self.items
            parent = items[-1] if index % 6 == 5 else None
            price = round(0.8 if parent else typical_prices[section] * random.uniform(0.7, 1.3), 1)
            items.append(
                Item(
                    f"Item {index + 1}",
                    parent.section if parent else f"Section {section + 1}",
                    price,
                    price_levels=tuple(round(price * step, 2) for step in PRICE_STEPS),
                    cost=round(price * random.uniform(0.2, 0.5), 2),
                    requires=parent.name if parent else None,
                )
            )
        return Menu(tuple(items))

    def people(self, count: int, random: np.random.Generator) -> tuple[Floats, Floats]:
        """Tastes [person, item] and thrift [person]."""
        fixed = np.random.default_rng([self.seed, 1])
        appeal, styles = fixed.normal(0, 0.8, self.items), fixed.normal(0, 0.4, (3, self.items))
        appeal -= np.where(self.menu.parents == NO_PARENT, np.log(self.items) + 0.5, 0.5)
        tastes = appeal + random.normal(size=(count, 3)) @ styles + 1.3 * random.standard_t(8, (count, self.items))
        tastes += 0.7 * random.normal(size=(count, self.sections))[:, self.menu.section_index]
        return tastes, random.lognormal(0, 0.5, count)

    def orders(self, tastes: Floats, thrift: Floats, prices: Floats, random: np.random.Generator) -> Bools:
        """Each argument has a row for each task."""
        menu, section = self.menu, self.menu.section_index
        main = menu.parents == NO_PARENT
        after = 0.9 * (section == section[:, None] + 1) - 1.3 * (section == section[:, None])
        utility = tastes - self.price_slope * thrift[:, None] * (prices - menu.base_prices) / np.sqrt(menu.base_prices)
        utility[np.isnan(prices)] = -np.inf
        chosen, hungry = np.zeros(prices.shape, dtype=bool), np.arange(len(prices))
        appeal = np.where(main, utility, -np.inf)
        for pick in range(MOST_PICKS):
            weights = np.exp(appeal[hungry]).cumsum(axis=1)
            point = random.random(len(prices))[hungry] * (weights[:, -1] + (0.5 if pick else 0.1))
            buys = point < weights[:, -1]
            hungry, item = hungry[buys], (weights > point[:, None]).argmax(axis=1)[buys]
            chosen[hungry, item], appeal[hungry, item] = True, -np.inf
            appeal[hungry] += after[item] - (0.04 * thrift[hungry] * prices[hungry, item])[:, None]
        upgrades = chosen[:, menu.parents] & (random.random(prices.shape) < expit(utility))
        return np.where(main, chosen, upgrades)

    def study(self, respondents: int = 1_542, tasks: int = 12, shown: int | None = None) -> MenuStudy:
        """A respondent's last three tasks are holdouts, with all prices low, at base and high.

        With `shown`, each task has that many main items at random, and their upgrades.
        """
        random, levels = np.random.default_rng([self.seed, 2]), np.array([i.price_levels for i in self.menu.items])
        steps = random.integers(len(PRICE_STEPS), size=(respondents, tasks, self.items), dtype=np.int8)
        steps[:, -3:] = np.arange(3)[:, None]
        prices, chosen, thrifty = levels[np.arange(self.items), steps], [], []
        if shown:
            is_main = self.menu.parents == NO_PARENT
            ranks = np.where(is_main, random.random(prices.shape), 1).argsort().argsort()
            prices = np.where(
                ranks[..., np.where(is_main, np.arange(self.items), self.menu.parents)] < shown, prices, np.nan
            )
        for some in np.split(prices, range(DINERS_AT_ONCE, respondents, DINERS_AT_ONCE)):
            tastes, thrift = self.people(len(some), random)
            by_task = tastes.repeat(tasks, axis=0), thrift.repeat(tasks), some.reshape(-1, self.items)
            chosen.append(self.orders(*by_task, random))
            thrifty += (thrift * random.lognormal(0, 0.5, len(some)) > 1).tolist()
        person, turn = np.divmod(np.arange(respondents * tasks), tasks)
        people = Respondents(
            ids=tuple(str(number + 1) for number in range(respondents)),
            holdout=np.zeros(respondents, dtype=bool),
            weights=np.ones(respondents),
            variables={"income": tuple("Low" if each else "High" for each in thrifty)},
        )
        answers = MenuTasks(
            respondent=person,
            ids=tuple(map(str, (turn + 1).tolist())),
            holdout=turn >= tasks - 3,
            seconds=np.round(random.lognormal(3, 0.3, len(turn)), 1),
            prices=prices.reshape(-1, self.items),
            chosen=np.concatenate(chosen),
        )
        return MenuStudy(self.menu, people, answers)

    def true_shares(self, scenarios: Floats, diners: int = 100_000) -> Floats:
        """[scenario, item], from the same diners in every scenario."""
        totals = np.zeros(scenarios.shape)
        for batch in range(diners // DINERS_AT_ONCE):
            people = self.people(DINERS_AT_ONCE, np.random.default_rng([self.seed, 3, batch]))
            for total, prices in zip(totals, scenarios, strict=True):
                random = np.random.default_rng([self.seed, 4, batch])
                total += self.orders(*people, np.tile(prices, (DINERS_AT_ONCE, 1)), random).mean(axis=0)
        return totals / (diners // DINERS_AT_ONCE)

"""A simulated café study. No model in the product has the form of the process that answers it.

A guest comes for breakfast, lunch or a break, and picks a drink, then something to eat, then perhaps a treat and a
second drink. Each pick is the best of what is left, or nothing. What is already on the tray makes the next pick dearer.
"""

from dataclasses import dataclass

import numpy as np

from menusim.core.arrays import Bools, Floats, Ints
from menusim.study.menu import Item, Menu, PickLimit
from menusim.study.study import MenuStudy, MenuTasks, Respondents

DEMO_NAME = "Corner café"
PRICE_STEPS = (0.8, 0.9, 1.0, 1.1, 1.2)
RANDOM_TASKS = 10
HOLDOUT_TASKS = 2

# Name, section, base price, cost and appeal.
_ITEMS = (
    ("Espresso", "Coffee", 2.40, 0.35, -2.4),
    ("Americano", "Coffee", 2.90, 0.40, -1.7),
    ("Cappuccino", "Coffee", 3.50, 0.70, -1.2),
    ("Latte", "Coffee", 3.80, 0.80, -1.0),
    ("Large latte", "Coffee", 0.60, 0.15, -0.5),
    ("Pot of tea", "Other drinks", 2.80, 0.30, -2.1),
    ("Iced matcha", "Other drinks", 4.40, 1.30, -2.4),
    ("Orange juice", "Other drinks", 3.90, 1.20, -2.1),
    ("Sparkling water", "Other drinks", 2.20, 0.40, -2.7),
    ("Croissant", "Bakery", 2.60, 0.70, -1.9),
    ("Cinnamon bun", "Bakery", 3.30, 0.85, -2.1),
    ("Banana bread", "Bakery", 3.10, 0.75, -2.6),
    ("Avocado toast", "Lunch", 7.50, 2.90, -2.2),
    ("Cheese toastie", "Lunch", 6.40, 2.10, -1.9),
    ("Caesar salad", "Lunch", 8.20, 3.30, -2.5),
    ("Soup of the day", "Lunch", 5.60, 1.60, -2.6),
    ("Brownie", "Treats", 3.20, 0.90, -2.3),
    ("Carrot cake", "Treats", 4.20, 1.30, -2.6),
    ("Cookie", "Treats", 2.10, 0.45, -2.4),
    ("Breakfast deal", "Deals", 5.40, 1.40, -1.9),
)
_UPGRADE, _UPGRADED, _DEAL, _DEAL_PARTS = "Large latte", "Latte", "Breakfast deal", ("Cappuccino", "Croissant")
_VISITS = ("Breakfast", "Lunch", "Coffee break")
# How much each kind of visit wants each section.
_APPETITES = np.array(
    [[0.4, -0.2, 1.0, -1.0, -1.0, 1.2], [-0.5, 0.4, -0.9, 1.7, -0.2, -1.6], [0.4, 0.0, -0.2, -1.9, 0.9, -0.7]]
)
_AGES = ("18 to 29", "30 to 49", "50 or over")
_SAMPLED_AGES, _TRUE_AGES = np.array([0.40, 0.38, 0.22]), np.array([0.30, 0.40, 0.30])


def demo_menu() -> Menu:
    items = tuple(
        Item(
            name,
            section,
            price,
            price_levels=tuple(round(round(price * step * 20) / 20, 2) for step in PRICE_STEPS),
            cost=cost,
            requires=_UPGRADED if name == _UPGRADE else None,
            bundle_of=_DEAL_PARTS if name == _DEAL else (),
        )
        for name, section, price, cost, _ in _ITEMS
    )
    return Menu(items, (PickLimit("Coffee", maximum=1),))


@dataclass(frozen=True)
class _Guests:
    visit: Ints
    age: Ints
    regular: Bools
    hurried: Bools  # They click through the survey without reading it.
    tastes: Floats  # [guest, item]
    thrift: Floats


def _guests(menu: Menu, count: int, random: np.random.Generator) -> _Guests:
    visit = random.choice(len(_VISITS), count, p=[0.35, 0.33, 0.32])
    age = random.choice(len(_AGES), count, p=_SAMPLED_AGES)
    regular, hurried = random.random(count) < 0.45, random.random(count) < 0.03
    sections = _APPETITES[visit] + 0.6 * random.standard_normal((count, len(menu.sections)))
    favourites = 1.1 * random.standard_normal((count, len(menu)))
    for part in _DEAL_PARTS:
        favourites[:, menu.position[_DEAL]] += 0.4 * favourites[:, menu.position[part]]
    favourites[:, menu.position["Iced matcha"]] += 0.7 * (1 - age)
    favourites[:, menu.position["Pot of tea"]] += 0.5 * (age - 1)
    tastes = np.array([row[-1] for row in _ITEMS]) + sections[:, menu.section_index] + favourites
    thrift = np.exp(0.35 * random.standard_normal(count) + 0.25 * (1 - age) - 0.2 * regular)
    tastes[hurried], thrift[hurried] = -2.0, 0.0
    return _Guests(visit, age, regular, hurried, tastes, thrift)


def _orders(menu: Menu, tastes: Floats, thrift: Floats, prices: Floats, random: np.random.Generator) -> Bools:
    """Each argument has a row for each task."""
    upgrade, upgraded, deal = (menu.position[name] for name in (_UPGRADE, _UPGRADED, _DEAL))
    utility = tastes - 2.6 * thrift[:, None] * (prices - menu.base_prices) / np.sqrt(menu.base_prices)
    chosen = np.zeros(prices.shape, dtype=bool)
    for sections, keenness, deal_covers_it in (
        (("Coffee", "Other drinks", "Deals"), 0.5, False),
        (("Bakery", "Lunch"), 0.1, True),
        (("Treats", "Bakery"), -0.4, False),
        (("Other drinks",), -1.8, False),
    ):
        open_to = np.array([item.section in sections and not item.requires for item in menu.items]) & ~chosen
        open_to[np.ix_(chosen[:, deal], np.isin(menu.names, _DEAL_PARTS))] = False
        reluctance = 0.05 * thrift * (prices * chosen).sum(axis=1) + 2.0 * deal_covers_it * chosen[:, deal]
        appeal = np.where(open_to, utility + random.gumbel(size=prices.shape), -np.inf)
        buys = appeal.max(axis=1) + keenness - reluctance > random.gumbel(size=len(prices))
        chosen[buys, appeal.argmax(axis=1)[buys]] = True
    chosen[:, upgrade] = chosen[:, upgraded] & (utility[:, upgrade] > random.logistic(size=len(prices)))
    return chosen


def demo_study(respondents: int = 400, seed: int = 0) -> MenuStudy:
    """Each respondent answers ten random tasks and two fixed holdout tasks. Every fifth is a holdout respondent."""
    menu, random = demo_menu(), np.random.default_rng(seed)
    guests = _guests(menu, respondents, random)
    each = RANDOM_TASKS + HOLDOUT_TASKS
    guest, turn = np.divmod(np.arange(respondents * each), each)
    holdout = np.arange(respondents) % 5 == 4
    steps = random.integers(len(PRICE_STEPS), size=(len(guest), len(menu)))
    fixed = random.integers(len(PRICE_STEPS), size=(each, len(menu)))
    fixed[-1] = PRICE_STEPS.index(1.0)
    is_fixed = holdout[guest] | (turn >= RANDOM_TASKS)
    steps[is_fixed] = fixed[turn[is_fixed]]
    prices = np.array([item.price_levels for item in menu.items])[np.arange(len(menu)), steps]
    chosen = _orders(menu, guests.tastes[guest], guests.thrift[guest], prices, random)
    pace = np.where(guests.hurried, 4.0, 21.0) * random.lognormal(0, 0.22, respondents)
    seconds = np.round(pace[guest] * (1 + 0.8 / (1 + turn)) * random.lognormal(0, 0.3, len(guest)), 1)
    people = Respondents(
        ids=tuple(str(number) for number in range(1001, 1001 + respondents)),
        holdout=holdout,
        weights=np.round(_TRUE_AGES / _SAMPLED_AGES, 2)[guests.age],
        variables={
            "age": tuple(_AGES[age] for age in guests.age),
            "usual visit": tuple(_VISITS[visit] for visit in guests.visit),
            "loyalty card": tuple("Yes" if regular else "No" for regular in guests.regular),
        },
    )
    task_ids = tuple(map(str, (turn + 1).tolist()))
    return MenuStudy(menu, people, MenuTasks(guest, task_ids, turn >= RANDOM_TASKS, seconds, prices, chosen))


def true_demo_shares(prices: Floats, guests: int = 200_000, seed: int = 0) -> Floats:
    """[item]: the weighted shares in the simulated population, to score forecasts against. Every item has a price."""
    menu, random = demo_menu(), np.random.default_rng(seed)
    people = _guests(menu, guests, random)
    chosen = _orders(menu, people.tastes, people.thrift, np.tile(prices, (guests, 1)), random)
    return np.asarray(np.average(chosen, axis=0, weights=(_TRUE_AGES / _SAMPLED_AGES)[people.age]))

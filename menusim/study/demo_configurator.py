"""A simulated broadband configurator, with a rival's offer on the screen. No model in the product has its form.

A household first picks a plan, the rival's or none, looking only at the plans. With one of ours it then goes through
the add-ons in turn, with a budget that the plan has eaten into. At the end, one who is a single add-on short of the
discount looks again.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from menusim.core.arrays import Counts, Floats, Ints
from menusim.study.menu import Discount, Feature, Item, Menu, PickLimit
from menusim.study.study import MenuStudy, MenuTasks, Respondents

CONFIGURATOR_NAME = "Home broadband"
PRICE_STEPS = (0.8, 0.9, 1.0, 1.1, 1.2)
TASKS, HOLDOUT_TASKS = 14, 2
CONTRACTS, FEES = ("Monthly", "12 months", "24 months"), (0.0, 30.0, 60.0)
PLANS, BOOSTER = 4, 8  # how many of the first items are plans, and the position of the one with quantities
_HOUSEHOLDS = ("Single", "Couple", "Family")
_APPEAL = np.array([0.3, 0.6, -0.3, 0.4, -0.3, -0.4, -0.9, -0.8, -0.9, -1.3, -1.0])


def configurator_menu() -> Menu:
    def item(name: str, section: str, price: float, cost: float | None, **rules: object) -> Item:
        levels = tuple(round(price * step, 2) for step in PRICE_STEPS)
        return Item(name, section, price, levels, cost, **rules)  # type: ignore[arg-type]

    terms = {"contract": "12 months", "setup fee": 30.0}
    items = (
        item("Basic 50", "Plans", 25, 14, features=terms),
        item("Fast 250", "Plans", 35, 17, features=terms),
        item("Gigabit", "Plans", 50, 22, features=terms),
        item("Rival fibre", "Plans", 33, None, ours=False, features={"contract": "24 months", "setup fee": 0.0}),
        item("TV", "Add-ons", 12, 7, requires="Fast 250|Gigabit"),
        item("Sport", "Add-ons", 15, 11, requires="TV"),
        item("Landline", "Add-ons", 5, 1, requires="Basic 50|Fast 250|Gigabit"),
        item("Security", "Add-ons", 4, 1, requires="Basic 50|Fast 250|Gigabit"),
        item("Wi-Fi booster", "Add-ons", 3, 1, requires="Basic 50|Fast 250|Gigabit", max_quantity=3),
        item("Mobile 5 GB", "Mobile", 8, 4, requires="Basic 50|Fast 250|Gigabit"),
        item("Mobile unlimited", "Mobile", 18, 9, requires="Basic 50|Fast 250|Gigabit", excludes=("Mobile 5 GB",)),
    )
    features = Feature("contract", CONTRACTS), Feature("setup fee", span=(FEES[0], FEES[-1]))
    discount = Discount("Three or more", ("Add-ons",), at_least=3, percent=10.0)
    return Menu(items, (PickLimit("Plans", maximum=1),), features, (discount,))


@dataclass(frozen=True)
class _Households:
    size: Ints
    tastes: Floats  # [household, item]
    thrift: Floats
    fear_of_contracts: Floats

    def take(self, rows: Ints) -> "_Households":
        return _Households(*(values[rows] for values in vars(self).values()))


def _households(count: int, random: np.random.Generator) -> _Households:
    size = random.choice(len(_HOUSEHOLDS), count, p=[0.3, 0.35, 0.35])
    tastes = _APPEAL + 0.9 * random.standard_normal((count, len(_APPEAL)))
    need_for_speed = 0.8 * random.standard_normal(count) + 0.4 * (size - 1)
    tastes[:, :PLANS] += need_for_speed[:, None] * [-0.8, 0.3, 1.2, 0.3] + random.standard_normal((count, 1))
    tastes[:, PLANS:] += 0.6 * random.standard_normal((count, 1)) + 0.25 * (size[:, None] - 1)
    thrift = np.exp(0.4 * random.standard_normal(count))
    return _Households(size, tastes, thrift, random.gamma(1.5, 0.35, count))


def _orders(
    people: _Households, prices: Floats, features: Floats, discounts: Sequence[Discount], random: np.random.Generator
) -> Counts:
    """Each array has a row for each task."""
    menu, tasks = configurator_menu(), np.arange(len(prices))
    offered, shown = menu.on_offer(prices), np.nan_to_num(prices, nan=1.0)
    utility = people.tastes - 3.0 * people.thrift[:, None] * np.log(np.maximum(shown, 0.01) / menu.base_prices)
    contract, fee = features[:, 0, :PLANS], features[:, 1, :PLANS]
    plans = utility[:, :PLANS] - people.fear_of_contracts[:, None] * (contract**1.3 - 1)
    plans -= 0.012 * people.thrift[:, None] * (fee - 30)
    plans = np.where(offered[:, :PLANS], plans + 0.8 * random.standard_normal(plans.shape), -np.inf)
    chosen = np.zeros(prices.shape, dtype=np.uint8)
    chosen[tasks, plans.argmax(axis=1)] = plans.max(axis=1) > 0.8 * random.standard_normal(len(tasks))
    wishes = utility + random.logistic(size=prices.shape)

    def consider(item: int, saving: bool) -> None:
        more = chosen.copy()
        more[:, item] += 1
        spent = menu.order_prices(prices, chosen, discounts)
        wish = wishes[:, item] - 1.2 * chosen[:, item] - 0.012 * people.thrift * (spent - 35)
        if saving:
            wish += 0.15 * people.thrift * (spent + shown[:, item] - menu.order_prices(prices, more, discounts))
        may = offered[:, item] & chosen[:, menu.required[item]].any(axis=1)
        may &= more[:, item] <= menu.max_quantities[item]
        may &= ~chosen[:, [sum(pair) - item for pair in menu.exclusions if item in pair]].any(axis=1)
        chosen[:, item] += may & (wish > 0)

    for item in (*range(PLANS, len(menu)), BOOSTER, BOOSTER):
        consider(item, saving=False)
    for item in menu.named(["Add-ons"]):
        consider(item, saving=True)
    return chosen


def configurator_study(respondents: int = 500, seed: int = 0) -> MenuStudy:
    """Each respondent answers twelve tasks and two holdout tasks, all random."""
    menu, random = configurator_menu(), np.random.default_rng(seed)
    people = _households(respondents, random)
    person, turn = np.divmod(np.arange(respondents * TASKS), TASKS)
    steps = random.integers(len(PRICE_STEPS), size=(len(person), len(menu)))
    prices = np.array([item.price_levels for item in menu.items])[np.arange(len(menu)), steps]
    features = np.tile(menu.base_features, (len(person), 1, 1))
    features[:, 0, :PLANS] = random.integers(len(CONTRACTS), size=(len(person), PLANS))
    features[:, 1, :PLANS] = random.choice(FEES, size=(len(person), PLANS))
    chosen = _orders(people.take(person), prices, features, menu.discounts, random)
    ids, households = tuple(map(str, range(1, respondents + 1))), tuple(_HOUSEHOLDS[size] for size in people.size)
    task_ids, holdout = tuple(map(str, (turn + 1).tolist())), turn >= TASKS - HOLDOUT_TASKS
    return MenuStudy(
        menu,
        Respondents(ids, np.zeros(respondents, dtype=bool), np.ones(respondents), {"household": households}),
        MenuTasks(person, task_ids, holdout, np.full(len(person), np.nan), prices, chosen, features),
    )


def true_configurator_sales(
    prices: Floats,
    features: Floats | None = None,
    discounts: Sequence[Discount] | None = None,
    households: int = 100_000,
    seed: int = 0,
) -> tuple[Floats, float]:
    """Each item's units and our revenue after discounts, for an average household, to score forecasts against.

    `prices` is [item], with NaN for an item that is withdrawn, and `features` is [feature, item].
    """
    menu, random = configurator_menu(), np.random.default_rng(seed)
    features = menu.base_features if features is None else features
    discounts = menu.discounts if discounts is None else discounts
    shown = np.tile(prices, (households, 1)), np.tile(features, (households, 1, 1))
    chosen = _orders(_households(households, random), *shown, discounts, random)
    paid = np.nan_to_num(prices) * chosen - menu.reductions(prices, chosen, discounts)
    return chosen.mean(axis=0), float(paid.mean(axis=0) @ menu.ours)

"""Small random menus, and the basket model on them by listing every order. It follows docs/basket-model.md."""

from itertools import product

import numpy as np
from scipy.special import logsumexp

from menusim.kernels.lanes import tiled, untiled
from menusim.models.basket.draws import Draw
from menusim.models.basket.kernels import Response
from menusim.models.basket.layout import Layout
from menusim.study.menu import Item, Menu, PickLimit
from menusim.study.study import MenuStudy, MenuTasks, Respondents


def random_menu(random):
    """Up to 10 items, with upgrades, requirements across sections, bundles and limits."""
    count = int(random.integers(1, 11))
    sections = random.integers(random.choice([1, 2, 4, 20]), size=count)
    items = []
    for index in range(count):
        requires, parts, kind = None, (), random.random()
        if index and kind < 0.25:
            requires = f"item {random.integers(index)}"
        elif index > 1 and kind < 0.45:
            parts = tuple(f"item {each}" for each in random.choice(index, 2, replace=False))
        price = round(float(random.uniform(1, 9)), 2)
        items.append(Item(f"item {index}", f"section {sections[index]}", price, requires=requires, bundle_of=parts))
    limits = [(0, 1), (1, 1), (1, None), (2, 3), (0, 2), *[None] * 5]
    chosen = {name: limits[random.integers(len(limits))] for name in Menu(tuple(items)).sections}
    return Menu(tuple(items), tuple(PickLimit(name, *limit) for name, limit in chosen.items() if limit))


def random_prices(menu, random, off=0.15):
    prices = menu.base_prices * random.uniform(0.7, 1.3, len(menu))
    return np.where(random.random(len(menu)) < off, np.nan, prices)


def random_layout(menu, random):
    weights = random.random(len(menu)) * [not item.requires for item in menu.items]
    return Layout(menu, menu.base_prices * 1.02, random.uniform(0.5, 1, len(menu)), weights / weights.sum())


def random_draw(layout, people, random):
    items, sections = len(layout.menu), len(layout.menu.sections)
    slopes, spills = np.append(random.uniform(0.5, 3, items), -0.4), random.uniform(-0.3, 0.6, sections + 1)
    return Draw(
        tiled(random.normal(-0.5, 1.5, (people, items + 1))),
        Response(slopes.astype(np.float32), spills.astype(np.float32)),
        random.normal(size=layout.normaliser.inputs.shape_terms),
    )


def _offered(menu, prices):
    offered = {}
    for item, price in zip(menu.items, prices, strict=True):
        offered[item.name] = not np.isnan(price) and offered.get(item.requires, True)
    return np.array(list(offered.values()))


def _picks(menu, section):
    own = {item.name for item in menu.items if item.section == section}
    return [index for index, item in enumerate(menu.items) if item.name in own and item.requires not in own]


def allowed_orders(menu, prices):
    """[order, item]"""
    orders, offered = np.array(list(product([False, True], repeat=len(menu)))), _offered(menu, prices)
    allowed = ~orders[:, ~offered].any(axis=1)
    holds = dict(zip(menu.names, orders.T, strict=True))
    for item in menu.items:
        allowed &= ~holds[item.name] | holds.get(item.requires, True)
        for part in item.bundle_of:
            allowed &= ~(holds[item.name] & holds[part])
    for limit in menu.limits:
        picks = _picks(menu, limit.section)
        taken, parents = orders[:, picks].sum(axis=1), {menu.items[pick].requires for pick in picks}
        binds = holds.get(parents.pop(), np.True_) if len(parents) == 1 else np.True_
        allowed &= (taken <= (limit.maximum or 99)) & (~binds | (taken >= min(limit.minimum, offered[picks].sum())))
    return orders[allowed]


def _utilities(layout, draw, people, prices):
    menu, (slopes, spills) = layout.menu, draw.response
    offered, main = _offered(menu, prices), np.array([not item.requires for item in menu.items])
    tastes = untiled(draw.tastes, people).astype(float)
    tastes, sensitivity = tastes[:, :-1], np.exp(np.arcsinh(tastes[:, -1:]))
    offsets = np.nan_to_num((prices - layout.centres) / layout.scales)
    level = layout.level_weights @ (np.where(offered, np.tanh(2 * offsets), 1) - 1 + layout.shown) / 2
    utilities = np.clip(tastes - sensitivity * (slopes[:-1] * offsets + slopes[-1] * level * main), -60, 60)

    def log_ratio(group):
        appeal = logsumexp(utilities[:, group & offered], axis=1)
        return (appeal - logsumexp(tastes[:, group], b=layout.shown[group], axis=1))[:, None]

    groups = [main & (menu.section_index == section) for section in range(len(menu.sections))]
    for group, spill in zip([*groups, main], spills, strict=True):
        if (group & offered).any():
            utilities[:, group] -= spill * log_ratio(group)
    return utilities


def listed_probabilities(layout, draw, people, prices):
    """Every allowed order [order, item], and its probability [order, person]."""
    menu, inputs, orders = layout.menu, layout.normaliser.inputs, allowed_orders(layout.menu, prices)
    counts = np.array([orders[:, _picks(menu, section)].sum(axis=1) for section in menu.sections]).T
    widths = np.minimum((counts > 0).sum(axis=1), inputs.widest)
    by_occasion = (counts > 0) @ draw.terms[inputs.section_used].T + draw.terms[inputs.width].T[widths]
    repeats = np.pad(draw.terms[inputs.repeats], ((0, 0), (2, 0)))
    by_repeats = repeats[np.arange(len(repeats)), np.minimum(counts, inputs.most_picks)].sum(axis=1)
    logs = orders @ _utilities(layout, draw, people, prices).T + (logsumexp(by_occasion, axis=1) + by_repeats)[:, None]
    return orders, np.exp(logs - logsumexp(logs, axis=0)) if len(orders) else logs


def study_of(menu, respondent, prices, chosen, **variables):
    people, tasks = int(respondent[-1]) + 1, len(respondent)
    return MenuStudy(
        menu,
        Respondents(tuple(map(str, range(people))), np.zeros(people, bool), np.ones(people), variables),
        MenuTasks(
            respondent, tuple(map(str, range(tasks))), np.zeros(tasks, bool), np.full(tasks, np.nan), prices, chosen
        ),
    )

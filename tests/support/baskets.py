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
    items, prices = len(menu), menu.base_prices
    weights = random.random(items) * [not item.requires for item in menu.items]
    return Layout(
        menu,
        centres=1.02 * prices,
        shown=random.uniform(0.5, 1, items),
        level_weights=weights / weights.sum(),
        revenue_weights=random.dirichlet(np.ones(items)),
        lowest=0.8 * prices,
        highest=1.2 * prices,
        mean_distances=random.uniform(0, 0.2, items),
        bill_rates=random.uniform(0.2, 0.6, items),
    )


def random_draw(layout, people, random):
    items, nests = len(layout.menu), layout.nest_count
    response = Response(
        slopes=np.append(random.uniform(0.5, 3, items), -0.4),
        kinks=random.uniform(-0.5, 0.5, items),
        outer_slopes=random.uniform(0.5, 3, (2, items)),
        spills=random.uniform(-0.3, 0.6, len(layout.menu.sections) + 1),
        section_kinks=random.uniform(-0.2, 0.3, len(layout.menu.sections)),
        uses=random.lognormal(size=nests),
        pulls=np.append(random.uniform(-0.3, 0.6, nests), random.uniform(0.4, 1.6)),
        squeezes=random.uniform(-0.2, 1, nests + 1),
        traffic=random.normal(size=(2, items)),
        drifts=random.normal(size=(nests + 1, layout.index_count)),
    )
    response = Response._make(each.astype(np.float32) for each in response)
    tastes = random.normal(np.append(np.full(items + 2, -0.5), 3.0), 1.5, (people, items + 3))
    return Draw(tiled(tastes), response, random.normal(size=layout.normaliser.inputs.shape_terms))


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


def _nests(menu):
    """[nest, item], and how many of them hold main items."""
    main = np.array([not item.requires for item in menu.items])
    sections = menu.section_index == np.arange(len(menu.sections))[:, None]
    return np.array([*(sections & main), *(each for each in sections & ~main if each.any())]), len(sections)


def _indices(layout, nests, offered, prices):
    changes = np.nan_to_num(prices - layout.centres) / (layout.typical_price * layout.relative_prices)
    changes, weights = (np.where(offered, np.tanh(2 * changes), 1) - 1 + layout.shown) / 2, layout.revenue_weights
    largest_first = sorted((each for each in nests if each.any()), key=lambda each: -weights[each].sum())
    groups = [*largest_first[:7], *([np.any(largest_first[7:], axis=0)] if largest_first[7:] else [])]
    whole = changes @ weights
    straight = [(weights * changes)[each].sum() / np.sqrt(weights[each].sum()) for each in groups]
    return np.array([*straight, max(whole, 0) ** 2, min(whole, 0) ** 2])


def _utilities(layout, draw, people, prices):
    """[person, item], and each person's lean towards ordering."""
    menu, response = layout.menu, Response._make(each.astype(float) for each in draw.response)
    offered, (nests, sections) = _offered(menu, prices), _nests(menu)
    main, tastes = nests[:sections].any(axis=0), untiled(draw.tastes, people).astype(float)
    tastes, (concern, readiness, purse) = tastes[:, :-3], tastes[:, -3:].T

    known = np.where(offered, prices, layout.centres)
    tested = np.clip(known, layout.lowest, layout.highest)
    level = np.where(offered, np.tanh(2 * (known - layout.centres) / layout.scales), 1) - 1 + layout.shown
    distances = np.hypot((tested - np.clip(menu.base_prices, layout.lowest, layout.highest)) / layout.scales, 0.03)
    pains = (
        response.slopes[:-1] * (tested - layout.centres) / layout.scales
        + response.kinks * (distances - layout.mean_distances)
        + np.where(known < tested, *response.outer_slopes) * (known - tested) / layout.scales
        + response.slopes[-1] * (layout.level_weights @ level) / 2 * main
    )
    utilities = np.clip(tastes - np.exp(np.arcsinh(concern))[:, None] * pains, -60, 60)
    usual, weights = layout.shown * np.exp(tastes), offered * np.exp(utilities)

    def spill(group, part, kink=0.0):
        if (group & offered).any():
            log_ratio = np.log(weights[:, group].sum(axis=1) / usual[:, group].sum(axis=1))[:, None]
            spilt = part * log_ratio + kink * (np.hypot(log_ratio, 0.5) - 0.5)
            utilities[:, group] -= spilt
            weights[:, group] *= np.exp(-spilt)

    def worths_and_strain(appeals, paid):
        odds, bills = (
            response.uses * (appeals @ nests.T),
            response.uses * (appeals * layout.bill_rates * paid @ nests.T),
        )
        return np.log1p(odds), np.logaddexp(0, (bills / (1 + odds)).sum(axis=1) - purse)

    for group, part, kink in zip(nests[:sections], response.spills, response.section_kinks, strict=False):
        spill(group, part, kink)
    worths, strain = map(np.subtract, worths_and_strain(weights, tested), worths_and_strain(usual, layout.centres))
    spill(main, response.spills[-1])
    shifts = response.drifts @ _indices(layout, nests, offered, prices) - strain[:, None] * response.squeezes
    to_all, to_ordering = response.traffic @ (
        (np.where(offered, tested, layout.highest) - layout.centres) / layout.scales
    )
    lean = readiness + worths @ response.pulls[:-1] + shifts[:, -1] + to_ordering
    return utilities + shifts[:, :-1] @ nests + to_all, lean


def listed_probabilities(layout, draw, people, prices):
    """Every allowed order [order, item], and its probability [order, person]."""
    menu, inputs, orders = layout.menu, layout.normaliser.inputs, allowed_orders(layout.menu, prices)
    counts = np.array([orders[:, _picks(menu, section)].sum(axis=1) for section in menu.sections]).T
    widths = np.minimum((counts > 0).sum(axis=1), inputs.widest)
    by_occasion = (counts > 0) @ draw.terms[inputs.section_used].T + draw.terms[inputs.width].T[widths]
    repeats = np.pad(draw.terms[inputs.repeats], ((0, 0), (2, 0)))
    by_repeats = repeats[np.arange(len(repeats)), np.minimum(counts, inputs.most_picks)].sum(axis=1)
    utilities, lean = _utilities(layout, draw, people, prices)
    logs = orders @ utilities.T + (logsumexp(by_occasion, axis=1) + by_repeats)[:, None]
    if len(orders) > 1 and not orders[0].any():
        others = logsumexp(logs[1:], axis=0)
        logs[0] = others - float(draw.response.pulls[-1]) * (others - logs[0]) - lean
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

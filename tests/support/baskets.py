"""Small random menus, and the basket model on them by listing every order. It follows docs/basket-model.md."""

from dataclasses import replace
from itertools import product

import numpy as np
from scipy.special import logsumexp

from menusim.kernels.lanes import tiled, untiled
from menusim.models.basket.draws import Draw
from menusim.models.basket.features import FeatureColumns
from menusim.models.basket.kernels.arguments import Response
from menusim.models.basket.layout import Layout
from menusim.models.basket.normaliser import normaliser_of
from menusim.models.basket.openings import openers
from menusim.study.menu import Discount, Feature, Item, Menu, PickLimit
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


def random_configurator(random):
    """Up to 7 items, with every kind of rule, rivals, quantities, features and discounts."""
    plain = random_menu(random)
    items, names = list(plain.items[:7]), plain.names[:7]
    sections = {item.section for item in items}

    def some(choices, most):
        return tuple(map(str, random.permutation(choices)[: random.integers(most + 1)]))

    for index, item in enumerate(items):
        features = {"size": "SML"[random.integers(3)], "fee": float(random.integers(5))}
        items[index] = replace(
            item,
            requires="|".join(some(names[:index], 3)) or None if random.random() < 0.5 else item.requires,
            excludes=some(names, 2) if random.random() < 0.25 else (),
            beside=some(item.bundle_of, 1),
            max_quantity=int(random.choice([1, 1, 1, 2, 4])),
            ours=index == 0 or random.random() < 0.8,
            features={name: value for name, value in features.items() if random.random() < 0.5},
        )
    groups = [*names, *sorted(sections)]
    discounts = [
        Discount(f"discount {n}", some(groups, 2), int(random.integers(1, 4)), percent, amount, some(groups, 2))
        for n, (percent, amount) in enumerate(random.permutation([(20, 0), (10, 0), (0, 0.3)])[: random.integers(3)])
    ]
    limits = tuple(limit for limit in plain.limits if limit.section in sections)
    return Menu(tuple(items), limits, (Feature("size", tuple("SML")), Feature("fee")), tuple(discounts))


def random_features(menu, random):
    return menu.base_features * 0 + random.integers(3, size=menu.base_features.shape)


def _entries(menu, features):
    """[column, item], and NaN where the item lacks the feature."""
    rows = [
        np.where(np.isnan(codes), np.nan, codes == level) if feature.levels else codes
        for feature, codes in zip(menu.features, features, strict=True)
        for level in range(len(feature.levels) or 1)
    ]
    return np.reshape(rows, (-1, len(menu)))


def random_prices(menu, random, off=0.15):
    prices = menu.base_prices * random.uniform(0.7, 1.3, len(menu))
    return np.where(random.random(len(menu)) < off, np.nan, prices)


def random_layout(menu, random):
    items, prices = len(menu), menu.base_prices
    weights = random.random(items) * [not item.requires for item in menu.items]
    entries = _entries(menu, menu.base_features)
    columns = FeatureColumns(menu, normaliser_of(menu).overlaps)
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
        feature_centres=random.random(np.isfinite(entries).sum()),
        feature_rates=random.uniform(0.3, 1, len(columns)),
        overlap_weights=columns.overlapping * random.random(columns.overlapping.shape),
    )


def random_draw(layout, people, random):
    items, nests, inputs = len(layout.menu), layout.nest_count, layout.normaliser.inputs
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
        further_levels=random.normal(size=len(inputs.further)),
        further_gains=random.uniform(0.3, 1, len(inputs.further)),
        further_slopes=random.normal(size=len(inputs.further)),
        savings=random.uniform(0, 0.5, inputs.utilities - items - len(inputs.further)),
        disregards=random.random(len(openers(layout.menu))),
    )
    response = Response._make(each.astype(np.float32) for each in response)
    tastes = random.normal(np.append(np.full(items + 2, -0.5), 3.0), 1.5, (people, items + 3))
    tastes = np.hstack([tastes, random.normal(0, 0.7, (people, layout.taste_count - items - 3))])
    return Draw(tiled(tastes), response, random.normal(size=inputs.shape_terms))


def _options(item):
    return set(item.requires.split("|")) if item.requires else set()


def _offered(menu, prices):
    offered = {}
    for item, price in zip(menu.items, prices, strict=True):
        offered[item.name] = not np.isnan(price) and any([offered[name] for name in _options(item)] or [True])
    return np.array(list(offered.values()))


def _picks(menu, section):
    own = {item.name for item in menu.items if item.section == section}
    upgrades = {item.name for item in menu.items if item.requires and _options(item) <= own}
    return [index for index, name in enumerate(menu.names) if name in own - upgrades]


def allowed_orders(menu, prices):
    """[order, item]: the units."""
    units = np.array(list(product(*(range(item.max_quantity + 1) for item in menu.items))), dtype=np.uint8)
    orders, offered = units > 0, _offered(menu, prices)
    allowed = ~orders[:, ~offered].any(axis=1)
    holds = dict(zip(menu.names, orders.T, strict=True))

    def holds_any(names):
        return np.any([holds[name] for name in names] or [True], axis=0)

    for item in menu.items:
        allowed &= ~holds[item.name] | holds_any(_options(item))
        for other in {*item.excludes, *set(item.bundle_of) - set(item.beside)} - {item.name}:
            allowed &= ~(holds[item.name] & holds[other])
    for limit in menu.limits:
        picks = _picks(menu, limit.section)
        taken, wanted = orders[:, picks].sum(axis=1), {frozenset(_options(menu.items[pick])) for pick in picks}
        binds = holds_any(wanted.pop()) if len(wanted) == 1 else np.True_
        allowed &= (taken <= (limit.maximum or 99)) & (~binds | (taken >= min(limit.minimum, offered[picks].sum())))
    return (units if menu.has_quantities else orders)[allowed]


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


def _utilities(layout, draw, people, prices, features):
    """[person, item], and each person's lean towards ordering."""
    menu, response = layout.menu, Response._make(each.astype(float) for each in draw.response)
    offered, (nests, sections) = _offered(menu, prices), _nests(menu)
    main, tastes = nests[:sections].any(axis=0), untiled(draw.tastes, people).astype(float)
    entries = _entries(menu, menu.base_features if features is None else features)
    entries[np.isfinite(entries)] -= layout.feature_centres
    likings = tastes[:, len(menu) + 3 + menu.has_quantities :] * layout.feature_rates @ np.nan_to_num(entries)
    tastes, (concern, readiness, purse) = tastes[:, : len(menu)], tastes[:, len(menu) : len(menu) + 3].T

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
    utilities = np.clip(tastes + likings - np.exp(np.arcsinh(concern))[:, None] * pains, -60, 60)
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
    dearness = np.where(offered, tested, layout.highest) - layout.centres
    usual_dearness = (1 - layout.shown) * (layout.highest - layout.centres)
    to_all, to_ordering = response.traffic @ ((dearness - usual_dearness) / layout.scales)
    lean = readiness + worths @ response.pulls[:-1] + shifts[:, -1] + to_ordering
    return utilities + shifts[:, :-1] @ nests + to_all, lean


def _further_units(layout, draw, people, prices, orders, utilities):
    """[order, person]: what the units after each item's first add to the log weight."""
    logs, response = np.zeros((len(orders), people)), draw.response
    offsets = (np.clip(np.nan_to_num(prices), layout.lowest, layout.highest) - layout.centres) / layout.scales
    later = np.append([0, 0, 0], draw.terms[layout.normaliser.inputs.later_units].cumsum())
    for at, item in enumerate(np.flatnonzero(layout.menu.max_quantities > 1)):
        appetites, units = untiled(draw.tastes, people)[:, len(layout.menu) + 3], orders[:, item, None].astype(int)
        further = response.further_gains[at] * utilities[:, item] + response.further_levels[at] + appetites
        further = further - response.further_slopes[at] * offsets[item] * draw.sensitivities(people)
        logs += np.maximum(units - 1, 0) * further + later[units]
    return logs


def _savings(layout, draw, prices, orders, discounts):
    """[order]: what the discounts add to the log weight, for each unit of sensitivity."""
    menu, logs, worths = layout.menu, np.zeros(len(orders)), iter(draw.response.savings.astype(float))
    paid = np.minimum(np.nan_to_num(prices), layout.highest)
    for discount in discounts:
        off = np.flatnonzero(menu.among(discount.off))
        saved = sum(next(worths) * orders[:, item] * paid[item] * discount.percent / 100 for item in off)
        saved += next(worths) * orders[:, off].any(axis=1) * min(discount.amount, paid[off] @ menu.max_quantities[off])
        logs += saved * (orders[:, menu.among(discount.items)].sum(axis=1) >= discount.at_least)
    return logs


def _log_weights(layout, draw, people, prices, orders, utilities, discounts):
    menu, inputs = layout.menu, layout.normaliser.inputs
    counts = np.array([(orders[:, _picks(menu, section)] > 0).sum(axis=1) for section in menu.sections]).T
    widths = np.minimum((counts > 0).sum(axis=1), inputs.widest)
    by_occasion = (counts > 0) @ draw.terms[inputs.section_used].T + draw.terms[inputs.width].T[widths]
    repeats = np.pad(draw.terms[inputs.repeats], ((0, 0), (2, 0)))
    by_repeats = repeats[np.arange(len(repeats)), np.minimum(counts, inputs.most_picks)].sum(axis=1)
    logs = (orders > 0) @ utilities.T + (logsumexp(by_occasion, axis=1) + by_repeats)[:, None]
    logs += _further_units(layout, draw, people, prices, orders, utilities)
    return logs + np.outer(_savings(layout, draw, prices, orders, discounts), draw.sensitivities(people))


def listed_probabilities(layout, draw, people, prices, features=None, discounts=None):
    """Every allowed order [order, item], and its probability [order, person]."""
    menu, orders = layout.menu, allowed_orders(layout.menu, prices)
    utilities, lean = _utilities(layout, draw, people, prices, features)

    def log_weights(some):
        return _log_weights(layout, draw, people, prices, some, utilities, discounts or menu.discounts)

    main = np.array([not item.requires for item in menu.items])
    limits = [each if menu.shared_requirement(each.section) else replace(each, minimum=0) for each in menu.limits]
    for item, disregard in zip(openers(menu), draw.response.disregards, strict=True):
        bare, any_order = np.arange(len(menu)) == item, allowed_orders(replace(menu, limits=tuple(limits)), prices)
        if len(opened := any_order[(any_order == bare)[:, main].all(axis=1)]):
            utilities[:, item] -= disregard * (logsumexp(log_weights(opened), axis=0) - log_weights(bare[None])[0])
    logs = log_weights(orders)
    if len(orders) > 1 and not orders[0].any():
        others = logsumexp(logs[1:], axis=0)
        logs[0] = others - float(draw.response.pulls[-1]) * (others - logs[0]) - lean
    return orders, np.exp(logs - logsumexp(logs, axis=0)) if len(orders) else logs


def study_of(menu, respondent, prices, chosen, features=None, **variables):
    people, tasks = int(respondent[-1]) + 1, len(respondent)
    return MenuStudy(
        menu,
        Respondents(tuple(map(str, range(people))), np.zeros(people, bool), np.ones(people), variables),
        MenuTasks(
            respondent,
            tuple(map(str, range(tasks))),
            np.zeros(tasks, bool),
            np.full(tasks, np.nan),
            prices,
            chosen,
            features,
        ),
    )

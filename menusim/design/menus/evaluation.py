"""Judges a price design, by a logit for each item in the relative changes of all the prices."""

import math
from collections.abc import Iterator

import numpy as np

from menusim.core.arrays import Floats, Ints
from menusim.core.names import quoted
from menusim.core.wording import counted, listed
from menusim.design.criteria import RANK_TOLERANCE, Information
from menusim.design.designs import MenuDesign
from menusim.design.findings import Balance, EffectError, Evaluation
from menusim.design.menus.bundles import bundles_of, saves_nothing
from menusim.design.menus.features import value_text
from menusim.design.menus.plan import MenuPlan
from menusim.study.features import feature_notes
from menusim.tables.sources import cell_text

ITEMS_IN_ORDER = 2.5
LARGEST_SHARE = 0.3


def _changes(design: MenuDesign) -> tuple[Ints, Floats]:
    """The items whose price varies and, as [task, such item], its change from its average. That is 0 if not shown."""
    prices = design.prices[~design.questionnaire.holdout]
    varying = np.flatnonzero(np.fmax.reduce(prices) > np.fmin.reduce(prices))
    return varying, np.nan_to_num(prices[:, varying] / np.nanmean(prices[:, varying], axis=0) - 1)


def _shown_values(design: MenuDesign) -> Iterator[tuple[int, int, Floats]]:
    """Each feature and item that it varies in, with its code in each task but holdouts. That is NaN if not shown."""
    if design.features is not None:
        used = ~design.questionnaire.holdout
        codes = np.where(np.isnan(design.prices[used, None]), np.nan, design.features[used])
        for item, at in np.argwhere((np.fmax.reduce(codes) > np.fmin.reduce(codes)).T).tolist():
            yield at, item, codes[:, at, item]


def _feature_marks(design: MenuDesign) -> Floats:
    """[task, column]: what the features' effects are in proportion to, centred."""
    columns = []
    for at, _, codes in _shown_values(design):
        shown = ~np.isnan(codes)
        own = [codes == code for code in np.unique(codes[shown])[1:]] if design.menu.features[at].levels else [codes]
        columns += [np.where(shown, each - each[shown].mean(), 0.0) for each in own]
    return np.array(columns).T


def price_information(design: MenuDesign) -> Information:
    """On the effects of relative price changes, from one respondent for each version, with unit error variance.

    What the features could explain as well does not count.
    """
    changes = _changes(design)[1]
    scale = np.linalg.norm(changes, 2) ** 2 if changes.size else 0.0
    if (marks := _feature_marks(design)).size:
        changes = changes - marks @ np.linalg.lstsq(marks, changes)[0]
    spectrum, axes = np.linalg.eigh(changes.T @ changes)
    if not len(spectrum) or spectrum[0] <= RANK_TOLERANCE * scale:
        return Information(-math.inf, len(spectrum))
    return Information(float(np.log(spectrum).sum()), len(spectrum), np.sqrt(axes**2 @ (1 / spectrum)))


def evaluate_prices(design: MenuDesign, plan: MenuPlan) -> Evaluation:
    questionnaire, menu = design.questionnaire, design.menu
    prices, versions = design.prices[~questionnaire.holdout], questionnaire.version_count
    (varying, changes), found = _changes(design), price_information(design)
    sizes = np.linalg.norm(changes, axis=0)
    correlations = (changes / sizes).T @ (changes / sizes)
    share, effects, efficiency = min(ITEMS_IN_ORDER / len(menu), LARGEST_SHARE), [], 0.0
    if found.standard_errors is not None:
        # The elasticity is (1 - share) times the coefficient, whose information is share * (1 - share) for each task.
        errors = found.standard_errors * math.sqrt(versions * (1 - share) / share)
        effects = [
            EffectError(name=menu.names[item], standard_error=each) for item, each in zip(varying, errors, strict=True)
        ]
        efficiency = math.exp((found.value - 2 * np.log(sizes).sum()) / len(varying))
    return Evaluation(
        kind="menu",
        versions=versions,
        tasks=questionnaire.tasks_per_version,
        holdouts=questionnaire.holdout.sum() / versions,
        parameters=len(varying),
        efficiency=efficiency,
        balance=[*_balance(design, prices), *_feature_balance(design)],
        effects=effects,
        notes=[*_notes(plan, prices, varying, bool(effects)), *_bundle_notes(design), *_feature_notes(design, plan)],
        largest_correlation=np.abs(np.triu(correlations, 1)).max(initial=0.0),
        level_variation=correlations.sum() / max(len(varying), 1),
        assumed_share=share,
    )


def _balance(design: MenuDesign, prices: Floats) -> Iterator[Balance]:
    for item, column in zip(design.menu.items, prices.T, strict=True):
        shown = column[~np.isnan(column)]
        levels, counts = np.unique(np.r_[shown, item.price_levels], return_counts=True)
        counts -= np.isin(levels, item.price_levels)
        texts = [f"{level:.2f}" if level == round(level, 2) else cell_text(level) for level in levels]
        yield Balance(name=item.name, levels=texts, counts=counts.tolist(), shown=len(shown) / len(column))


def _feature_balance(design: MenuDesign) -> Iterator[Balance]:
    for at, item, codes in _shown_values(design):
        feature, (values, counts) = design.menu.features[at], np.unique(codes[~np.isnan(codes)], return_counts=True)
        name, levels = f"{design.menu.names[item]}: {feature.name}", [value_text(feature, each) for each in values]
        yield Balance(name=name, levels=levels, counts=counts.tolist(), shown=counts.sum() / len(codes))


def _feature_notes(design: MenuDesign, plan: MenuPlan) -> Iterator[str]:
    if design.features is None:
        return
    used = ~design.questionnaire.holdout
    yield from feature_notes(design.menu, design.features[used], design.prices[used])
    for item, name in enumerate(design.menu.names):
        if count := plan.features.prohibited(item, design.prices[:, item], design.features[..., item]).sum():
            yield f"{quoted(name)} has a prohibited form in {counted(count, 'task')}."


def _notes(plan: MenuPlan, prices: Floats, varying: Ints, estimable: bool) -> Iterator[str]:
    if not estimable:
        yield "Some prices move in step with others, or none moves, so their effects cannot be told apart."
    if fixed := np.setdiff1d(np.arange(len(plan.menu)), varying).tolist():
        yield f"The price never changes for {listed([quoted(plan.menu.names[item]) for item in fixed])}."
    items = zip(plan.menu.items, prices.T, strict=True)
    if partly := [quoted(item.name) for item, shown in items if not np.isin(item.price_levels, shown).all()]:
        yield f"Some prices are never shown for {listed(partly)}."
    if (broken := plan.breaks_ladder(prices)).any():
        yield f"A price ladder is broken in {counted(broken.sum(), 'task')}."


def _bundle_notes(design: MenuDesign) -> Iterator[str]:
    """Holdouts count too, as respondents see them."""
    versions, numbers = design.questionnaire.versions, design.questionnaire.numbers
    for bundle, faulty in zip(bundles_of(design.menu), saves_nothing(design.menu, design.prices).T, strict=True):
        if tasks := [f"task {numbers[task]} of version {versions[task]}" for task in np.flatnonzero(faulty)]:
            name = quoted(design.menu.names[bundle])
            yield f"{name} costs at least as much as its parts in {counted(len(tasks), 'task')}: {listed(tasks, 3)}."

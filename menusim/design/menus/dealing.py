"""Deals the values of items' features to tasks whose prices are settled.

Item by item and task by task, the allowed form is taken that keeps the version's counts of values most even. Among
those, it is the one that adds least to the squared associations with the item's other features, with every price, and
with the features that were dealt before.
"""

import numpy as np

from menusim.core.arrays import Floats
from menusim.core.running import Run
from menusim.design.menus.features import FeaturePlan

VERSION_WEIGHT = 1e7
# An item's own balance and its own price matter more than the other items.
OWN_WEIGHT = 8.0


def deal_features(plan: FeaturePlan, prices: Floats, versions: int, generator: np.random.Generator, run: Run) -> Floats:
    """[task, feature, item], for prices [task, item]."""
    codes, shown = _at_base(plan, prices), ~np.isnan(prices)
    context = np.nan_to_num((prices - np.nanmean(prices, axis=0)) / np.maximum(np.nanstd(prices, axis=0), 1e-12))
    items = sorted({item for _, item in plan.varied})
    for done, item in enumerate(items):
        forms, tasks = plan.forms(item), generator.permuted(np.arange(len(prices)).reshape(versions, -1), axis=1)
        marks = np.column_stack(
            [forms[:, at] == code for at, own in plan.varied if own == item for code in plan.tested[item][at]]
        )
        marks = marks.astype(float)
        centred = marks - marks.mean(axis=0)
        levels, level = np.unique(prices[:, item], return_inverse=True)
        barred = np.where(plan.prohibited(item, levels[:, None], forms), np.inf, 0.0)
        pairs, by_price = np.zeros((marks.shape[1],) * 2), np.zeros((len(levels), marks.shape[1]))
        associations, dealt = np.zeros((marks.shape[1], context.shape[1])), np.zeros((len(prices), marks.shape[1]))
        for number, version in enumerate(tasks):
            run.progress((done + number / versions) / len(items), "Dealing features")
            counts = np.zeros(marks.shape[1])
            for task in version[shown[version, item]]:
                own = ((marks @ pairs) * marks).sum(axis=1) + marks @ by_price[level[task]]
                cost = VERSION_WEIGHT * marks @ counts + OWN_WEIGHT * own + centred @ (associations @ context[task])
                form = np.argmin(cost + barred[level[task]] + 0.01 * generator.random(len(forms)))
                counts += marks[form]
                pairs += np.outer(marks[form], marks[form])
                by_price[level[task]] += marks[form]
                associations += np.outer(centred[form], context[task])
                codes[task, :, item], dealt[task] = forms[form], centred[form]
        context = np.hstack([context, dealt])
    return codes


def holdout_features(plan: FeaturePlan, prices: Floats) -> Floats:
    """The base values or, where those are prohibited at a holdout's price, the allowed form with fewest changes."""
    codes = _at_base(plan, prices)
    for item, base in enumerate(plan.menu.base_features.T):
        forms = np.vstack([base, plan.forms(item)])
        changes = (np.nan_to_num(forms) != np.nan_to_num(base)).sum(axis=1)
        barred = plan.prohibited(item, prices[:, item, None], forms)
        codes[:, :, item] = forms[np.where(barred, np.inf, changes).argmin(axis=1)]
    return codes


def _at_base(plan: FeaturePlan, prices: Floats) -> Floats:
    return np.tile(plan.menu.base_features, (len(prices), 1, 1))

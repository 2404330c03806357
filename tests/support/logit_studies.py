"""Small simulated menu studies whose true process is known."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy.special import expit

from menusim.core.running import Run
from menusim.models.fitting import fit_study
from menusim.models.spec import Spec
from menusim.study.menu import Item, Menu
from menusim.study.study import MenuStudy, MenuTasks, Respondents

MENU = Menu(
    (
        Item("Burger", "Mains", 6.0),
        Item("Wrap", "Mains", 5.0),
        Item("Cheese", "Mains", 1.0, requires="Burger"),
        Item("Fries", "Sides", 3.0),
        Item("Cola", "Sides", 2.0),
    )
)
STEPS = (0.75, 1.0, 1.25)
CONSTANTS = np.array([0.2, -0.6, 0.0, -0.3, 0.4])
SLOPES = np.array([-0.5, -0.6, -1.5, -0.8, -1.2])
# Of the wrap's price on the burger, and of the burger's on fries.
CROSS = {(0, 1): 0.45, (3, 0): -0.4}


def random_prices(random, count, menu=MENU, hidden=0.0):
    prices = menu.base_prices * random.choice(STEPS, (count, len(menu)))
    return np.where(random.random(prices.shape) < hidden, np.nan, prices)


def study_of(prices, chosen, tasks, menu=MENU, **variables):
    people, rows = len(prices) // tasks, np.arange(len(prices))
    respondents = Respondents(
        tuple(f"r{each}" for each in range(people)),
        np.zeros(people, dtype=bool),
        np.ones(people),
        {name: tuple(map(str, values)) for name, values in variables.items()},
    )
    ids, no = tuple(str(each % tasks + 1) for each in rows), np.zeros(len(rows), dtype=bool)
    return MenuStudy(menu, respondents, MenuTasks(rows // tasks, ids, no, np.full(len(rows), np.nan), prices, chosen))


def answered(tastes, tasks=8, seed=0, hidden=0.0, cross=CROSS, **variables):
    """Each item is a binary logit. `tastes` [person, item] adds to its constant."""
    random = np.random.default_rng(seed)
    prices = random_prices(random, len(tastes) * tasks, hidden=hidden)
    changes = np.nan_to_num(prices - MENU.base_prices)
    utilities = CONSTANTS + np.repeat(tastes, tasks, axis=0) + SLOPES * changes
    for (item, other), effect in cross.items():
        utilities[:, item] += effect * changes[:, other]
    chosen = (random.random(prices.shape) < expit(utilities)) & ~np.isnan(prices)
    chosen[:, 2] &= chosen[:, 0]
    return study_of(prices, chosen, tasks, **variables)


@cache
def diner(people=120, spread=0.0, hidden=0.0):
    return answered(np.random.default_rng(1).normal(0, spread, (people, len(MENU))), hidden=hidden)


def with_tasks(study, **changes):
    return replace(study, tasks=replace(study.tasks, **changes))


def fit_of(study, model="sce", method="logit", run=None, **options):
    return fit_study(study, Spec(model=model, method=method, **options), run or Run(threads=1))


def coefficients(fit):
    return {each.name: each for each in fit.summary.coefficients}


def at_the_estimate(fit):
    """An aggregate fit that forecasts from its estimate alone, without draws of the sampling error."""
    arrays = fit.estimate.arrays | {"class_draws": fit.estimate.arrays["classes"][None]}
    return replace(fit, estimate=replace(fit.estimate, arrays=arrays))

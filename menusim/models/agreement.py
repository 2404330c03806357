"""Does the forecast agree with the survey? Prices were randomised, so the response to them can be read with no model.

Units are regressed on the logs of all the prices, within respondents. The same regression of the model's expected
units gives the model's response, and that of the residuals gives the standard error of the difference.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

import numpy as np

from menusim.core.arrays import Floats, Ints
from menusim.core.names import quoted
from menusim.core.wording import listed
from menusim.models.predictor import Predictor
from menusim.study.study import MenuStudy

# The chance that a true model is said to disagree anywhere.
FALSE_ALARMS = 0.01
# A large survey detects differences that change no decision: those under this share of the elasticity, or of 1.
NEGLIGIBLE_DIFFERENCE = 0.15
# With fewer, the standard errors are themselves too unsure to raise an alarm.
FEWEST_RESPONDENTS, FEWEST_UNITS = 30, 100
MOST_ANSWERS, DRAWS = 4_000_000, 24  # tasks times items, and the draws that are averaged
INTERVAL = NormalDist().inv_cdf(0.95)

Scope = Literal["menu", "section", "item"]


@dataclass(frozen=True)
class Agreement:
    """The elasticity of some items' units to their own prices: the change in percent when all of those rise by 1%."""

    scope: Scope
    name: str
    survey: float
    lower: float  # of the survey's 90% interval
    upper: float
    model: float
    disagrees: bool


def check_agreement(fitted: MenuStudy, predictor: Predictor) -> tuple[Agreement, ...]:
    """On the tasks that were fitted or, in a very large study, on those of evenly spaced respondents."""
    stride = -(-fitted.tasks.prices.size // MOST_ANSWERS)
    sample = fitted.keep_tasks(fitted.tasks.respondent % stride == 0)
    people = sample.tasks.respondent * (stride if predictor.people > 1 else 0)
    demand, draws = predictor.in_tasks(sample.tasks), min(predictor.draws, DRAWS)
    expected = np.zeros(sample.tasks.prices.shape)
    for draw in range(draws):
        expected += demand(draw, people)[: len(sample.menu)].T / draws
    return agreement_with(sample, expected)


def agreement_with(study: MenuStudy, expected: Floats) -> tuple[Agreement, ...]:
    """`expected` is the model's units, as [task, item]. Prices that never moved apart from others' get no row."""
    menu, tasks = study.menu, study.tasks
    groups: list[tuple[Scope, str]] = [("menu", "All items"), *(("section", name) for name in menu.sections)]
    groups += [("item", name) for name in menu.names]
    in_section = menu.section_index[:, None] == np.arange(len(menu.sections))
    members = np.hstack([np.ones((len(menu), 1)), in_section, np.eye(len(menu))])  # [item, group]
    weights = study.respondents.weights[tasks.respondent]
    starts = np.flatnonzero(tasks.turn == 0)
    leverage = _leverage(_within(_log_prices(tasks.prices), starts), weights, members)

    units, predicted = tasks.chosen @ members, expected @ members
    sold = units.sum(axis=0)
    readable = leverage.any(axis=0) & (sold > 0)
    leverage /= np.where(readable, np.average(units, axis=0, weights=weights), 1)
    survey, model = (leverage * units).sum(axis=0), (leverage * predicted).sum(axis=0)
    margin = INTERVAL * _clustered_error(leverage * units, starts)

    critical = NormalDist().inv_cdf(1 - FALSE_ALARMS / 2 / max(readable.sum(), 1))
    beyond_chance = critical * _clustered_error(leverage * (units - predicted), starts)
    worth_saying = NEGLIGIBLE_DIFFERENCE * np.maximum(np.abs(survey), 1)
    disagrees = np.abs(survey - model) > np.maximum(beyond_chance, worth_saying)
    disagrees &= (sold >= FEWEST_UNITS) & (len(starts) >= FEWEST_RESPONDENTS)
    figures = np.column_stack([survey, survey - margin, survey + margin, model]).tolist()
    return tuple(Agreement(*groups[at], *figures[at], bool(disagrees[at])) for at in np.flatnonzero(readable))  # type: ignore[call-arg]


def disagreement_warnings(agreement: Sequence[Agreement]) -> list[str]:
    found = [
        f"{'all items' if each.scope == 'menu' else quoted(each.name)} ({each.model:+.2f}% against {each.survey:+.2f}%)"
        for each in agreement
        if each.disagrees
    ]
    message = "The forecast disagrees with the survey on what a 1% rise in price does to the sales of {}."
    return [f"{message.format(listed(found, 4))} Do not rely on it for those prices."] if found else []


def _log_prices(prices: Floats) -> Floats:
    """Centred on each item's mean, which also stands in where it is free or was not shown."""
    priced = prices > 0
    logs = np.log(prices, out=np.zeros(prices.shape), where=priced)
    return np.asarray((logs - logs.sum(axis=0) / np.maximum(priced.sum(axis=0), 1)) * priced)


def _within(values: Floats, starts: Ints) -> Floats:
    """Less each respondent's own mean."""
    counts = np.diff(starts, append=len(values))
    return np.asarray(values - np.repeat(np.add.reduceat(values, starts) / counts[:, None], counts, axis=0))


def _leverage(prices: Floats, weights: Floats, members: Floats) -> Floats:
    """[task, group]: the weights on units that give the sum of the group's slopes, or 0 where it cannot be read."""
    weighted = prices * weights[:, None]
    variances, axes = np.linalg.eigh(weighted.T @ prices)
    varied = variances > 1e-9 * weights.sum()
    moving = members * (np.abs(prices).max(axis=0) > 1e-9)[:, None]
    identified = np.abs(axes[:, ~varied].T @ moving).max(axis=0, initial=0) < 1e-6
    inverse = (axes[:, varied] / variances[varied]) @ axes[:, varied].T
    return np.asarray(weighted @ (inverse @ moving * identified))


def _clustered_error(terms: Floats, starts: Ints) -> Floats:
    """The standard error of each column's sum, when only respondents are independent."""
    by_respondent = np.add.reduceat(terms, starts)
    return np.asarray(np.sqrt(len(starts) * by_respondent.var(axis=0)))

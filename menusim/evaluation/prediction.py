"""A fit's probabilities for the tasks of a study: from a respondent's own draws, or else from the population's."""

from collections.abc import Callable
from itertools import chain, repeat
from typing import Any

import numpy as np

from menusim.core.arrays import Floats, Ints
from menusim.core.errors import InputError
from menusim.core.names import id_key, respelled
from menusim.core.running import Run
from menusim.models.fit import Fit
from menusim.study.baskets import distinct_rows
from menusim.study.study import MenuStudy, Respondents, Study
from menusim.tables.sheets import Sheet

STRANGER = -1
# Beyond this share of disagreements, equal ids are a coincidence of numbering.
MOST_DISAGREEMENT = 0.1
COLUMNS_IN_CALL = 4096
# Averaging over every respondent and draw costs as much as a what-if, so only this many price lists get it.
EXACT_PRICE_LISTS = 40
# The others share about this many (respondent, draw) pairs, and each gets at least the minimum.
SAMPLED_PAIRS = 4_000_000
MIN_SAMPLED_PAIRS = 400

# Takes a draw, rows of the tasks and the person who faces each. Returns [..., row].
Evaluate = Callable[[int, Ints, Ints], Floats]


def match_respondents(fit: Fit, respondents: Respondents) -> Ints:
    """Each respondent's position in the fit, or STRANGER.

    The same id is the same person, unless they are in the holdout sample or a respondent variable disagrees.
    """
    fitted = {name: position for position, name in enumerate(fit.respondents.ids)}
    ids = respelled(respondents.ids, fit.respondents.ids)
    positions = np.array([fitted.get(name, STRANGER) for name in ids], dtype=np.intp)
    positions[respondents.holdout] = STRANGER
    matched = np.flatnonzero(positions != STRANGER)
    disagree = np.zeros(len(matched), dtype=bool)
    for name, before in fit.respondents.variables.items():
        # A variable with one value, such as the wave, describes the file and not the person.
        if name in respondents.variables and len(set(before) - {""}) > 1:
            pairs = ((before[positions[at]], respondents.variables[name][at]) for at in matched)
            disagree |= np.fromiter((_differ(old, new) for old, new in pairs), bool, len(matched))
    positions[matched if disagree.sum() > MOST_DISAGREEMENT * len(matched) else matched[disagree]] = STRANGER
    return positions


def _differ(old: str, new: str) -> bool:
    return bool(old and new) and id_key(old) != id_key(new)


def predict(fit: Fit, study: MenuStudy, new_respondents: bool = False, run: Run | None = None) -> Floats:
    """[task, item]: the probability that each item is in the order. `new_respondents` treats everyone as a stranger."""
    prices, people, run = study.tasks.prices, _people(fit, study, new_respondents), run or Run()
    result = np.zeros(prices.shape)
    known, strangers = np.flatnonzero(people != STRANGER), np.flatnonzero(people == STRANGER)

    def evaluate(draw: int, rows: Ints, who: Ints) -> Floats:
        return fit.predictor.probabilities(draw, prices[rows], who)[:-1]

    if len(known):
        result[known] = _own_average(fit.predictor.draws, evaluate, known, people[known], run)
    if len(strangers):
        first, list_of_task, counts = distinct_rows(np.nan_to_num(prices[strangers], nan=-1.0))
        lists = strangers[first]
        exact = np.zeros(len(lists), dtype=bool)
        exact[np.argsort(-counts, kind="stable")[:EXACT_PRICE_LISTS]] = True
        exact &= (counts > 1) | (len(lists) <= EXACT_PRICE_LISTS)
        shares = np.zeros((len(lists), len(fit.menu)))
        if exact.any():
            shares[exact] = run.map(lambda row: _population_shares(fit, prices[row]), lists[exact])
        if not exact.all():
            shares[~exact] = _sampled_average(fit, fit.predictor.draws, evaluate, lists[~exact], run)
        result[strangers] = shares[list_of_task]
    return np.clip(result, 0.0, 1.0, out=result)


def prediction_sheet(study: MenuStudy, probabilities: Floats) -> Sheet:
    ids, tasks = study.respondents.ids, study.tasks
    rows = chain.from_iterable(
        zip(repeat(ids[person]), repeat(task), study.menu.names, map("{:.6g}".format, values.tolist()))
        for person, task, values in zip(tasks.respondent.tolist(), tasks.ids, probabilities, strict=True)
    )
    return Sheet("Predictions", ("respondent", "task", "item", "probability"), rows)


def order_log_likelihoods(fit: Fit, study: MenuStudy, run: Run | None = None) -> Floats:
    """[task]: the log of the probability of each whole order, averaged over draws. Minus infinity if it has none."""
    tasks, people, run = study.tasks, _people(fit, study, False), run or Run()

    def evaluate(draw: int, rows: Ints, who: Ints) -> Floats:
        logs = fit.predictor.log_likelihoods(draw, tasks.prices[rows], who, tasks.chosen[rows])
        return np.exp(logs, dtype=float)

    likelihoods = average_over_draws(fit, fit.predictor.draws, evaluate, people, run)
    return np.log(likelihoods, out=np.full(len(tasks), -np.inf), where=likelihoods > 0)


def average_over_draws(fit: Fit, draws: int, evaluate: Evaluate, people: Ints, run: Run) -> Floats:
    """[task, ...]. `people` is [task]: a position in the fit, or STRANGER."""
    known, strangers = np.flatnonzero(people != STRANGER), np.flatnonzero(people == STRANGER)
    parts = [_own_average(draws, evaluate, known, people[known], run)] if len(known) else []
    parts += [_sampled_average(fit, draws, evaluate, strangers, run)] if len(strangers) else []
    return np.asarray(np.concatenate(parts)[np.argsort(np.concatenate([known, strangers]))])


def _people(fit: Fit, study: MenuStudy, new_respondents: bool) -> Ints:
    if study.menu.names != fit.menu.names:
        raise InputError("The study's items are not the fit's. Read the responses with the menu of the fit.")
    return people_of_tasks(fit, study, fit.predictor.people == 1, new_respondents)


def people_of_tasks(fit: Fit, study: Study[Any], all_alike: bool, new_respondents: bool) -> Ints:
    if all_alike:
        return np.zeros(len(study.tasks), dtype=np.intp)
    if new_respondents:
        return np.full(len(study.tasks), STRANGER)
    return np.asarray(match_respondents(fit, study.respondents)[study.tasks.respondent])


def _population_shares(fit: Fit, prices: Floats) -> Floats:
    weights = (fit.respondents.weights / fit.respondents.weights.sum()).astype(np.float32)
    draws = [fit.predictor.probabilities(draw, prices)[:-1] @ weights for draw in range(fit.predictor.draws)]
    return np.asarray(np.mean(draws, axis=0, dtype=float))


def _own_average(draws: int, evaluate: Evaluate, rows: Ints, people: Ints, run: Run) -> Floats:
    def average(start: int) -> Floats:
        part = slice(start, start + COLUMNS_IN_CALL)
        total = evaluate(0, rows[part], people[part]).astype(float)
        for draw in range(1, draws):
            total += evaluate(draw, rows[part], people[part])
        run.progress(start / len(rows), "Predicting")
        return np.asarray(total.T / draws)

    return np.concatenate(run.map(average, range(0, len(rows), COLUMNS_IN_CALL)))


def _sampled_average(fit: Fit, draws: int, evaluate: Evaluate, rows: Ints, run: Run) -> Floats:
    """Each row gets its own evenly spread sample of the respondents, by weight, dealt out over the draws.

    The samples differ from row to row, so their errors cancel in any average over tasks.
    """
    weights = fit.respondents.weights
    pairs = min(max(SAMPLED_PAIRS // len(rows), MIN_SAMPLED_PAIRS), draws * len(weights))
    each = -(-pairs // draws)
    edges = np.cumsum(weights)[:-1] / weights.sum()
    step = max(COLUMNS_IN_CALL // each, 1)

    def average(start: int) -> Floats:
        part = rows[start : start + step]
        random = np.random.default_rng([fit.spec.seed, start])
        offsets, total = random.random((len(part), 1)), np.zeros(1)
        for slot, draw in enumerate(random.permutation(draws).tolist()):
            points = (offsets + (slot + draws * np.arange(each)) / (draws * each)) % 1.0
            values = evaluate(draw, np.repeat(part, each), np.searchsorted(edges, points.ravel(), side="right"))
            total = total + values.reshape(*values.shape[:-1], len(part), each).sum(axis=-1, dtype=float)
        run.progress(start / len(rows), "Predicting")
        return total.T / (draws * each)

    return np.concatenate(run.map(average, range(0, len(rows), step)))

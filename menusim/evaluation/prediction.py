"""A fit's probabilities for the tasks of a study: from a respondent's own draws, or else from the population's."""

from collections.abc import Callable
from functools import partial

import numpy as np

from menusim.core.arrays import Floats, Ints
from menusim.core.errors import InputError
from menusim.core.names import id_key, quoted
from menusim.core.pseudonyms import matched_ids
from menusim.core.running import Run
from menusim.core.wording import listed
from menusim.models.fit import Fit
from menusim.models.pick_one.predictor import pick_one_predictor
from menusim.models.predictor import Rows, TaskDemand
from menusim.study.baskets import distinct_rows
from menusim.study.pick_one.study import PickOneStudy
from menusim.study.study import MenuStudy, MenuTasks, Respondents, StudyOfKind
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

# Takes rows of the tasks. Gives a function of a draw and of the person who faces each row, which returns [..., row].
Prepare = Callable[[Ints], TaskDemand]


def match_respondents(fit: Fit, respondents: Respondents) -> Ints:
    """Each respondent's position in the fit, or STRANGER.

    The same id is the same person, unless they are in the holdout sample or a respondent variable disagrees.
    """
    fitted = {name: position for position, name in enumerate(fit.respondents.ids)}
    ids = matched_ids(respondents.ids, fit.respondents.ids)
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


def predict(fit: Fit, study: MenuStudy | PickOneStudy, new_respondents: bool = False, run: Run | None = None) -> Floats:
    """The chance of each offer in each task. `new_respondents` treats everyone as a stranger.

    For a menu it is [task, item]. In a pick-one study it is [task, concept + 1], where the last column is the none
    option or, in a dual response, a no to the second question.
    """
    return chances_in(fit, _with_known_items(fit, study), new_respondents, run)


def _with_known_items(fit: Fit, study: StudyOfKind) -> StudyOfKind:
    if not isinstance(study, MenuStudy):
        return study
    offered = {study.menu.names[at] for at in np.flatnonzero(~np.isnan(study.tasks.prices).all(axis=0))}
    if unknown := [quoted(name) for name in fit.unshown if name in offered]:
        remedy = "Leave out the tasks that offer such an item, or empty its prices."
        raise InputError(f"No fitted task showed {listed(unknown)}, so its sales cannot be forecast. {remedy}")
    return study


def chances_in(
    fit: Fit, study: MenuStudy | PickOneStudy, new_respondents: bool = False, run: Run | None = None
) -> Floats:
    """As `predict`, but an item that no fitted task showed gets what the prior alone gives it."""
    if isinstance(study, MenuStudy):
        return np.clip(_menu_rows(fit, study, new_respondents, run)[:, Rows.of(fit.menu).buyers], 0.0, 1.0)
    if study.attributes != pick_one_predictor(fit).coding.study_attributes:
        raise InputError("The study's attributes and levels are not those of the fit.")
    return _average_over_draws(fit, _preparer(fit, study), _people(fit, study, new_respondents), run or Run())


def predict_units(fit: Fit, study: MenuStudy, new_respondents: bool = False, run: Run | None = None) -> Floats:
    """[task, item]: the expected number ordered."""
    return _menu_rows(fit, _with_known_items(fit, study), new_respondents, run)[:, Rows.of(fit.menu).units]


def _preparer(fit: Fit, study: MenuStudy | PickOneStudy) -> Prepare:
    return lambda rows: fit.predictor.in_tasks(study.tasks.take(rows))


def _menu_rows(fit: Fit, study: MenuStudy, new_respondents: bool, run: Run | None) -> Floats:
    """[task, row], as `Rows` lays them out."""
    given, fitted = (
        (menu.names, [(each.name, each.levels) for each in menu.features]) for menu in (study.menu, fit.menu)
    )
    if given != fitted:
        raise InputError(
            "The study's items or features are not the fit's. Read the responses with the menu of the fit."
        )
    prepare, run = _preparer(fit, study), run or Run()
    of_strangers = partial(_by_price_list, fit, study.tasks, prepare, run)
    return _average_over_draws(fit, prepare, _people(fit, study, new_respondents), run, of_strangers)


def prediction_columns(
    fit: Fit, study: MenuStudy | PickOneStudy, new_respondents: bool = False, run: Run | None = None
) -> dict[str, Floats]:
    """`probability` as `predict` gives it and, for a menu with quantities, `units`."""
    if not isinstance(study, MenuStudy) or not fit.menu.has_quantities:
        return {"probability": predict(fit, study, new_respondents, run)}
    found, rows = _menu_rows(fit, _with_known_items(fit, study), new_respondents, run), Rows.of(fit.menu)
    return {"probability": np.clip(found[:, rows.buyers], 0.0, 1.0), "units": found[:, rows.units]}


def prediction_sheet(study: MenuStudy | PickOneStudy, columns: dict[str, Floats]) -> Sheet:
    """A row for each item of each task, or for each concept that the task showed."""
    ids, tasks = study.respondents.ids, study.tasks
    names, offers = study.offers()
    rows = (
        (ids[person], task, names[at], *[f"{number:.6g}" for number in numbers])
        for person, task, shown, *values in zip(
            tasks.respondent.tolist(), tasks.ids, offers, *columns.values(), strict=True
        )
        for at, *numbers in zip(shown.tolist(), *(each.tolist() for each in values), strict=True)
        if at >= 0
    )
    return Sheet("Predictions", ("respondent", "task", study.offer_noun, *columns), rows)


def order_log_likelihoods(fit: Fit, study: MenuStudy, run: Run | None = None) -> Floats:
    """[task]: the log of the probability of each whole order, averaged over draws. Minus infinity if it has none."""
    tasks = study.tasks

    def prepare(rows: Ints) -> TaskDemand:
        prices, chosen = tasks.prices[rows], tasks.chosen[rows]
        predictor = fit.menu_predictor.under(None if tasks.features is None else tasks.features[rows])
        return lambda draw, who: np.exp(predictor.log_likelihoods(draw, prices, who, chosen), dtype=float)

    likelihoods = _average_over_draws(fit, prepare, _people(fit, study, False), run or Run())
    return np.log(likelihoods, out=np.full(len(tasks), -np.inf), where=likelihoods > 0)


def _average_over_draws(
    fit: Fit, prepare: Prepare, people: Ints, run: Run, of_strangers: Callable[[Ints], Floats] | None = None
) -> Floats:
    """[task, ...]. `people` is [task]: a position in the fit, or STRANGER."""
    known, strangers = np.flatnonzero(people != STRANGER), np.flatnonzero(people == STRANGER)
    parts = [_own_average(fit.predictor.draws, prepare, known, people[known], run)] if len(known) else []
    if len(strangers):
        parts.append(of_strangers(strangers) if of_strangers else _sampled_average(fit, prepare, strangers, run))
    return np.asarray(np.concatenate(parts)[np.argsort(np.concatenate([known, strangers]))])


def _people(fit: Fit, study: MenuStudy | PickOneStudy, new_respondents: bool) -> Ints:
    if fit.predictor.people == 1:
        return np.zeros(len(study.tasks), dtype=np.intp)
    if new_respondents:
        return np.full(len(study.tasks), STRANGER)
    return np.asarray(match_respondents(fit, study.respondents)[study.tasks.respondent])


def _by_price_list(fit: Fit, tasks: MenuTasks, prepare: Prepare, run: Run, rows: Ints) -> Floats:
    """The population's average in these tasks of a menu study. It is exact for the commonest price lists."""
    shown = [tasks.prices[rows], *([] if tasks.features is None else tasks.features[rows].swapaxes(0, 1))]
    first, list_of_task, counts = distinct_rows(np.nan_to_num(np.hstack(shown), nan=-1.0))
    lists = rows[first]
    exact = np.zeros(len(lists), dtype=bool)
    exact[np.argsort(-counts, kind="stable")[:EXACT_PRICE_LISTS]] = True
    exact &= (counts > 1) | (len(lists) <= EXACT_PRICE_LISTS)
    shares = np.zeros((len(lists), len(Rows.of(fit.menu))))
    if exact.any():
        shares[exact] = run.map(lambda row: _population_shares(fit, tasks, row), lists[exact])
    if not exact.all():
        shares[~exact] = _sampled_average(fit, prepare, lists[~exact], run)
    return shares[list_of_task]


def _population_shares(fit: Fit, tasks: MenuTasks, row: int) -> Floats:
    weights = (fit.respondents.weights / fit.respondents.weights.sum()).astype(np.float32)
    predictor = fit.menu_predictor.under(None if tasks.features is None else tasks.features[row])
    draws = [predictor.probabilities(draw, tasks.prices[row]) @ weights for draw in range(fit.predictor.draws)]
    return np.asarray(np.mean(draws, axis=0, dtype=float))


def _own_average(draws: int, prepare: Prepare, rows: Ints, people: Ints, run: Run) -> Floats:
    def average(start: int) -> Floats:
        part = slice(start, start + COLUMNS_IN_CALL)
        evaluate = prepare(rows[part])
        total = evaluate(0, people[part]).astype(float)
        for draw in range(1, draws):
            total += evaluate(draw, people[part])
        run.progress(start / len(rows), "Predicting")
        return np.asarray(total.T / draws)

    return np.concatenate(run.map(average, range(0, len(rows), COLUMNS_IN_CALL)))


def _sampled_average(fit: Fit, prepare: Prepare, rows: Ints, run: Run) -> Floats:
    """Each row gets its own evenly spread sample of the respondents, by weight, dealt out over the draws.

    The samples differ from row to row, so their errors cancel in any average over tasks.
    """
    weights, draws = fit.respondents.weights, fit.predictor.draws
    pairs = min(max(SAMPLED_PAIRS // len(rows), MIN_SAMPLED_PAIRS), draws * len(weights))
    each = -(-pairs // draws)
    edges = np.cumsum(weights)[:-1] / weights.sum()
    step = max(COLUMNS_IN_CALL // each, 1)

    def average(start: int) -> Floats:
        part = rows[start : start + step]
        evaluate, random = prepare(np.repeat(part, each)), np.random.default_rng([fit.spec.seed, start])
        offsets, total = random.random((len(part), 1)), np.zeros(1)
        for slot, draw in enumerate(random.permutation(draws).tolist()):
            points = (offsets + (slot + draws * np.arange(each)) / (draws * each)) % 1.0
            values = evaluate(draw, np.searchsorted(edges, points.ravel(), side="right"))
            total = total + values.reshape(*values.shape[:-1], len(part), each).sum(axis=-1, dtype=float)
        run.progress(start / len(rows), "Predicting")
        return total.T / (draws * each)

    return np.concatenate(run.map(average, range(0, len(rows), step)))

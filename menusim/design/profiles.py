"""Makes a design for a pick-one study: constant attributes, holdouts, the search, and then versions."""

import time

import numpy as np

from menusim.core.arrays import Bools, Ints
from menusim.core.errors import InputError, refusal
from menusim.core.running import Run
from menusim.design import rules
from menusim.design.criteria import unestimable
from menusim.design.designs import ProfileDesign, Questionnaire, with_holdouts
from menusim.design.feasibility import loosening, question_count, unestimable_terms
from menusim.design.plan import Plan
from menusim.design.search.arrays import SearchArrays
from menusim.design.search.constants import balanced_constants
from menusim.design.search.drafts import Draft
from menusim.design.search.stages import DesignSearch
from menusim.design.search.versions import split_into_versions, spread_constants
from menusim.study.attributes import ABSENT

# Tasks differ across versions too, in a design of at most this size that has several times as many to choose from.
MOST_DISTINCT_TASKS = 4000
CHOICE_FOR_EACH_TASK = 8
HOLDOUT_TRIES = 10


def design_profiles(plan: Plan, run: Run) -> ProfileDesign:
    spec, arrays = plan.spec, SearchArrays(plan)
    deadline, generator = time.monotonic() + spec.time_limit, np.random.default_rng(spec.seed)
    run.progress(0.0, "Preparing")
    holdouts, taken = _holdouts(arrays, generator)
    distinct = plan.task_count <= min(MOST_DISTINCT_TASKS, question_count(plan) / CHOICE_FOR_EACH_TASK)
    held, search = _first_stage(plan, generator), DesignSearch(arrays, generator, run.part(0.0, 0.97), deadline)
    levels = search.best(held, taken, plan.task_count) if distinct and spec.versions > 1 else None
    if levels is None:
        levels = search.best(held, taken, spec.tasks)
    if levels is None:
        raise _no_design(plan, "No design was found that keeps all the rules without repeating a task.")
    if (directions := unestimable(plan.coding.encode_tasks(levels) / plan.coding.scales)).size:
        terms = unestimable_terms(plan.coding, directions)
        raise refusal(f"No design was found that estimates all the effects of {terms}. Use more tasks.", "tasks")
    if not arrays.is_panel:
        levels = levels[split_into_versions(plan, levels, run.part(0.97, 1.0))]
    levels = levels[generator.permuted(np.arange(len(levels)).reshape(spec.versions, -1), axis=1).ravel()]
    ending = np.concatenate([_as_shown(plan, holdouts), plan.fixed_tasks])
    levels = with_holdouts(_as_shown(plan, levels), ending, spec.versions)
    questionnaire = Questionnaire.regular(spec.versions, spec.tasks, len(ending))
    return ProfileDesign(
        spec, plan.coding, questionnaire, levels, np.ones(levels.shape[:2], dtype=bool), search.cut_short
    )


def _no_design(plan: Plan, what: str) -> InputError:
    return refusal(f"{what} Use fewer tasks. Or: {loosening(plan)}", "tasks")


def _random_constants(plan: Plan, tasks: int, generator: np.random.Generator) -> Bools:
    first = np.arange(len(plan.coding.attributes)) < plan.spec.constant_attributes
    return generator.permuted(np.tile(first, (tasks, 1)), axis=1)


def _first_stage(plan: Plan, generator: np.random.Generator) -> Bools:
    spec = plan.spec
    if not spec.constant_attributes or spec.constant_choice == "efficient":
        return _random_constants(plan, plan.task_count, generator)
    held = balanced_constants(plan.task_count, plan.coding.level_counts, spec.constant_attributes, generator)
    return spread_constants(held, spec.tasks)


def _holdouts(arrays: SearchArrays, generator: np.random.Generator) -> tuple[Ints, Ints]:
    """The random holdout tasks, and the keys of those and of the fixed ones, which the design must not repeat."""
    plan, count = arrays.plan, arrays.plan.spec.holdout_tasks
    taken = arrays.keys(plan.fixed_tasks)
    if not count:
        return plan.fixed_tasks[:0], taken
    # A point of no weight makes every task as good as any other.
    aimless = arrays.points(None, plan.prior.mean[None, None], np.zeros(1))
    for _ in range(HOLDOUT_TRIES):
        draft = Draft(arrays, _random_constants(plan, count, generator), taken, count, generator)
        if draft.repair(aimless, lambda: None):
            return draft.tasks.levels, np.r_[taken, draft.tasks.keys]
    raise _no_design(plan, "No holdout tasks were found that keep all the rules.")


def _as_shown(plan: Plan, levels: Ints) -> Ints:
    hidden = rules.constant(levels) & bool(plan.spec.hide_constants and plan.spec.constant_attributes)
    return np.where(hidden[:, None], ABSENT, levels)

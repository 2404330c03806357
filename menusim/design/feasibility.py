"""Refuses a profile spec that no design can satisfy, before any search, and names the smallest change that helps."""

import math
from bisect import bisect_left
from itertools import combinations, count

import numpy as np

from menusim.core.arrays import Floats, Ints
from menusim.core.errors import refusal
from menusim.core.names import quoted
from menusim.core.wording import counted, listed
from menusim.design import rules
from menusim.design.criteria import unestimable
from menusim.design.plan import Plan
from menusim.design.spec import MAX_TASKS
from menusim.study.attributes import NONE_NAME, Coding

MAX_SWEEP_WORK = 3e8
MOST_TASKS_LISTED = 20_000
MOST_CULPRITS = 5


def check_plan(plan: Plan) -> None:
    _check_settings(plan)
    _check_prohibitions(plan)
    _check_fixed_tasks(plan)
    _check_concepts(plan)
    _check_task_count(plan)
    _check_variety(plan)


def check_total(tasks: int, versions: int, most: int = MAX_TASKS) -> None:
    if tasks * versions > most:
        remedy = f"Use at most {counted(most // tasks, 'version')}." if tasks <= most else "Use fewer tasks."
        message = f"That makes {tasks * versions:,} tasks in all, and the limit for this design is {most:,}. {remedy}"
        raise refusal(message, "versions")


def check_size(plan: Plan) -> None:
    check_total(plan.spec.tasks, plan.spec.versions, int(MAX_SWEEP_WORK / (plan.rows * plan.coding.size**2)))


def unestimable_terms(coding: Coding, directions: Floats) -> str:
    involved = np.abs(directions).max(axis=1) > 1e-6
    names = [
        coding.term_name(term) for term, span in zip(coding.terms, coding.spans, strict=True) if involved[span].any()
    ]
    return listed([quoted(name) for name in names or [NONE_NAME]])


def _check_settings(plan: Plan) -> None:
    spec, attributes = plan.spec, len(plan.coding.attributes)
    check_total(spec.tasks + spec.holdout_tasks + len(spec.fixed_tasks), spec.versions)
    check_size(plan)
    if spec.constant_attributes >= attributes:
        raise refusal(
            f"At least one attribute must vary. Hold at most {attributes - 1} constant.", "constant_attributes"
        )
    if spec.hide_constants and spec.constant_attributes and plan.constant_levels_matter:
        message = "With a none option or interactions, the levels of constant attributes affect the choice. Show them."
        raise refusal(message, "hide_constants")
    if spec.avoid_dominance and not plan.ranks.any():
        raise refusal("To avoid dominated profiles, give a prior that says which levels are better.", "avoid_dominance")


def _blind_spots(coding: Coding, profiles: Ints) -> Floats:
    return unestimable(coding.encode_tasks(profiles[None]) / coding.scales)


def _prohibition_fault(coding: Coding, profiles: Ints) -> str | None:
    if not len(profiles):
        return "The prohibitions leave no profile at all."
    for attribute, column in zip(coding.attributes, profiles.T, strict=True):
        if missing := set(range(len(attribute.levels))) - set(column.tolist()):
            level = quoted(attribute.levels[min(missing)])
            return f"The prohibitions leave no profile with the level {level} of {quoted(attribute.name)}."
    if (directions := _blind_spots(coding, profiles)).size:
        terms = unestimable_terms(coding, directions)
        return f"Under the prohibitions, no design can estimate all the effects of {terms}."
    return None


def _check_prohibitions(plan: Plan) -> None:
    if not plan.prohibitions or not (fault := _prohibition_fault(plan.coding, plan.allowed.profiles)):
        return

    def fails(numbers: list[int]) -> bool:
        allowed = rules.allowed_profiles(plan.coding.level_counts, [plan.prohibitions[each] for each in numbers])
        return _prohibition_fault(plan.coding, allowed.profiles) is not None

    # Narrow prohibitions are kept first, so that one sweeping rule takes the blame before many small ones.
    counts = plan.coding.level_counts
    breadth = [math.prod(len(set(levels)) / counts[a] for a, levels in each.items()) for each in plan.prohibitions]
    kept = np.argsort(breadth, kind="stable").tolist()
    culprits: list[int] = []
    while len(culprits) < MOST_CULPRITS and (not culprits or fails(kept)):
        culprits.append(kept.pop(bisect_left(range(1, len(kept)), True, key=lambda size: fails(kept[:size]))))
    described = [f"{number + 1} ({_described(plan, number)})" for number in sorted(culprits)]
    start = "Start by removing" if len(culprits) == MOST_CULPRITS else "Remove"
    raise refusal(f"{fault} {start} prohibition {listed(described)}.", "prohibitions")


def _described(plan: Plan, number: int) -> str:
    named = plan.spec.prohibitions[number]
    return " with ".join(f"{name}: {' or '.join(levels)}" for name, levels in named.items())


def _check_fixed_tasks(plan: Plan) -> None:
    fixed = plan.fixed_tasks
    for task, concept in np.argwhere(rules.prohibited(fixed, plan.prohibitions))[:1]:
        raise refusal(f"Profile {concept + 1} of fixed task {task + 1} is prohibited. Change it.", "fixed_tasks")
    for task in np.flatnonzero(rules.dominated(fixed, plan.ranks)[0])[:1]:
        raise refusal(f"Fixed task {task + 1} shows one profile twice. Change one.", "fixed_tasks")


def _check_concepts(plan: Plan) -> None:
    spec = plan.spec
    if plan.allowed.count < spec.concepts:
        most = int(plan.allowed.count)
        raise refusal(f"There are only {most} different profiles. Show at most {most} in a task.", "concepts")
    # A balanced design also has to vary the attributes with the fewest levels on their own.
    counts = sorted(plan.coding.level_counts.tolist(), reverse=spec.constant_choice == "efficient")
    needed = next(size for size in count(1) if math.prod(counts[:size]) >= spec.concepts)
    if spec.avoid_dominance and all(len(set(r[:n])) == n for r, n in zip(plan.ranks, counts, strict=True)):
        needed = max(needed, min(2, len(counts)))
    if len(counts) - spec.constant_attributes < needed:
        message = f"Too few attributes vary to make {spec.concepts} profiles that differ and trade off."
        raise refusal(f"{message} Hold at most {len(counts) - needed} constant.", "constant_attributes")


def _check_task_count(plan: Plan) -> None:
    spec, coding = plan.spec, plan.coding
    varying = len(coding.attributes) - spec.constant_attributes
    needs = np.sort([math.ceil(each.width / (spec.concepts - 1)) for each in coding.attributes])[::-1]

    def enough(tasks: int) -> bool:
        if tasks * plan.rows < coding.size:
            return False
        if spec.none_option:
            return True
        if spec.constant_choice == "efficient":
            return bool(needs.sum() <= tasks * varying)
        return bool((needs <= (tasks * varying + np.arange(len(needs))[::-1]) // len(needs)).all())

    if enough(plan.task_count):
        return
    fewest = next(filter(enough, count(plan.task_count)))
    raise refusal(
        f"{counted(plan.task_count, 'task')} of {spec.concepts} profiles cannot estimate {coding.size} parameters. "
        f"Use at least {math.ceil(fewest / spec.versions)} tasks, or {math.ceil(fewest / spec.tasks)} versions.",
        "tasks",
    )


def _every_task(plan: Plan) -> Ints | None:
    """One of each question that the rules allow, if there are few enough to list."""
    spec, profiles = plan.spec, plan.allowed.profiles
    if math.comb(math.ceil(plan.allowed.count), spec.concepts) > MOST_TASKS_LISTED:
        return None
    tasks = profiles[np.array(list(combinations(range(len(profiles)), spec.concepts)))]
    extra = rules.constant(tasks).sum(axis=1) - spec.constant_attributes
    tasks = tasks[extra == 0 if spec.exact_constants else extra >= 0]
    if spec.avoid_dominance:
        tasks = tasks[~rules.dominated(tasks, plan.ranks)[1]]
    questions = rules.question_ids(tasks, not plan.constant_levels_matter)
    return np.asarray(tasks[np.unique(questions, return_index=True)[1]])


def question_count(plan: Plan) -> float:
    """How many different tasks there are: exactly if few, and otherwise roughly."""
    if (tasks := _every_task(plan)) is not None:
        return len(tasks)
    spec, counts = plan.spec, plan.coding.level_counts.astype(float)
    # The coefficient of x**c counts the tasks with c constant attributes.
    ways = np.ones(1)
    for levels in counts:
        ways = np.convolve(ways, [levels**spec.concepts - levels, levels if plan.constant_levels_matter else 1])
    chosen = ways[spec.constant_attributes] if spec.exact_constants else ways[spec.constant_attributes :].sum()
    allowed_share = (plan.allowed.count / counts.prod()) ** spec.concepts
    return float(chosen * allowed_share / math.factorial(spec.concepts))


def _check_variety(plan: Plan) -> None:
    spec, tasks = plan.spec, _every_task(plan)
    if tasks is None:
        return
    remedy = loosening(plan)
    if not len(tasks):
        raise refusal(f"No task keeps all the rules. {remedy}", "concepts")
    if (directions := unestimable(plan.coding.encode_tasks(tasks) / plan.coding.scales)).size:
        terms = unestimable_terms(plan.coding, directions)
        raise refusal(
            f"The tasks that keep all the rules cannot estimate all the effects of {terms}. {remedy}", "tasks"
        )
    spare = len(tasks) - spec.holdout_tasks - len(spec.fixed_tasks)
    if spare < spec.tasks:
        fewer = f"Use at most {counted(spare, 'task')}." if spare > 0 else "Use fewer holdout tasks."
        raise refusal(f"Only {counted(len(tasks), 'different task')} can keep the rules. {fewer}", "tasks")


def loosening(plan: Plan) -> str:
    """Advice on the rules that are in force, the most restrictive first."""
    spec = plan.spec
    options = {
        "allow dominated profiles": spec.avoid_dominance,
        "let the number of constant attributes vary": spec.exact_constants,
        "hold fewer attributes constant": spec.constant_attributes,
        "remove prohibitions": spec.prohibitions,
        "show fewer profiles in a task": spec.concepts > 2,
    }
    advice = ", or ".join([text for text, applies in options.items() if applies] or ["add levels or attributes"])
    return f"{advice.capitalize()}."

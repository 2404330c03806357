"""Judges a design, generated or uploaded, under its spec's model, prior and rules."""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from menusim.core.arrays import Bools, Floats, Ints
from menusim.core.errors import InputError
from menusim.core.running import Run
from menusim.core.wording import counted
from menusim.design import rules
from menusim.design.criteria import Information, information, relative_efficiency, unestimable
from menusim.design.designs import Design, MenuDesign, ProfileDesign
from menusim.design.feasibility import unestimable_terms
from menusim.design.findings import Balance, EffectError, Evaluation
from menusim.design.generate import generate
from menusim.design.menus.evaluation import evaluate_prices, price_information
from menusim.design.menus.plan import make_menu_plan
from menusim.design.parameters import effect_contrasts, effect_names
from menusim.design.plan import Plan, make_plan
from menusim.study.attributes import ABSENT

REFERENCE_EFFORT = 0.05


def evaluate_design(design: Design, run: Run | None = None) -> Evaluation:
    if isinstance(design, MenuDesign):
        return evaluate_prices(design, make_menu_plan(design.spec))
    plan, questionnaire, run = make_plan(design.spec), design.questionnaire, run or Run()
    run.progress(0.0, "Evaluating")
    found = _information(design, plan, effect_contrasts(plan.coding))
    versions, estimable = questionnaire.version_count, math.isfinite(found.value)
    errors = np.zeros(0) if found.standard_errors is None else found.standard_errors * math.sqrt(versions)
    return Evaluation(
        kind="profiles",
        versions=versions,
        tasks=questionnaire.tasks_per_version,
        holdouts=questionnaire.holdout.sum() / versions,
        parameters=found.parameters,
        efficiency=_efficiency(design, plan, found, run) if estimable else 0.0,
        balance=list(_balance(design)),
        effects=[
            EffectError(name=name, standard_error=each)
            for name, each in zip(effect_names(plan.coding), errors, strict=False)
        ],
        notes=list(_notes(design, plan)),
        criterion=plan.prior.criterion,
        panel=plan.prior.respondent_sd is not None,
        value=found.value if estimable else None,
        d_error=versions * math.exp(-found.value / found.parameters) if estimable else None,
    )


def efficiency_against(design: Design, other: Design) -> float:
    """For equal numbers of respondents, under `design`'s prior. At 0.8, `design` needs 1 / 0.8 times as many."""
    if isinstance(design, MenuDesign) and isinstance(other, MenuDesign) and design.menu.names == other.menu.names:
        own, theirs = price_information(design), price_information(other)
    elif isinstance(design, ProfileDesign) and isinstance(other, ProfileDesign) and design.coding == other.coding:
        own, theirs = (_information(each, make_plan(design.spec)) for each in (design, other))
    else:
        raise InputError("The two designs must have the same attributes, levels and interactions, or the same items.")
    if not math.isfinite(theirs.value) or own.parameters != theirs.parameters:
        raise InputError("The other design cannot estimate the same effects, so there is nothing to compare with.")
    versions = other.questionnaire.version_count / design.questionnaire.version_count
    return versions * relative_efficiency(own.value, theirs.value, own.parameters)


def _coded(design: ProfileDesign) -> tuple[Floats, Ints, Bools]:
    """The tasks that a fit will use, their versions, and which of their alternatives are real."""
    used = ~design.questionnaire.holdout
    shown = np.pad(design.shown[used], [(0, 0), (0, int(design.coding.none_option))], constant_values=True)
    return design.coding.encode_tasks(design.levels[used]), design.questionnaire.versions[used], shown


def _information(design: ProfileDesign, plan: Plan, contrasts: Floats | None = None) -> Information:
    tasks, versions, shown = _coded(design)
    return information(tasks, versions, plan.prior, shown=None if shown.all() else shown, contrasts=contrasts)


def _efficiency(design: ProfileDesign, plan: Plan, found: Information, run: Run) -> float | None:
    """Nothing if no design of this size can be made, or if tasks or versions differ in size."""
    sizes = np.bincount(design.questionnaire.versions[~design.questionnaire.holdout])[1:]
    if not design.shown.all() or (sizes != plan.spec.tasks).any():
        return None
    unrestricted = {"constant_attributes": 0, "exact_constants": False, "avoid_dominance": False, "holdout_tasks": 0}
    short = {"fixed_tasks": (), "search": "annealing", "effort": REFERENCE_EFFORT * min(plan.spec.effort, 1)}
    searching = Run(lambda fraction, _: run.progress(0.2 + 0.7 * fraction, "Evaluating"), run.threads)
    with suppress(InputError):
        reference = generate(plan.spec.model_copy(update=unrestricted | short), searching)
        assert isinstance(reference, ProfileDesign)
        best = max(_information(reference, plan).value, found.value)
        return relative_efficiency(found.value, best, found.parameters)
    return None


def _balance(design: ProfileDesign) -> Iterator[Balance]:
    used = ~design.questionnaire.holdout
    levels, shown = design.levels[used], design.shown[used]
    constant = rules.constant(levels, shown)
    for index, attribute in enumerate(design.coding.attributes):
        counts = (levels[..., index, None] == np.arange(len(attribute.levels))).sum(axis=1)
        left_out = ((levels[..., index] == ABSENT) & shown).sum(axis=1)
        yield Balance(
            name=attribute.name,
            levels=list(attribute.levels),
            counts=counts.sum(axis=0).tolist(),
            overlap=((counts.max(axis=1) > 1) | (left_out > 1)).mean(),
            constant=constant[:, index].mean(),
        )


def _notes(design: ProfileDesign, plan: Plan) -> Iterator[str]:
    if design.cut_short:
        yield "The time limit ended the search. This is the best design that it had found."
    tasks, versions, shown = _coded(design)
    if (directions := unestimable(tasks / plan.coding.scales, shown)).size:
        yield f"The design cannot estimate all the effects of {unestimable_terms(plan.coding, directions)}."
    used = ~design.questionnaire.holdout
    levels = design.levels[used]
    repeats, beaten = rules.dominated(levels, plan.ranks, design.shown[used])
    questions = np.column_stack([versions, rules.question_ids(levels)])
    lacking = (levels == ABSENT) & design.shown[used][..., None] & ~rules.constant(levels, design.shown[used])[:, None]
    faults = {
        "A profile lacks a level that another has in {}, and counts as average.": lacking.any((1, 2)).sum(),
        "A prohibited profile is in {}.": rules.prohibited(levels, plan.prohibitions).any(axis=1).sum(),
        "A profile appears twice in {}.": repeats.sum(),
        "A version asks the same question again in {}.": len(levels) - len(np.unique(questions, axis=0)),
        "By the prior, one profile is worse in every way than another in {}.": beaten.sum(),
    }
    yield from (text.format(counted(count, "task")) for text, count in faults.items() if count)

"""From a study and a specification to a fit."""

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from menusim.core.errors import InputError, Problem
from menusim.core.names import quoted
from menusim.core.running import Run
from menusim.core.wording import listed
from menusim.models.agreement import check_agreement, disagreement_warnings
from menusim.models.families import default_model, family, kind_of
from menusim.models.fit import MODEL_REVISION, Estimate, Fit, SurveyedMenu
from menusim.models.spec import Spec
from menusim.study.pick_one.study import PickOneStudy
from menusim.study.selection import select
from menusim.study.study import MenuStudy, StudyOfKind

# A menu with this many times the items of the fullest task is unlike any that respondents saw.
FULLEST_MENU_RATIO = 1.5


def spec_for(kind: str, options: Mapping[str, Any]) -> Spec:
    """Where the options name no model, the one that suits this kind of study and their method."""
    return Spec.model_validate(options if kind == "menu" else {"model": default_model(kind), **options})


def check_fit(study: StudyOfKind, spec: Spec) -> StudyOfKind:
    """The part of the study that would be fitted. Raises `InputError` if the fit cannot run."""
    fitted = _fitted_part(select(study, spec.selection).study, spec)
    family(spec).check(fitted, spec)
    return fitted


def fit_study(study: MenuStudy | PickOneStudy, spec: Spec | None = None, run: Run | None = None) -> Fit:
    started = time.perf_counter()
    spec = spec or Spec(model=default_model(study.kind))
    selected = select(study, spec.selection)
    fitted = _fitted_part(selected.study, spec)
    family(spec).check(fitted, spec)
    # Threaded BLAS would compete with the chains, and its sums depend on the number of threads.
    with threadpool_limits(1):
        estimate = family(spec).estimate(fitted, spec, run or Run())
        fit = assemble_fit(fitted, spec, estimate, selected.notes, time.perf_counter() - started)
        return _with_agreement(fit, fitted) if isinstance(fitted, MenuStudy) else fit


def assemble_fit(
    fitted: MenuStudy | PickOneStudy, spec: Spec, estimate: Estimate, notes: tuple[str, ...], seconds: float
) -> Fit:
    surveyed, gaps = _surveyed_menu(fitted) if isinstance(fitted, MenuStudy) else (None, [])
    summary = replace(
        estimate.summary,
        notes=(*estimate.summary.notes, *fitted.notes(), *notes),
        warnings=(*estimate.summary.warnings, *gaps),
        model_revision=MODEL_REVISION,
    )
    return Fit(
        spec=spec,
        surveyed=surveyed,
        respondents=fitted.respondents,
        task_count=len(fitted.tasks),
        data_digest=fitted.digest(),
        seconds=seconds,
        estimate=replace(estimate, summary=summary),
    )


def _with_agreement(fit: Fit, fitted: MenuStudy) -> Fit:
    agreement = check_agreement(fitted, fit.predictor)
    warnings = (*fit.summary.warnings, *disagreement_warnings(agreement))
    summary = replace(fit.summary, agreement=agreement, warnings=warnings)
    return replace(fit, estimate=replace(fit.estimate, summary=summary))


def _fitted_part(study: StudyOfKind, spec: Spec) -> StudyOfKind:
    if study.kind != kind_of(spec):
        message = f"The model '{spec.model}' does not fit a {study.kind} study. Choose '{default_model(study.kind)}'."
        raise InputError(Problem(message, field="model"))
    fitted = study.for_estimation()
    if len(fitted.respondents) < 2:
        raise InputError(
            f"A fit needs at least 2 respondents, and {len(fitted.respondents)} remain after holdouts and cleaning. "
            "Check the columns 'sample' and 'holdout_task'."
        )
    return fitted


def _surveyed_menu(study: MenuStudy) -> tuple[SurveyedMenu, list[str]]:
    """With warnings of what the menu has and respondents never saw."""
    menu, prices = study.menu, study.tasks.prices
    extremes, offered = np.stack([np.fmin.reduce(prices), np.fmax.reduce(prices)], axis=1), menu.on_offer(prices)
    unshown = tuple(menu.names[item] for item in np.flatnonzero(~offered.any(axis=0)))
    items, most, gaps = len(menu) - len(unshown), offered.sum(axis=1).max(), []
    if unshown:
        gaps.append(f"Left off the menu, since no fitted task showed them: {listed([*map(quoted, unshown)])}.")
    if items > FULLEST_MENU_RATIO * most:
        gaps.append(
            f"No task showed more than {most:,} of the {items:,} items. Sales of a much fuller menu may be far out, so "
            "take items off in both the scenario and its base."
        )
    return SurveyedMenu(menu, np.where(np.isnan(extremes), menu.base_prices[:, None], extremes), unshown), gaps

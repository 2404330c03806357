"""From a study and a specification to a fit."""

import hashlib
import time
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from menusim.core.arrays import Floats
from menusim.core.errors import InputError, Problem
from menusim.core.running import Run
from menusim.models.families import family
from menusim.models.fit import Estimate, Fit
from menusim.models.spec import Spec
from menusim.study.menu import Menu
from menusim.study.notes import study_notes
from menusim.study.pick_one.overview import profile_notes
from menusim.study.pick_one.study import PickOneStudy
from menusim.study.selection import select
from menusim.study.study import MenuStudy, StudyOfKind


def check_fit(study: StudyOfKind, spec: Spec) -> StudyOfKind:
    """The part of the study that would be fitted. Raises `InputError` if the fit cannot run."""
    fitted = _fitted_part(select(study, spec.selection).study, spec)
    family(spec).check(fitted, spec)
    return fitted


def fit_study(study: MenuStudy | PickOneStudy, spec: Spec | None = None, run: Run | None = None) -> Fit:
    started = time.perf_counter()
    spec = spec or Spec(model="profiles" if isinstance(study, PickOneStudy) else "basket")
    selected = select(study, spec.selection)
    fitted = _fitted_part(selected.study, spec)
    family(spec).check(fitted, spec)
    # Threaded BLAS would compete with the chains, and its sums depend on the number of threads.
    with threadpool_limits(1):
        estimate = family(spec).estimate(fitted, spec, run or Run())
    return assemble_fit(fitted, spec, estimate, selected.notes, time.perf_counter() - started)


def assemble_fit(
    fitted: MenuStudy | PickOneStudy, spec: Spec, estimate: Estimate, notes: tuple[str, ...], seconds: float
) -> Fit:
    doubts = study_notes(fitted) if isinstance(fitted, MenuStudy) else profile_notes(fitted)
    summary = replace(estimate.summary, notes=(*estimate.summary.notes, *doubts, *notes))
    return Fit(
        spec=spec,
        menu=fitted.menu if isinstance(fitted, MenuStudy) else Menu(()),
        respondents=fitted.respondents,
        tested_prices=_tested_prices(fitted) if isinstance(fitted, MenuStudy) else np.empty((0, 2)),
        task_count=len(fitted.tasks),
        data_digest=_digest(fitted),
        seconds=seconds,
        estimate=replace(estimate, summary=summary),
    )


def _fitted_part(study: StudyOfKind, spec: Spec) -> StudyOfKind:
    if isinstance(study, PickOneStudy) != (spec.model == "profiles"):
        kind, remedy = ("a menu", "another model") if spec.model == "profiles" else ("a pick-one", "'profiles'")
        raise InputError(
            Problem(f"The model '{spec.model}' does not fit {kind} study. Choose {remedy}.", field="model")
        )
    fitted = study.for_estimation()
    if len(fitted.respondents) < 2:
        raise InputError(
            f"A fit needs at least 2 respondents, and {len(fitted.respondents)} remain after holdouts and cleaning. "
            "Check the columns 'sample' and 'holdout_task'."
        )
    return fitted


def _tested_prices(study: MenuStudy) -> Floats:
    prices = study.tasks.prices
    extremes = np.stack([np.fmin.reduce(prices), np.fmax.reduce(prices)], axis=1)
    return np.where(np.isnan(extremes), study.menu.base_prices[:, None], extremes)


def _digest(study: MenuStudy | PickOneStudy) -> str:
    digest = hashlib.sha256()
    shown = [study.tasks.prices] if isinstance(study, MenuStudy) else [study.tasks.values, study.tasks.declined]
    for array in (study.tasks.respondent.astype("<i8"), *shown, study.tasks.chosen):
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()

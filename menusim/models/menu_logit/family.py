"""SCE, EA and MOD: the models that compile to logit blocks."""

from dataclasses import replace

import numpy as np

from menusim.core.errors import refusal
from menusim.core.names import quoted
from menusim.core.running import Run
from menusim.core.wording import listed
from menusim.models.covariates import code_covariates
from menusim.models.fit import Estimate, Fit, Utilities
from menusim.models.logit.estimates import class_chances, estimate_logits, people_draws, people_means
from menusim.models.menu_logit.compiling import choices_to_fit, compile_model
from menusim.models.menu_logit.layout import ONES, LogitLayout
from menusim.models.menu_logit.limits import check_model, draws_to_store
from menusim.models.menu_logit.predictor import BlockPredictor
from menusim.models.predictor import Predictor
from menusim.models.spec import Spec
from menusim.study.menu import Menu
from menusim.study.study import MenuStudy


def check(study: MenuStudy, spec: Spec) -> None:
    needs = {"quantities": study.menu.has_quantities, "discounts": study.menu.discounts}
    if lacking := ", or ".join(name for name, is_needed in needs.items() if is_needed):
        raise refusal(f"The model '{spec.model}' cannot hold {lacking}. Choose the model 'basket'.", "model")
    code_covariates(study.respondents, spec.covariates)
    check_model(compile_model(study, spec), study, spec)


def estimate(study: MenuStudy, spec: Spec, run: Run) -> Estimate:
    run.progress(0.0, "Preparing the model")
    compiled = compile_model(study, spec)
    layout, choices = compiled.layout, choices_to_fit(compiled, study, spec)
    stored = draws_to_store(layout, study, spec)
    result = estimate_logits(choices, layout.parameters, study.respondents, spec, run, stored)
    notes = (*result.summary.notes, *compiled.notes, *_doubts(layout, result))
    warnings = (*result.summary.warnings, *_rules_not_held(study.menu, spec))
    summary = replace(result.summary, notes=notes, warnings=warnings, data_used=compiled.data_used)
    return replace(result, summary=summary, structure=layout.model_dump(mode="json"))


def _rules_not_held(menu: Menu, spec: Spec) -> list[str]:
    """Only EA chooses among whole orders, which keep every rule."""
    is_tied = menu.has_cross_rules or bool((menu.ours != menu.ours[menu.parents])[menu.parents >= 0].any())
    has_limits = menu.has_rivals and spec.model == "sce" and bool(menu.limits)
    message = (
        "This model forecasts parts of the menu separately, so its orders can break the rules on what items require "
        "or exclude, and its shares of customers are rough. Fit the basket model, which keeps every rule."
    )
    return [message] if spec.model != "ea" and (is_tied or has_limits) else []


def _doubts(layout: LogitLayout, result: Estimate) -> list[str]:
    names, undecided, notes = [each.name for each in layout.parameters], result.arrays["undecided"], []
    if undecided.any():
        notes.append(
            f"The answers put no limit on {listed([quoted(names[index]) for index in np.flatnonzero(undecided)])}: "
            "a choice was never or always made, or a price separates the choices perfectly. A wide prior keeps these "
            "finite, so do not rely on their size."
        )
    means = {each.name: each.mean for each in result.summary.coefficients}
    prices_end = layout.width - len(layout.feature_columns)
    own = sorted(
        {parameter for terms in layout.item_terms for parameter, column in terms if ONES < column < prices_end}
    )
    if rising := [quoted(names[index]) for index in own if means[names[index]] > 0 and not undecided[index]]:
        notes.append(
            f"A higher price raises demand in {listed(rising)}. That is usually noise: "
            "set 'own_price_sign' to negative to rule it out."
        )
    return notes


def predictor(fit: Fit) -> Predictor:
    return BlockPredictor(LogitLayout.model_validate(fit.estimate.structure), fit.menu, people_draws(fit))


def utilities(fit: Fit) -> Utilities:
    parameters, chances = LogitLayout.model_validate(fit.estimate.structure).parameters, class_chances(fit)
    values = np.hstack([chances.values, people_means(fit) * [each.unit for each in parameters]])
    return Utilities((*chances.names, *(each.name for each in parameters)), values)

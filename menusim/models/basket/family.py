"""The basket model: one logit over every order that the menu allows."""

import numpy as np

from menusim.core.errors import InputError, Problem
from menusim.core.running import Run
from menusim.inference.diagnostics import convergence_notes, have_converged
from menusim.kernels.lanes import untiled
from menusim.models.basket.doubts import doubted
from menusim.models.basket.draws import Draw, as_arrays, balanced, from_arrays
from menusim.models.basket.features import FeatureColumns
from menusim.models.basket.kernels.arguments import ROUNDING
from menusim.models.basket.layout import Layout
from menusim.models.basket.monitors import Monitors
from menusim.models.basket.normaliser import normaliser_of
from menusim.models.basket.plain import from_first_format
from menusim.models.basket.posterior import Posterior
from menusim.models.basket.predictor import BasketPredictor
from menusim.models.basket.sampling import draws_to_store, sample
from menusim.models.covariates import code_covariates
from menusim.models.fit import Estimate, Fit, Summary, Utilities
from menusim.models.spec import Spec
from menusim.study.menu import Menu
from menusim.study.study import MenuStudy

MOST_BYTES = 4e9
MOST_COVARIATE_EFFECTS = 6_000


def check_menu(menu: Menu) -> None:
    """Raises `InputError` if the menu's rules or discounts are past what the model can sum over."""
    normaliser_of(menu).build()


def check(study: MenuStudy, spec: Spec) -> None:
    items, people = len(study.menu), len(study.respondents)
    check_menu(study.menu)
    columns = FeatureColumns(study.menu, normaliser_of(study.menu).overlaps)
    effects = (items + 1 + len(columns)) * len(code_covariates(study.respondents, spec.covariates).labels)
    if effects > MOST_COVARIATE_EFFECTS:
        message = f"The covariates have {effects:,} effects, and the limit is {MOST_COVARIATE_EFFECTS:,}. Use fewer."
        raise InputError(Problem(message, field="covariates"))
    tastes = items + len(columns)
    needed = 30 * (items + len(columns.items)) * len(study.tasks)
    needed += tastes * people * (60 * spec.chains + 4 * draws_to_store(people, tastes))
    if needed > MOST_BYTES:
        raise InputError(
            f"This fit would need about {needed / 1e9:.0f} GB of memory, and the limit is {MOST_BYTES / 1e9:.0f} GB. "
            "Use fewer chains, or fit a part of the respondents."
        )


def estimate(study: MenuStudy, spec: Spec, run: Run) -> Estimate:
    run.progress(0.0, "Preparing")
    covariates = code_covariates(study.respondents, spec.covariates)
    posterior = Posterior(study, covariates.values)
    monitors = Monitors(posterior, covariates.labels, study.menu.on_offer(study.tasks.prices))
    result = sample(posterior, monitors, spec, run)
    summary = Summary(
        log_likelihood=result.log_likelihood,
        converged=have_converged(result.diagnostics),
        coefficients=monitors.coefficients(result.traces),
        diagnostics=result.diagnostics,
        iterations=result.iterations,
        notes=tuple(convergence_notes(result.diagnostics)),
        warnings=_warnings(study, posterior.layout),
        null_log_likelihood=posterior.null_log_likelihood(),
        parameters=posterior.population.prior.free_parameters,
    )
    draws = doubted(result.draws, posterior.layout, study, np.random.default_rng([spec.seed, spec.chains]))
    return Estimate(summary, result.traces, posterior.layout.arrays() | as_arrays(balanced(draws)))


def _warnings(study: MenuStudy, layout: Layout) -> tuple[str, ...]:
    overlaps = (
        "The bundles share too many parts to be kept apart from them in every order. Each item's forecast allows for "
        "the overlap, but those of pairs and whole orders are rough."
    )
    return (*[overlaps] * bool(layout.normaliser.overlaps), *layout.columns.warnings(study.tasks))


def _stored(fit: Fit) -> tuple[Layout, list[Draw]]:
    arrays = fit.estimate.arrays
    if "drifts" not in arrays:
        return from_first_format(fit.menu, arrays)
    return Layout.from_arrays(fit.menu, arrays), from_arrays(arrays)


def predictor(fit: Fit) -> BasketPredictor:
    layout, draws = _stored(fit)
    return BasketPredictor(layout, len(fit.respondents), draws)


def utilities(fit: Fit) -> Utilities:
    """Each item's utility at its base price, then its slope by its own price, midway between a cut's and a rise's.

    The tastes for features follow.
    """
    (layout, draws), arrays, people = _stored(fit), fit.estimate.arrays, len(fit.respondents)
    means, columns = untiled(arrays["tastes"].mean(axis=0, dtype=float), people), layout.columns
    tastes, likings = means[:, : len(fit.menu)], means[:, layout.first_column :]
    np.add.at(tastes.T, columns.items, (likings[:, columns.of_entry] * layout.feature_offsets(fit.menu.base_prices)).T)
    sensitivities = np.array([draw.sensitivities(people) for draw in draws], dtype=float)
    slopes = -sensitivities.T @ arrays["slopes"][:, :-1] / len(draws) / layout.scales
    distances = np.hypot((fit.menu.base_prices - layout.references) / layout.scales, ROUNDING) - layout.mean_distances
    tastes -= sensitivities.T @ [draw.response.kinks for draw in draws] / len(draws) * distances
    tastes += slopes * (fit.menu.base_prices - layout.centres)
    names = (*fit.menu.names, *(f"{name}: price" for name in fit.menu.names), *columns.names)
    return Utilities(names, np.hstack([tastes, slopes, likings * layout.feature_rates]))

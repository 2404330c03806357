"""A fitted model. It holds all that a forecast needs, and does not change."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from menusim.core.arrays import Array, Floats
from menusim.core.errors import InputError
from menusim.inference.diagnostics import Diagnostic
from menusim.models.agreement import Agreement
from menusim.models.families import family, kind_of
from menusim.models.predictor import MenuPredictor, Predictor
from menusim.models.spec import Spec
from menusim.study.menu import Menu
from menusim.study.study import Kind, Respondents

NOT_CONVERGED = "This fit has not converged, so its numbers may be wrong. Fit again with more iterations."
NEEDS_MENU = "This needs a fit of a menu study, and this is a fit of a pick-one study."
OLDER_MODEL = "An older version of the model made this fit. A new fit has truer intervals."
# It rises whenever hierarchical Bayes fits become better, so that stored ones can say so.
MODEL_REVISION = 2


@dataclass(frozen=True)
class Coefficient:
    name: str
    mean: float  # in the population
    standard_error: float  # of the mean: its posterior deviation, or clustered by respondent
    deviation: float | None = None  # between respondents, where the model lets them differ
    unclustered_error: float | None = None  # of an aggregate logit, if all answers were independent


@dataclass(frozen=True)
class Summary:
    """What estimation found, small enough to show without loading the draws."""

    log_likelihood: float
    converged: bool
    coefficients: tuple[Coefficient, ...]
    # One for each quantity that convergence is judged on. Each names a trace.
    diagnostics: tuple[Diagnostic, ...] = ()
    iterations: int = 0
    notes: tuple[str, ...] = ()
    share_rule: str = "Each respondent's choice probabilities, averaged over posterior draws"
    # With every utility at 0, on the same choices as `log_likelihood`.
    null_log_likelihood: float = 0.0
    parameters: int = 0
    # The fraction of tasks whose answer the model can hold, averaged over its parts.
    data_used: float = 1.0
    # Doubts that bear on every forecast, where `notes` are for the analyst alone.
    warnings: tuple[str, ...] = ()
    model_revision: int = 1
    agreement: tuple[Agreement, ...] = ()  # of a menu model with the survey, on the response to prices


def fit_warnings(spec: Spec, summary: Summary) -> tuple[str, ...]:
    """What goes with every result, export and link that a fit gives."""
    is_older = spec.method == "hb" and summary.model_revision < MODEL_REVISION
    return (*[NOT_CONVERGED] * (not summary.converged), *[OLDER_MODEL] * is_older, *summary.warnings)


@dataclass(frozen=True, eq=False)
class Utilities:
    """Each fitted respondent's parameters, averaged over draws."""

    names: tuple[str, ...]
    values: Floats  # [respondent, name]


@dataclass(frozen=True, eq=False)
class Estimate:
    """What a model family returns."""

    summary: Summary
    # Population quantities by name, each [chain, draw].
    traces: dict[str, Floats] = field(default_factory=dict)
    # From these two the family rebuilds its predictor. `structure` is JSON.
    arrays: dict[str, Array] = field(default_factory=dict)
    structure: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class SurveyedMenu:
    """A menu, and what the fitted tasks showed of it."""

    menu: Menu
    tested_prices: Floats  # [item, 2]: the lowest and highest price shown
    unshown: tuple[str, ...] = ()  # items that no task offered, so that nothing is known of their sales


@dataclass(frozen=True, eq=False)
class Fit:
    spec: Spec
    surveyed: SurveyedMenu | None  # a pick-one fit has attributes instead, in the estimate's structure
    respondents: Respondents  # those who were fitted
    task_count: int
    data_digest: str  # SHA-256 of the answers that were fitted
    seconds: float
    estimate: Estimate

    @property
    def summary(self) -> Summary:
        return self.estimate.summary

    @property
    def kind(self) -> Kind:
        return kind_of(self.spec)

    @property
    def warnings(self) -> tuple[str, ...]:
        return fit_warnings(self.spec, self.summary)

    @cached_property
    def predictor(self) -> Predictor:
        return family(self.spec).predictor(self)

    @cached_property
    def replicate_weights(self) -> dict[tuple[int, int], Floats]:
        """Where forecasts for all respondents keep their bootstrap weights, which take longer to draw than to use."""
        return {}

    @property
    def menu_if_any(self) -> Menu | None:
        return self.surveyed.menu if self.surveyed else None

    @property
    def _surveyed(self) -> SurveyedMenu:
        if self.surveyed is None:
            raise InputError(NEEDS_MENU)
        return self.surveyed

    @property
    def menu(self) -> Menu:
        return self._surveyed.menu

    @property
    def tested_prices(self) -> Floats:
        return self._surveyed.tested_prices

    @property
    def unshown(self) -> tuple[str, ...]:
        return self._surveyed.unshown

    @property
    def inferred(self) -> tuple[str, ...]:
        """The items that were added to the menu after the survey."""
        return ()

    @cached_property
    def base_prices(self) -> Floats:
        """The menu's, with NaN for an item that no task showed."""
        return np.where([name in self.unshown for name in self.menu.names], np.nan, self.menu.base_prices)

    @property
    def menu_predictor(self) -> MenuPredictor:
        if not isinstance(self.predictor, MenuPredictor):
            raise InputError(NEEDS_MENU)
        return self.predictor

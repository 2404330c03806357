"""A fitted model. It holds all that a forecast needs, and does not change."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from menusim.core.arrays import Array, Floats
from menusim.inference.diagnostics import Diagnostic
from menusim.models.families import family
from menusim.models.predictor import Predictor
from menusim.models.spec import Spec
from menusim.study.menu import Menu
from menusim.study.study import Respondents

NOT_CONVERGED = "This fit has not converged, so its numbers may be wrong. Fit again with more iterations."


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
class Fit:
    spec: Spec
    menu: Menu  # empty for a pick-one study, whose attributes are in the estimate's structure
    respondents: Respondents  # those who were fitted
    tested_prices: Floats  # [item, 2]: the lowest and highest price shown
    task_count: int
    data_digest: str  # SHA-256 of the answers that were fitted
    seconds: float
    estimate: Estimate

    @property
    def summary(self) -> Summary:
        return self.estimate.summary

    @cached_property
    def predictor(self) -> Predictor:
        return family(self.spec).predictor(self)

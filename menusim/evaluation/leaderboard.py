"""A comparison's results as one table."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from menusim.evaluation.measures import Measures
from menusim.models.spec import LOGIT_MODELS, Spec
from menusim.tables.sheets import DECIMAL, Sheet

SETTINGS = ("price", "effects", "cross_effects", "forecast")
CHAINS = ("burn_in", "iterations", "thinning")
MEASURES = (
    *("mae", "hit_rate", "hit_rate_large_orders", "predicted_items", "observed_items", "holdout_log_likelihood"),
    *("holdout_item_log_likelihood", "percent_certainty", "rlh", "data_used", "seconds"),
)


@dataclass(frozen=True)
class Entry:
    name: str
    spec: Spec
    converged: bool
    measures: Measures


def ranked(entries: Iterable[Entry]) -> list[Entry]:
    """The lowest mean absolute error first."""
    return sorted(entries, key=lambda each: math.inf if each.measures.mae is None else each.measures.mae)


def leaderboard_sheet(entries: Iterable[Entry]) -> Sheet:
    entries = ranked(entries)
    errors = [_further_measures(each.measures) for each in entries]
    groups = list(dict.fromkeys(name for own in errors for name in own))
    rows = [
        (
            *(each.name, each.spec.model, each.spec.method),
            *(_rounded(getattr(each.measures, name)) for name in MEASURES),
            *(each.measures.parameters, each.converged),
            *(getattr(each.spec, name) if each.spec.model in LOGIT_MODELS else None for name in SETTINGS),
            *(getattr(each.spec, name) for name in CHAINS),
            *(_rounded(own.get(name)) for name in groups),
        )
        for each, own in zip(entries, errors, strict=True)
    ]
    header = ("name", "model", "method", *MEASURES, "parameters", "converged", *SETTINGS, *CHAINS, *groups)
    return Sheet("Leaderboard", header, rows, dict.fromkeys((*MEASURES, *groups), DECIMAL))


def _further_measures(measures: Measures) -> dict[str, float]:
    """Those that depend on the study."""
    thirds = {f"mae_{each.name.lower().replace(' ', '_')}": each.mae for each in measures.mae_by_frequency}
    hits = {} if measures.first_choice_hit_rate is None else {"first_choice_hit_rate": measures.first_choice_hit_rate}
    return hits | thirds | {f"mae: {each.name}": each.mae for each in measures.mae_by_section}


def _rounded(value: float | None) -> float | None:
    return None if value is None else float(f"{value:.6g}")

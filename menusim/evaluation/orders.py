"""How well a menu's fit forecasts the orders that were held out."""

from typing import Any

import numpy as np

from menusim.core.arrays import Floats
from menusim.core.running import Run
from menusim.evaluation.prediction import order_log_likelihoods
from menusim.evaluation.shares import SMALLEST_PROBABILITY, error_by_frequency, error_by_section, share_points
from menusim.models.fit import Fit
from menusim.study.study import MenuStudy

LARGE_ORDER = 5


def judge_shares(holdouts: MenuStudy, predicted: Floats, whole: MenuStudy) -> dict[str, Any]:
    points = share_points(holdouts, predicted)
    return {
        "points": points,
        "mae_by_frequency": error_by_frequency(points, whole.menu, whole.tasks.chosen),
        "mae_by_section": error_by_section(points, whole.menu),
    }


def judge_answers(fit: Fit, holdouts: MenuStudy, predicted: Floats, run: Run | None) -> dict[str, Any]:
    chosen, log_likelihoods = holdouts.tasks.ordered, order_log_likelihoods(fit, holdouts, run)
    sizes, impossible = chosen.sum(axis=1), int(np.isinf(log_likelihoods).sum())
    right = np.maximum(np.where(chosen, predicted, 1 - predicted), SMALLEST_PROBABILITY)
    ruled_out = (
        f"The model gives no chance to {impossible:,} of {len(chosen):,} holdout orders, "
        "so it has no log-likelihood for whole orders. Compare it by items."
    )
    return {
        "hit_rate": _percent(predicted[chosen]),
        "hit_rate_large_orders": _percent(predicted[chosen & (sizes > LARGE_ORDER)[:, None]]),
        "predicted_items": float(predicted.sum(axis=1).mean()),
        "observed_items": float(sizes.mean()),
        "holdout_item_log_likelihood": float(np.log(right).sum(axis=1).mean()),
        "holdout_log_likelihood": None if impossible else float(log_likelihoods.mean()),
        "impossible_orders": impossible,
        "notes": [ruled_out] if impossible else [],
    }


def _percent(probabilities: Floats) -> float | None:
    return float(100 * probabilities.mean()) if len(probabilities) else None

"""Counting analysis: what was chosen, with no model and no weights."""

from collections.abc import Sequence
from typing import Literal, cast

from menusim.core.errors import refusal
from menusim.study.order_counts import Counts, count_orders
from menusim.study.pick_one.counts import PickOneCounts, count_profiles
from menusim.study.pick_one.study import PickOneStudy
from menusim.study.study import MenuStudy

Sample = Literal["all", "estimation", "holdout"]
SIGNIFICANCE = 0.05


def count_study(
    study: MenuStudy | PickOneStudy,
    sample: Sample = "all",
    top: int = 50,
    significance: float = SIGNIFICANCE,
    pair: Sequence[str] = (),
) -> Counts | PickOneCounts:
    """`top` and `significance` limit a menu's baskets and price tests. `pair` names two attributes to cross."""
    counted = study if sample == "all" else study.keep_tasks(study.held_out == (sample == "holdout"))
    if not len(counted.tasks):
        raise refusal(f"The study has no {sample} tasks. Count all tasks instead.", "sample")
    if isinstance(counted, PickOneStudy):
        return count_profiles(counted, pair)
    if pair:
        raise refusal("Only a pick-one study has attributes to count together.", "pair")
    return count_orders(counted, cast(MenuStudy, study).for_estimation(), top, significance)

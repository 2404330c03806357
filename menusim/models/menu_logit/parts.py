"""How each model cuts the menu into parts, and which combinations it keeps.

SCE has a part for each item, EA has one part, and MOD has one for each module.
"""

from collections.abc import Sequence

import numpy as np

from menusim.inference.logit.blocks import Parameter
from menusim.models.menu_logit.groups import modules
from menusim.models.menu_logit.layout import ONES, LogitLayout, Option, Part
from menusim.models.spec import Spec
from menusim.study.baskets import count_baskets
from menusim.study.menu import Menu
from menusim.study.study import MenuStudy

USUAL_BASKETS = 128
USUAL_MODULE_COVERAGE = 0.95


def option_name(menu: Menu, items: Sequence[int]) -> str:
    return " + ".join(menu.names[item] for item in items)


def add_parts(layout: LogitLayout, study: MenuStudy, spec: Spec) -> None:
    """Each option but the empty one gets a constant: its utility at base prices."""
    menu = study.menu
    if spec.model == "sce":
        parts = _single_items(study)
    else:
        groups = modules(study, spec) if spec.model == "mod" else [list(range(len(menu)))]
        parts = [_frequent_combinations(study, spec, items) for items in groups]
    for part in parts:
        options = [
            Option(items, ((layout.add_parameter(Parameter(f"{option_name(menu, items)}: constant")), ONES),))
            for items, _ in part.options[1:]
        ]
        layout.parts.append(part._replace(options=(Option(()), *options)))


def _single_items(study: MenuStudy) -> list[Part]:
    menu = study.menu
    offered, parts = menu.on_offer(study.tasks.prices), []
    for item in sorted(range(len(menu)), key=lambda item: len(menu.lineage(item))):
        part = Part((item,), (Option(()), Option((item,))), gate=int(menu.parents[item]))
        was_possible = (offered[:, item] & part.asked(study.tasks.chosen)).any()
        parts.append(part if was_possible else part._replace(options=part.options[:1]))
    return parts


def _frequent_combinations(study: MenuStudy, spec: Spec, items: list[int]) -> Part:
    seen = count_baskets(study.tasks.chosen[:, items])
    is_empty = ~seen.baskets.any(axis=1)
    baskets, counts = seen.baskets[~is_empty], seen.counts[~is_empty]
    if spec.combinations or (spec.model == "ea" and not spec.coverage):
        most = (spec.combinations or USUAL_BASKETS) - 1
    else:
        covered = np.cumsum([seen.counts[is_empty].sum(), *counts]) / len(study.tasks)
        most = int(np.searchsorted(covered, (spec.coverage or USUAL_MODULE_COVERAGE) - 1e-12))
    kept = np.arange(len(baskets)) < most
    if not (spec.combinations or spec.coverage):
        # Left to itself, the model can forecast every item that anyone chose.
        for holds_item in baskets.T[baskets.any(axis=0)]:
            kept[holds_item.argmax()] = True
    options = [Option(tuple(np.array(items)[basket].tolist())) for basket in baskets[kept]]
    return Part(tuple(items), (Option(()), *options))

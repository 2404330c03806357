"""Sets of items: the modules of MOD, and the items that share a price effect."""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from menusim.core.arrays import Floats, Ints
from menusim.core.errors import refusal
from menusim.core.names import name_key, quoted, suggestion
from menusim.models.spec import Spec
from menusim.study.menu import Menu
from menusim.study.study import MenuStudy

# Items form a group while the average test statistic between them, a z value, is at least this.
LEAST_EVIDENCE = 2.0


def find_items(menu: Menu, groups: Sequence[Sequence[str]], field: str) -> list[list[int]]:
    positions = {name_key(name): position for name, position in menu.position.items()}
    for name in (name for group in groups for name in group if name_key(name) not in positions):
        raise refusal(f"In {field}, {quoted(name)} is not on the menu.{suggestion(name, menu.names)}", field)
    return [[positions[name_key(name)] for name in group] for group in groups]


def modules(study: MenuStudy, spec: Spec) -> list[list[int]]:
    """An item that requires another goes with it, so that no forecast order breaks the rule."""
    menu = study.menu
    roots = [menu.lineage(item)[-1] for item in range(len(menu))]
    if spec.modules == "complements":
        return _members(_clusters(_evidence_of_going_together(study))[roots])
    if spec.modules == "groups" and not spec.groups:
        raise refusal("Modules of your own need at least one group, such as 'A|B|C'.", "groups")
    labels = _relabelled(menu.section_index, menu, spec.groups, "groups")
    for item, root in enumerate(roots):
        if labels[item] != labels[root] and labels[item] != menu.section_index[item]:
            names = quoted(menu.names[item]), quoted(menu.names[root])
            raise refusal("{} requires {}, so put both in the same group.".format(*names), "groups")
    return _members(labels[roots])


def price_groups(study: MenuStudy, spec: Spec) -> list[list[int]]:
    menu = study.menu
    if spec.effects == "generic":
        return [list(range(len(menu)))]
    if spec.effects == "substitutes" and not spec.substitutes:
        return _members(_clusters(-_evidence_of_going_together(study)))
    return _members(_relabelled(np.arange(len(menu)), menu, spec.substitutes, "substitutes"))


def _relabelled(labels: Ints, menu: Menu, groups: Sequence[Sequence[str]], field: str) -> Ints:
    labels = labels.copy()
    for label, group in enumerate(find_items(menu, groups, field), start=len(menu)):
        for item in group:
            if labels[item] >= len(menu):
                raise refusal(f"{quoted(menu.names[item])} is listed twice in {field}. List it once.", field)
            labels[item] = label
    return labels


def _members(labels: Ints) -> list[list[int]]:
    return [np.flatnonzero(labels == label).tolist() for label in dict.fromkeys(labels.tolist())]


def _evidence_of_going_together(study: MenuStudy) -> Floats:
    """[item, item]: how much more often two items share an order than each respondent's own habits would give.

    Comparing a respondent with themself keeps apart liking both and wanting both at once.
    """
    tasks = study.tasks
    offered = study.menu.on_offer(tasks.prices)
    firsts = np.flatnonzero(tasks.turn == 0)
    chosen, shown = (np.add.reduceat(each.astype(np.float32), firsts) for each in (tasks.chosen, offered))
    surprise = np.where(offered, tasks.chosen - (chosen / np.maximum(shown, 1))[tasks.respondent], 0)
    squares = surprise**2
    return np.asarray(surprise.T @ surprise / np.sqrt(squares.T @ squares + 1e-12), dtype=float)


def _clusters(evidence: Floats) -> Ints:
    if len(evidence) == 1:
        return np.zeros(1, dtype=int)
    top = max(evidence.max(), LEAST_EVIDENCE) + 1
    tree = linkage(squareform(top - evidence, checks=False), "average")
    return np.asarray(fcluster(tree, top - LEAST_EVIDENCE, "distance"))

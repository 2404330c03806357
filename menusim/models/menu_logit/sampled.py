"""EA over every observed basket, estimated by stratified importance sampling of alternatives.

A basket's utility is the sum of its items' constants and price terms, plus a constant for its size. Each order is
compared with baskets drawn with replacement: first a size, as often as orders have it, then any basket of that size.
Taking the logarithm of that chance from each utility keeps the estimates consistent (McFadden, 1978).
"""

import numpy as np
from scipy.stats import qmc

from menusim.core.arrays import Floats
from menusim.inference.logit.blocks import Answers, Parameter, Term
from menusim.kernels.lanes import WIDTH
from menusim.kernels.logit import FIXED
from menusim.models.menu_logit.layout import ONES, LogitLayout, Option, Part
from menusim.study.baskets import count_baskets
from menusim.study.study import MenuStudy

# Baskets of this size and above are one stratum.
LARGEST_STRATUM = 6
# Tasks take turns among samples that hold about this many baskets in all.
DRAWN_BASKETS = 16_000
FEWEST_SAMPLES = 64


def add_all_baskets(layout: LogitLayout, study: MenuStudy) -> None:
    menu, baskets = study.menu, count_baskets(study.tasks.chosen).baskets
    for item in np.flatnonzero(baskets.any(axis=0)):
        layout.item_terms[item].append((layout.add_parameter(Parameter(f"{menu.names[item]}: constant")), ONES))
    strata = np.minimum(baskets.sum(axis=1), LARGEST_STRATUM).tolist()
    size_terms: dict[int, tuple[Term, ...]] = {1: ()}
    for size in sorted(set(strata) - {0, 1}):
        name = f"Basket of {size}{' or more' if size == LARGEST_STRATUM else ''} items: constant"
        size_terms[size] = ((layout.add_parameter(Parameter(name)), ONES),)
    options = [
        Option(tuple(np.flatnonzero(basket).tolist()), size_terms[size])
        for basket, size in zip(baskets, strata, strict=True)
        if size
    ]
    layout.parts.append(Part(tuple(range(len(menu))), (Option(()), *options)))


def sampled_answers(
    layout: LogitLayout, study: MenuStudy, features: Floats, size: int, generator: np.random.Generator
) -> tuple[list[Answers], Floats]:
    """The questions, whose first alternative is always the order itself, and the features with their extra columns."""
    tasks, (part,) = study.tasks, layout.parts
    strata = np.minimum([len(option.items) for option in part.options], LARGEST_STRATUM)
    ordered = strata[part.answers(tasks.chosen)]
    chances = np.bincount(ordered, minlength=strata.max() + 1) / len(tasks) / np.maximum(np.bincount(strata), 1)
    extra: list[Floats] = []

    def column(values: Floats) -> int:
        extra.append(values)
        return len(features) + len(extra) - 1

    corrections = {
        stratum: (FIXED, column(np.full(len(tasks), -np.log(chances[stratum])))) for stratum in np.unique(ordered)
    }
    order = [(FIXED, column(-np.log(chances[ordered])))]
    for stratum in corrections:
        option = part.options[int(np.argmax(strata == stratum))]
        order += [(parameter, column((ordered == stratum).astype(float))) for parameter, _ in option.terms]
    for item, terms in enumerate(layout.item_terms):
        order += [(parameter, column(features[source] * tasks.chosen[:, item])) for parameter, source in terms]

    # Neighbours share a sample, because the sampler computes them together.
    turn = tasks.turn
    slots = np.unique(tasks.respondent // WIDTH * (turn.max() + 1) + turn, return_inverse=True)[1]
    sample_of_task = slots % max(DRAWN_BASKETS // size, FEWEST_SAMPLES)
    # A Latin hypercube: each sample's draws are independent, and all samples together cover the baskets evenly.
    points = qmc.LatinHypercube(size, rng=generator).random(sample_of_task.max() + 1)
    by_stratum = np.argsort(strata, kind="stable")
    edges = np.cumsum(chances[strata[by_stratum]])[:-1]
    answers = []
    for sample, drawn in enumerate(by_stratum[np.searchsorted(edges, points, side="right")]):
        others = [[*layout.terms(part.options[option]), corrections[strata[option]]] for option in drawn]
        rows = np.flatnonzero(sample_of_task == sample)
        answers.append(Answers([order, *others], rows, np.zeros(len(rows), dtype=int)))
    return answers, np.vstack([features, *extra])

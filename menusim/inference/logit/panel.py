"""A block's answers, laid out so that a tile of people is computed together."""

import numpy as np

from menusim.core.arrays import Ints
from menusim.inference.logit.blocks import NOT_ASKED, Block, pack
from menusim.kernels.lanes import WIDTH, aligned_zeros, tiles_for
from menusim.kernels.logit import Panel


def lay_out(block: Block, keep_everyone: bool) -> tuple[Panel, Ints]:
    """The panel and the people in its lanes. Those with no answer are left out, unless all are to be kept."""
    choices = block.choices
    tasks = np.unique(np.concatenate([each.tasks for each in block.answers]))
    person = choices.person[tasks]
    counts = np.bincount(person, minlength=choices.people)
    first_question = np.full(choices.people, len(block.answers))
    for index, each in reversed(list(enumerate(block.answers))):
        first_question[choices.person[each.tasks]] = index
    # People with the same questions and as many tasks share a tile, so that few lanes are idle.
    order = np.lexsort((-counts, first_question))
    people = order if keep_everyone or not len(tasks) else order[: np.count_nonzero(counts)]

    tile, lane = np.divmod(np.argsort(order)[person], WIDTH)
    turn = np.arange(len(tasks)) - np.searchsorted(person, person)
    slots = np.zeros(tiles_for(len(people)), dtype=int)
    np.maximum.at(slots, tile, turn + 1)
    first_slot = np.concatenate([[0], np.cumsum(slots)])
    slot = first_slot[tile] + turn

    logits, columns = pack([each.question for each in block.answers])
    features = aligned_zeros(first_slot[-1], len(columns), WIDTH)
    for index, column in enumerate(columns):
        features[slot, index, lane] = choices.features[column, tasks]

    rows = [np.searchsorted(tasks, each.tasks) for each in block.answers]
    keys = np.concatenate([slot[own] * len(rows) + index for index, own in enumerate(rows)])
    visits, visit = np.unique(keys, return_inverse=True)
    answers = aligned_zeros(len(visits), WIDTH)
    answers[:] = NOT_ASKED
    answers[visit, lane[np.concatenate(rows)]] = np.concatenate([each.chosen for each in block.answers])
    visit_slot, question = np.divmod(visits, len(rows))
    indexes = (each.astype(np.uint32) for each in (np.searchsorted(visit_slot, first_slot), visit_slot, question))
    first_visit, visit_slot, question = indexes
    lower, upper = (bound.astype(np.float32) for bound in block.bounds)
    return Panel(logits, features, first_visit, visit_slot, question, answers, lower, upper), people

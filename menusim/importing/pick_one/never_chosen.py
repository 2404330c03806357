"""Tells from the choices that some concepts were not on offer."""

import numpy as np

from menusim.core.arrays import Bools, Ints
from menusim.core.names import quoted
from menusim.importing.columns import Column

# Marked concepts that would all go unchosen less often than this, in random answers, could not be chosen.
MOST_CHANCE = 0.01


def is_ruled_out(marked: Bools, chosen: Bools, task: Ints) -> bool:
    """Whether too many concepts are marked for none of them to be chosen by chance, with a choice left to make."""
    if (marked & chosen).any() or (others := np.bincount(task, ~marked)).max() < 2:
        return False
    return bool(np.log(others[others > 0] / np.bincount(task)[others > 0]).sum() < np.log(MOST_CHANCE))


def never_chosen_note(name: str, column: Column, chosen: Bools, task: Ints) -> str | None:
    """For an attribute that has at most two values, if one of them rules a concept out."""
    values = column.distinct()
    for value in values if len(values) <= 2 else ():
        if is_ruled_out(column.lookup(value.__eq__, bool), chosen, task):
            return (
                f"No concept is ever chosen where {quoted(name)} is {quoted(value)}, and it is taken as an attribute. "
                "If it marks what was not on offer, write 0 there and 1 elsewhere."
            )
    return None

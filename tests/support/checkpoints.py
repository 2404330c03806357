"""Checks that work goes on from its checkpoints to the result of an unbroken run."""

from copy import deepcopy

import pytest

from menusim.core.errors import Cancelled
from menusim.core.running import Checkpoints, Run


class EveryCheckpoint(Checkpoints):
    """Keeps every offer, and cuts the work off after `limit` of them."""

    def __init__(self):
        self.states, self.offers, self.limit = {}, 0, None

    def load(self, key):
        return deepcopy(self.states.get(key))

    def offer(self, key, state):
        self.states[key] = deepcopy(dict(state()))
        self.offers += 1
        if self.offers == self.limit:
            raise Cancelled


def unbroken_and_resumed(work, fraction=0.7):
    """The results of `work(run)` in one go, and when cut off after `fraction` of its checkpoints and run again."""
    whole, broken = EveryCheckpoint(), EveryCheckpoint()
    unbroken = work(Run(threads=1, checkpoints=whole))
    broken.limit = int(fraction * whole.offers)
    with pytest.raises(Cancelled):
        work(Run(threads=1, checkpoints=broken))
    resumed = work(Run(threads=1, checkpoints=broken))
    assert broken.offers < whole.offers + broken.limit, "The work started again from the beginning"
    return unbroken, resumed

"""A pick-one fit's utilities, ready for forecasts. `draws` is [draw, parameter, person]."""

from collections.abc import Mapping, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from menusim.errors import InputError
from menusim.estimation.estimates import people_draws
from menusim.fits.fit import Fit
from menusim.profiles.coding import Coding
from menusim.running import Run
from menusim.simulation.market import Population
from menusim.simulation.segments import segment_members


class Tastes:
    def __init__(self, fit: Fit) -> None:
        if fit.spec.model != "profiles":
            raise InputError("This needs a fit of a pick-one study, and this is a fit of a menu study.")
        self.coding = Coding.model_validate(fit.estimate.structure)
        self.draws = [np.ascontiguousarray(each.T, dtype=np.float32) for each in people_draws(fit)]
        self.people: int = self.draws[0].shape[1]


_tastes: WeakKeyDictionary[Fit, Tastes] = WeakKeyDictionary()


def tastes_of(fit: Fit) -> Tastes:
    if (tastes := _tastes.get(fit)) is None:
        tastes = _tastes[fit] = Tastes(fit)
    return tastes


def population_of(fit: Fit, segment: Mapping[str, Sequence[str]] | None = None) -> Population:
    tastes = tastes_of(fit)
    members = segment_members(fit.respondents, segment or {})
    # A draw is too little work to be worth a thread.
    return Population(fit, tastes.people, len(tastes.draws), members, Run(threads=1))

"""A pick-one fit's utilities, ready for forecasts. `draws` is [draw, parameter, person]."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from weakref import WeakKeyDictionary, proxy

import numpy as np

from menusim.core.arrays import Floats
from menusim.core.errors import InputError
from menusim.core.running import Run
from menusim.forecast.market import Population, Uncertain
from menusim.forecast.segments import segment_members
from menusim.models.fit import Fit
from menusim.models.logit.estimates import people_draws
from menusim.models.pick_one.coding import Coding

SEGMENTS_REMEMBERED = 8


class Shoppers(Population):
    def weighted(self, means_of: Callable[[int, Floats], Floats]) -> Uncertain:
        """As `average`, for a function that applies a draw's weights, [person, column], itself."""
        return self._pooled(lambda draw: means_of(draw, self._weights(draw)))


class Tastes:
    def __init__(self, fit: Fit) -> None:
        if fit.spec.model != "profiles":
            raise InputError("This needs a fit of a pick-one study, and this is a fit of a menu study.")
        self.coding = Coding.model_validate(fit.estimate.structure)
        self.draws = [np.ascontiguousarray(each.T, dtype=np.float32) for each in people_draws(fit)]
        self.people: int = self.draws[0].shape[1]
        # A strong reference would keep the fit alive as long as its own entry in `_tastes`.
        self.shoppers = lru_cache(SEGMENTS_REMEMBERED)(partial(_shoppers, proxy(fit), self.people, len(self.draws)))


def _shoppers(fit: Fit, people: int, draws: int, members: bytes) -> Shoppers:
    # A draw is too little work to be worth a thread.
    return Shoppers(fit, people, draws, np.frombuffer(members, dtype=bool), Run(threads=1))


_tastes: WeakKeyDictionary[Fit, Tastes] = WeakKeyDictionary()


def tastes_of(fit: Fit) -> Tastes:
    if (tastes := _tastes.get(fit)) is None:
        tastes = _tastes[fit] = Tastes(fit)
    return tastes


def population_of(fit: Fit, segment: Mapping[str, Sequence[str]] | None = None) -> Shoppers:
    return tastes_of(fit).shoppers(segment_members(fit.respondents, segment or {}).tobytes())

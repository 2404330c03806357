"""Which segments may be shown to someone who must not learn what a single respondent would buy.

A forecast is a weighted sum over respondents, so forecasts for several segments can be added and subtracted to give
the forecast of any vector in the span of their indicators. A floor on the size of each segment does not prevent
that. So one span is fixed for a fit, in which no respondent stands out, and only segments inside it are shown.
"""

from collections.abc import Iterator
from itertools import combinations, islice

import numpy as np

from menusim.core.arrays import Bools, Floats
from menusim.core.errors import refusal
from menusim.forecast.segments import FEWEST_IN_GROUP, groups
from menusim.study.study import Respondents

# If some combination of segments held only k people, one of them would have a leverage of at least 1 / k.
MOST_LEVERAGE = 0.49
MOST_DIMENSIONS, MOST_CELLS_TRIED = 300, 1500
ROUNDING = 1e-6
EXPOSING = (
    "Set against other segments, this one would give away single respondents. Remove a filter, or choose another group."
)


class SafeSegments:
    def __init__(self, respondents: Respondents) -> None:
        self._counted = respondents.weights > 0
        people = int(self._counted.sum())
        basis, leverages = np.empty((min(MOST_DIMENSIONS, people), people)), np.full(people, 1 / people)
        basis[0] = people**-0.5
        self._basis = basis[:1]  # orthonormal rows, of which the first is everyone
        for cell in islice(_cells(respondents), MOST_CELLS_TRIED):
            rest = self._unexplained(cell)
            if (length := np.linalg.norm(rest)) < ROUNDING:
                continue
            added = (rest / length) ** 2
            if added.max() <= 1 / FEWEST_IN_GROUP and (leverages + added).max() <= MOST_LEVERAGE:
                leverages += added
                basis[len(self._basis)] = rest / length
                self._basis = basis[: len(self._basis) + 1]
                if len(self._basis) == len(basis):
                    break

    def _unexplained(self, members: Bools) -> Floats:
        indicator = members[self._counted].astype(float)
        return np.asarray(indicator - self._basis @ indicator @ self._basis)

    def allows(self, members: Bools) -> bool:
        return bool(np.linalg.norm(self._unexplained(members)) < ROUNDING)

    def check(self, members: Bools) -> None:
        if not self.allows(members):
            raise refusal(EXPOSING, "segment")


def _cells(respondents: Respondents) -> Iterator[Bools]:
    """The groups of each variable, then of each pair of variables, and so on. The largest of each come first."""
    variables = [list(found.values()) for name in respondents.variables if (found := groups(respondents, name))]
    for count in range(1, len(variables) + 1):
        any_left = False
        for first, *others in combinations(variables, count):
            cells = first
            for other in others:
                cells = [both for cell in cells for group in other if (both := cell & group).sum() >= FEWEST_IN_GROUP]
            any_left |= bool(cells)
            yield from sorted(cells, key=np.count_nonzero, reverse=True)
        if not any_left:
            return

"""A draw of the parameters, in the form that forecasts need and fits store."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from menusim.core.arrays import Array, Floats
from menusim.kernels.lanes import aligned_zeros
from menusim.models.basket.kernels.arguments import CONCERN, Response

# These terms do nothing at usual prices, so moving them leaves a draw's levels of sales alone.
BALANCED, BLOCK = ("slopes", "kinks", "spills", "section_kinks", "squeezes", "traffic", "drifts"), 10


class Draw(NamedTuple):
    tastes: Floats  # [tile, item + general taste, lane]
    response: Response
    terms: Floats

    def sensitivities(self, people: int) -> Floats:
        concerns = self.tastes[:, len(self.response.kinks) + CONCERN].ravel()[:people]
        return np.asarray(np.exp(np.arcsinh(concerns, dtype=np.float32)))


def _stacked_responses(draws: Sequence[Draw]) -> Response:
    """Each term is a new array, with the draw on a first axis."""
    return Response._make(np.array([getattr(draw.response, name) for draw in draws]) for name in Response._fields)


class Stack:
    """Draws as arrays with the draw on a first axis, for a kernel that goes through several."""

    def __init__(self, draws: Sequence[Draw]) -> None:
        self._draws, self._widened = draws, set[int]()
        # Tastes are stored in float16. Most forecasts use only the first draws, and untouched pages take no memory.
        self._tastes = aligned_zeros(len(draws), *draws[0].tastes.shape)

    @cached_property
    def responses(self) -> Response:
        return _stacked_responses(self._draws)

    @cached_property
    def terms(self) -> Floats:
        return np.array([draw.terms for draw in self._draws])

    def tastes(self, needed: Iterable[int]) -> Floats:
        """Only those of the `needed` draws may be read."""
        for draw in set(needed) - self._widened:
            self._tastes[draw] = self._draws[draw].tastes
            self._widened.add(draw)
        return self._tastes


def balanced(draws: Sequence[Draw]) -> list[Draw]:
    """Gives each block of draws the mean response of all, and keeps the spread, since a what-if uses only the first."""
    whole, responses = len(draws) // BLOCK * BLOCK, _stacked_responses(draws)
    for values in (getattr(responses, name) for name in BALANCED):
        blocks = values[:whole].reshape(whole // BLOCK, BLOCK, *values.shape[1:])
        blocks[:] = values.mean(axis=0) + (blocks - blocks.mean(axis=1, keepdims=True)) * (BLOCK / (BLOCK - 1)) ** 0.5
    return [draw._replace(response=each) for draw, each in zip(draws, map(Response, *responses), strict=True)]


def single_precision(parts: Iterable[ArrayLike]) -> Response:
    """A response as the kernels take it."""
    return Response(*(np.asarray(each, dtype=np.float32) for each in parts))


def as_arrays(draws: Sequence[Draw]) -> dict[str, Array]:
    return {
        "tastes": np.array([draw.tastes for draw in draws], dtype=np.float16),
        "terms": np.array([draw.terms for draw in draws]),
        **_stacked_responses(draws)._asdict(),
    }


def from_arrays(arrays: Mapping[str, Array]) -> list[Draw]:
    responses = map(Response, *(arrays[name] for name in Response._fields if name in arrays))
    return list(map(Draw, arrays["tastes"], responses, arrays["terms"]))

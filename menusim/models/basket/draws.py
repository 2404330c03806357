"""A draw of the parameters, in the form that forecasts need and fits store."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from menusim.core.arrays import Array, Floats
from menusim.models.basket.kernels import Response


class Draw(NamedTuple):
    tastes: Floats  # [tile, item + 1, lane]
    response: Response
    terms: Floats

    def sensitivities(self, people: int) -> Floats:
        return np.asarray(np.exp(np.arcsinh(self.tastes[:, -1].ravel()[:people], dtype=np.float32)))


def as_arrays(draws: Sequence[Draw]) -> dict[str, Array]:
    return {
        "tastes": np.array([draw.tastes for draw in draws], dtype=np.float16),
        "slopes": np.array([draw.response.slopes for draw in draws]),
        "spills": np.array([draw.response.spills for draw in draws]),
        "terms": np.array([draw.terms for draw in draws]),
    }


def from_arrays(arrays: Mapping[str, Array]) -> list[Draw]:
    return list(map(Draw, arrays["tastes"], map(Response, arrays["slopes"], arrays["spills"]), arrays["terms"]))

"""Random numbers for lanes: one xoshiro128+ generator in each lane, and Box-Muller normals."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from menusim.core.arrays import Floats, Ints
from menusim.kernels.compile import helper, kernel
from menusim.kernels.functions import log
from menusim.kernels.lanes import FLOATS, INTEGERS, LANES, WIDTH, Lanes, sqrt, store

STATE_WORDS = 4


def new_stream(generator: np.random.Generator) -> Ints:
    """The state that `uniform` and `normal_pair` advance. Give each thread of work its own."""
    return generator.integers(1, 2**32, size=(STATE_WORDS, WIDTH), dtype=np.uint32)


def _uniform(typing_context: Any, stream: Any) -> Any:
    """Strictly between 0 and 1."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def bits(count: int) -> Any:
            return INTEGERS([count] * WIDTH)

        start = builder.bitcast(context.make_array(stream)(context, builder, values[0]).data, INTEGERS.as_pointer())
        places = [builder.gep(start, [context.get_constant(types.intp, word)]) for word in range(STATE_WORDS)]
        first, second, third, fourth = (builder.load(place, align=4) for place in places)
        odd_24_bits = builder.or_(builder.lshr(builder.add(first, fourth), bits(8)), bits(1))
        third, fourth = builder.xor(third, first), builder.xor(fourth, second)
        following = (
            builder.xor(first, fourth),
            builder.xor(second, third),
            builder.xor(third, builder.shl(second, bits(9))),
            builder.or_(builder.shl(fourth, bits(11)), builder.lshr(fourth, bits(21))),
        )
        for word, place in zip(following, places, strict=True):
            builder.store(word, place, align=4)
        return builder.fmul(builder.sitofp(odd_24_bits, FLOATS), FLOATS([2.0**-24] * WIDTH))

    return (LANES(stream), lower) if stream.dtype == types.uint32 and stream.layout == "C" else None


uniform: Callable[[Ints], Lanes] = intrinsic(_uniform)


@helper
def normal_pair(stream: Ints) -> tuple[Lanes, Lanes]:
    radius = sqrt(-2.0 * log(uniform(stream)))
    # Taylor series are accurate on a quarter of the angle, which is then doubled twice.
    quarter = (uniform(stream) - 0.5) * (math.pi / 2)
    square = quarter * quarter
    sine = quarter * (1.0 + square * (-1 / 6 + square * (1 / 120 + square * (-1 / 5040))))
    cosine = 1.0 + square * (-1 / 2 + square * (1 / 24 + square * (-1 / 720 + square * (1 / 40320))))
    sine, cosine = 2.0 * sine * cosine, 1.0 - 2.0 * sine * sine
    return radius * (2.0 * sine * cosine), radius * (1.0 - 2.0 * sine * sine)


@kernel
def fill_normal(stream: Ints, out: Floats) -> None:
    """Fills a C-contiguous float32 array whose size is a multiple of WIDTH."""
    flat = out.reshape(out.size)
    for start in range(0, flat.size, 2 * WIDTH):
        first, second = normal_pair(stream)
        store(first, flat, start)
        if start + WIDTH < flat.size:
            store(second, flat, start + WIDTH)

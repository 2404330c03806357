"""A Numba type for WIDTH float32 values that are computed together, typically one for each of WIDTH respondents.

Numba's own vectoriser gives up on short loops, on arrays that may overlap and on `exp`. These values become LLVM
vectors, which it maps to whatever SIMD the processor has. They exist inside kernels only. They take `+ - * /`, `<` and
`>`, mix with plain numbers, and move to and from C-contiguous float32 arrays with `load` and `store`.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from menusim.core.arrays import Floats

WIDTH = 32
CACHE_LINE_BYTES = 64

Lanes: TypeAlias = Any

FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)
# Having a flag also stops Numba from adding "reassoc", which would undo the rounding trick in `exp`.
_FLAGS = ("contract",)


def tiles_for(count: int) -> int:
    return -(-count // WIDTH)


def aligned_zeros(*shape: int) -> Floats:
    """A float32 array that starts on a cache line, so that no load straddles two."""
    size = 4 * int(np.prod(shape))
    spare = np.zeros(size + CACHE_LINE_BYTES, dtype=np.uint8)
    start = -spare.ctypes.data % CACHE_LINE_BYTES
    return spare[start : start + size].view(np.float32).reshape(shape)


def tiled(rows: Any, fill: float = 0.0) -> Floats:
    """[row, ...] as [tile, ..., lane], with the last tile padded."""
    count, *rest = rows.shape
    result = aligned_zeros(tiles_for(count), *rest, WIDTH)
    by_row = np.moveaxis(result, -1, 1)
    whole, extra = divmod(count, WIDTH)
    by_row[:whole] = rows[: whole * WIDTH].reshape(whole, WIDTH, *rest)
    if extra:
        by_row[whole, :extra] = rows[whole * WIDTH :]
        by_row[whole, extra:] = fill
    return result


def untiled(tiles: Floats, count: int) -> Floats:
    """The inverse of `tiled`."""
    return np.moveaxis(tiles, -1, 1).reshape(len(tiles) * WIDTH, *tiles.shape[1:-1])[:count]


class _LanesType(types.Type):  # type: ignore[misc]
    pass


class _MaskType(types.Type):  # type: ignore[misc]
    pass


LANES, MASK = _LanesType("Lanes"), _MaskType("Mask")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, FLOATS))
register_model(_MaskType)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, ir.VectorType(ir.IntType(1), WIDTH))
)


def _as_vectors(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """The arguments, with each plain number copied to every lane."""

    def widen(value: Any, kind: Any) -> Any:
        if kind in (LANES, MASK):
            return value
        number = context.cast(builder, value, kind, types.float32)
        first = builder.insert_element(FLOATS(ir.Undefined), number, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, INTEGERS(None))

    return [widen(value, kind) for value, kind in zip(arguments, signature.args, strict=True)]


def _lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    return lambda context, builder, signature, values: emit(builder, *_as_vectors(context, builder, signature, values))


def _define_operator(symbol: Any, result: Any, emit: Callable[..., Any]) -> None:
    def typer(left: Any, right: Any) -> Any:
        numeric = all(kind == LANES or isinstance(kind, types.Number) for kind in (left, right))
        return result if numeric and LANES in (left, right) else None

    type_callable(symbol)(lambda context: typer)
    for operands in ((LANES, LANES), (LANES, types.Number), (types.Number, LANES)):
        lower_builtin(symbol, *operands)(_lowering(emit))


def _arithmetic(instruction: str) -> Callable[..., Any]:
    return lambda builder, left, right: getattr(builder, instruction)(left, right, flags=_FLAGS)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define_operator(getattr(operator, _name), LANES, _arithmetic(_instruction))
    _define_operator(getattr(operator, f"i{_name}"), LANES, _arithmetic(_instruction))
_define_operator(operator.lt, MASK, lambda builder, left, right: builder.fcmp_ordered("<", left, right, flags=_FLAGS))
_define_operator(operator.gt, MASK, lambda builder, left, right: builder.fcmp_ordered(">", left, right, flags=_FLAGS))
type_callable(operator.neg)(lambda context: lambda value: LANES if value == LANES else None)
lower_builtin(operator.neg, LANES)(_lowering(lambda builder, value: builder.fneg(value)))


def _call_llvm(builder: Any, name: str, result: Any, *arguments: Any, flags: tuple[str, ...] = _FLAGS) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32")
    return builder.call(function, arguments, fastmath=flags)


def _address(context: Any, builder: Any, array_kind: Any, array: Any, index_kinds: Any, index: Any) -> Any:
    positions = [
        context.cast(builder, position, kind, types.intp)
        for position, kind in zip(cgutils.unpack_tuple(builder, index), index_kinds, strict=True)
    ]
    positions += [context.get_constant(types.intp, 0)] * (array_kind.ndim - len(positions))
    structure = context.make_array(array_kind)(context, builder, array)
    return builder.bitcast(
        cgutils.get_item_pointer(context, builder, array_kind, structure, positions), FLOATS.as_pointer()
    )


def _holds_lanes(array: Any, index: Any) -> bool:
    return bool(array.dtype == types.float32 and array.layout == "C" and array.ndim - len(index) in (0, 1))


def _load(typing_context: Any, array: Any, *index: Any) -> Any:
    """`load(a, i, j)` is `a[i, j, :WIDTH]`, or `a[i, j : j + WIDTH]` if `a` has two axes. Bounds are not checked."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, values[0], index, values[1]), align=4, typ=FLOATS)

    return (LANES(array, types.StarArgTuple.from_types(index)), lower) if _holds_lanes(array, index) else None


def _store(typing_context: Any, value: Any, array: Any, *index: Any) -> Any:
    """`store(value, a, i, j)` writes where `load(a, i, j)` reads."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[0], _address(context, builder, array, values[1], index, values[2]), align=4)

    signature = types.void(LANES, array, types.StarArgTuple.from_types(index))
    return (signature, lower) if value == LANES and _holds_lanes(array, index) else None


def _spread(typing_context: Any, number: Any) -> Any:
    """The number in every lane."""
    return LANES(number), _lowering(lambda builder, vector: vector)


def _where(typing_context: Any, mask: Any, if_true: Any, if_false: Any) -> Any:
    return LANES(MASK, if_true, if_false), _lowering(lambda builder, *vectors: builder.select(*vectors, flags=_FLAGS))


def _total(typing_context: Any, value: Any) -> Any:
    """The float32 sum over the lanes."""

    def emit(builder: Any, vector: Any) -> Any:
        zero = ir.FloatType()(-0.0)
        return _call_llvm(builder, "vector.reduce.fadd", ir.FloatType(), zero, vector, flags=("reassoc",))

    return types.float32(LANES), _lowering(emit)


def _sqrt(typing_context: Any, value: Any) -> Any:
    return LANES(LANES), _lowering(lambda builder, vector: _call_llvm(builder, "sqrt", FLOATS, vector))


def _absolute(typing_context: Any, value: Any) -> Any:
    return LANES(LANES), _lowering(lambda builder, vector: _call_llvm(builder, "fabs", FLOATS, vector))


def _low_bits_as_exponent(typing_context: Any, value: Any) -> Any:
    def emit(builder: Any, vector: Any) -> Any:
        return builder.bitcast(builder.shl(builder.bitcast(vector, INTEGERS), INTEGERS([23] * WIDTH)), FLOATS)

    return LANES(LANES), _lowering(emit)


def _split_exponent(typing_context: Any, value: Any) -> Any:
    """(m, e) such that a positive value is m * 2**e, with m between sqrt(1/2) and sqrt(2)."""
    root_half = INTEGERS([int(np.float32(np.sqrt(0.5)).view(np.int32))] * WIDTH)
    mantissa_bits = INTEGERS([23] * WIDTH)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(values[0], INTEGERS)
        exponent = builder.ashr(builder.sub(bits, root_half), mantissa_bits)
        mantissa = builder.bitcast(builder.sub(bits, builder.shl(exponent, mantissa_bits)), FLOATS)
        return context.make_tuple(builder, signature.return_type, (mantissa, builder.sitofp(exponent, FLOATS)))

    return types.UniTuple(LANES, 2)(LANES), lower


# Plain assignments, because a decorator would keep the typing functions' signatures for the type checker.
load: Callable[..., Lanes] = intrinsic(_load)
store: Callable[..., None] = intrinsic(_store)
spread: Callable[[float], Lanes] = intrinsic(_spread)
where: Callable[[Lanes, Lanes, Lanes], Lanes] = intrinsic(_where)
total: Callable[[Lanes], float] = intrinsic(_total)
sqrt: Callable[[Lanes], Lanes] = intrinsic(_sqrt)
absolute: Callable[[Lanes], Lanes] = intrinsic(_absolute)
low_bits_as_exponent: Callable[[Lanes], Lanes] = intrinsic(_low_bits_as_exponent)
split_exponent: Callable[[Lanes], tuple[Lanes, Lanes]] = intrinsic(_split_exponent)

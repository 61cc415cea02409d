"""Eight float64 values that a kernel computes with as if they were one.

LLVM maps them to the widest registers that the processor has. Left to itself it would use half of
an AVX-512 register, and spend more time entering a loop over 100 rows than running it.

Arithmetic works lane by lane, and a plain number stands for eight copies of itself. A comparison
gives a mask, whose lanes have all bits set or none. `& | ^ << >>` act on the bits.

numba's cache doesn't notice a change to a file that a kernel only calls into: after editing any
kernel of this package, delete its `__pycache__`.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function, raw_memmove
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from sureness._core.jit import kernel
from sureness._core.rows import FloatArray

WIDTH = 8
_FLOATS = ir.VectorType(ir.DoubleType(), WIDTH)
_BITS = ir.VectorType(ir.IntType(64), WIDTH)

# No kernel allocates, so none needs reference counts, which cost atomic writes on every call.
entry = kernel(_nrt=False)
# For steps that only other kernels call. Skipping Python's wrapper halves their compile time.
step = kernel(_nrt=False, no_cpython_wrapper=True, forceinline=True)


def padded(count: int) -> int:
    """Round a count of rows up to whole vectors."""
    return -(-count // WIDTH) * WIDTH


def pad(values: FloatArray) -> FloatArray:
    """Fill the last axis up to whole vectors with zeros."""
    filled = np.zeros((*values.shape[:-1], padded(values.shape[-1])))
    filled[..., : values.shape[-1]] = values
    return filled


def aligned(count: int) -> FloatArray:
    """Return room for `count` floats that starts on a cache line."""
    spare = np.empty(count + WIDTH)
    start = -spare.ctypes.data % 64 // spare.itemsize
    return spare[start : start + count]


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


def _spread(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _LANES:
        return value
    number = context.cast(builder, value, kind, types.float64)
    first = builder.insert_element(_FLOATS(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap `emit(builder, *vectors)` so that it takes plain numbers too."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, *pair) for pair in pairs))

    return lower


def _define(operation: Any, emit: Callable[..., Any]) -> None:
    def typer(left: Any, right: Any) -> Any:
        return _LANES if _LANES in (left, right) else None

    type_callable(operation)(lambda context: typer)
    for kinds in (_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType):
        lower_builtin(operation, *kinds)(_lowering(emit))


def _comparison(symbol: str) -> Callable[..., Any]:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        truth = builder.fcmp_ordered(symbol, left, right)
        return builder.bitcast(builder.sext(truth, _BITS), _FLOATS)

    return emit


def _on_bits(instruction: str, *, shift: bool = False) -> Callable[..., Any]:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        other = builder.fptoui(right, _BITS) if shift else builder.bitcast(right, _BITS)
        bits = getattr(builder, instruction)(builder.bitcast(left, _BITS), other)
        return builder.bitcast(bits, _FLOATS)

    return emit


for _operation, _emit in {
    operator.add: ir.IRBuilder.fadd,
    operator.sub: ir.IRBuilder.fsub,
    operator.mul: ir.IRBuilder.fmul,
    operator.truediv: ir.IRBuilder.fdiv,
    operator.lt: _comparison("<"),
    operator.le: _comparison("<="),
    operator.gt: _comparison(">"),
    operator.ge: _comparison(">="),
    operator.eq: _comparison("=="),
    operator.and_: _on_bits("and_"),
    operator.or_: _on_bits("or_"),
    operator.xor: _on_bits("xor"),
    operator.lshift: _on_bits("shl", shift=True),
    operator.rshift: _on_bits("lshr", shift=True),
}.items():
    _define(_operation, _emit)


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *vectors: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS] * len(vectors))
        function = get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f64")
        return builder.call(function, vectors)

    return emit


def _unary(emit: Callable[..., Any], returns: Any = _LANES) -> Any:
    return intrinsic(lambda typing, x: (returns(x), _lowering(emit)))


def _ternary(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda typing, x, y, z: (_LANES(x, y, z), _lowering(emit)))


def _is_set(builder: Any, mask: Any) -> Any:
    return builder.icmp_signed("<", builder.bitcast(mask, _BITS), _BITS(None))


def _any(builder: Any, mask: Any) -> Any:
    packed = builder.bitcast(_is_set(builder, mask), ir.IntType(WIDTH))
    return builder.icmp_unsigned("!=", packed, packed.type(0))


def _total(builder: Any, vector: Any) -> Any:
    terms = [builder.extract_element(vector, ir.IntType(32)(lane)) for lane in range(WIDTH)]
    while len(terms) > 1:
        terms = [builder.fadd(*terms[at : at + 2]) for at in range(0, len(terms), 2)]
    return terms[0]


def _first(builder: Any, count: Any) -> Any:
    return _comparison("<")(builder, _FLOATS([float(lane) for lane in range(WIDTH)]), count)


spread = _unary(lambda builder, vector: vector)
absolute = _unary(_llvm("fabs"))
square_root = _unary(_llvm("sqrt"))
first_lanes = _unary(_first)  # a mask of the first `count` lanes
any_lane = _unary(_any, types.boolean)
total = _unary(_total, types.float64)
fma = _ternary(_llvm("fma"))  # x * y + z, rounded once
where = _ternary(lambda builder, mask, x, y: builder.select(_is_set(builder, mask), x, y))


def polynomial(*coefficients: float) -> Any:
    """Return the polynomial with these coefficients, lowest first, as a function of lanes."""

    def emit(builder: Any, x: Any) -> Any:
        value = _FLOATS([coefficients[-1]] * WIDTH)
        for coefficient in coefficients[-2::-1]:
            value = _llvm("fma")(builder, value, x, _FLOATS([coefficient] * WIDTH))
        return value

    return _unary(emit)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    offset = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [offset]), _FLOATS.as_pointer())


def _load(typing: Any, array: Any, at: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=8)

    return _LANES(array, at), lower


def _store(typing: Any, array: Any, at: Any, vector: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values), align=8)
        return context.get_dummy_value()

    return types.none(array, at, _LANES), lower


def _as_integer(typing: Any, array: Any, at: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = _address(context, builder, signature, values)
        return builder.ptrtoint(pointer, context.get_value_type(types.intp))

    return types.intp(array, at), lower


def _fetch(typing: Any, source: Any, at: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = builder.gep(builder.inttoptr(values[0], ir.DoubleType().as_pointer()), values[1:])
        return builder.load(builder.bitcast(place, _FLOATS.as_pointer()), align=8)

    return _LANES(types.intp, types.intp), lower


def _move_items(typing: Any, source: Any, target: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(signature.args, values, strict=True)
        old, new = (context.make_array(kind)(context, builder, value) for kind, value in pairs)
        raw_memmove(builder, new.data, old.data, old.nitems, old.itemsize)
        return context.get_dummy_value()

    return types.none(source, target), lower


# `target[: len(source)] = source` for contiguous arrays, which numba would do item by item.
move_items = intrinsic(_move_items)
# These take a contiguous float64 array and a position in its flat order, and check no bounds.
load = intrinsic(_load)
store = intrinsic(_store)
address = intrinsic(_as_integer)
fetch = intrinsic(_fetch)  # `load`, counting from an `address`

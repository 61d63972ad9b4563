"""SIMD vectors for numba, written in portable LLVM IR.

Arrays must be C-contiguous. Offsets count elements from an array's start, and are not checked.
numba's cache does not notice a change here: delete `__pycache__` after one.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import extending
from numba.core import cgutils, types
from numba.core.registry import cpu_target

# numba's own annotation would make callers pass the first argument, which numba supplies.
intrinsic: Any = extending.intrinsic

_TARGET = str(cpu_target.target_context.codegen().magic_tuple())
SIMD_WIDTH, ROWS = (32, 8) if "+avx512bw" in _TARGET else (16, 4)
"""The floats in a vector, and the number of rows whose sums fit in the registers at once."""

_INT16, _INT32 = ir.IntType(16), ir.IntType(32)
_FLOATS, _SUMS = ir.VectorType(ir.FloatType(), SIMD_WIDTH), ir.VectorType(_INT32, SIMD_WIDTH)
_PAIRS = ir.VectorType(_INT16, 2 * SIMD_WIDTH)


class _Vector(types.Type):
    pass


_VECTOR = _Vector("Vector")
extending.register_model(_Vector)(
    lambda manager, kind: extending.models.PrimitiveModel(manager, kind, _FLOATS)
)


def _emitting(signature: Any, emit: Any) -> Any:
    """Return an intrinsic that calls `emit(builder, *values)`, with arrays as their pointers."""

    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        plain = [
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, values, strict=True)
        ]
        return emit(builder, *plain)

    return signature, lower


def _at(builder: Any, array: Any, offset: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(array, [offset]), kind.as_pointer())


def _spread(builder: Any, value: Any) -> Any:
    """Put a scalar in every element. A vector stays as it is."""
    if isinstance(value.type, ir.VectorType):
        return value
    first = builder.insert_element(ir.VectorType(value.type, SIMD_WIDTH)(None), value, _INT32(0))
    return builder.shuffle_vector(first, first, _SUMS(None))


def _arithmetic(symbol: Any, instruction: str) -> None:
    def emit(builder: Any, *operands: Any) -> Any:
        vectors = (_spread(builder, each) for each in operands)
        return getattr(builder, instruction)(*vectors, flags=["contract"])

    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        return _emitting(_VECTOR(left if left == _VECTOR else types.float32, right), emit)

    @extending.overload(symbol, jit_options={"forceinline": True})
    def choose(left, right):  # type: ignore[no-untyped-def]
        return (lambda left, right: apply(left, right)) if right == _VECTOR else None


_arithmetic(operator.add, "fadd")
_arithmetic(operator.sub, "fsub")
_arithmetic(operator.mul, "fmul")


@intrinsic
def full(_: Any, value: Any) -> Any:
    """Return a vector with this number in each element."""
    return _emitting(_VECTOR(types.float32), _spread)


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """Read a vector from a float32 array."""

    def emit(builder: Any, pointer: Any, offset: Any) -> Any:
        return builder.load(_at(builder, pointer, offset, _FLOATS), align=4)

    return _emitting(_VECTOR(array, types.intp), emit)


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Write a vector to a float32 array, or round it into an int16 one."""

    def emit(builder: Any, pointer: Any, offset: Any, vector: Any) -> None:
        vector = _rounded(builder, vector) if array.dtype == types.int16 else vector
        builder.store(vector, _at(builder, pointer, offset, vector.type), align=2)

    return _emitting(types.none(array, types.intp, _VECTOR), emit)


@intrinsic
def store_pairs(_: Any, array: Any, offset: Any, even: Any, odd: Any) -> Any:
    """Round two vectors into an int16 array, interleaved as in a block."""

    def emit(builder: Any, pointer: Any, offset: Any, *vectors: Any) -> None:
        order = [element // 2 + element % 2 * SIMD_WIDTH for element in range(2 * SIMD_WIDTH)]
        halves = (_rounded(builder, each) for each in vectors)
        pairs = builder.shuffle_vector(*halves, ir.VectorType(_INT32, 2 * SIMD_WIDTH)(order))
        builder.store(pairs, _at(builder, pointer, offset, _PAIRS), align=2)

    return _emitting(types.none(array, types.intp, _VECTOR, _VECTOR), emit)


def _rounded(builder: Any, vector: Any) -> Any:
    # Adding 1.5 x 2^23 leaves the rounded number in a float's lowest bits.
    bits = builder.bitcast(builder.fadd(vector, _FLOATS([1.5 * 2**23] * SIMD_WIDTH)), _SUMS)
    return builder.trunc(bits, ir.VectorType(_INT16, SIMD_WIDTH))


@intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    """Return the larger in each element, or `right` if either is NaN."""
    return _emitting(
        _VECTOR(_VECTOR, _VECTOR), lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y)
    )


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """Sum the elements."""

    def emit(builder: Any, vector: Any) -> Any:
        for shift in range(1, SIMD_WIDTH.bit_length()):
            partners = _SUMS([element ^ (SIMD_WIDTH >> shift) for element in range(SIMD_WIDTH)])
            vector = builder.fadd(vector, builder.shuffle_vector(vector, vector, partners))
        return builder.extract_element(vector, _INT32(0))

    return _emitting(types.float32(_VECTOR), emit)


@intrinsic
def multiply(
    _: Any, values: Any, starts: Any, top: Any, packed: Any, offset: Any, form: Any
) -> Any:
    """Multiply `ROWS` rows of int16 `values` by the block at `offset`, and return their vectors.

    The rows begin at `starts[top:]`. `form` is (runs, length, pitch): a row is so many runs of
    values, of an even length, that far apart. A block holds `SIMD_WIDTH` columns, two values of
    each at a time, which LLVM turns into x86's pmaddwd or vpdpwssd.
    """

    def emit(builder: Any, values: Any, starts: Any, top: Any, *rest: Any) -> Any:
        packed, offset, form = rest
        runs, length, pitch = cgutils.unpack_tuple(builder, form)
        places = (builder.gep(starts, [builder.add(top, top.type(i))]) for i in range(ROWS))
        rows = [builder.gep(values, [builder.load(place)]) for place in places]
        sums = [cgutils.alloca_once_value(builder, _SUMS(None)) for _ in rows]
        columns = cgutils.alloca_once_value(builder, _at(builder, packed, offset, _PAIRS))
        # The calls that share a block each fetch a part of the next one.
        part = builder.add(builder.urem(top, top.type(SIMD_WIDTH)), top.type(SIMD_WIDTH))
        ahead = builder.gep(packed, [builder.add(offset, builder.mul(part, length))])
        with cgutils.for_range(builder, runs) as run:
            first = builder.mul(run.index, pitch)
            span = first, builder.add(first, length), first.type(2)
            with cgutils.for_range_slice(builder, *span) as (k, _):
                weights = builder.load(here := builder.load(columns), align=2)
                builder.store(builder.gep(here, [_INT32(1)]), columns)
                _prefetch(builder, builder.gep(ahead, [builder.mul(k, k.type(ROWS))]))
                for row, so_far in zip(rows, sums, strict=True):
                    pair = _spread(builder, builder.load(_at(builder, row, k, _INT32), align=2))
                    more = _pair_products(builder, builder.bitcast(pair, _PAIRS), weights)
                    builder.store(builder.add(builder.load(so_far), more), so_far)
        vectors = [builder.sitofp(builder.load(each), _FLOATS) for each in sums]
        return cgutils.pack_array(builder, vectors)

    arguments = values, starts, types.intp, packed, types.intp, types.UniTuple(types.intp, 3)
    return _emitting(types.UniTuple(_VECTOR, ROWS)(*arguments), emit)


def _prefetch(builder: Any, pointer: Any) -> None:
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    to_read, into_l2, as_data = _INT32(0), _INT32(2), _INT32(1)
    builder.call(function, [builder.bitcast(pointer, cgutils.voidptr_t), to_read, into_l2, as_data])


def _pair_products(builder: Any, left: Any, right: Any) -> Any:
    wide = ir.VectorType(_INT32, 2 * SIMD_WIDTH)
    products = builder.mul(builder.sext(left, wide), builder.sext(right, wide))
    halves = (_SUMS(list(range(first, 2 * SIMD_WIDTH, 2))) for first in (0, 1))
    return builder.add(*(builder.shuffle_vector(products, products, half) for half in halves))

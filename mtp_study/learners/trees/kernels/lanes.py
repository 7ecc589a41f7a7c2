"""Short vectors of floats that live in registers. LLVM maps them to whatever SIMD the CPU has.

The order of every sum is fixed here, so results do not depend on the CPU's vector width.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

KEY_LANES = 16


class Lanes(types.Type):
    def __init__(self, count: int, element: Any) -> None:
        self.count, self.element = count, element
        super().__init__(f"Lanes({count} x {element})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.element).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _pick(builder: Any, vector: Any, positions: Any, second: Any = None) -> Any:
    chosen = ir.Constant(ir.VectorType(ir.IntType(32), len(positions)), list(positions))
    return builder.shuffle_vector(vector, vector if second is None else second, chosen)


def _spread(builder: Any, value: Any, count: int) -> Any:
    one = builder.insert_element(ir.VectorType(value.type, 1)(None), value, ir.IntType(32)(0))
    return _pick(builder, one, [0] * count)


def _fold(builder: Any, vector: Any, count: int) -> Any:
    """Add halves until at most `count` lanes remain."""
    while (half := vector.type.count // 2) >= count:
        vector = builder.fadd(*(_pick(builder, vector, range(at, at + half)) for at in (0, half)))
    return vector


def _address(context: Any, builder: Any, kind: Any, array: Any, offset: Any, vector: Any) -> Any:
    first = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(first, [offset]), vector.as_pointer())


@intrinsic(prefer_literal=True)
def zeros(_: Any, count: Any) -> Any:
    """`count` zeros. The count is a constant, and a power of two."""
    lanes = Lanes(count.literal_value, types.float64)
    return lanes(count), lambda context, *_: context.get_constant_null(lanes)


@intrinsic
def load(_: Any, like: Any, array: Any, block: Any) -> Any:
    """Block number `block` of a contiguous array, cut into blocks of the size of `like`."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        offset = builder.mul(values[2], values[2].type(like.count))
        at = _address(context, builder, array, values[1], offset, values[0].type)
        return builder.load(at, align=4)

    return like(like, array, types.int64), generate


@intrinsic
def store(_: Any, lanes: Any, array: Any, block: Any) -> Any:
    """The reverse of `load`."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        offset = builder.mul(values[2], values[2].type(lanes.count))
        at = _address(context, builder, array, values[1], offset, values[0].type)
        builder.store(values[0], at, align=4)

    return types.void(lanes, array, types.int64), generate


@intrinsic
def narrow(_: Any, lanes: Any) -> Any:
    """The lanes in single precision."""
    short = Lanes(lanes.count, types.float32)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.fptrunc(values[0], context.get_value_type(short))

    return short(lanes), generate


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of the lanes."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.extract_element(_fold(builder, values[0], 1), ir.IntType(32)(0))

    return lanes.element(lanes), generate


@intrinsic
def squared_lengths(_: Any, vectors: Any) -> Any:
    """A lane for each of eight vectors. Summing them together takes a third of the shuffles."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        def joined(left: Any, right: Any) -> Any:
            return _pick(builder, left, range(2 * left.type.count), right)

        def pair_sums(left: Any, right: Any) -> Any:
            even, odd = [0, 2, 8, 10, 4, 6, 12, 14], [1, 3, 9, 11, 5, 7, 13, 15]
            return builder.fadd(*(_pick(builder, left, own, right) for own in (even, odd)))

        parts = cgutils.unpack_tuple(builder, values[0])
        if vectors.dtype.count == 1:
            while len(parts) > 1:
                parts = list(map(joined, parts[::2], parts[1::2]))
            return builder.fmul(parts[0], parts[0])
        parts = [_fold(builder, builder.fmul(part, part), 4) for part in parts]
        a, b, c, d = map(joined, parts[:4], parts[4:])
        return pair_sums(pair_sums(a, b), pair_sums(c, d))

    return Lanes(8, vectors.dtype.element)(vectors), generate


@intrinsic
def exceeds(_: Any, left: Any, right: Any) -> Any:
    """A word with a bit for each lane in which `left` is the greater."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", *values), ir.IntType(left.count))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(left, right), generate


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit of a word that is not zero."""
    return word(word), lambda _, builder, __, values: builder.cttz(values[0], ir.IntType(1)(1))


@intrinsic
def prefetch(_: Any, array: Any, position: Any) -> Any:
    """Start bringing an element into the cache. A position outside the array is harmless."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        address = _address(context, builder, array, values[0], values[1], ir.IntType(8))
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, word(0), word(3), word(1)])

    return types.void(array, types.int64), generate


@intrinsic
def rank_keys(_: Any, keys: Any, count: Any, first: Any, ranks: Any) -> Any:
    """For `KEY_LANES` int32 keys from `first` on, how many of the first `count` are smaller."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        key, vector = ir.IntType(32), ir.VectorType(ir.IntType(32), KEY_LANES)
        own = builder.load(_address(context, builder, keys, values[0], values[2], vector), align=4)
        smaller = cgutils.alloca_once_value(builder, vector(None))
        with cgutils.for_range(builder, values[1]) as loop:
            other = builder.load(_address(context, builder, keys, values[0], loop.index, key))
            is_smaller = builder.icmp_signed("<", _spread(builder, other, KEY_LANES), own)
            builder.store(
                builder.add(builder.load(smaller), builder.zext(is_smaller, vector)), smaller
            )
        place = _address(context, builder, ranks, values[3], values[2], vector)
        builder.store(builder.load(smaller), place, align=4)

    return types.void(keys, types.int64, types.int64, ranks), generate


def _define(symbol: Any, instruction: str) -> None:
    """Give lanes an arithmetic operator. Its right side is lanes, or one float for them all."""

    @type_callable(symbol)
    def _(_: Any) -> Any:
        return lambda left, right: left if isinstance(left, Lanes) else None

    @lower_builtin(symbol, Lanes, Lanes)
    @lower_builtin(symbol, Lanes, types.Float)
    def _(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (left, right), (lanes, kind) = values, signature.args
        if kind != lanes:
            right = _spread(builder, context.cast(builder, right, kind, lanes.element), lanes.count)
        return getattr(builder, instruction)(left, right)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")

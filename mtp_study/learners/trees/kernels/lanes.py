"""Short vectors of floats that live in registers. LLVM maps them to whatever SIMD the CPU has.

The order of every sum is fixed here, so results do not depend on the CPU's vector width.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

FEW_KEYS = 32


class Lanes(types.Type):
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"Lanes({count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(ir.DoubleType(), lanes.count))


def _pick(builder: Any, vector: Any, positions: Any) -> Any:
    chosen = ir.Constant(ir.VectorType(ir.IntType(32), len(positions)), list(positions))
    return builder.shuffle_vector(vector, vector, chosen)


def _address(context: Any, builder: Any, kind: Any, array: Any, offset: Any, vector: Any) -> Any:
    first = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(first, [offset]), vector.as_pointer())


@intrinsic(prefer_literal=True)
def zeros(_: Any, count: Any) -> Any:
    """`count` zeros. The count is a constant, and a power of two."""
    lanes = Lanes(count.literal_value)
    return lanes(count), lambda context, *_: context.get_constant_null(lanes)


@intrinsic
def load(_: Any, like: Any, array: Any, block: Any) -> Any:
    """Block number `block` of a contiguous array, cut into blocks of the size of `like`."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        offset = builder.mul(values[2], values[2].type(like.count))
        at = _address(context, builder, array, values[1], offset, values[0].type)
        return builder.load(at, align=8)

    return like(like, array, types.int64), generate


@intrinsic
def store(_: Any, lanes: Any, array: Any, block: Any) -> Any:
    """The reverse of `load`."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        offset = builder.mul(values[2], values[2].type(lanes.count))
        at = _address(context, builder, array, values[1], offset, values[0].type)
        builder.store(values[0], at, align=8)

    return types.void(lanes, array, types.int64), generate


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of the lanes."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        vector = values[0]
        while half := vector.type.count // 2:
            low, high = (_pick(builder, vector, range(at, at + half)) for at in (0, half))
            vector = builder.fadd(low, high)
        return builder.extract_element(vector, ir.IntType(32)(0))

    return types.float64(lanes), generate


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit of a word that is not zero."""
    return word(word), lambda _, builder, __, values: builder.cttz(values[0], ir.IntType(1)(1))


@intrinsic
def count_below(_: Any, keys: Any, count: Any, key: Any) -> Any:
    """How many of the first `count` int32 keys are below `key`. Reads `FEW_KEYS` keys."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        word, vector = ir.IntType(64), ir.VectorType(ir.IntType(32), FEW_KEYS)
        every = builder.load(_address(context, builder, keys, values[0], word(0), vector), align=4)
        one = builder.insert_element(every, values[2], word(0))
        below = builder.icmp_signed("<", every, _pick(builder, one, [0] * FEW_KEYS))
        bits = builder.zext(builder.bitcast(below, ir.IntType(FEW_KEYS)), word)
        wanted = builder.sub(builder.shl(word(1), values[1]), word(1))
        return builder.ctpop(builder.and_(bits, wanted))

    return types.int64(keys, types.int64, types.int32), generate


def _define(symbol: Any, instruction: str) -> None:
    """Give lanes an arithmetic operator. Its right side is lanes, or one float for them all."""

    @type_callable(symbol)
    def _(_: Any) -> Any:
        return lambda left, right: left if isinstance(left, Lanes) else None

    @lower_builtin(symbol, Lanes, Lanes)
    @lower_builtin(symbol, Lanes, types.float64)
    def _(_: Any, builder: Any, __: Any, values: Any) -> Any:
        left, right = values
        if right.type != left.type:
            right = builder.insert_element(left, right, ir.IntType(32)(0))
            right = _pick(builder, right, [0] * left.type.count)
        return getattr(builder, instruction)(left, right)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")

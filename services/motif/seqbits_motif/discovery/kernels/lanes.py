"""Vectors of 16-bit integers for kernels, one lane for each of `LANES` adjacent windows.

Everything here is plain LLVM, so it is right on any processor. Sums wrap around.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from seqbits_common.jit.intrinsics import intrinsic

LANES = 32
LOWEST = -(2**15)
TABLE_REACH = 8

_SHORT, _INT, _LONG = ir.IntType(16), ir.IntType(32), ir.IntType(64)
_VECTOR = ir.VectorType(_SHORT, LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_lanes = _LanesType()


def _address(context: Any, builder: Any, signature: Any, arguments: Any, count: int) -> Any:
    """Of `count` elements of the first argument, from the index that the second gives."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    vector = ir.VectorType(_SHORT, count)
    return builder.bitcast(builder.gep(data, [arguments[1]]), vector.as_pointer())


def _splat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), builder.trunc(value, _SHORT), _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, LANES)(None))


@intrinsic
def load(_typing: Any, array: Any, index: Any) -> Any:
    """`array[index : index + LANES]`, of an int16 array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, LANES), align=2)

    return _lanes(array, types.intp), generate


@intrinsic
def store(_typing: Any, array: Any, index: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(
            arguments[2], _address(context, builder, signature, arguments, LANES), align=2
        )
        return context.get_dummy_value()

    return types.void(array, types.intp, _lanes), generate


def _permute(builder: Any, entries: Any, codes: Any) -> Any:
    """LLVM folds these steps into one permutation, given AVX2."""
    found = _VECTOR(None)
    for lane in map(_INT, range(LANES)):
        code = builder.extract_element(codes, lane)
        found = builder.insert_element(found, builder.extract_element(entries, code), lane)
    return found


def _select(builder: Any, entries: Any, codes: Any) -> Any:
    """Three selections, which any vector unit can do."""
    a, c, g, t = (_splat(builder, builder.extract_element(entries, _INT(i))) for i in range(4))
    odd = builder.trunc(codes, ir.VectorType(ir.IntType(1), LANES))
    high = builder.icmp_signed(">", codes, _VECTOR([1] * LANES))
    return builder.select(high, builder.select(odd, t, g), builder.select(odd, c, a))


@intrinsic
def look_up(_typing: Any, table: Any, row: Any, codes: Any) -> Any:
    """`table[row + code]` for each code from 0 to 3. The table must reach `row + TABLE_REACH`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        _triple, _processor, features = context.codegen().magic_tuple()
        choose = _permute if "+avx2" in features.split(",") else _select
        entries = _address(context, builder, signature, arguments, TABLE_REACH)
        return choose(builder, builder.load(entries, align=2), arguments[2])

    return _lanes(table, types.intp, _lanes), generate


@intrinsic
def splat(_typing: Any, value: Any) -> Any:
    """The value in every lane."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return _splat(builder, arguments[0])

    return _lanes(types.intp), generate


@intrinsic
def add(_typing: Any, left: Any, right: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.add(*arguments)

    return _lanes(_lanes, _lanes), generate


@intrinsic
def subtract(_typing: Any, left: Any, right: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.sub(*arguments)

    return _lanes(_lanes, _lanes), generate


@intrinsic
def where_at_least(_typing: Any, gauge: Any, least: Any, values: Any) -> Any:
    """`values` in the lanes where `gauge` reaches `least`, and `LOWEST` in the others."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        reaches = builder.icmp_signed(">=", arguments[0], _splat(builder, arguments[1]))
        return builder.select(reaches, arguments[2], _VECTOR([LOWEST] * LANES))

    return _lanes(_lanes, types.intp, _lanes), generate


@intrinsic
def highest(_typing: Any, values: Any) -> Any:
    """The highest value times `LANES`, plus the last lane that holds it."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        wide = ir.VectorType(_INT, LANES)
        scaled = builder.mul(builder.sext(arguments[0], wide), wide([LANES] * LANES))
        tagged = builder.or_(scaled, wide(list(range(LANES))))
        name = f"llvm.vector.reduce.smax.v{LANES}i32"
        reduce = cgutils.get_or_insert_function(builder.module, ir.FunctionType(_INT, [wide]), name)
        return builder.sext(builder.call(reduce, [tagged]), _LONG)

    return types.int64(_lanes), generate

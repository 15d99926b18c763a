"""A row of unsigned integers as one value, which LLVM keeps in vector registers.

A row is 64 bytes: one register with AVX-512, two with AVX2, four with SSE2 or NEON. Only portable
LLVM operations are used, so the result is the same on every processor.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from seqbits_common.jit.intrinsics import intrinsic

ROW_BYTES = 64


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, bits: int) -> None:
        self.bits = bits
        super().__init__(f"Lanes({bits})")


def _vector(bits: int) -> Any:
    return ir.VectorType(ir.IntType(bits), ROW_BYTES * 8 // bits)


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, _vector(lanes.bits))


def _row_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = signature.args[0]
    data = context.make_array(array)(context, builder, arguments[0]).data
    address = builder.gep(builder.bitcast(data, cgutils.voidptr_t), [arguments[1]])
    return builder.bitcast(address, _vector(array.dtype.bitwidth).as_pointer())


def _lanewise(operation: str, lanes: _Lanes) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        vector = _vector(lanes.bits)
        name = f"llvm.{operation}.v{vector.count}i{lanes.bits}"
        shape = ir.FunctionType(vector, [vector, vector])
        return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), arguments)

    return lanes(lanes, lanes), generate


@intrinsic
def load(_typing: Any, array: Any, offset: Any) -> Any:
    """The row that begins `offset` bytes into a contiguous array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row_address(context, builder, signature, arguments), align=1)

    return _Lanes(array.dtype.bitwidth)(array, types.intp), generate


@intrinsic
def store(_typing: Any, array: Any, offset: Any, row: Any) -> Any:
    """Write a row `offset` bytes into a contiguous array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _row_address(context, builder, signature, arguments), align=1)
        return context.get_dummy_value()

    return types.void(array, types.intp, row), generate


@intrinsic
def add(_typing: Any, left: Any, right: Any) -> Any:
    """Each lane's sum, which saturates: it stops at the lane's largest value."""
    return _lanewise("uadd.sat", left)


@intrinsic
def minimum(_typing: Any, left: Any, right: Any) -> Any:
    """Each lane's smaller value."""
    return _lanewise("umin", left)


@intrinsic
def unsaturated(_typing: Any, row: Any) -> Any:
    """A bit for each lane of bytes that is below 255."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        full = ir.Constant(_vector(8), [-1] * ROW_BYTES)
        return builder.bitcast(builder.icmp_unsigned("!=", arguments[0], full), ir.IntType(64))

    return types.uint64(_Lanes(8)), generate

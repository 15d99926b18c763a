"""LLVM operations that numba does not expose. LLVM lowers each of them for any processor."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as numba_intrinsic

i64: Callable[[Any], int] = cast(Any, np.int64)
"""Cast to a kernel's `int`. On a constant, it keeps numba from compiling for that one value."""


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """numba's decorator of the same name, typed as what kernels see: a plain function."""
    return cast(Callable[..., Any], numba_intrinsic(definition))


@intrinsic
def prefetch(_typing: Any, array: Any, index: Any) -> Any:
    """Start loading the cache line of `array.flat[index]`. An index out of range is harmless."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        flag = ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        read, keep_in_all_caches, data_cache = flag(0), flag(3), flag(1)
        builder.call(function, [address, read, keep_in_all_caches, data_cache])
        return context.get_dummy_value()

    return types.void(array, types.intp), generate


@intrinsic
def count_ones(_typing: Any, word: Any) -> Any:
    """The number of set bits in a 64-bit word."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


@intrinsic
def trailing_zeros(_typing: Any, word: Any) -> Any:
    """The position of the lowest set bit of a 64-bit word; 64 for zero."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.uint64), generate


@intrinsic
def rarely(_typing: Any, condition: Any) -> Any:
    """Return the condition, and tell the compiler to optimise for its being false."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        bit = cgutils.bool_t
        expect = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(bit, [bit, bit]), "llvm.expect.i1"
        )
        return builder.call(expect, [arguments[0], cgutils.false_bit])

    return types.boolean(types.boolean), generate


@intrinsic
def shift_right(_typing: Any, word: Any, bits: Any) -> Any:
    """`word >> bits` in 32 bits. numba widens to 64 bits, which halves a vector's lanes."""
    signature = types.uint32(types.uint32, types.uint32)
    return signature, lambda _context, builder, _signature, arguments: builder.lshr(*arguments)

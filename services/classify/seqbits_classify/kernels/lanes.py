"""Vector comparisons, which LLVM lowers for any processor."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from seqbits_common.jit.compiler import kernel
from seqbits_common.jit.intrinsics import intrinsic, trailing_zeros

LANES = 16
FLAG_LANES = 64


@kernel
def select(flags: NDArray[np.bool_], count: int, chosen: NDArray[np.int64]) -> int:
    """Write the places of the true ones of `count` flags, which need `FLAG_LANES` of padding.

    The flags are coin tosses. A branch on each would be mispredicted, and a store to an address
    that depends on each would hold up the loads after it.
    """
    total = np.uint64(0)
    for start in range(0, count, FLAG_LANES):
        bits = _flag_bits(flags, start) & ~np.uint64(0) >> np.uint64(
            max(start + FLAG_LANES - count, 0)
        )
        while bits:
            chosen[total] = start + trailing_zeros(bits)
            bits &= bits - np.uint64(1)
            total += np.uint64(1)
    return int(np.int64(total))


@intrinsic
def lanes_below(_typing: Any, array: Any, start: Any, limit: Any) -> Any:
    """Bit i says whether `array[start + i] < limit`, for `LANES` values of a uint32 array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(32), LANES)
        address = vector_address(context, builder, signature, arguments, vector)
        limits = broadcast(builder, arguments[2], vector)
        below = builder.icmp_unsigned("<", builder.load(address, align=4), limits)
        return builder.zext(builder.bitcast(below, ir.IntType(LANES)), ir.IntType(64))

    return types.uint64(array, types.intp, types.uint32), generate


@intrinsic
def _flag_bits(_typing: Any, flags: Any, start: Any) -> Any:
    """Bit i is `flags[start + i]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), FLAG_LANES)
        address = vector_address(context, builder, signature, arguments, vector)
        raised = builder.icmp_unsigned("!=", builder.load(address, align=1), vector(None))
        return builder.bitcast(raised, ir.IntType(FLAG_LANES))

    return types.uint64(flags, types.intp), generate


def vector_address(context: Any, builder: Any, signature: Any, arguments: Any, vector: Any) -> Any:
    """For an intrinsic whose first arguments are an array and a place in it."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), vector.as_pointer())


def broadcast(builder: Any, value: Any, vector: Any) -> Any:
    """A vector with this 32-bit value in every lane."""
    zeros = vector(None)
    first_lane = builder.insert_element(zeros, value, ir.IntType(32)(0))
    return builder.shuffle_vector(first_lane, zeros, zeros)

"""A vector comparison that LLVM lowers for any processor."""

from typing import Any

from llvmlite import ir
from numba import types

from seqbits_common.jit.intrinsics import intrinsic

LANES = 16


@intrinsic
def lanes_below(_typing: Any, array: Any, start: Any, limit: Any) -> Any:
    """Bit i says whether `array[start + i] < limit`, for `LANES` values of a uint32 array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(32), LANES)
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), vector.as_pointer())
        values = builder.load(address, align=4)
        first_lane = builder.insert_element(vector(None), arguments[2], ir.IntType(32)(0))
        limits = builder.shuffle_vector(first_lane, first_lane, vector(None))
        below = builder.icmp_unsigned("<", values, limits)
        return builder.zext(builder.bitcast(below, ir.IntType(LANES)), ir.IntType(64))

    return types.uint64(array, types.intp, types.uint32), generate

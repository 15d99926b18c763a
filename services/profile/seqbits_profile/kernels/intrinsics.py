"""The steps that numba cannot express, written in LLVM's portable operations."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from seqbits_common.jit.intrinsics import intrinsic

LINE_BITS = 512
i64: Callable[[Any], int] = cast(Any, np.int64)
"""A cast to what `int` means in a kernel. It also keeps numba from compiling for a literal."""

LANES = 16
SHIFTS = (1, 2, 4, 8)

_INDEX, _WORD = ir.IntType(32), ir.IntType(64)


@intrinsic
def rarely(_typing: Any, condition: Any) -> Any:
    """The condition, with a hint that keeps registers for the path on which it is false."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        bit = cgutils.bool_t
        expect = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(bit, [bit, bit]), "llvm.expect.i1"
        )
        return builder.call(expect, [arguments[0], cgutils.false_bit])

    return types.boolean(types.boolean), generate


@intrinsic
def shift_right(_typing: Any, word: Any, bits: Any) -> Any:
    """`word >> bits` in 32 bits. numba's own shifts take 64, and so half as many vector lanes."""
    signature = types.uint32(types.uint32, types.uint32)
    return signature, lambda _context, builder, _signature, arguments: builder.lshr(*arguments)


@intrinsic
def bucket_size(_typing: Any, entries: Any) -> Any:
    """How many of these entries fill a cache line, as a constant."""
    return types.int64(entries), lambda *_: _WORD(LINE_BITS // entries.dtype.bitwidth)


@intrinsic
def search_bucket(
    _typing: Any, entries: Any, first: Any, key: Any, key_bits: Any, any_base: Any
) -> Any:
    """Compare a key with the whole cache line at `entries[first]`, without a branch.

    An entry is a count above `key_bits` bits of key, or zero when it is free. Returns the summed
    counts of the entries that differ from the key only in the bits of `any_base`, and a bit for
    each entry that either holds the key or is free.
    """
    entry = ir.IntType(entries.dtype.bitwidth)
    shape = ir.VectorType(entry, LINE_BITS // entry.width)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        entries, first, *comparands = arguments
        address = _address(context, builder, signature.args[0], entries, first, shape)
        bucket, zero = builder.load(address, align=4), shape(None)
        key, key_bits, any_base = (
            _repeat(builder, builder.trunc(value, entry), shape) for value in comparands
        )
        key_mask = builder.not_(builder.shl(shape(-1), key_bits))

        def holds_key(mask: Any) -> Any:
            return builder.icmp_unsigned("==", builder.and_(builder.xor(bucket, key), mask), zero)

        in_context = holds_key(builder.xor(key_mask, any_base))
        counts = builder.select(in_context, builder.lshr(bucket, key_bits), zero)
        add_lanes = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(entry, [shape]),
            f"llvm.vector.reduce.add.v{shape.count}{entry}",
        )
        usable = builder.or_(holds_key(key_mask), builder.icmp_unsigned("==", bucket, zero))
        found = builder.call(add_lanes, [counts]), builder.bitcast(usable, ir.IntType(shape.count))
        words = [builder.zext(value, _WORD) for value in found]
        return context.make_tuple(builder, signature.return_type, words)

    result = types.Tuple([types.int64, types.uint64])
    return result(entries, types.int64, types.int64, types.int64, types.int64), generate


@intrinsic
def decayed_sums(_typing: Any, values: Any, first: Any, decays: Any, carry: Any) -> Any:
    """Run `carry = γ * carry + value` over the `LANES` values from `first` on, in place.

    Four shifted sums replace sixteen steps that would each wait for the last. `decays` has a row
    for each of `SHIFTS`, which is γ to that power but zero in the lanes shifted in, and then a row
    of γ¹ to γ¹⁶. Returns the last sum.
    """
    shape, order = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(_INDEX, LANES)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, first, decays, carry = arguments
        address = _address(context, builder, signature.args[0], values, first, shape)
        table = _address(context, builder, signature.args[2], decays, _WORD(0), shape)
        *steps, powers = (
            builder.load(builder.gep(table, [_WORD(row)]), align=4)
            for row in range(len(SHIFTS) + 1)
        )
        sums = builder.load(address, align=4)
        for shift, decay in zip(SHIFTS, steps, strict=True):
            lanes = order([max(lane - shift, 0) for lane in range(LANES)])
            earlier = builder.shuffle_vector(sums, sums, lanes)
            sums = builder.fadd(sums, builder.fmul(earlier, decay))
        carried = builder.fmul(_repeat(builder, carry, shape), powers)
        builder.store(builder.fadd(sums, carried), address, align=4)
        # The same as the last lane, but the next call need not wait for a shuffle.
        last_sum, last_power = (
            builder.extract_element(lanes, _INDEX(LANES - 1)) for lanes in (sums, powers)
        )
        return builder.fadd(last_sum, builder.fmul(carry, last_power))

    return types.float32(values, types.int64, decays, types.float32), generate


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any, shape: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), shape.as_pointer())


def _repeat(builder: Any, value: Any, shape: Any) -> Any:
    vector = builder.insert_element(shape(None), value, _INDEX(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, shape.count)(None))

"""Comparisons of a whole vector at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit import lanes
from seqbits_common.jit.compiler import inline_kernel, kernel
from seqbits_common.jit.intrinsics import trailing_zeros

LANES = lanes.BYTES // 4
FLAG_LANES = lanes.BYTES


@kernel
def select(flags: NDArray[np.bool_], count: int, chosen: NDArray[np.int64]) -> int:
    """Write the places of the true ones of `count` flags, which need `FLAG_LANES` of padding.

    The flags are coin tosses. A branch on each would be mispredicted, and a store to an address
    that depends on each would hold up the loads after it.
    """
    total = np.uint64(0)
    for start in range(0, count, FLAG_LANES):
        padding = np.uint64(max(start + FLAG_LANES - count, 0))
        bits = lanes.bits(lanes.load(flags, start) != 0) & ~np.uint64(0) >> padding
        while bits:
            chosen[total] = start + trailing_zeros(bits)
            bits &= bits - np.uint64(1)
            total += np.uint64(1)
    return int(np.int64(total))


@inline_kernel
def lanes_below(array: NDArray[np.uint32], start: int, limit: np.uint32) -> Any:
    """Bit i says whether `array[start + i] < limit`, for `LANES` values."""
    return lanes.bits(lanes.load(array, start) < limit)

"""The features of the genome model: hashes of sampled, spaced, strand-invariant k-mers.

Stores hold these hashes. A change to what this module computes needs a new scheme in `models.py`.
"""

from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.lanes import FLAG_LANES, select
from seqbits_common.jit.compiler import inline_kernel, kernel
from seqbits_common.jit.encoding import UNKNOWN, Codes
from seqbits_common.jit.intrinsics import count_ones

MASK = "1111011010111111110101101111"
"""The bases of a window that count. It is a palindrome, so it serves both strands."""
SPAN = len(MASK)
WEIGHT = MASK.count("1")
SAMPLING = 2
"""One key in this many is kept: those whose hash has no top bit."""
HASH_BITS = 2 * WEIGHT - 1
MIN_TRIPLETS = 10
"""A window with fewer distinct triplets is a simple repeat, which says nothing of its source."""
WITNESS_LIMIT = 1 << HASH_BITS - 4
"""Breadth is measured on the sixteenth of keys below this. Their postings lead the index."""
MULTIPLIERS = (0x9E3779B97F5, 0xC2B2AE3D27D)

ZERO = cast(int, np.int64(0))
"""For a literal 0, numba would compile each kernel that is passed it a second time."""

_MASK_BITS = int(MASK.replace("1", "3"), 4)
_KEY_BITS = (1 << 2 * WEIGHT) - 1
_NO_WINDOW = 1 << 2 * SPAN
_SLAB = 2048


class Keys(NamedTuple):
    """The kept keys of a slab of codes. A slab is small enough for these to stay in cache."""

    hashes: NDArray[np.int64]
    ends: NDArray[np.int64]
    """The position of each window's last base."""
    informative: NDArray[np.bool_]
    """False for a simple repeat."""
    windows: NDArray[np.int64]
    flags: NDArray[np.bool_]
    """Scratch for `select`."""


@inline_kernel
def empty_keys() -> Keys:
    size = _SLAB + SPAN + FLAG_LANES
    return Keys(
        np.empty(size, np.int64),
        np.empty(size, np.int64),
        np.empty(size, np.bool_),
        np.empty(size, np.int64),
        np.empty(size, np.bool_),
    )


@kernel
def sample_slab(codes: Codes, start: int, keys: Keys) -> tuple[int, int]:
    """Fill `keys` from the windows that end in the next slab. Returns (keys, the slab's end)."""
    hashes, ends, informative, windows, flags = keys
    stop = min(start + _SLAB, codes.size)
    lead = max(start - SPAN + 1, 0)
    slab = codes[lead:stop]
    # One loop would be held to the pace of the rolling windows; apart, the others vectorise.
    forward = reverse = known_run = 0
    for offset in range(slab.size):
        code = slab[offset]
        known_run = known_run + 1 if code < UNKNOWN else 0
        forward = forward << 2 | code & 3
        reverse = reverse >> 2 | (3 - code & 3) << 2 * (SPAN - 1)
        windows[offset] = forward
        hashes[offset] = reverse if known_run >= SPAN else _NO_WINDOW
    for offset in range(slab.size):
        hashed = _hash(min(windows[offset] & _MASK_BITS, hashes[offset] & _MASK_BITS))
        flags[offset] = (hashes[offset] != _NO_WINDOW) & (hashed < 1 << HASH_BITS)
        hashes[offset] = hashed
    count = select(flags, slab.size, ends)
    for key in range(count):
        kept = np.uint64(ends[key])
        hashes[key], windows[key], ends[key] = hashes[kept], windows[kept], lead + ends[key]
    for key in range(count):
        informative[key] = is_informative(windows[key])
    return count, stop


@kernel
def reference_keys(codes: Codes, hashes: NDArray[np.int64]) -> int:
    """Write the hash of every informative kept window, repeats included, and count them."""
    keys = empty_keys()
    total = start = ZERO
    while start < codes.size:
        count, start = sample_slab(codes, start, keys)
        for key in range(count):
            hashes[total] = keys.hashes[key]
            total += keys.informative[key]
    return total


@inline_kernel
def is_informative(window: int) -> bool:
    """Whether the last `SPAN` bases of `window` have enough distinct triplets."""
    triplets = 0
    for position in range(SPAN - 2):
        triplets |= 1 << (window >> 2 * position & 63)
    return bool(count_ones(np.uint64(triplets)) >= MIN_TRIPLETS)


@inline_kernel
def _hash(masked: int) -> int:
    """One-to-one on masked windows, so equal hashes mean equal keys."""
    # Move the five bases above the 22nd into the mask's gaps below it.
    key = masked & _KEY_BITS
    key |= masked >> 2 * 4 & (3 << 2 * 18 | 3 << 2 * 20)
    key |= masked >> 2 * 18 & (3 << 2 * 7 | 3 << 2 * 9)
    key |= masked >> 2 * 22 & 3 << 2 * 4
    key = key * MULTIPLIERS[0] & _KEY_BITS
    return (key ^ key >> WEIGHT) * MULTIPLIERS[1] & _KEY_BITS

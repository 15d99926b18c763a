"""A table of every occurrence of the sampled seeds of any shape.

The table for placing reads is faster, but its one seed is too long for old repeats, and it keeps
few places of each. Here a bucket is as long as its seeds are common, so it also counts them.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.compiler import borrowing_kernel, inline_kernel
from seqbits_common.jit.intrinsics import i64, prefetch
from seqbits_common.placement.packed import WORD, Packed, reversed_word, scrambled, word_at
from seqbits_common.placement.references import GAP

_HASH_BITS = 40
_AHEAD = 24

u64 = np.uint64


class Shape(NamedTuple):
    mask: int
    """The mask has both bits of each base that a seed includes, and is symmetric."""
    span: int
    sparseness: int
    """One seed in this many, a power of two, is sampled."""
    bucket_bits: int


class Seeds(NamedTuple):
    positions: NDArray[np.int64]
    """Each seed's start, counted from the genome's first base, which is `GAP` into its array."""
    buckets: NDArray[np.int64]


class Occurrences(NamedTuple):
    shape: Shape
    starts: NDArray[np.uint32]
    """Bucket b is `positions[starts[b]:starts[b + 1]]`."""
    positions: NDArray[np.uint32]


@borrowing_kernel
def list_seeds(
    packed: Packed, ranges: NDArray[np.int64], end: int, shape: Shape, seeds: Seeds
) -> int:
    """List the sampled seeds that lie within one of the ranges and start before `end`."""
    mask, span, sparseness, bucket_bits = shape
    positions, buckets = seeds
    count = 0
    for row in range(len(ranges)):
        for position in range(ranges[row, 0], min(end, ranges[row, 1] - span + 1)):
            word = word_at(packed, GAP + position)
            other_strand = ~reversed_word(word) >> 2 * (WORD - span)
            hashed = scrambled(min(word & mask, other_strand & mask), _HASH_BITS)
            positions[u64(count)] = position
            buckets[u64(count)] = hashed >> _HASH_BITS - bucket_bits
            count += hashed & sparseness - 1 == 0
    return count


@borrowing_kernel
def count_seeds(seeds: Seeds, count: int, starts: NDArray[np.uint32]) -> None:
    """The first pass of a counting sort."""
    for at in range(count):
        prefetch(starts, _ahead(seeds, at, count))
        starts[u64(seeds.buckets[at])] += 1


@borrowing_kernel
def place_seeds(seeds: Seeds, count: int, table: Occurrences) -> None:
    """The second pass: fill each bucket from its end, which `table.starts` holds at first."""
    starts, slots = table.starts, seeds.buckets
    for at in range(count):
        prefetch(starts, _ahead(seeds, at, count))
        bucket = u64(slots[at])
        starts[bucket] -= 1
        slots[at] = starts[bucket]
    for at in range(count):
        prefetch(table.positions, _ahead(seeds, at, count))
        table.positions[u64(slots[at])] = seeds.positions[at]


@inline_kernel
def _ahead(seeds: Seeds, at: int, count: int) -> int:
    return i64(seeds.buckets[u64(min(at + _AHEAD, count - 1))])

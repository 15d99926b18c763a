"""The index of the genome model: which genomes hold a key.

A hash's top bits name its bucket. A posting is the rest of the hash, then a genome's number, in 32
bits. No bit of the hash is dropped, so a lookup is exact and no result depends on the layout.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.lanes import LANES, lanes_below
from seqbits_common.jit.compiler import kernel
from seqbits_common.jit.intrinsics import count_ones, prefetch

_AHEAD = 24
"""How many lookups a prefetch runs ahead: enough to hide a trip to memory."""


class Index(NamedTuple):
    buckets: NDArray[np.int64]
    """[buckets + 1] Where each bucket starts in `postings`."""
    postings: NDArray[np.uint32]
    """Sorted within a bucket, and followed by `LANES` of padding."""
    fingerprint_bits: int
    genome_bits: int
    """Wide enough that all ones is no genome's number."""


class Matches(NamedTuple):
    """Key i is in the genomes of `postings[firsts[i] : stops[i]]`."""

    firsts: NDArray[np.int64]
    stops: NDArray[np.int64]


@kernel
def find_postings(index: Index, hashes: NDArray[np.int64], count: int, matches: Matches) -> None:
    """Look up the first `count` hashes.

    Each lookup misses the cache twice, so three are in different steps at once: one prefetches its
    bucket, one its postings, and one compares them, a vector at a time and without a branch.
    """
    buckets, postings, fingerprint_bits, genome_bits = index
    firsts, stops = matches
    for step in range(count + 2 * _AHEAD):
        if step < count:
            prefetch(buckets, hashes[step] >> fingerprint_bits)
        key = step - _AHEAD
        if 0 <= key < count:
            bucket = hashes[key] >> fingerprint_bits
            firsts[key], stops[key] = buckets[bucket], buckets[bucket + 1]
            prefetch(postings, firsts[key])
            prefetch(postings, firsts[key] + LANES - 1)
            prefetch(postings, stops[key] - 1)
        key -= _AHEAD
        if key >= 0:
            lowest = (hashes[key] & (1 << fingerprint_bits) - 1) << genome_bits
            highest = lowest | (1 << genome_bits) - 1
            first = stop = start = firsts[key]
            while True:
                inside = np.uint64((1 << min(stops[key] - start, LANES)) - 1)
                first += count_ones(lanes_below(postings, start, np.uint32(lowest)) & inside)
                stop += count_ones(lanes_below(postings, start, np.uint32(highest)) & inside)
                start += LANES
                if start >= stops[key]:
                    break
            firsts[key], stops[key] = first, stop


@kernel
def pack_postings(
    entries: NDArray[np.int64],
    fingerprint_bits: int,
    genome_bits: int,
    postings: NDArray[np.uint32],
    bucket_sizes: NDArray[np.int64],
    genome_keys: NDArray[np.int64],
) -> int:
    """Turn sorted `hash << genome_bits | genome` into postings, each once, and count them.

    `bucket_sizes` is for the entries' range of hashes, and its size is a power of two.
    """
    posting_bits = fingerprint_bits + genome_bits
    count = 0
    previous = -1
    for entry in entries:
        if entry != previous:
            postings[count] = entry & (1 << posting_bits) - 1
            bucket_sizes[entry >> posting_bits & bucket_sizes.size - 1] += 1
            genome_keys[entry & (1 << genome_bits) - 1] += 1
            count += 1
        previous = entry
    return count

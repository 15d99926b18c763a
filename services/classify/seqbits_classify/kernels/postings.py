"""The index of the genome model: which genomes hold a key.

A hash's top bits name its bucket. A posting, in 32 bits, is the rest of the hash (its fingerprint),
a group of genomes, and a bit for each member of the group. Relatives are neighbours, so they share
postings. No bit of the hash is dropped: a lookup is exact, and no result depends on the layout.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.lanes import LANES, lanes_below, select
from seqbits_classify.kernels.spaced_keys import Keys
from seqbits_common.jit.compiler import inline_kernel, kernel
from seqbits_common.jit.intrinsics import count_ones, prefetch

FILTER_BITS = 28
MAX_GROUP = 8
GENOME_BITS = 16

_AHEAD = 192
"""How many lookups a prefetch runs ahead: enough to hide a trip to memory."""


class Index(NamedTuple):
    buckets: NDArray[np.int64]
    """[buckets + 1] Where a bucket starts in `postings`, above `FILTER_BITS` of a Bloom filter.

    The filter comes with the same cache line, and spares nine in ten absent keys a second miss.
    """
    postings: NDArray[np.uint32]
    """Sorted within a bucket, and followed by `LANES` of padding."""
    fingerprint_bits: int
    tail_bits: int
    """Of the group and its members. Wide enough that all ones is no group's number."""
    group_size: int


class Matches(NamedTuple):
    """Key number `keys[i]` is in the genomes of `postings[firsts[i] : stops[i]]`, if in any."""

    keys: NDArray[np.int64]
    firsts: NDArray[np.int64]
    stops: NDArray[np.int64]


@kernel
def find_postings(index: Index, keys: Keys, count: int, matches: Matches) -> int:
    """Look up the informative ones of `count` keys. Returns how many of them passed the filter."""
    buckets, postings, fingerprint_bits, tail_bits, _ = index
    hashes = keys.hashes
    for step in range(count + _AHEAD):
        if step < count:
            prefetch(buckets, hashes[step] >> fingerprint_bits)
            prefetch(buckets, (hashes[step] >> fingerprint_bits) + 1)
        if step >= _AHEAD:
            key = np.uint64(step - _AHEAD)
            bucket = np.uint64(hashes[key] >> fingerprint_bits)
            word = buckets[bucket]
            matches.firsts[key], matches.stops[key] = word, buckets[bucket + np.uint64(1)]
            keys.flags[key] = (_filter_bits(hashes[key]) & ~word == 0) & keys.informative[key]
    passed = select(keys.flags, count, matches.keys)

    for match in range(passed):
        key = np.uint64(matches.keys[match])
        matches.firsts[match] = matches.firsts[key] >> FILTER_BITS
        matches.stops[match] = matches.stops[key] >> FILTER_BITS

    for step in range(passed + _AHEAD):
        if step < passed:
            prefetch(postings, matches.firsts[step])
            prefetch(postings, matches.firsts[step] + LANES - 1)
            prefetch(postings, matches.stops[step] - 1)
        if step >= _AHEAD:
            due = np.uint64(step - _AHEAD)
            fingerprint = hashes[np.uint64(matches.keys[due])] & (1 << fingerprint_bits) - 1
            matches.firsts[due], matches.stops[due] = _narrowed(
                postings, matches.firsts[due], matches.stops[due], fingerprint, tail_bits
            )
    return passed


@kernel
def pack_postings(entries: NDArray[np.int64], part: Index, genome_keys: NDArray[np.int64]) -> int:
    """Turn sorted `hash << GENOME_BITS | genome` into postings, and count them.

    `part` covers the entries' range of hashes. Its zeroed buckets get sizes in place of starts.
    """
    count = posting = 0
    last_entry = last_owner = -1
    for entry in entries:
        hashed, genome = entry >> GENOME_BITS, entry & (1 << GENOME_BITS) - 1
        group, member = divmod(genome, part.group_size)
        owner = entry - member
        is_new = owner != last_owner
        fingerprint = hashed & (1 << part.fingerprint_bits) - 1
        posting = fingerprint << part.tail_bits | group << part.group_size if is_new else posting
        posting |= 1 << member
        count += is_new
        part.postings[count - 1] = posting
        bucket = hashed >> part.fingerprint_bits & part.buckets.size - 1
        part.buckets[bucket] = part.buckets[bucket] + (is_new << FILTER_BITS) | _filter_bits(hashed)
        genome_keys[genome] += entry != last_entry
        last_entry, last_owner = entry, owner
    return count


@inline_kernel
def group_and_members(index: Index, posting: int) -> tuple[int, int]:
    tail = posting & (1 << index.tail_bits) - 1
    return tail >> index.group_size, tail & (1 << index.group_size) - 1


@inline_kernel
def _narrowed(
    postings: NDArray[np.uint32], start: int, end: int, fingerprint: int, tail_bits: int
) -> tuple[int, int]:
    """The run of a bucket's postings that have this fingerprint, found a vector at a time."""
    lowest = np.uint32(fingerprint << tail_bits)
    highest = np.uint32((fingerprint + 1 << tail_bits) - 1)
    first = stop = start
    while start < end:
        inside = np.uint64((1 << min(end - start, LANES)) - 1)
        first += count_ones(lanes_below(postings, start, lowest) & inside)
        stop += count_ones(lanes_below(postings, start, highest) & inside)
        start += LANES
    return first, stop


@inline_kernel
def _filter_bits(hashed: int) -> int:
    return 1 << ((hashed & 255) * FILTER_BITS >> 8) | 1 << ((hashed >> 8 & 255) * FILTER_BITS >> 8)

"""The three layouts of a model's counts. All are exact, so the layout never changes a result."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.intrinsics import prefetch, trailing_zeros
from seqbits_profile.kernels.borrowing import inline_kernel, kernel
from seqbits_profile.kernels.keys import CELL_BITS, Keys, i64, mirrored
from seqbits_profile.kernels.vectors import bucket_size, search_bucket

WIDE = 0
"""A 32-bit counter for every key."""
NARROW = 1
"""A small counter for every key, in a byte."""
HASHED = 2
"""A small counter for each key that occurs, beside a tag that tells it from its neighbours."""

FULL = 127
"""A small counter stops here. The rest of its count is in a hash table of the excess."""

LOOKAHEAD = 96
"""How many bases early a counter is asked for, so that many cache misses overlap."""

MIN_BUCKETS = 1 << 16
"""Keys with one tag then have homes at least 64 buckets apart, far more than any search covers."""

u32, u64 = np.uint32, np.uint64

_NUMBER_BITS = 30  # Of a cell, at the highest order.
_TAG_BITS = 20
_TAGGED_KEY_BITS = 1 + _TAG_BITS + CELL_BITS  # The first bit says that the entry is taken.
_WHOLE_KEY_BITS = 1 + _NUMBER_BITS + CELL_BITS
_MAX_EXCESS = (1 << (64 - _WHOLE_KEY_BITS)) - 1
_GOLDEN_RATIO = 0x278DDE6D  # Odd, so that multiplying by it permutes the cells' numbers.


class Table(NamedTuple):
    """One model's counts. `words` and `narrow` are the same memory, which the layout interprets."""

    layout: int
    words: NDArray[np.uint32]
    narrow: NDArray[np.uint8]
    excess: NDArray[np.uint64]


class Counts(NamedTuple):
    """For each base of a block, what a model had counted before it."""

    seen: NDArray[np.uint32]
    """This base after this context."""
    total: NDArray[np.uint32]
    """Any base after this context."""


@kernel
def count(table: Table, found: Keys, size: int, change: int, counts: Counts) -> None:
    """Read each base's counts, then add `change` to its counter."""
    # With the layout a constant, each call compiles to a loop for that layout alone.
    if table.layout == WIDE:
        _count(Table(WIDE, *table[1:]), found, size, change, counts)
    elif table.layout == NARROW:
        _count(Table(NARROW, *table[1:]), found, size, change, counts)
    else:
        _count(Table(HASHED, *table[1:]), found, size, change, counts)


@inline_kernel
def _count(table: Table, found: Keys, size: int, change: int, counts: Counts) -> None:
    keys, strides, palindromic = found
    for at in range(min(LOOKAHEAD, size)):
        anticipate(table, keys[at])
    for at in range(size):
        anticipate(table, keys[at + LOOKAHEAD])
        stride = i64(strides[at])
        counts.seen[at], counts.total[at] = tally(table, keys[at], stride, change)
        if palindromic[at]:
            tally(table, mirrored(keys[at]), stride, change)


@inline_kernel
def anticipate(table: Table, key: int) -> None:
    """Start loading the counts of a key."""
    if table.layout == WIDE:
        prefetch(table.words, key)
    elif table.layout == NARROW:
        prefetch(table.narrow, key)
    else:
        prefetch(table.words, _home(table.words, key))


@inline_kernel
def tally(table: Table, key: int, stride: int, change: int) -> tuple[int, int]:
    """The counts of a key and of its context, after which `change` is added to the key's."""
    if table.layout == WIDE:
        seen, total = _look_up(table.words, key, stride)
        table.words[u64(key)] = seen + change
    elif table.layout == NARROW:
        seen, total = _look_up(table.narrow, key, stride)
        seen, total = _with_excess(table.excess, key, stride, change, seen, total)
        table.narrow[u64(key)] = min(seen + change, FULL)
    else:
        tagged = _shortened(_scattered(key) << CELL_BITS | key & 15, _TAGGED_KEY_BITS)
        home = _home(table.words, key)
        slot, seen, total = _search(table.words, home, tagged, _TAGGED_KEY_BITS, stride)
        seen, total = _with_excess(table.excess, key, stride, change, seen, total)
        if change:
            table.words[u64(slot)] = min(seen + change, FULL) << _TAGGED_KEY_BITS | tagged
    return seen, total


@inline_kernel
def _look_up(counters: NDArray[np.unsignedinteger], key: int, stride: int) -> tuple[int, int]:
    seen = i64(counters[u64(key)])
    one, two = counters[u64(key ^ stride)], counters[u64(key ^ 2 * stride)]
    return seen, seen + i64(one + two + counters[u64(key ^ 3 * stride)])


@inline_kernel
def _with_excess(
    excess: NDArray[np.uint64], key: int, stride: int, change: int, seen: int, total: int
) -> tuple[int, int]:
    """Complete the counts that small counters gave, and pass a full counter's change on."""
    if total < FULL:
        return seen, total
    whole = _shortened(key, _WHOLE_KEY_BITS)
    slot, more, more_total = _search(excess, _home(excess, key), whole, _WHOLE_KEY_BITS, stride)
    if seen == FULL and more + change >= 0:
        excess[u64(slot)] = min(more + change, _MAX_EXCESS) << _WHOLE_KEY_BITS | whole
    return seen + more, total + more_total


@inline_kernel
def _search(
    entries: NDArray[np.unsignedinteger], home: int, key: int, key_bits: int, stride: int
) -> tuple[int, int, int]:
    """Where a key is or would go, its count, and its context's.

    A cell's keys share a home bucket and spill into the next ones. Entries are never freed, so
    the first bucket with room ends the search.
    """
    first, slot, total = home, -1, 0
    while True:
        in_context, usable = search_bucket(entries, first, key, key_bits, 3 * stride)
        total += in_context
        if (slot < 0) & (usable != 0):
            slot = first + trailing_zeros(usable)
        first += bucket_size(entries)
        if entries[u64(first - 1)] == 0:
            return slot, i64(entries[u64(slot)] >> u64(key_bits)), total
        first = first if first < entries.size else 0


@inline_kernel
def _home(entries: NDArray[np.unsignedinteger], key: int) -> int:
    return _scattered(key) * entries.size >> _NUMBER_BITS & -i64(bucket_size(entries))


@inline_kernel
def _scattered(key: int) -> int:
    return (key >> CELL_BITS) * _GOLDEN_RATIO & (1 << _NUMBER_BITS) - 1


@inline_kernel
def _shortened(key: int, bits: int) -> int:
    """The key's low bits, below a bit that says that the entry is taken."""
    taken = 1 << (bits - 1)
    return taken | key & (taken - 1)

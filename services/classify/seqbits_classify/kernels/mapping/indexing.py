"""Building the seed table: collect the seeds, sort them, and deal them into buckets.

A seed and its place are sorted as one 64-bit key. Past a billion bases they no longer fit, and the
table is built in parts, each for one value of the hash's top bits. That bounds the memory too.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.mapping.seeds import (
    HASH_BITS,
    SAMPLING,
    SPAN,
    SPARE_POSITIONS,
    is_simple,
    masked_strands,
    sample_seeds,
    seed_key,
)
from seqbits_classify.kernels.mapping.table import ENTRY_BITS, LINE, LINK, SLOTS, SeedTable, locate
from seqbits_common.jit.arrays import aligned_zeros
from seqbits_common.jit.compiler import borrowing_kernel, inline_kernel
from seqbits_common.jit.intrinsics import i64
from seqbits_common.placement.packed import Packed, word_at
from seqbits_common.placement.references import ReferenceLayout, reference_at

_ENTRIES_PER_BUCKET = 9.6
"""A bucket has this many entries on average. Fewer would overflow less, but take more memory."""
_STRETCH = 4096  # Seeds are sampled from this many bases at a time.
_SLICE = 1 << 24  # Cancelling is checked after this many bases.
_BUCKETS_AT_ONCE = 1 << 15

Cells = NDArray[np.uint16]
SeedKeys = NDArray[np.uint64]


class _Part(NamedTuple):
    number: int
    hash_bits: int
    """How many of the hash's low bits a key holds, above its target."""
    target_bits: int


class Indexer:
    """Builds a table with each seed's first `copies` places in each group of references.

    Neither a repeat with thousands of copies nor a thousand strains of one species then give a
    query more hits than a few copies or one strain do.
    """

    def __init__(
        self, packed: Packed, layout: ReferenceLayout, groups: NDArray[np.int32], copies: int = 1
    ) -> None:
        self._packed, self._layout, self._groups, self._copies = packed, layout, groups, copies
        self.place_bits = place_bits(layout)
        self.shared_seeds = np.zeros(groups.size, np.int64)
        """For each reference, how many of its seeds an earlier one of its group has."""

    def table(self) -> SeedTable:
        """The whole table, in memory."""
        lines, overflow = zip(*self.pieces(), strict=True)
        aligned = aligned_zeros(sum(piece.size for piece in lines), np.uint16)
        cells = np.concatenate(lines, out=aligned), np.concatenate(overflow)
        for array in cells:
            array.flags.writeable = False  # As a mapped file is, so that kernels compile once.
        return SeedTable(*cells, self.place_bits)

    def pieces(self, check: Callable[[], None] = lambda: None) -> Iterator[tuple[Cells, Cells]]:
        """The table's lines and its overflow, a piece at a time. `check` is called often."""
        parts = _parts(self._layout)
        yield np.empty(0, np.uint16), np.zeros(3, np.uint16)  # A link of 0 means none.
        links, buckets, bucket = 1, 0, 0
        waiting = np.empty((2, 0), np.int64)
        for part in parts:
            keys = self._sorted_keys(part, check)
            if not buckets:
                # Enough buckets also leave few enough bits of the hash to fit in an entry.
                fewest = 1 << self.place_bits - (ENTRY_BITS - HASH_BITS)
                buckets = max(int(keys.size * len(parts) / _ENTRIES_PER_BUCKET), fewest)
            step = int(_BUCKETS_AT_ONCE * _ENTRIES_PER_BUCKET)
            for start in range(0, max(keys.size, 1), step):
                check()
                fresh = np.empty((2, keys[start : start + step].size), np.int64)
                _make_entries(keys[start : start + step], part, buckets, self.place_bits, fresh)
                waiting = np.concatenate([waiting, fresh], axis=1)
                # The last bucket may go on in the next piece.
                is_last = part is parts[-1] and start + step >= keys.size
                stop = buckets if is_last else int(waiting[0].max(initial=bucket))
                ready = np.searchsorted(waiting[0], stop)
                lines, overflow = _dealt(waiting[:, :ready], bucket, stop, links)
                yield lines, overflow
                waiting, bucket, links = waiting[:, ready:], stop, links + overflow.size // 3

    def _sorted_keys(self, part: _Part, check: Callable[[], None]) -> SeedKeys:
        starts, stops, _ = self._layout
        keys = np.empty(_usual_keys(self._layout), np.uint64)
        positions, count = np.empty(_STRETCH + SPARE_POSITIONS, np.int64), 0
        for start, stop in zip(starts.tolist(), stops.tolist(), strict=False):
            while start < stop:
                check()
                if count + _STRETCH >= keys.size:
                    keys.resize(keys.size * 3 // 2, refcheck=False)
                start, count = _collect(self._packed, start, stop, part, positions, keys, count)
        keys = keys[:count]
        keys.sort()
        kept = _thin(keys, part, self._layout, self._groups, self._copies, self.shared_seeds)
        return keys[:kept]


def place_bits(layout: ReferenceLayout) -> int:
    return max(int(layout.starts[-1]).bit_length() + 2, ENTRY_BITS - HASH_BITS)


def indexing_memory(layout: ReferenceLayout) -> int:
    return 8 * _usual_keys(layout) + 40 * LINE * _BUCKETS_AT_ONCE


def _parts(layout: ReferenceLayout) -> list[_Part]:
    target_bits = place_bits(layout) - 1
    hash_bits = min(HASH_BITS, 64 - target_bits)
    return [_Part(number, hash_bits, target_bits) for number in range(1 << HASH_BITS - hash_bits)]


def _usual_keys(layout: ReferenceLayout) -> int:
    return int(1.05 * layout.starts[-1]) // (SAMPLING * len(_parts(layout))) + 4 * _STRETCH


def _dealt(entries: NDArray[np.int64], first: int, stop: int, links: int) -> tuple[Cells, Cells]:
    lines = np.full((stop - first, LINE), 0xFFFF, np.uint16)
    lines[:, LINK:] = 0
    overflow = np.empty(3 * entries.shape[1], np.uint16)
    spilled = _deal(entries[0] - first, entries[1].copy(), links, lines, overflow)
    return lines.ravel(), overflow[: 3 * spilled]


@borrowing_kernel
def _collect(
    packed: Packed,
    start: int,
    stop: int,
    part: _Part,
    positions: NDArray[np.int64],
    keys: SeedKeys,
    count: int,
) -> tuple[int, int]:
    """Append keys for one slice of bases, or until `keys` is full. Returns where to resume."""
    pause = min(start + _SLICE, stop)
    while start < pause and count + _STRETCH < keys.size:
        seeds = sample_seeds(packed, start, min(start + _STRETCH + SPAN - 1, stop), positions, 0)
        for position in positions[:seeds]:
            word = word_at(packed, position)
            key = seed_key(word)
            if key >> 1 + part.hash_bits == part.number:
                forward, reverse = masked_strands(word)
                keys[count] = (key >> 1) << part.target_bits | position << 1 | key & 1
                # A palindrome has no strand, and a simple repeat is no evidence of kinship.
                count += (forward != reverse) & (not is_simple(word))
        start += _STRETCH
    return start, count


@inline_kernel
def _split(key: int, part: _Part) -> tuple[int, int]:
    """A key's whole hash, and its target."""
    low = i64(key) >> part.target_bits & (1 << part.hash_bits) - 1
    return part.number << part.hash_bits | low, i64(key) & (1 << part.target_bits) - 1


@borrowing_kernel
def _thin(
    keys: SeedKeys,
    part: _Part,
    layout: ReferenceLayout,
    groups: NDArray[np.int32],
    copies: int,
    shared_seeds: NDArray[np.int64],
) -> int:
    """Drop a seed's places beyond `copies` in each group. Returns how many keys are kept."""
    kept = held = first_target = i64(0)
    last_hash = i64(-1)
    for key in keys:
        hashed, target = _split(key, part)
        held += 1
        if hashed != last_hash:
            last_hash, first_target, held = hashed, target, 1
        else:
            first, this = reference_at(layout, first_target >> 1), reference_at(layout, target >> 1)
            if groups[first] == groups[this]:
                shared_seeds[this] += first != this
            else:
                first_target, held = target, 1
        keys[kept] = key
        kept += held <= copies
    return kept


@borrowing_kernel
def _make_entries(
    keys: SeedKeys, part: _Part, buckets: int, place_bits: int, entries: NDArray[np.int64]
) -> None:
    """Fill `entries` [2, keys] with each key's bucket and its entry in the table."""
    for place in range(keys.size):
        hashed, target = _split(keys[place], part)
        entries[0, place], rest = locate(hashed, buckets, place_bits)
        entries[1, place] = rest << place_bits | target << 1


@borrowing_kernel
def _deal(
    buckets: NDArray[np.int64], entries: NDArray[np.int64], links: int, lines: Cells, spill: Cells
) -> int:
    """Write the entries to their buckets' lines. Returns how many went to `spill` instead."""
    slot = spilled = i64(0)
    for place in range(entries.size):
        bucket = buckets[place]
        is_last = place + 1 == entries.size or buckets[place + 1] != bucket
        entry = entries[place] | is_last
        if slot < SLOTS:
            lines[bucket, slot] = entry >> 32
            lines[bucket, SLOTS + 2 * slot] = entry
            lines[bucket, SLOTS + 2 * slot + 1] = entry >> 16
        else:
            if slot == SLOTS:
                lines[bucket, LINK] = links + spilled
                lines[bucket, LINK + 1] = links + spilled >> 16
            for cell in range(3):
                spill[3 * spilled + cell] = entry >> 16 * cell
            spilled += 1
        slot = 0 if is_last else slot + 1
    return spilled

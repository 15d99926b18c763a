"""Gives each base to its best copy, and cuts regions into stretches that have one best copy."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.compiler import inline_kernel, kernel
from seqbits_common.jit.intrinsics import count_ones
from seqbits_common.placement.packed import WORD, Packed, first_bases
from seqbits_profile.kernels.repeats.chains import block_at, shift_at
from seqbits_profile.kernels.repeats.copies import CopyAlignments
from seqbits_profile.kernels.repeats.extension import Blocks
from seqbits_profile.kernels.repeats.information import Intervals, Units, Window, base_costs
from seqbits_profile.kernels.repeats.settings import COPY
from seqbits_profile.kernels.repeats.strands import mismatches, unknown_bases

STRETCH = np.dtype(
    [
        ("start", np.int64),
        ("end", np.int64),
        ("aligned_start", np.int64),  # The part of it that its best copy covers.
        ("aligned_end", np.int64),
        ("copy_start", np.int64),  # Negative on the reverse strand.
        ("copy_end", np.int64),
        ("target_run", np.int64),
        ("matches", np.int64),
        ("aligned", np.int64),  # Pairs of known bases.
        ("unknown", np.int64),  # Pairs with an unknown base, which neither match nor differ.
        ("copies", np.int64),  # The median over its bases, counting itself.
    ]
)
Stretches = NDArray[np.void]

NO_COPY = -1
MAX_LINKS = 6  # A stretch is linked to at most this many further copies.


u64 = np.uint64


class Tiling(NamedTuple):
    """The copies of a window."""

    target: Packed
    target_unknown: Packed
    chains: CopyAlignments
    """The chains, from the one that saves least to the one that saves most."""
    blocks: Blocks
    best: NDArray[np.int32]
    """For each base its best chain, or `NO_COPY`."""
    depth: NDArray[np.uint8]
    """For each base, how many chains cover it."""


@kernel
def tile(window: Window, copies: Tiling, is_counted: NDArray[np.bool_]) -> None:
    """Fill `copies.best`, and `copies.depth` from the chains that are counted."""
    copies.best[:], copies.depth[:] = NO_COPY, 0
    for number, chain in enumerate(copies.chains):
        start, end = chain["start"] - window.start, chain["end"] - window.start
        best, depth = copies.best[start:end], copies.depth[start:end]
        counts = is_counted[number]
        for at in range(end - start):
            best[at], depth[at] = number, min(depth[at], 254) + counts


@kernel
def predict(window: Window, copies: Tiling, values: Units) -> None:
    """For each base that is aligned to its best copy, write its information given that copy."""
    position = window.start
    while position < window.end:
        number = copies.best[position - window.start]
        stop = _end_of_tile(window, copies.best, position)
        if number != NO_COPY:
            chain = copies.chains[number]
            match, mismatch = base_costs(chain["matches"], chain["aligned"])
            for block in _blocks_within(chain, copies.blocks, position, stop):
                end = min(block["end"], stop)
                for first in range(max(block["start"], position), end, WORD):
                    differing = mismatches(window.packed, copies.target, first, block["shift"])
                    for at in range(min(WORD, end - first)):
                        differs = differing >> 2 * at & 1
                        values[u64(first + at - window.start)] = mismatch if differs else match
        position = stop


@kernel
def cut(
    window: Window, copies: Tiling, classes: NDArray[np.bool_], regions: Intervals, found: Stretches
) -> int:
    """Cut each region where its best copy or its class changes. Counts the stretches."""
    count = 0
    for region in range(len(regions)):
        start, end = regions[region, 0], regions[region, 1]
        position, leader, leader_class, longest = start, NO_COPY, False, 0
        while position < end:
            at = stop = position - window.start
            number, own_class = copies.best[at], classes[at]
            while stop < end - window.start and (copies.best[stop], classes[stop]) == (
                number,
                own_class,
            ):
                stop += 1
            if number != NO_COPY:
                is_new = (number, own_class) != (leader, leader_class)
                if is_new and min(longest, stop - at) >= COPY.min_stretch:
                    _describe(window, copies, leader, start, position, found[count])
                    count, start, longest = count + 1, position, 0
                if stop - at > longest:
                    leader, leader_class, longest = number, own_class, stop - at
            position += stop - at
        if leader != NO_COPY:
            _describe(window, copies, leader, start, end, found[count])
            count += 1
    return count


@kernel
def link(copies: Tiling, stretches: Stretches, links: NDArray[np.int64]) -> int:
    """List a few other copies of each stretch, as rows of: its number, a start and an end."""
    starts, ends = stretches["start"].copy(), stretches["end"].copy()
    linked, count = np.zeros(len(stretches), np.int64), 0
    # In the order of their blocks, which is not that of their quality. The best copies alone
    # would split a family into its subfamilies.
    for number in np.argsort(copies.chains["first"]):
        chain = copies.chains[number]
        for at in range(np.searchsorted(ends, chain["start"], "right"), len(stretches)):
            start, end = max(starts[at], chain["start"]), min(ends[at], chain["end"])
            if start >= end:
                break
            if linked[at] < MAX_LINKS and 3 * (end - start) >= 2 * (ends[at] - starts[at]):
                links[count, 0] = at
                links[count, 1] = start + shift_at(chain, copies.blocks, start)
                links[count, 2] = end + shift_at(chain, copies.blocks, end - 1)
                linked[at], count = linked[at] + 1, count + 1
    return count


@kernel
def _describe(
    window: Window, copies: Tiling, number: int, start: int, end: int, stretch: np.void
) -> None:
    stretch["start"], stretch["end"] = start, end
    stretch["matches"] = stretch["aligned"] = stretch["unknown"] = 0
    chain = copies.chains[number]
    stretch["target_run"] = chain["target_run"]
    stretch["copies"] = 1 + max(_median(copies.depth[start - window.start : end - window.start]), 1)
    for block in _blocks_within(chain, copies.blocks, start, end):
        first, stop, shift = max(block["start"], start), min(block["end"], end), block["shift"]
        if first < stop:
            if not stretch["aligned"] + stretch["unknown"]:
                stretch["aligned_start"], stretch["copy_start"] = first, first + shift
            stretch["aligned_end"], stretch["copy_end"] = stop, stop + shift
            for at in range(first, stop, WORD):
                inside = first_bases(stop - at)
                unknown = unknown_bases(window.unknown, at)
                unknown |= unknown_bases(copies.target_unknown, at + shift)
                known = inside & ~unknown
                differing = mismatches(window.packed, copies.target, at, shift)
                stretch["matches"] += count_ones(known & ~differing)
                stretch["aligned"] += count_ones(known)
                stretch["unknown"] += count_ones(inside & unknown)


@kernel
def _median(values: NDArray[np.uint8]) -> int:
    counts = np.zeros(256, np.int64)
    for value in values:
        counts[value] += 1
    median, below = 0, counts[0]
    while 2 * below <= len(values):
        median += 1
        below += counts[median]
    return median


@inline_kernel
def _blocks_within(chain: np.void, blocks: Blocks, start: int, end: int) -> Blocks:
    return blocks[block_at(chain, blocks, start) : block_at(chain, blocks, end - 1) + 1]


@inline_kernel
def _end_of_tile(window: Window, best: NDArray[np.int32], position: int) -> int:
    at = position - window.start
    stop = at + 1
    while stop < len(best) and best[u64(stop)] == best[u64(at)]:
        stop += 1
    return window.start + stop

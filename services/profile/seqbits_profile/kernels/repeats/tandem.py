"""Tandem arrays, which are copies at a short distance, and stretches of low complexity."""

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.compiler import borrowing_kernel, inline_kernel, kernel
from seqbits_common.jit.intrinsics import count_ones, i64, rarely
from seqbits_common.placement.packed import EACH_BASE, WORD, Packed, differences
from seqbits_profile.kernels.repeats.extension import Blocks, Limits, extend
from seqbits_profile.kernels.repeats.information import UNIT, Window, indel_cost, saving
from seqbits_profile.kernels.repeats.strands import base_at, count_matches, forward_word

ARRAY = np.dtype(
    [(field, np.int64) for field in ("start", "end", "period", "saved", "matches", "aligned")]
)
"""A period of 0 stands for low complexity."""
Arrays = NDArray[np.void]

MAX_PERIOD = 2000

# A period is suggested by a long word that recurs within `MAX_PERIOD`, or a short one nearby.
_LONG_WORD, _SHORT_WORD, _SHORT_REACH = 7, 4, 48
SEEN_WORDS = 4**_SHORT_WORD + 4**_LONG_WORD
_MOST_MISMATCHES = 10  # Of the 28 bases around the word.
_GENE_SIZED = 500  # Two copies of a longer unit are a duplication, and may well be genes.
_MAX_VOTERS = 64
# A low-complexity stretch has 94% of its bases from two letters.
_COMMON_COST, _RARE_COST = round(1.09 * UNIT), round(5.06 * UNIT)
_LOW_COMPLEXITY_DROP = 16 * UNIT

u64 = np.uint64


@borrowing_kernel
def find_arrays(
    window: Window,
    least: int,
    last_seen: NDArray[np.int64],
    followed: NDArray[np.int64],
    blocks: Blocks,
    found: Arrays,
) -> int:
    """List the arrays that save over `least`, and count them. They may overlap.

    `last_seen` has an entry for each short and each long word, and `followed` for each period.
    """
    packed, count = window.packed, i64(0)
    short_seen, long_seen = last_seen[: 4**_SHORT_WORD], last_seen[4**_SHORT_WORD :]
    for run in range(len(window.runs)):
        start, end = window.runs[run, 0], window.runs[run, 1]
        # Within an array, only a shorter period is worth following.
        covered, covering = start, 0
        for position in range(start, end - _SHORT_WORD):
            word = forward_word(packed, position)
            short, long = u64(word & 4**_SHORT_WORD - 1), u64(word & 4**_LONG_WORD - 1)
            near, far = position - short_seen[short], position - long_seen[long]
            short_seen[short] = long_seen[long] = position
            for period in (near if near <= _SHORT_REACH else 0, far if far <= MAX_PERIOD else 0):
                around = position - WORD // 2 + _SHORT_WORD
                differing = differences(
                    forward_word(packed, around), forward_word(packed, around - period)
                )
                if rarely((count_ones(differing) <= _MOST_MISMATCHES) & (period > 0)) and (
                    position - period >= start
                    and position >= followed[period]
                    and (position >= covered or period < covering)
                    and count < len(found)
                ):
                    limits = Limits(start, end, start, end, -MAX_PERIOD, i64(-1))
                    own = blocks[: extend(packed, packed, position, -period, limits, blocks)]
                    followed[period] = own[-1]["end"]
                    if _is_array(window, own, least, found[count]):
                        covered, covering = own[-1]["end"], period
                        count += 1
    return count


@kernel
def _is_array(window: Window, blocks: Blocks, least: int, array: np.void) -> bool:
    array["saved"], array["matches"], array["aligned"] = saving(window, window.packed, blocks)
    array["start"], array["end"] = blocks[0]["start"] + blocks[0]["shift"], blocks[-1]["end"]
    period = array["period"] = _commonest_period(blocks)
    copies = (array["end"] - array["start"]) / period
    is_tandem = copies >= (1.75 if period <= _GENE_SIZED else 2.75)
    return bool(is_tandem and array["saved"] > least + indel_cost(period) // 2)


@inline_kernel
def _commonest_period(blocks: Blocks) -> int:
    """The period of the most bases, among an even sample of the blocks."""
    sample = blocks[:: len(blocks) // _MAX_VOTERS + 1]
    commonest = most = 0
    for block in sample:
        bases = 0
        for other in sample:
            bases += other["end"] - other["start"] if other["shift"] == block["shift"] else 0
        commonest, most = (-block["shift"], bases) if bases > most else (commonest, most)
    return max(commonest, 1)


@kernel
def find_low_complexity(window: Window, least: int, found: Arrays) -> int:
    """List the stretches where a model of two letters saves over `least`, and count them."""
    count = 0
    for run in range(len(window.runs)):
        start, end = window.runs[run, 0], window.runs[run, 1]
        position = start
        while position + WORD <= end:
            word = forward_word(window.packed, position)
            # Each of a base's two bits, and their sum, parts the letters into two pairs.
            for bits in (1, 2, 3):
                odd = count_ones(_parities(word, bits))
                if rarely(min(odd, WORD - odd) <= 3):
                    middle, side = position + WORD // 2, i64(odd > 3)
                    left, before = _walk(window, middle - 1, start - 1, bits, side)
                    right, after = _walk(window, middle, end, bits, side)
                    position = max(position, middle + after - WORD // 2)
                    if left + right > least:
                        new = found[count]
                        new["start"], new["end"], new["saved"] = (
                            middle - before,
                            middle + after,
                            left + right,
                        )
                        new["period"] = new["matches"] = new["aligned"] = 0
                        count, start = count + 1, middle + after
                        position = max(position, start)
                    break
            position += WORD // 4
    return count


@inline_kernel
def _parities(word: int, bits: int) -> int:
    return ((word if bits & 1 else 0) ^ (word >> 1 if bits & 2 else 0)) & EACH_BASE


@kernel
def _walk(window: Window, start: int, limit: int, bits: int, side: int) -> tuple[int, int]:
    """The most that a pair of letters saves from `start` towards `limit`, and in how far."""
    saved = best = length = 0
    for steps, position in enumerate(range(start, limit, 1 if limit >= start else -1)):
        is_common = _parities(base_at(window.packed, position), bits) == side
        saved += window.background[position - window.start]
        saved -= _COMMON_COST if is_common else _RARE_COST
        if saved > best:
            best, length = saved, steps + 1
        elif saved < best - _LOW_COMPLEXITY_DROP:
            break
    return best, length


@kernel
def settle(arrays: Arrays, start: int, taken: NDArray[np.bool_]) -> None:
    """Trim each array to its longest part that no earlier one has. A small remnant is emptied."""
    for array in arrays:
        own = taken[array["start"] - start : array["end"] - start]
        first = longest = length = 0
        for at in range(len(own)):
            length = 0 if own[at] else length + 1
            first, longest = (at + 1 - length, length) if length > longest else (first, longest)
        if longest < len(own) and longest < max(2 * array["period"], WORD):
            longest = 0
        own[first : first + longest] = True
        array["start"] += first
        array["end"] = array["start"] + longest


@kernel
def find_units(packed: Packed, arrays: Arrays, units: NDArray[np.uint8]) -> None:
    """Write each array's consensus unit, one after another, as codes.

    Where the consensus is itself a repeat, the array's period becomes that shorter one.
    """
    votes, written = np.empty((MAX_PERIOD, 4), np.int64), 0
    for array in arrays:
        start, end, period = array["start"], array["end"], array["period"]
        if not period:
            continue
        copies = range(
            start, end - period + 1, period * ((end - start) // period // _MAX_VOTERS + 1)
        )
        # The copy that the next ones most resemble is the template, and those like it vote.
        template, most = start, -1
        for first in copies:
            stop = min(first + max(period, WORD), end - period)
            matches = count_matches(packed, packed, first, max(stop, first), period)
            template, most = (first, matches) if matches > most else (template, most)
        votes[:period] = 0
        for at in range(period):
            votes[at, base_at(packed, template + at)] = 1
        for first in copies:
            if (
                4 * count_matches(packed, packed, first, first + period, template - first)
                >= 3 * period
            ):
                for at in range(period):
                    votes[at, base_at(packed, first + at)] += 2
        for at in range(period):
            units[written + at] = votes[at].argmax()
        array["period"] = _shortest_period(units[written : written + period])
        written += array["period"]


@kernel
def _shortest_period(unit: NDArray[np.uint8]) -> int:
    for period in range(1, len(unit)):
        at = period
        while at < len(unit) and unit[at] == unit[at - period]:
            at += 1
        if at == len(unit) and at % period == 0:
            return period
    return len(unit)

"""Follows a copy outwards from a seed, through substitutions and short indels.

An alignment is a list of gap-free blocks. A block is compared a word at a time, so the cost
depends on its mismatches and not on its length.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.compiler import inline_kernel, kernel
from seqbits_common.jit.intrinsics import count_ones, i64, trailing_zeros
from seqbits_common.placement.packed import WORD, Packed, differences, first_bases
from seqbits_profile.kernels.repeats.settings import COPY
from seqbits_profile.kernels.repeats.strands import mismatches, word_from

BLOCK = np.dtype([("start", np.int64), ("end", np.int64), ("shift", np.int64)])
"""The query's base at p, from `start` to `end`, faces the target's at p + `shift`."""
Blocks = NDArray[np.void]


class Limits(NamedTuple):
    """Where an alignment may lie: a range of the query, one of the target, and one of shifts."""

    start: int
    end: int
    target_start: int
    target_end: int
    least_shift: int
    most_shift: int


@kernel
def extend(
    query: Packed, target: Packed, anchor: int, shift: int, limits: Limits, blocks: Blocks
) -> int:
    """Write the blocks of the alignment through `anchor`, from left to right, and count them."""
    start, end, target_start, target_end, least, most = limits
    # Leftwards is rightwards on the other strand.
    mirrored = Limits(-end, -start, -target_end, -target_start, -most, -least)
    left = _extend_right(query, target, -anchor, -shift, mirrored, blocks[: len(blocks) // 2])
    for at in range((left + 1) // 2):
        one, other = blocks[at], blocks[left - 1 - at]
        was = -one["end"], -one["start"], -one["shift"]
        _set(one, -other["end"], -other["start"], -other["shift"])
        _set(other, *was)
    first = blocks[left - 1]["start"]
    right = _extend_right(query, target, anchor, shift, limits, blocks[left - 1 :])
    blocks[left - 1]["start"] = first
    return left - 1 + right


@kernel
def _extend_right(
    query: Packed, target: Packed, start: int, shift: int, limits: Limits, blocks: Blocks
) -> int:
    score, best, kept = 0, -1, 0
    for count in range(len(blocks)):
        limit = min(limits.end, limits.target_end - shift)
        gain, end = _gap_free(query, target, start, limit, shift)
        _set(blocks[count], start, end, shift)
        score += gain
        if score > best:
            best, kept = score, count + 1
        elif score < best - COPY.drop // 2:
            break
        indel = _likeliest_indel(query, target, end, shift, limits)
        if not indel:
            break
        start, shift = end + max(-indel, 0), shift + indel
        score -= COPY.gap_open + COPY.gap_base * abs(indel)
    return kept


@inline_kernel
def _gap_free(query: Packed, target: Packed, start: int, limit: int, shift: int) -> tuple[int, int]:
    """The best score of a block from `start`, and its end."""
    score, best, end, scored = 0, 0, start, start
    for first in range(start, limit, WORD):
        differing = mismatches(query, target, first, shift) & first_bases(limit - first)
        while differing:
            at = first + (trailing_zeros(differing) >> 1)
            score += COPY.match * (at - scored)
            best, end = (score, at) if score > best else (best, end)
            score, scored = score - COPY.mismatch, at + 1
            differing &= differing - 1
        if score + COPY.match * (first + WORD - scored) < best - COPY.drop:
            return best, end
    score += COPY.match * (limit - scored)
    return (score, limit) if score > best else (best, end)


@inline_kernel
def _likeliest_indel(query: Packed, target: Packed, at: int, shift: int, limits: Limits) -> int:
    """The change of shift after which the next word or half word scores best; 0 if none pays."""
    room = min(limits.end - at, limits.target_end - at - shift)
    own, other = word_from(query, at), word_from(target, at + shift)
    likeliest, best = i64(0), i64(0)
    for size in range(1, min(COPY.max_indel + 1, room)):
        cost = COPY.gap_open + COPY.gap_base * size
        deleted = _promise(differences(own, word_from(target, at + shift + size))) - cost
        inserted = _promise(differences(word_from(query, at + size), other)) - cost
        if deleted > best and shift + size <= limits.most_shift:
            likeliest, best = size, deleted
        if inserted > best and shift - size >= limits.least_shift:
            likeliest, best = -size, inserted
    return likeliest


@inline_kernel
def _promise(differing: int) -> int:
    loss = COPY.match + COPY.mismatch
    half = COPY.match * WORD // 2 - loss * count_ones(differing & first_bases(WORD // 2))
    return i64(max(half, COPY.match * WORD - loss * count_ones(differing)))


@inline_kernel
def _set(block: np.void, start: int, end: int, shift: int) -> None:
    block["start"], block["end"], block["shift"] = start, end, shift

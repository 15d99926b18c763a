"""Extending a hit through substitutions and short indels.

The alignment is greedy, and compares a word at a time. After each run of matching bases it goes to
the nearest run of five, on its own diagonal or a neighbouring one. It takes a few nanoseconds a
base even for noisy reads, and gives the gapless blocks in which substitutions can be counted.
"""

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.compiler import inline_kernel, kernel
from seqbits_common.jit.intrinsics import count_ones, i64, trailing_zeros
from seqbits_common.placement.packed import (
    EACH_BASE,
    WORD,
    Packed,
    differences,
    first_bases,
    reversed_word,
    word_at,
)

RUN = 5
"""A block starts and ends with this many matching bases."""
MISMATCH_COST = 3
"""A mismatch scores this much less than a match, which scores 1."""
MARGIN = 2 * WORD
"""The bases that must exist beyond the query's ends, since whole words are read. An alignment
stops this far from the ends of the reference's array."""

SITES = WORD - 4  # The bases of a word that have two neighbours on each side within it.

_MAX_INDEL = 9  # The longest indel that is crossed, in bases.
_SHIFT_COST = 2  # In choosing the next run, a base of indel costs as much as this many skipped.
_MAX_DROP = 24  # An extension stops when it scores this much less than its best.

QUERY, TARGET, LENGTH = range(3)
"""The columns of an array of gapless blocks: the start in each sequence, and the length."""


@inline_kernel
def _ahead(packed: Packed, origin: int, distance: int, direction: int) -> int:
    """The word that starts `distance` bases from `origin`, read away from it."""
    if direction > 0:
        return word_at(packed, origin + distance)
    return reversed_word(word_at(packed, origin - distance - WORD))


@inline_kernel
def _first_run(word: int, other: int) -> int:
    """Where the first `RUN` matching bases start, or a number past the word's end."""
    same = differences(word, other) ^ EACH_BASE
    pairs = same & same >> 2
    place: int = trailing_zeros(pairs & pairs >> 4 & same >> 8) >> 1
    return place


@inline_kernel
def _next_run(word: int, other: int) -> tuple[int, int]:
    """How many bases to skip in each of two words to reach the likeliest run."""
    skip = other_skip = cost = _first_run(word, other)
    for shift in range(1, _MAX_INDEL + 1):
        penalty = _SHIFT_COST * shift
        if penalty >= cost:
            break
        # Bases that the shift brings in must not match.
        beyond = EACH_BASE ^ first_bases(WORD - shift)
        inserted = _first_run(word >> 2 * shift | ~other & beyond, other)
        if inserted + penalty < cost:
            skip, other_skip, cost = inserted + shift, inserted, inserted + penalty
        deleted = _first_run(word, other >> 2 * shift | ~word & beyond)
        if deleted + penalty < cost:
            skip, other_skip, cost = deleted, deleted + shift, deleted + penalty
    return skip, other_skip


@kernel
def extend(
    query: Packed,
    origin: int,
    reach: int,
    reference: Packed,
    target: int,
    enough: int,
    blocks: NDArray[np.int64],
    count: int,
) -> tuple[int, int]:
    """Align from `origin` in the query and `target` in the reference, for up to `reach` bases.

    A negative reach goes leftward. The alignment ends at its best score, or once it has `enough`.
    Its blocks are appended to the `count` rows that `blocks` has, away from the origin; there are
    at most `abs(reach) // RUN + 1`. Returns the score and the new count.
    """
    direction, reach = (1, reach) if reach >= 0 else (-1, -reach)
    along = across = block_start = score = best = i64(0)
    best_count, best_length = count, i64(0)
    first_row = count
    blocks[count, QUERY], blocks[count, TARGET] = 0, 0
    room = (4 * reference.size - target if direction > 0 else target) - MARGIN
    while along < reach and across < room and best < enough:
        word = _ahead(query, origin, along, direction)
        other = _ahead(reference, target, across, direction)
        changes = differences(word, other)
        if not changes & 1:
            run = min(trailing_zeros(changes) >> 1, WORD, reach - along)
            along, across, score = along + run, across + run, score + run
            if score > best and along - block_start >= RUN:
                best, best_count, best_length = score, count, along - block_start
            continue
        skip, other_skip = _next_run(word, other)
        if skip > WORD - RUN or along + skip + RUN > reach:
            break
        with_indels = -1 - abs(skip - other_skip) - min(skip, other_skip) // 2
        if skip == other_skip:
            # Two indels that cancel out look like a burst of substitutions.
            gapless = skip - MISMATCH_COST * count_ones(changes & first_bases(skip))
            score += max(gapless, with_indels - 1)
        else:
            score += with_indels
            blocks[count, LENGTH] = along - block_start
            count += 1
            block_start = along + skip
            blocks[count, QUERY], blocks[count, TARGET] = block_start, across + other_skip
        along, across = along + skip, across + other_skip
        if score < best - _MAX_DROP:
            break
    blocks[best_count, LENGTH] = best_length
    for row in range(first_row, best_count + 1):
        back = blocks[row, LENGTH] * (direction < 0)
        blocks[row, QUERY] = origin + direction * blocks[row, QUERY] - back
        blocks[row, TARGET] = target + direction * blocks[row, TARGET] - back
    return best, best_count + 1


@kernel
def align(
    query: Packed,
    start: int,
    anchor: int,
    length: int,
    reference: Packed,
    target: int,
    enough: int,
    blocks: NDArray[np.int64],
) -> tuple[int, int]:
    """Extend a hit both ways. It lies `anchor` bases after `start`, and at `target`.

    Each direction stops once it scores `enough`. Returns the score and the number of blocks.
    """
    origin = start + anchor
    left, turn = extend(query, origin, -anchor, reference, target, enough, blocks, i64(0))
    right, count = extend(query, origin, length - anchor, reference, target, enough, blocks, turn)
    # The two directions' first blocks meet at the hit, and become one.
    blocks[0, LENGTH] += blocks[turn, LENGTH]
    for column in range(3):
        blocks[turn, column] = blocks[count - 1, column]
    return left + right, count - 1


@inline_kernel
def sites_at(
    query: Packed, start: int, reference: Packed, target: int, length: int, is_noisy: bool
) -> tuple[int, int]:
    """Among up to `SITES` bases inside a block, the set that are sites, and those that differ.

    In a noisy read a site must have two matching bases on each side. That leaves out the false
    substitutions between an insertion and a deletion. Whether a base is a site never depends on
    the base itself, so the share of sites that differ is a fair estimate.
    """
    changes = differences(word_at(query, start - 2), word_at(reference, target - 2))
    near = changes | changes >> 2 | changes >> 6 | changes >> 8
    sites = first_bases(min(length, SITES)) & ~(near * is_noisy)
    return sites, changes >> 4 & sites


@inline_kernel
def count_substitutions(
    query: Packed, reference: Packed, blocks: NDArray[np.int64], is_noisy: bool
) -> tuple[int, int]:
    """How many sites the blocks have, and how many of them differ.

    The runs at a block's ends match by definition, so they are not sites.
    """
    sites = substitutions = i64(0)
    for row in range(len(blocks)):
        start, target, stop = blocks[row, QUERY], blocks[row, TARGET], blocks[row, LENGTH] - RUN
        for at in range(RUN, stop, SITES):
            found, changed = sites_at(
                query, start + at, reference, target + at, stop - at, is_noisy
            )
            sites, substitutions = sites + count_ones(found), substitutions + count_ones(changed)
    return sites, substitutions

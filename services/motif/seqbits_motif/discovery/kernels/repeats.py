"""Finding the stretches that are not independent evidence: copies and tandem repeats."""

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.compiler import inline_kernel, kernel
from seqbits_common.jit.encoding import UNKNOWN, Codes

MAX_PERIOD = 6
MIN_TANDEM_LENGTH = 12
MIN_TANDEM_UNITS = 4
OVERLAP_BEYOND_WORD = 4
"""Where two sequences overlap to their very ends, so much more than a word is enough."""

_DROP_OFF = 8
_HASH = np.uint64(0x9E3779B97F4A7C15)
_WORD_BITS = 32


@kernel
def mask_tandem_repeats(codes: Codes, offsets: NDArray[np.int64], masked: Codes) -> None:
    """Mark as unknown each perfect repeat of a short unit."""
    for sequence in range(offsets.size - 1):
        start, end = offsets[sequence], offsets[sequence + 1]
        bases = codes[start:end]
        for period in range(1, MAX_PERIOD + 1):
            needed = max(MIN_TANDEM_LENGTH, MIN_TANDEM_UNITS * period)
            # No repeat fits between two probes, so most bases are never looked at.
            probe = period
            while probe < bases.size:
                first = last = probe
                while last < bases.size and bases[last] == bases[last - period] != UNKNOWN:
                    last += 1
                if last > probe:
                    while (
                        first > period and bases[first - 1] == bases[first - 1 - period] != UNKNOWN
                    ):
                        first -= 1
                    if last - first + period >= needed:
                        masked[start + first - period : start + last] = UNKNOWN
                probe = last + needed - period


@inline_kernel
def _extend(
    codes: Codes, here: int, there: int, step: int, other_step: int, steps: int
) -> tuple[int, int]:
    """The best score of an ungapped alignment onward from two positions, and its length."""
    best = best_length = score = 0
    for length in range(1, steps + 1):
        code, other = codes[here + step * length], codes[there + other_step * length]
        paired = code == other if step == other_step else code + other == 3
        score += 1 if paired and code != UNKNOWN else -1
        if score > best:
            best, best_length = score, length
        elif score < best - _DROP_OFF:
            break
    return best, best_length


@inline_kernel
def _align(
    codes: Codes, offsets: NDArray[np.int64], sequence: int, here: int, there: int, reverse: bool
) -> tuple[int, int, int, bool]:
    """The score, start and end of the best alignment through two matching bases, and whether it
    is a whole overlap of their sequences."""
    other, beyond = 0, sequence + 1
    while other + 1 < beyond:
        middle = (other + beyond) // 2
        other, beyond = (middle, beyond) if offsets[middle] <= there else (other, middle)
    other_step = -1 if reverse else 1
    behind, ahead = there - offsets[other], offsets[other + 1] - 1 - there
    if reverse:
        behind, ahead = ahead, behind
    behind, ahead = (
        min(behind, here - offsets[sequence]),
        min(ahead, offsets[sequence + 1] - 1 - here),
    )
    left, back = _extend(codes, here, there, -1, -other_step, behind)
    right, on = _extend(codes, here, there, 1, other_step, ahead)
    return left + 1 + right, here - back, here + on + 1, back == behind and on == ahead


@kernel
def mask_copies(
    codes: Codes,
    offsets: NDArray[np.int64],
    sequences: tuple[int, int],
    word_length: int,
    min_score: int,
    seen: NDArray[np.int64],
    masked: Codes,
) -> None:
    """Mark as unknown, in a range of sequences, what aligns with an earlier stretch.

    An alignment is on either strand, scores +1 and -1 for each base, and starts from a shared word.
    `seen` is a hash table, a power of two long and at first all -1, of words and where they ended.
    """
    word_mask, top = (1 << 2 * word_length) - 1, 2 * (word_length - 1)
    for sequence in range(*sequences):
        forward = backward = known = covered = 0
        for here in range(offsets[sequence], offsets[sequence + 1]):
            code = int(np.int64(codes[here]))
            known = 0 if code == UNKNOWN else known + 1
            forward = (forward << 2 | code & 3) & word_mask
            backward = backward >> 2 | (3 - code & 3) << top
            if known < word_length:
                continue
            word, flipped = min(forward, backward), int(backward < forward)
            slot = (np.uint64(word) * _HASH >> np.uint64(_WORD_BITS)) & np.uint64(seen.size - 1)
            earlier = seen[slot]
            seen[slot] = word << _WORD_BITS | here << 1 | flipped
            if earlier >> _WORD_BITS != word or here < covered:
                continue
            reverse = earlier & 1 != flipped
            there = (earlier & (1 << _WORD_BITS) - 1) >> 1
            there -= word_length - 1 if reverse else 0
            score, start, end, overlap = _align(codes, offsets, sequence, here, there, reverse)
            if score >= (word_length + OVERLAP_BEYOND_WORD if overlap else min_score):
                masked[start:end] = UNKNOWN
                covered = end

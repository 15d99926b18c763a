"""Seeds: one in eight of a sequence's spaced k-mers, chosen alike on both strands.

The mask skips every third base. In one of a gene's three frames those are the third codon
positions, where most of the differences between related species are.
"""

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.compiler import inline_kernel
from seqbits_common.jit.intrinsics import count_ones, trailing_zeros
from seqbits_common.placement.packed import (
    EACH_BASE,
    WORD,
    Packed,
    differences,
    first_bases,
    reversed_word,
    scrambled,
    word_at,
)

MASK = "11011011011011011011011011"
SPAN, WEIGHT = len(MASK), MASK.count("1")
SAMPLING = 8
HASH_BITS = 33
SPARE_POSITIONS = 8
"""`sample_seeds` may write this many positions past those that it counts."""

_KEPT = sum(3 << 2 * place for place, kept in enumerate(MASK) if kept == "1")
_STEP = WORD - 6
"""One word of parities decides this many windows."""
_USUAL_SEEDS = 5  # This many positions are written at a time, which is nearly always all.
_LONGEST_PERIOD = 6
_PERIODIC_CHANGES = 3  # A window is simple if at most this many bases differ a period later.


@inline_kernel
def sample_seeds(
    packed: Packed, start: int, stop: int, positions: NDArray[np.int64], count: int
) -> int:
    """Append where the seeds of `packed[start:stop]` start, in order. Returns the new count.

    A window is a seed if three parities of its masked bases are 1, 0 and 1. That takes a few
    operations for 22 windows at once, where a hash would take as many for each. The bases of a
    parity are symmetric about their centre, so the other strand gives the same three.
    """
    windows = stop - SPAN + 1
    for first in range(start, windows, _STEP):
        parities = word_at(packed, first) ^ word_at(packed, first + 19)
        parities ^= word_at(packed, first + 7) ^ word_at(packed, first + 12)
        chosen = parities & ~parities >> 6 & parities >> 12
        chosen &= first_bases(min(windows - first, _STEP))
        slot = np.uint64(count)
        count += count_ones(chosen)
        # Writing a fixed number spares a branch that no processor could predict.
        while True:
            for _ in range(_USUAL_SEEDS):
                positions[slot] = first + (trailing_zeros(chosen) >> 1)
                chosen &= chosen - 1
                slot += np.uint64(1)
            if not chosen:
                break
    return count


@inline_kernel
def masked_strands(word: int) -> tuple[int, int]:
    """The masked bases of the window that starts a word, and those of its reverse complement."""
    return word & _KEPT, ~reversed_word(word) >> 2 * (WORD - SPAN) & _KEPT


@inline_kernel
def seed_key(word: int) -> int:
    """Twice the hash of the seed that starts a word, plus 1 if that is the other strand's."""
    forward, reverse = masked_strands(word)
    return scrambled(min(forward, reverse), HASH_BITS) << 1 | (reverse < forward)


@inline_kernel
def is_simple(word: int) -> bool:
    """Whether a word's first `SPAN` bases are nearly a tandem repeat of up to six bases."""
    fewest = SPAN
    # Periods of 1 to 3 bases are also periods of 4 or 6.
    for period in range(4, _LONGEST_PERIOD + 1):
        changes = differences(word, word >> 2 * period) & EACH_BASE >> 2 * (WORD - SPAN + period)
        fewest = min(fewest, count_ones(changes))
    return fewest <= _PERIODIC_CHANGES

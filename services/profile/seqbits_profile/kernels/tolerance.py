"""The substitution-tolerant model: another model's counts, read with a corrected context."""

import numpy as np

from seqbits_common.jit.compiler import kernel
from seqbits_common.jit.intrinsics import count_ones, i64
from seqbits_profile.kernels.counting import (
    LOOKAHEAD,
    Counts,
    CountTable,
    anticipate,
    tally,
    update,
)
from seqbits_profile.kernels.keys import Block, Keys, extend, key_of

MAX_MISSES = 8  # The model drops its context after more misses than this in the last 16 bases.
_LAST_16 = 0xFFFF

FOLLOWER = [
    ("following", np.bool_),
    ("context", np.uint32),
    ("inverted", np.uint32),
    ("misses", np.int64),
]
"""The model's state: whether it uses a corrected context, that context, and its recent misses."""


@kernel
def count_tolerantly(
    table: CountTable,
    model: np.void,
    block: Block,
    found: Keys,
    size: int,
    both: tuple[Counts, Counts],
) -> None:
    """As `count` into the first of `both`, and the tolerant model's counts into the second.

    The two take turns at each base, since the tolerant model must not see later updates.
    """
    counts, own_counts = both
    order, inverted_repeats = model["order"], model["inverted_repeats"]
    following, misses = model["following"], model["misses"]
    context, inverted = model["context"], model["inverted"]
    for at in range(size):
        anticipate(table, found.keys[at + LOOKAHEAD])
        if not following:
            context, inverted, misses = block.contexts[at], block.inverted[at], 0
        base = predicted = i64(block.bases[at])
        key, stride, _ = key_of(context, inverted, base, order, inverted_repeats)
        seen, total = tally(table, key, stride, i64(0))
        own_counts.seen[at], own_counts.total[at] = seen, total
        if 2 * seen < total:
            predicted = _likeliest(table, key, stride, base, seen)
        hit = total > 0 and predicted == base
        misses = (misses << 1 | (not hit)) & _LAST_16
        following = count_ones(np.uint64(misses)) <= MAX_MISSES if following else hit
        context, inverted = extend(context, inverted, predicted)

        key, stride, palindromic = found.keys[at], i64(found.strides[at]), found.palindromic[at]
        counts.seen[at], counts.total[at] = update(table, key, stride, palindromic, i64(1))
    model["following"], model["misses"] = following, misses
    model["context"], model["inverted"] = context, inverted


@kernel
def _likeliest(table: CountTable, key: int, stride: int, base: int, seen: int) -> int:
    """The base with the highest count. A tie goes to the base seen, then to the first in ACGT."""
    likeliest, most = base, seen
    for other in range(4):
        count, _ = tally(table, key ^ (base ^ other) * stride, stride, i64(0))
        if count > most:
            likeliest, most = other, count
    return likeliest

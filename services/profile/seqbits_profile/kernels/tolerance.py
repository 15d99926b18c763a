"""The substitution-tolerant model, which reads another model's counts through its own context."""

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.intrinsics import count_ones
from seqbits_profile.kernels.borrowing import kernel
from seqbits_profile.kernels.counting import LOOKAHEAD, Counts, Table, anticipate, tally, update
from seqbits_profile.kernels.keys import Block, Keys, extend, i64, key_of

MAX_MISSES = 8
_LAST_16 = 0xFFFF

FOLLOWER = np.dtype(
    [("following", np.bool_), ("context", np.uint32), ("inverted", np.uint32), ("misses", np.int64)]
)
"""Whether the model follows its own context, that context, and a bit for each recent miss."""


@kernel
def count_tolerantly(
    table: Table,
    order: int,
    inverted_repeats: bool,
    block: Block,
    found: Keys,
    size: int,
    follower: NDArray[np.void],
    counts: Counts,
    own_counts: Counts,
) -> None:
    """As `count`, and also read the counts of the tolerant model's context before each update."""
    state = follower[0]
    following, misses = state["following"], state["misses"]
    context, inverted = state["context"], state["inverted"]
    for at in range(size):
        anticipate(table, found.keys[at + LOOKAHEAD])
        base, key, stride = i64(block.bases[at]), found.keys[at], i64(found.strides[at])
        if not following:
            context, inverted, misses = block.contexts[at], block.inverted[at], 0
        own_key, own_stride, _ = key_of(context, inverted, base, order, inverted_repeats)
        seen, total = tally(table, own_key, own_stride, i64(0))
        own_counts.seen[at], own_counts.total[at] = seen, total
        predicted = (
            base if 2 * seen >= total else _likeliest(table, own_key, own_stride, base, seen)
        )
        hit = total > 0 and predicted == base
        misses = (misses << 1 | (not hit)) & _LAST_16
        following = count_ones(np.uint64(misses)) <= MAX_MISSES if following else hit
        context, inverted = extend(context, inverted, predicted)

        counts.seen[at], counts.total[at] = update(
            table, key, stride, found.palindromic[at], i64(1)
        )
    state["following"], state["misses"] = following, misses
    state["context"], state["inverted"] = context, inverted


@kernel
def _likeliest(table: Table, key: int, stride: int, base: int, seen: int) -> int:
    """The base with the highest count. A tie goes to the base seen, then to the first in ACGT."""
    likeliest, most = base, seen
    for other in range(4):
        count, _ = tally(table, key ^ (base ^ other) * stride, stride, i64(0))
        if count > most:
            likeliest, most = other, count
    return likeliest

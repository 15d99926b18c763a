"""Exact distributions of sums of independent integer scores, by dynamic programming."""

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.compiler import inline_kernel, kernel

Chances = NDArray[np.float64]


@kernel
def penalty_tail(columns: NDArray[np.int32], background: Chances, limit: int) -> Chances:
    """For each penalty from 0 to `limit`, the chance that a random window's is at most that.

    Penalties only grow from column to column, so those above the limit can be dropped at once.
    """
    chances, extended = np.zeros(limit + 1), np.zeros(limit + 1)
    chances[0] = 1.0
    size = 1
    for column in range(columns.shape[0]):
        extended_size = size
        for base in range(4):
            penalty = columns[column, base]
            reach = min(size, limit + 1 - penalty)
            if reach > 0:
                add_scaled(extended[penalty:], chances[:reach], background[base])
                extended_size = max(extended_size, penalty + reach)
        chances[:size] = 0.0
        chances, extended, size = extended, chances, extended_size
    accumulate(chances, extended)
    return extended


@inline_kernel
def add_scaled(total: Chances, chances: Chances, weight: float) -> None:
    for index in range(chances.size):
        total[index] += weight * chances[index]


@inline_kernel
def accumulate(chances: Chances, tail: Chances) -> None:
    total = 0.0
    for index in range(chances.size):
        total += chances[index]
        tail[index] = min(total, 1.0)

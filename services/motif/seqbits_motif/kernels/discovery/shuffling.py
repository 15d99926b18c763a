"""Shuffles that keep the count of every pair of adjacent bases (Altschul and Erickson, 1985).

A sequence is a path through a graph of the four bases. Each such path is fixed by the edge on
which it last leaves each base, and by the order of the other edges. The last exits form a tree,
which Wilson's algorithm draws uniformly.
"""

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.compiler import inline_kernel, kernel
from seqbits_common.jit.encoding import UNKNOWN, Codes
from seqbits_motif.kernels.discovery.random_numbers import Stream, below

_ALL = 4
"""The column of `edges` that holds a row's total."""


@kernel
def shuffle(codes: Codes, offsets: NDArray[np.int64], stream: Stream, shuffled: Codes) -> None:
    """Shuffle each stretch of known bases of each sequence on its own. Unknown bases stay put."""
    edges = np.empty((4, _ALL + 1), np.int64)
    last_exits = np.empty(4, np.int64)
    for sequence in range(offsets.size - 1):
        start, limit = offsets[sequence], offsets[sequence + 1]
        while start < limit:
            shuffled[start] = codes[start]
            end = start + 1
            if codes[start] != UNKNOWN:
                edges[:] = 0
                while end < limit and codes[end] != UNKNOWN:
                    edges[codes[end - 1], codes[end]] += 1
                    edges[codes[end - 1], _ALL] += 1
                    end += 1
                _reserve_last_exits(edges, codes[end - 1], stream, last_exits)
                _walk(edges, last_exits, stream, shuffled[start:end])
            start = end


@inline_kernel
def _draw_edge(edges: NDArray[np.int64], base: int, stream: Stream) -> int:
    ticket = below(stream, edges[base, _ALL])
    a, c, g = edges[base, 0], edges[base, 1], edges[base, 2]
    return int(ticket >= a) + int(ticket >= a + c) + int(ticket >= a + c + g)


@inline_kernel
def _reserve_last_exits(
    edges: NDArray[np.int64], final_base: int, stream: Stream, last_exits: NDArray[np.int64]
) -> None:
    in_tree = 1 << final_base
    for first in range(4):
        if edges[first, _ALL] == 0:
            continue
        base = first
        while not in_tree >> base & 1:
            last_exits[base] = _draw_edge(edges, base, stream)
            base = last_exits[base]
        base = first
        while not in_tree >> base & 1:
            in_tree |= 1 << base
            edges[base, last_exits[base]] -= 1
            edges[base, _ALL] -= 1
            base = last_exits[base]


@inline_kernel
def _walk(
    edges: NDArray[np.int64], last_exits: NDArray[np.int64], stream: Stream, path: Codes
) -> None:
    base = int(np.int64(path[0]))
    for position in range(1, path.size):
        if edges[base, _ALL] == 0:
            base = last_exits[base]
        else:
            following = _draw_edge(edges, base, stream)
            edges[base, following] -= 1
            edges[base, _ALL] -= 1
            base = following
        path[position] = base

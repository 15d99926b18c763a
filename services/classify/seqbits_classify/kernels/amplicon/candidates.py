"""Chooses the few genes that a read is aligned to.

They are those that share most k-mers with it, but no taxon may take all the places. So at every
rank the nearest gene of another taxon is among them, however many the read's own taxon has.
"""

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.amplicon.shared_kmers import BLOCK_COLUMNS, WORDS
from seqbits_common.jit import lanes
from seqbits_common.jit.compiler import inline_kernel
from seqbits_common.jit.intrinsics import count_ones, i64, trailing_zeros

CANDIDATES = lanes.BYTES // 4
"""One for each 32-bit lane of a vector."""

Counts = NDArray[np.uint16]
Numbers = NDArray[np.int32]


@inline_kernel
def choose_candidates(
    counts: Counts, clades: Numbers, places: Numbers, block_tops: Counts, chosen: Numbers
) -> int:
    """Write the candidates, best first, to `chosen[0]` and their counts to `chosen[1]`.

    Returns their number. A taxon of rank r takes at most `places[r]`, and ties go to the first
    gene. `counts` is used up. `block_tops` is room for the highest count of each block.
    """
    for block in range(block_tops.size):
        block_tops[block] = _top_of(counts, block)
    for taken in range(CANDIDATES):
        block = 0
        for other in range(block_tops.size):
            block = other if block_tops[other] > block_tops[block] else block
        if block_tops[block] == 0:
            return taken
        gene = _first_with(counts, block, block_tops[block])
        chosen[0, taken], chosen[1, taken] = gene, counts[gene]
        start, stop = gene, gene + 1
        for rank in range(places.size - 1, -1, -1):
            first, last = i64(clades[gene, rank, 0]), i64(clades[gene, rank, 1])
            if (
                count_ones(np.uint64(within(chosen, first, last) & (2 << taken) - 1))
                == places[rank]
            ):
                start, stop = first, last
        for column in range(np.uint64(start), np.uint64(stop)):
            counts[column] = 0
        for block in range(start // BLOCK_COLUMNS, (stop - 1) // BLOCK_COLUMNS + 1):
            block_tops[block] = _top_of(counts, block)
    return CANDIDATES


@inline_kernel
def within(candidates: Numbers, start: int, stop: int) -> int:
    """A bit for each of the first `CANDIDATES` genes that is in this range."""
    genes = lanes.load(candidates, 0)
    return i64(lanes.bits(genes < stop) ^ lanes.bits(genes < start))


@inline_kernel
def _top_of(counts: Counts, block: int) -> np.uint16:
    top = np.uint16(0)
    for column in range(BLOCK_COLUMNS):
        top = max(top, counts[np.uint64(block * BLOCK_COLUMNS + column)])
    return top


@inline_kernel
def _first_with(counts: Counts, block: int, count: int) -> int:
    for column in range(block * BLOCK_COLUMNS, (block + 1) * BLOCK_COLUMNS, WORDS):
        equal = lanes.bits(lanes.load(counts, column) == count)
        if equal:
            break
    return column + i64(trailing_zeros(equal))

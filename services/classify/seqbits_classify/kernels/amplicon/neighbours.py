"""Finds each read's nearest reference and, at each rank, the nearest one of another taxon."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.amplicon.shared_kmers import (
    BLOCK_COLUMNS,
    KMERS,
    LIST_SIZE,
    WORDS,
    Rows,
    count_shared,
    distinct_kmers,
)
from seqbits_common.jit.compiler import inline_kernel, kernel
from seqbits_common.jit.encoding import Codes
from seqbits_common.jit.intrinsics import i64

_COUNTS_HELD = 1 << 22
_READS_AT_ONCE = 64
"""Reads visit a block together, while its rows are in the cache. Amplicons share most of them."""

Counts = NDArray[np.uint16]


class Matrix(NamedTuple):
    """Which k-mers each reference holds, in the order of the taxonomy; then the pooled taxa."""

    blocks: NDArray[np.uint16]
    """[blocks, KMERS + 1, WORDS]"""
    row_of_kmer: Rows
    clades: NDArray[np.int32]
    """[references, ranks, 2] The range of the references that share its taxon at each rank."""
    pools: NDArray[np.int32]
    """[references, ranks] The column of the pool that stands beside it at each rank."""
    log_priors: NDArray[np.float64]
    """[references]"""
    replaced_columns: NDArray[np.int32]
    replacements: NDArray[np.bool_]
    """[replaced columns, KMERS] What those columns hold instead, while a reference is left out."""


class Neighbours(NamedTuple):
    """Each array has a row for each read."""

    windows: NDArray[np.int32]
    kmers: NDArray[np.int32]
    """The distinct ones among the windows."""
    references: NDArray[np.int32]
    """[reads, ranks, 2] The nearest reference, and the nearest outside its taxon or else -1."""
    hits: NDArray[np.int32]
    """[reads, ranks, 2] The k-mers that those two hold."""
    pooled_hits: NDArray[np.int32]
    """[reads, ranks, 2] The k-mers that their pools hold."""


@kernel
def find_neighbours(
    codes: Codes, starts: NDArray[np.int64], matrix: Matrix, found: Neighbours
) -> None:
    """Fill the zeroed `found` for the reads `codes[starts[i] : starts[i + 1]]`."""
    columns = len(matrix.blocks) * BLOCK_COLUMNS
    group = max(min(_COUNTS_HELD // columns, _READS_AT_ONCE), 1)
    counts = np.empty((group, columns), np.uint16)
    rows = np.empty((group, LIST_SIZE), np.int32)
    seen, planes = np.zeros(KMERS, np.bool_), np.empty(16 * WORDS, np.uint16)
    for first in range(0, found.kmers.size, group):
        reads = range(first, min(first + group, found.kmers.size))
        for read in reads:
            found.kmers[read], found.windows[read] = distinct_kmers(
                codes[starts[read] : starts[read + 1]], matrix.row_of_kmer, seen, rows[read - first]
            )
        for number, block in enumerate(matrix.blocks):
            for read in reads:
                own = counts[read - first, number * BLOCK_COLUMNS :]
                count_shared(block, rows[read - first], i64(found.kmers[read]), planes, own)
        for read in reads:
            _replace_columns(matrix, rows[read - first, : found.kmers[read]], counts[read - first])
            _choose(matrix, counts[read - first], read, found)


@inline_kernel
def _replace_columns(matrix: Matrix, rows: Rows, counts: Counts) -> None:
    for number, column in enumerate(matrix.replaced_columns):
        counts[column] = 0
        for row in rows:
            counts[column] += matrix.replacements[number, row]


@kernel
def _choose(matrix: Matrix, counts: Counts, read: int, found: Neighbours) -> None:
    start, stop = i64(0), len(matrix.clades)
    nearest, other = _best(matrix, counts, start, stop, i64(-1)), i64(-1)
    for rank in range(matrix.clades.shape[1]):
        # What lies outside this clade is what lay outside its parent, and the two flanks between.
        inner_start, inner_stop = (
            i64(matrix.clades[nearest, rank, 0]),
            i64(matrix.clades[nearest, rank, 1]),
        )
        other = _best(matrix, counts, start, inner_start, other)
        other = _best(matrix, counts, inner_stop, stop, other)
        start, stop = inner_start, inner_stop
        for side, reference in enumerate((nearest, other)):
            found.references[read, rank, side] = reference
            if reference >= 0:
                found.hits[read, rank, side] = counts[reference]
                found.pooled_hits[read, rank, side] = counts[matrix.pools[reference, rank]]


@kernel
def _best(matrix: Matrix, counts: Counts, start: int, stop: int, best: int) -> int:
    """Of `best` and a range of references, the one with the most k-mers.

    Ties go to the higher prior, then to the better pool, and then to the first.
    """
    stretch = counts[start:stop]
    most = np.uint16(0)
    for number in range(stretch.size):
        most = max(most, stretch[number])
    if best < 0 or most >= counts[best]:
        for number in range(stretch.size):
            if stretch[number] == most and (
                best < 0 or _merit(matrix, counts, start + number) > _merit(matrix, counts, best)
            ):
                best = start + number
    return best


@inline_kernel
def _merit(matrix: Matrix, counts: Counts, reference: int) -> tuple[int, float, int, int]:
    pool = matrix.pools[reference, 0]
    return counts[reference], matrix.log_priors[reference], counts[pool], -reference

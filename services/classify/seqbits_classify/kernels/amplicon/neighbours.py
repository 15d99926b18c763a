"""Finds each read's nearest gene, and how far it stands out from other taxa at each rank."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.amplicon.candidates import (
    CANDIDATES,
    Counts,
    Numbers,
    choose_candidates,
)
from seqbits_classify.kernels.amplicon.contrasts import (
    Aligned,
    Contrasts,
    Costs,
    contrast,
    nearest_outside,
)
from seqbits_classify.kernels.amplicon.shared_kmers import (
    BLOCK_COLUMNS,
    KMERS,
    LIST_SIZE,
    WORDS,
    K,
    Rows,
    count_shared,
    distinct_kmers,
    prefetch_first_rows,
)
from seqbits_classify.kernels.amplicon.tiles import TILE, Aligner, Genes, align_tile, place_tiles
from seqbits_classify.kernels.calls import NONE
from seqbits_classify.kernels.fragments import Fragments
from seqbits_common.jit import lanes
from seqbits_common.jit.compiler import borrowing_kernel, inline_kernel
from seqbits_common.jit.encoding import UNKNOWN, Codes
from seqbits_common.jit.intrinsics import i64

STRIDE = K // 2
"""A read's k-mers are taken this many bases apart, so that every base is in two of them."""

_COUNTS_HELD = 1 << 22
_READS_AT_ONCE = 64
"""Reads visit a block together, while its rows are in the cache. Amplicons share most of them."""


class Matrix(NamedTuple):
    """Which k-mers each gene holds, in the order of the taxonomy."""

    blocks: NDArray[np.uint16]
    """[blocks, KMERS + 1, WORDS]"""
    row_of_kmer: Rows
    clades: Numbers
    """[genes, ranks, 2] The range of the genes that share its taxon at each rank."""
    log_priors: NDArray[np.float64]
    """[genes]"""
    left_out: tuple[int, int]
    """A range of genes that take no part."""


class Scoring(NamedTuple):
    places: Numbers
    """[ranks] The most candidates from one taxon."""
    tile_costs: Numbers
    """[TILE + 1] What a tile costs, by its edits."""


class Neighbours(NamedTuple):
    """Each array has an entry for each read."""

    windows: Numbers
    kmers: Numbers
    """The distinct ones among the windows."""
    nearest: Numbers
    hits: Numbers
    """The k-mers that the nearest gene holds."""
    sites: Numbers
    """The bases that were aligned. Without any, the nearest gene is that with most hits."""
    cost: Numbers
    """Of the nearest gene's tiles."""
    contrasts: Contrasts


class _Scratch(NamedTuple):
    counts: Counts
    """[reads at once, columns]"""
    rows: Rows
    """[reads at once, LIST_SIZE]"""
    seen: NDArray[np.bool_]
    planes: NDArray[np.uint16]
    block_tops: Counts
    chosen: Numbers
    """[2, CANDIDATES] The genes, and their hits."""
    edits: NDArray[np.uint32]
    """[tiles, CANDIDATES]"""
    totals: Numbers
    costs: Costs


def find_neighbours(
    fragments: Fragments, matrix: Matrix, genes: Genes, scoring: Scoring
) -> Neighbours:
    lengths, columns = np.diff(fragments.starts), len(matrix.blocks) * BLOCK_COLUMNS
    longest, group = int(lengths.max(initial=0)), min(-(-_COUNTS_HELD // columns), _READS_AT_ONCE)
    # A run is at least a tile long, and its last tile may have only one base.
    tiles = 2 * longest // TILE
    scratch = _Scratch(
        np.empty((group, columns), np.uint16),
        np.empty((group, LIST_SIZE), np.int32),
        np.zeros(KMERS, np.bool_),
        np.empty(16 * WORDS, np.uint16),
        np.empty(len(matrix.blocks), np.uint16),
        np.empty((2, CANDIDATES), np.int32),
        np.empty((tiles, CANDIDATES), np.uint32),
        np.empty(CANDIDATES, np.int32),
        np.empty((CANDIDATES, tiles + WORDS), np.uint16),
    )
    contrasts = Contrasts(*np.zeros((5, lengths.size, scoring.places.size), np.int32))
    contrasts.rivals[:] = NONE
    found = Neighbours._make([*np.zeros((6, lengths.size), np.int32), contrasts])
    codes, aligner = fragments.codes.copy(), Aligner.of(genes, longest)
    _find(codes, fragments.starts, matrix, genes, scoring, scratch, aligner, found)
    return found


@borrowing_kernel
def _find(
    codes: Codes,
    starts: NDArray[np.int64],
    matrix: Matrix,
    genes: Genes,
    scoring: Scoring,
    scratch: _Scratch,
    aligner: Aligner,
    found: Neighbours,
) -> None:
    counts, rows, chosen = scratch.counts, scratch.rows, scratch.chosen
    _orient(codes)
    for first in range(0, found.kmers.size, len(counts)):
        reads = range(first, min(first + len(counts), found.kmers.size))
        for read in reads:
            bases = codes[starts[read] : starts[read + 1]]
            found.kmers[read], found.windows[read] = distinct_kmers(
                bases, i64(STRIDE), matrix.row_of_kmer, scratch.seen, rows[read - first]
            )
        for number, block in enumerate(matrix.blocks):
            for read in reads:
                prefetch_first_rows(block, rows[min(read + 1, reads.stop - 1) - first])
                own = counts[read - first, number * BLOCK_COLUMNS :]
                count_shared(block, rows[read - first], i64(found.kmers[read]), scratch.planes, own)
        for read in reads:
            own = counts[read - first]
            own[matrix.left_out[0] : matrix.left_out[1]] = 0
            taken = choose_candidates(
                own, matrix.clades, scoring.places, scratch.block_tops, chosen
            )
            if not taken:
                continue
            span, candidates = (starts[read], starts[read + 1]), chosen[0][:taken]
            tiles, sites, covering = _align(codes, span, genes, candidates, scratch, aligner)
            covering &= (1 << taken) - 1
            aligned = Aligned(chosen[0], covering, scratch.totals, scratch.costs, tiles)
            _set_costs(scratch.edits, scoring.tile_costs, taken, aligned)
            nearest = max(nearest_outside(aligned, matrix.log_priors, i64(0), i64(0)), 0)
            found.nearest[read], found.hits[read] = chosen[0, nearest], chosen[1, nearest]
            found.sites[read], found.cost[read] = sites, aligned.totals[nearest]
            contrast(aligned, nearest, matrix.clades, matrix.log_priors, read, found.contrasts)


@inline_kernel
def _run_end(codes: Codes, start: int) -> int:
    """Where the run of known bases from `start` ends. An unknown code ends every read."""
    while start + lanes.BYTES <= codes.size:
        if ~lanes.bits(lanes.load(codes, start) < UNKNOWN):
            break
        start += lanes.BYTES
    while codes[np.uint64(start)] < UNKNOWN:
        start += 1
    return start


@inline_kernel
def _orient(codes: Codes) -> None:
    """Turn each run of known bases to the strand that sorts first, so that strand cannot matter."""
    start = 0
    while start < codes.size:
        run = codes[start : _run_end(codes, start)]
        start += run.size + 1
        last, at = run.size - 1, 0
        while at < last and run[at] == 3 - run[last - at]:
            at += 1
        if run.size and run[at] > 3 - run[last - at]:
            for at in range((run.size + 1) // 2):
                left, right = np.uint64(at), np.uint64(last - at)
                run[left], run[right] = 3 - run[right], 3 - run[left]


@inline_kernel
def _align(
    codes: Codes,
    span: tuple[int, int],
    genes: Genes,
    candidates: Numbers,
    scratch: _Scratch,
    aligner: Aligner,
) -> tuple[int, int, int]:
    """Fill the edits of the read at `span`, in the tiles that the first candidate covers.

    Returns those tiles, their bases, and a bit for each candidate that covers any. Each run of
    known bases, such as each mate, is aligned by itself. Where a gene is partial it takes the first
    candidate's edits, so that its length counts neither for it nor against it.
    """
    tiles = sites = covering = 0
    start, stop = span
    while start < stop:
        origin, run = start, codes[start : _run_end(codes, start)]
        start += run.size + 1
        if run.size < TILE:
            continue
        for tile in range(place_tiles(run, origin, genes, candidates, aligner)):
            bases = run[tile * TILE : (tile + 1) * TILE]
            edits, is_covered = align_tile(bases, aligner.windows[tile], aligner.matches)
            covered = i64(lanes.bits(is_covered))
            if covered & 1:
                lanes.store(scratch.edits, tiles * CANDIDATES, edits)
                edits = lanes.where(is_covered, edits, scratch.edits[tiles, 0])
                lanes.store(scratch.edits, tiles * CANDIDATES, edits)
                tiles, sites, covering = tiles + 1, sites + bases.size, covering | covered
    return tiles, sites, covering


@inline_kernel
def _set_costs(
    edits: NDArray[np.uint32], tile_costs: Numbers, candidates: int, aligned: Aligned
) -> None:
    for lane in range(np.uint64(candidates)):
        costs, total = aligned.costs[lane], 0
        for tile in range(np.uint64(aligned.tiles)):
            costs[tile] = cost = tile_costs[edits[tile, lane]]
            total += cost
        lanes.store(costs, aligned.tiles, lanes.load(costs, 0) & 0)
        aligned.totals[lane] = total

"""Aligns a read to all of its candidates at once, a tile of 16 bases at a time.

Shared 8-mers anchor each tile in each candidate. Its edit distance to the best part of the 32 bases
around that place comes from Myers's bit-vector algorithm, with a candidate in each lane. Tiles do
not depend on each other, so a long indel spoils only one, and a gene may cover part of a read.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.amplicon.candidates import CANDIDATES, Numbers
from seqbits_classify.kernels.amplicon.shared_kmers import K
from seqbits_common.jit import lanes
from seqbits_common.jit.compiler import inline_kernel
from seqbits_common.jit.encoding import Codes
from seqbits_common.jit.intrinsics import i64, prefetch, trailing_zeros

TILE = 16
WINDOW = 32
SLACK = (WINDOW - TILE) // 2
"""How far a tile may lie from where its anchor puts it, in bases."""

_ALL = 2**WINDOW - 1
_WORDS_AHEAD = 10
_NONE = -(2**30)
_LOW, _HIGH, _KNOWN = range(3)


class Genes(NamedTuple):
    """The panel's bases. A gene's stretch is itself and its reverse complement, both padded."""

    starts: NDArray[np.int64]
    """[genes + 1] In bases. Each is a multiple of `WINDOW`."""
    planes: NDArray[np.uint64]
    """[bases / WINDOW, 3] For the 64 bases from there: each code's two bits, and if it is known."""
    seeds: NDArray[np.uint16]
    """[bases / 2 / K] The forward strands, cut into 8-mers."""


class Aligner(NamedTuple):
    """Working memory."""

    places: Numbers
    """[4^K] Twice the last position of each 8-mer in the batch, and 1 more if it was reversed.

    What earlier reads left is before the present one, so the table is never cleared.
    """
    hits: Numbers
    """[the most seeds of a gene, and a vector more] The place of each seed."""
    diagonals: Numbers
    """[tiles, CANDIDATES] Twice the offset from the read to a gene's stretch, plus its strand."""
    gaps: Numbers
    """[tiles, CANDIDATES] How many tiles away the anchor is that gave the diagonal."""
    windows: NDArray[np.uint32]
    """[tiles, 3, CANDIDATES] The planes around each tile."""
    matches: NDArray[np.uint32]
    """[4, CANDIDATES] Where one tile's windows have each base."""

    @classmethod
    def of(cls, genes: Genes, longest_read: int) -> "Aligner":
        tiles = longest_read // TILE + 1
        return cls(
            np.full(4**K, _NONE, np.int32),
            np.empty(np.diff(genes.starts).max() // (2 * K) + CANDIDATES, np.int32),
            np.empty((tiles, CANDIDATES), np.int32),
            np.empty((tiles, CANDIDATES), np.int32),
            np.empty((tiles, 3, CANDIDATES), np.uint32),
            np.empty((4, CANDIDATES), np.uint32),
        )


@inline_kernel
def place_tiles(
    run: Codes, origin: int, genes: Genes, candidates: Numbers, aligner: Aligner
) -> int:
    """Set the windows of a run of known bases in each candidate. Returns the number of tiles.

    `origin` is where the run starts in its batch.
    """
    diagonals = aligner.diagonals[: -(-run.size // TILE)]
    for gene in candidates:
        for seed in range(genes.starts[gene] // (2 * K), genes.starts[gene + 1] // (2 * K), 32):
            prefetch(genes.seeds, seed)
    _mark_kmers(run, origin, aligner.places)
    for tile in range(len(diagonals)):
        lanes.store(diagonals, tile * CANDIDATES, lanes.load(diagonals, 0) & 0 | _NONE)
    for lane, gene in enumerate(candidates):
        seeds = genes.seeds[genes.starts[gene] // (2 * K) : genes.starts[gene + 1] // (2 * K)]
        _find_anchors(seeds, origin, aligner, lane)
    _fill_from_nearest(diagonals, aligner.gaps)
    _cut_windows(diagonals, genes, candidates, aligner.windows)
    return len(diagonals)


@inline_kernel
def _mark_kmers(run: Codes, origin: int, places: Numbers) -> None:
    forward = reverse = 0
    for end, code in enumerate(run):
        forward = (forward << 2 | code) & 4**K - 1
        reverse = reverse >> 2 | 3 - code << 2 * (K - 1)
        if end >= K - 1:
            place = 2 * (origin + end + 1 - K)
            places[np.uint32(reverse)], places[np.uint32(forward)] = place + 1, place


@inline_kernel
def _find_anchors(seeds: NDArray[np.uint16], origin: int, aligner: Aligner, lane: int) -> None:
    """An anchor is a hit on nearly the diagonal of the hit before or after it.

    Whether a seed hits is unpredictable, so all are looked up first, and the hits become bits.
    """
    hits, diagonals = aligner.hits, aligner.diagonals
    for seed in range(np.uint64(seeds.size)):
        hits[seed] = aligner.places[seeds[seed]]
    lanes.store(hits, seeds.size, lanes.load(hits, 0) & 0 | _NONE)
    last_tile, last_diagonal, was_anchor = 0, _NONE, False
    for first in range(0, seeds.size, 64):
        found = np.uint64(0)
        for at in range(0, min(seeds.size - first, 64), CANDIDATES):
            missed = lanes.bits(lanes.load(hits, first + at) < 2 * origin)
            found |= (missed ^ np.uint64(2**CANDIDATES - 1)) << np.uint64(at)
        while found:
            seed = first + i64(trailing_zeros(found))
            found &= found - np.uint64(1)
            place = hits[np.uint64(seed)]
            position = (place >> 1) - origin
            offset = K * (2 * seeds.size - 1 - seed if place & 1 else seed) - position
            diagonal = 2 * offset + (place & 1)
            tile = (position + K // 2) // TILE
            step = diagonal - last_diagonal
            is_anchor = (abs(step) < 2 * SLACK) & (step & 1 == 0)
            if is_anchor:
                if not was_anchor:
                    diagonals[np.uint64(last_tile), np.uint64(lane)] = last_diagonal
                diagonals[np.uint64(tile), np.uint64(lane)] = diagonal
            last_tile, last_diagonal, was_anchor = tile, diagonal, is_anchor


@inline_kernel
def _fill_from_nearest(diagonals: Numbers, gaps: Numbers) -> None:
    """Give each tile the diagonal of the nearest tile with an anchor, or of the first of two."""
    before = after = lanes.load(diagonals, 0) & 0 | _NONE
    gap = far = before & 0 | len(diagonals)
    for at in range(0, diagonals.size, CANDIDATES):
        own = lanes.load(diagonals, at)
        before, gap = lanes.where(own == _NONE, before, own), lanes.where(own == _NONE, gap + 1, 0)
        lanes.store(diagonals, at, before)
        lanes.store(gaps, at, gap)
    gap = far
    for at in range(diagonals.size - CANDIDATES, -1, -CANDIDATES):
        before, gap_before = lanes.load(diagonals, at), lanes.load(gaps, at)
        after = lanes.where(gap_before == 0, before, after)
        gap = lanes.where(gap_before == 0, 0, gap + 1)
        lanes.store(diagonals, at, lanes.where(gap < gap_before, after, before))


@inline_kernel
def _cut_windows(
    diagonals: Numbers, genes: Genes, candidates: Numbers, windows: NDArray[np.uint32]
) -> None:
    """A window beyond its strand is taken from the start of the stretch, where no base is known."""
    for lane, gene in enumerate(candidates):
        word = (genes.starts[gene] + (diagonals[0, lane] >> 1)) // WINDOW
        for ahead in range(0, 3 * _WORDS_AHEAD, 8):
            prefetch(genes.planes, 3 * word + ahead)
    for lane in range(np.uint64(candidates.size)):
        first, stop = genes.starts[candidates[lane]], genes.starts[candidates[lane] + 1]
        strand = (stop - first) // 2
        for tile in range(np.uint64(len(diagonals))):
            diagonal = diagonals[tile, lane]
            start = (diagonal >> 1) + i64(tile) * TILE - SLACK
            is_inside = np.uint64(start - strand * (diagonal & 1)) < np.uint64(strand)
            start = first + start * is_inside
            word, shift = np.uint64(start // WINDOW), np.uint64(start % WINDOW)
            prefetch(genes.planes, 3 * (i64(word) + _WORDS_AHEAD))
            for plane in range(3):
                windows[tile, plane, lane] = genes.planes[word, plane] >> shift


@inline_kernel
def align_tile(
    bases: Codes, windows: NDArray[np.uint32], matches: NDArray[np.uint32]
) -> tuple[Any, Any]:
    """Each lane's edits, and whether its gene has known bases where the tile is expected."""
    low, high = lanes.load(windows, _LOW * CANDIDATES), lanes.load(windows, _HIGH * CANDIDATES)
    known = lanes.load(windows, _KNOWN * CANDIDATES)
    for code in range(4):
        differs = low ^ (code & 1) * _ALL | high ^ (code >> 1) * _ALL
        lanes.store(matches, code * CANDIDATES, known & (differs ^ _ALL))
    expected = (1 << bases.size) - 1 << SLACK
    return _edit_distances(bases, matches), known & expected == expected


@inline_kernel
def _edit_distances(tile: Codes, matches: NDArray[np.uint32]) -> Any:
    """The fewest edits that turn the tile into a part of each lane's window that ends in the slack.

    Rows are the window's bases, and columns the tile's. Bit i of `rises` or `falls` says that the
    distance goes up or down from row i to row i + 1 of the present column.
    """
    rises = falls = lanes.load(matches, 0) & 0
    for code in tile:
        equal = lanes.load(matches, i64(code) * CANDIDATES) | falls
        same = ((equal & rises) + rises) ^ rises | equal
        gains, losses = falls | (same | rises) ^ _ALL, rises & same
        gains, losses = gains + gains + 1, losses + losses
        rises, falls = losses | (same | gains) ^ _ALL, gains & same
    above = (1 << tile.size) - 1
    least = distance = lanes.count_ones(rises & above) + tile.size - lanes.count_ones(falls & above)
    rises, falls = rises >> tile.size, falls >> tile.size
    for row in range(2 * SLACK):
        distance = distance + (rises >> row & 1) - (falls >> row & 1)
        least = lanes.minimum(least, distance)
    return least

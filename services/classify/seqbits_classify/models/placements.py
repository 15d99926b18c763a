"""Cutting reads into pieces, and finding where each piece lies in an index."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from seqbits.sequences.packed import PackedReads
from seqbits_classify.kernels.genome_settings import GENOME
from seqbits_classify.kernels.mapping.seeds import SPAN
from seqbits_classify.kernels.pieces import PIECE, TILE, Pieces, cut_pieces, mark_unknown
from seqbits_classify.kernels.placing import PLACEMENT, Index, Workspace, place_pieces
from seqbits_common.placement.packed import PADDING, mirror

Placements = NDArray[np.void]

_USUAL_HITS = 1 << 12  # The workspace starts with room for this many seed hits, and grows.
_USUAL_PLACEMENTS = 6  # The output starts with room for this many placements a piece, and grows.


def pieces_of(mates: Sequence[PackedReads], long_read: int) -> Pieces:
    """One fragment for each read, or for each pair if there are two sets of reads."""
    offsets = np.cumsum([PADDING, *(reads.bases.size for reads in mates)])
    half = offsets[-1] + PADDING
    rows = np.empty(len(mates) * len(mates[0]) + 4 * half // TILE, PIECE)
    strands, known, _ = Pieces.all_known(np.zeros(2 * half, np.uint8), rows)
    starts, lengths = np.empty((2, len(mates[0]), len(mates)), np.int64)
    for mate, (reads, offset) in enumerate(zip(mates, offsets, strict=False)):
        strands[offset : offset + reads.bases.size] = reads.bases
        starts[:, mate], lengths[:, mate] = reads.bounds[:-1] + 4 * offset, reads.lengths
        mark_unknown(reads.unknown + 4 * offset, known)
    mirror(strands[:half], 3, strands[half:])
    if any(reads.unknown.size for reads in mates):
        mirror(known[:half], 0, known[half:])
        strands &= known * np.uint8(3)
    count = cut_pieces(Pieces(strands, known, rows), starts, lengths, long_read)
    return Pieces(strands, known, rows[:count])


def place(pieces: Pieces, indexes: Sequence[Index]) -> Placements:
    """The placements in order of piece, without most of those too weak to affect a call."""
    if len(indexes) == 1:
        return _place(pieces, indexes[0], GENOME.fewer_hits)
    placements = np.concatenate(
        [_place(pieces, index, GENOME.fewer_hits) for index in indexes], dtype=PLACEMENT
    )
    return placements[placements["piece"].argsort(kind="stable")]


def place_everywhere(pieces: Pieces, indexes: Sequence[Index]) -> list[Placements]:
    """The placements in each index. Together they are those that one whole index would give.

    A tile's lone hits are tried only if it has no far better placement. An index knows only of its
    own placements, so that rule is applied again to those of all.
    """
    found = [_place(pieces, index, TILE) for index in indexes]
    if len(found) == 1:
        return found
    best = np.zeros(pieces.rows.size, np.int16)
    for placed in found:
        np.maximum.at(best, placed["piece"], placed["score"])
    is_settled = pieces.rows["is_tile"] & (best >= GENOME.outscored * SPAN)
    return [placed[(placed["hits"] > 1) | ~is_settled[placed["piece"]]] for placed in found]


def _place(pieces: Pieces, index: Index, fewer_hits: int) -> Placements:
    space = Workspace.empty(index, _USUAL_HITS)
    placements = np.empty(_USUAL_PLACEMENTS * pieces.rows.size + _USUAL_HITS, PLACEMENT)
    done = count = 0
    while True:
        done, count, lacks_space = place_pieces(
            pieces, done, index, fewer_hits, space, placements, count
        )
        if done == pieces.rows.size:
            return placements[:count]
        if lacks_space:
            space = Workspace.empty(index, 4 * space.earlier.size)
        else:
            placements.resize(2 * placements.size, refcheck=False)

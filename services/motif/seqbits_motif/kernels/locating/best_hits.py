"""Each sequence's best hit of each motif, from the scanner's hits in any order."""

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.compiler import kernel
from seqbits_motif.kernels.hits import MATRIX_SHIFT, START_SHIFT

NONE = np.iinfo(np.int64).max

_START_BITS, _TIE_BITS = 12, 16
_SCRAMBLER = 0x2545F4914F6CDD1D


@kernel
def keep_best(
    hits: NDArray[np.int64],
    strands: int,
    records: NDArray[np.int32],
    origins: NDArray[np.int64],
    salt: int,
    best: NDArray[np.int64],
) -> None:
    """Lower `best` [records, motifs] to each hit's key. `records` has the record of each position.

    A hash breaks ties, so that no position is favoured. A palindrome counts as forward.
    """
    for hit in hits:
        position = hit >> START_SHIFT
        matrix = (hit & (1 << START_SHIFT) - 1) >> MATRIX_SHIFT
        penalty, record = hit & (1 << MATRIX_SHIFT) - 1, records[position]
        mixed = (position + salt) * _SCRAMBLER
        tie = (mixed ^ mixed >> 29) * _SCRAMBLER >> 40 & (1 << _TIE_BITS) - 1
        key = (penalty << _TIE_BITS | tie) << _START_BITS | position - origins[record]
        motif, reverse = matrix >> strands - 1, matrix & strands - 1
        best[record, motif] = min(best[record, motif], key << 1 | reverse)


@kernel
def unpack_best(best: NDArray[np.int64]) -> NDArray[np.int64]:
    """[4, sites]: the motif, record, start and strand of each cell that has a site."""
    sites, count = np.empty((4, best.size + 1), np.int64), 0
    for record in range(best.shape[0]):
        for motif in range(best.shape[1]):
            key = best[record, motif]
            sites[0, count], sites[1, count] = motif, record
            sites[2, count], sites[3, count] = key >> 1 & (1 << _START_BITS) - 1, key & 1
            count += key != NONE
    return sites[:, :count]

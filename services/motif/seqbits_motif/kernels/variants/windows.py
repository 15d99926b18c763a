"""The best window of a motif among those that overlap an allele."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.compiler import kernel
from seqbits_common.jit.encoding import UNKNOWN, Codes

NO_WINDOW = 1 << 40


class AllelePairs(NamedTuple):
    """[pairs]: where in the codes an allele lies, and the matrix to score it with."""

    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    motifs: NDArray[np.int64]


@kernel
def best_overlapping(
    codes: Codes,
    spans: AllelePairs,
    columns: NDArray[np.int32],
    offsets: NDArray[np.int64],
    strands: int,
) -> NDArray[np.int64]:
    """[3, pairs]: the least penalty, or `NO_WINDOW`, that window's start, and its strand.

    `columns` has each motif's penalties on each strand, from its entry of `offsets` on. Of equal
    windows the leftmost wins, and then the forward one. Flanks must end in an unknown base.
    """
    best = np.zeros((3, spans.motifs.size), np.int64)
    for pair, motif in enumerate(spans.motifs):
        first_column = offsets[motif * strands]
        width = offsets[motif * strands + 1] - first_column
        start = spans.starts[pair]
        while start > spans.starts[pair] - width + 1 and codes[start - 1] != UNKNOWN:
            start -= 1
        least, known = NO_WINDOW, 0
        for last in range(start, min(spans.ends[pair] + width - 1, codes.size)):
            known = 0 if codes[last] == UNKNOWN else known + 1
            for strand in range(strands if known >= width else 0):
                window, matrix = codes[last - width + 1 :], columns[first_column + strand * width :]
                penalty = 0
                for column in range(width):
                    penalty += matrix[column, window[column]]
                if penalty < least:
                    least, best[1, pair], best[2, pair] = penalty, last - width + 1, strand
        best[0, pair] = least
    return best

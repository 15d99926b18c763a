"""Which motifs of a library resemble a query, and how unlikely each likeness is by chance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from seqbits.errors import InvalidInput
from seqbits.motifs import Motif
from seqbits_motif.kernels.alignments import align, chance_of_as_much, measure_distances
from seqbits_motif.kernels.distributions import Chances
from seqbits_motif.significance import benjamini_hochberg

_BYTES_A_PAIR = 8  # a distance and a score


@dataclass(frozen=True, eq=False)
class Matches:
    """Targets, best first."""

    targets: NDArray[np.int64]
    offsets: NDArray[np.int64]
    """The column of the target, as oriented, under the query's first column."""
    reverse: NDArray[np.bool_]
    overlaps: NDArray[np.int64]
    pvalues: Chances
    qvalues: Chances


class Library:
    """Target motifs. Their columns, on both strands, are also what chance draws from."""

    def __init__(self, motifs: Sequence[Motif]) -> None:
        if not motifs:
            raise InvalidInput("the library has no motifs", "library")
        self._widths = np.array([motif.width for motif in motifs])
        self._columns, self._bounds = both_strands([motif.frequencies for motif in motifs])

    def memory_to_compare(self, queries: Sequence[Motif]) -> int:
        """The bytes that comparing the widest of these takes."""
        width = max((query.width for query in queries), default=0)
        return int(self._bounds[-1]) * (width + 1) * _BYTES_A_PAIR

    def compare(self, query: Motif, qvalue: float) -> Matches:
        """The targets that match with a q-value of at most `qvalue`."""
        distances, counts = measure_distances(query.frequencies, self._columns)
        chances = counts / distances.shape[1]
        # Against its median, a column left out of an alignment neither helps nor harms it.
        medians = (2 * counts.cumsum(axis=1) < distances.shape[1]).sum(axis=1)
        alignments = align(medians.astype(np.int32)[:, None] - distances, self._bounds)

        reverse = alignments.scores[1::2] > alignments.scores[::2]
        chosen = 2 * np.arange(reverse.size) + reverse
        scores, offsets = alignments.scores[chosen], alignments.offsets[chosen]
        one_strand = chance_of_as_much(chances, medians, scores, self._widths)
        pvalues = one_strand * (2 - one_strand)
        qvalues = benjamini_hochberg(pvalues, pvalues.size)
        overlaps = np.minimum(query.width, self._widths - offsets) - np.maximum(0, -offsets)
        kept = np.flatnonzero(qvalues <= qvalue)
        kept = kept[np.argsort(pvalues[kept], kind="stable")]
        return Matches(
            kept, offsets[kept], reverse[kept], overlaps[kept], pvalues[kept], qvalues[kept]
        )


def both_strands(
    matrices: Sequence[NDArray[np.float64]],
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """[4, columns] of each matrix followed by its reverse complement, and where each begins."""
    oriented = [form for matrix in matrices for form in (matrix, matrix[::-1, ::-1])]
    columns = np.concatenate([np.empty((0, 4)), *oriented])
    return np.ascontiguousarray(columns.T), np.cumsum([0, *map(len, oriented)])

"""Which motifs of a library resemble a query, with a p-value for each match."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from seqbits.errors import InvalidInput
from seqbits.motifs import Motif
from seqbits_motif.compare.targets import Targets
from seqbits_motif.kernels.alignments import alignment_pvalues, measure_distances
from seqbits_motif.kernels.distributions import Chances
from seqbits_motif.matrices.significance import benjamini_hochberg

_BYTES_PER_PAIR = 4  # a distance and a score


@dataclass(frozen=True, eq=False)
class Matches:
    """Targets, best first."""

    targets: NDArray[np.int64]
    offsets: NDArray[np.int16]
    """The column of the target, as oriented, under the query's first column."""
    reverse: NDArray[np.bool_]
    overlaps: NDArray[np.int64]
    pvalues: Chances
    qvalues: Chances


class Library:
    """Target motifs. Their columns, on both strands, also give the null distribution."""

    def __init__(self, motifs: Sequence[Motif]) -> None:
        if not motifs:
            raise InvalidInput("the library has no motifs", "library")
        self._targets = Targets([motif.frequencies for motif in motifs])

    def __len__(self) -> int:
        return self._targets.widths.size

    def memory_to_compare(self, queries: Sequence[Motif]) -> int:
        """The bytes that comparing the widest of these takes."""
        width = max((query.width for query in queries), default=0)
        return self._targets.columns.shape[1] * (width + 1) * _BYTES_PER_PAIR

    def compare(self, query: Motif, qvalue: float) -> Matches:
        """The targets that match with a q-value of at most `qvalue`."""
        targets = self._targets
        distances, counts = measure_distances(query.frequencies, targets.columns)
        chances = counts / distances.shape[1]
        # Scores are centred on each column's median, so an unaligned column counts as zero.
        medians = (2 * counts.cumsum(axis=1) < distances.shape[1]).sum(axis=1)
        scores, offsets, reverse = targets.align(medians.astype(np.int16)[:, None] - distances)

        one_strand = alignment_pvalues(chances, medians, scores, targets.widths)
        pvalues = one_strand * (2 - one_strand)
        qvalues = benjamini_hochberg(pvalues, pvalues.size)
        overlaps = np.minimum(query.width, targets.widths - offsets) - np.maximum(0, -offsets)
        kept = np.flatnonzero(qvalues <= qvalue)
        kept = kept[np.lexsort((targets.order[kept], pvalues[kept]))]
        numbers = targets.order[kept]
        return Matches(
            numbers, offsets[kept], reverse[kept], overlaps[kept], pvalues[kept], qvalues[kept]
        )

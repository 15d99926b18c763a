"""Where each motif's best site lies in each sequence."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_common.serving.admission.work import Work
from seqbits_motif.discovery.sequences.sequence_set import Indices, SequenceSet
from seqbits_motif.kernels.locating.best_hits import NONE, keep_best, unpack_best
from seqbits_motif.matrices.scoring import ScoringMatrix
from seqbits_motif.scan.search import BATCH_HITS, HitSearch, HitThresholds
from seqbits_motif.scan.stretches import cut

_SLICE_HITS = BATCH_HITS // 2
"""A slice is expected to have this many hits, so that they come in one batch."""
_MAX_SLICE_BASES = 500_000


class SitePositions(NamedTuple):
    """A row for each motif and sequence that has a site."""

    motifs: Indices
    records: Indices
    starts: Indices
    reverse: NDArray[np.bool_]


class BestPositions:
    """Finds best sites in sequences of under 4,096 bases, as a start is packed in 12 bits."""

    def __init__(
        self, matrices: Sequence[ScoringMatrix], strands: int, pvalue: float, work: Work
    ) -> None:
        thresholds = HitThresholds(matrices, pvalue, lambda _: work.check())
        self._search = HitSearch(matrices, thresholds, strands)
        self.pvalue, self._strands = pvalue, strands
        self._motifs, self._work = len(matrices), work

    def in_slices(self, sequences: SequenceSet) -> Iterator[SitePositions]:
        def find(bounds: tuple[int, int]) -> SitePositions:
            self._work.report("Locating sites", bounds[0], len(sequences))
            return self._find(sequences.part(*bounds), bounds[0])

        motifs = max(self._motifs, 1)
        bases = min(_SLICE_HITS / (2 * self.pvalue * motifs), _MAX_SLICE_BASES)
        return self._work.map(find, sequences.ranges(int(bases)))

    def _find(self, sequences: SequenceSet, first_record: int) -> SitePositions:
        best = np.full((len(sequences), self._motifs), NONE)
        chunk = sequences.codes, sequences.offsets[:-1]
        for stretch in cut([chunk], _MAX_SLICE_BASES, len(sequences)):
            records = np.arange(stretch.origins.size, dtype=np.int32).repeat(
                np.diff(stretch.bounds)
            )
            salt, rows = first_record << 20, best[stretch.first_record :]
            for hits in self._search.packed_hits_in(stretch):
                keep_best(hits, self._strands, records, stretch.origins, salt, rows)
        motifs, records, starts, reverse = unpack_best(best)
        return SitePositions(motifs, first_record + records, starts, reverse == 1)

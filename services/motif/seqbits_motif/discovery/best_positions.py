"""Where each motif's best site lies in each sequence."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits.motifs import Motif
from seqbits_motif.discovery.sequences.executor import Executor
from seqbits_motif.discovery.sequences.sequence_set import Indices, SequenceSet
from seqbits_motif.matrices.background import Background
from seqbits_motif.matrices.scoring import ScoringMatrix
from seqbits_motif.scan.search import Search, Thresholds
from seqbits_motif.scan.stretches import cut

_SLICE_WORK = 40_000_000
"""Bases times motifs."""
_MAX_SLICE_BASES = 500_000
_START_BITS, _TIE_BITS = 12, 16
_SCRAMBLER = 0x9E3779B1


class Positions(NamedTuple):
    """A row for each motif and sequence that has a site."""

    motifs: Indices
    records: Indices
    starts: Indices
    reverse: NDArray[np.bool_]


class BestPositions:
    """For sequences of under 4,096 bases."""

    def __init__(
        self,
        motifs: Sequence[Motif],
        background: Background,
        strands: int,
        pvalue: float,
        executor: Executor,
    ) -> None:
        matrices = [ScoringMatrix.of(motif, background) for motif in motifs]
        self._thresholds = Thresholds(matrices, pvalue, lambda _: executor.check())
        self._search = Search(matrices, self._thresholds, strands)
        self.pvalue = pvalue
        self._motifs, self._executor = len(motifs), executor

    def in_slices(self, sequences: SequenceSet) -> Iterator[Positions]:
        def find(bounds: tuple[int, int]) -> Positions:
            self._executor.report("Locating sites", bounds[0], len(sequences))
            return self._find(sequences.part(*bounds), bounds[0])

        bases = min(_SLICE_WORK // max(self._motifs, 1), _MAX_SLICE_BASES)
        return self._executor.map(find, sequences.ranges(bases))

    def _find(self, sequences: SequenceSet, first_record: int) -> Positions:
        """A site is packed into an integer, so that the best is the least."""
        none = np.iinfo(np.int64).max
        least = np.full(len(sequences) * self._motifs, none)
        chunk = sequences.codes, sequences.offsets[:-1]
        for stretch in cut([chunk], _MAX_SLICE_BASES, len(sequences)):
            for hits in self._search.hits_in(stretch):
                penalties = self._thresholds.bests[hits.motifs] - hits.scores
                # Equal sites go by a hash, which favours no position. A palindrome goes forward.
                mixed = (hits.starts + 4099 * (first_record + hits.records)) * _SCRAMBLER
                tie = (mixed ^ mixed >> 15) * 0x85EB >> 16 & (1 << _TIE_BITS) - 1
                key = (
                    (penalties << _TIE_BITS | tie) << _START_BITS | hits.starts
                ) << 1 | hits.reverse
                np.minimum.at(least, hits.records * self._motifs + hits.motifs, key)
        cells = np.flatnonzero(least != none)
        records, motifs = np.divmod(cells, max(self._motifs, 1))
        starts = least[cells] >> 1 & (1 << _START_BITS) - 1
        return Positions(motifs, first_record + records, starts, least[cells] & 1 == 1)

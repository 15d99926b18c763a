"""The sites of a discovered motif: finding them, erasing them, and scoring them as a scan would."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits.motifs import Motif
from seqbits_common.jit.encoding import UNKNOWN, Codes
from seqbits_motif.background import Background
from seqbits_motif.discovery.crew import Crew
from seqbits_motif.discovery.kernels.packed import count_windows
from seqbits_motif.discovery.layout import Counts, best_windows
from seqbits_motif.discovery.sequence_set import Indices, SequenceSet
from seqbits_motif.discovery.verdict import Verdict
from seqbits_motif.scoring import ScoringMatrix
from seqbits_motif.significance import Chances, step_up

_SLICE_BASES = 250_000
_MOST_ERASED = 8
"""Sites in each sequence."""


class Places(NamedTuple):
    """At most one site of each record, in their order."""

    records: Indices
    starts: Indices
    reverse: NDArray[np.bool_]

    def positions(self, sequences: SequenceSet, width: int) -> Indices:
        """[sites, width]: where in the set's codes each site is."""
        return (sequences.offsets[self.records] + self.starts)[:, None] + np.arange(width)

    def bases(self, sequences: SequenceSet, width: int) -> Codes:
        """[sites, width]: as read on each site's strand."""
        bases = sequences.codes[self.positions(sequences, width)]
        bases[self.reverse] = 3 - bases[self.reverse, ::-1]
        return bases


@dataclass(frozen=True, eq=False)
class ScoredSites:
    places: Places
    bases: Codes
    scores: NDArray[np.int64]
    """In hundredths of a bit."""
    pvalues: Chances
    qvalues: Chances


def find(sequences: SequenceSet, verdict: Verdict, crew: Crew) -> Places:
    """The best window of each sequence, where one fits and reaches the threshold."""

    def in_range(bounds: tuple[int, int]) -> Places:
        part = sequences.part(*bounds)
        strands = verdict.layout.of(part)
        margins, sites = best_windows(strands, verdict.counts)
        records = np.flatnonzero(np.isfinite(margins) & (margins >= verdict.threshold))
        along, lengths = sites[records] - strands.starts[records], part.lengths[records]
        reverse = along > lengths
        starts = np.where(reverse, 2 * lengths + 1 - along - len(verdict.counts), along)
        return Places(records + bounds[0], starts, reverse)

    found = crew.map(in_range, sequences.ranges(_SLICE_BASES))
    return Places(*map(np.concatenate, zip(*found, strict=True)))


def erased(sequences: SequenceSet, verdict: Verdict, crew: Crew) -> SequenceSet:
    """Mask every site, not just each sequence's best, so that the motif is not found again."""
    result = SequenceSet(sequences.codes.copy(), sequences.offsets)
    records = np.arange(len(sequences))
    for _ in range(_MOST_ERASED):
        places = find(result.take(records), verdict, crew)
        records = records[places.records]
        if not records.size:
            break
        result.codes[places._replace(records=records).positions(result, len(verdict.counts))] = (
            UNKNOWN
        )
        # That most sequences have one site says nothing for a second.
        verdict = replace(verdict, threshold=max(verdict.threshold, 0.0))
    return result


def counts_of(bases: Codes) -> Counts:
    return np.array([np.bincount(column, minlength=4) for column in bases.T], np.float64)


def scored(
    motif: Motif, places: Places, sequences: SequenceSet, background: Background, strands: int
) -> ScoredSites:
    """A q-value ranks a site among these alone, so it is never below what a scan would give."""
    matrix = ScoringMatrix.of(motif, background)
    bases = places.bases(sequences, motif.width)
    scores = matrix.scores[np.arange(motif.width), bases].sum(axis=1, dtype=np.int64)
    pvalues = matrix.pvalues(scores)
    order = np.argsort(pvalues, kind="stable")
    windows = strands * count_windows(sequences.codes, sequences.offsets, motif.width)
    qvalues = np.empty_like(pvalues)
    qvalues[order] = step_up(pvalues[order], np.arange(1, order.size + 1), windows)
    return ScoredSites(places, bases, scores, pvalues, qvalues)

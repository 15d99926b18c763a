"""The sites of a discovered motif: finding them, erasing them, and scoring them as a scan would."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits.motifs import Motif
from seqbits_common.jit.encoding import UNKNOWN, Codes
from seqbits_motif.discovery.sampler.search import SearchResult
from seqbits_motif.discovery.sampler.windows import Counts, best_windows
from seqbits_motif.discovery.sequences.executor import Executor
from seqbits_motif.discovery.sequences.sequence_set import Indices, SequenceSet
from seqbits_motif.kernels.discovery.packed import count_windows
from seqbits_motif.kernels.distributions import Chances
from seqbits_motif.matrices.background import Background
from seqbits_motif.matrices.scoring import ScoringMatrix
from seqbits_motif.matrices.significance import benjamini_hochberg

_SLICE_BASES = 250_000
_MAX_ERASED_SITES = 8
"""Sites in each sequence."""


class SiteLocations(NamedTuple):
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
    locations: SiteLocations
    bases: Codes
    scores: NDArray[np.int64]
    """In hundredths of a bit."""
    pvalues: Chances
    qvalues: Chances


def find(sequences: SequenceSet, tested: SearchResult, executor: Executor) -> SiteLocations:
    """The best window of each sequence, where one fits and reaches the threshold."""

    def in_range(bounds: tuple[int, int]) -> SiteLocations:
        part = sequences.part(*bounds)
        strands = tested.model.lay_out(part)
        margins, sites = best_windows(strands, tested.counts)
        records = np.flatnonzero(np.isfinite(margins) & (margins >= tested.threshold))
        along, lengths = sites[records] - strands.starts[records], part.lengths[records]
        reverse = along > lengths
        starts = np.where(reverse, 2 * lengths + 1 - along - len(tested.counts), along)
        return SiteLocations(records + bounds[0], starts, reverse)

    found = executor.map(in_range, sequences.ranges(_SLICE_BASES))
    return SiteLocations(*map(np.concatenate, zip(*found, strict=True)))


def erased(sequences: SequenceSet, tested: SearchResult, executor: Executor) -> SequenceSet:
    """Mask every site, not just each sequence's best, so that the motif is not found again."""
    result = SequenceSet(sequences.codes.copy(), sequences.offsets)
    records = np.arange(len(sequences))
    for _ in range(_MAX_ERASED_SITES):
        locations = find(result.take(records), tested, executor)
        records = records[locations.records]
        if not records.size:
            break
        positions = locations._replace(records=records).positions(result, len(tested.counts))
        result.codes[positions] = UNKNOWN
        # The threshold is low when most sequences have a site, but a second site must earn it.
        tested = replace(tested, threshold=max(tested.threshold, 0.0))
    return result


def counts_of(bases: Codes) -> Counts:
    return np.array([np.bincount(column, minlength=4) for column in bases.T], np.float64)


def scored(
    motif: Motif,
    locations: SiteLocations,
    sequences: SequenceSet,
    background: Background,
    strands: int,
) -> ScoredSites:
    """The q-values rank only these sites, so they are never below those of a full scan."""
    matrix = ScoringMatrix.of(motif, background)
    bases = locations.bases(sequences, motif.width)
    scores = matrix.scores[np.arange(motif.width), bases].sum(axis=1, dtype=np.int64)
    pvalues = matrix.pvalues(scores)
    windows = strands * count_windows(sequences.codes, sequences.offsets, motif.width)
    return ScoredSites(locations, bases, scores, pvalues, benjamini_hochberg(pvalues, windows))

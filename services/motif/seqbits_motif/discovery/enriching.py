"""Enrichment: which known motifs have sites in more sequences than in shuffles and the control."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits.motifs import Motif
from seqbits.parameters.discovery import MAX_BASES, MAX_WIDTH, MIN_WIDTH, EnrichParameters
from seqbits.results.motif.discovery import ENRICHMENT
from seqbits.results.tables import Rows, rows_with
from seqbits_common.serving.admission.work import Work
from seqbits_motif.discovery.sequences.preparation import Preparer
from seqbits_motif.discovery.sequences.randomness import Randomness
from seqbits_motif.discovery.sequences.sequence_set import SequenceSet, shuffle_order
from seqbits_motif.discovery.significance.contrast import (
    Contrast,
    SiteTally,
    Values,
    is_matched,
    length_quantiles,
)
from seqbits_motif.discovery.significance.shuffles import copies_for
from seqbits_motif.kernels.records import count_at_least
from seqbits_motif.matrices.background import Background
from seqbits_motif.matrices.scoring import ScoringMatrix
from seqbits_motif.matrices.significance import log10_qvalues
from seqbits_motif.scan.best_sites import BestScores


class EnrichmentSettings(NamedTuple):
    chance_sites: tuple[float, ...] = (1, 0.3, 0.1, 0.03, 0.01, 0.003, 0.0003)
    """Each motif is tried at the thresholds that give an average sequence this many sites by
    chance. They are few and far apart, because the p-value is multiplied by their number."""
    shuffled_bases: int = 1_500_000
    """A set's shuffles have about this many bases in all, so a small set gets more of them."""
    most_shuffles: int = 20
    """No set is shuffled more often than this, as the input's own count then limits the test."""
    slice_work: int = 100_000_000
    """One task scores this many bases times motifs. Each slice has its own random stream, so the
    shuffles depend on this size."""
    slice_bases: int = 1_000_000
    """With few motifs, one task still has at most this many bases."""


ENRICHING = EnrichmentSettings()


class Enrichment:
    def __init__(
        self,
        motifs: Sequence[Motif],
        sequences: SequenceSet,
        control: SequenceSet | None,
        parameters: EnrichParameters,
        work: Work,
    ) -> None:
        widest = min(max((motif.width for motif in motifs), default=0), MAX_WIDTH)
        preparer = Preparer(parameters, MIN_WIDTH, widest, MAX_BASES, work)
        self.input = preparer.input(sequences)
        self.control = None if control is None else preparer.control(control, self.input.sequences)
        self.is_control_matched = self.control is not None and is_matched(
            self.control.sequences, self.input.sequences
        )
        self.shuffle_order = shuffle_order(sequences, MAX_WIDTH, has_control=control is not None)
        self.background = self.input.sequences.background(parameters.strand_count)
        self._motifs, self._parameters, self._work = motifs, parameters, work

    def run(self) -> Rows:
        """A row for each motif, best first."""
        sequences, strands = self.input.sequences, self._parameters.strand_count
        if not (sequences and self._motifs):
            return _untested(len(self._motifs))
        pvalues = np.array(ENRICHING.chance_sites) / (strands * sequences.known.mean())
        matrices, thresholds = self._prepared(self.background, pvalues)
        scorer = BestScores(matrices, strands)
        ours = self._tally(scorer, thresholds, sequences, "input")
        control = None
        if self.control:
            control = self._tally(scorer, thresholds, self.control.sequences, "control")
        return _ranked(Contrast(ours, control), thresholds)

    def _prepared(
        self, background: Background, pvalues: Values
    ) -> tuple[list[ScoringMatrix], NDArray[np.int32]]:
        """Each motif's matrix, and [motifs, p-values] the score threshold for each p-value."""
        matrices, thresholds = [], np.empty((len(self._motifs), pvalues.size), np.int32)
        for number, motif in enumerate(self._motifs):
            self._work.report("Preparing motifs", number, len(self._motifs))
            matrix = ScoringMatrix.of(motif, background)
            tail = matrix.tail_past(pvalues[0])
            # If no score is rare enough, use the best. Scores with equal p-values count as one.
            last = np.maximum(tail.searchsorted(pvalues, "right") - 1, 0)
            thresholds[number] = matrix.best - tail.searchsorted(tail[last])
            matrices.append(matrix)
        return matrices, thresholds

    def _tally(
        self, scorer: BestScores, thresholds: NDArray[np.int32], sequences: SequenceSet, name: str
    ) -> SiteTally:
        """Copy 0 is the set itself. Each slice is shuffled where it is scored, and not kept."""
        copies = (
            0
            if name == "control" and self.is_control_matched
            else copies_for(sequences, ENRICHING.shuffled_bases, ENRICHING.most_shuffles)
        )
        slice_bases = min(ENRICHING.slice_work // len(thresholds), ENRICHING.slice_bases)
        slices = list(sequences.ranges(slice_bases))
        randomness = Randomness(str(self._parameters.seed)).of(name)
        by_level = np.ascontiguousarray(thresholds.T)

        def count(task: tuple[int, tuple[int, int]]) -> tuple[int, NDArray[np.int32]]:
            copy, (first, last) = task
            part = sequences.part(first, last)
            part = part.shuffled(randomness.of(copy, first), self.shuffle_order) if copy else part
            scores = scorer.of_records(part.codes, part.offsets)
            return copy, count_at_least(scores, by_level).T

        hits, shuffled_hits = np.zeros((2, *thresholds.shape), np.int64)
        counted = self._work.map(count, product(range(copies + 1), slices))
        for done, (copy, counts) in enumerate(counted, 1):
            self._work.report(f"Scoring the {name}", done, (copies + 1) * len(slices))
            (shuffled_hits if copy else hits)[:] += counts
        lengths = length_quantiles(sequences)
        return SiteTally(hits.ravel(), shuffled_hits.ravel(), len(sequences), copies, lengths)


def _ranked(contrast: Contrast, thresholds: NDArray[np.int32]) -> Rows:
    """Bonferroni over each motif's distinct thresholds, then Benjamini–Hochberg over the motifs."""
    log_pvalues = contrast.log_pvalues().reshape(thresholds.shape)
    distinct = 1 + np.count_nonzero(np.diff(thresholds, axis=1), axis=1)
    least = log_pvalues.min(axis=1)
    corrected = np.minimum(least + np.log(distinct), 0) / np.log(10)
    order = np.lexsort((least, corrected))
    cells = order * thresholds.shape[1] + log_pvalues.argmin(axis=1)[order]
    ours, expected = contrast.input, contrast.expected_hits()[cells]
    return rows_with(
        ENRICHMENT,
        motifs=order,
        scores=thresholds.ravel()[cells],
        hits=ours.hits[cells],
        shuffled_hits=ours.shuffled_hits[cells] / ours.copies,
        control_hits=contrast.control.hits[cells] if contrast.control else 0,
        expected_hits=expected,
        ratios=(ours.hits[cells] + 1) / (expected + 1),
        log10_pvalues=corrected[order],
        log10_qvalues=log10_qvalues(corrected[order]),
    )


def _untested(motifs: int) -> Rows:
    rows = np.zeros(motifs, ENRICHMENT)
    rows["motifs"], rows["ratios"] = np.arange(motifs), 1
    return rows

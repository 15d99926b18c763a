"""Which motifs have a site on just one allele of a variant.

The scanner finds the few pairs of variant and motif that have any site. Only those are then scored
on both alleles. Narrow motifs are scanned over short flanks, which saves most of the work.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from seqbits.motifs import Motif
from seqbits.parameters.motif import VariantParameters
from seqbits_motif.kernels.distributions import Chances
from seqbits_motif.kernels.variants.windows import NO_WINDOW, AllelePairs, best_overlapping
from seqbits_motif.kernels.words import TABLE_BYTES
from seqbits_motif.matrices.background import Background
from seqbits_motif.matrices.scoring import ScoringMatrix, stranded_penalties
from seqbits_motif.scan.search import Search, Thresholds
from seqbits_motif.scan.stretches import cut
from seqbits_motif.variants.alleles import Alleles, Indices

_WIDTH_CLASSES = np.array([8, 12, 16, 24, 40, 80])
_STRETCH_BASES, _STRETCH_RECORDS = 1 << 17, 1 << 14
_BYTES_PER_COLUMN = TABLE_BYTES // 64
_BATCH_VARIANTS, _BATCH_PAIRS = 16_384, 200_000


@dataclass(frozen=True, eq=False)
class Effects:
    """A row for each variant and motif. The last four are [rows, alleles]."""

    variants: Indices
    motifs: Indices
    offsets: Indices
    reverse: NDArray[np.bool_]
    scores: Indices
    pvalues: Chances


class VariantScorer:
    def __init__(
        self,
        motifs: Sequence[Motif],
        background: Background,
        parameters: VariantParameters,
        grow: Callable[[int], None],
    ) -> None:
        """`grow` is told of the bytes that are needed, and may raise to stop the work."""
        self._strands, self._grow = parameters.strand_count, grow
        self._matrices = [ScoringMatrix.of(m, background, parameters.pseudocount) for m in motifs]
        self._widths = np.array([motif.width for motif in motifs], np.int64)
        tables = int(self._widths.sum()) * _BYTES_PER_COLUMN
        grow(tables + Thresholds.likely_bytes(self._matrices, parameters.pvalue))
        self._penalties = stranded_penalties(self._matrices, self._strands)
        self._limits = np.empty(len(motifs), np.int64)
        self._searches = []
        classes = _WIDTH_CLASSES.searchsorted(self._widths)
        for members in (np.flatnonzero(classes == number) for number in np.unique(classes)):
            matrices = [self._matrices[member] for member in members]
            thresholds = Thresholds(matrices, parameters.pvalue, grow)
            self._limits[members] = thresholds.limits
            self._searches.append((members, Search(matrices, thresholds, self._strands)))
        sites = np.minimum(4 * parameters.pvalue * self._widths, 1).sum()
        self.batch_size = int(np.clip(_BATCH_PAIRS / max(sites, 1), 1, _BATCH_VARIANTS))
        """How many variants to score at once."""

    def effects(self, alleles: Alleles) -> Effects:
        variants, motifs = self._pairs_with_a_site(alleles)
        both = (2 * variants[:, None] + np.arange(2)).ravel()
        spans = AllelePairs(alleles.starts[both], alleles.ends[both], motifs.repeat(2))
        best = best_overlapping(alleles.codes, spans, *self._penalties, self._strands)
        best[1] -= alleles.origins[both]
        penalties, offsets, reverse = best.reshape(3, -1, 2)
        has_site = penalties <= self._limits[motifs, None]
        kept = (has_site[:, 0] != has_site[:, 1]) & (penalties.max(axis=1) < NO_WINDOW)
        motifs, penalties = motifs[kept], penalties[kept]
        scores, pvalues = np.empty_like(penalties), np.empty(penalties.shape)
        order = np.argsort(motifs, kind="stable")
        edges = motifs[order].searchsorted(np.arange(len(self._matrices) + 1))
        for matrix, (first, last) in zip(self._matrices, pairwise(edges.tolist()), strict=True):
            if (rows := order[first:last]).size:
                scores[rows] = matrix.best - penalties[rows]
                pvalues[rows] = matrix.pvalues(scores[rows])
        return Effects(variants[kept], motifs, offsets[kept], reverse[kept] == 1, scores, pvalues)

    def _pairs_with_a_site(self, alleles: Alleles) -> tuple[Indices, Indices]:
        """Variants and motifs, in that order. Some of the sites may lie beside the variant."""
        count = max(len(self._matrices), 1)
        pairs = [np.empty(0, np.int64)]
        for members, search in self._searches:
            pieces = alleles.near(int(self._widths[members].max()) - 1)
            for stretch in cut([pieces], _STRETCH_BASES, _STRETCH_RECORDS):
                for hits in search.hits_in(stretch):
                    self._grow(0)
                    pairs.append(hits.records // 2 * count + members[hits.motifs])
        ordered = np.sort(np.concatenate(pairs))
        return np.divmod(ordered[np.diff(ordered, prepend=-1) > 0], count)

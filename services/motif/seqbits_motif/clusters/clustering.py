"""Clusters of a scan's hits, with p-values from those in local shuffles of the input."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits.parameters.motif import ScanParameters
from seqbits.results.motif.motifs import CLUSTER
from seqbits.results.tables import Rows, rows_with
from seqbits.sequences.chunks import Records
from seqbits_common.codes import codes_of
from seqbits_motif.discovery.sequences.randomness import Randomness
from seqbits_motif.discovery.sequences.sequence_set import TRINUCLEOTIDES, SequenceSet
from seqbits_motif.kernels.clusters.chaining import CHAIN, Chains, ScoredSites, chain_sites
from seqbits_motif.kernels.distributions import Chances
from seqbits_motif.matrices.significance import step_up
from seqbits_motif.scan.scanning import Scan
from seqbits_motif.scan.search import HitColumns
from seqbits_motif.scan.stretches import cut

_STEPS_PER_BIT = 1000  # Chains are scored in whole thousandths of a bit.


class ClusterSettings(NamedTuple):
    gap_cost: float = 2.0
    """A base between two sites costs this many times what an average base scores by chance. Any
    value above 1 makes a chain of chance hits lose score."""
    block_bases: int = 1 << 14
    """The input is sampled for its shuffles in evenly spaced blocks of this many bases."""
    sampled_blocks: int = 128
    """At most this many blocks are kept, so that the sample takes 2 MiB however long the input."""
    shuffled_bases: int = 1000
    """Pieces of this many bases are shuffled, which keeps local composition but breaks up an
    enhancer, as those have some hundreds of bases."""
    null_bases: int = 4_000_000
    """The null distribution comes from this many shuffled bases, which bounds its time."""
    null_hits: int = 1_000_000
    """Fewer bases are shuffled if they would have more than this many hits."""
    tail_scores: int = 100
    """An exponential is fitted to this many of the best null scores, which gives its scale to
    about a tenth."""
    reported_qvalue: float = 0.5
    """A cluster is reported up to this q-value, at which half of the list may be false."""
    most_clusters: int = 100_000
    """Only this many of the best clusters are kept, which bounds a scan's memory."""


CLUSTERING = ClusterSettings()


class _Chainer:
    """Takes hits in order, and keeps the best chains of them."""

    def __init__(self, threshold: float, gap_cost: float, max_gap: int) -> None:
        self._threshold, self._gap_cost, self._max_gap = threshold, gap_cost, max_gap
        self._state = np.array([(-1, 0, 0, 0, 0)] * 3, CHAIN)
        self._kept: list[Chains] = []
        self._kept_count = self.count = 0

    def add(self, hits: HitColumns) -> None:
        records, starts = hits.columns["records"], hits.columns["starts"]
        bits = np.log2(
            self._threshold / np.maximum(hits.columns["pvalues"], np.finfo(np.float64).tiny)
        )
        scores = np.rint(bits * _STEPS_PER_BIT).astype(np.int64)
        ends = starts + np.diff(hits.letter_offsets)
        self._chain(ScoredSites(records, starts, ends, scores))

    def finish(self) -> Chains:
        """The chains, best first. Two dummy sites, in records that do not exist, close the last."""
        nowhere = np.zeros(2, np.int64)
        self._chain(ScoredSites(np.array([-2, -3]), nowhere, nowhere, nowhere))
        return self._best()

    def _chain(self, sites: ScoredSites) -> None:
        found = np.empty(sites.starts.size + 1, CHAIN)
        count = chain_sites(sites, self._gap_cost, self._max_gap, self._state, found)
        self._kept.append(found[:count].copy())
        self.count, self._kept_count = self.count + count, self._kept_count + count
        if self._kept_count > 2 * CLUSTERING.most_clusters:
            self._kept, self._kept_count = [self._best()], CLUSTERING.most_clusters

    def _best(self) -> Chains:
        chains = np.concatenate(self._kept)
        best: Chains = chains[
            np.argsort(-chains["score"], kind="stable")[: CLUSTERING.most_clusters]
        ]
        return best


class Clustering:
    def __init__(self, scan: Scan, parameters: ScanParameters, check: Callable[[], None]) -> None:
        self._scan, self._parameters, self._check = scan, parameters, check
        self._hits_per_base = scan.thresholds.hit_chances.sum() * parameters.strand_count
        self._chainer = self._new_chainer()
        self._sample: list[SequenceSet] = []

    def _new_chainer(self) -> _Chainer:
        # A chance hit's p-value is uniform below the threshold, so it scores 1 / ln 2 on average.
        gap_cost = CLUSTERING.gap_cost * self._hits_per_base * _STEPS_PER_BIT / np.log(2)
        return _Chainer(self._parameters.pvalue, gap_cost, self._parameters.max_gap)

    def sampling(self, chunks: Iterable[Records]) -> Iterator[Records]:
        """Pass the input on, and keep evenly spaced blocks of it."""
        number, step = 0, 1
        for chunk in chunks:
            for first in range(0, chunk.size, CLUSTERING.block_bases):
                if number % step == 0:
                    last = min(first + CLUSTERING.block_bases, chunk.size)
                    block = chunk.cut(first, last, slice(0))
                    codes = codes_of(block, self._parameters.mask_lowercase)
                    starts = (chunk.starts - first).clip(0, codes.size)
                    self._sample.append(SequenceSet(codes, np.union1d(starts, [0, codes.size])))
                if len(self._sample) > CLUSTERING.sampled_blocks:
                    self._sample, step = self._sample[::2], 2 * step
                number += 1
            yield chunk

    def add(self, hits: HitColumns) -> None:
        self._chainer.add(hits)

    def finish(self) -> Rows:
        """The clusters, best first, with their p-values and q-values."""
        chains = self._chainer.finish()
        pvalues = qvalues = np.empty(0)
        if chains.size:
            null, null_bases = self._null_chains()
            pvalues = _chances_of_as_much(chains["score"], null.finish()["score"], null.count)
            # The number of tests is at least the number of chains that chance would give.
            tests = max(self._chainer.count, round(null.count * self._scan.bases / null_bases))
            qvalues = step_up(pvalues, np.arange(1, chains.size + 1), tests)
        clusters = rows_with(
            CLUSTER,
            **{name: chains[name] for name in ("record", "start", "end", "sites")},
            score=chains["score"] / _STEPS_PER_BIT,
            pvalue=pvalues,
            qvalue=qvalues,
        )
        return clusters[np.flatnonzero(qvalues <= CLUSTERING.reported_qvalue)]

    def _null_chains(self) -> tuple[_Chainer, int]:
        sample = SequenceSet.joined(self._sample)
        wanted = min(CLUSTERING.null_bases, CLUSTERING.null_hits / self._hits_per_base)
        sample = sample.sample(int(wanted), 1, Randomness("clusters"))
        copies = np.tile(np.arange(len(sample)), max(1, round(wanted / sample.codes.size)))
        null = sample.take(copies)
        pieces = null.cut(CLUSTERING.shuffled_bases, CLUSTERING.shuffled_bases)
        codes = pieces.shuffled(Randomness("clusters").of("shuffle"), TRINUCLEOTIDES).codes
        chainer = self._new_chainer()
        for stretch in cut([(codes, null.offsets[:-1])], *self._scan.stretch_limits()):
            for hits in self._scan.search.hits_in(stretch):
                self._check()
                chainer.add(hits)
        return chainer, codes.size


def _chances_of_as_much(
    scores: NDArray[np.int64], null_scores: NDArray[np.int64], null_count: int
) -> Chances:
    """Each score's p-value. `null_scores` are the best of `null_count` null chains, best first."""
    tail = min(CLUSTERING.tail_scores, null_scores.size // 2)
    chances = (1 + np.searchsorted(-null_scores, -scores, "right")) / (1 + null_count)
    if tail:
        floor = null_scores[tail]
        scale = max((null_scores[:tail] - floor).mean(), _STEPS_PER_BIT)
        beyond = scores > floor
        chances[beyond] = (1 + tail) / (1 + null_count) * np.exp((floor - scores[beyond]) / scale)
    return chances

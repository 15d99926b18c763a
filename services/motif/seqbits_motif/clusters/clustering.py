"""Clusters of a scan's hits, with p-values from those in local shuffles of the input."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from seqbits.parameters.motif import ScanParameters
from seqbits.sequences.chunks import Records
from seqbits_common.jit.unpacking import codes_of
from seqbits_motif.discovery.sequences.randomness import Randomness
from seqbits_motif.discovery.sequences.sequence_set import TRINUCLEOTIDES, SequenceSet
from seqbits_motif.kernels.clusters.chaining import CHAIN, Chains, Sites, chain_sites
from seqbits_motif.kernels.distributions import Chances
from seqbits_motif.matrices.significance import step_up
from seqbits_motif.scan.scanning import Scan
from seqbits_motif.scan.search import HitColumns
from seqbits_motif.scan.stretches import cut

REPORTED_QVALUE = 0.5
MAX_CLUSTERS = 100_000

_STEPS_PER_BIT = 1000
_GAP_COST = 2.0
"""A base between two sites costs this many times what an average base scores by chance."""
_BLOCK, _SAMPLED_BLOCKS = 1 << 14, 128
_SHUFFLED_PIECE = 1000
"""Short enough to keep local composition, and long enough to break up an enhancer."""
_NULL_BASES, _NULL_HITS = 4_000_000, 1_000_000
_TAIL = 100
"""Above so many of the best null scores, their distribution is taken as exponential."""


@dataclass(frozen=True, eq=False)
class Clusters:
    """Best first."""

    records: NDArray[np.int64]
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    sites: NDArray[np.int64]
    scores: Chances
    pvalues: Chances
    qvalues: Chances


class _Chainer:
    """Takes hits in order, and keeps the best chains of them."""

    def __init__(self, threshold: float, gap_cost: float, max_gap: int) -> None:
        self._threshold, self._gap_cost, self._max_gap = threshold, gap_cost, max_gap
        self._state = np.array([(-1, 0, 0, 0, 0)] * 3, CHAIN)
        self._kept: list[Chains] = []
        self._kept_count = self.count = 0

    def add(self, hits: HitColumns) -> None:
        bits = np.log2(self._threshold / np.maximum(hits.pvalues, np.finfo(np.float64).tiny))
        scores = np.rint(bits * _STEPS_PER_BIT).astype(np.int64)
        ends = hits.starts + np.diff(hits.letter_offsets)
        self._chain(Sites(hits.records, hits.starts, ends, scores))

    def finish(self) -> Chains:
        """Best first. Two sites in records that do not exist end the last chain."""
        nowhere = np.zeros(2, np.int64)
        self._chain(Sites(np.array([-2, -3]), nowhere, nowhere, nowhere))
        return self._best()

    def _chain(self, sites: Sites) -> None:
        found = np.empty(sites.starts.size + 1, CHAIN)
        count = chain_sites(sites, self._gap_cost, self._max_gap, self._state, found)
        self._kept.append(found[:count].copy())
        self.count, self._kept_count = self.count + count, self._kept_count + count
        if self._kept_count > 2 * MAX_CLUSTERS:
            self._kept, self._kept_count = [self._best()], MAX_CLUSTERS

    def _best(self) -> Chains:
        chains = np.concatenate(self._kept)
        best: Chains = chains[np.argsort(-chains["score"], kind="stable")[:MAX_CLUSTERS]]
        return best


class Clustering:
    def __init__(self, scan: Scan, parameters: ScanParameters, check: Callable[[], None]) -> None:
        self._scan, self._parameters, self._check = scan, parameters, check
        self._hits_per_base = scan.thresholds.hit_chances.sum() * parameters.strand_count
        self._chainer = self._new_chainer()
        self._sample: list[SequenceSet] = []

    def _new_chainer(self) -> _Chainer:
        # A chance hit's p-value is uniform below the threshold, so it scores 1 / ln 2 on average.
        gap_cost = _GAP_COST * self._hits_per_base * _STEPS_PER_BIT / np.log(2)
        return _Chainer(self._parameters.pvalue, gap_cost, self._parameters.max_gap)

    def sampling(self, chunks: Iterable[Records]) -> Iterator[Records]:
        """Pass the input on, and keep evenly spaced blocks of it."""
        number, step = 0, 1
        for chunk in chunks:
            for first in range(0, chunk.size, _BLOCK):
                if number % step == 0:
                    block = chunk.cut(first, min(first + _BLOCK, chunk.size), slice(0))
                    codes = codes_of(block, self._parameters.mask_lowercase)
                    starts = (chunk.starts - first).clip(0, codes.size)
                    self._sample.append(SequenceSet(codes, np.union1d(starts, [0, codes.size])))
                if len(self._sample) > _SAMPLED_BLOCKS:
                    self._sample, step = self._sample[::2], 2 * step
                number += 1
            yield chunk

    def add(self, hits: HitColumns) -> None:
        self._chainer.add(hits)

    def finish(self) -> Clusters:
        chains = self._chainer.finish()
        pvalues = qvalues = np.empty(0)
        if chains.size:
            null, null_bases = self._null_chains()
            pvalues = _chances_of_as_much(chains["score"], null.finish()["score"], null.count)
            # An input with fewer chains than chance gives has had as many chances as any other.
            tests = max(self._chainer.count, round(null.count * self._scan.bases / null_bases))
            qvalues = step_up(pvalues, np.arange(1, chains.size + 1), tests)
        kept = qvalues <= REPORTED_QVALUE
        records, starts, ends, sites, scores = (chains[name][kept] for name in CHAIN.names or ())
        return Clusters(
            records, starts, ends, sites, scores / _STEPS_PER_BIT, pvalues[kept], qvalues[kept]
        )

    def _null_chains(self) -> tuple[_Chainer, int]:
        sample = SequenceSet.joined(self._sample)
        wanted = min(_NULL_BASES, _NULL_HITS / self._hits_per_base)
        sample = sample.sample(int(wanted), 1, Randomness("clusters"))
        copies = np.tile(np.arange(len(sample)), max(1, round(wanted / sample.codes.size)))
        null = sample.take(copies)
        pieces = null.cut(_SHUFFLED_PIECE, _SHUFFLED_PIECE)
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
    """`null_scores` are the best of `null_count`, best first."""
    tail = min(_TAIL, null_scores.size // 2)
    chances = (1 + np.searchsorted(-null_scores, -scores, "right")) / (1 + null_count)
    if tail:
        floor = null_scores[tail]
        scale = max((null_scores[:tail] - floor).mean(), _STEPS_PER_BIT)
        beyond = scores > floor
        chances[beyond] = (1 + tail) / (1 + null_count) * np.exp((floor - scores[beyond]) / scale)
    return chances

"""Each species' share of a sample, and whether it is really there."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.batches import Batch
from seqbits_classify.genome import GenomeClassifier
from seqbits_classify.kernels.breadth import share_witnesses
from seqbits_classify.kernels.calls import NONE
from seqbits_classify.kernels.evidence import WITNESS_LIMIT
from seqbits_classify.kernels.postings import FILTER_BITS
from seqbits_classify.kernels.spaced_keys import HASH_BITS, SAMPLING, SPAN, WEIGHT
from seqbits_classify.models import GenomeModel

Verdict = Literal["present", "relative", "undetermined"]

_BINS_PER_UNIT = 1000
_LOWEST_BIN, _HIGHEST_BIN = 700, 1350
_BINS = _HIGHEST_BIN - _LOWEST_BIN + 1


class Abundance(NamedTuple):
    """As the message of this name, but for `amount`: its depth, or else its reads."""

    node: int
    reads: int
    amount: float
    genus_reads: int = 0
    depth: float | None = None
    identity: float | None = None
    breadth: float | None = None
    verdict: Verdict = "undetermined"


class GenomeTally:
    """Sums the calls at genus or species by their best genome, in whole numbers: order is moot."""

    def __init__(self, classifier: GenomeClassifier, mates: int) -> None:
        self._classifier = classifier
        self._mates = mates
        genomes = classifier.genomes.size
        self._species_reads = np.zeros(genomes, np.int64)
        self._species_bases = np.zeros(genomes, np.int64)
        self._species_weight = np.zeros(genomes, np.int64)
        self._genus_reads = np.zeros(genomes, np.int64)
        self._identities = np.zeros((genomes, _BINS), np.int64)
        self._sightings = np.zeros(_witness_postings(classifier), np.uint32)

    @staticmethod
    def memory(classifier: GenomeClassifier) -> int:
        return 8 * _BINS * classifier.genomes.size + 4 * _witness_postings(classifier)

    @property
    def too_short(self) -> bool:
        """Whether there were reads to judge, and none was long enough to show its identity."""
        return bool(self._species_reads.any() and not self._identities.any())

    def add(self, batch: Batch) -> None:
        model, genomes = self._classifier.model, self._classifier.genomes
        nodes, nearest = batch.calls["node"], batch.calls["nearest"]
        close = np.flatnonzero((nodes != NONE) & (nodes >= genomes["genus"][nearest]))
        nearest, bases = nearest[close], np.diff(batch.starts)[close] - self._mates
        weights = 1 + bases // model.bases_per_read
        at_species = nodes[close] == genomes["species"][nearest]
        np.add.at(self._species_reads, nearest[at_species], 1)
        np.add.at(self._species_bases, nearest, bases * at_species)
        np.add.at(self._species_weight, nearest, weights * at_species)
        np.add.at(self._genus_reads, nearest[~at_species], 1)

        # Unknown bases shorten a read too, and show only in its few keys.
        windows = model.identity_length - SPAN + 1
        long_enough = bases - self._mates * (SPAN - 1) >= windows
        long_enough &= 2 * SAMPLING * batch.calls["keys"][close] >= windows
        bins = np.rint(batch.calls["identity"][close] * _BINS_PER_UNIT).astype(np.int64)
        bins = bins.clip(_LOWEST_BIN, _HIGHEST_BIN) - _LOWEST_BIN
        np.add.at(self._identities.ravel(), nearest * _BINS + bins, weights * long_enough)
        np.add.at(self._sightings, batch.witnesses, np.uint32(1))

    def abundances(self) -> Iterator[Abundance]:
        classifier = self._classifier
        hits, seen = np.zeros((2, classifier.genomes.size), np.int64)
        share_witnesses(classifier.index, self._sightings, hits, seen)
        lengths = np.array([r.sequence.known_bases for r in classifier.contents.references])
        for node, genomes in classifier.contents.members.items():
            reads = self._species_reads[genomes]
            depth = float((self._species_bases[genomes] / lengths[genomes]).sum())
            genus_reads = self._genus_reads[genomes]
            row = Abundance(node, int(reads.sum()), depth, int(genus_reads.sum()), depth)
            identities = self._identities[genomes].sum(axis=0)
            if identities.any():
                best = genomes[(reads + genus_reads).argmax()]
                identity = min(_quantile(identities, 0.5), 1.0)
                keys = classifier.genome_keys[best] * WITNESS_LIMIT / 2**HASH_BITS
                breadth = _breadth(keys * identity**WEIGHT, hits[best], seen[best])
                own_weight = int(self._species_weight[genomes].sum())
                verdict = _verdict(identities, own_weight, breadth, classifier.model)
                row = row._replace(identity=identity, breadth=breadth, verdict=verdict)
            yield row


def _verdict(
    identities: NDArray[np.int64], own_weight: int, breadth: float | None, model: GenomeModel
) -> Verdict:
    if identities.sum() < model.min_reads or breadth is None:
        return "undetermined"
    median = _quantile(identities, 0.5)
    if median < model.present_identity or breadth < model.present_breadth:
        return "relative"
    # No read is more than identical. If the best seem so, the errors were overstated by as much.
    cautious = median / max(_quantile(identities, 1 - model.best_reads), 1.0)
    # Reads that a sister species shares are identical too, but stop at the genus.
    if cautious >= model.present_identity and own_weight >= model.min_reads:
        return "present"
    return "undetermined"


def _breadth(shared_keys: float, hits: int, seen: int) -> float | None:
    """The keys seen, over those that as many hits at random places would show."""
    return min(seen / (shared_keys * -math.expm1(-hits / shared_keys)), 1.0) if hits else None


def _quantile(histogram: NDArray[np.int64], share: float) -> float:
    below = np.cumsum(histogram)
    return (_LOWEST_BIN + int(np.searchsorted(below, share * below[-1]))) / _BINS_PER_UNIT


def _witness_postings(classifier: GenomeClassifier) -> int:
    index = classifier.index
    return int(index.buckets[WITNESS_LIMIT >> index.fingerprint_bits] >> FILTER_BITS)

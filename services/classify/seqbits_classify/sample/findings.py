"""From a sample's tally to the evidence on one species."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.breadth import count_held, count_sightings
from seqbits_classify.kernels.spaced_keys import WEIGHT
from seqbits_classify.kernels.tally import (
    BINS_PER_UNIT,
    ERROR_STEPS,
    LONG,
    LOWEST_BIN,
    SHORT,
    Tally,
)
from seqbits_classify.models.genome import GenomeClassifier
from seqbits_classify.sample.breadth import Breadth, measure_breadth

_KEYS_COMPARED = 4000
_LOW_BITS = 0xFFFF


class Identity(NamedTuple):
    """Of some reads to a species, allowing for their errors."""

    reads: int
    median: float
    low: float
    """A cautious stand-in for the median."""
    error_rate: float

    def rescaling(self, times: float) -> float:
        """The factor on these identities, if the reads have this many times the expected errors."""
        return (1 - self.error_rate) / (1 - times * self.error_rate)


class Findings(NamedTuple):
    """Of the reads at a species or its genus that fit it best."""

    species_reads: int
    read_length: float
    errors_stated: bool
    all_reads: Identity
    short_reads: Identity
    long_reads: Identity
    breadth: Breadth | None
    """None if there are too few reads to measure it."""
    rival_identity: float
    """Of its best genome to the most similar of another species. Measured along with breadth."""


def findings_of(
    tally: Tally, genomes: list[int], best: int, classifier: GenomeClassifier, mates: int
) -> Findings | None:
    """Of the species that has these genomes. None if none of its reads has an identity."""
    sums, identities = tally.sums[genomes], tally.identities[genomes].sum(axis=0)
    if not identities.any():
        return None
    model = classifier.model
    all_reads, breadth, rival_identity = _identity(sums, identities.sum(axis=0)), None, 0.0
    if all_reads.reads >= model.min_reads:
        witnesses = classifier.witness_keys(best)
        breadth = measure_breadth(
            sightings=count_sightings(classifier.index, witnesses, tally.sightings),
            anchors=_places_of(tally.anchors[genomes], witnesses),
            reads=int(sums["reads"].sum()),
            hits=int(sums["hits"].sum()),
            identity=min(all_reads.median, 1.0),
            model=model,
        )
        rival_identity = _rival_identity(classifier, best, witnesses)
    return Findings(
        species_reads=int(sums["species_weight"].sum()),
        read_length=mean_length(sums, mates),
        errors_stated=classifier.errors_stated,
        all_reads=all_reads,
        short_reads=_identity(sums[:, SHORT], identities[SHORT], model.median_deviations),
        long_reads=_identity(sums[:, LONG], identities[LONG]),
        breadth=breadth,
        rival_identity=rival_identity,
    )


def _places_of(anchors: NDArray[np.int64], witnesses: NDArray[np.int64]) -> NDArray[np.intp]:
    """A table of the anchors' low bits rules out nearly every witness without a search."""
    has_anchor = np.zeros(_LOW_BITS + 1, np.bool_)
    has_anchor[anchors & _LOW_BITS] = True
    places = np.flatnonzero(has_anchor[witnesses & _LOW_BITS])
    return places[np.isin(witnesses[places], anchors, kind="sort")]


def _rival_identity(
    classifier: GenomeClassifier, genome: int, witnesses: NDArray[np.int64]
) -> float:
    sampled = witnesses[:: witnesses.size // _KEYS_COMPARED + 1].copy()
    held = count_held(classifier.index, sampled, classifier.genomes.size)
    # A genome that is labelled only with the genus, say, may well be of this species.
    lineage = classifier.contents.taxonomy.path(classifier.nodes[genome])
    most = held.max(where=~np.isin(classifier.nodes, lineage), initial=0)
    return float((most / max(sampled.size, 1)) ** (1 / WEIGHT))


def mean_length(sums: NDArray[np.void], mates: int) -> float:
    return float(sums["bases"].sum() / sums["reads"].sum() / mates)


def _identity(
    sums: NDArray[np.void], histogram: NDArray[np.int64], deviations: float = 0
) -> Identity:
    """Among close species each gets the reads that happen to fit it best, which flatters it.

    So the more of its reads it shares with them, the further `low` is from the median.
    """
    reads = int(histogram.sum())
    unshared = 1 - int(sums["shared"].sum()) / max(int(sums["reads"].sum()), 1)
    low = _quantile(histogram, unshared * (1 - deviations / max(reads, 1) ** 0.5) / 2)
    return Identity(reads, _quantile(histogram, 0.5), low, mean_errors(sums))


def mean_errors(sums: NDArray[np.void]) -> float:
    return round(int(sums["errors"].sum()) / max(int(sums["reads"].sum()), 1)) / ERROR_STEPS


def _quantile(histogram: NDArray[np.int64], share: float) -> float:
    below = np.cumsum(histogram)
    return (LOWEST_BIN + int(np.searchsorted(below, share * below[-1]))) / BINS_PER_UNIT

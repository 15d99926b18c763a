"""Each species' share of a sample, and the evidence for its verdict."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.batches import Batch
from seqbits_classify.genome import GenomeClassifier
from seqbits_classify.kernels.breadth import count_sightings
from seqbits_classify.kernels.genome_calls import FROM_QUALITIES
from seqbits_classify.kernels.postings import FILTER_BITS
from seqbits_classify.kernels.spaced_keys import WITNESS_LIMIT
from seqbits_classify.kernels.tally import (
    BINS_PER_UNIT,
    ERROR_STEPS,
    GENOME_SUMS,
    IDENTITY_BINS,
    LOWEST_BIN,
    Tally,
    TallyRule,
    add_calls,
)
from seqbits_classify.verdicts import Findings, Verdict, breadth, verdict

_NOISY = 0.03
_MANY = 0.25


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
    def __init__(self, classifier: GenomeClassifier, mates: int) -> None:
        self._classifier = classifier
        model, genomes = classifier.model, classifier.genomes.size
        self._rule = TallyRule(mates, model.identity_length, model.bases_per_read)
        self._tally = Tally(
            np.zeros(genomes, GENOME_SUMS),
            np.zeros((genomes, IDENTITY_BINS), np.int64),
            np.zeros(_witness_postings(classifier), np.uint32),
        )
        self._errors_stated = classifier.genome_rule.error_rate != FROM_QUALITIES

    @staticmethod
    def memory(classifier: GenomeClassifier) -> int:
        return 8 * IDENTITY_BINS * classifier.genomes.size + 4 * _witness_postings(classifier)

    def add(self, batch: Batch) -> None:
        add_calls(*batch, self._classifier.genomes, self._rule, self._tally)

    @property
    def error_rate(self) -> float:
        return _mean_errors(self._tally.sums)

    def abundances(self) -> Iterator[Abundance]:
        contents = self._classifier.contents
        lengths = np.array([reference.sequence.known_bases for reference in contents.references])
        for node, genomes in contents.members.items():
            sums = self._tally.sums[genomes]
            reads = int(sums["species_reads"].sum())
            depth = float((sums["species_bases"] / lengths[genomes]).sum())
            row = Abundance(node, reads, depth, int(sums["reads"].sum()) - reads, depth)
            if found := self._findings(genomes):
                row = row._replace(
                    identity=min(found.median_identity, 1.0),
                    breadth=found.breadth.least if found.breadth else None,
                    verdict=verdict(found, self._classifier.model),
                )
            yield row

    def warnings(self) -> Iterator[str]:
        model, sums = self._classifier.model, self._tally.sums
        reads = int(sums["reads"].sum())
        if not reads:
            return
        if not self._tally.identities.any():
            yield (
                f"Reads under {model.identity_length} bases cannot tell a species from its "
                "relatives, so every verdict is undetermined."
            )
        if not model.long_read <= self._read_length(sums) < model.bases_per_read:
            return
        if self._errors_stated and self.error_rate > _NOISY:
            yield (
                "The verdicts rest on the stated error rate. If it is too high by 0.02, a close "
                "relative can pass as present."
            )
        stopped = int(sums["uncorrected"].sum())
        if not self._errors_stated and stopped > _MANY * reads:
            yield (
                f"{stopped:,} of {reads:,} long reads stopped at genus. They have no usable "
                "qualities, so errors count as divergence. If they are noisy, give --error-rate."
            )

    def _findings(self, genomes: list[int]) -> Findings | None:
        classifier, model = self._classifier, self._classifier.model
        sums, identities = self._tally.sums[genomes], self._tally.identities[genomes].sum(axis=0)
        if not (measured := int(identities.sum())):
            return None
        median, seen = _quantile(identities, 0.5), None
        if measured >= model.min_reads:
            witnesses = classifier.witness_keys(genomes[sums["reads"].argmax()])
            sightings = count_sightings(classifier.index, witnesses, self._tally.sightings)
            reads, hits = int(sums["reads"].sum()), int(sums["hits"].sum())
            seen = breadth(sightings, reads, hits, min(median, 1.0), model)
        errors = _mean_errors(sums)
        return Findings(
            species_reads=int(sums["species_weight"].sum()),
            read_length=self._read_length(sums),
            median_identity=median,
            low_identity=_quantile(identities, (1 - model.median_deviations / measured**0.5) / 2),
            breadth=seen,
            error_rate=errors if errors or self._errors_stated else None,
        )

    def _read_length(self, sums: NDArray[np.void]) -> float:
        return float(sums["bases"].sum() / sums["reads"].sum() / self._rule.mates)


def _mean_errors(sums: NDArray[np.void]) -> float:
    return round(int(sums["errors"].sum()) / max(int(sums["reads"].sum()), 1)) / ERROR_STEPS


def _quantile(histogram: NDArray[np.int64], share: float) -> float:
    below = np.cumsum(histogram)
    return (LOWEST_BIN + int(np.searchsorted(below, share * below[-1]))) / BINS_PER_UNIT


def _witness_postings(classifier: GenomeClassifier) -> int:
    index = classifier.index
    return int(index.buckets[WITNESS_LIMIT >> index.fingerprint_bits] >> FILTER_BITS)

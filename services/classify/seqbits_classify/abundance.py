"""Each species' share of a sample, and the evidence for its verdict."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.batches import Batch
from seqbits_classify.breadth import Breadth, measure_breadth
from seqbits_classify.genome import GenomeClassifier
from seqbits_classify.kernels.breadth import count_sightings
from seqbits_classify.kernels.genome_calls import FROM_QUALITIES
from seqbits_classify.kernels.postings import FILTER_BITS
from seqbits_classify.kernels.spaced_keys import WITNESS_LIMIT
from seqbits_classify.kernels.tally import (
    ANCHORS,
    BINS_PER_UNIT,
    ERROR_STEPS,
    GENOME_SUMS,
    IDENTITY_BINS,
    LONG,
    LOWEST_BIN,
    NO_ANCHOR,
    SHORT,
    Tally,
    TallyRule,
    add_calls,
)
from seqbits_classify.verdicts import Findings, Identity, Verdict, verdict

_NOISY = 0.03
_MANY = 0.25
_WHOLE = 0.5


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
        self._rule = TallyRule(
            mates,
            model.identity_length,
            model.bases_per_read,
            model.long_read,
            model.present_identity,
        )
        self._tally = Tally(
            np.zeros((genomes, 2), GENOME_SUMS),
            np.zeros((genomes, 2, IDENTITY_BINS), np.int64),
            np.zeros(_witness_postings(classifier), np.uint32),
            np.full((genomes, ANCHORS), NO_ANCHOR),
        )
        self._errors_stated = classifier.genome_rule.error_rate != FROM_QUALITIES

    @staticmethod
    def memory(classifier: GenomeClassifier) -> int:
        per_genome = 8 * (2 * IDENTITY_BINS + ANCHORS)
        return per_genome * classifier.genomes.size + 4 * _witness_postings(classifier)

    def add(self, batch: Batch) -> None:
        add_calls(*batch, self._classifier.genomes, self._rule, self._tally)

    @property
    def error_rate(self) -> float:
        return _mean_errors(self._tally.sums)

    def abundances(self) -> Iterator[Abundance]:
        contents = self._classifier.contents
        all_lengths = np.array([r.sequence.known_bases for r in contents.references])
        for node, genomes in contents.members.items():
            sums, lengths = self._tally.sums[genomes], all_lengths[genomes]
            # A plasmid or a gene that was added as a reference of its own stands for no genome.
            is_whole = lengths >= _WHOLE * lengths.max()
            lengths = np.where(is_whole, lengths, lengths.max())
            reads = int(sums["species_reads"].sum())
            depth = float((sums["species_bases"].sum(axis=1) / lengths).sum())
            row = Abundance(node, reads, depth, int(sums["reads"].sum()) - reads, depth)
            if found := self._findings(genomes, is_whole):
                row = row._replace(
                    identity=min(found.all_reads.median, 1.0),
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
                "Below a depth of about 5, the verdicts rest on the stated error rate. If it is "
                "too high by 0.02, a close relative can pass as present."
            )
        stopped = int(sums["uncorrected"].sum())
        if not self._errors_stated and stopped > _MANY * reads:
            yield (
                f"{stopped:,} of {reads:,} long reads stopped at genus. They have no usable "
                "qualities, so errors count as divergence. If they are noisy, give --error-rate."
            )

    def _findings(self, genomes: list[int], is_whole: NDArray[np.bool_]) -> Findings | None:
        sums, identities = self._tally.sums[genomes], self._tally.identities[genomes].sum(axis=0)
        if not identities.any():
            return None
        model = self._classifier.model
        all_reads, breadth = _identity(sums, identities.sum(axis=0)), None
        if all_reads.reads >= model.min_reads:
            best = genomes[np.where(is_whole, sums["reads"].sum(axis=1), -1).argmax()]
            breadth = self._breadth(genomes, best, min(all_reads.median, 1.0))
        return Findings(
            species_reads=int(sums["species_weight"].sum()),
            read_length=self._read_length(sums),
            errors_stated=self._errors_stated,
            all_reads=all_reads,
            short_reads=_identity(sums[:, SHORT], identities[SHORT], model.median_deviations),
            long_reads=_identity(sums[:, LONG], identities[LONG]),
            breadth=breadth,
        )

    def _breadth(self, genomes: list[int], best: int, identity: float) -> Breadth | None:
        """Of all the reads of a species, on its best genome."""
        classifier, sums = self._classifier, self._tally.sums[genomes]
        witnesses, anchors = (
            classifier.witness_keys(best),
            np.sort(self._tally.anchors[genomes], None),
        )
        return measure_breadth(
            sightings=count_sightings(classifier.index, witnesses, self._tally.sightings),
            is_anchor=anchors.take(anchors.searchsorted(witnesses), mode="clip") == witnesses,
            reads=int(sums["reads"].sum()),
            hits=int(sums["hits"].sum()),
            identity=identity,
            model=classifier.model,
        )

    def _read_length(self, sums: NDArray[np.void]) -> float:
        return float(sums["bases"].sum() / sums["reads"].sum() / self._rule.mates)


def _identity(
    sums: NDArray[np.void], histogram: NDArray[np.int64], deviations: float = 0
) -> Identity:
    """Among close species each gets the reads that happen to fit it best, which flatters it.

    So the more of its reads it shares with them, the further `low` is from the median.
    """
    reads = int(histogram.sum())
    unshared = 1 - int(sums["shared"].sum()) / max(int(sums["reads"].sum()), 1)
    low = _quantile(histogram, unshared * (1 - deviations / max(reads, 1) ** 0.5) / 2)
    return Identity(reads, _quantile(histogram, 0.5), low, _mean_errors(sums))


def _mean_errors(sums: NDArray[np.void]) -> float:
    return round(int(sums["errors"].sum()) / max(int(sums["reads"].sum()), 1)) / ERROR_STEPS


def _quantile(histogram: NDArray[np.int64], share: float) -> float:
    below = np.cumsum(histogram)
    return (LOWEST_BIN + int(np.searchsorted(below, share * below[-1]))) / BINS_PER_UNIT


def _witness_postings(classifier: GenomeClassifier) -> int:
    index = classifier.index
    return int(index.buckets[WITNESS_LIMIT >> index.fingerprint_bits] >> FILTER_BITS)

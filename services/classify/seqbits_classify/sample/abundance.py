"""Each species' share of a sample, and the evidence for its verdict."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from seqbits.results.samples import Abundance
from seqbits_classify.kernels.postings import FILTER_BITS
from seqbits_classify.kernels.spaced_keys import WITNESS_LIMIT
from seqbits_classify.kernels.tally import (
    ANCHORS,
    GENOME_SUMS,
    IDENTITY_BINS,
    NO_ANCHOR,
    Tally,
    TallyRule,
    add_calls,
)
from seqbits_classify.models.batches import Batch
from seqbits_classify.models.genome import GenomeClassifier
from seqbits_classify.sample.findings import findings_of, mean_errors, mean_length
from seqbits_classify.sample.verdicts import judge, unmeasured

_NOISY_ERROR_RATE = 0.03
_MANY_STOPPED = 0.25
_WHOLE_LENGTH = 0.5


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

    @staticmethod
    def memory(classifier: GenomeClassifier) -> int:
        per_genome = 8 * (2 * IDENTITY_BINS + ANCHORS)
        return per_genome * classifier.genomes.size + 4 * _witness_postings(classifier)

    def add(self, batch: Batch) -> None:
        add_calls(*batch[:3], self._classifier.genomes, self._rule, self._tally)

    @property
    def error_rate(self) -> float:
        return mean_errors(self._tally.sums)

    def abundances(self) -> Iterator[Abundance]:
        contents, model = self._classifier.contents, self._classifier.model
        all_lengths = np.array([r.sequence.known_bases for r in contents.references])
        for node, genomes in contents.members.items():
            sums, lengths = self._tally.sums[genomes], all_lengths[genomes]
            taxon = contents.taxonomy.taxa[node]
            if not sums["reads"].any():
                yield Abundance(taxon, 0, depth=0.0, doubt="few_reads")
                continue
            # A plasmid or a gene that was added as a reference of its own stands for no genome.
            is_whole = lengths >= _WHOLE_LENGTH * lengths.max()
            lengths = np.where(is_whole, lengths, lengths.max())
            reads = int(sums["species_reads"].sum())
            depth = float((sums["species_bases"].sum(axis=1) / lengths).sum())
            row = Abundance(taxon, reads, int(sums["reads"].sum()) - reads, depth)
            best = genomes[np.where(is_whole, sums["reads"].sum(axis=1), -1).argmax()]
            if found := findings_of(self._tally, genomes, best, self._classifier, self._rule.mates):
                verdict, doubt = judge(found, model)
                yield replace(
                    row,
                    identity=min(found.all_reads.median, 1.0),
                    breadth=found.breadth.least if found.breadth else None,
                    verdict=verdict,
                    doubt=doubt,
                )
            else:
                yield replace(row, doubt=unmeasured(reads, model))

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
        if not model.may_be_noisy(mean_length(sums, self._rule.mates)):
            return
        if self._classifier.errors_stated and self.error_rate > _NOISY_ERROR_RATE:
            yield (
                "Below a depth of about 5, the verdicts rest on the stated error rate. If it is "
                "too high by 0.02, a close relative can pass as present."
            )
        stopped = int(sums["uncorrected"].sum())
        if not self._classifier.errors_stated and stopped > _MANY_STOPPED * reads:
            yield (
                f"{stopped:,} of {reads:,} long reads stopped at genus. They have no usable "
                "qualities, so errors count as divergence. If they are noisy, give --error-rate."
            )


def _witness_postings(classifier: GenomeClassifier) -> int:
    index = classifier.index
    return int(index.buckets[WITNESS_LIMIT >> index.fingerprint_bits] >> FILTER_BITS)

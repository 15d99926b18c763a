"""What a whole sample adds up to."""

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.abundance import Abundance, GenomeTally
from seqbits_classify.batches import Batch
from seqbits_classify.genome import GenomeClassifier
from seqbits_classify.kernels.calls import DIVERGENT, NONE, REASONS, WEAK_MATCH
from seqbits_classify.kernels.genome_calls import FROM_QUALITIES
from seqbits_classify.library import Classifier

_LONG_READ = 1000
_MILLION = 1_000_000


class Sample:
    def __init__(self, classifier: Classifier, mates: int) -> None:
        self._classifier = classifier
        self._genomes = (
            GenomeTally(classifier, mates) if isinstance(classifier, GenomeClassifier) else None
        )
        self.node_reads = np.zeros(len(classifier.contents.taxonomy), np.int64)
        self.reasons = np.zeros(REASONS, np.int64)
        self._errors_per_million = 0
        self._long_reads = self._long_divergent = 0

    @staticmethod
    def memory(classifier: Classifier) -> int:
        return GenomeTally.memory(classifier) if isinstance(classifier, GenomeClassifier) else 0

    def add(self, batch: Batch) -> None:
        calls = batch.calls
        classified = calls["node"] != NONE
        np.add.at(self.node_reads, calls["node"][classified], 1)
        self.reasons += np.bincount(calls["reason"], minlength=REASONS)
        if self._genomes:
            self._genomes.add(batch)
            self._errors_per_million += int((calls["error_rate"] * _MILLION).astype(int).sum())
            uncorrected = (
                classified & (np.diff(batch.starts) > _LONG_READ) & (calls["error_rate"] == 0)
            )
            self._long_reads += int(uncorrected.sum())
            self._long_divergent += int((calls["reason"][uncorrected] == DIVERGENT).sum())

    @property
    def reads(self) -> int:
        return int(self.reasons.sum())

    @property
    def classified(self) -> int:
        return int(self.node_reads.sum())

    @property
    def error_rate(self) -> float:
        return round(self._errors_per_million / max(self.classified, 1)) / _MILLION

    def clade_reads(self) -> NDArray[np.int64]:
        before = np.concatenate([[0], np.cumsum(self.node_reads)])
        return before[self._classifier.contents.taxonomy.tree.stops] - before[:-1]

    def abundances(self) -> list[Abundance]:
        """A row for each species of the panel, most abundant first."""
        if self._genomes:
            rows = list(self._genomes.abundances())
        else:
            reads = self.node_reads.tolist()
            rows = [Abundance(n, reads[n], reads[n]) for n in self._classifier.contents.members]
        return sorted(rows, key=lambda row: (-row.amount, -row.genus_reads, row.node))

    def warnings(self) -> list[str]:
        classifier, warnings = self._classifier, []
        if not isinstance(classifier, GenomeClassifier):
            if self.reasons[WEAK_MATCH] > self.classified:
                warnings.append(
                    f"Most matches were too weak to tell from chance at k = {classifier.model.k}. "
                    "Shotgun reads need a genome panel; --no-background calls every read anyway."
                )
            return warnings
        unstated = classifier.genome_rule.error_rate == FROM_QUALITIES
        if unstated and 4 * self._long_divergent > self._long_reads:
            warnings.append(
                f"{self._long_divergent:,} of {self._long_reads:,} classified long reads stopped "
                "above species. They have no usable qualities, so their errors count as "
                "divergence. If they are noisy reads, give --error-rate."
            )
        if self._genomes and self._genomes.too_short:
            warnings.append(
                f"Reads under {classifier.model.identity_length} bases cannot tell a species from "
                "its relatives, so every verdict is undetermined."
            )
        return warnings

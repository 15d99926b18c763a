"""What a whole sample adds up to."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from seqbits.results.samples import Abundance
from seqbits_classify.kernels.calls import NO_MATCH, NONE, REASONS, WEAK_MATCH
from seqbits_classify.models.batches import Batch
from seqbits_classify.models.genome import GenomeClassifier
from seqbits_classify.models.library import Classifier
from seqbits_classify.sample.abundance import GenomeTally


class Sample:
    def __init__(self, classifier: Classifier, mates: int) -> None:
        self._contents = classifier.contents
        self._genomes = (
            GenomeTally(classifier, mates) if isinstance(classifier, GenomeClassifier) else None
        )
        self.node_reads = np.zeros(len(self._contents.taxonomy), np.int64)
        self.reasons = np.zeros(REASONS, np.int64)

    @staticmethod
    def memory(classifier: Classifier) -> int:
        return GenomeTally.memory(classifier) if isinstance(classifier, GenomeClassifier) else 0

    def add(self, batch: Batch) -> None:
        nodes = batch.calls["node"]
        np.add.at(self.node_reads, nodes[nodes != NONE], 1)
        self.reasons += np.bincount(batch.calls["reason"], minlength=REASONS)
        if self._genomes:
            self._genomes.add(batch)

    @property
    def reads(self) -> int:
        return int(self.reasons.sum())

    @property
    def classified(self) -> int:
        return int(self.node_reads.sum())

    @property
    def error_rate(self) -> float:
        return self._genomes.error_rate if self._genomes else 0.0

    def clade_reads(self) -> NDArray[np.int64]:
        before: NDArray[np.int64] = np.concatenate([[0], np.cumsum(self.node_reads)])
        return before[self._contents.taxonomy.tree.stops] - before[:-1]

    def abundances(self) -> list[Abundance]:
        """A row for each species of the panel, most abundant first."""
        if self._genomes:
            rows = list(self._genomes.abundances())
        else:
            taxa, reads = self._contents.taxonomy.taxa, self.node_reads.tolist()
            rows = [Abundance(taxa[node], reads[node]) for node in self._contents.members]
        rows.sort(key=lambda row: (-_amount(row), -row.genus_reads))
        total = sum(map(_amount, rows)) or 1
        return [replace(row, abundance=_amount(row) / total) for row in rows]

    def warnings(self) -> list[str]:
        if self._genomes:
            return list(self._genomes.warnings())
        if self.reasons[[NO_MATCH, WEAK_MATCH]].sum() > self.classified:
            return [
                f"Most reads could not be told from chance at k = {self._contents.model.width}. "
                "Shotgun reads need a genome panel; --no-background calls every read anyway."
            ]
        return []


def _amount(row: Abundance) -> float:
    return row.reads if row.depth is None else row.depth

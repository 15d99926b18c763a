"""Fits the constants of the `nearest` method, and prints them for `amplicon/settings.py`.

It sees only the half of the genera that `classify_16s` marks as tuned on, in splits of its own:
their genes whole, as 250 bases and with simulated errors, and their real Nanopore reads. The fit is
by weighted maximum likelihood, first at the genus and then for each higher rank's row. Few
higher taxa are absent from a split, so for those each read's own taxon is also left out in turn.
"""

import tempfile
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from benchmarks import classify_16s as data
from seqbits.panels import NewReference
from seqbits.taxa import MAIN_RANKS
from seqbits_classify.models.amplicon.confidence import CallEvidence, confidence_of, log_odds
from seqbits_classify.models.amplicon.settings import SETTINGS, Rank, Weights
from seqbits_classify.models.batches import fragments_of
from tests.classify.synthetic import Lab, noisy, records

SEEDS = range(1, 7)
GENUS = MAIN_RANKS.index("genus")
OWN, RIVAL, ABSENT = range(3)
WEIGHTS = {
    "whole": (1, 8, 0.5),
    "250 bases": (1, 2.35, 0.15),
    "simulated errors": (0.25, 0.5, 0.1),
    "Nanopore": (7, 2, 0.8),
    "left out": (0, 0, 10),
}
"""Of a read whose taxon is its nearest gene's, another of the panel's, or absent.

They decide how strict a confidence of 0.5 is, and were chosen to match SINTAX's 0.8 on these reads.
"""
HIGHER_WEIGHTS = (1, 2, 1)
"""Further factors above the genus, where users expect fewer wrong names."""
SCALES = "error_cost", "pseudo_edits"


class Examples(NamedTuple):
    kind: str
    evidence: CallEvidence
    outcomes: np.ndarray
    """[reads, ranks down to genus]"""
    only_for: int | None = None
    """The one rank that they serve, if not all."""


class Panel:
    def __init__(self, lab, name, genes):
        references = (
            NewReference(
                str(n), {"gene": gene.bases}, ";".join(map("{}__{}".format, "dpcofg", gene.lineage))
            )
            for n, gene in enumerate(genes)
        )
        lab.add(name, references, model="composition")
        self.classifier = lab.classifier(name)
        self.lineages = [genes[int(r.name)].lineage for r in self.classifier.contents.references]
        self.taxa = {lineage[: rank + 1] for lineage in self.lineages for rank in range(GENUS + 1)}

    def examples(self, kind, reads, error_rates=None):
        fragments = fragments_of(records([r.bases for r in reads], [r.qualities for r in reads]))
        if error_rates is not None:
            fragments = fragments._replace(error_rates=error_rates)
        evidence = self.classifier.evidence(fragments)
        outcomes = [
            [self._outcome(read.lineage[: rank + 1], gene) for rank in range(GENUS + 1)]
            for read, gene in zip(reads, evidence.found.nearest, strict=True)
        ]
        return Examples(kind, evidence, np.array(outcomes))

    def left_out(self, rank, reads):
        """Examples from the panel less each read's taxon. A reference here is one gene."""
        for taxon, group in groupby(sorted(reads), lambda read: read.lineage[: rank + 1]):
            genes = [n for n, lineage in enumerate(self.lineages) if lineage[: rank + 1] == taxon]
            if genes:
                matrix = self.classifier.matrix._replace(left_out=(genes[0], genes[-1] + 1))
                fragments = fragments_of(records([read.bases for read in group]))
                evidence = replace(self.classifier, matrix=matrix).evidence(fragments)
                outcomes = np.full((evidence.error_rates.size, GENUS + 1), ABSENT)
                yield Examples("left out", evidence, outcomes, only_for=rank)

    def _outcome(self, taxon, gene):
        if taxon not in self.taxa:
            return ABSENT
        return OWN if self.lineages[gene][: len(taxon)] == taxon else RIVAL


def all_examples(lab):
    genes = data.read_genes()
    for seed in SEEDS:
        random = np.random.default_rng(seed)
        references, queries = data.split(genes, random)
        panel, queries = (
            Panel(lab, f"split{seed}", references),
            [q for q in queries if q.was_tuned_on],
        )
        yield panel.examples("whole", queries)
        yield panel.examples("250 bases", [data.cut(query, 250, random) for query in 2 * queries])
        rates = random.uniform(0.01, 0.14, len(queries))
        reads = [
            query._replace(bases=noisy(query.bases, rate, seed * len(genes) + number))
            for number, (query, rate) in enumerate(zip(queries, rates, strict=True))
        ]
        # Qualities tell a read's errors only roughly.
        yield panel.examples(
            "simulated errors", reads, rates * random.lognormal(0, 0.15, rates.size)
        )
    reads = [data.cut(query, length, random) for query in queries for length in (None, 250)]
    for rank in range(1, GENUS):
        yield from panel.left_out(rank, reads)
    rdp = data.read_genes(data.RDP)
    mock = data.read_mock_community(rdp, "minimap2")
    for name, references in ("rdp", rdp), ("rdp-less-mock", data.without_genera_of(mock, rdp)):
        yield Panel(lab, name, references).examples("Nanopore", [r for r in mock if r.was_tuned_on])


def joined(parts, rank):
    """Arrays, or tuples of them at any depth, end to end. Of the ranks, only this one is kept."""
    if isinstance(parts[0], tuple):
        return parts[0]._make(joined(fields, rank) for fields in zip(*parts, strict=True))
    return np.concatenate([part[:, [rank]] if part.ndim == 2 else part for part in parts])


def loss_at(rank, examples):
    """The weighted mean of minus the log-likelihood, as a function of settings with one rank."""
    examples = [some for some in examples if some.only_for in (None, rank)]
    evidence = joined([some.evidence for some in examples], rank)
    outcomes = joined([some.outcomes for some in examples], rank)
    weights = np.concatenate([np.take(WEIGHTS[s.kind], s.outcomes[:, rank]) for s in examples])
    if rank < GENUS:
        weights = weights * np.take(HIGHER_WEIGHTS, outcomes[:, 0])

    def loss(settings):
        odds = log_odds(evidence, settings._replace(horizons=[settings.horizons[rank]]))
        losses = np.choose(outcomes, [0, *odds]) - np.log(confidence_of(*odds))
        return np.average(losses[:, 0], weights=weights)

    return loss


def settings_of(values):
    """Scales are fitted as their logs, which keeps them positive."""
    rank, scales, weights = np.split(values, np.cumsum([len(Rank._fields), len(SCALES)]))
    named = dict(zip(SCALES, np.exp(scales), strict=True))
    return SETTINGS._replace(ranks=[Rank(*rank)], weights=Weights(*weights), **named)


def fit(examples):
    loss, row = loss_at(GENUS, examples), np.zeros(len(Rank._fields))
    start = [*row, *np.zeros(len(SCALES) + len(Weights._fields))]
    fitted = settings_of(minimize(lambda values: loss(settings_of(values)), start, tol=1e-4).x)

    def fitted_at(rank):
        loss = loss_at(rank, examples)
        return Rank(
            *minimize(lambda values: loss(fitted._replace(ranks=[values])), row, tol=1e-4).x
        )

    (genus,) = fitted.ranks
    return fitted._replace(ranks=(genus, *map(fitted_at, range(1, GENUS)), genus, genus))


def main():
    with tempfile.TemporaryDirectory() as home:
        fitted = fit(list(all_examples(Lab(Path(home)))))
    for name in *SCALES, "weights", "ranks":
        print(name, np.round(getattr(fitted, name), 4).tolist())


if __name__ == "__main__":
    main()

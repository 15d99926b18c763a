"""From a sample's coverage to each species' verdict, identity and depth."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits.kinds import SMALLEST_CELL, Kind, is_plasmid, is_virus
from seqbits.results.samples import COVERAGE_BINS, IDENTITY_BINS, Abundance
from seqbits_classify.kernels.calls import NONE
from seqbits_classify.models.batches import Batch
from seqbits_classify.models.genome import GenomeClassifier
from seqbits_classify.panel.contents import Contents
from seqbits_classify.sample.alignments import KINDS, NOISY, Alignments, align_subsample
from seqbits_classify.sample.community import MIN_LENGTH, Community
from seqbits_classify.sample.coverage import Coverage, Subsample
from seqbits_classify.sample.errors import learn_errors
from seqbits_classify.sample.genomes import SpeciesGenomes
from seqbits_classify.sample.verdicts import MIN_BREADTH, MIN_READS, SPECIES_LINE, Finding

_ACCESSORY = 5.0
"""The share of a strain's genome that its reference lacks, over their divergence."""
_MOST_SEEN, _LOST_IF_NOISY = 0.1, 0.6


@dataclass
class Composition:
    """What a sample is made of. The rows' counts and abundance are yet to be filled in."""

    rows: dict[int, Abundance] = field(default_factory=dict)
    """By node, for the species that have been measured."""
    explained_bases: dict[int, float] = field(default_factory=dict)
    error_rate: float = 0.0
    warnings: list[str] = field(default_factory=list)


class GenomeSample:
    def __init__(self, classifier: GenomeClassifier, reserve: Callable[[int], None]) -> None:
        self._classifier = classifier
        self._genomes = SpeciesGenomes.of(classifier)
        self._coverage = Coverage(self._genomes.coordinates, classifier.nodes.size, reserve)
        self._genus_reads = np.zeros(classifier.nodes.size, np.int64)
        self._error_sum = self._error_count = 0

    def add(self, batch: Batch) -> None:
        assert batch.pieces
        self._coverage.add(batch.calls, batch.pieces)
        is_called = batch.calls["node"] != NONE
        nodes, nearest = batch.calls["node"][is_called], batch.calls["nearest"][is_called]
        species = self._classifier.panel.species
        at_genus = (nodes >= species["genus"][nearest]) & (nodes != species["node"][nearest])
        self._genus_reads += np.bincount(nearest[at_genus], minlength=species.size)
        rates = batch.calls["error_rate"][is_called]
        rates = rates[~np.isnan(rates)]
        # In whole millionths, which add up alike in any order.
        self._error_sum += int((rates * 1e6).astype(np.int64).sum())
        self._error_count += rates.size

    def composition(self, bases: int, check: Callable[[], None]) -> Composition:
        """Of the reads so far, which have this many bases."""
        classifier, subsample = self._classifier, self._coverage.subsample()
        reference_bases = self._coverage.reference_bases
        alignments = align_subsample(subsample, classifier, self._genomes, reference_bases)
        expected = self._error_sum / 1e6 / self._error_count if self._error_count else math.nan
        indel_rates = [rate * (kind == NOISY) for kind, rate in enumerate(alignments.indel_rates)]
        errors = [learn_errors(alignments.overlaps[k], expected, indel_rates[k]) for k in KINDS]
        lengths = subsample.sequences.lengths
        community = Community(subsample, lengths, alignments, errors, check)

        found = Composition(warnings=list(_warnings(lengths)))
        if lengths.size:
            rates = np.array([kind.sample.likely for kind in errors]) + indel_rates
            found.error_rate = float(np.average(rates[alignments.kinds], weights=subsample.bases))
        kinds = [_kind(classifier.contents, node) for node in classifier.nodes.tolist()]
        amounts = {
            species: _amount(species, kinds[species], finding, subsample, alignments)
            for species, finding in community.findings.items()
        }
        whole = _within_the_sample(amounts, community.findings, bases)
        for species, node in enumerate(classifier.nodes.tolist()):
            taxon, genus_reads = classifier.contents.taxonomy.taxa[node], self._genus_reads[species]
            row = Abundance(taxon, 0, int(genus_reads), 0.0, doubt="few_reads", kind=kinds[species])
            if species in community.findings:
                found.explained_bases[node] = whole[species]
                row = _measured(row, species, whole[species], subsample, alignments, community)
            found.rows[node] = row
        return found


class _Amount(NamedTuple):
    """A sample's bases from one genome."""

    shown: float
    """Those that align to the reference, with their mates and the rest of their reads."""
    accessory: float = 0.0
    """Those that are only expected, from genes that the reference lacks."""


def _amount(
    species: int, kind: Kind, found: Finding, subsample: Subsample, alignments: Alignments
) -> _Amount:
    matches = alignments.species[species]
    bases = subsample.bases[matches.pieces]
    aligned = float(found.members @ bases)
    if not (found.is_own_genome and found.divergence and aligned):
        return _Amount(aligned)
    is_won = subsample.species[matches.pieces] == species
    of_won = found.members @ (is_won * bases) / max(is_won @ bases, 1)
    won = subsample.bases[subsample.species == species].sum() + subsample.unplaced_bases[species]
    seen = aligned + of_won * (won - is_won @ bases)
    # Strains of a cell gain and lose genes as they diverge. Those of a virus or plasmid need not.
    lacking = _ACCESSORY * min(found.divergence.likely, SPECIES_LINE) if kind == "cell" else 0.0
    expected = aligned / (1 - lacking)
    # A contig that holds a prophage is not the phage's, and noisy tiles often fail to align.
    is_noisy = np.mean(alignments.kinds[matches.pieces] == NOISY)
    shown = min(seen, expected * (1 + _MOST_SEEN + _LOST_IF_NOISY * is_noisy))
    return _Amount(shown, max(expected - shown, 0.0))


def _within_the_sample(
    amounts: Mapping[int, _Amount], findings: Mapping[int, Finding], bases: int
) -> dict[int, float]:
    """Each genome's bases. Accessory genes can only be among those that no genome has shown."""
    # Reads on a small part of another reference may themselves be a strain's accessory genes.
    whole_genomes = [
        amounts[species]
        for species, found in findings.items()
        if found.is_own_genome and (found.breadth or 0) >= MIN_BREADTH
    ]
    spare = max(bases - sum(amount.shown for amount in whole_genomes), 0.0)
    wanted = sum(amount.accessory for amount in whole_genomes)
    granted = min(spare / wanted, 1.0) if wanted else 0.0
    return {species: shown + granted * accessory for species, (shown, accessory) in amounts.items()}


def _measured(
    row: Abundance,
    species: int,
    whole: float,
    subsample: Subsample,
    alignments: Alignments,
    community: Community,
) -> Abundance:
    """The row of a species whose genome gave the sample `whole` bases."""
    found, matches = community.findings[species], alignments.species[species]
    bases = subsample.bases[matches.pieces]
    aligned = float(found.members @ bases)
    row = replace(row, verdict=found.verdict, doubt=found.doubt, breadth=found.breadth)
    if not (found.divergence and aligned):
        return row
    high, identity, low = (1 - value for value in found.divergence)
    row = replace(row, identity=identity, identity_low=low, identity_high=high)
    if not found.is_own_genome:
        return row
    scale = whole / aligned / matches.length
    depths = matches.positions.sums(found.members * bases) * scale * matches.positions.count
    coverage = np.repeat(depths, COVERAGE_BINS).reshape(COVERAGE_BINS, -1).mean(axis=1)
    percent = np.rint(100 * community.reads[species].divergences).clip(0, IDENTITY_BINS - 1)
    identities = np.bincount(percent.astype(int), found.even * bases, IDENTITY_BINS)
    return replace(
        row,
        depth=float(found.even @ bases * scale),
        coverage=tuple(coverage.tolist()),
        identities=tuple((identities / identities.sum()).tolist()),
    )


def _kind(contents: Contents, node: int) -> Kind:
    names = [step.name for step in contents.taxonomy.lineage(node)]
    references = [contents.references[number] for number in contents.members[node]]
    # A whole genome's file may be named for its plasmids too.
    if is_plasmid(names[-1]) or all(
        is_plasmid(r.name) and r.sequence.codes < SMALLEST_CELL for r in references
    ):
        return "plasmid"
    return "virus" if any(map(is_virus, names)) else "cell"


def _warnings(lengths: NDArray[np.int64]) -> Iterator[str]:
    if lengths.size >= MIN_READS and lengths.max() < MIN_LENGTH:
        yield (
            f"Reads under {MIN_LENGTH} bases cannot tell a species from its relatives, so every "
            "verdict is undetermined."
        )

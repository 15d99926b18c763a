"""From a sample's coverage to each species' verdict, identity and depth."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from seqbits.results.samples import COVERAGE_BINS, IDENTITY_BINS, Abundance, Kind
from seqbits_classify.kernels.calls import NONE
from seqbits_classify.models.batches import Batch
from seqbits_classify.models.genome import GenomeClassifier
from seqbits_classify.panel.contents import Contents
from seqbits_classify.sample.alignments import KINDS, NOISY, Alignments, align_subsample
from seqbits_classify.sample.community import MIN_LENGTH, Community
from seqbits_classify.sample.coverage import Coverage, Subsample
from seqbits_classify.sample.errors import learn_errors
from seqbits_classify.sample.genomes import SpeciesGenomes
from seqbits_classify.sample.verdicts import MIN_READS, SPECIES_LINE

_ACCESSORY = 5.0
"""The share of a strain's genome that its reference lacks, over their divergence."""
_MOST_SEEN, _LOST_IF_NOISY = 0.1, 0.6
_VIRUS = re.compile(r"(phages?|viroids?)\b|virus|viria\b|viridae\b", re.IGNORECASE)
_PLASMID = re.compile(r"(?<![a-z])plasmid", re.IGNORECASE)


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

    def composition(self, check: Callable[[], None]) -> Composition:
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
        for species, node in enumerate(classifier.nodes.tolist()):
            taxon, kind = classifier.contents.taxonomy.taxa[node], _kind(classifier.contents, node)
            row = Abundance(
                taxon, 0, int(self._genus_reads[species]), 0.0, doubt="few_reads", kind=kind
            )
            if species in community.findings:
                row, found.explained_bases[node] = self._measured(
                    row, species, subsample, alignments, community
                )
            found.rows[node] = row
        return found

    def _measured(
        self,
        row: Abundance,
        species: int,
        subsample: Subsample,
        alignments: Alignments,
        community: Community,
    ) -> tuple[Abundance, float]:
        """The row, and the sample's bases that come from the genome that was found."""
        found, matches = community.findings[species], alignments.species[species]
        bases = subsample.bases[matches.pieces]
        aligned = float(found.members @ bases)
        row = replace(row, verdict=found.verdict, doubt=found.doubt, breadth=found.breadth)
        if not (found.divergence and aligned):
            return row, aligned
        # Genes that the reference lacks are seen beside the others in long reads and pairs. For
        # single reads they can only be expected.
        is_won = subsample.species[matches.pieces] == species
        of_won = found.members @ (is_won * bases) / max(is_won @ bases, 1)
        won = (
            subsample.bases[subsample.species == species].sum() + subsample.unplaced_bases[species]
        )
        seen = aligned + of_won * (won - is_won @ bases)
        expected = aligned / (1 - _ACCESSORY * min(found.divergence.likely, SPECIES_LINE))
        # A contig that holds a prophage is not the phage's, and noisy tiles often fail to align.
        is_noisy = np.mean(alignments.kinds[matches.pieces] == NOISY)
        whole = min(max(seen, expected), expected * (1 + _MOST_SEEN + _LOST_IF_NOISY * is_noisy))
        scale = whole / aligned / matches.length
        high, identity, low = (1 - value for value in found.divergence)
        row = replace(row, identity=identity, identity_low=low, identity_high=high)
        if not found.is_own_genome:
            return row, aligned
        depths = matches.positions.sums(found.members * bases) * scale * matches.positions.count
        coverage = np.repeat(depths, COVERAGE_BINS).reshape(COVERAGE_BINS, -1).mean(axis=1)
        percent = np.rint(100 * community.reads[species].divergences).clip(0, IDENTITY_BINS - 1)
        identities = np.bincount(percent.astype(int), found.even * bases, IDENTITY_BINS)
        return replace(
            row,
            depth=float(found.even @ bases * scale),
            coverage=tuple(coverage.tolist()),
            identities=tuple((identities / identities.sum()).tolist()),
        ), whole


def _kind(contents: Contents, node: int) -> Kind:
    names = [step.name for step in contents.taxonomy.lineage(node)]
    references = (contents.references[number].name for number in contents.members[node])
    if _PLASMID.search(names[-1]) or all(map(_PLASMID.search, references)):
        return "plasmid"
    return "virus" if any(map(_VIRUS.search, names)) else "cell"


def _warnings(lengths: NDArray[np.int64]) -> Iterator[str]:
    if lengths.size >= MIN_READS and lengths.max() < MIN_LENGTH:
        yield (
            f"Reads under {MIN_LENGTH} bases cannot tell a species from its relatives, so every "
            "verdict is undetermined."
        )

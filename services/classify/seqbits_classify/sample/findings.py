"""Each genome that a sample holds: its verdict from the model, and its measures from the pile-up."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from seqbits.kinds import Kind
from seqbits.results.samples import COVERAGE_BINS, IDENTITY_BINS, Verdict
from seqbits_classify.models.placements import place
from seqbits_classify.sample import pileup
from seqbits_classify.sample.alignments import align_subsample, anchored_at, best_of_each
from seqbits_classify.sample.community import Community, Explanation, breadth
from seqbits_classify.sample.mixture import FittedGenome, Values, spread
from seqbits_classify.sample.overlaps import compare_overlaps
from seqbits_classify.sample.pileup import Consensus, PiledReads, consensus_of
from seqbits_classify.sample.references import Sequences, Strain, anchored
from seqbits_classify.sample.reservoir import Reservoir
from seqbits_classify.sample.second_strain import second_strain
from seqbits_classify.sample.settings import ModelSettings
from seqbits_classify.sample.subsample import in_order, subsample
from seqbits_classify.sample.verdicts import (
    MIN_LENGTH,
    Divergence,
    from_consensus,
    from_reads,
    is_twin,
    verdict_on,
)


class FoundGenome(NamedTuple):
    verdict: Verdict
    doubt: str | None
    reference: str
    divergence: Divergence
    depth: float
    """Of its reads that align, over the whole reference."""
    shown: float
    """The sample's bases that align, with their mates and the rest of their reads."""
    beside: float
    """The same for a relative that shares its species."""
    lacking: float
    """The share of the reference that it has no genes for. It has about as many of its own."""
    length: int
    breadth: float
    covered: float | None
    second_strain: float | None
    coverage: Values
    """The share of its reads in each of `COVERAGE_BINS` parts of the reference."""
    identities: Values
    """The share at an identity of 100%, 99% and so on."""


class Judgement:
    """The kept reads of a sample, aligned to the species that they reach."""

    def __init__(
        self,
        reservoir: Reservoir,
        sequences: Sequences,
        by_qualities: float,
        settings: ModelSettings,
        check: Callable[[], None],
    ) -> None:
        self._reservoir, self._settings, self._check = reservoir, settings, check
        self._kept = in_order(reservoir, sequences.origins, sequences.classifier.panel.species_of)
        self.subsample = subsample(self._kept)
        self._overlaps = compare_overlaps(self._kept, reservoir.bases, sequences, by_qualities)
        pieces = reservoir.pieces(self.subsample.rows)
        self.aligned = align_subsample(self.subsample, pieces, sequences, self._overlaps, settings)

    def genomes(self, kinds: list[Kind], targeted: bool) -> dict[int, FoundGenome]:
        """By species. `kinds` has each one's."""
        pieces, evidence = self.subsample.rows.size, self.aligned.evidence
        cells = {species for species in evidence if kinds[species] == "cell"}
        explanations = Community(evidence, cells, pieces, self._settings, self._check).explanations
        owners = self._owners(explanations)
        found = {}
        for species, explanation in explanations.items():
            genome = self._measure(species, explanation, owners, species in cells)
            lengths = self.subsample.rows["length"][explanation.evidence.pieces]
            others = (each for other, each in evidence.items() if other not in explanations)
            if np.average(lengths >= MIN_LENGTH, weights=explanation.genomes[0].members) < 0.5:
                genome = genome._replace(verdict="undetermined", doubt="short_reads")
            elif genome.verdict == "present" and explanation.is_partial and not targeted:
                genome = genome._replace(verdict="undetermined", doubt="partial")
            elif genome.verdict == "present" and any(
                is_twin(explanation, other, self._settings) for other in others
            ):
                genome = genome._replace(verdict="undetermined", doubt="sister_species")
            found[species] = genome
        return found

    def _owners(self, explanations: dict[int, Explanation]) -> np.ndarray:
        """For each kept piece, the species whose genome has most of the pieces like it, or -1.

        Pieces are alike if one species won them, and their reads were called at it or were not.
        """
        some, size = self.subsample, 2 * (int(self._kept.species.max(initial=0)) + 1)
        groups = 2 * some.species + some.rows["is_resolved"]
        most, owners = np.bincount(groups, some.weights, size) / 3, np.full(size, -1, np.int32)
        for species, (evidence, genomes, _) in explanations.items():
            members = sum(genome.members for genome in genomes) * evidence.weights
            own = np.bincount(groups[evidence.pieces], members, size)
            owners[own > most], most = species, np.maximum(own, most)
        return owners[2 * self._kept.species + self._kept.rows["is_resolved"]]

    def _measure(
        self, species: int, explanation: Explanation, owners: np.ndarray, is_cell: bool
    ) -> FoundGenome:
        (evidence, (genome, *others), is_partial), settings = explanation, self._settings
        strain, rows = self.aligned.strains[species], self.subsample.rows.take(evidence.pieces)
        divergence = from_reads(evidence, genome.even, settings)
        # A pile on a cell is its plasmid or repeat, or another organism's. A virus is just uneven.
        is_whole_cell = is_cell and not is_partial
        loads = (genome.even if is_whole_cell else genome.members) * evidence.depths
        lacking = settings.accessory * min(max(genome.divergence, 0), settings.species_line) ** 0.5
        relatives = [other for other in others if other.divergence < settings.distant]
        is_mixed = bool(relatives) or species in self._overlaps.mixed
        covered = second = None
        if divergence.low < settings.species_line:
            reads, packed, kept_share = self._piled(np.flatnonzero(owners == species), strain)
            consensus = consensus_of(reads, packed, self._check)
            covered = _covered(consensus, strain, kept_share)
            # Two relatives differ from the reference at different sites, so their consensus is it.
            is_misleading = is_mixed and divergence.likely > settings.species_line
            if not is_misleading and _is_measurable(
                consensus, genome, others, is_whole_cell, kept_share
            ):
                divergence = from_consensus(consensus, strain.known_bases, settings)
                lacking = max(1 - covered / -math.expm1(-genome.depth), 0)
                errors = self.aligned.error_rate + self.aligned.indel_rate
                second = second_strain(reads, packed, consensus, errors, self._check)
        near_reads = spread(
            evidence, genome.even * (evidence.divergences < settings.dispersion)
        ).reads
        verdict, doubt = verdict_on(
            divergence, is_mixed and near_reads > settings.least_reads, settings
        )
        # A contig that holds a prophage is not the phage's.
        bases = np.where(
            rows["fragment_bases"] <= 2 * rows["length"], rows["fragment_bases"], rows["length"]
        )
        percents = np.rint(100 * evidence.divergences).clip(0, IDENTITY_BINS - 1).astype(np.intp)
        places = (evidence.places * COVERAGE_BINS).astype(np.intp)
        return FoundGenome(
            *(verdict, doubt, strain.name, divergence),
            depth=float(loads.sum()),
            shown=float(genome.members * evidence.weights @ bases),
            beside=sum(float(other.even * evidence.weights @ bases) for other in relatives),
            lacking=min(lacking, 0.5) * is_whole_cell,
            length=strain.known_bases,
            breadth=spread(evidence, genome.even).evenness
            if is_whole_cell
            else breadth(evidence, genome),
            covered=covered,
            second_strain=second,
            coverage=np.bincount(places, genome.members * evidence.depths, COVERAGE_BINS)
            / loads.sum(),
            identities=np.bincount(percents, loads, IDENTITY_BINS) / loads.sum(),
        )

    def _piled(
        self, chosen: np.ndarray, strain: Strain
    ) -> tuple[list[PiledReads], np.ndarray, float]:
        """Some kept pieces on a strain, its bases, and the share of the sample's that they are."""
        rows = self._kept.rows.take(chosen)
        is_placed = strain.holds(rows)
        placed = rows.compress(is_placed)
        reads = [PiledReads(self._reservoir.bases, anchored(placed, strain.targets(placed)))]
        if not is_placed.all():
            pieces = self._reservoir.pieces(rows.compress(~is_placed))
            moved = place(pieces, [strain.index])
            moved = best_of_each(moved, moved["piece"])
            reads.append(
                PiledReads(pieces.strands, anchored_at(pieces, moved, strain.targets(moved)))
            )
        reads = [
            some._replace(rows=some.rows.take(some.rows["target"].argsort(kind="stable")))
            for some in reads
        ]
        return reads, strain.packed(), chosen.size / max(self._kept.weights[chosen].sum(), 1) or 1.0


def _covered(consensus: Consensus, strain: Strain, kept_share: float) -> float:
    """The share of the reference that has reads, counting those that were not kept."""
    covered = consensus.covered / strain.known_bases
    if kept_share < 1 and consensus.depth < pileup.SETTINGS.least_depth:
        depth = covered * consensus.depth
        covered *= math.expm1(-depth / kept_share) / math.expm1(-depth - 1e-12)
    return min(covered, 1.0)


def _is_measurable(
    consensus: Consensus,
    genome: FittedGenome,
    others: list[FittedGenome],
    is_whole_cell: bool,
    kept_share: float,
) -> bool:
    """Whether the pile is deep, and is mostly this genome's and not a relative's or a plasmid's."""
    least = pileup.SETTINGS.least_depth
    is_deep = consensus.depth >= least and (
        not is_whole_cell or 2 * genome.depth * kept_share >= least
    )
    return is_deep and genome.depth > 2 * sum(other.depth for other in others)

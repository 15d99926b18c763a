"""Each genome that a sample holds: its verdict from the model, and its measures from the pile-up."""

import math
from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits.kinds import Kind
from seqbits.results.samples import COVERAGE_BINS, IDENTITY_BINS, Verdict
from seqbits_classify.models.placements import place
from seqbits_classify.sample import pileup
from seqbits_classify.sample.alignments import align_subsample, anchored_at, best_of_each
from seqbits_classify.sample.community import Community, Explanation, breadth
from seqbits_classify.sample.mixture import FittedGenome, Values, spread
from seqbits_classify.sample.overlaps import compare_overlaps
from seqbits_classify.sample.pileup import PiledReads, consensus_of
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
from seqbits_common.placement.packed import Packed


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
    """The bases of the farther genomes that are on the same species."""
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

    def _owners(self, explanations: dict[int, Explanation]) -> NDArray[np.int32]:
        """For each kept piece, the species whose genome has most of the pieces like it, or -1.

        Pieces are alike if one species won them, and their reads were called at it or were not.
        """
        some, size = self.subsample, 2 * (int(self._kept.species.max(initial=0)) + 1)
        groups = 2 * some.species + some.rows["is_resolved"]
        most, owners = np.bincount(groups, some.weights, size) / 3, np.full(size, -1, np.int32)
        # A genome's most divergent genes may fit a species that is absent. The deepest comes last.
        is_absent = ~np.isin(np.arange(size) // 2, list(explanations))
        for species in sorted(explanations, key=lambda one: explanations[one].genomes[0].depth):
            every = self.aligned.evidence[species]
            owners[is_absent & (np.bincount(groups[every.pieces], every.weights, size) > most)] = (
                species
            )
        for species, (evidence, genomes, _) in explanations.items():
            members = sum(genome.members for genome in genomes) * evidence.weights
            own = np.bincount(groups[evidence.pieces], members, size)
            owners[own > most], most = species, np.maximum(own, most)
        return owners[2 * self._kept.species + self._kept.rows["is_resolved"]]

    def _measure(
        self, species: int, explanation: Explanation, owners: NDArray[np.int32], is_cell: bool
    ) -> FoundGenome:
        (evidence, (genome, *others), is_partial), settings = explanation, self._settings
        strain, is_whole_cell = self.aligned.strains[species], is_cell and not is_partial
        divergence = from_reads(evidence, genome.even, settings)
        lacking, covered, second = settings.lacking(genome.divergence), None, None
        is_overlaid = species in self._overlaps.mixed
        is_deep = 2 * (genome.depth + sum(o.depth for o in others)) >= pileup.SETTINGS.least_depth
        if divergence.low < settings.species_line or (is_deep and not is_overlaid):
            reads, packed, kept_share = self._piled(np.flatnonzero(owners == species), strain)
            consensus = consensus_of(reads, packed, self._check)
            covered = consensus.covered_share(strain.known_bases, kept_share)
            # The pile may be a plasmid's, or a relative's. That of two relatives would even agree
            # with the reference, since they differ from it at different sites.
            is_its_own = (is_deep or not is_whole_cell) and not (
                is_overlaid
                and (divergence.likely > settings.species_line or _is_outnumbered(genome, others))
            )
            if consensus.depth >= pileup.SETTINGS.least_depth and is_its_own:
                divergence = from_consensus(consensus, strain.known_bases, settings)
                lacking = min(max(1 - covered / -math.expm1(-genome.depth), 0), 0.5)
                if divergence.low < settings.species_line:
                    errors = self.aligned.error_rate + self.aligned.indel_rate
                    second = second_strain(reads, packed, consensus, errors, self._check)
                if not is_overlaid:
                    # Reads that agree wherever they overlap are one genome's, however unevenly it differs.
                    genome, others = reduce(FittedGenome.joined, others, genome), []

        relatives = [other for other in others if other.divergence < settings.distant]
        near_reads = spread(evidence, genome.even * (evidence.divergences < settings.dispersion))
        may_hide = (is_overlaid or bool(relatives)) and near_reads.reads > settings.least_reads
        # A pile on a cell is its plasmid or repeat, or another organism's. A virus is just uneven.
        loads = (genome.even if is_whole_cell else genome.members) * evidence.depths
        rows = self.subsample.rows.take(evidence.pieces)
        # A contig that holds a prophage is not the phage's.
        is_mostly_placed = rows["fragment_bases"] <= 2 * rows["length"]
        bases = evidence.weights * np.where(
            is_mostly_placed, rows["fragment_bases"], rows["length"]
        )
        percents = np.rint(100 * evidence.divergences).clip(0, IDENTITY_BINS - 1).astype(np.intp)
        places = (evidence.places * COVERAGE_BINS).astype(np.intp)
        return FoundGenome(
            *verdict_on(divergence, may_hide, settings),
            reference=strain.name,
            divergence=divergence,
            depth=float(loads.sum()),
            shown=float(genome.members @ bases),
            beside=sum(r.even @ bases / (1 - settings.lacking(r.divergence)) for r in others),
            lacking=lacking * is_whole_cell,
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
        self, chosen: NDArray[np.intp], strain: Strain
    ) -> tuple[list[PiledReads], Packed, float]:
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


def _is_outnumbered(genome: FittedGenome, others: list[FittedGenome]) -> bool:
    return genome.depth < 2 * sum(other.depth for other in others)

"""Explaining a sample's reads together, as genomes near the species of the panel.

Species are judged in order of their evidence, each on the reads that the genomes found so far do
not explain. A second round judges each again, now that all the others are known.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.sample.sharing import find_rivals
from seqbits_classify.sample.alignments import NOISY, SHORT, Alignments, Matches
from seqbits_classify.sample.coverage import Subsample
from seqbits_classify.sample.divergence import Reads
from seqbits_classify.sample.errors import ErrorRate
from seqbits_classify.sample.spread import even_shares
from seqbits_classify.sample.verdicts import SPECIES_LINE, Claim, Finding, judge

MIN_LENGTH = 75
"""Shorter reads hit only where they happen to match, and so look more alike than they are."""

_HIDDEN = 0.2
_HIDDEN_PER_INDEL = 3.5
_HIDDEN_BASES = 30.0
"""Divergence is this much more than the substitutions show. Indels are not counted, and the most
divergent stretches do not align; the less so if the reads are noisy, or under 150 bases."""
_DISPERSION, _TILE_DISPERSION = 0.02, 0.015
_CLEARLY_FEWER = 2.5
"""Mismatches by which a short read must fit one genome better than another to be all its own."""
_SISTERS, _UNRELATED = 0.13, 0.175
"""Genomes this far apart exchange genes freely, and hardly at all."""
_LEAST_FOREIGN = 0.15
_TWINS = 0.04
_NEGLIGIBLE = 1e-4

Values = NDArray[np.float64]


class _Genome(NamedTuple):
    divergences: NDArray[np.float32]
    """Of every kept piece; infinite for those that it does not explain."""
    depth: float
    divergence: float


class Community:
    def __init__(
        self,
        subsample: Subsample,
        lengths: NDArray[np.int64],
        alignments: Alignments,
        errors: Sequence[ErrorRate],
    ) -> None:
        self._subsample, self._matches = subsample, alignments.species
        self._is_telling = lengths >= MIN_LENGTH
        kinds = alignments.kinds
        hidden = _HIDDEN + _HIDDEN_PER_INDEL * alignments.indel_rates[NOISY] * (kinds == NOISY)
        hidden += _HIDDEN_BASES * np.maximum(1 / np.maximum(lengths, MIN_LENGTH) - 1 / 150, 0)
        dispersion = np.where(kinds == SHORT, _DISPERSION, _TILE_DISPERSION)
        properties = 1 / (1 + hidden), dispersion, np.array(errors)[kinds]
        self.reads = {
            species: Reads(
                found.windows,
                np.maximum(found.sites, 1.0),
                found.substitutions.astype(float),
                kinds[found.pieces],
                *(values[found.pieces] for values in properties),
            )
            for species, found in self._matches.items()
        }
        self.findings: dict[int, Finding] = {}
        self._genomes: dict[int, _Genome] = {}
        self._explain()

    def _explain(self) -> None:
        order = sorted(self._matches, key=lambda species: (-self._evidence(species), species))
        for species in order:
            self._judge(species)
        if len(self._genomes) > 1:
            for species in order:
                if species in self._genomes or self.findings[species].doubt != "few_reads":
                    self._judge(species)
        for species in [s for s, found in self.findings.items() if found.verdict == "present"]:
            self._check_twins(species)

    def _evidence(self, species: int) -> float:
        """The pieces that it wins, without pile-ups, and the more the nearer they are."""
        pieces, reads = self._matches[species].pieces, self.reads[species]
        won = self._subsample.species[pieces] == species
        even = even_shares(reads.windows, won * self._subsample.reads[pieces])
        nearness = np.clip(1 - reads.divergences / _UNRELATED, 0, 1)
        return float((won * even * nearness) @ self._subsample.pieces[pieces])

    def _judge(self, species: int) -> None:
        matches, reads = self._matches[species], self.reads[species]
        pieces, subsample = matches.pieces, self._subsample
        depth = self._genomes.pop(species).depth if species in self._genomes else 0.0
        shares, neighbours = self._left_by_others(matches, reads, depth)
        # Most of the pieces on most species are other genomes' altogether.
        left = np.flatnonzero(shares > _NEGLIGIBLE)
        own = pieces[left]
        claim = Claim(
            *(shares[left], subsample.pieces[own], subsample.reads[own], subsample.bases[own]),
            *(subsample.species[own] == species, self._is_telling[own]),
            taken=float((1 - shares) @ subsample.pieces[pieces]),
            neighbours=neighbours,
            length=matches.length,
        )
        found = judge(reads[left], claim)
        members, even = np.zeros((2, pieces.size))
        members[left], even[left] = found.members, found.even
        self.findings[species] = found = replace(found, members=members, even=even)
        if found.is_own_genome and found.divergence:
            divergences = np.full(subsample.species.size, np.inf, np.float32)
            # What piles up on a genome may be another's, such as a free phage's on a prophage.
            is_even = even_shares(reads.windows, subsample.reads[pieces]) > 0.5
            divergences[pieces[is_even]] = reads.divergences[is_even]
            depth = float(even @ subsample.bases[pieces]) / matches.length
            self._genomes[species] = _Genome(divergences, depth, found.divergence.likely)

    def _left_by_others(self, matches: Matches, reads: Reads, depth: float) -> tuple[Values, float]:
        """Genomes that fit a piece about as well share it by their depths."""
        margin = _CLEARLY_FEWER / (
            reads.visible * np.sqrt(reads.sites * np.minimum(reads.sites, 140))
        )
        weights, rivals = self._subsample.pieces[matches.pieces], np.zeros(margin.size)
        neighbours = 0.0
        for theirs, other_depth, divergence in self._genomes.values():
            own = matches.pieces, reads.divergences, margin, weights
            taken, apart = find_rivals(theirs, other_depth, *own, rivals)
            nearness = min(max((_UNRELATED - apart) / (_UNRELATED - _SISTERS), 0.05), 1) ** 2
            # Only where a genome differs from its own species can it be nearer to another.
            foreign = min(max(divergence / SPECIES_LINE, _LEAST_FOREIGN), 1)
            neighbours += nearness * foreign * taken * other_depth / (other_depth + depth)
        return np.where(rivals > 0, depth / (depth + rivals + 1e-12), 1.0), neighbours

    def _check_twins(self, species: int) -> None:
        """Two species of a panel may be as alike as strains. A genome must then be twice as near
        to one of them, or it is not known to be either."""
        if (found := self.findings[species]).verdict != "present":
            return
        own, matches, subsample = self.reads[species], self._matches[species], self._subsample
        members, divergences = np.zeros((2, subsample.species.size))
        members[matches.pieces] = found.even * subsample.pieces[matches.pieces]
        divergences[matches.pieces] = own.divergences
        for other, theirs in self._matches.items():
            weights, reads = members[theirs.pieces], self.reads[other]
            is_comparable = 2 * theirs.length > matches.length > theirs.length / 2
            if other == species or not is_comparable or weights.sum() < members.sum() / 2:
                continue
            # Pieces that are far from both are imports, or a third genome's.
            both = np.stack([divergences[theirs.pieces], reads.divergences])
            weights *= both.min(axis=0) < 2 * SPECIES_LINE
            near, far = both @ weights / max(weights.sum(), 1e-9)
            if far > _TWINS or not weights.any():
                continue
            is_apart = (
                self.findings[other].even @ subsample.pieces[theirs.pieces] > members.sum() / 4
            )
            for one in [species] * bool(2 * near + 0.001 > far) + [other] * (not is_apart):
                self.findings[one] = replace(
                    self.findings[one], verdict="undetermined", doubt="sister_species"
                )

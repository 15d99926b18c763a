"""Explaining a sample's reads together, as genomes near the species of the panel.

Species are judged in order of their evidence, each on the reads that the genomes found so far do
not explain. A second round judges each again, now that all the others are known.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.sample.sharing import find_rivals
from seqbits_classify.sample.alignments import NOISY, SHORT, Alignments, Matches
from seqbits_classify.sample.coverage import Subsample
from seqbits_classify.sample.divergence import Reads
from seqbits_classify.sample.errors import Errors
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
_NEARER = 1.25
_NEGLIGIBLE = 1e-4

Values = NDArray[np.float64]


class _Genome(NamedTuple):
    pieces: NDArray[np.intp]
    """Those that it can explain."""
    divergences: Values
    depth: float
    divergence: float


class Community:
    def __init__(
        self,
        subsample: Subsample,
        lengths: NDArray[np.int64],
        alignments: Alignments,
        errors: Sequence[Errors],
        check: Callable[[], None] = lambda: None,
    ) -> None:
        self._subsample, self._matches = subsample, alignments.species
        self._lengths, self._is_telling = lengths, lengths >= MIN_LENGTH
        kinds = alignments.kinds
        hidden = _HIDDEN + _HIDDEN_PER_INDEL * alignments.indel_rates[NOISY] * (kinds == NOISY)
        hidden += _HIDDEN_BASES * np.maximum(1 / np.maximum(lengths, MIN_LENGTH) - 1 / 150, 0)
        dispersion = np.where(kinds == SHORT, _DISPERSION, _TILE_DISPERSION)
        self.reads = {
            species: Reads(
                found.positions,
                np.maximum(found.sites, 1.0),
                found.substitutions.astype(float),
                kinds[found.pieces],
                1 / (1 + hidden[found.pieces]),
                dispersion[found.pieces],
                np.array([kind.species[species] for kind in errors])[kinds[found.pieces]],
            )
            for species, found in self._matches.items()
        }
        self.findings: dict[int, Finding] = {}
        self._genomes: dict[int, _Genome] = {}
        self._check, self._sharing = check, _sharing(self._matches, subsample.species.size)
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
        even = reads.positions.even_shares(won * self._subsample.reads[pieces])
        nearness = np.clip(1 - reads.divergences / _UNRELATED, 0, 1)
        return float((won * even * nearness) @ self._subsample.pieces[pieces])

    def _judge(self, species: int) -> None:
        self._check()
        matches, reads = self._matches[species], self.reads[species]
        pieces, subsample = matches.pieces, self._subsample
        depth = self._genomes.pop(species).depth if species in self._genomes else 0.0
        shares, neighbours = self._left_by_others(species, depth)
        # Most of the pieces on most species are other genomes' altogether.
        left = np.flatnonzero(shares > _NEGLIGIBLE)
        own = pieces[left]
        claim = Claim(
            *(shares[left], subsample.pieces[own], subsample.reads[own], subsample.bases[own]),
            *(subsample.species[own] == species, self._is_telling[own]),
            taken=float((1 - shares) @ subsample.pieces[pieces]),
            unaligned=subsample.unplaced_bases[species] / self._lengths[pieces].mean(),
            neighbours=neighbours,
            length=matches.length,
        )
        found = judge(reads[left], claim)
        members, even = np.zeros((2, pieces.size))
        members[left], even[left] = found.members, found.even
        self.findings[species] = found = replace(found, members=members, even=even)
        if found.is_own_genome and found.divergence:
            # What piles up on a genome may be another's, such as a free phage's on a prophage.
            is_even = reads.positions.even_shares(subsample.reads[pieces]) > 0.5
            explained = pieces[is_even], reads.divergences[is_even]
            depth = float(even @ subsample.bases[pieces]) / matches.length
            self._genomes[species] = _Genome(*explained, depth, found.divergence.likely)

    def _left_by_others(self, species: int, depth: float) -> tuple[Values, float]:
        """Genomes that fit a piece about as well share it by their depths."""
        matches, reads = self._matches[species], self.reads[species]
        margin = _CLEARLY_FEWER / (
            reads.visible * np.sqrt(reads.sites * np.minimum(reads.sites, 140))
        )
        weights, rivals = self._subsample.pieces[matches.pieces], np.zeros(margin.size)
        neighbours = 0.0
        for other in filter(self._genomes.__contains__, self._sharing[species]):
            their_pieces, theirs, other_depth, divergence = self._genomes[other]
            own = matches.pieces, reads.divergences, margin, weights
            taken, apart = find_rivals(their_pieces, theirs, other_depth, *own, rivals)
            nearness = min(max((_UNRELATED - apart) / (_UNRELATED - _SISTERS), 0.05), 1) ** 2
            # Only where a genome differs from its own species can it be nearer to another.
            foreign = min(max(divergence / SPECIES_LINE, _LEAST_FOREIGN), 1)
            neighbours += nearness * foreign * taken * other_depth / (other_depth + depth)
        return np.where(rivals > 0, depth / (depth + rivals + 1e-12), 1.0), neighbours

    def _check_twins(self, species: int) -> None:
        """Two species of a panel may be as alike as strains. A genome is then of the one that it
        is clearly nearer to, or else it is not known to be either."""
        if (found := self.findings[species]).verdict != "present":
            return
        own, matches, subsample = self.reads[species], self._matches[species], self._subsample
        members = found.even * subsample.pieces[matches.pieces]
        for other, shared in self._sharing[species].items():
            theirs = self._matches[other]
            is_comparable = 2 * theirs.length > matches.length > theirs.length / 2
            if not is_comparable or 4 * shared < np.count_nonzero(members):
                continue
            _, here, there = np.intersect1d(matches.pieces, theirs.pieces, True, True)
            if (weights := members[here]).sum() < members.sum() / 2:
                continue
            # Pieces that are far from both are imports, or a third genome's.
            both = np.stack([own.divergences[here], self.reads[other].divergences[there]])
            weights *= both.min(axis=0) < 2 * SPECIES_LINE
            near, far = both @ weights / max(weights.sum(), 1e-9)
            if far > _TWINS or not weights.any():
                continue
            is_apart = (
                self.findings[other].even @ subsample.pieces[theirs.pieces] > members.sum() / 4
            )
            for one in [species] * bool(_NEARER * near + 0.001 > far) + [other] * (not is_apart):
                self.findings[one] = replace(
                    self.findings[one], verdict="undetermined", doubt="sister_species"
                )


def _sharing(matches: dict[int, Matches], pieces: int) -> dict[int, dict[int, int]]:
    """For each species, how many of its pieces each other species has too."""
    if not matches:
        return {}
    reached = np.concatenate([own.pieces for own in matches.values()])
    species = np.repeat(list(matches), [own.pieces.size for own in matches.values()])
    species = species[reached.argsort(kind="stable")]
    counts = np.bincount(reached, minlength=pieces)
    stops, sharing = np.cumsum(counts), {}
    for one, own in matches.items():
        sizes = counts[own.pieces]
        places = np.arange(sizes.sum()) + np.repeat(stops[own.pieces] - np.cumsum(sizes), sizes)
        shared = np.bincount(species[places])
        shared[one] = 0
        sharing[one] = {other: int(shared[other]) for other in np.flatnonzero(shared).tolist()}
    return sharing

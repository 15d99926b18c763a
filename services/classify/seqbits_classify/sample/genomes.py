"""What counts as each species' genome, when a species has several references.

References that share little with the earlier ones of their species are parts of its genome: its
chromosomes, segments, plasmids or contigs. The others are further strains, or parts of those.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from seqbits.kinds import SMALLEST_CELL
from seqbits_classify.kernels.sample.windows import Genomes
from seqbits_classify.models.genome import GenomeClassifier
from seqbits_classify.models.genome_index import Group

_MOST_SHARED = 0.2
"""Strains that are 95% identical share a third of their seeds, and replicons a few repeats."""
_MOST_SHARED_BY_CHROMOSOMES = 0.5
"""A eukaryote's chromosomes have many more repeats in common."""
_EUKARYOTES = {"Eukaryota", "Eukarya", "Fungi", "Metazoa", "Viridiplantae"}
_STRAINS_TRIED = 2
_SAME_LENGTH = 0.1
_SPARSE = 0.1


@dataclass(frozen=True)
class SpeciesGenomes:
    bases: NDArray[np.int64]
    """Of each reference."""
    known_bases: NDArray[np.int64]
    is_part: NDArray[np.bool_]
    coordinates: Genomes

    @classmethod
    def of(cls, classifier: GenomeClassifier) -> Self:
        contents, species = classifier.contents, classifier.panel.species_of
        bases = np.array([r.sequence.codes for r in contents.references])
        known_bases = np.array([r.sequence.known_bases for r in contents.references])
        most_shared = np.full(len(contents.taxonomy), _MOST_SHARED)
        for node, taxon in enumerate(contents.taxonomy.taxa):
            if taxon.name in _EUKARYOTES:
                most_shared[node : contents.taxonomy.clade(node).stop] = _MOST_SHARED_BY_CHROMOSOMES
        is_part = classifier.shared < most_shared[contents.species]
        order = np.lexsort([-bases, ~is_part, species])
        before = np.cumsum(bases[order]) - bases[order]
        offsets = np.empty_like(bases)
        offsets[order] = before - before[np.searchsorted(species[order], species[order])]
        lengths = np.bincount(species, bases * is_part).astype(np.int64)[species]
        return cls(bases, known_bases, is_part, Genomes(offsets, lengths))

    def strains(self, group: Group, won_bases: NDArray[np.int64]) -> Iterator[Group]:
        """Those of a species that a sample may be nearest to, by the bases that each reference won.

        They are the genome itself, the whole strains that won the most by their own variants, and
        the contigs or segments that did.
        """
        references = np.array(group)
        yield references[self.is_part[references]].tolist()
        length = self.coordinates.lengths[group[0]]
        depths = won_bases[references] / self.bases[references]
        deepest = references[np.argsort(-depths, kind="stable")[: np.count_nonzero(depths)]]
        is_whole = 2 * self.bases[deepest] >= length
        for reference in deepest[is_whole & ~self.is_part[deepest]][:_STRAINS_TRIED].tolist():
            yield [reference]
        pieces = deepest[~is_whole]
        pieces = pieces[np.cumsum(self.bases[pieces]) - self.bases[pieces] / 2 < length]
        if not self.is_part[pieces].all() and 2 * self.bases[pieces].sum() >= length:
            yield pieces.tolist()

    def in_sample(self, parts: Group, pieces: NDArray[np.intp]) -> Group:
        """The parts, less any that is really another genome and has hardly any of the `pieces`.

        Genomes of one name may be too far apart to share seeds, as a virus's genotypes are. Such a
        genome is as long as one that has reads or, for a cell, at least half as long.
        """
        bases = self.bases[parts]
        density = pieces / bases
        is_large = bases >= bases.max() / 2
        fullest = np.argmax(density * is_large)
        is_alike = np.abs(bases - bases[fullest]) <= _SAME_LENGTH * bases[fullest]
        is_genome = is_alike | is_large & (bases >= SMALLEST_CELL)
        is_sparse = (density < _SPARSE * density[fullest]) & (
            density[fullest] * bases > 1 / _SPARSE
        )
        return list(np.array(parts)[~(is_genome & is_sparse)].tolist())

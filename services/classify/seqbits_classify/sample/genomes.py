"""What counts as each species' genome, when a species has several references.

References that share little with the earlier ones of their species are parts of its genome: its
chromosomes, plasmids or contigs. The others are further strains.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.sample.windows import Genomes
from seqbits_classify.models.genome import GenomeClassifier

_MOST_SHARED = 0.1
"""Strains that are 95% identical share a third of their seeds, and replicons a few repeats."""


@dataclass(frozen=True)
class SpeciesGenomes:
    bases: NDArray[np.int64]
    """Of each reference."""
    is_part: NDArray[np.bool_]
    coordinates: Genomes

    @classmethod
    def of(cls, classifier: GenomeClassifier) -> Self:
        bases = np.array([r.sequence.codes for r in classifier.contents.references])
        is_part, species = classifier.shared < _MOST_SHARED, classifier.panel.species_of
        order = np.lexsort([-bases, ~is_part, species])
        before = np.cumsum(bases[order]) - bases[order]
        offsets = np.empty_like(bases)
        offsets[order] = before - before[np.searchsorted(species[order], species[order])]
        lengths = np.bincount(species, bases * is_part).astype(np.int64)[species]
        return cls(bases, is_part, Genomes(offsets, lengths))

"""What a species is measured against, when it has several references.

References that share little with the earlier ones of their species are parts of its genome: its
chromosomes, segments, plasmids or contigs. The others are further strains, or parts of those.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits.kinds import SMALLEST_CELL
from seqbits_classify.kernels.pieces import TILE
from seqbits_classify.kernels.placing import Index
from seqbits_classify.kernels.sample.measuring import ANCHORED
from seqbits_classify.models.genome import GenomeClassifier
from seqbits_classify.models.genome_index import Group, index_in_memory
from seqbits_common.placement.packed import Packed
from seqbits_common.placement.references import GAP, ReferenceLayout


class StrainSettings(NamedTuple):
    most_shared: float = 0.2
    """A part shares under this share of its seeds. Strains that are 95% identical share a third."""
    most_shared_in_eukaryotes: float = 0.5
    """A eukaryote's chromosomes have many more repeats in common."""
    strains_tried: int = 2
    """How many of the likeliest whole strains are tried, besides the longest and the deepest."""
    largest_tried: int = 100_000_000
    """The bases of the largest genome whose strains are indexed one by one."""
    same_length: float = 0.1
    """Two genotypes of a virus differ in length by less than this share."""
    sparse: float = 0.1
    """A reference with under this share of another's density of reads has only misassigned ones."""


SETTINGS = StrainSettings()
_EUKARYOTES = {"Eukaryota", "Eukarya", "Fungi", "Metazoa", "Viridiplantae"}

Numbers = NDArray[np.int64]


class Sequences:
    """The panel's references: their lengths, and where its indexes hold them."""

    def __init__(self, classifier: GenomeClassifier) -> None:
        self.classifier, contents = classifier, classifier.contents
        self.bases = np.array([r.sequence.codes for r in contents.references])
        self.known_bases = np.array([r.sequence.known_bases for r in contents.references])
        self.starts, self.index_of = np.zeros((2, self.bases.size), np.int64)
        for number, index in enumerate(classifier.indexes):
            used = np.flatnonzero(index.references >= 0)
            self.starts[index.references[used]] = index.layout.starts[used]
            self.index_of[index.references[used]] = number
        order = np.argsort(classifier.panel.species_of, kind="stable")
        self.origins = np.empty_like(self.bases)
        """Where each starts if all are laid out by species, too far apart for a piece to span."""
        self.origins[order] = np.cumsum(self.bases[order] + 2 * TILE) - self.bases[order]
        most_shared = np.full(len(contents.taxonomy), SETTINGS.most_shared)
        for node, taxon in enumerate(contents.taxonomy.taxa):
            if taxon.name in _EUKARYOTES:
                clade = slice(node, contents.taxonomy.clade(node).stop)
                most_shared[clade] = SETTINGS.most_shared_in_eukaryotes
        self.is_part = classifier.shared < most_shared[contents.species]

    def holding(self, references: NDArray[np.int32]) -> Iterator[tuple[Packed, NDArray[np.intp]]]:
        """Each index's bases, and which of these references it holds."""
        for number, index in enumerate(self.classifier.indexes):
            yield index.packed, np.flatnonzero(self.index_of[references] == number)

    def targets(self, rows: NDArray[np.void]) -> Numbers:
        """Where the `position` of each row's `reference` is, in the index that holds it."""
        targets: Numbers = self.starts[rows["reference"]] + rows["position"]
        return targets

    def parts(self, species: int) -> Group:
        return [r for r in self.classifier.groups[species] if self.is_part[r]]

    def strains(self, species: int, won_bases: NDArray[np.float64]) -> Iterator[Group]:
        """The other strains that a sample may be nearest to, given the bases that each one won.

        The index has each seed for one strain only, so a strain wins reads by the seeds that no
        earlier one has. The likeliest have the most reads for such seeds, or the most reads of all.
        A draft or a segmented virus is put together from its likeliest parts.
        """
        length = self.bases[self.parts(species)].sum()
        if length > SETTINGS.largest_tried:
            return
        group = np.array(self.classifier.groups[species])
        group = group[won_bases[group] > 0]
        depths = won_bases[group] / self.bases[group]
        own_seeds = np.maximum(1 - self.classifier.shared[group], 1 / self.bases[group] ** 0.5)
        likeliest = group[np.argsort(-depths / own_seeds, kind="stable")]
        is_whole = 2 * self.bases[likeliest] > length
        wholes = likeliest[is_whole & ~self.is_part[likeliest]].tolist()
        deepest = sorted(wholes, key=lambda r: -won_bases[r])[:1]
        yield from ([r] for r in dict.fromkeys(wholes[: SETTINGS.strains_tried] + deepest))
        pieces = likeliest[~is_whole]
        pieces = pieces[np.cumsum(self.bases[pieces]) - self.bases[pieces] / 2 < length]
        if not self.is_part[pieces].all() and 2 * self.bases[pieces].sum() >= length:
            yield pieces.tolist()

    def in_sample(self, parts: Group, pieces: NDArray[np.float64]) -> Group:
        """The parts, less any that is really another genome and has hardly any of the `pieces`.

        Genomes of one name may be too far apart to share seeds, as a virus's genotypes are. Such a
        genome is as long as one that has reads or, for a cell, at least half as long.
        """
        bases = self.bases[parts]
        density = pieces / bases
        is_large = bases >= bases.max() / 2
        fullest = np.argmax(density * is_large)
        is_alike = np.abs(bases - bases[fullest]) <= SETTINGS.same_length * bases[fullest]
        is_genome = is_alike | is_large & (bases >= SMALLEST_CELL)
        is_sparse = (density < SETTINGS.sparse * density[fullest]) & (
            pieces[fullest] * SETTINGS.sparse > 1
        )
        return list(np.array(parts)[~(is_genome & is_sparse)].tolist())


class Strain:
    """One reference, or the several that make up one genome, laid end to end."""

    def __init__(self, sequences: Sequences, references: Group) -> None:
        self._sequences, self.references = sequences, np.sort(references)
        self._layout = ReferenceLayout.of(sequences.bases[self.references])
        self.known_bases = int(sequences.known_bases[self.references].sum())
        self._panel_index = sequences.classifier.indexes[int(sequences.index_of[references[0]])]

    @property
    def name(self) -> str:
        """That of its longest reference."""
        longest = int(self.references[self._sequences.bases[self.references].argmax()])
        return self._sequences.classifier.contents.references[longest].name

    def holds(self, rows: NDArray[np.void]) -> NDArray[np.bool_]:
        return np.isin(rows["reference"], self.references)

    def targets(self, rows: NDArray[np.void]) -> Numbers:
        """Where the `position` of each row's `reference` is in `packed`."""
        targets: Numbers = self._layout.starts[self._numbers(rows)] + rows["position"]
        return targets

    def places(self, rows: NDArray[np.void]) -> NDArray[np.float64]:
        """The same from 0 to 1, without the gaps between the references."""
        bases = self._sequences.bases[self.references]
        positions = (np.cumsum(bases) - bases)[self._numbers(rows)] + rows["position"]
        places: NDArray[np.float64] = (positions / bases.sum()).clip(0, np.nextafter(1, 0))
        return places

    def _numbers(self, rows: NDArray[np.void]) -> NDArray[np.intp]:
        """Which of its references each row is on. A row that it does not hold gets any of them."""
        return self.references.searchsorted(rows["reference"]).clip(max=self.references.size - 1)

    def packed(self) -> Packed:
        """Its bases, with a gap before and after each reference."""
        source, sizes = self._panel_index.packed, np.diff(self._layout.starts) // 4
        starts = self._sequences.starts[self.references] // 4
        spans = [source[start : start + size] for start, size in zip(starts, sizes, strict=True)]
        packed = np.concatenate([source[starts[0] - GAP // 4 : starts[0]], *spans])
        packed.flags.writeable = False  # As a mapped index is, so that kernels compile once.
        return packed

    @cached_property
    def index(self) -> Index:
        """An index of this strain alone."""
        sequences, classifier = self._sequences, self._sequences.classifier
        if not sequences.is_part[self.references].all():
            return index_in_memory(classifier.contents, self.references.tolist(), classifier.store)
        # The parts come first in their species, so the panel's index has all their seeds.
        whole = self._panel_index
        return whole._replace(
            references=np.where(np.isin(whole.references, self.references), whole.references, -1)
        )


def anchored(rows: NDArray[np.void], targets: Numbers) -> NDArray[np.void]:
    """Rows of `ANCHORED`, from rows with the same `start`, `anchor` and `length`."""
    found = np.empty(rows.size, ANCHORED)
    found["target"] = targets
    for name in "start", "anchor", "length":
        found[name] = rows[name]
    return found

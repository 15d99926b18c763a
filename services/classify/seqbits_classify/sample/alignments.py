"""Aligning the subsample to every species that it reaches, whichever species won each read.

A species that was measured only on the reads that it won would look nearer than it is: a stranger's
reads scatter over its relatives, and each gets those that happen to fit it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.pieces import TILE, Pieces
from seqbits_classify.kernels.placing import Index
from seqbits_classify.kernels.sample.measuring import ALIGNMENT, align_pieces, compare_pairs
from seqbits_classify.kernels.sample.windows import WINDOWS
from seqbits_classify.models.genome import GenomeClassifier
from seqbits_classify.models.genome_index import Group, index_in_memory
from seqbits_classify.models.placements import Placements, pieces_of, place
from seqbits_classify.sample.coverage import Subsample
from seqbits_classify.sample.genomes import SpeciesGenomes
from seqbits_common.placement.alignment import RUN

SHORT, LONG, NOISY = KINDS = range(3)
"""Kinds of piece, each with an error rate of its own."""

_NOISY_INDELS = 0.015
_LEAST_ALIGNED = 0.5
_TILE_ALIGNED = 150
_FEWEST_WON = 2
_STRAINS_TRIED = 2
_SMALLEST_GENOME = 500_000
_LARGEST_TRIED = 100_000_000
_BLOCKS = TILE // RUN + 4, 3


@dataclass(frozen=True)
class Matches:
    """One species' alignments, one for each piece that reaches it."""

    references: Group
    """What they are measured against: the parts of its genome, or the nearest other strain."""
    length: int
    pieces: NDArray[np.intp]
    windows: NDArray[np.intp]
    sites: NDArray[np.int32]
    substitutions: NDArray[np.int32]


@dataclass(frozen=True)
class Alignments:
    species: dict[int, Matches]
    kinds: NDArray[np.intp]
    """Of each piece."""
    indel_rates: list[float]
    """Of each kind."""
    overlaps: list[NDArray[np.int64]]
    """For each kind, [pairs, 2]: the sites that two pieces share, and where they disagree."""


@dataclass(frozen=True)
class _Found:
    """Alignments to one index."""

    index: Index
    pieces: NDArray[np.int32]
    references: NDArray[np.int32]
    positions: NDArray[np.int64]
    rows: NDArray[np.void]

    def where(self, chosen: NDArray[np.bool_] | slice) -> "_Found":
        places = self.references[chosen], self.positions[chosen]
        return _Found(self.index, self.pieces[chosen], *places, self.rows[chosen])

    @property
    def matching(self) -> int:
        return int((self.rows["aligned"] - 3 * self.rows["substitutions"][:, 0]).sum())


def align_subsample(
    subsample: Subsample,
    classifier: GenomeClassifier,
    genomes: SpeciesGenomes,
    reference_bases: NDArray[np.int64],
) -> Alignments:
    pieces = pieces_of([subsample.sequences], classifier.long_read)
    species_of = classifier.panel.species_of
    found: dict[int, tuple[_Found, Group]] = {}
    placements = [place(pieces, [index], everywhere=True) for index in classifier.indexes]
    candidates = _candidates(np.concatenate(placements), species_of, pieces.rows.size)
    for index, placed in zip(classifier.indexes, placements, strict=True):
        everything = _aligned(
            pieces, index, placed[np.isin(species_of[placed["reference"]], candidates)], species_of
        )
        species = species_of[everything.references]
        for one in np.flatnonzero(np.bincount(species)).tolist():
            own, group = (
                everything.where(slice(*species.searchsorted([one, one + 1]))),
                classifier.groups[one],
            )
            parts = [r for r in group if genomes.is_part[r]]
            found[one] = own, parts
            # The index has each seed for one strain only, so reads take the best of several.
            if len(parts) < len(group) and genomes.bases[parts].sum() <= _LARGEST_TRIED:
                reaching = pieces._replace(rows=pieces.rows[own.pieces]), own.pieces
                tried = _strains(group, parts, genomes, reference_bases)
                each = ((_on_strain(*reaching, strain, classifier), strain) for strain in tried)
                found[one] = max(each, key=lambda pair: pair[0].matching)
    kinds, indel_rates = _kinds(pieces, [own for own, _ in found.values()])
    won = [own.where(subsample.species[own.pieces] == one) for one, (own, _) in found.items()]
    return Alignments(
        {one: _matches(own, strain, kinds, genomes) for one, (own, strain) in found.items()},
        kinds,
        indel_rates,
        [_overlaps(pieces, won, kinds, kind) for kind in KINDS],
    )


def _strains(
    group: Group, parts: Group, genomes: SpeciesGenomes, reference_bases: NDArray[np.int64]
) -> Iterator[Group]:
    """The genome, and the whole strains that won the most reads by their own variants."""
    yield parts
    whole = [r for r in group if r not in parts and 2 * genomes.bases[r] >= genomes.bases[group[0]]]
    for reference in sorted(whole, key=lambda r: -reference_bases[r])[:_STRAINS_TRIED]:
        if reference_bases[reference]:
            yield [reference]


def _on_strain(
    pieces: Pieces, numbers: NDArray[np.int32], strain: Group, classifier: GenomeClassifier
) -> _Found:
    index = index_in_memory(classifier.contents, strain, classifier.store)
    found = _aligned(
        pieces, index, place(pieces, [index], everywhere=True), classifier.panel.species_of
    )
    return replace(found, pieces=numbers[found.pieces])


def _candidates(placed: Placements, species_of: NDArray[np.int32], pieces: int) -> NDArray[np.intp]:
    """The species that several pieces fit best, or as well as they fit any."""
    best = np.zeros(pieces, np.int16)
    np.maximum.at(best, placed["piece"], placed["score"])
    winners = species_of[placed["reference"][placed["score"] == best[placed["piece"]]]]
    return np.flatnonzero(np.bincount(winners) >= _FEWEST_WON)


def _aligned(
    pieces: Pieces, index: Index, placed: Placements, species_of: NDArray[np.int32]
) -> _Found:
    """Each piece's best placement on each species, if most of it aligns, in order of species."""
    pair = species_of[placed["reference"]].astype(np.int64) * pieces.rows.size + placed["piece"]
    order = np.argsort(pair << 12 | 4095 - placed["score"], kind="stable")
    placed = placed[order[np.diff(pair[order], prepend=-1) > 0]]

    starts = np.empty(species_of.size, np.int64)
    starts[index.references[index.references >= 0]] = index.layout.starts[:-1][
        index.references >= 0
    ]
    rows = np.empty(placed.size, ALIGNMENT)
    start, length = (pieces.rows[name][placed["piece"]] for name in ("start", "length"))
    rows["start"] = np.where(placed["is_reverse"], 4 * pieces.strands.size - start - length, start)
    rows["target"] = starts[placed["reference"]] + placed["position"]
    rows["anchor"], rows["length"] = placed["anchor"], length
    align_pieces(pieces.strands, index.packed, rows, np.empty(_BLOCKS, np.int64))
    middles = placed["position"] - placed["anchor"] + length // 2
    found = _Found(index, placed["piece"], placed["reference"], middles, rows)
    return found.where(rows["aligned"] >= np.minimum(_LEAST_ALIGNED * length, _TILE_ALIGNED))


def _kinds(pieces: Pieces, found: Sequence[_Found]) -> tuple[NDArray[np.intp], list[float]]:
    indels, aligned = np.zeros((2, pieces.rows.size))
    for own in found:
        is_longer = own.rows["aligned"] > aligned[own.pieces]
        indels[own.pieces[is_longer]] = own.rows["indels"][is_longer]
        aligned[own.pieces[is_longer]] = own.rows["aligned"][is_longer]
    is_tile = pieces.rows["is_tile"]
    # One tile says little, and a divergent one has indels too, so the long reads are judged whole.
    measured = is_tile & (aligned > 0)
    is_noisy = measured.any() and np.median(indels[measured] / aligned[measured]) > _NOISY_INDELS
    is_clean = (aligned > TILE / 2) & (indels < 0.1 * _NOISY_INDELS * aligned)
    kinds = np.where(is_tile, np.where(is_noisy & ~is_clean, NOISY, LONG), SHORT)
    totals = (np.bincount(kinds, values, len(KINDS)) for values in (indels, aligned))
    return kinds, [float(some / max(whole, 1)) for some, whole in zip(*totals, strict=True)]


def _in_sample(found: _Found, parts: NDArray[np.intp], genomes: SpeciesGenomes) -> list[int]:
    """Less the genome-sized parts with hardly any reads: unrelated genomes may share a name."""
    bases = genomes.bases[parts]
    density = np.bincount(found.references, minlength=genomes.bases.size)[parts] / bases
    is_genome = bases >= max(bases.max() / 2, _SMALLEST_GENOME)
    usual = density[is_genome].max(initial=0)
    is_absent = is_genome & (density < 0.1 * usual) & (usual * bases > 10)
    return list(parts[~is_absent].tolist())


def _matches(
    found: _Found, references: Group, kinds: NDArray[np.intp], genomes: SpeciesGenomes
) -> Matches:
    references = _in_sample(found, np.array(references), genomes)
    starts = np.zeros(genomes.bases.size, np.int64)
    starts[references] = np.cumsum(genomes.bases[references]) - genomes.bases[references]
    length = int(genomes.bases[references].sum())
    windows = (starts[found.references] + found.positions.clip(0)) * WINDOWS // length % WINDOWS
    counted = np.arange(found.pieces.size), (kinds[found.pieces] == NOISY).astype(int)
    sites, substitutions = found.rows["sites"][counted], found.rows["substitutions"][counted]
    return Matches(references, length, found.pieces.astype(np.intp), windows, sites, substitutions)


def _overlaps(
    pieces: Pieces, won: Sequence[_Found], kinds: NDArray[np.intp], kind: int
) -> NDArray[np.int64]:
    counts = [np.empty((0, 2), np.int64)]
    for found in won:
        rows = found.rows[kinds[found.pieces] == kind]
        rows = rows[np.argsort(rows["target"] - rows["anchor"], kind="stable")]
        gaps = np.diff(rows["target"] - rows["anchor"])
        firsts = np.flatnonzero(gaps < 0.8 * rows["length"][:-1])
        # Every other pair of a run, so that an error counts once.
        run_starts = np.maximum.accumulate(firsts * (np.diff(firsts, prepend=-2) > 1))
        firsts = firsts[(firsts - run_starts) % 2 == 0]
        pairs = np.column_stack([rows[firsts], rows[firsts + 1]])
        counts.append(np.zeros((len(pairs), 2), np.int64))
        blocks = np.empty((2, *_BLOCKS), np.int64)
        compare_pairs(pieces.strands, found.index.packed, pairs, kind == NOISY, blocks, counts[-1])
    return np.concatenate(counts)

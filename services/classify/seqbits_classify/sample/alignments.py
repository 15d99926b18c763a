"""Aligning the subsample to every species that it reaches, whichever species won each read.

A species that was measured only on the reads that it won would look nearer than it is: a stranger's
reads scatter over its relatives, and each gets those that happen to fit it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.mapping.alignment import RUN
from seqbits_classify.kernels.pieces import TILE, Pieces
from seqbits_classify.kernels.placing import Index
from seqbits_classify.kernels.sample.measuring import ALIGNMENT, align_pieces, compare_pairs
from seqbits_classify.kernels.sample.windows import WINDOWS
from seqbits_classify.models.genome import GenomeClassifier
from seqbits_classify.models.genome_index import Group, index_in_memory
from seqbits_classify.models.placements import Placements, pieces_of, place_everywhere
from seqbits_classify.sample.coverage import Subsample
from seqbits_classify.sample.genomes import SpeciesGenomes
from seqbits_classify.sample.spread import Positions

SHORT, LONG, NOISY = KINDS = range(3)
"""Kinds of piece, each with an error rate of its own."""

_NOISY_INDELS = 0.015
_LEAST_ALIGNED = 0.5
_TILE_ALIGNED = 150
_FEWEST_FOR_STRAINS = 8
_LARGEST_TRIED = 100_000_000
_BLOCKS = TILE // RUN + 4, 3


@dataclass(frozen=True)
class Matches:
    """One species' alignments, one for each piece that reaches it."""

    length: int
    """The known bases of what they are measured against: the genome, or the nearest strain."""
    pieces: NDArray[np.intp]
    """In ascending order."""
    positions: Positions
    sites: NDArray[np.int32]
    substitutions: NDArray[np.int32]


@dataclass(frozen=True)
class Alignments:
    species: dict[int, Matches]
    kinds: NDArray[np.intp]
    """Of each piece."""
    indel_rates: list[float]
    """Of each kind."""
    overlaps: list[dict[int, NDArray[np.int64]]]
    """By kind and species, [pairs, 2]: the sites that two pieces share, and where they disagree."""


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
    placements = place_everywhere(pieces, classifier.indexes)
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
            is_wanted = (
                np.count_nonzero(subsample.species[own.pieces] == one) >= _FEWEST_FOR_STRAINS
            )
            if (
                is_wanted
                and len(parts) < len(group)
                and genomes.bases[parts].sum() <= _LARGEST_TRIED
            ):
                reaching = pieces._replace(rows=pieces.rows[own.pieces]), own.pieces
                tried = genomes.strains(group, reference_bases)
                each = ((_on_strain(*reaching, strain, classifier), strain) for strain in tried)
                found[one] = max(each, key=lambda pair: pair[0].matching)
    found = dict(sorted(found.items()))  # Whichever index held them.
    kinds, indel_rates = _kinds(pieces, [own for own, _ in found.values()])
    won = {one: own.where(subsample.species[own.pieces] == one) for one, (own, _) in found.items()}
    return Alignments(
        {one: _matches(own, strain, kinds, genomes) for one, (own, strain) in found.items()},
        kinds,
        indel_rates,
        [{one: _overlaps(pieces, own, kinds, kind) for one, own in won.items()} for kind in KINDS],
    )


def _on_strain(
    pieces: Pieces, numbers: NDArray[np.int32], strain: Group, classifier: GenomeClassifier
) -> _Found:
    index = index_in_memory(classifier.contents, strain, classifier.store)
    [placed] = place_everywhere(pieces, [index])
    found = _aligned(pieces, index, placed, classifier.panel.species_of)
    return replace(found, pieces=numbers[found.pieces])


def _candidates(placed: Placements, species_of: NDArray[np.int32], pieces: int) -> NDArray[np.intp]:
    """The species that some piece fits best, or as well as it fits any."""
    best = np.zeros(pieces, np.int16)
    np.maximum.at(best, placed["piece"], placed["score"])
    winners = species_of[placed["reference"][placed["score"] == best[placed["piece"]]]]
    return np.flatnonzero(np.bincount(winners))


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


def _matches(
    found: _Found, references: Group, kinds: NDArray[np.intp], genomes: SpeciesGenomes
) -> Matches:
    if len(references) > 1:
        counts = np.bincount(found.references, minlength=genomes.bases.size)
        references = genomes.in_sample(references, counts[references])
    starts = np.zeros(genomes.bases.size, np.int64)
    starts[references] = np.cumsum(genomes.bases[references]) - genomes.bases[references]
    length, known = (int(bases[references].sum()) for bases in (genomes.bases, genomes.known_bases))
    count = min(max(int(length / (2 * found.rows["length"].mean())), 1), WINDOWS)
    windows = (starts[found.references] + found.positions.clip(0)) * count // length % count
    counted = np.arange(found.pieces.size), (kinds[found.pieces] == NOISY).astype(int)
    sites, substitutions = found.rows["sites"][counted], found.rows["substitutions"][counted]
    positions = Positions(windows, count, known / length)
    return Matches(known, found.pieces.astype(np.intp), positions, sites, substitutions)


def _overlaps(pieces: Pieces, won: _Found, kinds: NDArray[np.intp], kind: int) -> NDArray[np.int64]:
    rows = won.rows[kinds[won.pieces] == kind]
    if rows.size < 2:
        return np.empty((0, 2), np.int64)
    rows = rows[np.argsort(rows["target"] - rows["anchor"], kind="stable")]
    gaps = np.diff(rows["target"] - rows["anchor"])
    firsts = np.flatnonzero(gaps < 0.8 * rows["length"][:-1])
    # Every other pair of a run, so that an error counts once.
    run_starts = np.maximum.accumulate(firsts * (np.diff(firsts, prepend=-2) > 1))
    firsts = firsts[(firsts - run_starts) % 2 == 0]
    pairs = np.column_stack([rows[firsts], rows[firsts + 1]])
    counts, blocks = np.zeros((len(pairs), 2), np.int64), np.empty((2, *_BLOCKS), np.int64)
    compare_pairs(pieces.strands, won.index.packed, pairs, kind == NOISY, blocks, counts)
    return counts

"""Cutting regions out of a genome as it streams past, so that it is never held in memory."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from seqbits.errors import InvalidInput
from seqbits.formats.sequences.reading import Held, locus_names, read_chunks
from seqbits.sequences.chunks import with_unique_names
from seqbits.sequences.spans import Spans
from seqbits.sequences.texts import Texts
from seqbits.wording import listed

Positions = NDArray[np.int64]

_VERSIONED = re.compile(r"([A-Z][A-Z_]*\d{5,})\.\d+")


class Piece(NamedTuple):
    """Part of a chromosome."""

    chromosome: str
    start: int
    bases: bytes


@dataclass(frozen=True, eq=False)
class GenomeIntervals:
    names: list[str]
    """The distinct chromosomes."""
    chromosomes: Positions
    """Each interval's place in `names`."""
    starts: Positions
    ends: Positions

    @classmethod
    def of(cls, chromosomes: Sequence[str], starts: Positions, ends: Positions) -> Self:
        numbers = {name: number for number, name in enumerate(dict.fromkeys(chromosomes))}
        return cls([*numbers], np.array([numbers[n] for n in chromosomes], np.int64), starts, ends)

    @property
    def lengths(self) -> Positions:
        return self.ends - self.starts

    def take(self, rows: NDArray[np.intp]) -> "GenomeIntervals":
        return GenomeIntervals(
            self.names, self.chromosomes[rows], self.starts[rows], self.ends[rows]
        )


class IntervalIndex:
    """Finds the intervals that overlap a part of a chromosome."""

    def __init__(self, intervals: GenomeIntervals) -> None:
        self._intervals = intervals
        order = np.lexsort((intervals.starts, intervals.chromosomes))
        edges = intervals.chromosomes[order].searchsorted(np.arange(1, len(intervals.names)))
        self._sorted = {
            name: (rows, intervals.starts[rows], np.maximum.accumulate(intervals.ends[rows]))
            for name, rows in zip(intervals.names, np.split(order, edges), strict=False)
        }

    def overlapping(self, chromosome: str, start: int, end: int) -> Positions:
        if chromosome not in self._sorted:
            return np.empty(0, np.int64)
        rows, starts, furthest = self._sorted[chromosome]
        rows = rows[furthest.searchsorted(start, "right") : starts.searchsorted(end)]
        return rows[self._intervals.ends[rows] > start]

    def overlap_any(self, chromosome: str, starts: Positions, ends: Positions) -> NDArray[np.bool_]:
        if chromosome not in self._sorted:
            return np.zeros(starts.size, np.bool_)
        _, own_starts, furthest = self._sorted[chromosome]
        return furthest.searchsorted(starts, "right") < own_starts.searchsorted(ends)


def cut_out(
    genome: Held, intervals: GenomeIntervals, on_piece: Callable[[Piece], None] | None = None
) -> tuple[Texts, dict[str, int]]:
    """Each interval's bases, with N beyond its chromosome's ends; and the chromosomes' lengths."""
    index, lengths = IntervalIndex(intervals), {}
    offsets = np.append(0, intervals.lengths.cumsum())
    letters = np.full(offsets[-1], ord("N"), np.uint8)
    for piece in pieces_of(genome, intervals.names):
        end = lengths[piece.chromosome] = piece.start + len(piece.bases)
        if (rows := index.overlapping(piece.chromosome, piece.start, end)).size:
            firsts = np.maximum(intervals.starts[rows], piece.start)
            lasts = np.minimum(intervals.ends[rows], end)
            bases = np.frombuffer(piece.bases, np.uint8)
            parts = Spans(bases, firsts - piece.start, lasts - piece.start)
            parts.copy_to(letters, offsets[rows] + firsts - intervals.starts[rows])
        if on_piece:
            on_piece(piece)
    return Texts(letters.tobytes(), offsets), lengths


def check_within(
    intervals: GenomeIntervals, lengths: dict[str, int], place: Callable[[int], str]
) -> None:
    """Refuse the first interval that the genome lacks. `place` gives its file and line."""
    known = np.array([lengths.get(name, -1) for name in intervals.names], np.int64)
    outside = np.flatnonzero(intervals.ends > known[intervals.chromosomes])
    if not outside.size:
        return
    row = int(outside[0])
    name = intervals.names[intervals.chromosomes[row]]
    if name in lengths:
        raise InvalidInput(
            f"{place(row)} reaches {intervals.ends[row]:,}, past the end of {name}, which has "
            f"{lengths[name]:,} bases in the genome; are they of the same assembly?"
        )
    alike = [other for other in lengths if _bare(other) == _bare(name)]
    hint = f"it has {listed([*lengths]) or 'no records'}"
    if alike:
        hint = f"it has {alike[0]!r}, so rename the chromosomes of one file"
    raise InvalidInput(f"{place(row)}: the genome has no chromosome {name[:60]!r}; {hint}")


def _bare(chromosome: str) -> str:
    return re.sub(r"^chr(omosome)?_?0*", "", chromosome.lower()).replace("mt", "m")


def pieces_of(genome: Held, wanted: Collection[str]) -> Iterator[Piece]:
    """A record is named as it is wanted: NC_000913.3 without its version, or by its LOCUS line."""
    name, start, names, taken = "", 0, set(wanted), set[str]()
    loci = cache(partial(locus_names, genome))

    def as_wanted(record: str) -> str:
        if record not in names:
            if (accession := _VERSIONED.fullmatch(record)) and accession[1] in names:
                record = accession[1]
            elif (locus := loci().get(record, "")) in names and locus not in loci():
                record = locus
        if record in taken:
            raise InvalidInput(f"has several versions of {record}; name the one to use", "genome")
        taken.add(record)
        return record

    for chunk in with_unique_names(read_chunks(genome)):
        edges = [0, *chunk.starts.tolist(), len(chunk.bases)]
        for number, new_name in enumerate([None, *chunk.names]):
            name, start = (as_wanted(new_name), 0) if new_name else (name, start)
            if (bases := chunk.bases[edges[number] : edges[number + 1]]) or new_name:
                yield Piece(name, start, bases)
            start += len(bases)

"""The parts of a genome that variants lie in, kept on disk to be read in any order."""

import os
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from seqbits.formats.regions.genome import GenomeIntervals, Piece, Positions, pieces_of
from seqbits.formats.sequences.reading import Held
from seqbits.sequences.texts import Texts

_PAGE = 1024
"""The genome is kept in whole pages of this many bases, so the index is small for any VCF."""
_PAGES_PER_CHROMOSOME = 2**32
_UNWRITTEN_AS_N = bytes.maketrans(b"\0", b"N")


class Excerpt:
    """An interval may overhang its chromosome, at the start by up to a page."""

    def __init__(
        self, genome: Held, wanted: Iterable[GenomeIntervals], on_piece: Callable[[Piece], None]
    ) -> None:
        self.lengths: dict[str, int] = {}
        """The length of every chromosome in the genome."""
        self._numbers: dict[str, int] = {}
        self._pages = _union(_pages_under(*self._addresses(intervals)) for intervals in wanted)
        self._file = tempfile.TemporaryFile(prefix="seqbits-")  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._file.truncate(self._pages.size * _PAGE)
        for piece in pieces_of(genome, self._numbers):
            self.lengths[piece.chromosome] = piece.start + len(piece.bases)
            if piece.chromosome in self._numbers:
                self._keep(piece)
            on_piece(piece)
        self._file.flush()

    def bases(self, intervals: GenomeIntervals) -> Texts:
        """Return the bases of intervals within the wanted ones, with N past a chromosome's ends."""
        starts, ends = self._addresses(intervals)
        pages = _pages_under(starts, ends)
        letters = b"".join(
            os.pread(self._file.fileno(), count * _PAGE, place * _PAGE)
            for place, count in _runs(self._pages.searchsorted(pages))
        )
        firsts = pages.searchsorted(starts // _PAGE) * _PAGE + starts % _PAGE
        found = Texts.gather(letters, firsts, firsts + intervals.lengths)
        return Texts(found.data.translate(_UNWRITTEN_AS_N), found.offsets)

    def _addresses(self, intervals: GenomeIntervals) -> tuple[Positions, Positions]:
        """The starts and ends on one axis, which has a range for each chromosome."""
        origins = np.array(list(map(self._origin, intervals.names)), np.int64)
        shifts = origins[intervals.chromosomes]
        return intervals.starts + shifts, intervals.ends + shifts

    def _origin(self, chromosome: str) -> int:
        number = self._numbers.setdefault(chromosome, len(self._numbers))
        return (number * _PAGES_PER_CHROMOSOME + 1) * _PAGE

    def _keep(self, piece: Piece) -> None:
        start = self._origin(piece.chromosome) + piece.start
        end = start + len(piece.bases)
        place, last = self._pages.searchsorted([start // _PAGE, -(-end // _PAGE)]).tolist()
        for page, count in _runs(self._pages[place:last]):
            first = max(page * _PAGE, start)
            self._file.seek((place - page) * _PAGE + first)
            self._file.write(piece.bases[first - start : (page + count) * _PAGE - start])
            place += count


def _pages_under(starts: Positions, ends: Positions) -> Positions:
    firsts, lasts = starts // _PAGE, (ends - 1) // _PAGE
    steps = np.arange((lasts - firsts).max(initial=0) + 1)
    return _distinct(np.minimum(firsts[:, None] + steps, lasts[:, None]))


def _union(batches: Iterable[Positions]) -> Positions:
    """Merge batches only once they outgrow the union, so that sorting is not quadratic."""
    parts, waiting = [np.empty(0, np.int64)], 0
    for batch in batches:
        parts.append(batch)
        if (waiting := waiting + batch.size) > parts[0].size:
            parts, waiting = [_distinct(np.concatenate(parts))], 0
    return _distinct(np.concatenate(parts))


def _distinct(pages: Positions) -> Positions:
    ordered = np.sort(pages, axis=None)
    return ordered[np.diff(ordered, prepend=-1) > 0]


def _runs(numbers: Positions) -> Iterator[tuple[int, int]]:
    """The first of each run of consecutive numbers, and its length."""
    edges = np.flatnonzero(np.diff(numbers, prepend=-2) != 1)
    return zip(numbers[edges].tolist(), np.diff(edges, append=numbers.size).tolist(), strict=True)

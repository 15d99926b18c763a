"""BED, narrowPeak and broadPeak, and the region that is analysed for each peak."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from seqbits.errors import InvalidInput
from seqbits.formats.regions.genome import Intervals, Positions
from seqbits.formats.tracks.bed import bed_rows
from seqbits.io.inputs import InputFile

SUMMIT_WIDTH = 100
"""The bases that are cut around a summit, unless a width is given."""

_BED_LINE = re.compile(rb'^[^\s>@#]+[ \t,;]+"?\d[\d.e+]*"?[ \t,;]+"?\d', re.MULTILINE)
_OFFSET, _BLOCKS = re.compile(r"\d{1,12}(\.0)?"), re.compile(r"\d[\d,]*")
_SUMMIT_COLUMN = 9
_NO_SUMMIT = -1


def holds_peaks(file: InputFile) -> bool:
    with file.open() as stream:
        start = stream.peek().replace(b"\r", b"\n")
    return not file.holds_sequences() and bool(_BED_LINE.search(start)) and b"\0" not in start


@dataclass(frozen=True, eq=False)
class Peaks:
    intervals: Intervals
    summits: Positions
    """Negative where the file gives none."""
    reverse: NDArray[np.bool_]
    places: list[str]
    """Each one's file and line."""
    warn: Callable[[str], None]

    @classmethod
    def read(cls, files: Sequence[InputFile]) -> Self:
        chromosomes, places, numbers = [], [], []
        for place, start, end, cells in (row for file in files for row in bed_rows(file)):
            chromosomes.append(cells[0])
            places.append(place)
            numbers.append((start, end, _summit(start, end, cells, place), cells[5:6] == ["-"]))
        starts, ends, summits, reverse = np.array(numbers, np.int64).reshape(-1, 4).T
        return cls(
            Intervals.of(chromosomes, starts, ends), summits, reverse == 1, places, files[0].warn
        )

    def regions(self, width: int | None) -> Intervals:
        """A width is centred on the summit, or else on the middle. With none, a peak that has no
        summit is taken whole. A region may overhang its chromosome, which keeps it centred."""
        starts, ends, has_summit = self.intervals.starts, self.intervals.ends, self.summits >= 0
        size = width or SUMMIT_WIDTH
        centres = np.where(has_summit, self.summits, (starts + ends) // 2)
        # On the reverse strand too, the summit is the base at half of the length.
        firsts = centres - np.where(self.reverse, (size - 1) // 2, size // 2)
        is_cut = has_summit | (width is not None)
        return replace(
            self.intervals,
            starts=np.where(is_cut, firsts, starts),
            ends=np.where(is_cut, firsts + size, ends),
        )


def _summit(start: int, end: int, cells: list[str], place: str) -> int:
    """narrowPeak's tenth column gives it. A line of one base, as in MACS's summits.bed, is one."""
    summit, *further = cells[_SUMMIT_COLUMN:] or [""]
    # In BED12 that column counts the blocks, and two lists of their sizes and starts follow.
    is_bed12 = len(further) > 1 and all(map(_BLOCKS.fullmatch, further[:2]))
    if _OFFSET.fullmatch(summit) and not is_bed12:
        offset = round(float(summit))
        if start + offset > end:
            raise InvalidInput(f"{place} has its summit {offset:,} bases in, past the peak's end")
        return start + offset
    return start if end - start <= 1 else _NO_SUMMIT

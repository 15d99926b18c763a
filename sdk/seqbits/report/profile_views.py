"""What the pictures of a profile show, reduced from the tracks as they stream past."""

import heapq
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from seqbits.parameters.profile import Range
from seqbits.results.tracks import Candidate, Track

MAX_ROWS = 24
_MAX_DEFAULT_ZOOMS = 6
_POINTS = 1500


@dataclass(frozen=True)
class View:
    """A range of a track, at about the resolution of a picture."""

    range: Range
    positions: NDArray[np.float64]
    least: NDArray[np.float32]
    most: NDArray[np.float32]
    """The extremes of the bins at each position, so that no narrow dip is averaged away."""
    mean: NDArray[np.float64]
    regions: NDArray[np.void]
    candidates: Sequence[Candidate]

    @classmethod
    def of(cls, track: Track, shown: Range) -> "View":
        first, stop = shown.start // track.step, -(-shown.end // track.step)
        edges = np.append(np.arange(first, stop, max((stop - first) // _POINTS, 1)), stop)
        bases = np.minimum(edges * track.step, track.length)
        bits, firsts, regions = track.bits[first:stop], edges[:-1] - first, track.regions
        known = np.add.reduceat(~np.isnan(bits), firsts)
        return cls(
            shown,
            (bases[:-1] + bases[1:]) / 2,
            np.fmin.reduceat(bits, firsts),
            np.fmax.reduceat(bits, firsts),
            np.add.reduceat(np.nan_to_num(bits), firsts) / np.where(known, known, np.nan),
            regions[(regions["end"] > shown.start) & (regions["start"] < shown.end)],
            [c for c in track.candidates if c.end > shown.start and c.start < shown.end],
        )


class Views:
    """The longest records in full, and zooms on the ranges asked for or else on centromeres."""

    def __init__(self, lengths: Mapping[str, int], zooms: Sequence[Range]) -> None:
        longest = heapq.nlargest(MAX_ROWS, filter(lengths.get, lengths), key=lengths.__getitem__)
        self._longest = set(longest)
        self._asked = zooms
        self.rows: list[View] = []
        self.zooms: list[View] = []

    def add(self, track: Track) -> None:
        zooms = [zoom for zoom in self._asked if zoom.name == track.name]
        if track.name in self._longest:
            self.rows.append(View.of(track, Range(track.name, 0, track.length)))
            if not self._asked and len(self.zooms) < _MAX_DEFAULT_ZOOMS:
                best = [c for c in track.candidates if c.is_best_centromere]
                zooms = [_around(candidate, track) for candidate in best]
        self.zooms += [View.of(track, zoom) for zoom in zooms]


def _around(candidate: Candidate, track: Track) -> Range:
    margin = (candidate.end - candidate.start) // 2
    return Range(
        track.name, max(candidate.start - margin, 0), min(candidate.end + margin, track.length)
    )

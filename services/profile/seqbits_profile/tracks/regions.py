"""Regions: runs of bins below a threshold."""

import numpy as np
from numpy.typing import NDArray

from seqbits_profile.tracks.bins import Bins
from seqbits_profile.tracks.settings import TRACKS

REGION = np.dtype(
    [("record", np.int64), ("start", np.int64), ("end", np.int64), ("bits", np.float64)]
)
"""`bits` is the sum over the region's bases."""
Regions = NDArray[np.void]

NO_REGIONS: Regions = np.empty(0, REGION)
RANDOM_BITS = 2.0


def default_threshold(entropy: float) -> float:
    return round(max(TRACKS.share_of_entropy * entropy, TRACKS.lowest_threshold), 3)


def lengths(regions: Regions) -> NDArray[np.int64]:
    result: NDArray[np.int64] = regions["end"] - regions["start"]
    return result


def mean_bits(regions: Regions) -> NDArray[np.float64]:
    result: NDArray[np.float64] = regions["bits"] / lengths(regions)
    return result


def scores(regions: Regions) -> NDArray[np.int64]:
    """Each region's BED score: 0 at two bits per base, and 1000 at none."""
    return np.rint(1000 * (1 - mean_bits(regions) / RANDOM_BITS)).astype(np.int64)


class RegionCaller:
    """Takes the bins in order, and holds back a run that the next bins may continue."""

    def __init__(self, threshold: float, min_length: int) -> None:
        self._threshold, self._min_length = threshold, min_length
        self._open = NO_REGIONS

    def add(self, bins: Bins, unfinished_record: int) -> Regions:
        """The regions that these bins complete."""
        low = np.flatnonzero(bins.bits < self._threshold)
        pieces = np.empty(len(low), REGION)
        pieces["record"] = bins.records[low]
        pieces["start"], pieces["end"] = bins.starts[low], bins.ends[low]
        pieces["bits"] = bins.bits[low] * lengths(pieces)
        runs = _joined(np.concatenate([self._open, pieces]))
        is_open = (runs["record"] == unfinished_record) & np.isin(runs["end"], bins.ends[-1:])
        self._open = runs[is_open]
        return runs.compress(~is_open & (lengths(runs) >= self._min_length))


def _joined(pieces: Regions) -> Regions:
    """One region for each run of pieces that touch."""
    if not len(pieces):
        return pieces
    apart = (pieces["start"][1:] != pieces["end"][:-1]) | (np.diff(pieces["record"]) != 0)
    firsts = np.flatnonzero(np.append(True, apart))
    runs = pieces[firsts]
    runs["end"] = pieces["end"][np.append(apart, True)]
    runs["bits"] = np.add.reduceat(pieces["bits"], firsts)
    return runs

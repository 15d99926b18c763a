"""Regions: runs of bins below a threshold."""

import numpy as np
from numpy.typing import NDArray

from seqbits.results.tables import Rows, rows_with
from seqbits.results.tracks import NUMBERED_REGION
from seqbits_profile.tracks.bins import Bins
from seqbits_profile.tracks.settings import TRACKS

RUN = np.dtype([("record", np.int64), ("start", np.int64), ("end", np.int64), ("bits", np.float64)])
"""A region while it is being called. `bits` is the sum over its bases."""
Runs = NDArray[np.void]

NO_RUNS: Runs = np.empty(0, RUN)
RANDOM_BITS = 2.0


def default_threshold(entropy: float) -> float:
    return round(max(TRACKS.share_of_entropy * entropy, TRACKS.lowest_threshold), 3)


def lengths(regions: Runs) -> NDArray[np.int64]:
    result: NDArray[np.int64] = regions["end"] - regions["start"]
    return result


def reported(runs: Runs) -> Rows:
    mean = runs["bits"] / lengths(runs)
    place = {name: runs[name] for name in ("record", "start", "end")}
    score = np.rint(1000 * (1 - mean / RANDOM_BITS))
    return rows_with(NUMBERED_REGION, **place, mean_bits=mean, score=score)


class RegionCaller:
    """Takes the bins in order, and holds back a run that the next bins may continue."""

    def __init__(self, threshold: float, min_length: int) -> None:
        self._threshold, self._min_length = threshold, min_length
        self._open = NO_RUNS

    def add(self, bins: Bins, unfinished_record: int) -> Runs:
        """The regions that these bins complete."""
        low = np.flatnonzero(bins.bits < self._threshold)
        pieces = np.empty(len(low), RUN)
        pieces["record"] = bins.records[low]
        pieces["start"], pieces["end"] = bins.starts[low], bins.ends[low]
        pieces["bits"] = bins.bits[low] * lengths(pieces)
        runs = _joined(np.concatenate([self._open, pieces]))
        is_open = (runs["record"] == unfinished_record) & np.isin(runs["end"], bins.ends[-1:])
        self._open = runs[is_open]
        return runs.compress(~is_open & (lengths(runs) >= self._min_length))


def _joined(pieces: Runs) -> Runs:
    """One region for each run of pieces that touch."""
    if not len(pieces):
        return pieces
    apart = (pieces["start"][1:] != pieces["end"][:-1]) | (np.diff(pieces["record"]) != 0)
    firsts = np.flatnonzero(np.append(True, apart))
    runs = pieces[firsts]
    runs["end"] = pieces["end"][np.append(apart, True)]
    runs["bits"] = np.add.reduceat(pieces["bits"], firsts)
    return runs

"""The background that the sampler scores against, and the best windows of a fixed matrix."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits.parameters.discovery import MAX_WIDTH
from seqbits_common.jit.encoding import UNKNOWN
from seqbits_motif.discovery.kernels.chance import Stream
from seqbits_motif.discovery.kernels.gibbs import NO_SITE, Noise, Sites, Table, draw_windows
from seqbits_motif.discovery.kernels.lanes import LANES, TABLE_REACH
from seqbits_motif.discovery.kernels.strands import STEPS_PER_NAT, Strands, lay_out
from seqbits_motif.discovery.randomness import Randomness
from seqbits_motif.discovery.sequence_set import SequenceSet

Counts = NDArray[np.float64]
"""[width, 4]"""
Margins = NDArray[np.float64]
"""For each sequence, its best window's log likelihood ratio less the log of its places. Above
zero, that window alone makes a site likelier than none."""

PSEUDOCOUNT = 0.4
"""For each base of each column."""
SILENCE: Noise = np.zeros(1 + LANES, np.int16)

_SHARED_WEIGHT = 256.0
_OVERWHELMING, _NEGLIGIBLE = 1e18, 1e-6
_NOISE_VARIATES = 1 << 16


@dataclass(frozen=True, eq=False)
class Layout:
    """Which strands are searched, and what chance would put on them."""

    shared: NDArray[np.float64]
    """[strands, 5, 4]: the probability of each base after each code, in the whole set."""
    shared_weight: float
    places: float | None = None
    """Stands for every sequence's own number of places."""

    @classmethod
    def markov(cls, sequences: SequenceSet, strands: int) -> "Layout":
        """Each sequence's own pairs of bases, steadied by the set's.

        Against one background for all, a GC-rich minority would look like a wide, vague motif.
        """
        forward = sequences.pairs[:UNKNOWN] + 1
        counts = np.stack([forward, forward[::-1, ::-1].T])[:strands]
        counts = np.concatenate([counts, counts.sum(axis=1, keepdims=True)], axis=1)
        return cls(counts / counts.sum(axis=2, keepdims=True), _SHARED_WEIGHT)

    @classmethod
    def plain(cls, sequences: SequenceSet, strands: int) -> "Layout":
        """The set's base frequencies, and its mean length: a word has one margin anywhere."""
        shared = np.tile(sequences.background(strands), (strands, UNKNOWN + 1, 1))
        return cls(shared, _OVERWHELMING, strands * max(1.0, sequences.known.mean()))

    def unshared(self) -> "Layout":
        """Just each sequence's own pairs of bases, which are what a shuffle keeps."""
        return Layout(self.shared, _NEGLIGIBLE)

    @property
    def strands(self) -> int:
        return len(self.shared)

    def of(self, sequences: SequenceSet) -> Strands:
        blocks = -(-(sequences.lengths + 1) * self.strands // LANES)
        starts = LANES * np.concatenate([[1], 1 + np.cumsum(blocks)])
        size = starts[-1] + MAX_WIDTH + LANES
        strands = Strands(
            codes=np.full(size, UNKNOWN, np.int16),
            surprise=np.zeros(size, np.int16),
            room=np.zeros(size, np.int16),
            starts=starts,
            log_places=np.empty(len(sequences)),
        )
        lay_out(sequences.codes, sequences.offsets, self.shared, self.shared_weight, strands)
        if self.places:
            strands.log_places[:] = np.log(self.places)
        return strands


class Windows(NamedTuple):
    """One window of each sequence."""

    margins: Margins
    """Minus infinity where no window fits."""
    sites: Sites


def draw(strands: Strands, frequencies: Counts, noise: Noise, stream: Stream) -> Windows:
    """Draw a window of each sequence in proportion to its likelihood ratio."""
    table: Table = np.zeros(frequencies.size + TABLE_REACH, np.int16)
    table[: frequencies.size] = np.rint(np.log(frequencies) * STEPS_PER_NAT).ravel()
    count = strands.log_places.size
    windows = Windows(np.empty(count), np.empty(count, np.int64))
    draw_windows(strands, table, noise, stream, *windows)
    windows.margins[windows.sites == NO_SITE] = -np.inf
    return windows


def smoothed(counts: Counts) -> Counts:
    frequencies: Counts = (counts + PSEUDOCOUNT) / (counts + PSEUDOCOUNT).sum(axis=1, keepdims=True)
    return frequencies


def best_windows(strands: Strands, counts: Counts) -> Windows:
    return draw(strands, smoothed(counts), SILENCE, np.zeros(1, np.uint64))


@cache
def gumbel_noise() -> Noise:
    """Evenly spaced quantiles in a fixed random order. A draw reads on from a random place."""
    quantiles = (Randomness("noise").order(_NOISE_VARIATES) + 0.5) / _NOISE_VARIATES
    variates = np.rint(-np.log(-np.log(quantiles)) * STEPS_PER_NAT).astype(np.int16)
    return np.concatenate([variates, variates[:LANES]])

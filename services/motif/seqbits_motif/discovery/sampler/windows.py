"""One window of each sequence under a fixed matrix: the best, or one drawn at random."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_common.jit.lanes import TABLE_REACH
from seqbits_motif.discovery.sequences.randomness import Randomness
from seqbits_motif.kernels.discovery.gibbs import NO_SITE, Noise, Sites, Table, draw_windows
from seqbits_motif.kernels.discovery.random_numbers import Stream
from seqbits_motif.kernels.discovery.strands import LANES, STEPS_PER_NAT, Strands

Counts = NDArray[np.float64]
"""[width, 4]"""
Margins = NDArray[np.float64]
"""For each sequence, its best window's log likelihood ratio minus the log of its number of
start positions. Above zero, that window alone makes a site likelier than none."""

PSEUDOCOUNT = 0.4
"""For each base of each column."""
NO_NOISE: Noise = np.zeros(1 + LANES, np.int16)

_NOISE_VARIATES = 1 << 16


class Windows(NamedTuple):
    """One window of each sequence."""

    margins: Margins
    """Minus infinity where no window fits."""
    sites: Sites


def draw(strands: Strands, frequencies: Counts, noise: Noise, stream: Stream) -> Windows:
    """Draw a window of each sequence in proportion to its likelihood ratio."""
    table: Table = np.zeros(frequencies.size + TABLE_REACH, np.int16)
    table[: frequencies.size] = np.rint(np.log(frequencies) * STEPS_PER_NAT).ravel()
    count = strands.log_positions.size
    windows = Windows(np.empty(count), np.empty(count, np.int64))
    draw_windows(strands, table, noise, stream, *windows)
    windows.margins[windows.sites == NO_SITE] = -np.inf
    return windows


def smoothed(counts: Counts) -> Counts:
    frequencies: Counts = (counts + PSEUDOCOUNT) / (counts + PSEUDOCOUNT).sum(axis=1, keepdims=True)
    return frequencies


def best_windows(strands: Strands, counts: Counts) -> Windows:
    return draw(strands, smoothed(counts), NO_NOISE, np.zeros(1, np.uint64))


@cache
def gumbel_noise() -> Noise:
    """Evenly spaced quantiles in a fixed random order. Each draw starts at a random offset."""
    quantiles = (Randomness("noise").order(_NOISE_VARIATES) + 0.5) / _NOISE_VARIATES
    variates = np.rint(-np.log(-np.log(quantiles)) * STEPS_PER_NAT).astype(np.int16)
    return np.concatenate([variates, variates[:LANES]])

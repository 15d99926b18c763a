"""How evenly reads lie along a genome. Those of a genome that is there are a Poisson process."""

import math

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.sample.windows import WINDOWS

REGIONS = 32

_ROUNDS = 20

Values = NDArray[np.float64]


def even_shares(windows: NDArray[np.intp], reads: Values) -> Values:
    """For each read, the share of its neighbours that the genome's depth accounts for.

    The rest are a pile-up: of a plasmid, a repeat, or a gene of something more abundant.
    """
    shares = _capped(windows, reads, WINDOWS)
    return shares * _capped(windows * REGIONS // WINDOWS, reads * shares, REGIONS)


def _capped(bins: NDArray[np.intp], reads: Values, size: int) -> Values:
    counts = np.bincount(bins, reads, size)
    mean = counts.sum() / size
    for _ in range(_ROUNDS):
        most = 2 * mean + 3 * math.sqrt(mean) + 1
        last, mean = mean, np.minimum(counts, most).sum() / size
        if mean > 0.98 * last:
            break
    shares: Values = (most / np.maximum(counts, most))[bins]
    return shares


def breadth(windows: NDArray[np.intp], reads: Values, depth: float, chances: Values) -> float:
    """The regions that reads touch, over those that as many from random places would.

    `chances` has the probability that each kept piece is of this genome.
    """
    regions = windows * REGIONS // WINDOWS
    touched = 1 - np.exp(np.bincount(regions, np.log1p(-0.999 * chances), REGIONS))
    # A region with far fewer reads than the mean holds strays, or the edge of something shared.
    mean = reads.sum() / REGIONS
    touched *= np.minimum(np.bincount(regions, reads, REGIONS) / (0.1 * mean), 1)
    expected = REGIONS * -math.expm1(-(mean + depth))
    return min(float(touched.sum() / expected), 1.0)

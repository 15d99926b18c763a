"""How evenly reads lie along a genome. Those of a genome that is there are a Poisson process."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

REGIONS = 32

_ROUNDS = 20

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Positions:
    """The window of each piece. A small genome has fewer windows, so that each can hold a piece."""

    windows: NDArray[np.intp]
    count: int
    known_share: float
    """Of the genome's bases. No read can lie on the others."""

    def __getitem__(self, chosen: NDArray[np.intp]) -> "Positions":
        return Positions(self.windows[chosen], self.count, self.known_share)

    def sums(self, values: Values) -> Values:
        """For each window."""
        return np.asarray(np.bincount(self.windows, values, self.count), float)

    def even_shares(self, reads: Values) -> Values:
        """For each piece, the share of its neighbours that the genome's depth accounts for.

        The rest are a pile-up: of a plasmid, a repeat, or a gene of something more abundant.
        """
        shares = self._capped(self, reads)
        return shares * self._capped(self._regions, reads * shares)

    def breadth(self, reads: Values, depth: float, chances: Values) -> float:
        """The regions that reads touch, over those that as many from random places would.

        `chances` has the probability that each kept piece is of this genome.
        """
        # Where reads are sparse, those of one window are likely to be copies of one molecule.
        counts = self.sums(reads)
        most = max(2 * counts.mean() / self.known_share, 1)
        reads = reads * (most / np.maximum(counts, most))[self.windows]
        regions = self._regions
        touched = -np.expm1(regions.sums(np.log1p(-0.999 * chances)))
        # A region with far fewer reads than the mean holds strays, or the edge of something shared.
        usable = regions.count * self.known_share
        mean = reads.sum() / usable
        touched *= np.minimum(regions.sums(reads) / (0.1 * mean), 1)
        return min(float(touched.sum() / (usable * -math.expm1(-mean - depth))), 1.0)

    def likeness(self, values: Values, weights: Values) -> tuple[float, float]:
        """The correlation of values within a window, and the pairs of pieces that it rests on."""
        pairs = (np.square(self.sums(weights)) - self.sums(np.square(weights))).sum()
        offsets = values - np.average(values, weights=weights)
        variance = np.average(np.square(offsets), weights=weights)
        offsets *= weights
        products = (np.square(self.sums(offsets)) - self.sums(np.square(offsets))).sum()
        return float(products / max(pairs * variance, 1e-9)), float(pairs / 2)

    @property
    def _regions(self) -> "Positions":
        count = min(self.count, REGIONS)
        return Positions(self.windows * count // self.count, count, self.known_share)

    @staticmethod
    def _capped(bins: "Positions", reads: Values) -> Values:
        counts, usable = bins.sums(reads), bins.count * bins.known_share
        mean = counts.sum() / usable
        for _ in range(_ROUNDS):
            most = 2 * mean + 3 * math.sqrt(mean) + 1
            last, mean = mean, np.minimum(counts, most).sum() / usable
            if mean > 0.98 * last:
                break
        shares: Values = (most / np.maximum(counts, most))[bins.windows]
        return shares

"""The constants of the `nearest` method. `python -m benchmarks.fit_amplicons` prints those fitted.

A distance is in edits per base, and a weight is in log-odds for each unit of its term.
"""

from typing import NamedTuple

import numpy as np

from seqbits_classify.kernels.amplicon.neighbours import Scoring
from seqbits_classify.kernels.amplicon.tiles import TILE

COST_OF_AN_EDIT = 20
"""Kernels add whole numbers, so that the order of a sum cannot change it."""


class Weights(NamedTuple):
    """The first two are of the evidence against the rival, the rest against an absent taxon."""

    pool_ratio: float
    margin: float
    reach: float
    agreement: float
    references: float


class Rank(NamedTuple):
    distance: float
    """The weight of the distance as a share of the horizon."""
    against_rival: float
    """Log-odds that are always added."""
    against_absent: float


class Settings(NamedTuple):
    # Chosen, on the data that the others are fitted on.
    places: tuple[int, ...] = (16, 15, 14, 13, 12, 8, 6)
    """The most of the 16 candidates that one taxon may supply, from domain to species."""
    burst: float = 2.5
    """Edits. Errors and mutations come in bursts, so a tile's n edits cost log(1 + n / burst)."""
    most_references: int = 64
    """More references than these make a taxon no more likely."""
    horizons: tuple[float, ...] = (0.25, 0.22, 0.19, 0.17, 0.14, 0.1, 0.02)
    """From domain to species, the distance at which a taxon that the panel lacks is assumed.

    The domain's is the distance between unrelated sequences.
    """
    masking: float = 20.0
    """Errors hide true differences, so a margin is multiplied by 1 + masking * the error rate."""
    crowding: float = 8.0
    """The same for the distance beyond the errors, which costs less in tiles that have errors."""
    pseudo_distance: float = 0.006
    """Added to either side of a ratio, so that an exact match is not infinitely better."""
    error_doubt: float = 0.15
    """The share of a read's stated errors that counts as distance all the same."""
    confidence: float = 0.5
    """The default of `--confidence`."""

    # Fitted.
    error_cost: float = 0.879
    """The distance that a read's errors add, as a multiple of their stated rate."""
    pseudo_edits: float = 1.144
    """Added with `pseudo_distance`."""
    weights: Weights = Weights(2.38, 2.224, 1.625, 0.31, 0.567)
    ranks: tuple[Rank, ...] = (
        Rank(-4.309, -1.171, 3.269),
        Rank(-9.273, -2.097, 3.677),
        Rank(-6.254, -2.349, 2.324),
        Rank(-2.981, -2.562, 1.729),
        Rank(-1.532, -2.81, 1.549),
        Rank(-4.309, -1.171, 3.269),
        Rank(-4.309, -1.171, 3.269),
    )
    """From domain to species. Those two have no data of their own, and take the genus's values."""

    @property
    def scoring(self) -> Scoring:
        costs = np.log1p(np.arange(TILE + 1) / self.burst)
        whole = np.rint(COST_OF_AN_EDIT * costs / costs[1])
        return Scoring(np.array(self.places, np.int32), whole.astype(np.int32))


SETTINGS = Settings()

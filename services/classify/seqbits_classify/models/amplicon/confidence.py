"""How sure it is that a read belongs to its nearest reference's taxon, at each rank.

The distance to a taxon is the geometric mean of the distances to its nearest reference and to its
pool. The log-odds grow with the log of the ratio between the distance to the nearest other taxon
and that to the read's own. A ratio has no scale, so it suits conserved and variable regions alike.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.amplicon.neighbours import Neighbours
from seqbits_classify.kernels.amplicon.shared_kmers import KMERS, K

Floats = NDArray[np.float64]


class Rank(NamedTuple):
    horizon: float
    """A taxon that the panel lacks is assumed at this distance, unless it has a nearer one."""
    distance_cost: float
    """Log-odds lost for each unit of distance to the nearest reference."""
    bar: float
    """Log-odds lost always."""


RANKS = {
    "domain": Rank(0.25, 0, 0.3),
    "phylum": Rank(0.15, 8, 0.3),
    "class": Rank(0.13, 8, 0.5),
    "order": Rank(0.12, 8, 0.8),
    "family": Rank(0.10, 8, 1.2),
    "genus": Rank(0.075, 10, 1.55),
    "species": Rank(0.015, 10, 1.55),
}
RATIO_WEIGHT = 3.7
HALF_A_MISMATCH = 0.5
"""Added to both distances, so that an exact match is not infinitely better than a near one."""
ERROR_DOUBT = 0.25
"""A read's errors are subtracted from its distances, and this share of them is added to both."""

_HORIZONS, _DISTANCE_COSTS, _BARS = np.array(list(RANKS.values())).T


def rank_confidences(
    found: Neighbours, sizes: NDArray[np.int32], error_rates: Floats, log_priors: Floats
) -> Floats:
    """[reads, ranks] `sizes` has the k-mers of each read's nearest reference."""
    # What a read has beyond the length of a reference cannot match, and says nothing against it.
    kmers = np.maximum(np.minimum(found.kmers, sizes), 1)[:, None]
    errors = -np.log1p(-error_rates)[:, None]
    floor = HALF_A_MISMATCH / kmers + ERROR_DOUBT * errors

    def distance(hits: NDArray[Any]) -> Floats:
        """Substitutions per base, as in Mash: a k-mer survives with probability exp(-k d)."""
        shared = np.clip(hits, 0.5, kmers) / kmers
        return np.asarray(np.maximum(-np.log(shared) / K - errors, 0))

    both = found.hits, np.maximum(found.pooled_hits, found.hits)
    own = [distance(hits[..., 0]) for hits in both]
    other = [np.minimum(distance(hits[..., 1]), _HORIZONS) for hits in both]
    ratio = np.sqrt((other[0] + floor) * (other[1] + floor) / ((own[0] + floor) * (own[1] + floor)))
    priors = log_priors[found.references]
    prior_odds = np.where(other[0] < _HORIZONS, priors[..., 0] - priors[..., 1], 0)
    log_odds = RATIO_WEIGHT * np.log(ratio) - _DISTANCE_COSTS * own[0] - _BARS + prior_odds
    return np.asarray(1 / (1 + np.exp(-log_odds)))


def score_against_chance(
    hits: NDArray[np.int32], kmers: NDArray[np.int32], sizes: NDArray[np.int32]
) -> Floats:
    """The log-likelihood ratio of the nearest reference's hits, against hits by chance.

    A chance match runs on into the next windows, which overstates it by up to k / 2 times.
    """
    chance = sizes.clip(1, KMERS - 1) / KMERS
    share = np.clip(hits / np.maximum(kmers, 1), chance, 1 - 1e-9)
    divergence = share * np.log(share / chance) + (1 - share) * np.log((1 - share) / (1 - chance))
    return np.asarray(kmers * divergence / (K / 2))
